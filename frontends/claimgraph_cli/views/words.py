"""Times, values and statuses in words."""

from typing import TYPE_CHECKING

import orjson

from claimgraph.results import AT_COMMIT
from claimgraph_cli.screen import Span

if TYPE_CHECKING:
    from claimgraph.results import Relation

CUT_OFF: Span = ("There are more: raise --limit to see them.", "yellow")

_COLOURS = {
    "green": ("committed", "validated", "approved", "low", "ok"),
    "yellow": ("review_required", "medium", "watch", "partial"),
    "red": ("invalid", "conflict", "error", "failed", "high", "degraded"),
}


def when(instant: str) -> str:
    """A time to the second, or only its date if it is midnight."""
    if instant == AT_COMMIT:
        return "the time of the commit"
    return f"{instant[:19]}Z".removesuffix("T00:00:00Z")


def interval(start: str, end: str | None) -> str:
    if start == end:
        return f"never, though it was stated from {when(start)}"
    return f"from {when(start)}" + (f" until {when(end)}" if end else "")


def literal(value: object) -> str:
    """A value as JSON, so that "1" and 1 differ, and stored text cannot imitate other output."""
    return orjson.dumps(value).decode()


def coloured(status: str) -> Span:
    return str(status), next((name for name, some in _COLOURS.items() if status in some), "dim")


def verb(relation: "Relation") -> str:
    names = ", ".join(relation.original_edge_types)
    return f"{relation.predicate} ({names})" if names else relation.predicate


def triple(subject: str, predicate: str, target: str, environment: str | None) -> str:
    return f"{subject} {predicate} {target}" + (f" in {environment}" if environment else "")
