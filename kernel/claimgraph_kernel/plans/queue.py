"""The queue: the plans that wait for a decision, those closest to expiry first."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Literal

from attrs import frozen

from claimgraph_kernel.plans import lookup
from claimgraph_kernel.plans.listings import for_review
from claimgraph_kernel.plans.lookup import PlanSummary
from claimgraph_kernel.plans.places import places_of, waiting_at
from claimgraph_kernel.plans.plan import (
    PREVIEW_PART,
    Plan,
    Preview,
    load_plans,
    open_in,
    preview_key,
    unexpired,
)
from claimgraph_kernel.plans.review import refusals_for
from claimgraph_kernel.plans.staleness import reapply
from claimgraph_kernel.plans.states import Status
from claimgraph_kernel.plans.vouching import vouched_advice
from claimgraph_kernel.state.together import together
from claimgraph_kernel.state.transaction import PotTransaction, bounded
from claimgraph_kernel.storage import needs
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.values.codec import decode
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.vocabulary import Risk

Stage = Literal["review", "ready"]
STAGES: Mapping[Stage, tuple[Status, ...]] = {
    "review": (Status.REVIEW_REQUIRED,),
    "ready": (Status.APPROVED, Status.VALIDATED, Status.ERROR),
}
MOST_CHECKED = 500
"""Checking a plan costs as much as its commit, so the queue checks none with more effects."""
_MOST_LISTED, _PAGE = 200, 200


@frozen(kw_only=True)
class ShowQueue:
    """A request for a page of the queue."""

    stage: Stage = "review"
    proposer: str | None = None
    risk: str | None = None
    place: str | None = None
    limit: int = 50
    after: str | None = None
    check: bool = True


@frozen
class QueuedPlan:
    """One plan that waits."""

    plan: PlanSummary
    stale: bool | None
    """Whether its commit would conflict. Null if that was not checked."""
    expires_soon: bool
    must_be_read: bool
    """Whether its headline is too little to approve it by: its risk is high, it would confirm a
    rule, a decision, a bug or a fix, or it was not checked.
    """
    barred: Mapping[str, str]
    """Why the caller may not `approve` it, or `abandon` it."""


@frozen
class Queue:
    """A page of the queue, with the size of the whole."""

    plans: tuple[QueuedPlan, ...]
    counts: Mapping[str, int]
    """How many plans wait at each stage, whatever the filters."""
    matching: int
    """How many plans the stage and the filters select, on all pages."""
    next: str | None
    last_write: Instant
    """While this and `counts` stay the same, so does the queue."""


def queue(tx: PotTransaction, request: ShowQueue) -> Fetching[Queue]:
    """List the plans at one stage."""
    limit = bounded("limit", request.limit, _MOST_LISTED)
    spans = {stage: [open_in(status, tx.now) for status in STAGES[stage]] for stage in STAGES}
    sizes = iter((yield from needs.count(list(chain(*spans.values())))))
    counts: dict[str, int] = {stage: sum(next(sizes) for _ in spans[stage]) for stage in spans}
    start = ""
    if request.after:
        last = yield from lookup.existing_plan(tx, request.after)
        start = f"{last.expires_at} {last.updated_at} {last.plan_id} "
    own, by_plan = spans[request.stage], bool(request.proposer or request.risk)
    place = (request.place or "").strip().casefold()
    # The plans that are ready have no index for the filters, since every write would pay for it.
    is_indexed = request.stage == "review"
    if is_indexed and by_plan:
        own = [unexpired(for_review(request.proposer, request.risk), tx.now)]
    if place or (by_plan and not is_indexed):
        kept = yield from (
            _waiting_at(place, request, tx.now) if is_indexed else _ready_at(place, request, own)
        )
        matching, positions = len(kept), sorted(one for one in kept if one > start)
    else:
        [matching] = (yield from needs.count(own)) if by_plan else [counts[request.stage]]
        positions = yield from _positions([_from(span, start, limit + 1) for span in own])
    plans = yield from load_plans(map(_plan_id, positions[:limit]))
    pairs = zip(plans, (yield from lookup.summaries(tx, plans)), strict=True)
    listed = yield from together(_queued(tx, *pair, request.check) for pair in pairs)
    following = plans[-1].plan_id if len(positions) > limit else None
    return Queue(tuple(listed), counts, matching, following, tx.head.clock)


def _positions(spans: Sequence[Range]) -> Fetching[list[str]]:
    """The entries in these ranges without their prefix, so that they sort by expiry."""
    return sorted(entry.split(" ", 2)[2] for entry in chain(*(yield from needs.scan(spans))))


def _plan_id(position: str) -> str:
    return position.rpartition(" ")[2]


def _from(span: Range, position: str, limit: int) -> Range:
    return Range(max(span.start, f"{span.stop[:-1]} {position}"), span.stop, limit)


def _waiting_at(place: str, request: ShowQueue, now: Instant) -> Fetching[Collection[str]]:
    """The positions of the plans that wait for review, write at a place, and pass the filters."""
    kept, possible = yield from waiting_at(place, now)
    for page in _pages(sorted(possible - kept)):
        kept.update((yield from _writing_at(place, page)))
    if not (request.proposer or request.risk):
        return kept
    entries = (f"{for_review(request.proposer, request.risk)} {position}" for position in kept)
    return (yield from _positions([Range(entry, f"{entry} ") for entry in entries]))


def _ready_at(place: str, request: ShowQueue, spans: Sequence[Range]) -> Fetching[Collection[str]]:
    """The positions of the plans that are ready, write at any given place, and pass the filters."""
    kept: list[str] = []
    for page in _pages((yield from _positions(spans))):
        passed = page
        if request.proposer or request.risk:
            plans = zip(page, (yield from load_plans(map(_plan_id, page))), strict=True)
            passed = [position for position, plan in plans if _passes(request, plan)]
        kept += (yield from _writing_at(place, passed)) if place else passed
    return kept


def _pages(positions: list[str]) -> list[list[str]]:
    return [positions[first : first + _PAGE] for first in range(0, len(positions), _PAGE)]


def _passes(request: ShowQueue, plan: Plan) -> bool:
    return request.proposer in (None, plan.proposer) and request.risk in (None, plan.risk)


def _writing_at(place: str, positions: Sequence[str]) -> Fetching[list[str]]:
    """Those of these positions whose plans write at a place, going by their effects."""
    found, part = [], 0
    while positions:
        keys = {preview_key(_plan_id(position), part): position for position in positions}
        positions, part = [], part + 1
        for key, data in (yield from needs.get(keys)).items():
            effects = decode(data, Preview).effects
            if places_of(effects).has(place):
                found.append(keys[key])
            elif len(effects) == PREVIEW_PART:
                positions.append(keys[key])
    return found


def _queued(
    tx: PotTransaction, plan: Plan, summary: PlanSummary, check: bool
) -> Fetching[QueuedPlan]:
    stale, must_be_read = None, True
    if check and plan.effect_count <= MOST_CHECKED:
        stale = bool((yield from reapply(tx, plan)).conflicts)
        advice = yield from vouched_advice(tx, (yield from lookup.effects_of(plan)))
        must_be_read = plan.risk is Risk.HIGH or bool(advice)
    barred = refusals_for(tx.context.principal, plan)
    return QueuedPlan(summary, stale, plan.warn_at <= tx.now, must_be_read, barred)
