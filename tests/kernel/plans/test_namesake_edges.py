"""Names on each side of what counts as close, alone and behind many newer ones."""

import pytest

from tests.payloads import state, upsert


def warning(pot, name):
    issues = pot.propose(upsert("service:n-1", name=name)).issues
    return next((one.message for one in issues if one.code == "similar_entity"), None)


@pytest.mark.parametrize(
    ("stored", "new", "is_close"),
    [
        ("ledger", "ledgre", True),
        ("ledger", "ledgor", True),
        ("ledger", "ledgr", True),
        ("ledgr", "ledger", True),
        ("ledger", "ledrgo", False),
        ("ledger", "ledregs", False),
        ("ledger", "ledxyr", False),
        ("PaymentGateways", "payments gateway", True),
        ("v2ray", "v2rax", False),
        ("ledger service", "ledger", True),
        ("ledger", "ledegt", False),
        ("main ledger", "main pedger", False),
        ("main cart", "main carte", True),
        ("main carte", "main cart", True),
        ("main cart", "main card", False),
        ("main ledger", "maine ledgor", False),
        ("main ledger", "main ledgor two", False),
        ("libraries", "library", True),
        ("cash box 2", "cashbox 2", True),
        ("cashbox 2", "cash box 2", True),
        ("big cashbox two", "big cash box two", True),
        ("cash box 2", "cash box 3", False),
        ("ab " * 66 + "ab", "ab " * 66 + "ab", True),
        ("ab " * 66 + "abc", "ab " * 66 + "abc", False),
    ],
    ids=lambda given: str(given)[:20],
)
def test_which_names_are_close(admin, stored, new, is_close):
    state(admin, upsert("service:o-1", name=stored))
    assert bool(warning(admin, new)) == is_close


@pytest.mark.parametrize(
    ("stored", "crowd", "new"),
    [
        ("cash ledger", "cash {}", "cash ledgor"),
        ("cash ledger", "ledger {}", "cash ledgers"),
        ("cash service", "cash {}", "cash svc"),
        ("main cash ledger", "main {}", "main cash lodger"),
    ],
)
def test_a_close_name_is_found_behind_newer_ones_that_share_a_word(admin, stored, crowd, new):
    state(admin, upsert("service:o-1", name=stored))
    others = (crowd.format(letter * 3) for letter in "abdefghijkmnopq")
    state(admin, *(upsert(f"service:o-{n}", name=name) for n, name in enumerate(others, 2)))
    assert "the stored service:o-1;" in warning(admin, new)


def test_three_close_ones_are_named(admin):
    state(admin, *(upsert(f"service:o-{n}", name="ledger") for n in range(4)))
    assert "the stored service:o-0 and service:o-1 and service:o-2;" in warning(admin, "ledger")


def test_each_word_that_ends_in_ies_is_read_as_its_singular(admin):
    state(admin, upsert("service:o-1", name="city party"))
    assert warning(admin, "cities parties")


def test_a_code_is_no_name_whatever_the_prefix_of_its_key(admin):
    state(admin, upsert("service:a-17"))
    assert admin.propose(upsert("service:a_17")).issues == ()


def test_a_long_name_is_sought_by_its_longest_words(admin):
    start = "aa bb cc dd ee ff"
    state(admin, upsert("service:o-1", name=f"{start} ledger"))
    others = (f"{start} {letter * 3}" for letter in "abdefghijkmnopq")
    state(admin, *(upsert(f"service:o-{n}", name=name) for n, name in enumerate(others, 2)))
    assert "the stored service:o-1;" in warning(admin, f"{start} ledger")


def test_the_digest_at_the_end_of_a_key_is_no_part_of_its_name(admin):
    state(admin, upsert("service:cash--0123456789ab"))
    assert [one.code for one in admin.propose(upsert("service:cash")).issues] == ["similar_entity"]
