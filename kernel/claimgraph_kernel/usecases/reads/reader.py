"""The one reader of every view: find candidates, rank them, and gather their context."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from attrs import define, evolve

from claimgraph_kernel.ontology.declarations import Hop, View
from claimgraph_kernel.ontology.model import Ontology
from claimgraph_kernel.state.graph import EffectiveGraph, OfRelation, relation_of
from claimgraph_kernel.state.live import Wanted
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.usecases.reads.answers import firmness, is_binding, of_best_standing
from claimgraph_kernel.usecases.reads.code_owners import CODE_OWNERS
from claimgraph_kernel.usecases.reads.finder import Finder, Found, Tie, ties_around
from claimgraph_kernel.usecases.reads.path_tags import sieve_for
from claimgraph_kernel.usecases.reads.ranking import Candidate
from claimgraph_kernel.usecases.reads.scope import MAX_ANCHORS, Anchors
from claimgraph_kernel.usecases.recall.ranker import Ranker
from claimgraph_kernel.values.records import Claim, Entity
from claimgraph_kernel.values.vocabulary import STATE

_CONTEXT_PER_PREDICATE = 25
_QUERY_POOL = 2

_GROUPINGS: Mapping[str, Callable[[Tie], Hashable]] = {
    "entity": lambda tie: tie.far,
    "claim": lambda tie: tie.number,
    "source": lambda tie: tie.claim.source_refs,
}


@define(kw_only=True)
class Reader:
    graph: EffectiveGraph
    ontology: Ontology
    view: View
    hops: Sequence[Hop]
    anchors: Anchors
    wanted: Wanted
    indexed: bool
    by_time: bool
    grouping: str
    depth: int
    limit: int
    pool: int = 0
    truncated: bool = False
    context_truncated: bool = False

    def read(self, ranker: Ranker | None, least: int = 0) -> Fetching[list[Candidate]]:
        """`least` is how many of the query's phrases one text of an item must hold."""
        finder = self._finder(ranker, least)
        if self.view.traversal:
            pool, complete = yield from self._walk(finder)
        else:
            # With a query, the finder gives the best first, and a wide pool adds nothing.
            count = self.limit * (min(self.view.pool, _QUERY_POOL) if ranker else self.view.pool)
            ties, complete = yield from finder.find(count)
            if self._lists_rules and not complete and not all(t.claim.is_confirmed for t in ties):
                ties = yield from self._with_more(finder, ties, lambda claim: claim.is_confirmed)
            if self.view.reach == "inherited" and not (complete or ranker):
                ties = yield from self._with_more(finder, ties, is_binding)
            if self.anchors.stated:
                stated = yield from evolve(finder, anchors=None).passing(self.anchors.stated)
                ties = list(({tie.number: tie for tie in ties} | stated).values())
            pool = self._grouped(ties, 1)
        self.pool = len(pool)
        shown = yield from self._best(pool)
        self.truncated = not complete or len(shown) > self.limit
        del shown[self.limit :]
        if not complete and self.grouping == "entity":
            yield from self._add_sources(finder, shown)
        yield from self._add_context(shown)
        return self._ranked(shown)

    @property
    def ranks(self) -> bool:
        """Whether the results are in order of score."""
        return bool(self.view.ranking_inputs) and not self.by_time

    @property
    def _lists_rules(self) -> bool:
        kinds = (k for k in self.ontology.record_types if k.anchor in self.ontology.rule_types)
        return self.view.include in {kind.include for kind in kinds}

    def _with_more(
        self, finder: Finder, ties: list[Tie], test: Callable[[Claim], bool]
    ) -> Fetching[list[Tie]]:
        """Look again for the rules that come first, so that no crowd of newer ones hides them."""
        keeps, seen = finder.keeps, {tie.number for tie in ties}
        only = evolve(finder, keeps=lambda t: test(t.claim) and (not keeps or keeps(t)))
        found = yield from only.find(self.limit * self.view.pool)
        return [*ties, *(tie for tie in found.ties if tie.number not in seen)]

    def _finder(self, ranker: Ranker | None, least: int) -> Finder:
        view, anchors = self.view, self.anchors
        return Finder(
            graph=self.graph,
            wanted=self.wanted,
            hops=self.hops,
            anchors=None if anchors.everywhere else anchors.overlap,
            indexed=self.indexed,
            by_time=self.by_time,
            ranker=ranker,
            least=least,
            searched=view.searched,
            types=self._types() if ranker else (),
            keeps=self._keeps(),
            sieve=sieve_for(anchors.paths, view.predicates) if view.reach == "inherited" else None,
            admits=self._admits if view.item_type or view.hidden_states else None,
            counted_by=_GROUPINGS[self.grouping],
            by_entity=self.grouping == "entity",
        )

    def _keeps(self) -> Callable[[Tie], bool] | None:
        anchors = self.anchors
        if self.view.reach == "inherited":
            return lambda tie: anchors.applies(tie.claim)
        if CODE_OWNERS in self.view.hops:
            rule = CODE_OWNERS.predicate
            return lambda tie: tie.claim.predicate != rule or tie.number in anchors.deciding
        return (lambda tie: anchors.admits_path(tie.claim)) if anchors.paths else None

    def _types(self) -> list[str]:
        allows, hops = self.ontology.allows, (*self.hops, *self.view.searched)
        return [
            label
            for label in (kind.label for kind in self.ontology.entity_types)
            if self.view.item_type in (None, label)
            and any(
                allows(None, name, label) if direction == "out" else allows(label, name, None)
                for name, direction in hops
            )
        ]

    def _admits(self, entity: Entity) -> bool:
        hidden = entity.properties.get(STATE) in self.view.hidden_states
        return not hidden and self.view.item_type in (None, entity.type)

    def _walk(self, finder: Finder) -> Fetching[tuple[list[Candidate], bool]]:
        """Level by level. A query or a source picks what is shown, and bars no way."""
        graph, pool, seen = self.graph, list[Candidate](), set[OfRelation]()
        frontier = dict.fromkeys(self.anchors.overlap)
        reached, complete = set(frontier), True
        finder = evolve(finder, keeps=None, sieve=None, walked=seen)
        ways = evolve(finder, ranker=None, wanted=evolve(self.wanted, sources=frozenset()))
        for depth in range(1, self.depth + 1):
            onward = found = yield from evolve(finder, anchors=frontier).find(self.limit)
            pool += self._grouped(found.ties, depth)
            if len({candidate.key for candidate in pool}) > self.limit:
                return pool, found.complete and depth == self.depth
            if depth < self.depth and (finder.ranker or self.wanted.sources):
                last = depth + 1 == self.depth
                onward = yield from _ways_on(evolve(ways, anchors=frontier), finder, last)
            complete = complete and onward.complete
            seen.update(relation_of(tie.claim) for tie in (*found.ties, *onward.ties))
            yield from graph.load_entities(tie.far for tie in onward.ties)
            names = (name for tie in onward.ties for name in graph.names(graph.resolve(tie.far)))
            frontier = dict.fromkeys(name for name in names if name not in reached)
            reached.update(frontier)
        return pool, complete

    def _grouped(self, ties: Sequence[Tie], depth: int) -> list[Candidate]:
        group_of, overlap = _GROUPINGS[self.grouping], self.anchors.overlap
        groups: dict[Hashable, list[Tie]] = {}
        for tie in ties:
            groups.setdefault(group_of(tie), []).append(tie)
        return [
            Candidate(own[0].far, own, max([overlap.get(t.near, 0.0) for t in own]) or None, depth)
            for own in groups.values()
        ]

    def _ranked(self, candidates: list[Candidate]) -> list[Candidate]:
        inputs = self.view.ranking_inputs
        for candidate in candidates:
            candidate.rate(inputs, self.wanted.at)
        if self.by_time:
            return sorted(candidates, key=lambda candidate: candidate.started, reverse=True)
        if not inputs:
            return sorted(candidates, key=lambda one: (one.depth, not one.is_confirmed))
        return sorted(candidates, key=_rule_order if self._lists_rules else lambda c: -c.score)

    def _best(self, pool: list[Candidate]) -> Fetching[list[Candidate]]:
        """One more than the limit, if there are as many. Only their entities are loaded."""
        graph, rest = self.graph, self._ranked(pool)
        best: dict[Hashable, Candidate] = {}
        while rest and (room := self.limit + 1 - len(best)):
            some, rest = rest[:room], rest[room:]
            yield from graph.load_entities(k for c in some for t in c.ties for k in (t.near, t.far))
            for candidate in some:
                key = candidate.key = graph.resolve(candidate.key)
                if self.grouping != "entity":
                    best[len(best)] = candidate
                # A claim between two keys that were merged ties nothing to anything.
                elif ties := [tie for tie in candidate.ties if graph.resolve(tie.near) != key]:
                    candidate.ties = []
                    best.setdefault(key, candidate).ties += ties
        return list(best.values())

    def _add_sources(self, finder: Finder, shown: list[Candidate]) -> Fetching[None]:
        owners = {(tie.near, tie.far): candidate for candidate in shown for tie in candidate.ties}
        for tie in (yield from finder.other_sources([t for c in shown for t in c.ties])):
            if owner := owners.get((tie.near, tie.far)):
                owner.ties.append(tie)

    def _add_context(self, shown: list[Candidate]) -> Fetching[None]:
        graph = self.graph
        holders: dict[str, list[Candidate]] = {}
        for candidate in shown:
            holders.setdefault(candidate.key, []).append(candidate)
        for hops in self.view.context:
            ties, complete = yield from ties_around(
                graph, self.wanted.at, holders, hops, _CONTEXT_PER_PREDICATE
            )
            self.context_truncated |= not complete
            yield from graph.load_entities(tie.far for tie in ties)
            onward: dict[str, list[Candidate]] = {}
            for tie in ties:
                for candidate in holders[graph.resolve(tie.near)]:
                    if all(tie.number != own.number for own in candidate.ties):
                        candidate.context.append(tie)
                        held = onward.setdefault(graph.resolve(tie.far), [])
                        held += [] if candidate in held else [candidate]
            if not (holders := onward):
                return


def _rule_order(rule: Candidate) -> tuple[bool, int, float]:
    """Confirmed first. Then the firmer, unless a query says what is wanted."""
    firm = 0 if rule.relevance else firmness(of_best_standing(rule.claims)[0])
    return not rule.is_confirmed, -firm, -rule.score


def _ways_on(ways: Finder, matches: Finder, last: bool) -> Fetching[Found]:
    """Where to walk on to. Of a hub's neighbours, some, and those one step from a match."""
    ties, complete = yield from ways.find(MAX_ANCHORS)
    if complete:
        return Found(ties, True)
    complete = last
    for direction in ("out", "in"):
        if hops := [hop for hop in matches.hops if hop.direction == direction]:
            ahead = yield from evolve(matches, anchors=None, hops=hops).find(MAX_ANCHORS)
            ties += yield from ways.ties_of([tie.near for tie in ahead.ties])
            complete &= ahead.complete
    return Found(ties, complete)
