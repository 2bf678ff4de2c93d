"""The steps that assert and confirm claims.

An assertion makes its claim hold over a span of time. Stored intervals inside that span are revised
in place, and the gaps between them become new intervals. One that was ended is never reopened.
"""

from collections.abc import Iterator

from attrs import evolve

from claimgraph_kernel.apply.draft import Assertion, Draft, RefusedError
from claimgraph_kernel.apply.growth import check_growth
from claimgraph_kernel.apply.pins import restated_evidence
from claimgraph_kernel.apply.singletons import make_room
from claimgraph_kernel.apply.steps import ConfirmClaim, UpsertEdge
from claimgraph_kernel.state.graph import EffectiveGraph, Interval, OfClaim, OfRelation, relations
from claimgraph_kernel.values import keys
from claimgraph_kernel.values.effects import effect_of
from claimgraph_kernel.values.instants import DAWN, NEVER, Instant
from claimgraph_kernel.values.issues import Code
from claimgraph_kernel.values.jsonvalues import same
from claimgraph_kernel.values.records import Claim
from claimgraph_kernel.values.vocabulary import DEFAULT_TRUTH, ORIGINAL_RELATION


def upsert_edge(draft: Draft, step: UpsertEdge) -> None:
    """Make a claim hold over the step's span of time, displacing any singleton in its way."""
    identity, target = landing(draft.graph, step)
    new = _as_stated(draft, step, identity, target)
    if not draft.may_be_stored(step.subject, step.object):
        draft.graph.note_unstored(identity)
    existing = draft.graph.intervals(identity, new.valid_from)
    singleton = new.predicate in draft.ontology.singletons
    redirected = (new.subject, new.object) != (step.subject, step.object)
    if existing:
        new = _revised(existing[-1][1], step, new)
    elif not singleton:  # the usual case: a new claim that can displace nothing
        number = _fill(draft, step, new, new.valid_from, new.end)
        draft.note_assertion(Assertion(step.place, new, redirected), [number])
        return
    adopts = any(not held.is_confirmed for _, held in existing)
    stored_until = max(
        (draft.stored_until(n) for n, held in existing if held.holds_at(new.valid_from)),
        default=DAWN,
    )
    if singleton:
        new = make_room(draft, step, new)
        existing = draft.graph.intervals(identity, new.valid_from)
    overlapped = [held for held in existing if held[1].overlaps(new.valid_from, new.end)]
    numbers = list(_cover(draft, step, new, overlapped))
    draft.note_assertion(Assertion(step.place, new, redirected), numbers)
    draft.adopting.update(numbers if adopts else ())
    if singleton:
        draft.singleton_times.update(dict.fromkeys(numbers, (new.valid_from, step.valid_until)))
    for number in numbers:
        if number < 0 and stored_until > draft.graph.claim(number).valid_from:
            draft.continues_until.setdefault(
                number, min(stored_until, draft.graph.claim(number).end)
            )


def confirm_claim(draft: Draft, step: ConfirmClaim) -> None:
    """Mark one stored interval as confirmed."""
    number = draft.graph.number_of(step.claim)
    assert number is not None, "the claim was read in this transaction"
    # `write_claim` would mark a claim of the base as changed, and a confirmation is no change.
    draft.graph.put_claim(evolve(step.claim, standing="confirmed"), number)
    draft.written[number] = step.place.index
    draft.note_claim_key(step.place, step.claim.claim_key)


def landing(graph: EffectiveGraph, step: UpsertEdge) -> tuple[OfClaim, str]:
    """The identity and the object of the claim that a step asserts, after redirects."""
    subject, target = step.subject, step.object
    if not step.records_merge:
        subject, target = graph.resolve(subject), graph.resolve(target)
    name = step.properties.get(ORIGINAL_RELATION)
    relation = None if name is None else str(name)
    suffix = keys.claim_suffix(target, step.value, step.environment, relation, step.source)
    return OfClaim(subject, step.predicate, suffix), target


def _as_stated(draft: Draft, step: UpsertEdge, identity: OfClaim, target: str) -> Claim:
    """Check a step's two ends and its times, and build the claim that it states."""
    subject, predicate, suffix = identity
    tail, head = draft.graph.entity(subject), draft.graph.entity(target)
    if tail is None or head is None:
        missing = target if tail else subject
        raise RefusedError(Code.TARGET_NOT_FOUND, "", f"{missing} is not stored")
    if subject == target:
        raise RefusedError(Code.SELF_LOOP, "object", f"both ends of the claim are {subject}")
    if step.value is not None and head.properties.get("value") != step.value:
        raise RefusedError(Code.KEY_COLLISION, "value", f"{target} holds another value")
    label = head.type if step.value is None else None
    if fault := draft.ontology.endpoint_fault(tail.type, predicate, label):
        advice = draft.ontology.key_advice(subject, predicate, target if label else None)
        raise RefusedError(Code.INVALID_ENDPOINTS, "object", advice or fault)
    start = step.valid_from or draft.now
    if step.valid_until and step.valid_until <= start:
        since = step.valid_from or "now, which is the start when no valid_from is given"
        message = f"{step.valid_until} is not after {since}"
        raise RefusedError(Code.BAD_INTERVAL, "valid_until", message)
    subgraph = step.subgraph or draft.ontology.predicate_named[predicate].subgraph
    return Claim(
        keys.claim_key(draft.pot, subgraph, subject, predicate, suffix),
        subject,
        predicate,
        target,
        subgraph,
        start,
        step.observed_at or draft.now,
        step.valid_until,
        step.environment,
        step.value,
        step.source,
        step.source_system,
        step.truth or DEFAULT_TRUTH,
        1.0 if step.confidence is None else step.confidence,
        step.description,
        step.evidence,
        dict.fromkeys(step.stamps, draft.now) | {**step.properties},
        step.ending,
        standing=draft.standing,
        stated_by=draft.author,
    )


def _revised(held: Claim, step: UpsertEdge, interval: Claim | None = None) -> Claim:
    """A stored interval, updated with the fields that the step gives.

    With `interval`, the result has that one's times, standing and author.
    """
    interval, properties = interval or held, {**held.properties, **step.properties}
    if step.properties:
        check_growth(held.claim_key, held.properties, properties, "extra")
    return evolve(
        held,
        valid_from=interval.valid_from,
        valid_until=interval.valid_until,
        ending=interval.ending,
        reviewed_end=interval.reviewed_end,
        standing=interval.standing,
        stated_by=interval.stated_by,
        observed_at=step.observed_at or interval.observed_at,
        subgraph=step.subgraph or held.subgraph,
        truth=step.truth or held.truth,
        confidence=held.confidence if step.confidence is None else step.confidence,
        description=step.description or held.description,
        evidence=restated_evidence(held, step.evidence),
        properties=properties,
    )


def _cover(draft: Draft, step: UpsertEdge, new: Claim, overlapped: list[Interval]) -> Iterator[int]:
    """Make the claim hold over all of `new`. Yields the numbers of the intervals that cover it."""
    reached = new.valid_from
    for position, (number, held) in enumerate(overlapped):
        if reached < held.valid_from:
            yield _fill(draft, step, evolve(new, ending=None), reached, held.valid_from)
        is_last = position == len(overlapped) - 1
        is_history = held.ending and held.end <= draft.now and held.end < new.end
        revised = held if is_history else _revised(held, step)
        if new.is_confirmed and not (is_history or held.is_confirmed):
            revised = evolve(revised, standing="confirmed")
        if is_last and step.valid_until and new.end < held.end:
            ending = new.ending if held.is_displaced else held.ending
            revised = evolve(revised, valid_until=new.valid_until, ending=ending)
        elif is_last and held.end < new.end and not held.ending:
            if _revives(draft, step, held.end, new.end):
                draft.revived.add(number)
            revised = evolve(revised, valid_until=new.valid_until, ending=new.ending)
        if held.is_confirmed and draft.standing != "confirmed" and _only_pins_differ(held, revised):
            revised = held  # that it holds for other code takes a review, which `recheck` asks for
        if revised != held or not same(revised.properties, held.properties):
            draft.write_claim(revised, step.place, number)
        reached = revised.end
        yield number
    if reached < new.end:
        yield _fill(draft, step, new, reached, new.end)


def _only_pins_differ(held: Claim, revised: Claim) -> bool:
    changes = effect_of(held, revised, None, False).changes
    return [change.field for change in changes] == ["pins"]


def _fill(draft: Draft, step: UpsertEdge, new: Claim, start: Instant, end: Instant) -> int:
    """Add an interval of `new` from `start` to `end`, and return its number."""
    revives = _revives(draft, step, start, end)
    if (start, end) != (new.valid_from, new.end):
        new = evolve(new, valid_from=start, valid_until=None if end == NEVER else end)
    number = draft.write_claim(new, step.place)
    if revives:
        draft.revived.add(number)
    return number


def relations_of(graph: EffectiveGraph, step: UpsertEdge) -> list[OfRelation]:
    """The relation that a step asserts, under every key that its ends have had."""
    if step.records_merge:
        return [OfRelation(step.subject, step.predicate, step.object, step.environment)]
    return relations(graph, step.subject, step.predicate, step.object, step.environment)


def _revives(draft: Draft, step: UpsertEdge, start: Instant, end: Instant) -> bool:
    """Whether filling this gap brings back a relation that a review ended, from any source."""
    if not draft.may_be_stored(step.subject, step.object):
        return False
    graph = draft.graph
    same_fact = relations_of(graph, step)
    at = min((at for one in same_fact for at in graph.reviewed_ends(one, start)), default=end)
    if at >= end:
        return False
    others = (held for one in same_fact for _, held in graph.intervals(one, at))
    for held in sorted(others, key=lambda held: held.valid_from):
        if held.holds_at(at):
            at = held.end
    return at < end
