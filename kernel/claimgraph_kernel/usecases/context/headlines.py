"""The stored entities that a new one's headline is like.

A write waits for this, so it asks the text index one question a word, and reads few facts.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from claimgraph_kernel.quality.tally import read_tally
from claimgraph_kernel.state.graph import EffectiveGraph
from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.usecases.context.leads import Lead
from claimgraph_kernel.usecases.context.matches import Matcher
from claimgraph_kernel.usecases.reads.answers import headline_of
from claimgraph_kernel.usecases.recall.query import Query
from claimgraph_kernel.usecases.recall.ranker import Ranker, Relevance
from claimgraph_kernel.usecases.recall.rarity import Word, weighed_in_titles
from claimgraph_kernel.values.records import Entity

_PAGE, _MOST_READ = 4, 64
_SHARED_WORDS, _SHARED_SHARE = 2, 0.5
_MAX_CHARS = 2000


def leads_like(
    tx: PotTransaction,
    graph: EffectiveGraph,
    new: Entity,
    but: Collection[str],
) -> Fetching[list[Lead]]:
    """Its peers that still stand, the best match first, less the keys in `but`."""
    query = Query.parse(_headline(new), tx.ontology.type_with_prefix)
    types = tx.ontology.peers[new.type]
    tally = yield from read_tally()
    count = sum(number for shape, number in tally.entities.items() if shape.type in types)
    words = yield from weighed_in_titles(query, types, count, tx.head.facts)
    ranker = Ranker(query, words, None, tally)
    numbers, alike = _likeliest(words.values()), list[tuple[Entity, Relevance]]()
    for start in range(0, len(numbers), _PAGE):
        facts = yield from graph.index.surviving(numbers[start : start + _PAGE])
        stored = [fact.entity for fact in facts if fact.entity and fact.entity.type in types]
        if not (page := (yield from _alike(ranker, stored))):
            break
        alike += page
    if not alike:
        return []
    yield from graph.load_entities(entity.key for entity, _ in alike)
    leads: dict[str, Lead] = {}
    for entity, relevance in sorted(alike, key=lambda pair: -pair[1].score):
        if (key := graph.resolve(entity.key)) not in but:
            kind = tx.ontology.advice_kinds[entity.type]
            leads.setdefault(key, Lead(key, kind, [], None, relevance))
    return (yield from Matcher(tx, graph, ranker, tx.now).standing(leads))


def _headline(entity: Entity) -> str:
    return (headline_of(entity) or "")[:_MAX_CHARS]


def _likeliest(words: Iterable[Word]) -> list[int]:
    """The facts that hold the greatest weight of these words, and of equals the oldest first."""
    weights = defaultdict[int, float](float)
    for word in words:
        for number in word.postings or ():
            weights[number] += word.weight
    return sorted(sorted(weights), key=weights.__getitem__, reverse=True)[:_MOST_READ]


def _alike(ranker: Ranker, stored: list[Entity]) -> Fetching[list[tuple[Entity, Relevance]]]:
    """Those that are a strong match for the query, or share much of a headline with it."""
    found = []
    for entity, fit in zip(stored, (yield from ranker.fits(stored)), strict=True):
        relevance = ranker.relevance([(fit, 1.0)])
        if relevance and (relevance.match == "strong" or _share_half(ranker.query, entity)):
            found.append((entity, relevance))
    return found


def _share_half(query: Query, entity: Entity) -> bool:
    ours, theirs = query.terms.keys(), Query.parse(_headline(entity)).terms.keys()
    return len(ours & theirs) >= max(_SHARED_WORDS, _SHARED_SHARE * min(len(ours), len(theirs)))
