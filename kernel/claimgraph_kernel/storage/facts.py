"""Storing facts, and reading them as they are now or as they were at an earlier commit."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress

from attrs import evolve, frozen

from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.changes import Changes
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.storage.terms import fact_terms
from claimgraph_kernel.values.codec import decode, encode
from claimgraph_kernel.values.errors import StoreError
from claimgraph_kernel.values.records import Fact, Standing


def decoded(stored: Iterable[bytes]) -> Fetching[list[Fact]]:
    """Decode stored facts. For a claim of format 1, also read its `Attribution`."""
    facts = [decode(data, Fact) for data in stored]
    older = {
        layout.standing_key(fact.number): (position, fact.claim)
        for position, fact in enumerate(facts)
        if fact.claim and fact.claim.stated_by is None
    }
    for key, data in (yield from needs.get(older)).items():
        (position, claim), found = older[key], decode(data, Attribution)
        claim = evolve(claim, standing=found.standing, stated_by=found.stated_by)
        facts[position] = evolve(facts[position], claim=claim)
    return facts


def each_fact_page(numbers: Iterable[int], take: Callable[[list[Fact]], object]) -> Fetching[None]:
    """Pass these facts to `take` in pages of bounded size, without any that were erased."""
    keys = list(map(layout.fact_key, numbers))
    while keys:
        stored, read = yield from needs.get_page(keys)
        take((yield from decoded(stored.values())))
        del keys[:read]


@frozen
class Attribution:
    """The fields that a claim of format 1 lacks.

    They are stored beside its fact, which cannot change, since the journal has its hash.
    """

    standing: Standing
    stated_by: str


def file_facts(changes: Changes, facts: Sequence[Fact]) -> list[bytes]:
    """Store facts with their index entries and search terms. Returns their stored bytes."""
    stored = [encode(fact) for fact in facts]
    entries: list[str] = []
    for fact, data in zip(facts, stored, strict=True):
        changes.records[layout.fact_key(fact.number)] = data
        entries += layout.current_entries(fact)
        entries += layout.lasting_entries(fact)
        if terms := fact_terms(fact):
            changes.texts[fact.number] = terms
    changes.reindex((), entries)
    return stored


def retire(changes: Changes, fact: Fact, replaced_by: int) -> None:
    """Take a replaced fact out of the current index and out of search. Its record stays."""
    changes.reindex(layout.current_entries(fact), layout.retired_entries(fact, replaced_by))
    changes.texts[fact.number] = None


class FactIndex:
    """Reads and caches facts. With a `horizon`, it sees the pot as when it had that many facts."""

    def __init__(self, horizon: int | None = None) -> None:
        self._horizon = horizon
        self._facts: dict[int, Fact] = {}
        self._retired: dict[str, list[str]] = {}
        self._counts: dict[Range, int] = {}
        self.totals: dict[str, int] = {}
        """The live claims of each relation that was counted and not read whole, by its prefix."""

    @property
    def is_present(self) -> bool:
        """Whether it sees the pot as it is now, so that the store can count its entries."""
        return self._horizon is None

    def __getitem__(self, number: int) -> Fact:
        """A fact that has been read."""
        return self._facts[number]

    def surviving(self, numbers: Iterable[int]) -> Fetching[list[Fact]]:
        """The facts with these numbers, in this order, without any that were erased."""
        wanted = list(numbers)
        missing = dict.fromkeys(number for number in wanted if number not in self._facts)
        stored = yield from needs.get(map(layout.fact_key, missing))
        for fact in (yield from decoded(stored.values())):
            self._facts[fact.number] = fact
        return [self._facts[number] for number in wanted if number in self._facts]

    def facts(self, entries: Iterable[str]) -> Fetching[list[Fact]]:
        """The facts that these entries lead to, in the same order."""
        numbers = list(map(layout.number_in, entries))
        facts = yield from self.surviving(numbers)
        if len(facts) < len(numbers):
            lost = next(number for number in numbers if number not in self._facts)
            raise StoreError(f"the index leads to fact {lost}, which is gone", "store_damaged")
        return facts

    def facts_in(self, ranges: Sequence[Range]) -> Fetching[list[Fact]]:
        """The facts that the entries in these ranges lead to."""
        entries = list(chain.from_iterable((yield from self.scan(ranges)))) if ranges else []
        return (yield from self.facts(entries)) if entries else []

    def current(self, facts: Sequence[Fact]) -> Fetching[list[Fact]]:
        """Those of these facts that no other has replaced."""
        firsts = (layout.current_entries(fact)[0] for fact in facts)
        present = yield from self.scan([Range(entry, f"{entry} ") for entry in firsts])
        return list(compress(facts, present))

    def as_known(self, numbers: Iterable[int]) -> Fetching[list[Fact]]:
        """The versions that this index sees, of facts that a search of the present has found."""
        facts, horizon = (yield from self.surviving(numbers)), self._horizon
        while horizon is not None and (later := [f for f in facts if f.number >= horizon]):
            earlier = yield from self.surviving(f.previous for f in later if f.previous is not None)
            facts = [fact for fact in facts if fact.number < horizon] + earlier
        return facts

    def scan(self, ranges: Sequence[Range]) -> Fetching[Sequence[Sequence[str]]]:
        """Entries in ranges of `layout.current_entries`. No range may span two anchors."""
        if self._horizon is None:
            return (yield from needs.scan(ranges))
        yield from self._restore({layout.anchor_of(span.start) for span in ranges}, self._horizon)
        found = yield from _still_current(ranges, self._horizon)
        for span, entries in zip(ranges, found, strict=True):
            retired = self._retired[layout.anchor_of(span.start)]
            entries += retired[bisect_left(retired, span.start) : bisect_left(retired, span.stop)]
            entries[:] = sorted(entries, reverse=span.descending)[: span.limit]
        return found

    def count(self, span: Range) -> Fetching[int]:
        """How many entries a range has now. To count takes time, so each is counted once."""
        if span not in self._counts:
            [self._counts[span]] = yield from needs.count([span])
        return self._counts[span]

    def _restore(self, anchors: set[str], horizon: int) -> Fetching[None]:
        """Rebuild the entries of the facts that were current at `horizon` and are replaced now."""
        wanted = sorted(anchors - self._retired.keys())
        prefixes = map(layout.retired_under, wanted)
        found = yield from needs.scan(
            [Range(f"{prefix} {layout.ordinal(horizon)}", f"{prefix}!") for prefix in prefixes]
        )
        numbers = [[n for n in map(layout.number_in, entries) if n < horizon] for entries in found]
        yield from self.surviving(number for group in numbers for number in group)
        for anchor, group in zip(wanted, numbers, strict=True):
            facts = yield from self.surviving(group)
            self._retired[anchor] = sorted(
                e for fact in facts for e in layout.current_entries(fact)
            )


def _still_current(ranges: Sequence[Range], horizon: int) -> Fetching[list[list[str]]]:
    """The current entries of facts from before `horizon`, up to each range's limit."""
    found: list[list[str]] = [[] for _ in ranges]
    pending = dict(enumerate(ranges))
    while pending:
        pages = yield from needs.scan(list(pending.values()))
        for (position, span), page in zip(list(pending.items()), pages, strict=True):
            found[position] += (entry for entry in page if layout.number_in(entry) < horizon)
            wanted = ranges[position].limit
            if page and span.limit == len(page) and wanted and len(found[position]) < wanted:
                pending[position] = needs.after(span, page[-1])._replace(limit=len(page) * 4)
            else:
                del pending[position]
    return found
