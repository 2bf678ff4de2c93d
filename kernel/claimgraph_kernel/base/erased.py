"""Keeping out of a load what was erased: the base's file may well still have it."""

from collections.abc import Iterable, Mapping, Sequence, Set

from attrs import evolve

from claimgraph_kernel.graph.records import Claim, Entity


def without(
    erased: Set[str], entities: Mapping[str, Entity], claims: Sequence[Claim]
) -> tuple[dict[str, Entity], list[Claim]]:
    """The base as the erasure of these keys would leave it."""
    kept = [c for c in claims if erased.isdisjoint((c.claim_key, c.subject, c.object))]
    gone = erased | (_value_holders(claims) - _value_holders(kept))

    def rehomed(entity: Entity) -> Entity:
        while entity.parent and entity.parent in gone:
            above = entities[entity.parent]
            entity = evolve(entity, parent=above.parent, parent_id=above.parent_id)
        return entity

    staying = {key: rehomed(entity) for key, entity in entities.items() if key not in gone}
    return staying, [c for c in kept if gone.isdisjoint((c.subject, c.object))]


def _value_holders(claims: Iterable[Claim]) -> set[str]:
    return {claim.object for claim in claims if claim.value is not None}
