"""Exact matches, standing and claims in the order of a search, and what a miss says."""

import pytest

from claimgraph import UsageError
from tests.payloads import JAN, MAR, fields, link, merge, state, upsert, write


def hits(pot, query, names="key", **asked):
    return [fields(hit, names) for hit in pot.search_entities(query, **asked).entities]


def said(triple, text, **more):
    return link(triple, description=text, **more)


def test_exact_matches_go_by_key_then_standing_then_alphabet(admin, writer):
    named = (upsert(f"team:{name}", name="team:z") for name in "bca")
    state(writer, *named, upsert("team:z"))
    state(admin, link("person:p MEMBER_OF team:c"))
    assert hits(admin, "team:z", "key score matched match standing", type="Team") == [
        ("team:z", 1, "key", "strong", "unconfirmed"),
        ("team:c", 0.95, "exact_name", "strong", "confirmed"),
        ("team:a", 0.95, "exact_name", "strong", "unconfirmed"),
        ("team:b", 0.95, "exact_name", "strong", "unconfirmed"),
    ]


def test_an_id_or_the_end_of_a_key_is_an_exact_match(admin):
    state(admin, upsert("team:pay"))
    [hit] = admin.search_entities("pay").entities
    assert fields(hit, "score matched name gone") == (0.95, "exact_name", "pay", False)
    assert hits(admin, hit.id.upper(), "key score matched") == [("team:pay", 1, "key")]
    assert not admin.search_entities(hit.id).partial


@pytest.mark.parametrize("exact", [0, 1, 2, 3])
def test_truncated_counts_exact_matches_and_others_together(admin, exact):
    names = ["Till"] * exact + ["Old till"] * (3 - exact)
    state(admin, *(upsert(f"team:t{n}", name=name) for n, name in enumerate(names)))
    for limit in range(1, 5):
        found = admin.search_entities("till", limit=limit)
        assert (len(found.entities), found.truncated) == (min(limit, 3), limit < 3)


def test_an_exact_name_is_found_behind_namesakes_that_a_filter_drops(admin):
    state(admin, upsert("team:a", name="Kim"), link("person:p MEMBER_OF team:a"))
    state(admin, *(upsert(f"team:t{n}", name="Kim") for n in range(12)))
    assert hits(admin, "Kim", "key matched", predicate="MEMBER_OF", limit=1) == [
        ("team:a", "exact_name")
    ]


def test_a_confirmed_entity_gains_two_per_cent(admin, writer):
    state(writer, *(upsert(f"team:{name}", summary="Sells tickets") for name in "abc"))
    state(admin, link("person:p MEMBER_OF team:b"))
    (first, best), (second, next_best), (third, _) = hits(admin, "tickets", "key score")
    assert (first, second, third) == ("team:b", "team:a", "team:c")
    assert best / next_best == pytest.approx(1.02, abs=1e-3)


def test_an_unconfirmed_rule_scores_just_under_the_last_confirmed_one(admin, writer):
    state(admin, upsert("policy:sure", description="On tickets and much else"))
    state(admin, link("policy:sure POLICY_APPLIES_TO repo:r"))
    state(writer, *(upsert(key, summary="Sell tickets") for key in ("policy:told", "team:t")))
    keys, scores = zip(*hits(admin, "sell tickets now", "key score"), strict=True)
    assert keys == ("team:t", "policy:sure", "policy:told")
    assert scores[1] / scores[2] == pytest.approx(1.02, abs=2e-3)


def test_the_three_best_claims_of_a_subject_count_and_the_best_one_of_an_object(admin):
    words = ["ant", "bee", "cat", "dog"]
    for size in range(1, 5):
        for place, word in enumerate(words):
            # Another pair takes the rest, so that all the words are equally rare.
            pair = f"team:s{size} RELATED_TO team:o{size}"
            ends = pair if place < size else "team:x RELATED_TO team:y"
            state(admin, said(ends, word, evidence=[f"{size}{place}"]))
    score = dict(hits(admin, "ant bee cat dog", "key score", limit=20))
    assert score["team:s1"] < score["team:s2"] < score["team:s3"] == score["team:s4"]
    assert score["team:o1"] == score["team:o2"] == score["team:o4"] < score["team:s1"]

    def odds(key):
        return score[key] / (0.95 - score[key])

    shares = [odds(f"team:{name}") / odds("team:s1") for name in ("s2", "s3", "o1")]
    assert shares == pytest.approx([1.5, 2, 0.25], abs=0.01)


def test_the_claim_that_fits_best_supports_a_hit_first(admin):
    texts = {"a": "refund", "b": "late refund", "c": "refund", "d": "nothing"}
    state(admin, *(said(f"team:{name} RELATED_TO team:to", text) for name, text in texts.items()))
    state(admin, *(said(f"team:of RELATED_TO team:{name}", text) for name, text in texts.items()))
    state(admin, said("team:x RELATED_TO team:c", "late refund"))
    for count in (1, 2):
        found = dict(hits(admin, "late refund", "key supporting_claims", supporting_claims=count))
        assert [len(found[key]) for key in ("team:to", "team:of")] == [count, count]
        assert found["team:to"][0].subject_key == found["team:of"][0].object_key == "team:b"
        assert found["team:c"][0].object_key == "team:to"


def test_a_value_leads_to_its_subject_alone_and_an_ended_claim_to_nothing(admin):
    state(admin, link("service:a USES -") | {"object": None, "value": "quokka"})
    state(admin, said("team:a RELATED_TO team:b", "quokka", valid_from=JAN, valid_until=MAR))
    assert "service:a" in hits(admin, "quokka") and "team:a" not in hits(admin, "quokka")


def test_a_winner_has_the_ids_and_the_texts_of_what_was_merged_into_it(admin):
    state(admin, upsert("team:old", summary="Sells tickets"), upsert("team:new"))
    write(admin, merge("team:old", "team:new") | {"external_ids": {"jira": "J-7"}})
    for known in ("J-7", "old", "team:old", "team:new"):
        assert hits(admin, "tickets", "key aliases", external_id=known) == [
            ("team:new", ("team:old",))
        ]


def test_a_type_is_found_by_the_claims_into_it_and_out_of_it(admin):
    state(admin, said("person:p MEMBER_OF team:t", "quokka", environment="prod"))
    for more in ({}, {"predicate": "MEMBER_OF"}, {"environment": "prod"}):
        assert hits(admin, "quokka", type="Person", **more) == ["person:p"]
        assert hits(admin, "quokka", type="Team", **more) == ["team:t"]


def test_a_filter_that_many_claims_pass_still_finds_entities_by_their_own_text(admin):
    uses = (link(f"service:s{n} USES datastore:d", environment="prod") for n in range(130))
    state(admin, *uses, *(upsert(key, summary="a quokka") for key in ("service:s0", "team:t")))
    for only in ({"environment": "prod"}, {"scope": {"datastore": "d"}}):
        assert hits(admin, "quokka", **only) == ["service:s0"]


@pytest.mark.parametrize("field", ["scope", "anchor_entity_key", "file_path"])
def test_a_scope_may_be_a_whole_key_or_a_path(admin, field):
    state(admin, *(said(f"activity:{n} TOUCHED code:r:{n}", "quokka") for n in "ab"))
    scope = {field: "a/x.py" if field == "file_path" else "code:r:a"}
    assert hits(admin, "quokka", scope=scope, type="Activity") == ["activity:a"]


def test_a_miss_says_what_was_asked_and_counts_the_eight_commonest_types(admin):
    def detail(**filters):
        found = admin.search_entities("quokka", **filters)
        assert fields(found, "entities partial truncated mode match_mode") == (
            ((), False, False, "words", "lexical")
        )
        return found.detail

    assert detail() == "this pot is empty"
    state(admin, *(upsert(f"team:{name}") for name in "abc"), upsert("person:p"))
    write(admin, merge("team:c", "team:b"))
    assert detail() == "nothing matches any word of the query; the pot holds 2 Team, 1 Person"
    for only in ({"type": "Team"}, {"external_id": "7"}, {"truth": "agent_claim"}):
        assert detail(**only).startswith("nothing matches the query and passes the filters;")
    prefixes = "service", "repo", "fix", "feature", "policy", "datastore"
    state(admin, *(upsert(f"{prefix}:x") for prefix in prefixes))
    assert (detail().count(","), detail().endswith("more")) == (7, False)
    state(admin, upsert("decision:x"))
    assert (detail().count(","), detail().endswith(" and more")) == (7, True)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"type": "nope"}, "unknown type 'nope'"),
        ({"predicate": "nope"}, "unknown predicate 'nope'"),
        ({"subgraph": "nope"}, "unknown subgraph 'nope'"),
        ({"truth": "nope"}, "unknown truth 'nope'"),
        ({"scope": {"nope": "a"}}, "unknown scope 'nope'"),
        ({"supporting_claims": 101}, "supporting_claims: "),
    ],
)
def test_a_bad_filter_is_named(admin, asked, message):
    with pytest.raises(UsageError, match=f"^{message}"):
        admin.search_entities("a", **asked)


def test_of_two_namesakes_the_confirmed_one_gets_the_only_place(admin):
    state(admin, upsert("team:b", name="Kim"), link("person:p MEMBER_OF team:b"))
    state(admin, upsert("team:a", name="Kim"))
    assert hits(admin, "Kim", limit=1) == ["team:b"]


def test_of_many_namesakes_the_newer_are_given(admin):
    for n in range(9):
        state(admin, upsert(f"team:t{n}", name="Kim"))
    assert set(hits(admin, "Kim", limit=2)) < {"team:t6", "team:t7", "team:t8"}


def test_a_view_takes_an_items_relevance_from_search(admin):
    state(admin, upsert("decision:d", summary="Sell tickets"), link("decision:d DECIDED repo:r"))
    [item] = admin.read(view="active_decisions", query="tickets", detail="full").items
    [score] = hits(admin, "tickets", "score")
    assert item.breakdown["semantic_similarity"] == pytest.approx(score / 0.95, abs=2e-4)


def test_a_strong_new_rule_keeps_the_second_of_two_places_from_a_weak_old_one(admin, writer):
    def rules(pot, **texts):
        for name, text in texts.items():
            tie = link(f"policy:{name} POLICY_APPLIES_TO repo:r")
            state(pot, upsert(f"policy:{name}", summary=text), tie)

    rules(admin, a="Each release is signed", b="Each release is tested")
    rules(writer, new="Push release tags by hand", newer="Push release tags late at night")
    assert hits(admin, "push release tags", limit=2) == ["policy:a", "policy:new"]
    assert hits(admin, "push release tags", limit=1) == ["policy:a"]


def test_a_search_says_there_is_more_when_its_first_page_holds_just_the_limit(admin):
    state(admin, upsert("service:weak", description="A zebra"))
    state(admin, *(said(f"service:hub USES dependency:d{n}", "zebra quokka") for n in range(60)))
    found = admin.search_entities("zebra quokka", type="Service", limit=1)
    assert ([hit.key for hit in found.entities], found.truncated) == (["service:hub"], True)


def test_a_rule_whose_confirmed_claim_has_ended_takes_no_place_from_a_new_one(admin, writer):
    def rule(name, text):
        return link("- POLICY_APPLIES_TO repo:shop", subject={"key": name, "summary": text})

    state(
        admin,
        rule("policy:old", "money is kept in floats") | {"valid_from": JAN, "valid_until": MAR},
    )
    state(writer, rule("policy:new", "money cents"))
    assert hits(admin, "cents money", limit=1) == ["policy:new"]


def test_only_a_rule_gives_its_place_to_a_confirmed_rule(admin, writer):
    subject = {"key": "policy:p", "summary": "money is kept in floats"}
    state(admin, link("- POLICY_APPLIES_TO repo:shop", subject=subject))
    state(writer, upsert("fix:f", summary="money cents"))
    assert hits(admin, "cents money", limit=1) == ["fix:f"]


def test_the_words_of_a_claim_that_a_filter_drops_lead_to_nothing(admin):
    state(admin, said("service:a USES datastore:d", "ledger"))
    assert hits(admin, "ledger", truth="agent_claim") == ["service:a", "datastore:d"]
    assert hits(admin, "ledger", truth="user_decision") == []
