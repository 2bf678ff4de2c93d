"""A finding, and what findings add up to."""

from collections.abc import Collection, Mapping
from typing import Literal

from attrs import Factory, frozen

from claimgraph_kernel.quality.dismissals import Dismissal
from claimgraph_kernel.storage import markers
from claimgraph_kernel.values.issues import Severity
from claimgraph_kernel.values.jsonvalues import JsonObject
from claimgraph_kernel.values.records import Evidence, Standing

Verdict = Literal["ok", "watch", "degraded"]


@frozen
class SuggestedAction:
    """What to do about a finding: a payload to propose, or a command that shows more."""

    type: Literal["propose", "review"]
    command: str
    reason: str
    payload: JsonObject | None = None
    """With `propose`: a payload whose commit clears the finding."""


@frozen(kw_only=True)
class Finding:
    """One problem that a report found."""

    finding_id: str
    kind: str
    severity: Severity
    summary: str
    subgraph: str | None
    entity_keys: tuple[str, ...]
    claim_keys: tuple[str, ...] = ()
    standings: Mapping[str, Standing] = Factory(dict)
    """Whether each of those claims is confirmed."""
    predicates: tuple[str, ...] = ()
    source_refs: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    suggested_action: SuggestedAction
    payload: JsonObject = Factory(dict)
    """The particulars of this kind of finding. What to propose is in `suggested_action`."""
    waiting_plans: tuple[str, ...] = ()
    """In a report: the open plans that would alter its claims, or else its entities."""
    dismissal: Dismissal | None = None


REPORT_OF = {
    markers.TWINS: "duplicate-candidates",
    markers.LAPSED: "stale-facts",
    markers.FLAGGED: "stale-facts",
    markers.RIVALS: "conflicting-claims",
    markers.ORPHAN: "orphan-entities",
    markers.DOUBTED: "low-confidence",
}


def counted_as(report: str) -> str:
    """A report's name as a key of `quality_counts`."""
    return report.replace("-", "_")


def health(severities: Collection[str]) -> Verdict:
    """The verdict for findings of these severities."""
    return "degraded" if "error" in severities else "watch" if severities else "ok"
