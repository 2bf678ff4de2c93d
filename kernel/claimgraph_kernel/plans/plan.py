"""A plan as it is stored."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from math import ceil
from typing import Any

from attrs import Factory, evolve, frozen

from claimgraph_kernel.apply.risk import RiskReason
from claimgraph_kernel.apply.steps import Batch
from claimgraph_kernel.dsl.fields import Author
from claimgraph_kernel.dsl.gate import Downgrade
from claimgraph_kernel.plans.conflicts import Loss, Promise
from claimgraph_kernel.plans.headline import Outline, outline_of
from claimgraph_kernel.plans.listings import altered_by, listed_entries
from claimgraph_kernel.plans.places import Places, places_to_list
from claimgraph_kernel.plans.states import MOVES, PlanEvent, Status
from claimgraph_kernel.state.context import Principal, Role
from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.values.effects import Effect
from claimgraph_kernel.values.instants import Instant, later_by, to_datetime
from claimgraph_kernel.values.issues import Issue
from claimgraph_kernel.values.records import Standing
from claimgraph_kernel.values.vocabulary import Risk

BY_TIME = "PLANS"
BY_SIGNATURE = "SAME"
PREVIEW_PART = 100
LONGEST_WARNING = timedelta(days=1)
CONFIRM = "confirm"
"""The name of the one operation in the plan of a confirmation."""
REVERT = "revert"
"""The name of the one operation in the plan of a revert."""


@frozen
class Approval:
    """Who approved a plan, and when."""

    approved_by: str
    approved_at: Instant


@frozen
class Abandonment:
    """Who abandoned a plan, and why."""

    abandoned_by: str
    reason: str


@frozen
class PlannedOperation:
    """One operation of a plan, with its risk and the claims that it asserts."""

    op_index: int
    op: str
    risk: Risk = Risk.LOW
    claim_keys: tuple[str, ...] = ()


@frozen
class Counts:
    """How much a plan asks for, and how much it changes."""

    entity_upserts: int = 0
    edge_upserts: int = 0
    edge_deletes: int = 0
    invalidations: int = 0
    """This and the three before it count what was asked for. The rest count what changes."""
    claims_asserted: int = 0
    claims_retracted: int = 0
    entities_created: int = 0
    entities_updated: int = 0


@frozen
class Commit:
    """Where a committed plan is in the journal, and how it moved the pot's versions."""

    sequence: int
    mutation_id: str
    versions_before: Mapping[str, int]
    versions_after: Mapping[str, int]
    standing: Standing | None = None
    """That of what its proposer stated, apart from any approval. Format 1 kept none."""


@frozen
class CloseFact:
    """A stored rule, decision or bug that a new one may repeat or contradict."""

    to: str
    """The key of the new one."""
    entity_key: str
    kind: str
    summary: str
    standing: Standing
    stated_by: str | None

    @property
    def warning(self) -> str:
        """It has keys alone, so that no stored text passes for ours."""
        stored = f"the {self.standing} {self.kind} {self.entity_key}"
        return f"{self.to} is close to {stored}; check that it does not repeat or contradict it"


@frozen
class Plan:
    """A proposed write and its state. Its steps and its effects are separate records."""

    plan_id: str
    status: Status
    risk: Risk
    proposer: str
    created_at: Instant
    updated_at: Instant
    expires_at: Instant
    fingerprint: str
    """A digest of the payload."""
    versions: Mapping[str, int]
    """The pot's versions when it was proposed."""
    expected_versions: Mapping[str, int] = Factory(dict)
    """The versions that the payload named."""
    created_by: Author = Author()
    replay_key: str | None = None
    """The idempotency key, if it has one."""
    operations: tuple[PlannedOperation, ...] = ()
    counts: Counts = Counts()
    issues: tuple[Issue, ...] = ()
    risk_reasons: tuple[RiskReason, ...] = ()
    downgrades: tuple[Downgrade, ...] = ()
    approval: Approval | None = None
    abandonment: Abandonment | None = None
    commit: Commit | None = None
    effect_count: int = 0
    held_effects: tuple[int, ...] = ()
    """The positions of the effects whose operations need review."""
    alters: tuple[str, ...] = ()
    """While it is open, digests of the keys of the stored records that it would alter."""
    places: Places | None = None
    """While one that was made for review is open, where it writes, unless that is too much."""
    reason: str | None = None
    """Why it was proposed, for a revert. Other plans have their reasons in their operations."""
    close: tuple[CloseFact, ...] = ()
    outline: Outline | None = None
    """What its headline is made from. Format 1 kept none."""
    signature: str | None = None
    """While it waits, a digest of its steps, by which an identical proposal finds it."""
    reproposed_by: str | None = None
    reproposed_as: str | None = None

    @property
    def claim_keys(self) -> tuple[str, ...]:
        """The claims that its operations assert, each once."""
        return tuple(dict.fromkeys(key for op in self.operations for key in op.claim_keys))

    @property
    def needs_approval(self) -> bool:
        """Whether it needs review, and nobody has approved it yet."""
        return self.risk is not Risk.LOW and self.approval is None

    @property
    def was_trusted(self) -> bool:
        """Whether it was committed, and its proposer's word then counted as confirmed."""
        if not self.commit:
            return False
        if standing := self.commit.standing:
            return standing == "confirmed"
        return self.proposer == Principal().name  # the only role that format 1 shows

    @property
    def is_confirmation(self) -> bool:
        """Whether it only confirms stored claims."""
        return any(operation.op == CONFIRM for operation in self.operations[:1])

    @property
    def reverted_mutation(self) -> str | None:
        """For a revert, the mutation id of the commit that it undoes."""
        is_revert = any(operation.op == REVERT for operation in self.operations[:1])
        return self.fingerprint if is_revert else None

    @property
    def can_be_reproposed(self) -> bool:
        """Whether it was closed without anyone's decision, so that its steps are kept."""
        return self.status in (Status.EXPIRED, Status.CONFLICT) and not self.reproposed_as

    @property
    def warn_at(self) -> Instant:
        """When it starts to count as about to expire."""
        lifetime = to_datetime(self.expires_at) - to_datetime(self.created_at)
        return later_by(self.expires_at, -min(lifetime / 4, LONGEST_WARNING))

    def having(self, effects: Sequence[Effect]) -> "Plan":
        """The plan, with all that it keeps of its effects set from these."""
        risky = {reason.op_index for reason in self.risk_reasons}
        held = tuple(at for at, effect in enumerate(effects) if effect.op_index in risky)
        outline = outline_of(effects, set(held))
        return evolve(self, effect_count=len(effects), held_effects=held, outline=outline)

    def moved(self, event: PlanEvent, now: Instant, **changes: Any) -> "Plan":
        """The plan after an event, with any other fields changed as given."""
        status = MOVES[self.status][event]
        if not status.is_open:
            changes |= {"alters": (), "places": None, "signature": None}
        return evolve(self, status=status, updated_at=now, **changes)

    def in_conflict(self, conflicts: Iterable[Issue], now: Instant) -> "Plan":
        """The plan, closed by these conflicts."""
        return self.moved(PlanEvent.CONFLICT, now, issues=(*conflicts, *self.issues))

    def approved_by(self, name: str, now: Instant) -> "Plan":
        """The plan with this approval."""
        return self.moved(PlanEvent.APPROVE, now, approval=Approval(name, now))

    def at(self, now: Instant) -> "Plan":
        """The plan as it stands at an instant. Expiry is worked out here, and needs no write."""
        if self.status.is_open and now >= self.expires_at:
            return self.moved(PlanEvent.EXPIRE, self.updated_at)
        return self


@frozen
class Pending:
    """What the commit of an open plan needs: its steps, and what `conflicts` compares."""

    batch: Batch
    shown: tuple[Loss, ...]
    ontology_version: str
    proposer_role: Role
    promises: tuple[Promise, ...] = ()
    wordings: tuple[str, ...] | None = None
    """A digest of what each claim says, as the plan showed it. Format 1 kept none."""


@frozen
class Preview:
    """Some effects that a plan showed. Once it is committed, the journal has the real ones."""

    effects: tuple[Effect, ...]


def plan_key(plan_id: str) -> str:
    """The key of a `Plan` record."""
    return f"plan {plan_id[:100]}"


def pending_key(plan_id: str) -> str:
    """The key of a plan's `Pending` record."""
    return f"pending {plan_id}"


def reverted_key(mutation_id: str) -> str:
    """The key of the record that holds the id of the plan that reverted a commit."""
    return f"reverted {mutation_id}"


def preview_key(plan_id: str, part: int) -> str:
    """The key of one of a plan's `Preview` records."""
    return f"preview {plan_id} {part}"


def preview_keys(plan: Plan) -> list[str]:
    """The keys of all of a plan's `Preview` records."""
    parts = range(ceil(plan.effect_count / PREVIEW_PART))
    return [preview_key(plan.plan_id, part) for part in parts]


def with_preview(tx: PotTransaction, plan: Plan, effects: tuple[Effect, ...]) -> Plan:
    """Store a new plan's effects in parts, so that a page of them is read without the rest."""
    for part, start in enumerate(range(0, len(effects), PREVIEW_PART)):
        preview = Preview(effects[start : start + PREVIEW_PART])
        tx.changes.put(preview_key(plan.plan_id, part), preview)
    alters = altered_by(effects) if plan.status.is_open else ()
    places = places_to_list(effects) if plan.status is Status.REVIEW_REQUIRED else None
    return evolve(plan.having(effects), alters=alters, places=places)


def by_status(status: Status) -> str:
    """Leads to plans by expiry if the status is open, and else by their last change."""
    return f"STATUS {status}"


def open_in(status: Status, now: Instant) -> Range:
    """The entries of the plans in an open state that have not expired."""
    return unexpired(by_status(status), now)


def unexpired(prefix: str, now: Instant) -> Range:
    """The entries under a prefix that is followed by an expiry, of plans that are still open."""
    return layout.unended(prefix, now)


def index_entries(plan: Plan) -> list[str]:
    """The entries that list a plan by time, by status and by what it is."""
    order = plan.expires_at if plan.status.is_open else plan.updated_at
    tail = f"{plan.updated_at} {plan.plan_id}"
    entries = [
        f"{BY_TIME} {tail}",
        f"{by_status(plan.status)} {order} {tail}",
        *listed_entries(plan),
    ]
    if plan.signature:
        entries.append(f"{BY_SIGNATURE} {plan.signature} {plan.expires_at} {plan.plan_id}")
    return entries


def note_revert(tx: PotTransaction, plan: Plan) -> None:
    """If a plan is a committed revert, lead to it from the commit that it undid."""
    if plan.commit and plan.reverted_mutation:
        tx.changes.records[reverted_key(plan.reverted_mutation)] = plan.plan_id.encode()


def load_plan(plan_id: str) -> Fetching[Plan | None]:
    """The plan with this id, or `None`."""
    return needs.get_record(plan_key(plan_id.strip()), Plan)


def load_plans(plan_ids: Iterable[str]) -> Fetching[list[Plan]]:
    """Those of these plans that exist."""
    return needs.get_records(list(map(plan_key, plan_ids)), Plan)


def save_plan(tx: PotTransaction, plan: Plan, stored: Plan | None) -> None:
    """Store a plan in place of its `stored` version, and remove records that it no longer needs."""
    changes = tx.changes
    changes.put(plan_key(plan.plan_id), plan)
    changes.reindex(index_entries(stored) if stored else [], index_entries(plan))
    note_revert(tx, plan)
    if stored and not (plan.status.is_open or plan.can_be_reproposed):
        changes.records[pending_key(plan.plan_id)] = None
    if stored and plan.commit:
        changes.records.update(dict.fromkeys(preview_keys(stored)))
