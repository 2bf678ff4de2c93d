"""Finding the claims that tie entities to a scope and pass a read's filters.

The lanes and the text index each lead to every answer. They are read in turns, and the first to
finish gives the result, so a search costs about what the more selective of the two holds. Lanes
give the newest first, and the text index gives first what fits a query best.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from attrs import Factory, define, evolve

from claimgraph_kernel.ontology.declarations import Hop
from claimgraph_kernel.state import crowds
from claimgraph_kernel.state.graph import EffectiveGraph, OfRelation, relation_of
from claimgraph_kernel.state.live import Abridges, Lanes, Texts, Wanted, always, next_page
from claimgraph_kernel.storage import layout
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.storage.terms import kind_tag
from claimgraph_kernel.usecases.reads.path_tags import Sieve
from claimgraph_kernel.usecases.recall.candidates import POOL, Candidates
from claimgraph_kernel.usecases.recall.ranker import Fit, Ranker, Relevance
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.records import Claim, Entity, Fact

_MAX_PAIRS = 24
_UNINDEXED_POOL = 1000
"""How many of the newest matches are ranked where the text index does not serve."""


class Tie(NamedTuple):
    """A claim, and the keys that it was written with at the scope's end and at the item's."""

    number: int
    claim: Claim
    near: str
    far: str
    relevance: Relevance | None = None


class Found(NamedTuple):
    ties: list[Tie]
    complete: bool


def ties_in(
    facts: Iterable[Fact], hops: Collection[Hop], near: Collection[str] | None
) -> list[Tie]:
    """The claims that are one of these hops from one of these keys, or from any."""
    ties = []
    for fact in facts:
        if not (claim := fact.claim):
            continue
        if (claim.predicate, "out") in hops and (near is None or claim.subject in near):
            ties.append(Tie(fact.number, claim, claim.subject, claim.object))
        elif (claim.predicate, "in") in hops and (near is None or claim.object in near):
            ties.append(Tie(fact.number, claim, claim.object, claim.subject))
    return ties


def ties_around(
    graph: EffectiveGraph,
    at: Instant,
    keys: Iterable[str],
    hops: Sequence[Hop],
    each: int | None,
    abridges: Abridges | None = None,
    *,
    sieve: Sieve | None = None,
) -> Fetching[Found]:
    """The live ties of some loaded entities, under all their names.

    With `each`, a lane gives that many, and the strongest claims of a relation that crowds it.
    """
    names = dict.fromkeys(name for key in keys for name in graph.names(graph.resolve(key)))
    lanes = Lanes(graph.index, Wanted(at), abridges=always if each else abridges)
    yield from lanes.around(list(names), hops)
    numbers = yield from lanes.take_from_each(each) if each else lanes.take_all()
    wanted = (yield from sieve(numbers)) if sieve else numbers
    facts = yield from graph.index.surviving(dict.fromkeys(wanted))
    return Found(ties_in(facts, hops, names), lanes.done)


@define(kw_only=True)
class Finder:
    graph: EffectiveGraph
    wanted: Wanted
    hops: Sequence[Hop]
    anchors: Collection[str] | None
    """`None` for the whole pot."""
    indexed: bool = True
    """Whether the text index serves, as it does not for the facts of an earlier time."""
    by_time: bool = False
    """Whether the result must be the newest ties, rather than any that pass."""
    ranker: Ranker | None = None
    least: int = 0
    """How many of the query's phrases one text of an item must hold."""
    searched: Sequence[Hop] = ()
    types: Sequence[str] = ()
    """Those that an item, or what is searched with it, may have."""
    keeps: Callable[[Tie], bool] | None = None
    sieve: Sieve | None = None
    """Drops some of what `keeps` would, before it is read."""
    admits: Callable[[Entity], bool] | None = None
    counted_by: Callable[[Tie], Hashable] = lambda tie: tie.far
    by_entity: bool = False
    """Whether items are entities, so that a relation's strongest claims can stand for the rest."""
    walked: Collection[OfRelation] = ()
    """Relations to leave out."""
    _fits: dict[str, list[Fit]] = Factory(dict)

    def find(self, count: int) -> Fetching[Found]:
        """The ties of more than `count` items, or all that there are."""
        lanes = Lanes(self.graph.index, self.wanted, self.by_time, self._abridges)
        if self.anchors is None:
            lanes.everywhere(dict.fromkeys(hop.predicate for hop in self.hops))
        else:
            yield from lanes.around(list(self.anchors), self.hops)
        texts = self._texts()
        by_lane: dict[int, Tie] = {}
        by_text: dict[int, Tie] = {}
        by_relevance = bool(self.ranker and not self.by_time)
        size = max(count + 1, POOL if by_relevance else 0)
        unjudged: list[int] = []
        while True:
            unjudged += yield from lanes.take(size)
            # The newest are not the best, so beside the text index, lanes help only if they end.
            if lanes.done or not (by_relevance and texts):
                left = (yield from self.sieve(unjudged)) if self.sieve else unjudged
                by_lane |= yield from self.passing((yield from self.graph.index.surviving(left)))
                unjudged = []
            wanted = max(count, _UNINDEXED_POOL) if by_relevance else count
            if lanes.done or self._exceeds(by_lane, wanted):
                return Found(list(by_lane.values()), lanes.done)
            if texts:
                by_text |= yield from self.passing((yield from self._hits(texts, size)))
                if texts.done or (not self.by_time and self._exceeds(by_text, count)):
                    return Found(sorted(by_text.values(), key=_newness, reverse=True), texts.done)
            size = next_page(size)

    def other_sources(self, ties: Sequence[Tie]) -> Fetching[list[Tie]]:
        """A search that stopped early may have seen only some of a relation's claims."""
        seen = {tie.number for tie in ties}
        ends = dict.fromkeys((t.claim.subject, t.claim.predicate, t.claim.object) for t in ties)
        unseen = [fact for fact in (yield from self._between(ends)) if fact.number not in seen]
        nearer = evolve(self, anchors={tie.near for tie in ties})
        return list((yield from nearer.passing(unseen)).values())

    @property
    def _abridges(self) -> Abridges | None:
        is_filtered = self.wanted != Wanted(self.wanted.at, environments=self.wanted.environments)
        return self._all_pass if self.by_entity and not (self.by_time or is_filtered) else None

    def _all_pass(self, strongest: Sequence[Fact]) -> Fetching[bool]:
        """If a crowd's strongest claims do not all pass, one of its others might."""
        if not (self.keeps or self.ranker):
            return True
        fresh = [f for f in strongest if f.claim and relation_of(f.claim) not in self.walked]
        return len((yield from self.passing(fresh))) == len(fresh)

    def _exceeds(self, ties: dict[int, Tie], count: int) -> bool:
        return len(set(map(self.counted_by, ties.values()))) > count

    def _texts(self) -> Texts | Candidates | None:
        ranker, tags = self.ranker, self.wanted.tags()
        if not self.indexed or not (ranker or tags):
            return None
        predicates = list(dict.fromkeys(hop.predicate for hop in self.hops))
        # A source is more selective than most words, and the words may be the item's own.
        if not ranker or (self.wanted.sources and self.by_time):
            return Texts((*tags, tuple(map(kind_tag, predicates))))
        others = [*dict.fromkeys(hop.predicate for hop in self.searched), *self.types]
        tags = tuple((*group, *map(kind_tag, others)) for group in tags)
        return Candidates(self.graph.index, ranker, [*predicates, *others], tags, self.least)

    def _hits(self, texts: Texts | Candidates, size: int) -> Fetching[list[Fact]]:
        """The next claims that fit, and the ties of the items that the other hits lead to."""
        graph, at = self.graph, self.wanted.at
        facts = yield from graph.index.surviving((yield from texts.take(size)))
        keys = [fact.entity.key for fact in facts if fact.entity]
        yield from graph.load_entities(keys)
        behind = yield from ties_around(graph, at, keys, [hop.back for hop in self.searched], None)
        keys += [tie.far for tie in behind.ties]
        keys += [tie.near for tie in ties_in(facts, self.searched, None)]
        return facts + (yield from self._claims_on(keys))

    def ties_of(self, keys: Sequence[str]) -> Fetching[list[Tie]]:
        """Those of these items alone."""
        return list((yield from self.passing((yield from self._claims_on(keys)))).values())

    def _claims_on(self, keys: Sequence[str]) -> Fetching[list[Fact]]:
        graph = self.graph
        yield from graph.load_entities(keys)
        if self.anchors is None or len(self.anchors) * len(self.hops) > _MAX_PAIRS:
            back = [hop.back for hop in self.hops]
            found = yield from ties_around(graph, self.wanted.at, keys, back, None, self._abridges)
            return [graph.index[tie.number] for tie in found.ties]
        # An item may be a hub too, so look up each pair.
        ends = (
            (anchor, predicate, name) if direction == "out" else (name, predicate, anchor)
            for key in dict.fromkeys(map(graph.resolve, keys))
            for name in graph.names(key)
            for anchor in self.anchors
            for predicate, direction in self.hops
        )
        return (yield from self._between(ends))

    def _between(self, ends: Iterable[tuple[str, str, str]]) -> Fetching[list[Fact]]:
        index, at = self.graph.index, self.wanted.at
        pairs = [layout.any_environment(*one) for one in ends]
        found, facts = (yield from crowds.strongest_under(index, pairs, at)), list[Fact]()
        yield from index.facts(entry for one in found.values() for entry in one.entries)
        for relation, (entries, total) in found.items():
            some = [index[layout.number_in(entry)] for entry in entries]
            if total > len(some) and not (self._abridges and (yield from self._abridges(some))):
                some = yield from index.facts_in([layout.unended(relation, at)])
            facts += some
        return facts

    def passing(self, facts: Iterable[Fact]) -> Fetching[dict[int, Tie]]:
        """The ties among these facts that pass every filter, by number."""
        graph, accepts = self.graph, self.wanted.accepts
        ties = [tie for tie in ties_in(facts, self.hops, self.anchors) if accepts(tie.claim)]
        if self.walked:
            ties = [tie for tie in ties if relation_of(tie.claim) not in self.walked]
        if self.keeps:
            ties = list(filter(self.keeps, ties))
        if self.admits or self.ranker:
            yield from graph.load_entities(tie.far for tie in ties)
        if admits := self.admits:
            ties = [t for t in ties if (far := graph.entity(graph.resolve(t.far))) and admits(far)]
        if self.ranker:
            ties = yield from self._rated(self.ranker, ties)
        return {tie.number: tie for tie in ties}

    def _rated(self, ranker: Ranker, ties: Sequence[Tie]) -> Fetching[list[Tie]]:
        """Those that the query finds, by their own text or by their item's."""
        keys = [self.graph.resolve(tie.far) for tie in ties]
        yield from self._fit_items(ranker, keys)
        rated, told = [], (yield from ranker.fits([tie.claim for tie in ties]))
        for tie, key, own in zip(ties, keys, told, strict=True):
            fits = [*self._fits[key], own]
            if self.least and max(map(ranker.phrases_in, fits)) < self.least:
                continue
            if relevance := ranker.relevance((fit, 1.0) for fit in fits):
                rated.append(tie._replace(relevance=relevance))
        return rated

    def _fit_items(self, ranker: Ranker, keys: Iterable[str]) -> Fetching[None]:
        """An item's texts are its own, and those of what is searched with it."""
        graph = self.graph

        def merged(key: str) -> list[Entity]:
            return list(filter(None, map(graph.entity, graph.names(graph.resolve(key)))))

        new = [key for key in dict.fromkeys(keys) if key not in self._fits]
        texts: list[tuple[str, Entity | Claim]] = [(key, one) for key in new for one in merged(key)]
        if self.searched:
            found = yield from ties_around(graph, self.wanted.at, new, self.searched, None)
            yield from graph.load_entities(tie.far for tie in found.ties)
            for tie in found.ties:
                records: list[Entity | Claim] = [tie.claim, *merged(tie.far)]
                texts += ((graph.resolve(tie.near), one) for one in records)
        self._fits.update((key, []) for key in new)
        fits = yield from ranker.fits([record for _, record in texts])
        for (key, _), fit in zip(texts, fits, strict=True):
            self._fits[key].append(fit)


def _newness(tie: Tie) -> tuple[Instant, int]:
    return tie.claim.valid_from, tie.number
