"""The quality summary and the seven reports. They read counters and markers, and scan nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice

from attrs import evolve, field, frozen

from claimgraph_kernel.plans.listings import waiting_on
from claimgraph_kernel.quality.dismissals import dismissed_in, load_dismissals
from claimgraph_kernel.quality.findings import findings_of
from claimgraph_kernel.quality.results import REPORT_OF, Finding, counted_as, health
from claimgraph_kernel.quality.tally import Tally, read_tally
from claimgraph_kernel.state.transaction import PotTransaction, bounded, chosen
from claimgraph_kernel.storage import layout, markers, needs
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.storage.markers import Marker, MarkerFilter
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.usecases.reports import drift
from claimgraph_kernel.usecases.reports.results import (
    Covered,
    FreshnessCounts,
    GraphCounts,
    Health,
    PotQuality,
    QualityFilters,
    QualityMetrics,
    QualityReport,
    ReportTotals,
)
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.instants import NEVER, Instant
from claimgraph_kernel.values.issues import Severity
from claimgraph_kernel.values.keys import entity_key

SUMMARY = "summary"
_DRIFTS = {"projection-drift": drift.endpoint_drift, "entity-label-drift": drift.label_drift}
REPORTS = (*dict.fromkeys(REPORT_OF.values()), *_DRIFTS)
_SEVERITIES: tuple[Severity, ...] = ("error", "warning")


@frozen(kw_only=True)
class ReadQuality:
    """A request for the quality summary, or for one report."""

    report: str = field(default=SUMMARY, kw_only=False)
    subgraph: str | None = None
    limit: int = 50
    threshold: float = markers.DEFAULT_CONFIDENCE_THRESHOLD
    """A confidence under this is low."""
    dismissed: bool = False
    survivor: str | None = None


def quality(tx: PotTransaction, request: ReadQuality) -> Fetching[QualityReport]:
    """Count the findings of one report or of all, and list the first of a single report's."""
    filters = _checked(tx, request)
    names = REPORTS if filters.report == SUMMARY else (filters.report,)
    limit = 0 if filters.report == SUMMARY else filters.limit
    question = MarkerFilter(tx.now, filters.confidence_threshold)

    tally = yield from read_tally()
    severities = {name: Counter[str]() for name in names}
    found, aside = yield from _marked(tx, question, filters.subgraph, limit, severities)
    dismissed = Counter(REPORT_OF[marker.kind] for marker in aside)
    listed = aside[:limit] if request.dismissed else found
    survivor = request.survivor and entity_key(request.survivor)
    built = yield from findings_of(listed, FactIndex(), tx.ontology, question, survivor)
    by_marker = dict(zip(listed, built, strict=True))
    for name in filter(_DRIFTS.__contains__, names):
        drifted = yield from _DRIFTS[name](tx, tally, filters.subgraph, limit)
        severities[name]["error"] += drifted.count
        dismissed[name] = len(drifted.dismissed)
        by_marker |= drifted.dismissed if request.dismissed else drifted.findings
    findings = yield from _annotated(tx, dict(islice(by_marker.items(), limit)), request.dismissed)

    counts, freshness = yield from _census(tally, tx.now)
    is_summary, is_whole = filters.report == SUMMARY, filters.subgraph is None
    covered = Covered(counts.claims, counts.entities) if is_whole else Covered(None, None)
    reports = {
        name: evolve(totals_of(counted, covered), dismissed_count=dismissed[name])
        for name, counted in severities.items()
    }
    total = totals_of(sum(severities.values(), Counter()), covered)
    is_empty = is_summary and not (counts.claims or total.finding_count)
    status: Health = "empty" if is_empty else total.status
    metrics = QualityMetrics(
        scanned_claims=covered.scanned_claims,
        scanned_entities=covered.scanned_entities,
        counts=counts,
        freshness=freshness,
        total_findings=total.finding_count,
        quality_counts={counted_as(name): one.finding_count for name, one in reports.items()},
        quality_reports=reports,
        backend_quality=PotQuality(status, counts.claims) if is_summary and is_whole else None,
    )
    return QualityReport(
        filters.report,
        status,
        tuple(findings),
        len(findings),
        0 < limit < (dismissed.total() if request.dismissed else total.finding_count),
        metrics,
        filters,
        tx.now,
    )


def _annotated(
    tx: PotTransaction, found: Mapping[Marker, Finding], dismissed: bool
) -> Fetching[list[Finding]]:
    """The findings with the plans that wait on them, and with their dismissals."""
    about = {marker: one.claim_keys or one.entity_keys for marker, one in found.items()}
    waiting = yield from waiting_on(list(chain(*about.values())), tx.now)
    dismissals = yield from load_dismissals(marker.entry for marker in found if dismissed)
    return [
        evolve(
            finding,
            waiting_plans=tuple(dict.fromkeys(p for key in about[marker] for p in waiting[key])),
            dismissal=dismissals.get(marker.entry),
        )
        for marker, finding in found.items()
    ]


def totals_of(severities: Counter[str], covered: Covered) -> ReportTotals:
    """A report's totals, from its count of findings at each severity."""
    present = +severities
    return ReportTotals(health(present), present.total(), dict(present), covered)


def _checked(tx: PotTransaction, request: ReadQuality) -> QualityFilters:
    threshold, subgraph = request.threshold, request.subgraph
    if not 0 <= threshold <= 1:
        raise UsageError(f"threshold: {threshold!r} is not a number from 0 to 1")
    if subgraph is not None:
        chosen("subgraph", subgraph, tx.ontology.subgraph_named)
    report = chosen("report", request.report.replace("_", "-"), (SUMMARY, *REPORTS))
    return QualityFilters(
        report, subgraph, bounded("limit", request.limit), float(threshold), request.dismissed
    )


def _marked(
    tx: PotTransaction,
    question: MarkerFilter,
    subgraph: str | None,
    limit: int,
    severities: Mapping[str, Counter[str]],
) -> Fetching[tuple[list[Marker], list[Marker]]]:
    """Count these reports' markers into `severities`.

    Gives the first `limit` of them, and apart from those all that are dismissed.
    """
    grades = [
        (kind, severity)
        for severity in _SEVERITIES
        for kind, report in REPORT_OF.items()
        if report in severities
    ]
    endless = [question.ranges(*grade)[0] for grade in grades]
    ending = [question.ranges(*grade)[1] for grade in grades]
    aside = yield from dismissed_in([*endless, *ending])
    if subgraph is None:
        sizes = yield from needs.count(endless)
        for (kind, severity), size, gone in zip(grades, sizes, aside, strict=False):
            severities[REPORT_OF[kind]][severity] += size - len(gone)
        pairs = zip(endless, aside, strict=False)
        endless = [span._replace(limit=limit + len(gone)) for span, gone in pairs if limit]
    types = {kind.label for kind in tx.ontology.entity_types if kind.subgraph == subgraph}
    places = {markers.TWINS: types, markers.ORPHAN: types}

    def wanted(entries: Sequence[str]) -> list[Marker]:
        held = question.holding(entries)
        return [m for m in held if subgraph is None or m.place in places.get(m.kind, (subgraph,))]

    dismissed = set(wanted(list(chain(*aside))))
    found = yield from needs.scan([*endless, *ending])
    held = [[m for m in wanted(entries) if m not in dismissed] for entries in found]
    for marker in chain(*held[len(endless) if subgraph is None else 0 :]):
        severities[REPORT_OF[marker.kind]][marker.severity] += 1
    return sorted(chain(*held), key=_errors_first)[:limit], sorted(dismissed, key=_errors_first)


def _errors_first(marker: Marker) -> tuple[str, str, int]:
    return marker.severity, marker.threshold, marker.number


def _census(tally: Tally, now: Instant) -> Fetching[tuple[GraphCounts, FreshnessCounts]]:
    def lanes(has_end: bool) -> list[str]:
        predicates = (shape.predicate for shape in tally.claims if shape.has_end == has_end)
        return list(map(layout.predicate_lane, dict.fromkeys(predicates)))

    to_come = yield from needs.count([Range(f"{a} {now}!", f"{a} {NEVER}") for a in lanes(True)])
    edges = yield from needs.scan(
        [needs.under(f"{lane} {NEVER}", 1, last) for lane in lanes(False) for last in (False, True)]
    )
    starts = [Instant(entry.split(" ")[-2]) for found in edges for entry in found]
    claims = tally.claim_count
    with_end = sum(number for shape, number in tally.claims.items() if shape.has_end)
    counts = GraphCounts(
        claims,
        tally.entity_count,
        len({shape.predicate for shape in tally.claims}),
        with_end - sum(to_come),
    )
    return counts, FreshnessCounts(
        min(starts, default=None), max(starts, default=None), claims - with_end
    )
