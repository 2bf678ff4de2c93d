"""Taking facts out of the store, and striking their keys from those that stay."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import orjson
from attrs import Factory, define, evolve

from claimgraph_kernel import journal
from claimgraph_kernel.codec import decode, encode
from claimgraph_kernel.custody.digests import erasure_rows
from claimgraph_kernel.erasure.traces import ERASED, Keys, Names, rewritten
from claimgraph_kernel.graph.records import Claim, Entity, Evidence, Fact
from claimgraph_kernel.hierarchy.assignments import put_assignment
from claimgraph_kernel.hierarchy.ownership import Assigned, assigned_key
from claimgraph_kernel.keys import fold
from claimgraph_kernel.ledger import Ledger
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.facts import FactIndex, file_facts
from claimgraph_kernel.storage.needs import Reading
from claimgraph_kernel.vocabulary import MERGED_INTO

_PAGE = 5000


@define
class Survey:
    """What the facts that stay have in common with those that go."""

    redacted: list[tuple[Fact, Fact]] = Factory(list)
    """Before and after."""
    holders: dict[str, list[str]] = Factory(dict)
    """For each text that was asked about, some keys of facts that still hold it."""
    naming: dict[str, None] = Factory(dict)
    """The keys of all the facts that still hold the name of an entity that goes."""


def survey(
    ledger: Ledger, gone: Sequence[Fact], keys: Keys, texts: Collection[str]
) -> Reading[Survey]:
    """Read every fact. No index covers all that a fact may mention, and erasure is rare."""
    found, numbers = Survey(), {fact.number for fact in gone}
    erased = {fact.entity.key: fact.entity for fact in gone if fact.entity}
    # An event's description is on its activity and on each of its claims.
    events = {
        (key, claim.description)
        for claim in (fact.claim for fact in gone)
        if claim and claim.description and claim.claim_key in keys.keys
        for key in (claim.subject, claim.object)
        if (kind := ledger.ontology.type_of_key(key)) and kind.activity
    }
    names = Names(keys.keys)
    hints = [_escaped(text) for text in (*keys.keys, *names.hints, *(key for key, _ in events))]
    sources = _Sources(names, {fact.sequence for fact in gone})
    sought = {text: orjson.dumps(text)[1:-1] for text in texts}
    for first in range(0, ledger.head.facts, _PAGE):
        page = [n for n in range(first, min(first + _PAGE, ledger.head.facts)) if n not in numbers]
        for _, data in sorted((yield from needs.get(map(layout.fact_key, page))).items()):
            lowered = fold(data.decode(errors="replace"))
            if any(hint in lowered for hint in hints):
                fact = decode(data, Fact)
                clean = _adopted(_redacted(sources.struck_from(fact), keys, events), erased)
                if clean != fact:
                    found.redacted.append((fact, clean))
                    data = encode(clean)
                if names.are_held_by(clean):
                    found.naming[clean.key] = None
            for text, raw in sought.items():
                if raw in data and len(holders := found.holders.setdefault(text, [])) < 20:
                    holders.append(decode(data, Fact).key)
    return found


@define
class _Sources:
    """A claim with no evidence has its commit's idempotency key as its source, and callers build
    those from names. A commit that wrote what goes loses the name there, in every later version.
    """

    names: Names
    commits: Collection[int]
    seen: set[str] = Factory(set)

    def struck_from(self, fact: Fact) -> Fact:
        if not (claim := fact.claim) or not claim.source or claim.evidence or claim.base:
            return fact
        if fact.sequence in self.commits and self.names.are_in(claim.source):
            self.seen.add(claim.source)
        return (
            evolve(fact, claim=evolve(claim, source=ERASED)) if claim.source in self.seen else fact
        )


def _escaped(text: str) -> str:
    return orjson.dumps(text)[1:-1].decode().lower()


def _redacted(fact: Fact, keys: Keys, events: Collection[tuple[str, str]]) -> Fact:
    record = fact.record
    ends = (record.subject, record.object) if isinstance(record, Claim) else (record.key,)

    def clean(text: str) -> str:
        return ERASED if any((end, text) in events for end in ends) else keys.struck_from(text)

    evidence = _cited(record.evidence, clean)
    if not isinstance(record, Claim):
        # A value and a redirect say what an entity is, so they stay. A merge into what is erased
        # was undone, or this would go too, and it now reads as if it had never been made.
        fixed = {k: v for k, v in record.properties.items() if k in ("value", MERGED_INTO)}
        properties = rewritten(record.properties, clean) | fixed
        if record.merged_into in keys.keys:
            del properties[MERGED_INTO]
        if base := record.base:
            shadowed = {
                clean(k): tuple(rewritten(list(v), clean)) for k, v in base.shadowed.items()
            }
            record = evolve(record, base=evolve(base, shadowed=shadowed))
        reason = record.reason and clean(record.reason)
        return evolve(
            fact, entity=evolve(record, properties=properties, evidence=evidence, reason=reason)
        )
    ending = record.ending and evolve(
        record.ending,
        reason=record.ending.reason and clean(record.ending.reason),
        by=None if record.ending.by in keys.keys else record.ending.by,
        evidence=_cited(record.ending.evidence, clean),
    )
    claim = evolve(
        record,
        description=record.description and clean(record.description),
        source=record.source and clean(record.source),
        properties=rewritten(record.properties, clean),
        evidence=evidence,
        ending=ending,
    )
    return evolve(fact, claim=claim)


def _adopted(fact: Fact, erased: Mapping[str, Entity]) -> Fact:
    """A child of an erased entity moves up to the nearest ancestor that stays."""
    while (child := fact.entity) and (parent := erased.get(child.parent or "")):
        fact = evolve(fact, entity=evolve(child, parent=parent.parent, parent_id=parent.parent_id))
    return fact


def _cited(evidence: Iterable[Evidence], clean: Callable[[str], str]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(clean(e.source_ref), e.authority, rewritten(e.metadata, clean)) for e in evidence
    )


def remove(
    ledger: Ledger, gone: Sequence[Fact], redacted: Sequence[tuple[Fact, Fact]]
) -> Reading[journal.Entry]:
    """Write an erasure. The journal keeps the digests of what went, and says which they are."""
    changes = ledger.changes
    replaced_by = {fact.previous: fact.number for fact in gone}
    for fact in gone:
        changes.records[layout.fact_key(fact.number)] = changes.texts[fact.number] = None
        changes.reindex(layout.current_entries(fact) + layout.lasting_entries(fact), [])
        if fact.number in replaced_by:
            changes.reindex(layout.retired_entries(fact, replaced_by[fact.number]), [])

    still = {f.number for f in (yield from FactIndex().current([fact for fact, _ in redacted]))}
    current = [pair for pair in redacted if pair[0].number in still]
    changes.records.update((layout.fact_key(clean.number), encode(clean)) for _, clean in redacted)
    for fact, clean in current:
        changes.reindex(layout.current_entries(fact), [])
        changes.texts[fact.number] = None
        file_facts(changes, [clean])

    yield from _refile_past(ledger, redacted)
    yield from _pass_on_assignments(ledger, gone, [fact for fact, _ in current])
    digests = {str(clean.number): journal.hash_of(encode(clean)) for _, clean in redacted}
    detail = {"erased": [fact.number for fact in gone], "redacted": digests}
    entry = yield from journal.append(ledger, "erasure", detail=detail)
    touched = [*gone, *(fact for fact, _ in redacted)]
    changes.reindex([], erasure_rows(entry))
    ended = [fact for fact in gone if fact.number not in replaced_by]
    yield from journal.tell_reports(
        ledger, [*ended, *(old for old, _ in current)], [new for _, new in current]
    )
    if touched:
        journal.count_change(ledger, {journal.subgraph_of(ledger, fact.record) for fact in touched})
    return entry


def _refile_past(ledger: Ledger, redacted: Sequence[tuple[Fact, Fact]]) -> Reading[None]:
    """Earlier versions are filed under the parent and the winner that they had."""
    moved = {fact.number: (fact, clean) for fact, clean in redacted if fact.entity}
    left: set[str] = set()
    for fact, clean in moved.values():
        left |= set(layout.anchors_of(fact)).difference(layout.anchors_of(clean))
    spans = [needs.under(layout.retired_under(anchor)) for anchor in sorted(left)]
    for row in (row for rows in (yield from needs.scan(spans)) for row in rows):
        if pair := moved.get(layout.number_in(row)):
            replaced_by = layout.number_in(row.rpartition(" ")[0])
            ledger.changes.reindex(*(layout.retired_entries(fact, replaced_by) for fact in pair))


def _pass_on_assignments(
    ledger: Ledger, gone: Sequence[Fact], changed: Sequence[Fact]
) -> Reading[None]:
    """The children of an erased entity keep the owners that they had through it."""
    erased = {fact.entity.id: fact.entity for fact in gone if fact.entity}
    children = [fact.entity for fact in changed if fact.entity and fact.entity.parent_id in erased]
    ids = [*erased, *(child.id for child in children)]
    records = yield from needs.get_records(list(map(assigned_key, ids)), Assigned)
    users = {record.entity_id: record.users for record in records}
    for child in children:
        owners, above = set(users.get(child.id, ())), child.parent_id
        while above in erased:
            owners, above = owners.union(users.get(above, ())), erased[above].parent_id
        put_assignment(ledger, child.id, owners)
    for entity_id in erased.keys() & users.keys():
        put_assignment(ledger, entity_id, ())
