"""The strongest claims of a relation and their number, without reading the rest.

Each source of a relation is a claim of its own, so one that every run of a job reports has
thousands. A relation with more than `FEW` is a crowd. Its index entries sort by end and then by
strength, so the strongest of those with no end come last.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from itertools import chain
from typing import NamedTuple

from attrs import Factory, define

from claimgraph_kernel.state.graph import OfRelation, relation_of
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.values.instants import NEVER, Instant
from claimgraph_kernel.values.records import Claim, Fact

FEW = 20


class Strongest(NamedTuple):
    """The entries of a relation's strongest live claims, and how many are live in all."""

    entries: list[str]
    total: int


def strongest(
    index: FactIndex, relations: Sequence[str], at: Instant, limit: int = FEW, after: str = NEVER
) -> Fetching[list[Strongest]]:
    """For each `layout.same_relation` prefix, the first `limit` claims past the place `after`."""
    pages = yield from index.scan([layout.unended(one, at, limit + 1) for one in relations])
    found = []
    for relation, entries in zip(relations, pages, strict=True):
        if len(entries) > limit:
            entries, total = yield from _of_many(index, relation, at, limit, after)
            index.totals[relation] = total
        else:
            total = len(entries := live(entries, at))
        later = [entry for entry in entries if place_of(entry) < after]
        found.append(Strongest(_strongest_first(later)[:limit], total))
    return found


def _strongest_first(entries: Iterable[str]) -> list[str]:
    return sorted(entries, key=place_of, reverse=True)


def _of_many(
    index: FactIndex, relation: str, at: Instant, limit: int, after: str
) -> Fetching[tuple[list[str], int]]:
    endless, (subject, _, predicate, *_) = f"{relation} {NEVER}", relation.split(" ")
    lane = f"{subject} out {predicate}"
    ending, best, starting_later = yield from index.scan(
        [
            Range(f"{relation} {at}!", endless),
            Range(f"{endless} ", f"{endless} {after}", limit, descending=True),
            Range(f"{lane} {NEVER} {at}!", f"{lane}!", 1),
        ]
    )
    if starting_later or not index.is_present:  # the store cannot count these
        [best] = yield from index.scan([needs.under(endless)])
        return (entries := live([*ending, *best], at)), len(entries)
    count = yield from index.count(needs.under(endless))
    return [*(entries := live(ending, at)), *best], len(entries) + count


def strongest_under(
    index: FactIndex, prefixes: Sequence[str], at: Instant
) -> Fetching[dict[str, Strongest]]:
    """`strongest`, for each relation under these prefixes of `layout.any_environment`."""
    seen: dict[str, list[str]] = {}
    cut_off: dict[str, None] = {}
    spans = [needs.under(prefix, FEW) for prefix in prefixes]
    while spans:
        pages = yield from index.scan(spans)
        for entry in dict.fromkeys(chain(*pages)):
            seen.setdefault(relation_in(entry), []).append(entry)
        full = [
            (span, relation_in(page[-1]))
            for span, page in zip(spans, pages, strict=True)
            if len(page) == FEW
        ]
        cut_off.update((relation, None) for _, relation in full)
        spans = [span._replace(start=f"{relation}!") for span, relation in full]
    # Only the last relation of a full page has entries that were not seen.
    held = {relation: live(entries, at) for relation, entries in seen.items()}
    found = {one: Strongest(_strongest_first(own), len(own)) for one, own in held.items()}
    found.update(zip(cut_off, (yield from strongest(index, list(cut_off), at)), strict=True))
    return found


@define
class Thinning:
    """Reads the hits of a search, and skips the rest of a crowd once it has given enough."""

    index: FactIndex
    at: Instant
    accepts: Callable[[Claim], bool] | None = None
    """Which live claims are of use to the search. With none, all are."""
    _given: Counter[OfRelation] = Factory(Counter)
    _thinned: set[OfRelation] = Factory(set)
    _skipped: set[int] = Factory(set)

    def skipped(self) -> Fetching[Set[int]]:
        """The claims of the crowds that have given enough, which the next page is to leave out."""
        full = [one for one, n in self._given.items() if n >= FEW and one not in self._thinned]
        self._thinned.update(full)
        spans = [needs.under(layout.same_relation(*one)) for one in full]
        for entries in (yield from self.index.scan(spans)):
            self._skipped.update(map(layout.number_in, entries))
        return self._skipped

    def facts(self, numbers: Iterable[int]) -> Fetching[list[Fact]]:
        """The facts of the next page of hits, which come best first."""
        facts = yield from self.index.surviving(numbers)
        held = (fact.claim for fact in facts if fact.claim and fact.claim.holds_at(self.at))
        self._given.update(map(relation_of, filter(self.accepts, held)))
        return facts


def live(entries: Iterable[str], at: Instant) -> list[str]:
    """Those of a relation's entries whose claims hold at an instant."""
    split = ((entry, entry.rsplit(" ", 4)) for entry in entries)
    return [entry for entry, (_, end, _, start, _) in split if start <= at < end]


def relation_in(entry: str) -> str:
    """The `layout.same_relation` prefix of an entry."""
    return entry.rsplit(" ", 4)[0]


def place_of(entry: str) -> str:
    """What a relation's claims are ordered by: strength, start and number."""
    return entry.split(" ", 6)[6]
