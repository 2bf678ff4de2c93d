"""Replies stay small whatever the pot holds, and pages leave nothing out."""

from itertools import chain

import pytest

from tests.payloads import link, patch, upsert, write

COUNT = 70


@pytest.fixture
def hub(pot):
    def bug(n):
        # Confidence makes the ranking differ from the order of writing.
        triple = f"bug_pattern:bug-{n} REPRODUCES service:hub"
        return link(triple, description=f"timeout {n}", confidence=(n * 37 % 100 + 1) / 300)

    write(pot, *map(bug, range(COUNT)))


@pytest.mark.parametrize(
    ("tool", "rows", "name", "arguments"),
    [
        ("search_entities", "entities", "key", {"query": "timeout", "type": "BugPattern"}),
        ("read", "items", "entity_key", {"view": "prior_occurrences", "query": "timeout"}),
        ("neighborhood", "relations", "from", {"entity": "service:hub", "limit": 7}),
        ("history", "entries", "claim_key", {"entity": "service:hub"}),
        ("quality", "findings", "summary", {"report": "low-confidence", "limit": 30}),
    ],
)
def test_pages_give_each_row_once(agent, hub, tool, rows, name, arguments):
    pages = agent.pages(tool, rows, **arguments)
    found = [row[name] for row in chain(*pages) if name in row]
    assert len(pages) > 2
    assert len(found) == len(set(found)) == COUNT


def test_the_inbox_comes_in_pages(agent, pot):
    for n in range(25):
        pot.inbox_add(f"lead {n}")
    pages = agent.pages("inbox", "items")
    assert [item["summary"] for item in chain(*pages)] == [f"lead {n}" for n in range(25)][::-1]
    assert list(map(len, pages)) == [20, 5]


def test_long_rows_make_short_pages_and_stay_whole(agent, pot):
    text = "é" * 2000
    write(pot, *(link(f"service:a DEPENDS_ON service:b{n}", description=text) for n in range(9)))
    pages = agent.pages("neighborhood", "relations", entity="service:a")
    assert len(pages) > 2
    assert [relation["fact"] for relation in chain(*pages)] == [text] * 9


def test_one_huge_row_is_cut_and_says_so(agent, pot):
    wide = {f"field {n}": list(range(200)) for n in range(300)}
    write(pot, upsert("service:a", description="word " * 50_000))
    write(pot, upsert("service:b", properties=wide))
    text = agent("neighborhood", entity="service:a")["entity"]["properties"]["description"]
    assert text.endswith("... [238000 more characters]")
    cut = agent("neighborhood", entity="service:b")["entity"]["properties"]
    assert (cut["..."], cut["field 0"][-1]) == ("[280 more]", "... [180 more]")


def test_a_large_plan_shows_what_it_overwrites_first(agent, pot):
    write(pot, upsert("service:a", name="A"))
    operations = [*(upsert(f"service:s{n}") for n in range(300)), patch("service:a", name="B")]
    plan = agent("propose", operations=operations)
    assert plan["effects"][0]["changes"] == [{"field": "name", "before": "A", "after": "B"}]
    assert (len(plan["effects"]), plan["effects_omitted"]) == (20, 281)


def test_all_the_effects_of_a_plan_come_in_pages(agent, pot):
    def paged(**more):
        pages = agent.pages("history", "effects", effects_of=plan_id, **more)
        return len(pages), [effect["key"] for effect in chain(*pages)]

    keys = [f"service:{'long' * 100}-{n}" for n in range(45)]
    plan_id = agent("propose", operations=list(map(upsert, keys)))["plan_id"]
    assert paged() == (3, keys)
    assert paged(limit=100) == (2, keys)
    agent("commit", plan_id=plan_id)
    pot.erase(keys.pop(3), confirm=True)
    assert paged() == (3, keys)
    assert agent.error("history", effects_of="mutation-plan:0")["code"] == "not_found"
    assert "entity" in agent.error("history", effects_of=plan_id, entity=keys[0])["message"]


def test_a_large_ontology_comes_in_pages(agent, pot, request):
    request.addfinalizer(lambda: pot.apply_ontology({}))  # a reset keeps it
    about = "A kind of thing that this project has. " * 4
    added = {f"Kind{n}": {"subgraph": "features", "description": about} for n in range(120)}
    assert pot.apply_ontology({"entity_types": added}).ok
    pages = agent.pages("catalog", "entity_types")
    assert len(pages) > 1
    assert [kind["label"] for kind in chain(*pages)] == [
        kind.label for kind in pot.catalog().entity_types
    ]
