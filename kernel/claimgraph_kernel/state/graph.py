"""The part of a pot's graph that one request has loaded, with the changes made to it so far.

This slice is a networkx `MultiDiGraph`. Each entity is a node under its key, and each interval of
a claim is an edge from subject to object, keyed by the interval's number.

A rule first loads what it needs (`load_*`), and then reads it. To read anything else raises
`NotLoadedError`, so "not loaded" is never mistaken for "absent".
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from attrs import evolve

from claimgraph_kernel.storage import layout
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.storage.needs import Fetching, Range, under
from claimgraph_kernel.values.instants import DAWN, NEVER, Instant
from claimgraph_kernel.values.records import Claim, Entity, Fact

if TYPE_CHECKING:
    from networkx import DiGraph, MultiDiGraph


_UNLOADED = NEVER + "~"
"""Later than any instant that is asked about, even the end of an open interval."""


class NotLoadedError(AssertionError):
    """A rule read a part of the graph that it had not asked for. This is always a bug."""


class OfClaim(NamedTuple):
    """Selects the intervals of one claim. `suffix` is its key after the predicate."""

    subject: str
    predicate: str
    suffix: str


class OfRelation(NamedTuple):
    """Selects the intervals of one relation, from every source."""

    subject: str
    predicate: str
    object: str
    environment: str | None


class OfPredicate(NamedTuple):
    """Selects the intervals that a subject has with one predicate, to any object."""

    subject: str
    predicate: str


class Touching(NamedTuple):
    """Selects every interval that has this entity as its subject or its object."""

    subject: str


Selector = OfClaim | OfRelation | OfPredicate | Touching
"""A set of intervals, by the keys that they were written with: no redirect is followed.

Selectors are dictionary keys. Each kind has its own length, so two kinds are never equal.
"""

Interval = tuple[int, Claim]
"""A number and a claim. The number is that of the stored fact, or negative if it is new."""


_S = TypeVar("_S", bound=Selector)


class EffectiveGraph:
    """A slice of the graph, read through `index`. Changes to it are not stored."""

    def __init__(self, index: FactIndex) -> None:
        self.index = index
        # networkx is slow to import, and a request that only looks entities up does not need it.
        # So the graph is built at the first claim or change, and the redirects at the first merge.
        self._graph: MultiDiGraph[str] | None = None
        self._redirects: DiGraph[str] | None = None

        # Where to find an edge without a walk over all the edges of its subject.
        self._ends: dict[int, tuple[str, str]] = {}
        self._numbers: defaultdict[OfClaim, list[int]] = defaultdict(list)
        self._new_numbers = count(-1, -1)
        self._reviewed_ends: dict[OfRelation, list[Instant]] = {}

        # What the store has been asked. An entity that it does not have is `None`.
        self._stored: dict[str, Fact | None] = {}
        self._loaded_since: dict[Selector, Instant] = {}
        self._endings_since: dict[OfRelation, Instant] = {}
        self._has_children: dict[str, bool] = {}
        self._whole = False

    def _built(self) -> "MultiDiGraph[str]":
        if self._graph is None:
            import networkx

            self._graph = networkx.MultiDiGraph()
            for fact in filter(None, self._stored.values()):
                self._graph.add_node(fact.key, entity=fact.entity)
        return self._graph

    # Loading

    def load_whole(self, facts: int) -> Fetching[None]:
        """Load every current version from the facts themselves, with no use of the index."""
        versions = yield from self.index.surviving(range(facts))
        replaced = {fact.previous for fact in versions}
        self.take(fact for fact in versions if fact.number not in replaced)
        self._whole = True

    def load_entities(self, keys: Iterable[str]) -> Fetching[None]:
        """Load entities, and all that are merged with them."""
        wanted = [key for key in dict.fromkeys(keys) if key not in self._stored]
        asked = set(wanted)
        while wanted and not self._whole:
            facts = yield from self.index.facts_in([under(layout.entity_named(k)) for k in wanted])
            self.take(facts)
            for key in wanted:
                self._stored.setdefault(key, None)
            losers = [fact.entity for fact in facts if fact.entity and fact.entity.merged_into]
            linked = (key for loser in losers for key in (loser.key, loser.merged_into) if key)
            wanted = [key for key in dict.fromkeys(linked) if key not in asked]
            asked.update(wanted)

    def load_lineage(self, keys: Iterable[str]) -> Fetching[list[Entity]]:
        """These entities and all their ancestors, each after its parent."""
        import networkx

        lineage: DiGraph[str] = networkx.DiGraph()
        wanted = list(keys)
        while wanted:
            yield from self.load_entities(wanted)
            lineage.add_nodes_from(wanted)
            entities = filter(None, map(self.version_of, wanted))
            links = [(entity.parent, entity.key) for entity in entities if entity.parent]
            wanted = list(dict.fromkeys(parent for parent, _ in links if parent not in lineage))
            lineage.add_edges_from(links)
        # A read of the past can meet a cycle: an erasure re-parents a child in every version,
        # and an earlier base may have had the two in the opposite order.
        while not networkx.is_directed_acyclic_graph(lineage):
            lineage.remove_edge(*networkx.find_cycle(lineage)[-1])
        return list(filter(None, map(self.version_of, networkx.topological_sort(lineage))))

    def load_children(self, keys: Iterable[str]) -> Fetching[None]:
        """Load whether each of these has a stored child."""
        wanted = [key for key in keys if key not in self._has_children]
        found = yield from self.index.scan([under(layout.children_of(key), 1) for key in wanted])
        self._has_children.update(zip(wanted, map(bool, found), strict=True))

    def load_intervals(self, wanted: Iterable[tuple[Selector, Instant]]) -> Fetching[list[Claim]]:
        """Load each selector's intervals that end at or after its instant.

        Returns the claims read.
        """
        missing = _still_needed(wanted, self.covers)
        if not missing:
            return []
        ranges = [span for item in missing.items() for span in ranges_of(*item)]
        facts = yield from self.index.facts_in(ranges)
        self.take(facts)
        self._loaded_since.update(missing)
        return [fact.claim for fact in facts if fact.claim]

    def note_unstored(self, claim: OfClaim) -> None:
        """Record that the store has no interval of this claim, so that it need not be loaded."""
        self._loaded_since[claim] = DAWN

    def load_reviewed_ends(self, wanted: Iterable[tuple[OfRelation, Instant]]) -> Fetching[None]:
        """Load where reviews ended each relation: after its instant, and the last time before."""
        missing = _still_needed(wanted, self._knows_ends)
        if not missing:
            return
        prefixes = {one: layout.reviewed_endings(layout.same_relation(*one)) for one in missing}
        self.take((yield from self.index.facts_in([under(p, 1, True) for p in prefixes.values()])))
        # The latest ending is enough, unless it is later than the instant that was asked about.
        ends = self._reviewed_ends
        more = [one for one, since in missing.items() if one in ends and max(ends[one]) > since]
        self.take((yield from self.index.facts_in([under(prefixes[one]) for one in more])))
        self._endings_since.update(missing)

    def take(self, facts: Iterable[Fact]) -> None:
        """Add stored facts. One that is already loaded is skipped, since it may have changed."""
        for fact in facts:
            if (claim := fact.claim) and fact.number not in self._ends:
                self.put_claim(claim, fact.number)
                if end := claim.reviewed_end:
                    self._reviewed_ends.setdefault(relation_of(claim), []).append(end)
            elif (entity := fact.entity) and entity.key not in self._stored:
                self._stored[entity.key] = fact
                self._redirect(entity.key, None, entity.merged_into)
                if self._graph is not None:
                    self._graph.add_node(entity.key, entity=entity)

    def covers(self, selector: Selector, since: Instant) -> bool:
        """Whether all of a selector's intervals that end at or after `since` are loaded."""
        loaded_since = self._loaded_since.get(selector, _UNLOADED)
        return loaded_since <= since or self._has_none_stored(selector)

    def _knows_ends(self, relation: OfRelation, since: Instant) -> bool:
        return self._has_none_stored(relation) or self._endings_since.get(relation, NEVER) <= since

    def _has_none_stored(self, selector: Selector) -> bool:
        """Whether there is nothing to load. A new entity can have no stored claim."""
        return (
            self._whole
            or self.stored_entity(selector.subject) is None
            or (type(selector) is OfRelation and self.stored_entity(selector.object) is None)
        )

    # Entities

    def stored_entity(self, key: str) -> Fact | None:
        """The entity as it was before this transition."""
        try:
            return self._stored[key]
        except KeyError:
            if self._whole:
                return None
            raise NotLoadedError(key) from None

    def entity(self, key: str) -> Entity | None:
        """The entity with this key, or `None` if there is none or it was withdrawn."""
        entity = self.version_of(key)
        return None if entity is None or entity.withdrawn else entity

    def version_of(self, key: str) -> Entity | None:
        """The entity's latest version, even if that withdraws it."""
        if self._graph is not None and key in self._graph:
            node: Mapping[str, Entity] = self._graph.nodes[key]
            if node:  # one that only an edge has made is empty
                return node["entity"]
        stored = self.stored_entity(key)
        return stored.entity if stored else None

    def put_entity(self, entity: Entity) -> None:
        """Add an entity, or replace the one with its key. That key must have been loaded."""
        earlier = self.version_of(entity.key)
        self._redirect(entity.key, earlier.merged_into if earlier else None, entity.merged_into)
        self._built().add_node(entity.key, entity=entity)

    def _redirect(self, key: str, old: str | None, new: str | None) -> None:
        if old or new:
            import networkx

            self._redirects = self._redirects or networkx.DiGraph()
            self._redirects.remove_edges_from([(key, old)] if old else [])
            self._redirects.add_edges_from([(key, new)] if new else [])

    def has_children(self, key: str) -> bool:
        """Whether the store has a child of this entity. Call `load_children` first."""
        if key not in self._has_children:
            raise NotLoadedError(key)
        return self._has_children[key]

    def resolve(self, key: str) -> str:
        """The key at the end of this one's redirects, which is itself if it was never merged."""
        self.stored_entity(key)  # raises if it is not loaded
        if self._redirects is None or key not in self._redirects:
            return key
        import networkx

        return next(networkx.dfs_postorder_nodes(self._redirects, key))

    def names(self, key: str) -> list[str]:
        """A key, then every key that redirects to it."""
        if self._redirects is None or key not in self._redirects:
            return [key]
        import networkx

        return [key, *sorted(networkx.ancestors(self._redirects, key))]

    def redirects_to(self, key: str, other: str) -> bool:
        """Whether `key` is `other`, or was merged into it, directly or not."""
        return key in self.names(other)

    # Claims

    def claim(self, number: int) -> Claim:
        """The interval with this number, as it is now."""
        subject, target = self._ends[number]
        claim: Claim = self._built().get_edge_data(subject, target)[number]["claim"]
        return claim

    def put_claim(self, claim: Claim, number: int | None = None) -> int:
        """Add an interval, or replace the one with this number. Its identity never changes."""
        if number is None:
            number = next(self._new_numbers)
        if number not in self._ends:
            self._ends[number] = claim.subject, claim.object
            self._numbers[identity_of(claim)].append(number)
        self._built().add_edge(claim.subject, claim.object, number, claim=claim)
        return number

    def intervals(
        self, selector: Selector, since: Instant = DAWN, with_empty: bool = False
    ) -> list[Interval]:
        """The selector's intervals that end at or after `since`, by start."""
        if not self.covers(selector, since):
            raise NotLoadedError(selector, since)
        if not (loaded := self.loaded(selector)):
            return []
        found = [
            (number, claim)
            for number, claim in loaded
            if since <= claim.end and (with_empty or claim.valid_from < claim.end)
        ]
        return sorted(found, key=lambda one: (one[1].valid_from, one[1].claim_key, one[1].end))

    def loaded(self, selector: Selector) -> list[Interval]:
        """Those of a selector's intervals that are loaded, which may not be all."""
        if isinstance(selector, OfClaim):
            return [(number, self.claim(number)) for number in self._numbers.get(selector, ())]
        graph, key = self._built(), selector.subject
        if key not in graph:
            return []
        if isinstance(selector, OfRelation):
            between = self._edges([(key, selector.object)])
            return [edge for edge in between if relation_of(edge[1]) == selector]
        outgoing = self._edges((key, target) for target in graph.successors(key))
        if isinstance(selector, OfPredicate):
            return [edge for edge in outgoing if edge[1].predicate == selector.predicate]
        return outgoing + self._edges((subject, key) for subject in graph.predecessors(key))

    def _edges(self, pairs: Iterable[tuple[str, str]]) -> list[Interval]:
        graph = self._built()
        parallel: list[Any] = [graph.get_edge_data(*pair) or {} for pair in pairs]
        return [(number, data["claim"]) for edges in parallel for number, data in edges.items()]

    def number_of(self, claim: Claim) -> int | None:
        """The number of the interval that equals `claim`, apart from what reviews set later."""
        found = self.intervals(identity_of(claim), claim.end, with_empty=True)
        reviews = {name: getattr(claim, name) for name in ("reviewed_end", "standing", "stated_by")}
        alike = (n for n, held in found if evolve(held, **reviews) == claim)
        return max(alike, default=None)

    def reviewed_ends(self, relation: OfRelation, since: Instant) -> list[Instant]:
        """When reviewed plans ended this relation. An earlier time is given as `since`."""
        if not self._knows_ends(relation, since):
            raise NotLoadedError(relation, since)
        return [max(end, since) for end in self._reviewed_ends.get(relation, ())]


def _still_needed(
    wanted: Iterable[tuple[_S, Instant]], is_loaded: Callable[[_S, Instant], bool]
) -> dict[_S, Instant]:
    """Each selector that is not loaded far enough back, with the earliest instant asked for."""
    missing: dict[_S, Instant] = {}
    for selector, since in wanted:
        if not is_loaded(selector, since):
            missing[selector] = min(since, missing.get(selector, NEVER))
    return missing


def relations(
    graph: EffectiveGraph, subject: str, predicate: str, target: str, environment: str | None
) -> list[OfRelation]:
    """One relation, under every pair of keys that it may have been written with."""
    targets = graph.names(graph.resolve(target))
    subjects = graph.names(graph.resolve(subject))
    return [OfRelation(a, predicate, b, environment) for a in subjects for b in targets]


def identity_of(claim: Claim) -> OfClaim:
    """Selects every interval of the claim that this is an interval of."""
    return OfClaim(claim.subject, claim.predicate, claim.suffix)


def relation_of(claim: Claim) -> OfRelation:
    """Selects the claims that state the same relation as this one, whatever their source."""
    return OfRelation(claim.subject, claim.predicate, claim.object, claim.environment)


def ranges_of(selector: Selector, since: Instant) -> list[Range]:
    """The index ranges that lead to a selector's intervals that end at or after `since`."""
    match selector:
        case Touching(key):
            return [under(layout.lanes(key, direction)) for direction in ("out", "in")]
        case OfClaim():
            prefix = layout.same_claim(*selector)
        case OfRelation():
            prefix = layout.same_relation(*selector)
        case OfPredicate(subject, predicate):
            prefix = layout.lane(subject, "out", predicate)
    return [Range(f"{prefix} {since}", f"{prefix}!")]
