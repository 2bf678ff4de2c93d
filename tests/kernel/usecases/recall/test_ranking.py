"""Scores and matches against a plain BM25F, and how a query is read."""

from math import hypot, log

import pytest

from claimgraph import UsageError
from claimgraph_kernel.usecases.recall.query import Query
from tests.bases import install, node
from tests.payloads import fields, link, merge, state, upsert, write

PADDING = 40


def filler(count):
    return " ".join(f"x{n}" for n in range(count))


def hits(pot, query, **filters):
    return {hit.key: hit for hit in pot.search_entities(query, **filters).entities}


@pytest.fixture
def admin(admin):
    state(admin, *(upsert(f"cluster:c{n}") for n in range(PADDING)))
    return admin


def idf(holders, texts):
    return log(1 + (texts - holders + 0.5) / (holders + 0.5))


def saturated(weight, length):
    """`length` is the field's, over the usual: 12 words for a title, and 60 for prose."""
    frequency = weight / max(0.25 + 0.75 * length, 0.8 + 0.2 * length)
    return frequency / (frequency + 1.2)


def shown(total, confirmed=False):
    return pytest.approx(0.95 * total / (1 + total) / (1 if confirmed else 1.02), abs=6e-5)


@pytest.mark.parametrize(
    ("field", "weight", "usual", "matched"),
    [
        *((name, 4, 12, "name") for name in ("name", "display_name", "title")),
        *((name, 3, 12, "text") for name in ("summary", "symptom_signature", "prescription")),
        *(
            (name, 1, 60, "text")
            for name in "description rationale root_cause fix_steps reproduction_steps".split()
        ),
        *((name, 1, 60, "text") for name in ("alternatives_rejected", "notes")),
    ],
)
def test_a_word_counts_by_its_field_and_that_fields_length(admin, field, weight, usual, matched):
    sizes = {"team:t1": 6, "team:t2": 120}
    for key, size in sizes.items():
        words = size - 1 - (matched == "name")  # the end of the key is a name too
        state(admin, upsert(key, properties={field: [f"zebra {filler(words)}"]}))
    for key, hit in (found := hits(admin, "zebra")).items():
        assert (hit.score, hit.matched) == (shown(saturated(weight, sizes[key] / usual)), matched)
    assert list(found) == list(sizes)


def test_words_count_by_their_rarity_and_by_how_often_the_query_has_them(admin):
    texts = {"team:t1": "zebra", "team:t2": "okapi", "team:t3": "okapi", "team:t4": "need"}
    state(admin, *(upsert(key, summary=text) for key, text in texts.items()))
    size = PADDING + 4
    weights = {
        "zebra": idf(1, size),
        "okapi": idf(2, size) * 2 * 2.2 / 3.2,
        "need": idf(size / 4, size),
        "q7": idf(0, size),
    }
    found = hits(admin, "the zebra okapi okapi need q7")
    for key, text in texts.items():
        total = weights[text] / hypot(*weights.values()) * saturated(3, 1 / 12)
        assert found[key].score == shown(total)


def test_the_start_of_a_word_counts_for_less_and_a_key_adds_nothing_to_its_headline(admin):
    state(admin, upsert("team:t", summary="zebrafish"), upsert("team:zebra-1", summary="zebra 1"))
    found = hits(admin, "zebra")
    assert found["team:t"].score == shown(saturated(3 * 0.4, 1 / 12))
    assert found["team:zebra-1"].score == shown(saturated(4, 2 / 12))


def test_the_best_claim_counts_in_full_two_more_by_half_and_one_for_its_object_by_a_quarter(admin):
    words = "ant", "bee", "cat", "dog"
    state(admin, *(link("service:s USES datastore:d", description=w, evidence=[w]) for w in words))
    found, each = hits(admin, " ".join(words)), saturated(1, 1 / 60) / 2
    assert found["service:s"].score == shown(each * (1 + 0.5 + 0.5), confirmed=True)
    assert found["datastore:d"].score == shown(each * 0.25, confirmed=True)
    assert {(hit.matched, hit.match) for hit in found.values()} == {("claim", "weak")}


def test_the_claims_that_fit_best_are_the_ones_that_count_and_are_shown(admin):
    texts = [f"zebra {filler(size)}" for size in (90, 80, 0, 70, 60)]
    state(admin, *(link("service:s USES datastore:d", description=t, evidence=[t]) for t in texts))
    for hit in hits(admin, "zebra", supporting_claims=1).values():
        assert [claim.description for claim in hit.supporting_claims] == [texts[2]]
    assert len(hits(admin, "zebra", supporting_claims=3)["service:s"].supporting_claims) == 3
    assert hits(admin, "zebra", supporting_claims=100)
    with pytest.raises(UsageError, match=r"^supporting_claims"):
        hits(admin, "zebra", supporting_claims=101)


@pytest.mark.parametrize(
    ("stored", "query", "is_found"),
    [
        ("zebrafish", "ze", True),
        ("zebrafish", "z", False),
        ("zebrafish", "zeb q1 q2 q3", True),
        ("zebrafish", "zeb q1 q2 q3 q4", False),
        ("zebrafish", f"zebr {filler(11)}", True),
        ("zebrafish", f"zebr {filler(12)}", False),
        ("needle", "need q1 q2 q3 q4", False),
        ("9f3a77", "9f3", True),
        ("mongo", "mongodb", True),
        ("mongo", "mongoq", False),
        ("mon", "mongodb", False),
        ("mongo", "mongodb7", False),
        ("some", "somerset", False),
        ("with", "withdraw", False),
        ("abcdefghijk", "abcdefghijkxxxx", True),
        ("abcdefghijkq", "abcdefghijkqxxxx", False),
        ("x" * 60 + "a", "x" * 60 + "b", True),
        ("x" * 59 + "q", "x" * 59 + "z", False),
        ("ledger", "Fix:ledger", True),
        ("the", "the", True),
        ("the", "the zebra", False),
        ("я", "Я", True),
        ("F#", "f#", True),
        ("fsharp cpp", "F#", True),
        ("cpp", "C++", True),
        ("F#", "fsharp", True),
        ("F#", "F", False),
        ("F#8", "fsharp", True),
        ("F#язык", "язык", True),
        ("C++язык", "язык", True),
        ("οι άνθρωποι", "ανθρώπους", True),
        ("الكتاب", "كتاب", True),
        ("लड़कियाँ", "लड़कियों", True),
        ("աղոթքները", "աղոթքներից", True),
        ("மரங்கள்", "மரங்களை", True),
    ],
    ids=lambda given: str(given)[:20],
)
def test_which_words_find_which(admin, stored, query, is_found):
    state(admin, upsert("team:t7", description=stored))
    assert ("team:t7" in hits(admin, query)) == is_found


def test_a_word_with_a_digit_that_some_text_holds_starts_no_other(admin):
    state(admin, upsert("team:a", summary="svc12"), upsert("team:b", summary="svc120"))
    assert list(hits(admin, "svc12")) == ["team:a"]


@pytest.mark.parametrize(("size", "is_searched"), [(200, True), (201, False)])
def test_any_other_text_is_searched_if_it_is_short(admin, size, is_searched):
    state(admin, upsert("team:t", properties={"more": {"deep": ["zebra".ljust(size)]}}))
    assert bool(hits(admin, "zebra")) == is_searched


@pytest.mark.parametrize(
    ("headline", "match"),
    [
        ("w1 w2 w3", "strong"),
        ("w1 w2", "weak"),
        ("w1 w2 w3 w4 z1", "strong"),
        ("w1 w2 w3 z1", "weak"),
        ("the w1 of w2 in w3", "strong"),
    ],
)
def test_a_headline_that_a_long_query_quotes_is_a_strong_match(admin, headline, match):
    state(admin, upsert("bug_pattern:b", summary=headline))
    query = " ".join(f"w{n}" for n in range(60))
    assert hits(admin, query)["bug_pattern:b"].match == match


@pytest.mark.parametrize(
    ("query", "match"),
    [
        ("ant bee cat dog", "strong"),
        ("ant bee cat dog emu fox gnu", "strong"),
        ("ant bee cat dog emu fox gnu hen ibis", "weak"),
        ("ant cat dog", "weak"),
        ("ant q1", "strong"),
        ("ant cat q1", "weak"),
        ("ant q1 q2", "weak"),
    ],
)
def test_in_a_small_pot_a_quarter_of_a_query_will_do_for_two_words(admin, query, match):
    others = "cat dog emu fox gnu hen ibis".split()
    state(admin, upsert("team:t", description="ant bee"))
    state(admin, *(upsert(f"person:p{n}", description=word) for n, word in enumerate(others)))
    assert hits(admin, query)["team:t"].match == match


def test_a_larger_pot_asks_for_more_of_the_query(admin):
    words = "ant bee cat dog emu fox".split()
    state(admin, upsert("team:t", description="ant bee"))
    state(admin, *(upsert(f"person:p{n}", description=word) for n, word in enumerate(words[2:])))
    assert hits(admin, " ".join(words))["team:t"].match == "strong"
    state(admin, *(upsert(f"cluster:d{n}") for n in range(700)))
    assert hits(admin, " ".join(words))["team:t"].match == "weak"
    assert hits(admin, " ".join(words[:5]))["team:t"].match == "strong"


def test_a_word_that_hundreds_of_texts_hold_weighs_about_as_its_count_says(admin):
    texts = (f"note {'okapi' if n % 3 == 0 else ''}" for n in range(600))
    state(admin, *(upsert(f"fix:f{n}", description=text) for n, text in enumerate(texts)))
    state(admin, upsert("team:t", summary="zebra"))
    size = PADDING + 601
    rare, common = idf(1, size), idf(200, size)
    total = rare / hypot(rare, common) * saturated(3, 1 / 12)
    expected = 0.95 * total / (1 + total) / 1.02
    assert hits(admin, "zebra okapi")["team:t"].score == pytest.approx(expected, abs=1e-3)


def test_a_query_counts_96_words_from_its_start_and_its_end():
    assert list(Query.parse(filler(100)).terms) == [f"x{n}" for n in (*range(72), *range(76, 100))]
    assert len(Query.parse(filler(96)).phrases) == 96


@pytest.mark.parametrize(
    ("text", "phrases", "ranked"),
    [
        ("Ana's toFixed", [("ana",), ("tofix",)], ["ana", "tofix", "fix"]),
        ("team-a isn't", [("team", "a")], ["team", "a"]),
        (
            "repo:shop repo: odd:x",
            [("shop",), ("repo",), ("odd", "x")],
            ["shop", "repo", "odd", "x"],
        ),
        ("支付宝 猫 go语言", [("支付",), ("付宝",), ("猫",), ("go",), ("语言",)], None),
    ],
)
def test_how_a_query_is_parted(text, phrases, ranked):
    query = Query.parse(text, ["repo"])
    assert list(query.phrases) == phrases
    assert list(query.terms) == (ranked or [word for [word] in phrases])


def test_exact_matches_come_by_key_then_standing_then_name(admin, writer):
    state(writer, upsert("adapter:a", name="Team:T"), upsert("feature:f", name="team:t"))
    state(admin, upsert("team:t"), upsert("person:p", name="team:t"))
    state(admin, link("person:p RELATED_TO cluster:c1"))
    found = admin.search_entities("team:t", limit=4)
    assert [fields(hit, "key score matched match") for hit in found.entities] == [
        ("team:t", 1, "key", "strong"),
        *((key, 0.95, "exact_name", "strong") for key in ("person:p", "adapter:a", "feature:f")),
    ]
    assert fields(found, "partial truncated detail match_mode") == (False, False, None, "lexical")
    assert admin.search_entities("team:t", limit=3).truncated


@pytest.mark.parametrize("field", ["name", "display_name", "title"])
def test_a_hit(admin, field):
    told = {field: "The Team", "description": "It pays"}
    state(admin, upsert("team:t", properties=told), upsert("team:old"), upsert("team:t-2"))
    write(admin, merge("team:old", "team:t"))
    found = hits(admin, "t")
    assert fields(found["team:t"], "type labels name summary description aliases gone") == (
        ("Team", ("Entity", "Team"), "The Team", "It pays", "It pays", ("team:old",), False)
    )
    assert found["team:t-2"].name == "t-2"


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        ({}, "team:t"),
        ({}, "T"),
        ({"external_id": 7}, "7"),
        ({"external_ids": ["a", "B 1"]}, "b 1"),
        ({"external_ids": {"jira": "J-1"}}, "j-1"),
    ],
)
def test_an_external_id(admin, given, asked):
    state(admin, upsert("team:t", summary="zebra", properties=given))
    state(admin, upsert("team:u", summary="zebra"))
    assert list(hits(admin, "zebra", external_id=asked)) == ["team:t"]


@pytest.mark.parametrize(
    "filters",
    [
        {"type": "Person"},
        {"external_id": "x"},
        {"predicate": "USES"},
        {"subgraph": "features"},
        {"truth": "preference"},
        {"source_system": "git"},
        {"source_family": "git"},
        {"since": "2026-01-01"},
        {"scope": {"team": "u"}},
    ],
    ids=str,
)
def test_each_filter_bars_an_exact_match_too_and_the_miss_says_so(admin, filters):
    state(admin, upsert("team:t"))
    found = admin.search_entities("team:t", **filters)
    assert found.detail == (
        "nothing matches the query and passes the filters; the pot holds 40 Cluster, 1 Team"
    )


@pytest.mark.parametrize("name", ["type", "predicate", "subgraph", "truth", "scope"])
def test_an_unknown_name_in_a_filter_is_refused(admin, name):
    with pytest.raises(UsageError, match=f"^unknown {name} 'nope'"):
        hits(admin, "a", **{name: {"nope": "x"} if name == "scope" else "nope"})


def test_the_parts_of_a_stored_word_and_the_labels_of_a_base_are_found(admin):
    install(admin, node("ex:n", labels=["zebra"], note="amount.toFixed"))
    state(admin, upsert("team:t", properties={"labels": ["zebra"]}))
    assert {key: hit.matched for key, hit in hits(admin, "zebra").items()} == {
        "ex:n": "name",
        "team:t": "text",
    }
    assert list(hits(admin, "fixed")) == ["ex:n"]


def test_the_first_part_of_a_stored_word_is_a_whole_word(admin):
    state(admin, upsert("team:t", description="zebraCrossing"))
    assert hits(admin, f"zebra {filler(12)}").keys() == {"team:t"}
