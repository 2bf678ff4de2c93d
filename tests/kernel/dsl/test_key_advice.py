"""A key whose prefix is that of no type is answered with the keys that were probably meant."""

import pytest

from tests.payloads import link

USUAL = {
    "api_contract": "api endpoint event rpc",
    "datastore": "bucket cache database db queue topic",
    "dependency": "lib library package pkg",
    "environment": "env",
    "person": "user",
    "repo": "repository",
}
CLAIMS = {
    "api_contract": "service:a CONSUMES",
    "datastore": "service:a USES",
    "dependency": "service:a USES",
    "environment": "policy:p POLICY_APPLIES_TO",
    "person": "service:a OWNED_BY",
    "repo": "policy:p POLICY_APPLIES_TO",
}


def advice(pot, triple):
    return pot.propose(link(triple)).issues[0].message.rpartition(", use ")[2]


@pytest.mark.parametrize("meant", USUAL)
def test_a_usual_guess_leads_to_its_one_type(admin, meant):
    for written in USUAL[meant].split():
        assert advice(admin, f"{CLAIMS[meant]} {written}:x") == f"{meant}:x", written


def test_any_other_prefix_leads_to_each_type_that_fits(admin):
    assert advice(admin, "service:a USES odd:x") == "datastore:x or dependency:x"
    assert advice(admin, "odd:x USES datastore:d") == "service:x"
    assert advice(admin, "odd:x USES dependency:d") == "repo:x or service:x"


def test_with_two_unknown_prefixes_the_subject_comes_first(admin):
    assert advice(admin, "odd:x USES even:y") == "repo:x or service:x"


def test_a_long_key_is_cut_to_200_characters(admin):
    assert advice(admin, f"odd:{'x' * 300} MEMBER_OF team:t") == f"person:{'x' * 196}"


@pytest.mark.parametrize("triple", ["bare MEMBER_OF team:t", "odd:x MEMBER_OF service:a"])
def test_no_key_is_suggested_without_a_prefix_or_where_none_would_do(admin, triple):
    assert admin.propose(link(triple)).issues[0].message.startswith("MEMBER_OF does not join ")
