"""Whether a write needs review, judged by its effects and by who proposes it.

Nothing that a payload says of itself, such as its truth class or its evidence, lowers the risk.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from attrs import frozen

from claimgraph_kernel.apply.door import Outcome
from claimgraph_kernel.ontology.model import Ontology
from claimgraph_kernel.state.context import Principal, Role
from claimgraph_kernel.state.graph import EffectiveGraph, Touching
from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.values.effects import Write
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.records import Claim, Entity
from claimgraph_kernel.values.vocabulary import ORIGINAL_RELATION, Risk

RiskCode = Literal[
    "operation",
    "overwrites",
    "displaces_stronger_truth",
    "shortens",
    "revives",
    "displaces",
    "adds_to_confirmed",
    "held_by_policy",
]
Reasons = Iterator[tuple[RiskCode, str]]


@frozen
class RiskReason:
    """One reason why an operation needs review."""

    code: RiskCode
    risk: Risk
    op_index: int | None
    message: str


def risks_of(tx: PotTransaction, outcome: Outcome, author: Principal) -> Fetching[list[RiskReason]]:
    """Why each write of an outcome needs review, when `author` proposes it."""
    is_writer, policy = not author.holds(Role.REVIEWER), tx.review_policy
    is_untrusted = not policy.confirms(author)
    changed = (effect.before for effect in outcome.effects if is_untrusted)
    advice = yield from confirmed_advice(tx.ontology, outcome, changed)
    found: list[RiskReason] = []
    for write in outcome.writes:
        if write.effect.only_repins:
            continue
        reasons = list(_for_anyone(write))
        if is_writer and not reasons:
            reasons += _displacing(write)
        if is_untrusted and not reasons:
            reasons += _adding_to_confirmed(write, advice)
        if is_writer and policy.hold:
            reasons += _held(tx, outcome.graph, write.effect.after)
        found += [RiskReason(c, Risk.MEDIUM, write.effect.op_index, why) for c, why in reasons]
    return found


def _for_anyone(write: Write) -> Reasons:
    """The reasons that hold whoever writes: something stored is lost, or brought back."""
    effect = write.effect
    if lost := [change.field for change in effect.changes if change.overwrites]:
        yield "overwrites", f"it overwrites {', '.join(lost)} of {_name(effect.after)}"
    if effect.action == "revive":
        yield "revives", f"it brings back {_name(effect.after)}, which a reviewed plan ended"
    if write.outranks:
        message = f"it displaces {_name(effect.after)}, which has a stronger truth class"
        yield "displaces_stronger_truth", message
    if write.shortens:
        yield "shortens", f"it ends {_name(effect.after)}"


def _displacing(write: Write) -> Reasons:
    if write.effect.action == "end":
        yield "displaces", f"it displaces {_name(write.effect.after)}"


def _adding_to_confirmed(write: Write, advice: Collection[str]) -> Reasons:
    before = write.effect.before
    if before and (before.is_confirmed if isinstance(before, Claim) else before.key in advice):
        is_repinned = any(change.field == "pins" for change in write.effect.changes)
        does = "ties other code to" if is_repinned else "adds to"
        yield "adds_to_confirmed", f"it {does} {_name(before)}, which is confirmed"


def confirmed_advice(
    ontology: Ontology, outcome: Outcome, records: Iterable[Entity | Claim | None]
) -> Fetching[set[str]]:
    """The keys of the rules, decisions, bugs and fixes in `records` that have a confirmed claim.

    Only a claim that was confirmed before this batch, and has not ended, counts.
    """
    types = ontology.advice_types
    if not (keys := [one.key for one in records if isinstance(one, Entity) and one.type in types]):
        return set()
    fresh = {
        (claim.claim_key, claim.valid_from)
        for effect in outcome.effects
        if isinstance(claim := effect.after, Claim)
        and not (isinstance(effect.before, Claim) and effect.before.is_confirmed)
    }
    return (yield from with_confirmed_claim(outcome.graph, keys, outcome.now, fresh))


def with_confirmed_claim(
    graph: EffectiveGraph,
    keys: Iterable[str],
    now: Instant,
    but: Collection[tuple[str, Instant]] = (),
) -> Fetching[set[str]]:
    """Those of these loaded entities that are the subject of a confirmed claim that is not over.

    `but` has the key and the start of each interval that does not count.
    """
    names = {name: key for key in keys for name in graph.names(key)}
    yield from graph.load_intervals((Touching(name), now) for name in names)
    return {
        key
        for name, key in names.items()
        for _, claim in graph.intervals(Touching(name), now)
        if claim.is_confirmed and claim.subject == name and now < claim.end
        if (claim.claim_key, claim.valid_from) not in but
    }


def _held(tx: PotTransaction, graph: EffectiveGraph, record: Entity | Claim) -> Reasons:
    """Whether the pot's policy holds this record for review. A claim has its subject's type."""
    entity = graph.version_of(record.subject) if isinstance(record, Claim) else record
    names = _policy_names(tx.ontology, entity, record if isinstance(record, Claim) else None)
    if held := next((name for name in names if name in tx.review_policy.hold), None):
        yield "held_by_policy", f"the pot's policy holds {held}, and it writes {_name(record)}"


def _policy_names(ontology: Ontology, entity: Entity | None, claim: Claim | None) -> Iterator[str]:
    """The names under which a policy can hold this write: predicate, entity type, record type.

    The record type is inferred from the data, so a payload cannot avoid a hold on `record`.
    """
    if claim:
        yield claim.predicate
    if entity is None:
        return
    yield entity.type
    for kind in ontology.record_types:
        if kind.schema is None:
            is_one = claim is not None and claim.properties.get(ORIGINAL_RELATION) == kind.name
        elif ontology.stored_type(kind.anchor).activity:
            stated = claim is not None and claim.predicate == kind.predicate
            is_one = stated or entity.properties.get("verb_class") == kind.name
        else:
            is_one = entity.type == kind.anchor
        if is_one:
            yield kind.name


def _name(record: Entity | Claim) -> str:
    if isinstance(record, Claim):
        return f"{record.subject} {record.predicate} {record.object}"
    return record.key
