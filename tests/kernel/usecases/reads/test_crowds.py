"""A relation with many sources is read as its strongest claims and a count."""

import random
from functools import partial

import pytest

import claimgraph
from claimgraph_kernel.storage.facts import FactIndex
from tests.kernel.spy import watched
from tests.payloads import FAR, JAN, JUN, MAR, link, merge, write

FACT = "service:a DEPENDS_ON service:b"
VIEW = {"subgraph": "infra_topology", "view": "service_neighborhood", "relations": "full"}


def crowd(store, pot, fact, size):
    bot = store.acting_as(claimgraph.Principal("bot", claimgraph.Role.WRITER)).pot(pot.id)
    assert bot.mutate(
        [link(fact, evidence=f"run:{n}", description="billing") for n in range(size)]
    ).ok


def every_page(pot, key, **when):
    page = pot.sources(key, limit=17, **when)
    claims = list(page.claims)
    while page.next:
        page = pot.sources(key, limit=17, after=page.next, **when)
        claims += page.claims
    assert page.claim_count == len(claims)
    return claims


@pytest.mark.parametrize(
    "read",
    [
        lambda pot: pot.neighborhood("service:a", limit=1).relations[0],
        lambda pot: pot.neighborhood("service:b").relations[0],
        lambda pot: pot.read(**VIEW, scope={"service": "a"}).items[0],
        lambda pot: pot.search_entities(query="a").entities[0],
        lambda pot: pot.search_entities(query="billing").entities[0],
    ],
)
def test_the_confirmed_claim_is_found_and_no_more_is_read_of_a_larger_crowd(
    store, read, monkeypatch
):
    numbers, surviving, sizes = set(), FactIndex.surviving, []

    def noted(self, wanted):
        numbers.update(wanted := list(wanted))
        return surviving(self, wanted)

    monkeypatch.setattr(FactIndex, "surviving", noted)
    for size in (300, 600):
        pot = store.pot(f"p{size}", create=True)
        write(pot, link(FACT, evidence="review", confidence=0.1))
        crowd(store, pot, FACT, size)
        numbers.clear()
        assert read(pot).standing == "confirmed"
        sizes.append(len(numbers))
    assert sizes[0] == sizes[1] < 300


@pytest.mark.parametrize("seed", range(4))
def test_crowds_hide_no_relation_and_are_counted_at_any_time(pot, seed):
    chance = random.Random(seed)
    times = [{"valid_from": JAN}] * 6 + [{}, {"valid_from": JAN, "valid_until": FAR}]
    times += [{"valid_from": JAN, "valid_until": JUN}, {"valid_from": FAR}][: seed % 3]
    sizes = {"service:one": 1, "service:few": 20, "service:b": 90, "service:old": 40 * (seed % 2)}
    links = [
        link(f"{key} DEPENDS_ON service:a", evidence=f"run:{n}", confidence=chance.random())
        | chance.choice(times[:6] if n == 0 else times)
        for key, size in sizes.items()
        for n in range(size)
    ]
    if seed:
        chance.shuffle(links)
    written = write(pot, *links)
    claims = [effect.after for effect in written.effects if effect.kind == "claim"]
    if sizes["service:old"]:
        write(pot, merge("service:old", "service:b"))

    for when in ({}, {"as_of": MAR}, {"known_at": written.snapshot_id}):
        around = pot.neighborhood("service:a", predicate="DEPENDS_ON", **when)
        due = {}
        for claim in claims:
            if claim.holds_at(around.as_of):
                is_merged = claim.subject == "service:old" and "known_at" not in when
                due.setdefault("service:b" if is_merged else claim.subject, []).append(claim)
        assert {relation.from_key for relation in around.relations} == set(due)
        for relation in around.relations:
            ranked = sorted(due[relation.from_key], key=lambda claim: -claim.confidence)
            assert relation.claim_count == len(ranked)
            assert relation.claim_keys == tuple(claim.claim_key for claim in ranked[:20])
            paged = every_page(pot, relation.claim_key, **when)
            assert sorted(c.claim_key for c in paged) == sorted(c.claim_key for c in ranked)


def test_a_filter_finds_the_weakest_source(store, pot):
    write(pot, link(FACT, evidence="first", confidence=0.1, description="a handshake"))
    write(pot, *(link(FACT, evidence=f"run:{n}") for n in range(100)))
    for only in ({"source_ref": "first"}, {"query": "handshake"}):
        [item] = pot.read(**VIEW, scope={"service": "a"}, **only).items
        assert item.source_refs == ("first",)
    [item] = pot.read(**VIEW, scope={"service": "a"}).items
    assert ([one.claim_count for one in item.relations], len(item.source_refs)) == ([101], 20)


def rows_read(spy, read):
    spy.rows = 0
    return read(), spy.rows


@pytest.mark.parametrize("newer", [0, 3])
def test_the_relations_around_a_crowd_are_found_without_reading_its_entries(newer):
    def dependents(names):
        return [link(f"service:{name} DEPENDS_ON service:b") for name in names]

    costs = []
    for size in (300, 600):
        pot, spy = watched()
        write(pot, *dependents(f"old{n}" for n in range(5)))
        write(pot, *(link(FACT, evidence=f"run:{n}") for n in range(size)))
        write(pot, link(FACT, evidence="last"), *dependents(f"new{n}" for n in range(newer)))
        found, rows = rows_read(spy, partial(pot.neighborhood, "service:b", depth=1))
        assert (found.relation_count, found.truncated) == (6 + newer, False)
        costs.append(rows)
    assert costs[0] == costs[1]


def test_an_old_source_is_found_without_reading_the_newer_claims():
    costs = []
    for size in (200, 400):
        pot, spy = watched()
        write(pot, link(FACT, evidence="first"))
        write(pot, *(link(f"service:a DEPENDS_ON service:s{n}") for n in range(size)))
        asked = {"scope": {"service": "a"}, "source_ref": "first", "depth": 1}
        found, rows = rows_read(spy, partial(pot.read, **VIEW, **asked))
        assert [item.source_refs for item in found.items] == [("first",)]
        costs.append(rows)
    assert costs[0] == costs[1]


def test_a_rule_costs_a_context_no_more_for_having_more_sources():
    costs = []
    for size in (150, 300):
        pot, spy = watched()
        rule = "policy:p POLICY_APPLIES_TO repo:shop"
        write(pot, *(link(rule, evidence=f"run:{n}") for n in range(size)))
        found, rows = rows_read(spy, partial(pot.context, scope={"repo": "shop"}))
        assert [item.entity_key for item in found.items] == ["policy:p"]
        costs.append(rows)
    assert costs[0] == costs[1]


def test_a_filter_finds_the_weakest_source_of_an_item_that_the_query_leads_to(admin):
    bug = {"key": "bug_pattern:b", "summary": "deadlock"}
    write(admin, link("- REPRODUCES service:a", subject=bug, valid_from=MAR, confidence=0.1))
    older = (
        link("bug_pattern:b REPRODUCES service:a", evidence=f"run:{n}", valid_from=JAN)
        for n in range(30)
    )
    write(admin, *older, *(link(f"bug_pattern:n{n} REPRODUCES service:a") for n in range(60)))
    asked = {"scope": {"service": "a"}, "query": "deadlock", "since": MAR}
    [item] = admin.read(view="prior_occurrences", **asked).items
    assert item.entity_key == "bug_pattern:b"
