"""Using an export as a base: what is valid in it now becomes nodes and relations."""

from typing import NamedTuple

from attrs import Factory, define

from claimgraph_kernel.state.graph import EffectiveGraph, NotLoadedError
from claimgraph_kernel.storage.changes import Changes
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.usecases.base.document import (
    BaseNode,
    BaseParent,
    BaseRelation,
    LoadBase,
    check_size,
)
from claimgraph_kernel.usecases.transfer.records import DamagedError, facts_among
from claimgraph_kernel.values.codec import project
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.records import Claim, Entity, Fact


class LeftOut(NamedTuple):
    """The keys of what a base cannot hold: merged entities, future claims and self-loops."""

    merged: list[str]
    future: list[str]
    loops: list[str]


@define
class LiveGraph:
    """Takes an export's pages in order, and keeps the versions that have not ended."""

    now: Instant
    _entities: dict[int, Fact] = Factory(dict)
    _claims: dict[int, Claim] = Factory(dict)

    def take(self, page: Changes) -> None:
        """Add the facts of a page. Raises `DamagedError` if a record is unreadable."""
        for fact in facts_among(page.records):
            self.take_fact(fact)
        check_size(len(self._entities), len(self._claims))

    def take_fact(self, fact: Fact) -> None:
        """Add a fact, and drop the version that it replaces."""
        if fact.previous is not None:
            self._entities.pop(fact.previous, None)
            self._claims.pop(fact.previous, None)
        if fact.entity and not fact.entity.withdrawn:
            self._entities[fact.number] = fact
        elif (claim := fact.claim) and max(self.now, claim.valid_from) < claim.end:
            self._claims[fact.number] = claim

    def as_base(self) -> tuple[LoadBase, LeftOut]:
        """What was taken, as a request to load it, and what had to be left out."""
        graph, left = EffectiveGraph(FactIndex()), LeftOut([], [], [])
        graph.take(self._entities.values())

        def ref(key: str) -> str:
            try:
                return _ref(graph.entity(graph.resolve(key)))
            except NotLoadedError:
                raise DamagedError(f"{key[:200]!r} is used, and is no entity") from None

        nodes, relations = [], []
        for entity in filter(None, (fact.entity for fact in self._entities.values())):
            if entity.merged_into:
                left.merged.append(entity.key)
                continue
            own = _ref(entity)
            above = [ref(key) for key in filter(None, [entity.parent])]
            parents = tuple(BaseParent(parent, "parent") for parent in above if parent != own)
            nodes.append(
                BaseNode(own, entity.key, entity.type, entity.id, entity.properties, parents)
            )
        # Claims that a merge made alike become one, the last, which should be the longest known.
        for claim in sorted(self._claims.values(), key=lambda c: c.valid_from, reverse=True):
            subject, target = ref(claim.subject), ref(claim.object)
            if self.now < claim.valid_from:
                left.future.append(claim.claim_key)
            elif subject != target:
                relations.append(project(claim, BaseRelation, subject=subject, object=target))
            else:
                left.loops.append(claim.claim_key)
        return LoadBase(tuple(nodes), tuple(relations)), left


def _ref(entity: Entity | None) -> str:
    """A node that came from a base keeps that base's identifier, so either file can be reloaded."""
    assert entity is not None
    return entity.base.ref if entity.base else entity.key
