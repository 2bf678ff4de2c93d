"""The stored rules, decisions and bugs that are close to a new one.

They are sought by words alone, since no write waits for a model.
"""

from collections.abc import Collection
from itertools import islice

from attrs import evolve

from claimgraph_kernel.plans.decide import Decision
from claimgraph_kernel.plans.plan import CloseFact
from claimgraph_kernel.state.graph import EffectiveGraph
from claimgraph_kernel.state.transaction import PotTransaction
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.values.issues import ENVELOPE, Code
from claimgraph_kernel.values.records import Entity

_MAX_CHECKED, _MOST_NAMED = 5, 3


def with_close_facts(tx: PotTransaction, decision: Decision) -> Fetching[Decision]:
    """Name in a plan those of the first few that it creates. If it creates none, read nothing."""
    plan, close = decision.plan, list[CloseFact]()
    effects = decision.outcome.effects if plan.status.is_open else ()
    created = (effect.after for effect in effects if effect.action == "create")
    new = (one for one in created if isinstance(one, Entity) and one.type in tx.ontology.peers)
    for entity in islice(new, _MAX_CHECKED):
        # A plan that changes a stored one, as in superseding it, already knows of it.
        close += yield from close_to(tx, entity, {effect.key for effect in effects})
    if not close:
        return decision
    warnings = (ENVELOPE.warning(Code.CLOSE_FACT, "operations", one.warning) for one in close)
    return evolve(decision, plan=evolve(plan, issues=(*plan.issues, *warnings), close=tuple(close)))


def close_to(tx: PotTransaction, new: Entity, but: Collection[str]) -> Fetching[list[CloseFact]]:
    """Those that still stand and that its headline is like, the confirmed ones first."""
    if new.type not in tx.ontology.peers:
        return []
    # Most writes create no rule, and need not wait for these imports.
    from claimgraph_kernel.usecases.context.headlines import leads_like
    from claimgraph_kernel.usecases.reads.answers import lines_of
    from claimgraph_kernel.usecases.reads.items import entity_of

    graph, found = EffectiveGraph(FactIndex()), list[CloseFact]()
    leads = yield from leads_like(tx, graph, new, but)
    for lead in sorted(leads, key=lambda lead: not lead.is_confirmed)[:_MOST_NAMED]:
        [head, *_] = yield from lines_of(graph, lead.key, lead.ties, lead.kind)
        summary = entity_of(graph, lead.key).summary or lead.key
        found.append(
            CloseFact(new.key, lead.key, lead.kind, summary, head.standing, head.stated_by)
        )
    return found
