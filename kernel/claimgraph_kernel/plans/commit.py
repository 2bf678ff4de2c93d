"""Committing: a plan's steps are applied to the present graph, and stored whole or not at all."""

from attrs import evolve, field, frozen

from claimgraph_kernel import journal
from claimgraph_kernel.apply.door import Outcome, with_approval
from claimgraph_kernel.plans import lookup, plan as stored
from claimgraph_kernel.plans.decide import brought_up_to_date
from claimgraph_kernel.plans.idempotency import earlier_use, remember_key
from claimgraph_kernel.plans.plan import Commit, Plan
from claimgraph_kernel.plans.results import Proposal, Receipt, receipt_of, refusal_of
from claimgraph_kernel.plans.review import abandoned, approved, refusals_for
from claimgraph_kernel.plans.staleness import changed_since, reapply
from claimgraph_kernel.plans.states import PlanEvent, Status
from claimgraph_kernel.plans.vouching import vouched_advice
from claimgraph_kernel.state.context import Role
from claimgraph_kernel.state.transaction import PotTransaction, bounded, not_negative
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.values.effects import Write
from claimgraph_kernel.values.issues import Code, Issue, errors_in
from claimgraph_kernel.values.records import Claim
from claimgraph_kernel.values.vocabulary import Risk


@frozen
class CommitPlan:
    """A request to commit a stored plan."""

    plan_id: str
    approved_by: str | None = field(default=None, kw_only=True)
    verify: bool = field(default=False, kw_only=True)
    """Read the commit back afterwards, from a new snapshot."""


@frozen
class ShowPlan:
    """A request to show a stored plan."""

    plan_id: str
    limit: int | None = field(default=None, kw_only=True)
    """The most effects to give. With none, all."""
    skip: int = field(default=0, kw_only=True)
    held: bool = field(default=False, kw_only=True)
    """Give only the effects of the operations that need review."""
    check: bool = field(default=True, kw_only=True)
    """Look for conflicts, which reads all that the plan's commit would."""


def commit(tx: PotTransaction, request: CommitPlan) -> Fetching[Receipt]:
    """Commit the plan with this id. A refusal is a receipt whose `ok` is false."""
    tx.admit(Role.WRITER, "commit")
    plan = yield from stored.load_plan(request.plan_id)
    if plan is None:
        plan_id, pot = request.plan_id, tx.context.pot
        detail = lookup.no_such_plan(tx, plan_id)
        return Receipt(ok=False, plan_id=plan_id, pot_id=pot, status="not_found", detail=detail)
    return (yield from commit_stored(tx, plan, request.approved_by))


def commit_stored(tx: PotTransaction, plan: Plan, approver: str | None) -> Fetching[Receipt]:
    """Commit a stored plan, unless it is closed, conflicts, or still needs approval.

    If it is already committed, or another plan with its key and payload is, repeat that receipt.
    """
    if plan.commit:
        return (yield from _replay(tx, plan))
    earlier = yield from earlier_use(plan.proposer, plan.replay_key, plan.fingerprint)
    if earlier and earlier.replays:
        if plan.at(tx.now).status.is_open:
            reason = f"its payload and key were committed as {earlier.plan.plan_id}"
            stored.save_plan(tx, abandoned(tx, plan, reason), plan)
        return (yield from _replay(tx, earlier.plan))
    if not (current := plan.at(tx.now)).status.is_open:
        return _refuse(tx, current, plan)

    now = yield from reapply(tx, plan, bool(approver))
    if now.conflicts:
        return _refuse(tx, plan.in_conflict(now.conflicts, tx.recorded_at), plan)
    ready = approved(tx, plan, approver)
    if ready.needs_approval:
        return evolve(_refuse(tx, plan, plan), status=Status.REVIEW_REQUIRED)
    ready = brought_up_to_date(ready, now.batch, now.outcome)
    return (yield from write_commit(tx, ready, now.outcome, plan))


def write_commit(
    tx: PotTransaction,
    plan: Plan,
    outcome: Outcome,
    was: Plan | None,
    *,
    by_assignment: bool = False,
) -> Fetching[Receipt]:
    """Write an outcome's facts, its journal entry, the committed plan and its idempotency key.

    `was` is the plan as it is stored, if it is. `by_assignment` says that the approval comes from
    owning the subtree, which does not confirm the claims.
    """
    if plan.approval and not by_assignment:
        outcome = with_approval(outcome)
    if plan.risk is not Risk.LOW:
        outcome = evolve(outcome, writes=tuple(map(_as_reviewed, outcome.writes)))
    before = tx.versions
    approver = plan.approval.approved_by if plan.approval else None
    detail = journal.CONFIRMATION if plan.is_confirmation else None
    entry = yield from journal.append(
        tx, "commit", outcome.writes, plan_id=plan.plan_id, approver=approver, detail=detail
    )
    effects = outcome.effects
    plan = plan.having(effects).moved(
        PlanEvent.COMMIT,
        tx.recorded_at,
        commit=Commit(entry.sequence, entry.mutation_id, before, tx.versions, outcome.standing),
        issues=tuple(issue for issue in plan.issues if issue.code is not Code.APPROVAL_REQUIRED),
    )
    stored.save_plan(tx, plan, was)
    remember_key(tx, plan)
    return receipt_of(tx.context.pot, plan, effects, replayed=False)


def _as_reviewed(write: Write) -> Write:
    """Mark an ending as one that only another review may undo."""
    effect, after = write.effect, write.effect.after
    if not isinstance(after, Claim):
        return write
    born_ended = effect.before is None and after.ending and not after.is_displaced
    if effect.action != "end" and not born_ended:
        return write
    return evolve(write, effect=evolve(effect, after=evolve(after, reviewed_end=after.end)))


def _replay(tx: PotTransaction, plan: Plan) -> Fetching[Receipt]:
    return receipt_of(tx.context.pot, plan, (yield from lookup.effects_of(plan)), replayed=True)


def _refuse(tx: PotTransaction, plan: Plan, was: Plan) -> Receipt:
    """Store the plan's new state, audit the attempt, and return a receipt that says why."""
    if plan is not was:
        stored.save_plan(tx, plan, was)
    codes = (issue.code for issue in errors_in(plan.issues))
    journal.note_attempt(tx, "commit", plan.plan_id, plan.status, codes)
    return refusal_of(tx.context.pot, plan, tx.versions)


def show_plan(tx: PotTransaction, request: ShowPlan) -> Fetching[Proposal]:
    """A stored plan and its effects.

    An open one also has its conflicts, and the caller's limits.
    """
    plan = yield from lookup.existing_plan(tx, request.plan_id)
    limit = None if request.limit is None else bounded("limit", request.limit)
    skip = not_negative("skip", request.skip)
    positions = plan.held_effects if request.held else range(plan.effect_count)
    [effects] = yield from lookup.effects_at([(plan, positions[skip:][:limit])])
    proposal = yield from lookup.with_effects(tx, plan, effects)
    current, conflicts = plan.at(tx.now), list[Issue]()
    if current.status.is_open:
        conflicts += (yield from reapply(tx, plan)).conflicts if request.check else ()
        proposal = evolve(proposal, vouches_for=(yield from vouched_advice(tx, effects)))
    faults = errors_in(plan.issues) if current.status is Status.CONFLICT else conflicts
    if faults and request.check:
        later = yield from changed_since(tx, plan, (yield from lookup.effects_of(plan)), faults)
        proposal = evolve(proposal, changed_since=later)
    refusals = refusals_for(tx.context.principal, current, is_stale=bool(conflicts))
    return evolve(proposal, ok=True, conflicts=tuple(conflicts), barred=refusals)


def note_failure(tx: PotTransaction, plan_id: str) -> Fetching[None]:
    """Mark a plan as failed after a store error in its commit, unless the commit got through.

    The error is not kept: it may name the store's location, and every reader can see a plan.
    """
    plan = yield from stored.load_plan(plan_id)
    if plan and plan.status.is_open:
        stored.save_plan(tx, plan.moved(PlanEvent.FAIL, tx.recorded_at), plan)
