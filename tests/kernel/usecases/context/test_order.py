"""Which items a reply has, in what order, and what it says of the rest."""

import pytest

from claimgraph import UsageError
from tests.payloads import event, link, merge, state, upsert, write

FILE = "src/pay/sum.go"


def rule(name, place="repo:shop", strength="soft", path=None, **told):
    extra = {"strength": strength} | ({"code_scope": {"file_path": path}} if path else {})
    subject = {"key": f"policy:{name}", **told}
    return link(f"- POLICY_APPLIES_TO {place}", subject=subject, extra=extra)


def names(result, kind=None):
    return [one.entity_key.partition(":")[2] for one in result.items if kind in (None, one.kind)]


@pytest.fixture
def shop(admin):
    located = link("service:till LOCATED_IN code:shop:src/pay")
    state(admin, located, link("service:till DEFINED_IN repo:shop"))
    return admin


def test_the_place_brings_the_nearest_first(shop):
    rules = [
        rule("file", path=FILE),
        rule("folder", path="src/pay"),
        rule("service", "service:till"),
        rule("repository"),
    ]
    state(shop, *rules)
    assert names(shop.context(paths=FILE)) == ["file", "folder", "service", "repository"]
    assert names(shop.context(paths="src/pay/")) == ["folder", "service", "repository", "file"]
    assert names(shop.context(scope={"path": f" {FILE} "})) == names(shop.context(paths=FILE))


def test_a_rule_that_is_tied_to_code_is_as_near_as_that_code(shop):
    places = {"file": f"code:shop:{FILE}", "folder": "code:shop:src", "service": "service:till"}
    state(shop, *map(rule, places, places.values()), rule("root", "code:shop:/"))
    assert names(shop.context(paths=FILE)) == ["file", "folder", "service", "root"]


def test_among_equally_near_ones_confirmed_then_firmer_then_newer_come_first(shop, writer):
    state(shop, rule("strong", strength="strong"), rule("old"))
    state(shop, rule("new"), link("bug_pattern:sure REPRODUCES repo:shop"))
    state(writer, rule("told", strength="hard"), link("bug_pattern:told-bug REPRODUCES repo:shop"))
    assert names(shop.context(paths=FILE)) == ["strong", "new", "old", "sure", "told", "told-bug"]


def test_confirmed_rules_and_decisions_take_the_earlier_places_of_their_kind(shop, writer):
    state(shop, rule("sure"), link("decision:sure-too DECIDED repo:shop"))
    near = rule("near", "service:till"), link("decision:near-too DECIDED service:till")
    state(writer, *near)
    assert names(shop.context(paths=FILE)) == ["sure", "sure-too", "near", "near-too"]


def test_a_writers_claim_brings_a_confirmed_bug_no_nearer(shop, writer):
    state(shop, link("bug_pattern:wide REPRODUCES repo:shop"), rule("service", "service:till"))
    state(writer, link(f"bug_pattern:wide REPRODUCES code:shop:{FILE}"))
    assert names(shop.context(paths=FILE)) == ["service", "wide"]


def test_hard_rules_come_first_by_match_and_then_by_nearness(shop):
    state(
        shop,
        rule("wide", strength="hard"),
        rule("asked", strength="hard", description="about a zebra"),
        rule("near", "service:till", "hard"),
        upsert("document:zebra", summary="zebra"),
    )
    assert names(shop.context("zebra", paths=FILE)) == ["asked", "near", "wide", "zebra"]


def test_a_hard_rule_for_a_part_of_the_place_binds_only_if_the_query_is_about_it(shop):
    state(shop, rule("part", strength="hard", path=FILE, description="a zebra"), rule("whole"))
    state(shop, upsert("document:zebra", summary="zebra"))
    assert names(shop.context(paths="src/pay/")) == ["whole", "part"]
    assert names(shop.context("zebra", paths="src/pay/")) == ["part", "zebra", "whole"]


def test_the_place_decides_between_like_matches_and_no_others(shop):
    places = {"a": "repo:shop", "b": "service:till", "c": "repo:shop"}
    texts = {"a": "zebra", "b": "zebra", "c": "zebra crossing"}
    state(shop, *(rule(name, places[name], summary=texts[name]) for name in places))
    assert names(shop.context("zebra crossing", paths=FILE)) == ["c", "b", "a"]


def test_surroundings_come_last_and_changes_by_time_alone(shop, writer):
    state(shop, event("old", "service:till", occurred_at="2026-01-01", subject="activity:old"))
    state(shop, link("service:sure DEPENDS_ON service:till"), link("service:till OWNED_BY team:t"))
    state(writer, event("new", "service:till", occurred_at="2026-02-01", subject="activity:new"))
    state(writer, link("service:told DEPENDS_ON service:till"), rule("rule"))
    assert names(shop.context(paths=FILE)) == ["rule", "t", "sure", "told", "new", "old"]


def test_the_repositorys_owner_answers_only_where_nothing_nearer_has_one(shop):
    state(shop, link("repo:shop OWNED_BY team:all"))
    assert names(shop.context(paths=FILE), "owner") == ["all"]
    state(shop, link("service:till OWNED_BY team:pay"))
    assert names(shop.context(paths=FILE), "owner") == ["pay"]
    state(shop, link(f"code:shop:{FILE} CODE_OWNED_BY team:sums"))
    assert sorted(names(shop.context(paths=FILE), "owner")) == ["pay", "sums"]


def test_dependents_consume_what_it_exposes_and_are_not_of_the_place(shop):
    state(
        shop,
        link("service:till EXPOSES api_contract:pay"),
        link("service:app CONSUMES api_contract:pay"),
        link("service:web CONSUMES api_contract:pay"),
        link("service:web LOCATED_IN code:shop:web"),
    )
    assert sorted(names(shop.context(paths=FILE))) == ["app", "web"]
    assert names(shop.context(paths=[FILE, "web/a.ts"])) == ["app"]
    assert sorted(names(shop.context(scope={"api_contract": "pay"}))) == ["app", "web"]


def test_changes_are_those_of_the_code_or_else_of_the_repository(admin):
    touched = {"file": "code:shop:a/b.py", "folder": "code:shop:a", "all": "repo:shop"}
    state(admin, *(event(name, key, subject=f"activity:{name}") for name, key in touched.items()))
    assert names(admin.context(paths="a/b.py")) == ["file"]
    assert sorted(names(admin.context(paths="a/"))) == ["file", "folder"]
    assert names(admin.context()) == ["all"]
    assert names(admin.context(paths="elsewhere.py")) == []


def test_no_kind_that_the_place_alone_brings_crowds_the_reply(shop):
    for n in range(10):
        state(
            shop,
            link(f"bug_pattern:b{n} REPRODUCES service:till"),
            link(f"document:d{n} RELATED_TO service:till"),
            link(f"service:s{n} DEPENDS_ON service:till"),
            event(f"change {n}", "service:till"),
        )
    found = shop.context(paths=FILE, limit=100, budget=9000)
    assert found.left_out == {"bug": 5, "note": 5, "dependent": 2, "change": 7}
    assert found.text.endswith(
        "\n\nLeft out, at least: note 5, bug 5, dependent 2, change 7. "
        "Ask more narrowly, or raise budget or limit."
    )
    assert len(shop.context(paths=FILE).items) == 20


def test_the_kinds_get_room_by_turns(shop):
    for n in range(7):
        decided = link(f"decision:d{n} DECIDED repo:shop")
        state(shop, rule(f"r{n}"), decided, upsert(f"document:n{n}", summary="zebra"))
    kinds = [one.kind for one in shop.context("zebra", paths=FILE, limit=9).items]
    assert [kinds.count(kind) for kind in ("note", "rule", "decision")] == [5, 3, 1]


@pytest.mark.parametrize(("limit", "matches"), [(1, 0), (4, 2), (10, 3)])
def test_the_three_best_matches_have_up_to_half_beside_hard_rules(shop, limit, matches):
    state(shop, *(rule(f"r{n}", strength="hard") for n in range(12)))
    state(shop, *(upsert(f"document:n{n}", summary="zebra") for n in range(5)))
    found = shop.context("zebra", paths=FILE, limit=limit)
    assert (len(names(found, "note")), len(found.items)) == (matches, limit)


def test_nothing_takes_the_room_that_a_hard_rule_lacks(shop):
    state(shop, rule("long", strength="hard", summary="word " * 80, description="more " * 80))
    state(shop, link("document:short RELATED_TO repo:shop"))
    found = shop.context(paths=FILE, budget=130)
    assert (found.items, found.left_out) == ((), {"rule": 1, "note": 1})


def test_a_short_unconfirmed_rule_does_not_take_the_place_of_a_long_confirmed_one(shop, writer):
    state(shop, rule("long", summary="word " * 80, description="more " * 80))
    state(writer, rule("short"), link("document:note RELATED_TO repo:shop"))
    assert names(shop.context(paths=FILE, budget=130)) == ["note"]


def test_the_text_fits_each_budget_and_uses_it(shop):
    state(shop, *(rule(f"r{n}") for n in range(9)))
    for budget in range(90, 130):
        size = len(shop.context(paths=FILE, budget=budget).text.encode())
        assert budget * 3.5 - 80 < size <= budget * 3.5


def test_a_query_gives_the_five_best_weak_matches_and_three_other_things(admin):
    for n in range(7):
        state(admin, upsert(f"document:n{n}", description="zebra " + "word " * 20 * n))
        state(admin, upsert(f"team:t{n}", summary="okapi"))
    assert names(admin.context("zebra quokka emu ibis")) == [f"n{n}" for n in range(5)]
    assert len(admin.context("okapi").items) == 7
    state(admin, upsert("document:okapi"))
    assert len(admin.context("okapi").items) == 1 + 3


ELSEWHERE = {
    "own": "service:till",
    "sibling": "service:web",
    "foreign": "service:blog",
    "homeless": "service:lost",
    "repo": "repo:shop",
    "other-repo": "repo:blog",
    "code": "code:shop:docs",
    "other-code": "code:blog:docs",
}


@pytest.mark.parametrize(
    ("asked", "barred"),
    [
        ({"paths": FILE}, ""),
        ({"scope": {"repo": "shop"}}, "foreign other-repo other-code"),
        ({"scope": {"service": "till"}}, "sibling foreign homeless other-repo other-code"),
        ({"scope": {"service": "lost"}}, "own sibling foreign"),
    ],
)
def test_a_scope_bars_the_bugs_of_other_places_and_a_path_bars_none(shop, asked, barred):
    state(shop, link("service:web DEFINED_IN repo:shop"), link("service:blog DEFINED_IN repo:blog"))
    for name, place in ELSEWHERE.items():
        state(shop, link(f"bug_pattern:{name} REPRODUCES {place}", description="zebra"))
    found = names(shop.context("zebra", **asked), "bug")
    assert set(ELSEWHERE) - set(found) == set(barred.split())


def test_a_query_finds_no_rule_for_another_language(shop):
    go = {"extra": {"code_scope": {"language": "go"}}}
    state(shop, rule("zebra", "service:till") | go)
    assert names(shop.context("zebra", scope={"language": "go"})) == ["zebra"]
    assert names(shop.context("zebra", scope={"language": "c"})) == []


@pytest.mark.parametrize("count", [40, 100])
def test_a_rule_among_many_sources_for_other_paths_is_found(shop, count):
    others = (rule("r", path="docs/**") | {"evidence": [f"s{n}"]} for n in range(count))
    state(shop, rule("r") | {"confidence": 0.1}, *others)
    assert names(shop.context(paths=FILE)) == ["r"]


def test_the_warnings_say_what_could_not_be_placed_or_found(admin):
    def warnings(query=None, **asked):
        return admin.context(query, **asked).warnings

    assert warnings() == ("nothing is known: this pot is empty",)
    state(admin, rule("own", "repo:demo"), *(upsert(f"repo:{name}") for name in "cba"))
    unclear = "the repository is not clear; for its rules, give a scope such as repo:a or repo:b"
    assert warnings(paths="x.py") == (unclear,)
    assert warnings(scope={"repo": "demo", "environment": "prod"}) == ()
    assert warnings(scope={"service": "nope"}) == ("this pot has no service:nope",)
    assert warnings("zebra", scope={"repo": "demo"}) == (
        "nothing is known of the query; the rest bears on the place",
    )
    assert admin.context(scope={"repo": "demo"}).holds == {}


def test_a_miss_counts_the_unmerged_entities_of_the_eight_commonest_types(admin):
    prefixes = "team person service repo feature adapter cluster datastore dependency".split()
    state(admin, *(upsert(f"{p}:n{n}") for at, p in enumerate(prefixes) for n in range(10 - at)))
    write(admin, merge("dependency:n0", "dependency:n1"))
    held = (
        "the pot holds 10 Team, 9 Person, 8 Service, 7 Repository, 6 Feature, 5 Adapter, "
        "4 Cluster, 3 DataStore"
    )
    found = admin.context("zebra")
    assert found.text == (
        f"Nothing is known of this; {held}.\n"
        "It was searched by words alone, so other words may find more."
    )
    assert (found.holds["Dependency"], found.mode, found.places) == (1, "words", ())
    assert admin.context(scope={"repo": "n0"}).warnings == (f"nothing is known of this; {held}",)
    miss = admin.search_entities("zebra").detail
    assert miss == f"nothing matches any word of the query; {held} and more"


def test_the_largest_budget(admin):
    assert admin.context(budget=1_000_000).items == ()
    with pytest.raises(UsageError, match=r"^budget"):
        admin.context(budget=1_000_001)


def test_the_latest_changes_are_found_among_many_of_several_places(shop):
    state(shop, link("activity:new TOUCHED service:till", valid_from="2026-09-01"))
    state(shop, link("activity:newer TOUCHED service:till", valid_from="2026-09-02"))
    for predicate in ("MENTIONS", "TOUCHED"):
        old = (f"activity:{predicate.lower()}{n} {predicate} code:shop:{FILE}" for n in range(14))
        state(shop, *(link(triple, valid_from="2026-01-01") for triple in old))
    assert names(shop.context(paths=FILE))[:2] == ["newer", "new"]


def test_the_newest_thirty_bugs_of_a_place_and_its_twelve_latest_changes_are_found(shop):
    state(shop, *(link(f"bug_pattern:b{n} REPRODUCES service:till") for n in range(31)))
    state(shop, *(link(f"activity:a{n} TOUCHED service:till") for n in range(13)))
    assert shop.context(paths=FILE).left_out == {"bug": 30 - 5, "change": 12 - 3}


def test_a_question_is_answered_before_the_hard_rules_which_have_a_quarter(shop):
    state(shop, *(rule(f"r{n}", strength="hard") for n in range(3)), rule("soft"))
    state(shop, upsert("document:answer", summary="zebra okapi"))
    state(shop, upsert("document:weak", description="a zebrafish"))
    for limit, hard in (11, ["r2", "r1"]), (12, ["r2", "r1", "r0"]):
        found = names(shop.context("zebra okapi", scope={"repo": "shop"}, limit=limit))
        assert found == ["answer", *hard, "weak", *["soft"] * (len(hard) == 3)]


def test_up_to_five_services_of_no_known_repository_are_named(shop):
    bugs = (f"bug_pattern:b{n} REPRODUCES service:s{n}" for n in range(6))
    state(shop, *(link(triple, description="zebra") for triple in bugs))
    assert shop.context("zebra", paths=FILE).warnings == ()
    state(shop, upsert("repo:blog"))
    [warning] = shop.context("zebra", paths=FILE).warnings
    assert f"known for {', '.join(f'service:s{n}' for n in range(5))}, so" in warning


def test_an_item_that_a_query_finds_shows_no_tie_to_another_place(shop):
    state(shop, link("service:blog DEFINED_IN repo:blog"))
    for place, confidence in ("service:till", 0.5), ("service:blog", 1):
        told = {"description": "zebra", "confidence": confidence}
        state(shop, link(f"bug_pattern:b REPRODUCES {place}", **told))
    [bug] = shop.context("zebra", scope={"repo": "shop"}).items
    assert (bug.place, len(bug.claim_keys)) == ("service:till", 1)


def test_what_consumes_where_the_service_publishes_is_a_dependent(shop):
    state(
        shop,
        link("service:till PUBLISHES datastore:paid"),
        link("service:app CONSUMES datastore:paid"),
    )
    assert names(shop.context(paths=FILE), "dependent") == ["app"]


def test_a_rule_for_one_environment_is_not_given_for_another(admin):
    extra = {"code_scope": {"environment": "prod"}}
    state(admin, link("policy:p POLICY_APPLIES_TO repo:shop", extra=extra))
    for environment, given in ("prod", ["p"]), ("staging", []):
        assert names(admin.context(scope={"repo": "shop", "environment": environment})) == given
