"""What soft-fail makes of a step that does not fit the ontology."""

import re

import pytest

import claimgraph
from tests.payloads import errors, event, link, retract, upsert


@pytest.fixture
def pot(registry):
    with claimgraph.open("memory://", soft_fail=True, registry=registry) as store:
        yield store.pot()


@pytest.mark.parametrize(("given", "kept"), [(None, 0.3), (0.9, 0.3), (0.1, 0.1), (0, 0)])
def test_an_unknown_predicate_is_believed_less(pot, given, kept):
    plan = pot.propose(link("team:a LIKES team:b", confidence=given, extra={"a": 1}))
    [claim] = (one.after for one in plan.effects if one.kind == "claim")
    assert (claim.confidence, claim.properties) == (kept, {"a": 1, "original_edge_type": "LIKES"})


@pytest.mark.parametrize("name", ["seen_at", "held_from", "held_to"])
def test_a_required_time_is_filled_in_and_nothing_else_is(pot, name):
    pot.apply_ontology({"predicates": {"MEMBER_OF": {"required_properties": [name, "role"]}}})
    member = link("person:a MEMBER_OF team:b")
    assert errors(pot.propose(member)) == [("missing_required_property", "extra")]
    plan = pot.propose(member | {"extra": {"role": "lead"}})
    [claim] = (one.after for one in plan.effects if one.kind == "claim")
    assert claim.properties == {name: "commit", "role": "lead"}
    assert [one.kind for one in plan.downgrades] == ["edge_temporal_backfill"]


def test_each_downgrade_names_its_operation_and_has_a_note_of_its_own(pot):
    odd = upsert("decision:d", properties={"lifecycle_state": "odd", "a": 1})
    plan = pot.propose([odd, upsert("x", type="Odd"), event("A change", "team:t")])
    assert [(one.op_index, one.kind) for one in plan.downgrades] == [
        (0, "lifecycle_status"),
        (1, "unknown_labels"),
        (1, "canonical_label"),
        (2, "edge_endpoint_mismatch"),
    ]
    decision, untyped, *others = (one.after for one in plan.effects)
    assert decision.properties == {"lifecycle_state": "unknown", "a": 1}
    assert untyped.type == "Observation"
    assert [one.type for one in others] == ["Activity", "Team", *["QualityIssue"] * 4]


def test_an_ending_is_never_guessed_at(pot):
    assert errors(pot.propose(retract("team:a LIKES team:b"))) == [
        ("unknown_predicate", "predicate")
    ]


def test_the_same_downgrade_is_noted_once(pot):
    [*_, note] = pot.mutate(link("team:a LIKES team:b")).effects
    assert re.fullmatch("quality:ontology_downgrade:[0-9a-f]{32}", note.key)
    assert pot.mutate(link("team:a LIKES team:b")).effects == ()


def test_notes_of_downgrades_never_take_a_batch_past_its_cap_on_entities(pot):
    teams = [upsert(f"team:t-{n}") for n in range(4997)]
    plan = pot.propose([*teams, link("team:a LIKES team:b"), link("team:a HELPS team:b")])
    assert (len(plan.downgrades), plan.diff.entity_upserts) == (2, 5000)
