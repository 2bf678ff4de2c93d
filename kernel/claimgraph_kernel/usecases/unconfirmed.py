"""The claims that no reviewer has vouched for, rules and decisions first."""

import re
from collections.abc import Sequence
from itertools import chain

from attrs import frozen

from claimgraph_kernel.ontology.model import Ontology
from claimgraph_kernel.plans.plan import CloseFact
from claimgraph_kernel.plans.vouching import stored_among
from claimgraph_kernel.state.together import together
from claimgraph_kernel.state.transaction import PotTransaction, bounded
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.usecases.context.close import close_to
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.records import Claim, Entity

MOST_COUNTED = 1000
_MOST_LISTED, _MOST_SIBLINGS = 200, 3
_CURSOR = re.compile(r"([01])_(~|[0-9T:.-]{26}Z)_([0-9a-f]{10})")


@frozen(kw_only=True)
class ListUnconfirmed:
    """A request for a page of unconfirmed claims."""

    limit: int = 25
    after: str | None = None


@frozen
class UnconfirmedItem:
    """One claim, or the claims on this page of one rule, decision, bug or fix."""

    claims: tuple[Claim, ...]
    rule: Entity | None
    """The rule, decision, bug or fix that they are of. To confirm them vouches for its text."""
    close: tuple[CloseFact, ...]
    """For a rule, a decision or a bug, the stored ones that it may repeat or contradict."""
    siblings: tuple[Claim, ...]
    """For any other claim, a few live ones with its subject and predicate."""


@frozen
class Unconfirmed:
    """A page of unconfirmed claims."""

    items: tuple[UnconfirmedItem, ...]
    claim_count: int
    """How many there are on all pages. Counting stops at 1,000."""
    next: str | None
    seen: int
    """For `confirm`, so that it vouches for nothing that was written after this page was read."""


def unconfirmed(tx: PotTransaction, request: ListUnconfirmed) -> Fetching[Unconfirmed]:
    """List the unconfirmed claims that have not ended. With a `limit` of 0, only count them."""
    limit = request.limit and bounded("limit", request.limit, _MOST_LISTED)
    if not (cursor := _CURSOR.fullmatch(request.after or "0_~_ffffffffff")):
        raise UsageError("after: give the `next` of the page before")
    tiers = [[_unended(tx, name) for name in names] for names in _tiers(tx.ontology)]
    sizes = yield from needs.count([span._replace(limit=MOST_COUNTED) for span in chain(*tiers)])
    places: list[tuple[int, str, str]] = []
    for tier in range(int(cursor[1]), len(tiers) if limit else 0):
        if len(places) <= limit:
            last = f"{cursor[2]} {cursor[3]}" if tier == int(cursor[1]) else None
            found = yield from needs.scan([_before(span, last, limit + 1) for span in tiers[tier]])
            tails = sorted((entry.split()[-2:] for entry in chain(*found)), reverse=True)
            places += ((tier, end, number) for end, number in tails)
    facts = yield from FactIndex().facts(number for _, _, number in places[:limit])
    items = yield from _items(tx, [fact.claim for fact in facts if fact.claim])
    following = "_".join(map(str, places[limit - 1])) if len(places) > limit else None
    return Unconfirmed(items, min(sum(sizes), MOST_COUNTED), following, tx.head.facts)


def _tiers(ontology: Ontology) -> tuple[list[str], list[str]]:
    """The predicates that are declared for rules and decisions, and then the rest."""
    every = ontology.predicate_named
    first = [n for n in every if any(pair[0] in ontology.rule_types for pair in every[n].pairs)]
    return first, [name for name in every if name not in first]


def _unended(tx: PotTransaction, predicate: str) -> Range:
    return layout.unended(layout.unconfirmed_lane(predicate), tx.now)


def _before(span: Range, last: str | None, limit: int) -> Range:
    stop = max(span.start, f"{span.stop[:-1]} {last}") if last else span.stop
    return Range(span.start, stop, limit, descending=True)


def _items(tx: PotTransaction, claims: Sequence[Claim]) -> Fetching[tuple[UnconfirmedItem, ...]]:
    advice = yield from stored_among(
        tx, (claim.subject for claim in claims), tx.ontology.advice_types
    )
    groups: dict[str, list[Claim]] = {}
    for claim in claims:
        name = claim.subject if claim.subject in advice else claim.claim_key
        groups.setdefault(name, []).append(claim)

    def item(name: str, group: list[Claim]) -> Fetching[UnconfirmedItem]:
        rule = advice[name].entity if name in advice else None
        close = (yield from close_to(tx, rule, {name})) if rule else ()
        siblings = () if rule else (yield from _siblings(tx, group[0]))
        return UnconfirmedItem(tuple(reversed(group)), rule, tuple(close), siblings)

    return tuple((yield from together(item(*pair) for pair in groups.items())))


def _siblings(tx: PotTransaction, claim: Claim) -> Fetching[tuple[Claim, ...]]:
    """Other sources of the same relation come first."""
    subject, predicate = claim.subject, claim.predicate
    prefixes = (
        layout.same_relation(subject, predicate, claim.object, claim.environment),
        layout.lane(subject, "out", predicate),
    )
    spans = [layout.unended(prefix, tx.now, _MOST_SIBLINGS + 1) for prefix in prefixes]
    found = {fact.key: fact.claim for fact in (yield from FactIndex().facts_in(spans))}
    others = [one for key, one in found.items() if one and key != claim.claim_key]
    return tuple(one for one in others if one.valid_from < one.end)[:_MOST_SIBLINGS]
