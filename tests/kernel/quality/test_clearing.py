"""Which later claims and merges clear a finding, or change what it says."""

import pytest

from tests.bases import install, node, relation
from tests.payloads import FAR, JAN, MAR, land, link, merge, state, upsert, write

PAST = {"valid_from": JAN, "valid_until": MAR}


@pytest.mark.parametrize(
    ("lapsed", "loser", "winner"),
    [
        ("service:old USES datastore:d", "service:old", "service:a"),
        ("service:a USES datastore:old", "datastore:old", "datastore:d"),
    ],
    ids=["subject", "object"],
)
def test_a_lapse_is_cleared_by_a_claim_on_the_winner(admin, lapsed, loser, winner):
    state(admin, link(lapsed, **PAST), upsert(winner))
    write(admin, merge(loser, winner))
    assert len(admin.quality("stale-facts").findings) == 1
    state(admin, link("service:a USES datastore:d"))
    assert admin.quality("stale-facts").findings == ()


def test_a_duplicate_counts_the_claims_of_what_was_merged_into_it(admin):
    state(admin, *(link(f"service:old USES datastore:d{n}") for n in range(3)))
    state(admin, *(link(f"service:a USES datastore:d{n}") for n in range(2)))
    state(admin, upsert("service:a", name="Pay"), upsert("service:b", name="Pay"))
    write(admin, merge("service:old", "service:b"))
    [finding] = admin.quality("duplicate-candidates").findings
    assert finding.entity_keys == ("service:b", "service:a")


def test_a_live_claim_into_an_entity_keeps_it_when_those_out_of_it_have_ended(admin):
    state(admin, link("service:b DEPENDS_ON service:a"))
    state(admin, link("service:a USES datastore:d", **PAST))
    found = admin.quality("orphan-entities").findings
    assert [one.entity_keys for one in found] == [("datastore:d",)]


def test_an_orphan_that_one_commit_both_renames_and_links_is_none(admin):
    state(admin, link("service:a USES datastore:d", **PAST))
    state(admin, upsert("service:a", name="A"), link("service:a DEPENDS_ON service:b"))
    found = admin.quality("orphan-entities").findings
    assert [one.entity_keys for one in found] == [("datastore:d",)]


def test_a_verification_tells_of_a_finding_that_its_commit_cleared(admin):
    state(admin, link("service:a USES datastore:d", confidence=0.1, valid_until=FAR))
    assert len(admin.quality("low-confidence").findings) == 1
    raised = write(admin, link("service:a USES datastore:d", confidence=0.9, valid_until=FAR))
    assert raised.verification.quality_delta["low_confidence"] == -1


def test_an_entity_that_is_made_again_after_a_revert_is_the_orphan_of_its_old_claim(admin):
    made = state(admin, link("service:a USES datastore:d"))
    land(admin, admin.revert(made.mutation_id))
    assert admin.quality("orphan-entities").findings == ()
    state(admin, upsert("service:a"))
    found = admin.quality("orphan-entities").findings
    assert [one.entity_keys for one in found] == [("service:a",)]


def test_a_doubtful_fact_that_names_a_source_is_only_a_warning(admin):
    doubted = relation("n:a RELATED_TO n:b", source="wiki", confidence=0.2)
    install(admin, node("n:a"), node("n:b"), doubted)
    assert [one.severity for one in admin.quality("low-confidence").findings] == ["warning"]


def test_to_erase_an_entitys_only_live_claim_makes_it_an_orphan(admin):
    state(admin, link("service:a USES datastore:d", **PAST))
    [key] = state(admin, link("service:a DEPENDS_ON service:b")).claim_keys
    admin.erase(key, confirm=True)
    found = admin.quality("orphan-entities").findings
    assert sorted(one.entity_keys for one in found) == [("datastore:d",), ("service:a",)]
