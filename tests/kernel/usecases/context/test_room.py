"""How a reply's limit and budget are shared out, and what a query looks past."""

from math import ceil

import pytest

from claimgraph import UsageError
from claimgraph.results import context_markdown
from tests.kernel.usecases.context.test_order import FILE, names, rule
from tests.payloads import JAN, MAR, event, link, state, upsert

SHOP = {"repo": "shop"}
LONG = {"summary": "word " * 80, "description": "more " * 80}


def tokens(items):
    return sum(len(context_markdown([item]).split("\n\n")[1]) / 3.5 for item in items)


def decision(name, place="repo:shop", **told):
    return link(f"- DECIDED {place}", subject={"key": f"decision:{name}", **told})


def test_the_best_matches_have_up_to_half_of_the_budget_beside_hard_rules(admin):
    state(admin, *(rule(f"r{n}", strength="hard") for n in range(12)))
    state(admin, *(upsert(f"document:n{n}", summary="zebra " + "word " * 28) for n in range(3)))
    found = admin.context("zebra", paths=FILE, budget=330)
    assert len(names(found, "note")) == 2
    assert tokens(item for item in found.items if item.kind == "note") <= 330 / 2


def test_the_hard_rules_that_a_question_is_not_about_have_a_quarter_of_the_budget(admin):
    state(admin, *(rule(f"r{n:02}", strength="hard") for n in range(30)))
    state(admin, upsert("document:answer", summary="zebra"))
    found = admin.context("zebra", scope=SHOP, limit=200, budget=1500)
    assert 1500 / 5 < tokens(item for item in found.items if item.kind == "rule") <= 1500 / 4


@pytest.mark.parametrize(("limit", "rest"), [(4, ["d"]), (5, ["aside", "d"])])
def test_a_rule_that_a_question_is_not_about_never_takes_the_last_place(admin, limit, rest):
    asked = (rule(f"r{n}", strength="hard", summary="zebra") for n in range(3))
    state(admin, *asked, rule("aside", strength="hard"), decision("d"))
    assert names(admin.context("zebra", scope=SHOP, limit=limit))[3:] == rest


def test_hard_rules_come_before_the_weak_matches_of_a_question_with_no_answer(admin):
    state(admin, rule("hard", strength="hard"), upsert("document:weak", description="a zebra"))
    assert names(admin.context("zebra quokka emu", scope=SHOP)) == ["hard", "weak"]


def test_a_hard_rule_that_a_question_barely_matches_follows_its_answer_once(admin):
    state(admin, rule("barely", strength="hard", description="a zebrafish"), rule("soft"))
    state(admin, upsert("document:answer", summary="zebra okapi"))
    found = admin.context("zebra okapi", scope=SHOP, limit=3)
    assert (names(found), found.left_out) == (["answer", "barely", "soft"], {})


def test_a_query_with_a_service_is_no_question_and_gets_the_hard_rules_first(admin):
    state(admin, rule("hard", "service:till", "hard"), upsert("document:answer", summary="zebra"))
    assert names(admin.context("zebra", scope={"service": "till"})) == ["hard", "answer"]


@pytest.mark.parametrize(("count", "given"), [(4, ["short"]), (5, [])])
def test_a_short_item_is_sought_behind_only_a_few_that_do_not_fit(admin, count, given):
    state(admin, decision("short"))
    state(admin, *(decision(f"d{n}", **LONG) for n in range(count)))
    assert names(admin.context(paths=FILE, budget=130)) == given


def test_a_short_unconfirmed_rule_may_take_the_place_of_a_long_unconfirmed_one(admin, writer):
    state(writer, rule("short"))
    state(writer, rule("long", **LONG))
    assert names(admin.context(paths=FILE, budget=130)) == ["short"]


@pytest.mark.parametrize(("stated", "kind"), [(rule, "rule"), (decision, "decision")])
def test_every_rule_and_decision_of_the_place_is_counted(admin, stated, kind):
    state(admin, *(stated(f"n{n}") for n in range(35)))
    assert admin.context(paths=FILE, limit=1).left_out == {kind: 34}


def test_many_commits_do_not_crowd_out_a_note_that_matches_less_well(admin):
    state(admin, upsert("document:note", description="a zebra " + "word " * 50))
    state(admin, *(event(f"zebra {n}", "repo:shop") for n in range(8)))
    found = admin.context("zebra", limit=5)
    assert [item.kind for item in found.items] == ["change"] * 3 + ["note"]


def test_a_query_fills_its_limit_when_most_of_the_best_have_lapsed(admin):
    gone = {"lifecycle_state": "rejected"}
    state(admin, *(upsert(f"decision:d{n}", summary="zebra", properties=gone) for n in range(3)))
    state(admin, *(upsert(f"decision:kept{n}", description="a zebra") for n in range(6)))
    found = admin.context("zebra", limit=4)
    assert (len(found.items), found.left_out) == (4, {})


def test_a_query_of_the_past_finds_what_was_known_in_its_words_of_then(admin, clock):
    state(admin, upsert("document:d", summary="A zebra"))
    clock.move(days=1)
    then = clock.now
    clock.move(days=1)
    admin.mutate(
        [upsert("document:d", summary="One zebra"), upsert("document:later", summary="zebra")],
        allow_review_required=True,
        approved_by="ana",
    )
    found = admin.context("zebra", known_at=then)
    assert [item.text for item in found.items] == ["Note: A zebra"]
    assert admin.context("zebra", as_of=MAR).as_of == "2026-03-01T00:00:00.000000Z"
    assert {item.text for item in admin.context("zebra").items} == {
        "Note: One zebra",
        "Note: zebra",
    }


def test_the_words_of_a_rules_claim_or_of_an_ended_one_do_not_bring_a_service(admin):
    state(admin, rule("r", "service:till") | {"description": "zebra"})
    ended = {"description": "zebra", "valid_from": JAN, "valid_until": MAR}
    state(admin, link("service:web USES datastore:d", **ended))
    assert names(admin.context("zebra")) == ["r"]
    assert sorted(names(admin.context("zebra", as_of=JAN))) == ["d", "web"]


@pytest.mark.parametrize(
    ("also", "scope", "is_found"),
    [
        ("dependency:lib", SHOP, False),
        ("datastore:pg", SHOP | {"datastore": "pg"}, True),
        ("service:lost", SHOP, True),
        ("code:docs", SHOP, True),
        ("repo:wiki", {"service": "lost"}, True),
    ],
)
def test_a_decision_of_another_place_is_found_if_it_may_also_bear_on_this_one(
    admin, also, scope, is_found
):
    state(admin, upsert("repo:shop"), upsert("service:lost"))
    state(admin, link("service:blog DEFINED_IN repo:blog"), decision("zebra", "service:blog"))
    state(admin, link(f"decision:zebra AFFECTS {also}"))
    matches = [item.match for item in admin.context("zebra", scope=scope).items]
    assert matches == ["strong"] * is_found


@pytest.mark.parametrize(
    ("asked", "start"),
    [
        ({"query": "a" * 1_000_001}, "query: "),
        ({"paths": ["a"] * 101}, "paths: "),
        ({"budget": 0}, "budget: "),
        ({"scope": {"servce": "a"}}, "unknown scope key 'servce'; did you mean 'service'"),
    ],
    ids=["query", "paths", "budget", "scope"],
)
def test_a_refusal_starts_with_the_argument(admin, asked, start):
    with pytest.raises(UsageError, match=f"^{start}"):
        admin.context(**asked)


@pytest.mark.parametrize("strength", ["hard", "soft"])
@pytest.mark.parametrize("size", range(1, 5))
def test_an_item_is_given_once_the_budget_holds_it_and_the_notes(admin, strength, size):
    state(admin, rule("r", strength=strength, summary="x" * size))
    preamble, entry = admin.context(paths=FILE).text.split("\n\n")
    notes = admin.context(paths=FILE, budget=1).text
    least = sum(ceil(len(f"{part}\n") / 3.5) for part in (f"{preamble}\n\n\n{notes}", entry))
    assert [len(admin.context(paths=FILE, budget=n).items) for n in (least - 1, least)] == [0, 1]


def test_a_rule_for_a_part_of_a_folder_follows_an_older_one_for_the_repository(admin):
    state(admin, rule("whole"))
    state(admin, rule("part", path=FILE))
    assert names(admin.context(paths="src/")) == ["whole", "part"]


def test_a_query_looks_further_if_a_third_of_the_best_stand(admin):
    gone = {"lifecycle_state": "rejected"}
    state(admin, *(upsert(f"decision:d{n}", summary="zebra", properties=gone) for n in range(4)))
    state(admin, *(upsert(f"decision:kept{n}", description="a zebra") for n in range(6)))
    assert len(admin.context("zebra", limit=6).items) == 6


def test_a_scope_does_not_bar_a_decision_that_is_only_about_a_library(admin):
    state(admin, upsert("repo:shop"), link("decision:zebra AFFECTS dependency:lib"))
    assert names(admin.context("zebra", scope=SHOP)) == ["zebra"]


def test_decisions_bugs_and_notes_get_room_one_at_a_time(admin):
    for n in range(3):
        bug, note = f"bug_pattern:b{n} REPRODUCES", f"document:n{n} RELATED_TO"
        state(admin, decision(f"d{n}"), link(f"{bug} repo:shop"), link(f"{note} repo:shop"))
    state(admin, decision("newer"), decision("newest"))
    kinds = sorted(item.kind for item in admin.context(paths=FILE, limit=3).items)
    assert kinds == ["bug", "decision", "note"]


def test_a_match_of_the_repository_leads_a_barely_better_one_of_elsewhere(admin):
    state(admin, decision("own", "repo:demo", summary="zebra crossing"))
    state(admin, decision("other", "service:blog", summary="zebra"))
    found = admin.context("zebra", paths=FILE)
    assert names(found) == ["own", "other"] and found.items[0].score < found.items[1].score


def test_the_pots_own_repository_is_of_the_place_beside_its_only_other(admin):
    state(admin, rule("own", "repo:demo"), rule("other", "repo:shop"))
    for asked in {}, {"paths": FILE}:
        found = admin.context(**asked)
        assert (sorted(names(found)), found.warnings) == (["other", "own"], ())


def test_an_observation_is_a_note_only_where_it_is_tied_to_something(admin):
    state(admin, upsert("observation:zebra"), upsert("document:zebra"))
    assert [item.entity_key for item in admin.context("zebra").items] == ["document:zebra"]


def test_the_pots_own_repository_is_not_another_that_a_service_might_be_of(admin):
    state(admin, upsert("repo:shop"), upsert("repo:demo"), decision("zebra", "service:lost"))
    assert admin.context("zebra", scope=SHOP).warnings == ()
    assert admin.context(scope=SHOP).mode == "words"


def test_the_hard_rules_that_a_question_is_not_about_come_the_newest_first(admin):
    state(admin, decision("cents", summary="Keep money in cents"))
    for name, place in zip("abcd", ["repo:shop", "repo:demo"] * 2, strict=True):
        state(admin, rule(name, place, "hard"))
    assert names(admin.context("money in cents", scope=SHOP)) == ["cents", "d", "c", "b", "a"]
