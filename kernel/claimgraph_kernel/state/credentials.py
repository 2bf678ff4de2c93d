"""A writer's text may hold no credential, since what is stored goes into other people's prompts.

Only what is unmistakable counts: a format that its issuer made easy to recognise. Text is matched
in lower case, so a key that was made from a credential is caught too.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

import attrs

from claimgraph_kernel.state.context import Principal, Role
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.issues import Code, Issue
from claimgraph_kernel.values.jsonvalues import Trail, path_of, texts_of

SCREENED_ELSEWHERE = {"screened_elsewhere": True}
"""Metadata for a request's field that `screen` skips, since its transition checks it."""

_MOST_NAMED = 100


def _word(prefix: str) -> str:
    """A pattern for a prefix at the start of a word.

    The literal is first, so `re` finds it fast.
    """
    return f"{prefix}(?<![a-z0-9]{prefix})"


# Each starts with a literal, and either is bounded or cannot run past its own next start, so a
# search takes linear time. The first group is the secret.
_TOKENS = {
    "a claimgraph token": r"cg[us]_([0-9a-f]{48})",
    "a GitHub token": r"gh[pousr]_([a-z0-9]{36})",
    "a fine-grained GitHub token": r"github_pat_([a-z0-9]{22}_[a-z0-9]{20})",
    "a GitLab token": r"gl(?:pat|ptt|dt|rt|cbt|oas)-([a-z0-9_-]{20,60})",
    "an AWS access key": _word("akia") + r"([a-z0-9]{16})(?![a-z0-9+/])",
    "an AWS secret key": r"""secret_?access_?key[\s"'\\:=]{1,8}([a-z0-9/+]{40})(?![a-z0-9/+])""",
    "an Azure storage key": r"accountkey=([a-z0-9/+]{86})==",
    "a Google API key": _word("aiza") + r"([a-z0-9_-]{35})(?![a-z0-9_+/-])",
    "a Slack token": r"xox[abeprs]-(?:\d-)?\d{8,14}-([a-z0-9-]{10,80})",
    "a Slack webhook": r"hooks\.slack\.com/services/t\w{8,12}/b\w{8,12}/([a-z0-9]{24})",
    "a Stripe key": r"k_live_(?<=[sr]k_live_)([a-z0-9]{24})",
    "an OpenAI or Anthropic key": _word("sk-")
    + r"(?:proj-|svcacct-|admin-|ant-[a-z]{3,5}\d\d-|[a-z0-9]{20}t3blbkfj)([a-z0-9_-]{20,80})",
    "a Hugging Face token": _word("hf_") + r"([a-z]{34})(?![a-z0-9_])",
    "an npm token": _word("npm_") + r"([a-z0-9]{36})(?![a-z0-9_])",
    "a PyPI token": r"pypi-ageichlwas5vcmc([a-z0-9_-]{50})",
    "a SendGrid key": _word(r"sg\.") + r"[a-z0-9_-]{22}\.([a-z0-9_-]{43})",
    "a signed JSON Web Token": r"\.eyj[a-z0-9_-]{12,}+\.([a-z0-9_-]{32,80})",
    "an age secret key": r"age-secret-key-1([a-z0-9]{58})",
    # A header alone is no secret, so a body must follow it, perhaps after other header lines.
    "a private key": r"-----begin [a-z0-9 ]{0,20}private key(?: block)?-----"
    r"(?=(?:\s|\\+[nr]){0,40}+([a-z0-9+/]{16,64})|[^\0]{0,200}?(?<![a-z0-9+/])([a-z0-9+/]{64}))",
}
_NOT_A_TOKEN = (
    r".*(?:xxxxxx|00000000|example|redacted).*"
    r"|(?:[a-z]{1,14}|\d{1,4})(?:[_-](?:[a-z]{1,14}|\d{1,4}))+-?"
)
"""A placeholder, or ordinary words that happen to follow a token's prefix."""

_URL_PASSWORD = (
    r"""://([^\s\0/:@?#,;"<>\[]*+):"""
    r"(?!\d+[?#,;&|])"  # a port, followed by a query or a list that holds an @
    r"""([^\s\0/@"]++)@"""
    r"(?!sha\d+:)[\w\[$%{<]"  # as in docker://image:tag@sha256:...
)
_NOT_A_PASSWORD = (
    r"\$[a-z_]\w*|\$\(.*\)|%\w+%|%(?:\(\w+\))?[sv]|:[a-z_]+|.*[{}<>].*|\[.*\]|(?:%24)?%(?:3c|7b).*"
    r"|(?:[x*.#_•●…-]|%2a)+|redacted|masked|hidden|filtered|change_?me|example|x-oauth-basic"
    r"|(?:[a-z]{1,12}[_-]){0,3}(?:my|your)?(?:pass(?:word|wd)?|pwd?|secret|token|key)(?:[_-]here)?"
)
_LONGEST_STAND_IN = 100
_compiled = cache(re.compile)
"""On first use, since most processes only read."""


def credential_in(text: str) -> str | None:
    """The kind of credential that a text holds, such as `a GitHub token`."""
    text = text.lower()
    for kind, pattern in _TOKENS.items():
        for found in _compiled(pattern).finditer(text):
            if not re.fullmatch(_NOT_A_TOKEN, found[found.lastindex or 0]):
                return kind
    for found in _compiled(_URL_PASSWORD).finditer(text):
        user, password = found.groups()
        # A password that is the user's name, as in guest:guest, is a published default.
        stands_in = len(password) <= _LONGEST_STAND_IN and re.fullmatch(_NOT_A_PASSWORD, password)
        if not (stands_in or password == user):
            return "a password in a URL"
    return None


def without_credential(text: str) -> str:
    """The text itself, or a description of it if it holds a credential."""
    return f"(text that holds {kind})" if (kind := credential_in(text)) else text


def hide_credentials(message: str, request: object) -> str:
    """An error's message, less any text of the request that it quotes and that holds one."""
    for text, _ in texts_of([request]):
        if text[:80] in message and credential_in(text):  # messages quote at most 80 characters
            hidden = without_credential(text)
            message = message.replace(text, hidden).replace(text[:80], hidden)
    return without_credential(message)


def credentials_of(sender: Principal, value: object, root: Trail = None) -> list[Issue]:
    """An error for each text in `value` that the sender may not store."""
    return [] if sender.holds(Role.REVIEWER) else credentials_among(value, root)


def credentials_among(value: object, root: Trail = None) -> list[Issue]:
    """An error for each text in `value` that holds a credential. None repeats a secret."""
    texts = texts_of(value, root)
    if not credential_in("\0".join(text for text, _ in texts)):
        return []
    return list(islice(_refusals(texts), _MOST_NAMED))


def _refusals(texts: list[tuple[str, Trail]]) -> Iterator[Issue]:
    for text, trail in texts:
        if kind := credential_in(text):
            path, op_index = path_of(trail, hide=credential_in)
            message = f"it holds {kind}; take that out, or write *** in its place"
            yield Issue(Code.CREDENTIAL, message, "error", op_index, path)


def screen(sender: Principal, request: object) -> None:
    """Refuse a request to write if any of its fields holds a credential."""
    if sender.holds(Role.REVIEWER) or not attrs.has(cls := type(request)):
        return
    names = (one.name for one in attrs.fields(cls) if one.metadata != SCREENED_ELSEWHERE)
    for issue in credentials_of(sender, {name: getattr(request, name) for name in names}):
        raise UsageError(f"{issue.path}: {issue.message}", issue.code.value)
