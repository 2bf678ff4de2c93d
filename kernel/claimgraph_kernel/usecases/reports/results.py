"""The results of quality reports."""

from collections.abc import Mapping
from typing import Literal

from attrs import frozen

from claimgraph_kernel.quality.results import Finding, Verdict
from claimgraph_kernel.values.instants import Instant

Health = Verdict | Literal["empty"]


@frozen
class Covered:
    """How many claims and entities a report covers. Both are null for a single subgraph."""

    scanned_claims: int | None
    scanned_entities: int | None


@frozen
class ReportTotals:
    """The totals of one report."""

    status: Verdict
    finding_count: int
    severity_counts: Mapping[str, int]
    metrics: Covered
    unsupported_count: int = 0
    """Always 0, since every report runs on every store."""
    dismissed_count: int = 0
    """How many more findings it has that are dismissed. No other figure counts them."""


@frozen
class PotQuality:
    """The health and size of the whole pot."""

    status: Health
    claim_count: int


@frozen
class GraphCounts:
    """The size of a pot."""

    claims: int
    """The number of intervals, including those that have ended."""
    entities: int
    """The number of entities that are not merged into another."""
    predicates: int
    invalidated: int


@frozen
class FreshnessCounts:
    """The first and last start among the claims that have no end, and how many those are."""

    oldest: Instant | None
    newest: Instant | None
    stamped_claims: int


@frozen
class QualityMetrics(Covered):
    """The counts behind a report."""

    counts: GraphCounts
    freshness: FreshnessCounts
    total_findings: int
    """Over the whole pot, or the subgraph, whatever the limit."""
    quality_counts: Mapping[str, int]
    quality_reports: Mapping[str, ReportTotals]
    backend_quality: PotQuality | None
    """Only the summary of the whole pot has it."""


@frozen
class QualityFilters:
    """The arguments that a report was run with."""

    report: str
    subgraph: str | None
    limit: int
    confidence_threshold: float
    dismissed: bool = False


@frozen
class QualityReport:
    """The findings of one report, or the summary of all of them."""

    report: str
    status: Health
    findings: tuple[Finding, ...]
    """Errors come first. The summary lists none."""
    finding_count: int
    truncated: bool
    metrics: QualityMetrics
    filters: QualityFilters
    as_of: Instant
