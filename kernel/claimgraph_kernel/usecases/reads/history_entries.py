"""The entries of a history: plans, claims, and writes that had no plan."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from attrs import frozen

from claimgraph_kernel.dsl.fields import Author
from claimgraph_kernel.journal import Entry
from claimgraph_kernel.plans import results
from claimgraph_kernel.plans.headline import Headline
from claimgraph_kernel.plans.lookup import PlanSummary
from claimgraph_kernel.plans.plan import Approval, Plan, PlannedOperation
from claimgraph_kernel.plans.results import Diff, RejectedOperation
from claimgraph_kernel.values.codec import project
from claimgraph_kernel.values.effects import Action, Change, Effect
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.issues import Issue
from claimgraph_kernel.values.jsonvalues import JsonObject
from claimgraph_kernel.values.phrases import counted
from claimgraph_kernel.values.records import Claim, Evidence, Standing
from claimgraph_kernel.values.vocabulary import TRUTH_CLASSES, Risk


@frozen
class AcceptedOperation:
    """An operation of a plan that had no error."""

    op: str
    op_index: int
    risk: Risk
    status: Literal["accepted"]
    subgraph: str | None
    claim_keys: tuple[str, ...]


@frozen(kw_only=True)
class PlanPayload:
    """The details of a plan in a history."""

    risk: Risk
    proposer: str
    created_by: Author
    fingerprint: str
    created_at: Instant
    expires_at: Instant
    committed_at: Instant | None
    approval: Approval | None
    validation_issues: tuple[Issue, ...]
    accepted_operations: tuple[AcceptedOperation, ...]
    review_required_operations: tuple[PlannedOperation, ...]
    rejected_operations: tuple[RejectedOperation, ...]
    expected_subgraph_versions: Mapping[str, int]
    current_subgraph_versions: Mapping[str, int]
    final_subgraph_versions: Mapping[str, int] | None
    diff: Diff
    claim_keys: tuple[str, ...]
    effects: tuple[Effect, ...]
    """Those of the commit's effects that the filters ask for; with no filter, the first few."""
    effect_count: int
    headline: Headline | None = None
    reverts: str | None = None
    """For a revert, the id of the plan that it undoes."""
    reverted_by: str | None = None


@frozen(kw_only=True)
class ClaimPayload:
    """The details of one version of a claim in a history."""

    action: Action
    changes: tuple[Change, ...]
    predicate: str
    subject_key: str
    object_key: str
    valid_at: Instant
    invalid_at: Instant | None
    observed_at: Instant
    valid_until: Instant | None
    confidence: float
    evidence_strength: str
    environment: str | None
    fact: str
    description: str | None
    source_system: str
    source_ref: str
    properties: JsonObject


@frozen(kw_only=True)
class UnplannedPayload:
    """The details of a write that had no plan, such as the loading of a base."""

    journal_kind: str
    effects: tuple[Effect, ...]
    effect_count: int


@frozen(kw_only=True)
class HistoryEntry:
    """One entry of a history. The type of `payload` follows from `kind`."""

    kind: Literal["plan", "claim", "unplanned"]
    id: str
    status: str
    """A plan's status. For a claim, `invalidated` if this version has an ending, else `current`."""
    occurred_at: Instant
    summary: str
    entity_keys: tuple[str, ...]
    source_refs: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    payload: PlanPayload | ClaimPayload | UnplannedPayload
    plan_id: str | None
    mutation_id: str | None
    snapshot_id: str | None
    stated_by: str
    """Who proposed it. For a claim that was only confirmed, who stated the claim."""
    approved_by: str | None
    principal: str
    """Who committed it, or else who proposed it."""
    surface: str | None
    subgraph: str | None = None
    claim_key: str | None = None
    truth: str | None = None
    standing: Standing | None = None
    reason: str | None = None
    """For a revert: which commit it undoes, and why."""
    is_confirmation: bool = False
    """Whether `principal` only vouched for stored claims."""


def stated_by(entry: Entry, plan: Plan | None, effect: Effect) -> str:
    """Who stated an effect. For a confirmation, that is the claim's original author."""
    if plan and plan.is_confirmation and isinstance(effect.after, Claim):
        return effect.after.stated_by or plan.proposer
    return plan.proposer if plan else entry.principal


def plan_entry(
    plan: Plan, summary: PlanSummary, entry: Entry | None, effects: Sequence[Effect]
) -> HistoryEntry:
    """The entry for a plan. `entry` is its commit, if it has one."""
    evidence = {item.source_ref: item for effect in effects for item in effect.after.evidence}
    return HistoryEntry(
        kind="plan",
        id=plan.plan_id,
        status=plan.status.value,
        occurred_at=plan.updated_at,
        summary=_counts_in_words(plan)
        if entry
        else results.explain(plan) or _counts_in_words(plan),
        entity_keys=tuple(dict.fromkeys(_keys(effects))),
        source_refs=tuple(evidence),
        evidence=tuple(evidence.values()),
        payload=_plan_payload(plan, summary, entry, effects),
        plan_id=plan.plan_id,
        mutation_id=entry.mutation_id if entry else None,
        snapshot_id=entry.snapshot_id if entry else None,
        stated_by=plan.proposer,
        approved_by=plan.approval.approved_by if plan.approval else None,
        reason=plan.reason,
        is_confirmation=plan.is_confirmation,
        principal=entry.principal if entry else plan.proposer,
        surface=entry.surface if entry else None,
    )


def unplanned_entry(entry: Entry, effects: Sequence[Effect]) -> HistoryEntry:
    """The entry for a write that had no plan."""
    return project(
        entry,
        HistoryEntry,
        kind="unplanned",
        id=entry.mutation_id,
        status="committed",
        occurred_at=entry.at,
        summary=entry.summary or f"{entry.kind}: {entry.fact_count} written",
        entity_keys=tuple(dict.fromkeys(_keys(effects))),
        source_refs=(),
        evidence=(),
        payload=UnplannedPayload(
            journal_kind=entry.kind, effects=tuple(effects), effect_count=entry.fact_count
        ),
        plan_id=None,
        stated_by=entry.principal,
        approved_by=None,
    )


def _counts_in_words(plan: Plan) -> str:
    counts = plan.counts
    asserted = "confirmed" if plan.is_confirmation else "asserted"
    parts = (
        (counts.entities_created, "entity", "entities", "created"),
        (counts.entities_updated, "entity", "entities", "changed"),
        (counts.claims_asserted, "claim", "claims", asserted),
        (counts.claims_retracted, "claim", "claims", "ended"),
    )
    tense = "" if plan.commit else "to be "
    told = (f"{counted(n, one, many)} {tense}{verb}" for n, one, many, verb in parts if n)
    return ", ".join(told) or "no change"


def _keys(effects: Sequence[Effect]) -> Iterator[str]:
    for after in (effect.after for effect in effects):
        yield from (after.subject, after.object) if isinstance(after, Claim) else (after.key,)


def _plan_payload(
    plan: Plan, summary: PlanSummary, entry: Entry | None, effects: Sequence[Effect]
) -> PlanPayload:
    rejected, diff = results.rejected_in(plan), results.diff_of(plan)
    refused = {operation.op_index for operation in rejected}
    accepted = tuple(
        AcceptedOperation(
            op.op,
            op.op_index,
            op.risk,
            "accepted",
            op.claim_keys[0].split(":")[2] if op.claim_keys else None,
            op.claim_keys,
        )
        for op in plan.operations
        if op.op_index not in refused
    )
    return project(
        plan,
        PlanPayload,
        committed_at=entry.at if entry else None,
        validation_issues=plan.issues,
        accepted_operations=accepted,
        review_required_operations=results.held_in(plan),
        rejected_operations=rejected,
        expected_subgraph_versions={**plan.versions, **plan.expected_versions},
        current_subgraph_versions=plan.commit.versions_before if plan.commit else plan.versions,
        final_subgraph_versions=plan.commit.versions_after if plan.commit else None,
        diff=diff,
        claim_keys=diff.claim_keys,
        effects=tuple(effects),
        effect_count=entry.fact_count if entry else 0,
        headline=summary.headline,
        reverts=summary.reverts,
        reverted_by=summary.reverted_by,
    )


def claim_entry(entry: Entry, plan: Plan | None, effect: Effect) -> HistoryEntry:
    """The entry for one effect on a claim."""
    claim = effect.after
    assert isinstance(claim, Claim)
    properties = dict(claim.properties)
    if ending := claim.ending:
        properties |= {"invalidation_reason": ending.reason or ending.kind}
        if ending.by:
            properties |= {"superseded_by_object": ending.by, "supersession_reason": ending.reason}
    return project(
        entry,
        HistoryEntry,
        kind="claim",
        id=claim.claim_key,
        status="invalidated" if ending else "current",
        occurred_at=entry.at,
        summary=claim.fact,
        entity_keys=(claim.subject, claim.object),
        source_refs=claim.source_refs,
        evidence=claim.evidence,
        payload=project(
            claim,
            ClaimPayload,
            action=effect.action,
            changes=effect.changes,
            subject_key=claim.subject,
            object_key=claim.object,
            valid_at=claim.valid_from,
            invalid_at=claim.valid_until if ending else None,
            evidence_strength=TRUTH_CLASSES[claim.truth].strength,
            source_ref=claim.source_refs[0],
            properties=properties,
        ),
        stated_by=stated_by(entry, plan, effect),
        approved_by=entry.approver,
        standing=claim.standing,
        reason=plan.reason if plan else None,
        is_confirmation=plan is not None and plan.is_confirmation,
        subgraph=claim.subgraph,
        claim_key=claim.claim_key,
        truth=claim.truth,
    )
