"""Which intervals an assertion makes or stretches around stored ones, and why each ends."""

from tests.bases import install, node, relation
from tests.payloads import FAR, JAN, JUN, MAR, SEP, link, retract, state, write

X, Y = "service:a OWNED_BY team:x", "service:a OWNED_BY team:y"
USES = "service:a USES datastore:d"


def spans(effects):
    """Each claim's months, and the kind of its ending."""
    claims = (effect.after for effect in effects if effect.kind == "claim")
    return [(c.valid_from[:7], c.end[:7], c.ending and c.ending.kind) for c in claims]


def test_only_the_last_of_the_filled_gaps_is_displaced(admin):
    state(admin, link(X, valid_from=MAR), link(Y, valid_from=SEP))
    write(admin, retract(X, valid_until=JUN))
    assert spans(admin.propose(link(X, valid_from=JAN)).effects) == [
        ("2026-01", "2026-03", None),
        ("2026-06", "2026-09", "displaced"),
    ]


def test_an_owner_that_is_given_an_earlier_end_is_no_longer_displaced(admin):
    state(admin, link(X, valid_from=JAN), link(Y, valid_from=JUN))
    plan = admin.propose(link(X, valid_from=JAN, valid_until=MAR))
    assert spans(plan.effects) == [("2026-01", "2026-03", None)]


def test_an_owner_that_is_stretched_up_to_the_next_is_displaced_by_it(admin):
    state(admin, link(X, valid_from=JAN, valid_until=MAR), link(Y, valid_from=JUN))
    assert spans(admin.propose(link(X, valid_from=JAN)).effects) == [
        ("2026-01", "2026-06", "displaced")
    ]


def test_an_interval_that_follows_a_reviewed_ending_has_none_of_its_own(admin):
    state(admin, link(USES, valid_from=JAN))
    write(admin, retract(USES, valid_until=MAR))
    [effect] = write(admin, link(USES, valid_from=MAR)).effects
    assert spans([effect]) == [("2026-03", "~", None)] and effect.after.reviewed_end is None


def test_a_base_that_moves_a_future_start_into_the_past_holds_from_its_load(admin):
    def load(start):
        claim = relation("n:a RELATED_TO n:b", valid_from=start.replace("Z", ".000000Z"))
        install(admin, node("n:a"), node("n:b"), claim)

    load(FAR)
    load(JAN)
    plan = admin.propose(retract("n:a RELATED_TO n:b"))
    assert [effect.before.valid_from[:7] for effect in plan.effects] == ["2026-10"]


def test_the_gap_after_an_earlier_reviewed_ending_is_a_revival_too(admin):
    for start, end in ((JAN, MAR), (JUN, SEP)):
        write(admin, link(USES, valid_from=start))
        write(admin, retract(USES, valid_until=end))
    [effect] = admin.propose(link(USES, valid_from="2026-04-01", valid_until="2026-05-01")).effects
    assert effect.action == "revive"


def test_to_state_a_claim_again_does_not_confirm_the_interval_that_was_retracted(admin, writer):
    state(writer, link(USES, valid_from=JAN))
    write(admin, retract(USES, valid_until=MAR))
    assert spans(admin.propose(link(USES, valid_from=JAN)).effects) == [("2026-03", "~", None)]


def test_a_stated_end_is_not_a_reviewed_one_even_in_a_reviewed_plan(admin, writer):
    write(admin, link(USES, valid_from=JAN, valid_until=MAR, truth="user_decision"))
    assert writer.propose(link(USES, valid_from=JUN)).status == "validated"


def test_an_ending_in_steps_reaches_only_what_it_names_of_its_own_batch(admin):
    state(admin, link(USES, valid_from=JAN, environment="prod"))
    made = [link(f"{USES}{name}", valid_from=JAN, environment=name) for name in ("prod", "dev")]
    ending = {"op": "retract_claim", "subject": "service:a", "environment": "prod", "reason": "r"}
    plan = admin.propose([*made, ending | {"at_most": 9}])
    claims = [effect.after for effect in plan.effects if effect.kind == "claim"]
    assert {claim.object: claim.ending is not None for claim in claims} == {
        "datastore:d": True,
        "datastore:dprod": True,
        "datastore:ddev": False,
    }


def test_a_claim_that_one_reviewed_plan_both_states_and_ends_comes_back_only_by_review(admin):
    write(admin, link(USES, valid_from=JAN), retract(USES, valid_until=MAR))
    assert [effect.action for effect in admin.propose(link(USES)).effects] == ["revive"]
