"""Reads that go from entity to entity: where they stop, and what they then still show."""

from itertools import pairwise

import pytest

from claimgraph import UsageError
from tests.bases import install, node
from tests.kernel.spy import watched
from tests.payloads import FAR, JAN, JUN, MAR, event, fields, link, merge, state, upsert, write

A = {"service": "a"}


def chain(names, **told):
    pairs = pairwise(names)
    return [link(f"service:{one} DEPENDS_ON service:{other}", **told) for one, other in pairs]


def walk(pot, **asked):
    found = pot.read(view="service_neighborhood", scope=A, **asked)
    return " ".join(item.entity_key.partition(":")[2] for item in found.items), found.truncated


def test_a_walk_is_truncated_only_if_the_limit_may_hide_something(admin):
    state(admin, *chain("abcd"))
    assert walk(admin, limit=2) == ("b c", False)
    assert walk(admin, limit=1) == ("b", True)
    assert walk(admin, limit=3, depth=4) == ("b c d", False)
    assert walk(admin, limit=2, depth=4) == ("b c", True)


def test_a_walk_follows_its_direction_and_counts_a_relation_once(admin):
    state(admin, *chain("zabc"), *chain("ca"))
    assert walk(admin, direction="out") == ("b c", False)
    assert walk(admin, direction="in", depth=1) == ("c z", False)
    found = admin.read(view="service_neighborhood", scope=A, depth=4, dedupe="none")
    assert len({item.claim.claim_key for item in found.items}) == len(found.items) == 4


@pytest.mark.parametrize("only", [{"query": "quokka"}, {"source_ref": "far.md"}], ids=str)
def test_a_filter_bars_no_way_but_the_depth_does(admin, only):
    state(admin, *chain("abc"), *chain("cd", description="quokka", evidence=["far.md"]))
    assert walk(admin, depth=3, **only) == ("d", False)
    assert walk(admin, depth=2, **only) == ("", False)


@pytest.mark.parametrize(
    "ends", ["service:n0 DEPENDS_ON service:x", "service:x DEPENDS_ON service:n0"]
)
def test_a_match_behind_the_oldest_neighbour_of_a_hub_is_found(admin, ends):
    state(admin, link(ends, evidence=["far.md"]))
    state(admin, *(link(f"service:a DEPENDS_ON service:n{n}") for n in range(210)))
    assert walk(admin, source_ref="far.md") == ("x", False)
    assert walk(admin, source_ref="far.md", depth=3) == ("x", True)


def test_a_walk_goes_on_under_each_key_of_a_merged_entity(admin):
    state(admin, *chain("ab"), *chain("oc"))
    write(admin, merge("service:o", "service:b"))
    assert walk(admin) == ("b c", False)


def test_an_item_that_was_merged_has_the_ties_of_both_keys(admin):
    state(admin, *(link(f"feature:{n} IMPLEMENTED_IN service:a", evidence=[n]) for n in "xyz"))
    write(admin, merge("feature:x", "feature:y"))
    found = admin.read(view="feature_context", scope=A, limit=2)
    assert {item.entity_key: sorted(item.source_refs) for item in found.items} == (
        {"feature:y": ["x", "y"], "feature:z": ["z"]}
    )
    assert not found.truncated


def test_what_two_fixes_share_is_shown_once_and_only_with_their_bug(admin):
    state(admin, *(link(f"bug_pattern:{name} REPRODUCES service:a") for name in "bc"))
    state(admin, *(link("fix:f RESOLVED bug_pattern:b", evidence=[ref]) for ref in "12"))
    state(admin, link("person:p VERIFIED fix:f"))
    found = admin.read(view="prior_occurrences", scope=A, relations="full").items
    counts = {item.entity_key: [one.claim_count for one in item.relations] for item in found}
    assert counts == {"bug_pattern:b": [1, 2, 1], "bug_pattern:c": [1]}


def test_an_item_is_ranked_by_the_sources_that_are_found_for_it_last(admin):
    def bug(name, **told):
        return link(f"bug_pattern:{name} REPRODUCES service:a", **told)

    state(admin, *(bug("often", evidence=[str(n)], valid_from=JAN) for n in range(3)))
    state(admin, *(bug(f"n{n}", valid_from=MAR) for n in range(9)), bug("often"))
    [item] = admin.read(view="prior_occurrences", scope=A, limit=1, detail="full").items
    assert (item.entity_key, item.breakdown["corroboration"]) == ("bug_pattern:often", 0.8)


def test_an_event_is_told_by_a_confirmed_claim_and_then_by_what_it_touched(admin, writer):
    def told():
        [one] = admin.read(view="timeline", scope=A).events
        return fields(one, "predicate standing")

    state(writer, link("activity:e MENTIONS service:a", evidence=["1"]))
    state(writer, link("activity:e TOUCHED service:a"))
    assert told() == ("TOUCHED", "unconfirmed")
    state(admin, link("activity:e MENTIONS service:a", evidence=["2"]))
    assert told() == ("MENTIONS", "confirmed")


@pytest.mark.parametrize(("dedupe", "count"), [("auto", 1), ("activity", 1), ("none", 2)])
def test_an_event_with_two_targets_is_one_result_unless_claims_are_asked_for(admin, dedupe, count):
    state(admin, event("Shipped", "service:a", "service:b"))
    assert admin.read(view="timeline", dedupe=dedupe).event_count == count


def test_the_raw_graph_has_an_item_for_each_claim_unless_entities_are_asked_for(admin):
    state(admin, link("service:a USES datastore:new", valid_from=MAR, confidence=0.1))
    state(admin, link("service:a USES datastore:old", valid_from=JAN))

    def targets(**asked):
        return [one.claim.object_key for one in admin.read(view="inspection_slice", **asked).items]

    assert targets() == ["datastore:new", "datastore:old"]
    assert targets(dedupe="activity") == ["datastore:old"]


def test_a_window_reaches_back_from_the_earlier_of_until_and_as_of(admin):
    state(admin, *(event(at[5:7], "service:a", occurred_at=at) for at in (JAN, MAR, JUN)))

    def months(**asked):
        return [one.fact for one in admin.read(view="timeline", **asked).events]

    assert months(time_window="9d", until="2026-03-05") == ["03"]
    assert months(time_window="9d", until=FAR, as_of="2026-06-05") == ["06"]
    assert months(time_window="900d", since=MAR) == ["06", "03"]
    for window in ("soon", "900000d"):
        with pytest.raises(UsageError, match=r"^time_window: "):
            months(time_window=window)


def test_a_neighborhood_goes_ten_steps_at_most(admin):
    state(admin, *chain("abcdefghijkl"))
    assert admin.neighborhood("service:a", depth=10).relation_count == 10
    with pytest.raises(UsageError, match=r"^depth: "):
        admin.neighborhood("service:a", depth=11)


def test_a_cut_neighborhood_has_the_nearest_relations_with_all_their_sources(admin):
    state(admin, *chain("ac", evidence=["old"], valid_from=JAN))
    state(admin, *chain("abd", valid_from=MAR), *chain("ac", evidence=["new"]))
    found = admin.neighborhood("service:a", limit=1)
    assert (found.relations[0].source_refs, found.truncated) == (("new", "old"), True)
    for limit, ends in (2, "bc"), (3, "bcd"):
        found = admin.neighborhood("service:a", limit=limit)
        assert sorted(one.to_key[-1] for one in found.relations) == list(ends)
        assert found.truncated == (limit == 2)


def test_a_trees_limit_is_shared_by_the_parents_of_a_level(admin):
    leaves = (node(f"ex:{top}{n}", f"ex:{top}") for top in "abc" for n in "12")
    install(admin, *(node(f"ex:{top}") for top in "abc"), *leaves)

    def listed(limit):
        tree = admin.tree(limit=limit)
        return " ".join(one.key[3:] + "+" * one.has_more for one in tree.nodes), tree.truncated

    assert listed(5) == ("a a1 a2 b+ c+", True)
    assert listed(6) == ("a a1 a2 b+ b1 c+", True)
    assert listed(9) == ("a a1 a2 b b1 b2 c c1 c2", False)
    assert [one.depth for one in admin.tree().nodes[:2]] == [1, 2]
    assert [one.depth for one in admin.tree("ex:a").nodes] == [0, 1, 1]


def test_the_copy_of_a_graph_has_no_loop_for_a_merge_and_no_claim_that_is_to_come(admin):
    state(admin, *chain("ab"), *chain("bc", valid_from=FAR), upsert("team:t"))
    write(admin, merge("service:a", "service:b"))
    graph = admin.to_networkx()
    assert (sorted(graph), list(graph.edges)) == (["service:b", "service:c", "team:t"], [])


def test_further_sources_of_the_last_result_do_not_make_a_read_truncated(admin):
    touches = (link(f"activity:{e} TOUCHED service:a", evidence=[n]) for e in "ef" for n in "123")
    state(admin, *touches, *chain("ab"))
    for limit in (1, 2):
        found = admin.read(view="timeline", scope=A, limit=limit)
        assert (found.event_count, found.truncated) == (limit, limit == 1)


def test_a_relation_that_nobody_confirmed_is_a_warning(admin, writer):
    [key] = state(writer, *chain("ab")).claim_keys
    issue = admin.read(view="service_neighborhood", scope=A).quality.issues[-1]
    assert fields(issue, "code severity refs") == ("unconfirmed", "warning", (key,))


def test_an_item_that_the_scope_points_to_has_its_old_sources_in_a_cut_view(admin):
    def provides(name, **told):
        return link(f"service:a PROVIDES feature:{name}", **told)

    state(admin, provides("f", evidence=["old"], valid_from=JAN))
    state(admin, *(provides(n, valid_from=MAR) for n in range(9)), provides("f", evidence=["new"]))
    [item] = admin.read(view="feature_context", scope=A, limit=1).items
    assert item.source_refs == ("new", "old")


def test_a_neighborhood_that_is_cut_off_reads_no_further_level():
    pot, spy = watched()
    state(pot, *(link(f"service:a DEPENDS_ON service:s{n}") for n in range(3)))
    trips = []
    for depth in (1, 3):
        spy.trips = 0
        assert pot.neighborhood("service:a", depth=depth, limit=2).truncated
        trips.append(spy.trips)
    assert trips[0] == trips[1]


def test_a_walk_through_a_hub_is_truncated_if_the_matches_ahead_are_too_many_to_try(admin):
    state(
        admin, link("service:old DEPENDS_ON service:x", evidence=["far.md"]), *chain(["a", "old"])
    )
    state(admin, *(link(f"service:a DEPENDS_ON service:n{n}") for n in range(210)))
    apart = (link(f"service:p{n} USES datastore:q{n}", evidence=["far.md"]) for n in range(210))
    state(admin, *apart)
    assert walk(admin, source_ref="far.md")[1]


def test_a_view_of_the_past_matches_the_words_of_then_among_many_items(admin):
    def decided(n):
        subject = {"key": f"decision:d{n}", "summary": "Use floats" if n == 0 else "Use tabs"}
        return link("- DECIDED repo:shop", subject=subject)

    then = state(admin, *map(decided, range(120))).snapshot_id
    write(admin, upsert("decision:d0", summary="Use cents"))
    asked = {"view": "active_decisions", "query": "floats"}
    assert [item.summary for item in admin.read(**asked, known_at=then).items] == ["Use floats"]
    assert admin.read(**asked).items == ()


def test_the_oldest_matches_of_a_source_do_not_pass_for_the_latest_events(admin):
    def told(name, day, **more):
        return event(name, "service:a", occurred_at=f"2026-{day}T00:00:00Z", **more)

    state(admin, told("latest", "05-01", evidence=["log"]))
    state(admin, *(told(f"early {n}", "01-01", evidence=["log"]) for n in range(20)))
    state(admin, *(told(f"other {n}", "06-01") for n in range(60)))
    [first] = admin.read(view="timeline", scope=A, source_ref="log", limit=1).events
    assert first.fact == "latest"


def test_a_filter_that_a_view_lacks_is_named_with_those_that_it_takes(admin):
    result = admin.read(view="inspection_slice", source_ref="log", query="till")
    [lacking] = result.unsupported
    assert fields(lacking, "name reason detail") == (
        ("query", "unsupported_filter", "admin.inspection_slice takes: source_ref")
    )


def test_a_walk_that_the_limit_stops_short_of_its_depth_is_truncated_by_what_lies_beyond(admin):
    state(admin, *chain("ab"), *chain("oc"), *chain("ao"), *chain("cd"))
    write(admin, merge("service:o", "service:b"))
    assert walk(admin, limit=1) == ("b", True)


def test_a_query_that_an_item_holds_whole_is_no_partial_match(admin):
    state(admin, link("decision:d DECIDED repo:shop", description="Keep money in cents"))

    def is_partial(query, **asked):
        result = admin.read(view="active_decisions", query=query, **asked)
        assert result.items
        return "partial_match" in [issue.code for issue in result.quality.issues]

    assert is_partial("money floats")
    assert not is_partial("money cents")
    assert not is_partial("money floats", query_threshold=0.5)
