"""A reviewer's verdict on stored claims: vouching for them, or retracting unconfirmed ones."""

from collections.abc import Mapping

from attrs import field, frozen

from claimgraph_kernel.apply.endings import FIRST_INSTANT
from claimgraph_kernel.apply.risk import RiskReason
from claimgraph_kernel.apply.steps import ConfirmClaim, Invalidate
from claimgraph_kernel.dsl.gate import MAX_EDGES, Gated
from claimgraph_kernel.dsl.operations.retract_claim import Retract
from claimgraph_kernel.dsl.payload import Payload
from claimgraph_kernel.ontology.declarations import both_ways
from claimgraph_kernel.plans.commit import write_commit
from claimgraph_kernel.plans.decide import plan_batch
from claimgraph_kernel.plans.headline import in_words
from claimgraph_kernel.plans.plan import CONFIRM
from claimgraph_kernel.plans.results import Receipt, explain
from claimgraph_kernel.plans.vouching import stored_among
from claimgraph_kernel.state.context import Role
from claimgraph_kernel.state.graph import EffectiveGraph
from claimgraph_kernel.state.live import Lanes, Wanted
from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.values.errors import NotPermittedError, UsageError
from claimgraph_kernel.values.issues import Place
from claimgraph_kernel.values.keys import claim_identity, entity_key
from claimgraph_kernel.values.records import Claim, Ending


@frozen
class Confirm:
    """A request to confirm claims."""

    keys: str | tuple[str, ...]
    """The keys of claims, or of entities. An entity stands for the claims on it that hold now."""
    seen: int | None = field(default=None, kw_only=True)
    """The `seen` of the list that the reviewer read them in."""


@frozen
class RetractUnconfirmed:
    """A request to retract claims that nobody has confirmed."""

    keys: str | tuple[str, ...]
    reason: str


@frozen
class Confirmed:
    """The result of a confirmation."""

    claim_keys: tuple[str, ...]
    """The claims that this request confirmed."""
    already_confirmed: tuple[str, ...]
    mutation_id: str | None
    """Null if there was nothing to confirm, so that nothing was written."""


def confirm(tx: PotTransaction, request: Confirm) -> Fetching[Confirmed]:
    """Confirm all the named claims in one commit, or none of them."""
    tx.admit(Role.REVIEWER, "confirm a claim")
    found = yield from _claims(tx, request.keys)
    if request.seen is not None:
        yield from _check_unchanged(tx, found, request.seen)
    due = [claim for claim in found.values() if not claim.is_confirmed]
    reviewer = tx.context.principal.name
    for claim in due:
        if refusal := barred_as_author(reviewer, claim, claim.claim_key):
            raise NotPermittedError(refusal)
    confirmed = dict.fromkeys(claim.claim_key for claim in due)
    others = dict.fromkeys(c.claim_key for c in found.values() if c.claim_key not in confirmed)
    if not due:
        return Confirmed((), tuple(others), None)
    gated = Gated(tuple(ConfirmClaim(Place(0, ""), claim) for claim in due), (), ())
    decision = yield from plan_batch(tx, Payload(), {0: CONFIRM}, [], gated, None)
    plan = decision.plan.approved_by(reviewer, tx.recorded_at)
    receipt = yield from write_commit(tx, plan, decision.outcome, None)
    return Confirmed(tuple(confirmed), tuple(others), receipt.mutation_id)


def _check_unchanged(tx: PotTransaction, found: Mapping[int, Claim], seen: int) -> Fetching[None]:
    """Raise if an unconfirmed claim of these, or its rule, has a fact number from `seen` on."""
    due = {number: claim for number, claim in found.items() if not claim.is_confirmed}
    advice = yield from stored_among(
        tx, (claim.subject for claim in due.values()), tx.ontology.advice_types
    )
    for number, claim in due.items():
        if number >= seen or (claim.subject in advice and advice[claim.subject].number >= seen):
            raise UsageError(f"{in_words(claim)} has changed since it was shown; read it again")


def retract_unconfirmed(tx: PotTransaction, request: RetractUnconfirmed) -> Fetching[Receipt]:
    """Retract claims as never true, in one commit.

    It needs no second reviewer: the caller is the first to review what a writer stated.
    """
    tx.admit(Role.REVIEWER, "retract a claim without review")
    if not request.reason.strip():
        raise UsageError("reason: say why the claims are retracted")
    claims = {one.claim_key: one for one in (yield from _claims(tx, request.keys)).values()}
    if not claims:
        raise UsageError("keys: they stand for no live claim", "not_found")
    place, ending = Place(0, ""), Ending("retracted", request.reason)
    steps = tuple(
        Invalidate(
            place, c.subject, ending, c.predicate, c.object, c.environment, FIRST_INSTANT, key
        )
        for key, c in claims.items()
    )
    why = RiskReason("operation", Retract.risk, 0, "it retracts unconfirmed claims")
    decision = yield from plan_batch(
        tx, Payload(), {0: Retract.op}, [why], Gated(steps, (), ()), None
    )
    for effect in decision.outcome.effects:
        if isinstance(effect.before, Claim) and effect.before.is_confirmed:
            raise UsageError(f"{in_words(effect.before)} is confirmed; propose its retraction")
    if not decision.plan.status.is_open:
        raise UsageError(str(explain(decision.plan)))
    plan = decision.plan.approved_by(tx.context.principal.name, tx.recorded_at)
    return (yield from write_commit(tx, plan, decision.outcome, None))


def barred_as_author(reviewer: str, claim: Claim, called: str) -> str | None:
    """Why a reviewer may not confirm a claim of their own, or `None`. `called` names it."""
    is_own = claim.stated_by == reviewer
    return f"{reviewer} stated {called}, so another reviewer must confirm it" if is_own else None


def _claims(tx: PotTransaction, keys: str | tuple[str, ...]) -> Fetching[dict[int, Claim]]:
    """The intervals that these keys stand for, by fact number."""
    if not (named := [keys] if isinstance(keys, str) else keys):
        raise UsageError("keys: give the key of a claim or an entity")
    graph, found = EffectiveGraph(FactIndex()), dict[int, Claim]()
    for key in named:
        found |= yield from claims_named(tx, graph, key.strip())
        if len(found) > MAX_EDGES:
            raise UsageError(f"keys: they stand for over {MAX_EDGES:,} claims; name fewer at once")
    return found


def claims_named(tx: PotTransaction, graph: EffectiveGraph, key: str) -> Fetching[dict[int, Claim]]:
    """The intervals that a key stands for, by fact number.

    For a claim, they are those that have not ended, or else its last.
    """
    index = graph.index
    if identity := claim_identity(key):
        facts = yield from index.facts_in([needs.under(layout.same_claim(*identity))])
        held = {f.number: f.claim for f in facts if f.claim and f.claim.valid_from < f.claim.end}
        if not held:
            raise UsageError(f"this pot has no claim {key[:200]!r} that ever holds", "not_found")
        unended = {number: claim for number, claim in held.items() if tx.now < claim.end}
        return unended or dict([held.popitem()])
    yield from graph.load_entities([key := entity_key(key)])
    if graph.entity(winner := graph.resolve(key)) is None:
        raise UsageError(f"this pot has no claim or entity {key[:200]!r}", "not_found")
    hops = both_ways(tx.ontology.predicate_named)
    lanes = yield from Lanes(index, Wanted(tx.now)).around(graph.names(winner), hops)
    facts = yield from index.surviving((yield from lanes.take(MAX_EDGES + 1)))
    return {fact.number: fact.claim for fact in facts if fact.claim}
