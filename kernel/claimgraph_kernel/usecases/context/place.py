"""Where some paths and a scope are in the graph, and what is tied there."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Self

from attrs import define, evolve

from claimgraph_kernel.ontology.declarations import Hop
from claimgraph_kernel.state.graph import EffectiveGraph
from claimgraph_kernel.state.live import Lanes, Wanted
from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.storage.terms import CODE_PREFIX, code_place
from claimgraph_kernel.usecases.context.leads import (
    PLACED_BY,
    Lead,
    kinds_of_types,
    leads_of,
    stands,
)
from claimgraph_kernel.usecases.context.results import Kind
from claimgraph_kernel.usecases.reads.code_owners import CODE_OWNERS, narrow_to_owners
from claimgraph_kernel.usecases.reads.finder import Tie, ties_around, ties_in
from claimgraph_kernel.usecases.reads.path_tags import sieve_for
from claimgraph_kernel.usecases.reads.patterns import covers
from claimgraph_kernel.usecases.reads.relative import relative_path
from claimgraph_kernel.usecases.reads.scope import Anchors, anchors_of, clean_scope, sole_repository
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.keys import entity_key
from claimgraph_kernel.values.paths import path_steps, stated_path
from claimgraph_kernel.values.records import Claim, Fact

WITHIN, REPOSITORY, SERVICE, FOLDER, FILE = range(5)
"""How near a fact is. `WITHIN` is for some part of the place, and so not in force in all of it."""
_PER_LANE, _CHANGES = 30, 12
_USING = [Hop(name, "in") for name in ("DEPENDS_ON", "USES", "CONSUMES")]
_OFFERING = [Hop("PUBLISHES", "out"), Hop("EXPOSES", "out")]


@define(slots=False)
class Place:
    """The anchors of each path that was asked about, or those of the scope alone."""

    graph: EffectiveGraph
    kinds: Mapping[str, Kind]
    at: Instant
    scope: Mapping[str, str]
    parts: Sequence[tuple[str | None, Anchors]]
    """Each with its path as it was typed."""

    @classmethod
    def of(
        cls,
        tx: PotTransaction,
        graph: EffectiveGraph,
        at: Instant,
        scope: Mapping[str, str],
        paths: Sequence[str],
    ) -> Fetching[Self]:
        """Follow each path to its folders, its service and its repository."""
        parts, pot = [], tx.context.pot
        for typed in dict.fromkeys(paths or [""]):
            path = (yield from relative_path(graph, typed, scope.get("repo"))) if typed else None
            own = clean_scope({**scope, "path": path or ""})
            found = yield from anchors_of(graph, tx.ontology, own, Wanted(at), "inherited", pot)
            if found.everywhere:
                repos = yield from sole_repository(graph, pot)
                yield from found.add(graph, [*repos, entity_key(f"repo:{pot}")], 1.0)
            parts.append((path, found))
        return cls(graph, kinds_of_types(tx.ontology), at, scope, parts)

    @cached_property
    def keys(self) -> list[str]:
        """Every anchor."""
        return list({key: None for _, part in self.parts for key in part.overlap})

    @cached_property
    def holders(self) -> list[str]:
        """The anchors that are not code."""
        return [key for key in self.keys if not key.startswith(CODE_PREFIX)]

    @cached_property
    def repositories(self) -> list[str]:
        """Those among the anchors."""
        return [key for key in self.holders if key.startswith("repo:")]

    @cached_property
    def _services(self) -> list[str]:
        """With whatever else the scope names, such as a data store."""
        return [key for key in self.holders if key not in self.repositories]

    @cached_property
    def _paths(self) -> list[str]:
        """Those of every part, or none if one part has none, and so takes in any path."""
        paths = [part.paths for _, part in self.parts]
        return list(chain(*paths)) if all(paths) else []

    @cached_property
    def _stated(self) -> list[set[int]]:
        return [{fact.number for fact in part.stated} for _, part in self.parts]

    def nearness(self, tie: Tie) -> int | None:
        """How closely a claim bears on the place, or `None` if it is for another."""
        found = (
            _nearness(part, tie.claim)
            for (_, part), stated in zip(self.parts, self._stated, strict=True)
            if (tie.near in part.overlap or tie.number in stated) and part.applies(tie.claim)
        )
        return max(found, default=None)

    def leads(self) -> Fetching[list[Lead]]:
        """All the rules and decisions that apply here, and the newest of each other kind."""
        leads = []
        for kind in ("rule", "decision", "bug", "note"):
            leads += yield from self._knowledge(kind)
        leads += yield from self._grouped("owner", (yield from self._owners()))
        leads += yield from self._grouped("dependent", (yield from self._dependents()))
        return [*leads, *(yield from self._grouped("change", (yield from self._changes())))]

    def _grouped(self, kind: Kind, ties: Sequence[Tie]) -> Fetching[list[Lead]]:
        yield from self.graph.load_entities(key for tie in ties for key in (tie.near, tie.far))
        leads = leads_of(self.graph, kind, ties)
        for lead in leads:
            lead.nearness = REPOSITORY
        return leads

    def _knowledge(self, kind: Kind) -> Fetching[list[Lead]]:
        graph, hops = self.graph, [Hop(name, "in") for name in PLACED_BY[kind]]
        # No crowd of newer ones may hide a confirmed rule or decision.
        each = None if kind in ("rule", "decision") else _PER_LANE

        def all_apply(strongest: Sequence[Fact]) -> Fetching[bool]:
            yield from ()
            return all(self.nearness(tie) is not None for tie in ties_in(strongest, hops, None))

        sieve = sieve_for(self._paths, PLACED_BY[kind])
        ties, _ = yield from ties_around(
            graph, self.at, self.keys, hops, each, all_apply, sieve=sieve
        )
        ties += ties_in((fact for _, part in self.parts for fact in part.stated), hops, None)
        nearness = {tie.number: near for tie in ties if (near := self.nearness(tie)) is not None}
        leads = []
        for lead in (yield from self._grouped(kind, [t for t in ties if t.number in nearness])):
            entity = graph.entity(lead.key)
            if not (entity and stands(entity)):
                continue
            if kind == "note" and self.kinds.get(entity.type) != kind:
                continue
            # A writer's claim on a confirmed fact must not bring it nearer.
            own = [tie for tie in lead.ties if tie.claim.is_confirmed] or lead.ties
            lead.nearness = max(nearness[tie.number] for tie in own)
            if lead.nearness > WITHIN:
                lead.ties = [tie for tie in lead.ties if nearness[tie.number] > WITHIN]
            leads.append(lead)
        return leads

    def _around(self, keys: Sequence[str], hops: Sequence[Hop]) -> Fetching[list[Tie]]:
        yield from self.graph.load_entities(keys)
        return (yield from ties_around(self.graph, self.at, keys, hops, _PER_LANE)).ties

    def _owners(self) -> Fetching[list[Tie]]:
        """Those of the code and its service, or failing them, those of the repository."""
        graph, ties = self.graph, list[Tie]()
        for path, part in self.parts:
            own = evolve(part, overlap=dict(part.overlap), unowned=[])
            yield from narrow_to_owners(graph, own, path, self.at)
            code = ties_in((graph.index[n] for n in sorted(own.deciding)), [CODE_OWNERS], None)
            holders = [key for key in own.overlap if not key.startswith(CODE_PREFIX)]
            found = yield from self._around(holders, [Hop("OWNED_BY", "out")])
            ties += (code + [tie for tie in found if tie.near in self._services]) or found
        return [tie for tie in ties if tie.claim.value is None]

    def _dependents(self) -> Fetching[list[Tie]]:
        """What needs the place's services, or consumes what they publish or expose."""
        offered = [tie.far for tie in (yield from self._around(self._services, _OFFERING))]
        ties = yield from self._around(self._services, _USING)
        ties += yield from self._around(offered, [Hop("CONSUMES", "in")])
        return [tie for tie in ties if tie.far not in self._services]

    def _changes(self) -> Fetching[list[Tie]]:
        """The latest events on the code itself and on its service, or else on the repository."""
        keys = list(self._services)
        for _, part in self.parts:
            inner = {path_steps(path)[-1] for path in part.paths}
            for key in part.of_kind(CODE_PREFIX):
                keys += [key] if not inner or inner & {*path_steps(code_place(key)[1])} else []
            keys += [] if inner or keys else self.repositories
        hops = [Hop(name, "in") for name in PLACED_BY["change"]]
        lanes = Lanes(self.graph.index, Wanted(self.at), by_time=True)
        yield from lanes.around(list(dict.fromkeys(keys)), hops)
        facts = yield from self.graph.index.surviving((yield from lanes.take(_CHANGES)))
        return ties_in(facts, hops, None)


def _nearness(part: Anchors, claim: Claim) -> int:
    pattern = entity_key(stated_path(claim) or "")
    if not pattern and part.paths and claim.object.startswith(CODE_PREFIX):
        pattern = f"/{code_place(claim.object)[1]}"
    if not (own := pattern and path_steps(pattern)[-1]):
        return REPOSITORY if claim.object.startswith(("repo:", CODE_PREFIX)) else SERVICE
    if any(own == path_steps(path)[-1] for path in part.paths):
        return FILE
    return FOLDER if any(covers(pattern, path) for path in part.paths) else WITHIN
