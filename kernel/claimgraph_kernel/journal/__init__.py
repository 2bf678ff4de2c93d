"""The journal: one hash-chained entry for each commit. It is the audit trail and the change feed.

An entry holds nothing that was written to the graph, only the digests of its salted facts. So a
fact can be erased, and the chain and every other fact can still be checked.
"""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Literal
from uuid import UUID

from attrs import Factory, evolve, frozen

from claimgraph_kernel.quality.upkeep import update_markers
from claimgraph_kernel.state.transaction import GLOBAL, PotTransaction
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.facts import FactIndex, file_facts, retire
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.values.codec import encode
from claimgraph_kernel.values.effects import Effect, Write, effect_of
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.instants import DAWN, Instant, Moment, instant_argument
from claimgraph_kernel.values.jsonvalues import JsonObject
from claimgraph_kernel.values.phrases import counted
from claimgraph_kernel.values.records import Claim, Entity, Fact
from claimgraph_kernel.values.vocabulary import CONTRACT_VERSION

DIGEST_CHARS = 64

Kind = Literal["commit", "erasure", "ontology", "assignment", "base", "policy", "prune"]
CONFIRMATION: JsonObject = {"operation": "confirm"}
"""The `detail` of a commit that only vouches for stored claims."""


@frozen
class Entry:
    """One change to a pot: who made it, when, and which facts it wrote."""

    sequence: int
    kind: Kind
    at: Instant
    mutation_id: str
    plan_id: str | None
    principal: str
    approver: str | None
    surface: str
    address: str | None
    contract_version: str
    ontology_version: str
    first_fact: int
    fact_count: int
    facts_digest: str
    """The hash of the record that lists the digest of each of its facts."""
    previous: str
    """The hash of the stored bytes of the entry before."""
    detail: JsonObject = Factory(dict)
    """What an entry other than an ordinary commit did.

    It cannot be erased, so it has no user's text.
    """

    @property
    def numbers(self) -> range:
        """The numbers of its facts."""
        return range(self.first_fact, self.first_fact + self.fact_count)

    @property
    def snapshot_id(self) -> str:
        """The mutation id, spelled as a UUID. It names the pot's state after this entry."""
        return str(UUID(self.mutation_id))

    @property
    def summary(self) -> str | None:
        """What a confirmation, a change of policy or a prune did, in words."""
        if self.kind == "policy":
            hold, trust = (", ".join(self.detail[name]) for name in ("hold", "trust"))
            return f"the policy now holds {hold or 'nothing'}; it trusts {trust or 'nobody'}"
        if self.kind == "prune":
            plans, attempts = self.detail["plans"], self.detail["attempts"]
            return f"pruned {counted(plans, 'plan')} and {counted(attempts, 'attempt')}"
        if self.detail == CONFIRMATION:
            return f"{counted(self.fact_count, 'claim')} confirmed"
        return None


@frozen
class Attempt:
    """A write that was refused. It is kept for the audit log, outside the chain."""

    at: Instant
    action: str
    principal: str
    surface: str
    address: str | None
    plan_id: str | None
    status: str
    codes: tuple[str, ...]


def entry_key(sequence: int) -> str:
    """The key of an entry's record."""
    return f"journal {layout.ordinal(sequence)}"


def digests_key(sequence: int) -> str:
    """The key of the record that lists the digests of an entry's facts."""
    return f"digests {layout.ordinal(sequence)}"


def commits_in(subgraph: str) -> str:
    """Leads, by time, to the entries that changed a subgraph; under `_global`, to every entry."""
    return f"COMMITS {subgraph}"


def hash_of(data: bytes) -> str:
    """The SHA-256 of stored bytes, in hex."""
    return sha256(data).hexdigest()


def append(
    tx: PotTransaction,
    kind: Kind,
    writes: Sequence[Write] = (),
    *,
    plan_id: str | None = None,
    approver: str | None = None,
    detail: JsonObject | None = None,
) -> Fetching[Entry]:
    """Store writes as facts, with a journal entry for them. Call it at most once a transition."""
    head, changes, context = tx.head, tx.changes, tx.context
    sequence = head.sequence + 1
    salts = context.salts(len(writes))
    facts = [_fact(head.facts + at, sequence, salts[at], write) for at, write in enumerate(writes)]
    hashes = "".join(map(hash_of, file_facts(changes, facts)))
    digests = changes.records[digests_key(sequence)] = hashes.encode()
    for fact, write in zip(facts, writes, strict=True):
        if write.replaces:
            retire(changes, write.replaces, fact.number)
    entry = Entry(
        sequence=sequence,
        kind=kind,
        at=tx.recorded_at,
        mutation_id=context.fresh("mutation"),
        plan_id=plan_id,
        principal=context.principal.name,
        approver=approver,
        surface=context.principal.surface,
        address=context.principal.address,
        contract_version=CONTRACT_VERSION,
        ontology_version=tx.ontology.version,
        first_fact=head.facts,
        fact_count=len(facts),
        facts_digest=hash_of(digests),
        previous=head.chain,
        detail=detail or {},
    )
    stored = changes.records[entry_key(sequence)] = encode(entry)
    changed = {subgraph_of(tx, write.effect.after) for write in writes}
    position = layout.ordinal(sequence)
    entries = [f"{commits_in(name)} {entry.at} {position}" for name in (GLOBAL, *changed)]
    changes.reindex([], [*entries, f"MUTATION {entry.mutation_id} {position}"])
    tx.head = evolve(head, sequence=sequence, facts=entry.numbers.stop, chain=hash_of(stored))
    if writes:
        count_change(tx, changed)
        yield from update_quality(tx, [w.replaces for w in writes if w.replaces], facts)
    return entry


def update_quality(
    tx: PotTransaction, removed: Iterable[Fact], added: Iterable[Fact]
) -> Fetching[None]:
    """Update the counters and markers, given the facts that stop and start being current."""
    removed, added = (
        [fact for fact in facts if not fact.is_withdrawal] for facts in (removed, added)
    )
    return update_markers(tx, removed, added)


def _fact(number: int, sequence: int, salt: str, write: Write) -> Fact:
    effect, after = write.effect, write.effect.after
    return Fact(
        number,
        sequence,
        salt,
        after if isinstance(after, Entity) else None,
        after if isinstance(after, Claim) else None,
        write.replaces.number if write.replaces else None,
        effect.op_index,
        effect.action == "revive",
    )


def count_change(tx: PotTransaction, subgraphs: Iterable[str]) -> None:
    """Raise the version of the pot, and of each of these subgraphs."""
    versions = tx.head.versions
    bumped = {name: versions.get(name, 0) + 1 for name in (GLOBAL, *sorted(subgraphs))}
    tx.head = evolve(tx.head, versions={**versions, **bumped})


def subgraph_of(tx: PotTransaction, record: Entity | Claim) -> str:
    """The subgraph of a claim, or that of an entity's type."""
    if isinstance(record, Claim):
        return record.subgraph
    return tx.ontology.stored_type(record.type).subgraph


def note_attempt(
    tx: PotTransaction, action: str, plan_id: str | None, status: str, codes: Iterable[str]
) -> None:
    """Record a refused write in the audit log."""
    who = tx.context.principal
    reasons = tuple(dict.fromkeys(map(str, codes)))
    attempt = Attempt(
        tx.recorded_at, action, who.name, who.surface, who.address, plan_id, status, reasons
    )
    tx.changes.put(f"attempt {tx.recorded_at}", attempt)


def entries(sequences: Iterable[int]) -> Fetching[list[Entry]]:
    """The entries with these sequence numbers."""
    return needs.get_records([entry_key(sequence) for sequence in sequences], Entry)


def entry_of_mutation(mutation_id: str) -> Fetching[Entry | None]:
    """The entry with this mutation id or snapshot id, which are two spellings of one number."""
    try:
        wanted = UUID(mutation_id).hex
    except ValueError:
        return None
    return (yield from _last_entry(needs.under(f"MUTATION {wanted}")))


def _last_entry(span: Range) -> Fetching[Entry | None]:
    [found] = yield from needs.scan([span._replace(limit=1, descending=True)])
    return next(iter((yield from entries(map(layout.number_in, found)))), None)


def effects_of(index: FactIndex, facts: Sequence[Fact]) -> Fetching[list[Effect]]:
    """What each of these facts did when it was written."""
    earlier = yield from index.surviving(f.previous for f in facts if f.previous is not None)
    before: dict[int | None, Entity | Claim] = {fact.number: fact.record for fact in earlier}
    return [effect_of(before.get(f.previous), f.record, f.op_index, f.revives) for f in facts]


def known_at(tx: PotTransaction, moment: Moment | None) -> Fetching[tuple[FactIndex, Instant]]:
    """An index of the pot as it was at a time or a snapshot id, and that time. `None` is now."""
    if moment is None:
        return FactIndex(), tx.now
    if isinstance(moment, str) and len(moment.replace("-", "")) == 32 and ":" not in moment:
        if not (entry := (yield from entry_of_mutation(moment))):
            raise UsageError(f"known_at: this pot has no snapshot {moment!r}", "not_found")
        instant = entry.at
    else:
        try:
            instant = instant_argument("known_at", moment) or DAWN
        except UsageError as error:
            raise UsageError(f"{error}; a commit's snapshot id will also do") from None
        prefix = commits_in(GLOBAL)
        entry = yield from _last_entry(Range(f"{prefix} ", f"{prefix} {instant}!"))
    return FactIndex(entry.numbers.stop if entry else 0), min(instant, tx.now)
