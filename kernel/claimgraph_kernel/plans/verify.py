"""Verifying a commit: read it back from the store, and report the findings that it raised."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from attrs import evolve

from claimgraph_kernel import journal
from claimgraph_kernel.journal.digests import amendments, digests_in
from claimgraph_kernel.plans.results import Receipt
from claimgraph_kernel.plans.verification import Regression, Verification
from claimgraph_kernel.quality.around import CHECKED_REPORTS, CommitQuality, commit_quality
from claimgraph_kernel.quality.upkeep import shift_key
from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.facts import FactIndex, decoded
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.values.keys import claim_identity
from claimgraph_kernel.values.phrases import counted
from claimgraph_kernel.values.records import Fact

Versions = Sequence[tuple[Fact | None, Fact]]
"""Pairs of a replaced fact, or `None`, and the fact that the commit wrote."""


def verify(tx: PotTransaction, receipt: Receipt) -> Fetching[Verification]:
    """Compare a receipt with the store as its commit left it. Later commits make no difference."""
    entry = yield from journal.entry_of_mutation(receipt.mutation_id or "")
    if entry is None:
        return evolve((yield from _read_back(tx, receipt, [])), **_MISMATCH)
    keys = [journal.digests_key(entry.sequence), shift_key(entry.at)]
    stored = yield from needs.get([*keys, *map(layout.fact_key, entry.numbers)])
    facts, amended = yield from _intact_facts(entry, stored)
    if amended and len(receipt.effects) == entry.fact_count:
        receipt = _without(receipt, amended)
    index = FactIndex(None if entry.sequence == tx.head.sequence else entry.numbers.stop)
    earlier = yield from index.surviving(f.previous for f in facts if f.previous is not None)
    replaced: dict[int | None, Fact] = {fact.number: fact for fact in earlier}
    versions = [(replaced.get(fact.previous), fact) for fact in facts]

    verification = yield from _read_back(tx, receipt, (yield from _reachable(index, versions)))
    if verification.missing_claim_keys or verification.missing_entity_keys:
        return evolve(verification, **_MISMATCH)
    shift = stored.get(shift_key(entry.at))
    found = yield from commit_quality(shift, versions, index, tx.ontology, min(entry.at, tx.now))
    return _with_quality(verification, found)


_MISMATCH: Mapping[str, Any] = {
    "ok": False,
    "status": "degraded",
    "detail": "the store does not hold what the receipt says was written",
    "recommended_next_action": "claimgraph audit verify",
}


def _without(receipt: Receipt, positions: Collection[int]) -> Receipt:
    """A receipt without the effects at these positions, which have since been erased."""
    gone = {receipt.effects[position].key for position in positions}
    return evolve(
        receipt,
        effects=tuple(effect for effect in receipt.effects if effect.key not in gone),
        claim_keys=tuple(key for key in receipt.claim_keys if key not in gone),
    )


def _read_back(
    tx: PotTransaction, receipt: Receipt, facts: Sequence[Fact]
) -> Fetching[Verification]:
    """Check that each of a receipt's effects and claims is among these stored facts."""
    found: dict[str, list[object]] = {}
    for fact in facts:
        found.setdefault(fact.key, []).append(fact.record)
    wrong = [effect for effect in receipt.effects if effect.after not in found.get(effect.key, ())]
    missing = {effect.key: None for effect in wrong if effect.kind == "claim"}
    written = {effect.key for effect in receipt.effects}
    missing |= yield from _absent([key for key in receipt.claim_keys if key not in written])
    read_back = tuple(key for key in receipt.claim_keys if key not in missing)
    return Verification(
        ok=True,
        status="ok",
        plan_id=receipt.plan_id,
        pot_id=receipt.pot_id,
        claim_keys=receipt.claim_keys,
        readback_claim_keys=read_back,
        missing_claim_keys=tuple(missing),
        missing_entity_keys=tuple(effect.key for effect in wrong if effect.kind == "entity"),
        readback_count=len(read_back),
        subgraph_versions=tx.versions,
    )


def _with_quality(verification: Verification, found: CommitQuality) -> Verification:
    """Add the findings. A new error makes the status `degraded`, and a new warning `watch`."""
    delta = {name: count - found.before[name] for name, count in found.after.items()}
    detail = f"the commit raised {counted(found.raised, 'quality finding')}"
    return evolve(
        verification,
        ok=found.verdict != "degraded",
        status=found.verdict,
        quality_status=found.status,
        quality_counts=found.after,
        quality_delta=delta,
        quality_regressions={
            name: Regression(found.before[name], found.after[name], rise)
            for name, rise in delta.items()
            if rise > 0
        },
        checked_reports=CHECKED_REPORTS,
        new_findings=found.findings,
        warnings=tuple(f"{finding.kind}: {finding.summary}" for finding in found.findings),
        detail=detail if found.raised else None,
        recommended_next_action="claimgraph graph quality summary" if found.raised else None,
    )


def _intact_facts(
    entry: journal.Entry, stored: Mapping[str, bytes]
) -> Fetching[tuple[list[Fact], Collection[int]]]:
    """The entry's facts that have the digest that the journal gives them.

    Also the positions of those that an erasure has since removed or redacted.
    """
    listed = digests_in(stored.get(journal.digests_key(entry.sequence), b""))
    due: dict[int, str | None] = dict(zip(entry.numbers, listed, strict=False))
    found = {number: stored.get(layout.fact_key(number), b"") for number in entry.numbers}
    held = {number: journal.hash_of(data) for number, data in found.items()}
    amended = {} if held == due else (yield from amendments(entry.numbers))
    due |= amended
    intact = yield from decoded(data for n, data in found.items() if held[n] == due.get(n))
    return intact, {number - entry.first_fact for number in amended}


def _reachable(index: FactIndex, versions: Versions) -> Fetching[list[Fact]]:
    """The new facts that the index has in full, and whose replaced versions it no longer has."""
    entries = [[layout.current_entries(one) if one else [] for one in pair] for pair in versions]
    ranges = [Range(entry, entry + " ") for old, new in entries for entry in (*old, *new)]
    present = {entry for found in (yield from index.scan(ranges)) for entry in found}
    return [
        fact
        for (_, fact), (old, new) in zip(versions, entries, strict=True)
        if present.issuperset(new) and present.isdisjoint(old)
    ]


def _absent(claim_keys: Sequence[str]) -> Fetching[dict[str, None]]:
    """Of the claims that a commit found already true, those that are not stored."""
    identities = filter(None, map(claim_identity, claim_keys))
    found = yield from needs.scan([needs.under(layout.same_claim(*one), 1) for one in identities])
    return {key: None for key, entries in zip(claim_keys, found, strict=True) if not entries}
