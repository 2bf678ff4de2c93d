"""What `facts`, `neighborhood`, `tree` and the copy of the graph show of one entity."""

import pytest

from tests.bases import install, node
from tests.payloads import JAN, MAR, fields, link, merge, state, upsert, write


@pytest.mark.parametrize(
    ("key", "told", "name"),
    [
        ("team:t", {"display_name": "D", "title": "T"}, "D"),
        ("team:t", {"name": " ", "title": "T"}, "T"),
        ("team:t", {"summary": "S"}, None),
        ("team:a-b-c-d-e", {"summary": "S"}, None),
        ("team:a-b-c-d-e-f", {"summary": "S"}, "S"),
        ("team:0123456789ab", {"value": "V"}, "V"),
    ],
)
def test_an_entity_is_called_by_its_name_or_else_by_what_its_key_stands_for(admin, key, told, name):
    state(admin, upsert(key, properties=told), link(f"person:p MEMBER_OF {key}"))
    [fact] = admin.facts("person:p").groups[0].facts
    assert (admin.facts(key).name, fact.other, fact.other_name) == (name, key, name)


@pytest.mark.parametrize(
    ("written", "relation"),
    [
        ("ownedBy", "owned by"),
        ("https://example.org/terms#partOf", "part of"),
        ("ex:", "ex:"),
        ("_ ", "related to"),
        (7, "related to"),
    ],
)
def test_a_generic_relation_goes_by_its_own_name(admin, written, relation):
    state(admin, link("team:a RELATED_TO team:b", extra={"original_edge_type": written}))
    assert [group.relation for group in admin.facts("team:a").groups] == [relation]


@pytest.mark.parametrize(("size", "end"), [(320, "aa"), (321, "a...")])
def test_a_summary_is_one_line_of_320_characters(admin, size, end):
    state(admin, upsert("team:t", description="b\n " + "a" * (size - 2)))
    assert admin.why("team:t").entity.summary == "b " + "a" * 316 + end


@pytest.mark.parametrize("past", [False, True])
def test_a_group_is_paged_by_end_and_then_by_start_whether_counted_or_read(admin, past):
    times = [
        {"valid_from": MAR},
        {"valid_from": JAN},
        {"valid_from": JAN, "valid_until": "2031-01-01"},
        {"valid_from": MAR, "valid_until": "2030-01-01"},
    ]
    done = state(admin, *(link(f"service:a USES datastore:d{n}", **t) for n, t in enumerate(times)))
    state(admin, link("service:a USES datastore:later", valid_from="2029-01-01"))
    asked = {"relation": "USES", "direction": "out", "known_at": done.snapshot_id if past else None}
    for limit in range(1, 5):
        pages = [*admin.facts("service:a", limit=limit, **asked).groups]
        while pages[-1].next:
            pages += admin.facts("service:a", limit=limit, after=pages[-1].next, **asked).groups
        assert [fact.other[-1] for page in pages for fact in page.facts] == list("0123")
        assert [page.total for page in pages] == [4] * -(-4 // limit)


def test_a_neighborhood_repeats_its_request_and_shows_each_field_of_an_edge(admin):
    extra = {"n": 1, "truth": "mine", "original_edge_type": "likes"}
    state(
        admin, link("team:a RELATED_TO team:b", evidence=["a.md"], extra=extra, confidence=0.11111)
    )
    found = admin.neighborhood("team:a", predicate="RELATED_TO, USES,", detail="full", depth=3)
    assert fields(found, "predicates depth direction detail node_count relation_count") == (
        (("RELATED_TO", "USES"), 3, "both", "full", 2, 1)
    )
    assert fields(found.relations[0], "score original_edge_types") == (0.0667, ("likes",))
    shown = [found.edges[0].properties[name] for name in ("n", "truth", "fact", "source_refs")]
    assert shown == [1, "agent_claim", "team:a related to team:b", ["a.md"]]
    assert fields(found.entity, "labels parent_id") == (("Entity", "Team"), admin.state().root_id)


def test_a_tree_says_where_its_depth_or_its_limit_cuts(admin):
    install(
        admin,
        node("ex:top", title="Top"),
        node("ex:b", "ex:top", name="B"),
        node("ex:a", "ex:top"),
        node("ex:leaf", "ex:a"),
    )

    def listed(**asked):
        tree = admin.tree("ex:top", **asked)
        return [one.key[3:] + "+" * one.has_more for one in tree.nodes], tree.truncated

    assert listed(depth=1) == (["top", "a+", "b"], False)
    assert listed(limit=2) == (["top", "a+", "b"], True)
    assert listed(limit=3, depth=2) == (["top", "a", "leaf", "b"], False)
    assert [one.name for one in admin.tree().nodes] == ["Top", None, None, "B"]
    assert [one.depth for one in admin.tree("ex:leaf").ancestors] == [-2, -1]


def test_the_copy_of_a_graph_knows_its_pot_and_its_time_and_follows_merges(admin):
    state(admin, link("service:old USES datastore:d", valid_from=JAN), upsert("service:a"))
    write(admin, merge("service:old", "service:a"))
    graph = admin.to_networkx(as_of=MAR)
    assert graph.graph == {"pot": "demo", "as_of": "2026-03-01T00:00:00.000000Z"}
    assert list(graph.edges(data="fact")) == [
        ("service:a", "datastore:d", "service:old uses datastore:d")
    ]
    assert graph.nodes["service:a"]["aliases"] == ["service:old"]


def test_a_generic_claim_with_no_name_of_its_own_adds_none_to_its_relation(admin):
    names = {"a.md": "mentors", "b.md": 7}
    for source, name in names.items():
        told = {"evidence": [source], "extra": {"original_edge_type": name}}
        state(admin, link("team:a RELATED_TO team:b", **told))
    [relation] = admin.neighborhood("team:a").relations
    assert (relation.claim_count, relation.original_edge_types) == (2, ("mentors",))
