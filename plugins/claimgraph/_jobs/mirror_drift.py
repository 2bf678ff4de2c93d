"""A mirror's differences as findings of quality."""

from collections import Counter

from attrs import evolve

from claimgraph._runtime.streams import Progress
from claimgraph.mirrors import Mirror
from claimgraph.plugin.registry import Registry
from claimgraph.pot import Pot
from claimgraph_kernel.quality.findings import to_review
from claimgraph_kernel.quality.results import Finding, counted_as
from claimgraph_kernel.usecases.reports.quality import totals_of
from claimgraph_kernel.usecases.reports.results import QualityReport
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.issues import Severity
from claimgraph_kernel.values.keys import digest_of_parts

DRIFT = "projection-drift"


def with_mirror(
    report: QualityReport,
    pot: Pot,
    mirror: str | Mirror,
    *,
    progress: Progress | None = None,
    registry: Registry | None = None,
) -> QualityReport:
    """A `projection-drift` report, with a finding for each difference of a mirror.

    They are errors, unless a sync would put them right.
    """
    if report.report != DRIFT or report.filters.subgraph:
        raise UsageError(f"a mirror is compared whole, in the report {DRIFT}, with no subgraph")
    status = pot.mirror_status(
        mirror, limit=report.filters.limit, progress=progress, registry=registry
    )
    is_drifted = status.state == "drifted"
    severity: Severity = "error" if is_drifted else "warning"
    words = ("mirror", "sync", "MIRROR_URL", *["--rebuild"] * is_drifted)
    action = to_review("rebuild the mirror" if is_drifted else "sync the mirror", *words)
    found = [
        Finding(
            finding_id=f"quality:{DRIFT}:{digest_of_parts(status.mirror, one.key, length=16)}",
            kind=DRIFT,
            severity=severity,
            summary=f"{one.key} is {one.problem} in {status.mirror}",
            subgraph=None,
            entity_keys=(one.key,) if one.kind == "entity" else (),
            claim_keys=(one.key,) if one.kind == "claim" else (),
            suggested_action=action,
            payload={"mirror": status.mirror, "problem": one.problem, "lag": status.lag},
        )
        for one in status.differences
    ]
    findings = (*report.findings, *found)[: report.filters.limit]
    own = report.metrics.quality_reports[DRIFT]
    counts = Counter(own.severity_counts) + Counter[str]({severity: status.difference_count})
    totals = totals_of(counts, own.metrics)
    metrics = evolve(
        report.metrics,
        total_findings=totals.finding_count,
        quality_counts={counted_as(DRIFT): totals.finding_count},
        quality_reports={DRIFT: totals},
    )
    return evolve(
        report,
        status=totals.status,
        findings=findings,
        finding_count=len(findings),
        truncated=len(findings) < totals.finding_count,
        metrics=metrics,
    )
