"""The catalog and the descriptions say what reads and writes then do."""

import shlex

import pytest

from claimgraph import UsageError
from tests.payloads import fields


def test_a_views_command_gives_what_it_needs_and_its_listing_agrees_with_a_read(admin):
    for view in admin.catalog().views:
        program, group, command, *flags = shlex.split(view.next_read)
        assert (program, group, command) == ("claimgraph", "graph", "read")
        asked = dict(zip((flag[2:] for flag in flags[::2]), flags[1::2], strict=True))
        assert ("scope" in asked) == bool(view.required_any_scope)
        if "scope" in asked:
            assert asked["scope"] == "service:NAME"
            asked["scope"] = {"service": "a"}
        found = admin.read(**asked)
        assert fields(found, "view read_shape inline_relations unsupported") == (
            (view.name, view.result_shape, view.inline_relations, ())
        )
        assert (view.supported_filters, view.purpose) == (view.inputs, view.description)


def test_a_record_type_lists_just_the_fields_that_it_cannot_do_without(admin):
    for kind in admin.catalog().record_types:
        if kind.required_fields:
            with pytest.raises(UsageError, match=f"^{', '.join(kind.required_fields)}: "):
                admin.record(kind.name, "A summary")
        else:
            assert admin.record(kind.name, "A summary").ok


def test_rarer_words_of_a_task_count_for_more(admin):
    ranking = admin.catalog(task="the crashes before you trace it").task_ranking
    assert [one.rank for one in ranking] == list(range(1, 10))
    first, second, *_ = ranking
    sharing = sum("before" in one.matched_terms for one in ranking)
    assert fields(first, "view subgraph matched_terms score") == (
        *("debugging.prior_occurrences", "debugging"),
        *(("crashes", "before"), round(1 + 1 / sharing, 3)),
    )
    assert fields(second, "view score") == ("recent_changes.timeline", 1)
    assert admin.catalog(task="x").task == "x" and admin.catalog().task_ranking == ()


def test_a_description_has_examples_only_on_request_and_one_for_each_predicate(admin):
    catalog = admin.catalog()
    for name in catalog.subgraphs:
        plain, full = admin.describe(name), admin.describe(name, examples=True).subgraph
        assert (plain.contract_kind, plain.subgraph.examples) == ("subgraph", ())
        shown = [one["predicate"] for one in full.examples if "predicate" in one]
        own = {one.name for one in full.relation_types if one.subgraph == name}
        assert own <= set(shown) and full.when_to_use
        assert set(full.template_kinds) <= set(catalog.template_kinds)
    assert "authoritative_fact, source_observation." in full.source_authority_rules[0]


def test_a_view_may_be_named_with_its_subgraph(admin):
    for name in ("timeline", "recent_changes.timeline"):
        told = admin.describe("recent_changes", name)
        assert (told.contract_kind, told.subgraph.views) == ("view", (told.view,))


@pytest.mark.parametrize(
    ("call", "what"),
    [
        (lambda pot: pot.catalog(profile="nope"), "profile"),
        (lambda pot: pot.describe("nope"), "subgraph"),
        (lambda pot: pot.describe("admin", "nope"), "view"),
        (lambda pot: pot.read(view="nope"), "view"),
        (lambda pot: pot.quality("nope"), "report"),
        (lambda pot: pot.quality(subgraph="nope"), "subgraph"),
        (lambda pot: pot.history(subgraph="nope"), "subgraph"),
        (lambda pot: pot.history(status="nope"), "status"),
        (lambda pot: pot.plans("nope"), "status"),
        (lambda pot: pot.inbox_list(status="nope"), "status"),
        (lambda pot: pot.inbox_list(subgraph="nope"), "subgraph"),
        (lambda pot: pot.inbox_add("a", subgraphs=["nope"]), "subgraph"),
        (lambda pot: pot.neighborhood("team:t", predicate="USES, nope"), "predicate"),
        (lambda pot: pot.audit_log(outcome="nope"), "outcome"),
        (lambda pot: pot.record("note", "a", scope={"nope": "a"}), "scope key"),
    ],
)
def test_an_unknown_name_is_refused_with_what_it_should_have_named(admin, call, what):
    with pytest.raises(UsageError, match=f"^unknown {what} 'nope'"):
        call(admin)


def test_what_the_catalog_says_of_the_declarations_that_potpie_lacks(admin):
    shown = admin.ontology()
    types = {kind.label: kind for kind in shown.entity_types}
    predicates = {one.name: one for one in shown.predicates}
    assert fields(types["Node"], "category identity public fact_family") == (
        ("generic", "external_id", False, "evidence")
    )
    for new, like in {
        "CODE_OWNED_BY": "OWNED_BY",
        "LOCATED_IN": "DEFINED_IN",
        "PUBLISHES": "USES",
        "CONSUMES": "USES",
    }.items():
        assert fields(predicates[new], "category public") == (predicates[like].category, True)


def test_a_view_takes_the_filters_that_the_manual_lists(admin):
    place = {"scope", "service", "repo", "anchor_entity_key", "path", "file_path"}
    time = {"since", "until", "time_window"}
    walk = {"depth", "direction", "environment", "include_unqualified_environment"}
    expected = {
        "prior_occurrences": place | time,
        "timeline": place | time,
        "service_neighborhood": {"service", "anchor_entity_key"} | walk,
        "preferences_for_scope": place | {"language", "framework", "audience"},
        "inspection_slice": set(),
    }
    for view in admin.catalog().views:
        query = set() if view.view in ("ownership_by_path", "inspection_slice") else {"query"}
        assert set(view.inputs) == expected.get(view.view, place) | query | {"source_ref"}


def test_an_example_shows_one_pair_and_a_template_describes_an_entity_once(admin):
    examples = admin.describe("admin", examples=True).subgraph.examples
    assert [one["predicate"] for one in examples] == ["RELATED_TO"]
    _, again = admin.mutation_template("decision").template["operations"]
    assert again["subject"]["properties"] == {"lifecycle_state": "accepted"}


def test_a_task_may_name_a_relation_that_a_view_shows(admin):
    [first, *_] = admin.catalog(task="reproduces").task_ranking
    assert (first.view, first.matched_terms) == ("debugging.prior_occurrences", ("reproduces",))
