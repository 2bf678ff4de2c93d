"""Changed citations as findings of the stale-facts report."""

import shlex
from collections import Counter
from collections.abc import Sequence

from attrs import evolve

from claimgraph_kernel.quality.findings import about_claims
from claimgraph_kernel.quality.results import Finding, SuggestedAction, counted_as, health
from claimgraph_kernel.usecases.citations.facts import by_fact
from claimgraph_kernel.usecases.reports.results import QualityReport
from claimgraph_kernel.values.citations import Citation
from claimgraph_kernel.values.records import Claim

STALE_FACTS = "stale-facts"


def with_stale_citations(
    report: QualityReport, found: Sequence[tuple[Claim, Sequence[Citation]]]
) -> QualityReport:
    """A report that also counts, and lists, the facts that have these stale citations."""
    metrics, filters = report.metrics, report.filters
    stale = by_fact(pair for pair in found if filters.subgraph in (None, pair[0].subgraph))
    if not stale or (totals := metrics.quality_reports.get(STALE_FACTS)) is None:
        return report
    severities = Counter(totals.severity_counts) + Counter(warning=len(stale))
    count, is_listed = severities.total(), report.report == STALE_FACTS
    totals = evolve(
        totals, status=health(severities), finding_count=count, severity_counts=dict(severities)
    )
    status = "degraded" if report.status == "degraded" else totals.status
    room = filters.limit - len(report.findings) if is_listed else 0
    findings = (*report.findings, *(_finding(*one) for one in stale[:room]))
    metrics = evolve(
        metrics,
        total_findings=metrics.total_findings + len(stale),
        quality_counts={**metrics.quality_counts, counted_as(STALE_FACTS): count},
        quality_reports={**metrics.quality_reports, STALE_FACTS: totals},
        backend_quality=metrics.backend_quality and evolve(metrics.backend_quality, status=status),
    )
    return evolve(
        report,
        status=status,
        findings=findings,
        finding_count=len(findings),
        truncated=is_listed and len(findings) < count,
        metrics=metrics,
    )


def _finding(claims: Sequence[Claim], found: Sequence[Citation]) -> Finding:
    claim, stale = claims[0], {one.ref: one for one in found}.values()
    states = ", ".join(f"{one.pin.at} is {one.state}" for one in stale)
    action = SuggestedAction(
        "review",
        shlex.join(["claimgraph", "recheck", claim.claim_key]),
        "read the code as it is now, then say that the fact still holds, correct it or retract it",
    )
    citations = [{"ref": one.ref, "state": one.state} for one in stale]
    summary = f"{claim.fact}: {states}"
    return about_claims("stale-citation", "warning", claims, summary, action, citations=citations)
