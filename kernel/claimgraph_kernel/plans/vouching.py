"""The text that a reviewer vouches for. To confirm a claim of a rule or a bug confirms its text."""

from collections.abc import Collection, Iterable

from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.values.effects import Effect
from claimgraph_kernel.values.records import Claim, Entity, Fact


def stored_among(
    tx: PotTransaction, keys: Iterable[str], types: Collection[str]
) -> Fetching[dict[str, Fact]]:
    """The stored entities that have one of these keys and one of these types."""
    kinds = {key: tx.ontology.type_of_key(key) for key in keys}
    wanted = [key for key, kind in kinds.items() if kind and kind.label in types]
    facts = yield from FactIndex().facts_in([needs.under(layout.entity_named(k)) for k in wanted])
    return {fact.key: fact for fact in facts if fact.key in kinds and not fact.is_withdrawal}


def vouched_advice(tx: PotTransaction, effects: Iterable[Effect]) -> Fetching[tuple[Entity, ...]]:
    """Each rule, decision, bug or fix that these effects confirm a claim of, as it would read."""
    written: dict[str, Entity] = {}
    subjects: dict[str, None] = {}
    for effect in effects:
        before, after = effect.before, effect.after
        if isinstance(after, Entity):
            written[after.key] = after
        elif after.is_confirmed and not (isinstance(before, Claim) and before.is_confirmed):
            subjects[after.subject] = None
    stored = yield from stored_among(
        tx, (key for key in subjects if key not in written), tx.ontology.advice_types
    )
    entities = written | {key: fact.entity for key, fact in stored.items() if fact.entity}
    found = (entities[key] for key in subjects if key in entities)
    return tuple(entity for entity in found if entity.type in tx.ontology.advice_types)
