"""The index entries that find plans by person, by kind of change, and by what they would alter."""

from collections.abc import Iterable, Sequence
from itertools import islice, starmap
from typing import TYPE_CHECKING, Literal

from claimgraph_kernel.plans import places
from claimgraph_kernel.plans.states import Status
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.values.effects import Effect
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.keys import digest

if TYPE_CHECKING:
    from claimgraph_kernel.plans.plan import Plan

ChangeKind = Literal["add", "change", "end", "merge", "revert", "confirm"]
PERSON, KIND, ALTERS, REVIEW = "PERSON", "KIND", "ALTERS", "REVIEW"
ANCHORS = PERSON, KIND, ALTERS, REVIEW, places.PLACE
_MOST_ALTERED, _MOST_WAITING = 1000, 5


def people_of(plan: "Plan") -> set[str]:
    """Who proposed, approved or rejected a plan."""
    approver = plan.approval and plan.approval.approved_by
    rejecter = plan.abandonment and plan.abandonment.abandoned_by
    return {name for name in (plan.proposer, approver, rejecter) if name}


def kinds_of(plan: "Plan") -> set[ChangeKind]:
    """The kinds of change that a plan makes."""
    if plan.is_confirmation:
        return {"confirm"}
    counts, operations = plan.counts, {operation.op for operation in plan.operations}
    makes: dict[ChangeKind, object] = {
        "add": counts.entities_created or counts.claims_asserted,
        "change": counts.entities_updated,
        "end": counts.claims_retracted,
        "merge": "merge_duplicate_entities" in operations,
        "revert": "revert" in operations,
    }
    return {kind for kind, does in makes.items() if does}


def by_person(name: str) -> str:
    """Leads, by their last change, to the plans that this person had a part in."""
    return f"{PERSON} {digest(name)}"


def by_kind(kind: ChangeKind) -> str | None:
    """Leads, by their last change, to the plans of a kind. Most plans add, so `add` has no list."""
    return None if kind == "add" else f"{KIND} {kind}"


def for_review(proposer: str | None, risk: str | None) -> str:
    """Leads, by expiry, to the plans that wait for review and have one or both of these."""
    return f"{REVIEW} {digest(proposer) if proposer else '*'}/{risk or '*'}"


def altered_by(effects: Iterable[Effect]) -> tuple[str, ...]:
    """Digests of the keys of the first stored entities and claims that these effects alter."""
    keys = dict.fromkeys(effect.key for effect in effects if effect.before)
    return tuple(map(digest, islice(keys, _MOST_ALTERED)))


def listed_entries(plan: "Plan") -> list[str]:
    """A plan's entries under these anchors."""
    lists = [*map(by_person, people_of(plan)), *filter(None, map(by_kind, kinds_of(plan)))]
    return [
        *(_while_waiting(plan) if plan.status is Status.REVIEW_REQUIRED else ()),
        *(f"{prefix} {plan.updated_at} {plan.plan_id}" for prefix in sorted(lists)),
        *(f"{ALTERS} {key} {plan.expires_at} {plan.plan_id}" for key in plan.alters),
    ]


def _while_waiting(plan: "Plan") -> list[str]:
    """The entries that serve the queue's filters."""
    filters = (plan.proposer, None), (None, plan.risk), (plan.proposer, plan.risk)
    prefixes = *starmap(for_review, filters), *places.prefixes(plan.places)
    return [f"{prefix} {plan.expires_at} {plan.updated_at} {plan.plan_id}" for prefix in prefixes]


def waiting_on(keys: Sequence[str], now: Instant) -> Fetching[dict[str, list[str]]]:
    """For each key of a stored entity or claim, the first few open plans that would alter it."""
    prefixes = (f"{ALTERS} {digest(key)}" for key in keys)
    found = yield from needs.scan([layout.unended(p, now, _MOST_WAITING) for p in prefixes])
    return {
        key: [entry.rpartition(" ")[2] for entry in entries]
        for key, entries in zip(keys, found, strict=True)
    }
