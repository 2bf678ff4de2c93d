"""Templates, and the headers that every page has."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from claimgraph.plugin import counted, relation_name
from claimgraph_http.console import changes, reasons, words
from claimgraph_http.console.urls import STATIC, link
from claimgraph_http.replies import HEADERS

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
_HEADERS = HEADERS | {
    "content-security-policy": _POLICY,
    "referrer-policy": "same-origin",
    "x-dns-prefetch-control": "off",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_HIDDEN = ("do", "report", "finding", "survivor", "seen", "mutation_id")
_VERSION = version("claimgraph")


def _shown(value: object) -> object:
    is_raw = isinstance(value, str) and not isinstance(value, Markup)
    return words.visible(str(value)) if is_raw else value


def typed_texts(form: Mapping[str, str]) -> list[str]:
    """What a person typed into a form, as opposed to what its page put there."""
    typed = (text for name, text in form.items() if name not in _HIDDEN and ":" not in name)
    return [text for text in typed if text.strip()]


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    each.__name__: each
    for each in (
        words.compared,
        counted,
        words.literal,
        words.moment,
        words.most_exact,
        words.plain,
        words.sentence,
        words.shortened,
        changes.headline,
        reasons.around_keys,
        reasons.by_value,
        reasons.other_changes,
        reasons.readable,
        reasons.revert_reason,
        reasons.why_reviewed,
        typed_texts,
    )
}
_templates.tests["instant"] = words.is_instant
_templates.tests["web_address"] = words.is_web_address
_templates.globals["relation_name"] = relation_name
_templates.globals["merge_fields"] = changes.MERGE_FIELDS
_templates.globals["asset"] = lambda name: link(f"{STATIC}/{name}", v=_VERSION)


def render(template: str, status: int = 200, /, **context: Any) -> Response:
    return HTMLResponse(_templates.get_template(template).render(context), status, _HEADERS)
