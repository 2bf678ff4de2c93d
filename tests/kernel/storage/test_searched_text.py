"""Which of an entity's properties a search finds it by."""

import pytest

from tests.payloads import state, upsert


@pytest.mark.parametrize(
    ("key", "properties", "is_found"),
    [
        ("team:t", {"prescription": ["feed the", "quokka"]}, True),
        ("team:t", {"title": ["quokka"]}, True),
        ("team:t", {"notes": {"first": "quokka"}}, True),
        ("team:t", {"notes": {"quokka": "first"}}, False),
        ("team:t", {"value": "quokka"}, True),
        ("observation:o", {"colour": "quokka"}, True),
        ("observation:o", {"value": "quokka"}, False),
        ("team:t", {"occurred_at": "quokka"}, False),
        ("team:t", {"log": "quokka".ljust(200, ".")}, True),
        ("team:t", {"log": "quokka".ljust(201, ".")}, False),
    ],
)
def test_a_word_in_a_property(admin, key, properties, is_found):
    state(admin, upsert(key, properties=properties))
    assert [one.key for one in admin.search_entities("quokka").entities] == [key] * is_found


@pytest.mark.parametrize(
    "name", "rationale root_cause fix_steps reproduction_steps alternatives_rejected notes".split()
)
def test_prose_is_searched_however_long(admin, name):
    state(admin, upsert("team:t", properties={name: "word " * 100 + "quokka"}))
    assert [one.key for one in admin.search_entities("quokka").entities] == ["team:t"]
