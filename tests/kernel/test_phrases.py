"""What entities and relations are called."""

import pytest

from claimgraph.plugin import counted, name_of, relation_name
from tests.payloads import state, upsert


def test_only_one_takes_the_singular():
    assert [counted(n, "plan") for n in (0, 1, 1200)] == ["0 plans", "1 plan", "1,200 plans"]
    assert [counted(n, "entity", "entities") for n in (1, 2)] == ["1 entity", "2 entities"]


def test_the_first_name_that_is_not_blank_is_used():
    names = {"name": "N", "display_name": "D", "title": "T", "summary": "S", "value": "V"}
    for field, text in list(names.items()):
        assert name_of("fix:0123456789ab", names) == text
        names[field] = " "
    assert name_of("fix:0123456789ab", names | {"name": 7}) is None


@pytest.mark.parametrize(
    ("key", "called"),
    [
        ("fix:0123456789ab", "S"),
        ("fix:0123456789a", None),
        ("fix:a-b-c-d-e-f", "S"),
        ("fix:a-b-c-d-e", None),
    ],
)
def test_a_summary_stands_in_only_for_a_hash_or_a_long_slug(key, called):
    assert name_of(key, {"summary": "S"}) == called


@pytest.mark.parametrize(
    ("predicate", "own", "words"),
    [
        ("OWNED_BY", "other", "owned by"),
        ("RELATED_TO", "ownedBy", "owned by"),
        ("RELATED_TO", "ex:part_of", "part of"),
        ("RELATED_TO", "https://example.org/terms#isXmlOf", "is xml of"),
        ("RELATED_TO", "https://example.org/terms/", "https://example.org/terms/"),
        ("RELATED_TO", "input/output", "input/output"),
        ("RELATED_TO", "X", "x"),
        ("RELATED_TO", "_ _", "related to"),
        ("RELATED_TO", 7, "related to"),
    ],
)
def test_a_relation_in_words(predicate, own, words):
    assert relation_name(predicate, {"original_edge_type": own}) == words


@pytest.mark.parametrize(
    ("given", "line"),
    [
        ({"summary": " a\n b ", "description": "D"}, "a b"),
        ({"summary": " ", "description": "D", "title": "T"}, "D"),
        ({"title": "T", "name": "N"}, "T"),
        ({"title": 7, "name": "N"}, "N"),
        ({"other": "O"}, None),
        ({"summary": "x" * 320}, "x" * 320),
        ({"summary": "x" * 321}, "x" * 319 + "..."),
    ],
    ids=range(7),
)
def test_an_entitys_summary_is_one_short_line_of_its_own_text(admin, given, line):
    [made] = state(admin, upsert("team:t", properties=given)).effects
    assert made.after.summary == line
