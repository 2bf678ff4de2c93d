"""A pot at a glance."""

from collections.abc import Mapping

from attrs import frozen

from claimgraph_kernel.plans.plan import by_status, unexpired
from claimgraph_kernel.plans.states import Status
from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage import needs
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.usecases.recall.vectors import match_mode_of
from claimgraph_kernel.usecases.reports.quality import ReadQuality, quality
from claimgraph_kernel.usecases.reports.results import (
    FreshnessCounts,
    GraphCounts,
    Health,
    ReportTotals,
)
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.vocabulary import CONTRACT_VERSION

# In Potpie's words. Its sixth, `semantic`, is search by embeddings.
_CAPABILITIES = ("mutation", "claim_query", "inspection", "analytics", "snapshot")


@frozen
class StatusOfPot:
    """A pot's journal and open plans."""

    id: str
    archived: bool
    journal_entries: int
    last_written_at: Instant | None
    open_plans: Mapping[str, int]
    """By status."""


@frozen
class StatusOfService:
    """The versions and the views that serve a pot."""

    data_plane_graph_contract_version: str
    ontology_version: str
    backed_views: tuple[str, ...]
    reader_backed_includes: tuple[str, ...]
    """The `v1_include` of each view."""
    match_mode: str
    """`hybrid` if the pot has vectors, and else `lexical`."""
    validator_ready: bool = True
    """Always true: an ontology that is not coherent is never stored."""


@frozen
class StatusOfBackend:
    """What the store holds for a pot."""

    ready: bool
    """Always true: a store that cannot answer is an error."""
    counts: GraphCounts
    freshness: FreshnessCounts
    implemented_capabilities: tuple[str, ...] = _CAPABILITIES
    """The same on every store, as the kernel does the work."""
    detail: str | None = None
    recommended_next_action: str | None = None
    """Like `detail`, it is for a store that is not ready."""


@frozen
class StatusOfQuality:
    """The totals of the quality reports."""

    status: Health
    health_status: Health
    claim_count: int
    total_findings: int
    quality_counts: Mapping[str, int]
    reports: Mapping[str, ReportTotals]
    source: str = "quality_summary"


@frozen
class GraphStatus:
    """A pot at a glance."""

    pot: StatusOfPot
    graph_service: StatusOfService
    backend: StatusOfBackend
    quality: StatusOfQuality
    health_status: Health


def status(tx: PotTransaction, _: None) -> Fetching[GraphStatus]:
    """Summarize a pot's contents, plans and quality."""
    summary = yield from quality(tx, ReadQuality())
    head, ontology, metrics = tx.head, tx.ontology, summary.metrics
    prefixes = {state.value: by_status(state) for state in Status if state.is_open}
    sizes = yield from needs.count([unexpired(p, tx.now) for p in prefixes.values()])
    open_plans = dict(zip(prefixes, sizes, strict=True))
    return GraphStatus(
        StatusOfPot(tx.context.pot, head.archived, head.sequence, head.clock or None, open_plans),
        StatusOfService(
            CONTRACT_VERSION,
            ontology.version,
            tuple(view.name for view in ontology.views),
            tuple(view.include for view in ontology.views),
            match_mode_of(tx),
        ),
        StatusOfBackend(True, metrics.counts, metrics.freshness),
        StatusOfQuality(
            summary.status,
            summary.status,
            metrics.counts.claims,
            metrics.total_findings,
            metrics.quality_counts,
            metrics.quality_reports,
        ),
        summary.status,
    )
