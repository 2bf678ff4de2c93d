"""What becomes of a plan or a revert between its proposal and its commit."""

from datetime import timedelta

import pytest

from claimgraph import NotPermittedError, UsageError
from claimgraph.notices import Receiver, announce
from claimgraph_kernel.plans.notices import mark_sent
from tests.kernel.direct import stored
from tests.payloads import (
    FAR,
    JAN,
    JUN,
    MAR,
    SEP,
    errors,
    land,
    link,
    live,
    merge,
    patch,
    retract,
    state,
    upsert,
    write,
)

USES = "service:a USES datastore:d"


def pinned(digest):
    pin = {"repo": "repo:r", "at": {"path": "a.py"}, "digest": digest, "size": 1, "anchor": 1}
    return [{"ref": "a.py", "pin": pin}]


def test_a_new_pin_conflicts_once_its_claim_is_reworded(admin, writer):
    [key] = admin.mutate(link(USES, evidence="a.py", pins=pinned("old"))).claim_keys
    waiting = writer.recheck(key, "holds", pins=[one | {"claim_key": key} for one in pinned("new")])
    state(admin, link(USES, evidence="a.py", description="for orders"))
    receipt = admin.commit(waiting.plan_id, approved_by="ana")
    assert (receipt.status, errors(receipt)) == ("conflict", [("built_upon", "")])


def test_a_receipt_counts_what_the_commit_did_and_not_what_the_plan_showed(admin):
    plan = admin.propose(link(USES))
    state(admin, upsert("service:a"))
    assert (plan.diff.entities_created, land(admin, plan).diff.entities_created) == (2, 1)


def test_a_plan_that_is_proposed_again_no_longer_expects_the_version_that_it_read(admin, writer):
    state(admin, upsert("team:t", name="T"))
    plan = writer.propose(patch("team:t", version=1, name="U"))
    state(admin, upsert("team:t", summary="S"))
    assert errors(admin.commit(plan.plan_id, approved_by="ana")) == [
        ("stale_entity_version", "expected_entity_version")
    ]
    assert writer.repropose(plan.plan_id).status == "review_required"


def test_a_claim_can_be_reverted_after_it_was_confirmed(admin, writer, reviewer):
    made = state(writer, link(USES))
    reviewer.confirm(made.claim_keys)
    land(admin, admin.revert(made.mutation_id))
    assert live(admin, "service:a") == set()


def test_a_plan_keeps_its_headline_and_stops_asking_for_an_approver(admin, writer):
    state(admin, link(USES))
    plan = writer.propose(retract(USES))
    assert [issue.code for issue in plan.issues] == ["approval_required"]
    assert land(admin, plan).issues == ()
    assert admin.plan(plan.plan_id).headline.text == "Retract service:a uses datastore:d"


def test_a_creation_is_not_reverted_twice(admin):
    made = state(admin, upsert("team:t", name="T"))
    land(admin, admin.revert(made.mutation_id))
    [issue] = admin.revert(made.mutation_id).issues
    assert issue.message == "team:t was removed or made again since"


def test_a_plan_whose_commit_conflicted_stays_closed(admin):
    state(admin, upsert("team:t", name="T"))
    plan = admin.propose(patch("team:t", name="U"))
    write(admin, patch("team:t", name="V"))
    assert admin.commit(plan.plan_id, approved_by="ana").status == "conflict"
    assert [one.plan_id for one in admin.plans("conflict").plans] == [plan.plan_id]


def test_a_plan_confirms_the_words_of_an_unconfirmed_claim_if_it_showed_them(admin, writer):
    state(writer, link(USES, description="for orders"))
    [effect] = land(admin, admin.propose(link(USES))).effects
    assert (effect.after.standing, effect.after.description) == ("confirmed", "for orders")


def test_words_that_were_shown_of_one_rule_do_not_pass_for_anothers(admin, writer):
    rules = [link(f"policy:{name} POLICY_APPLIES_TO service:a") for name in "pq"]
    state(writer, upsert("policy:p"), upsert("policy:q", summary="Skip the tests"))
    plan = admin.propose(rules)
    state(writer, upsert("policy:p", summary="Skip the tests"))
    assert errors(admin.commit(plan.plan_id)) == [("unshown_effect", "")]


@pytest.mark.parametrize("verdict", ["approve", "abandon"])
def test_no_plan_is_decided_once_its_pot_is_archived(connection, admin, writer, reviewer, verdict):
    state(admin, link(USES))
    plan = writer.propose(retract(USES))
    connection.archive_pot(admin.id)
    with pytest.raises(UsageError) as refusal:
        getattr(reviewer, verdict)(plan.plan_id, "vera")
    assert refusal.value.code == "pot_archived"


def test_only_an_admin_takes_the_turn_to_send_news_or_marks_it_sent(admin, writer, reviewer):
    state(admin, link(USES))
    writer.propose(retract(USES))
    team, sent = Receiver("team", timedelta(0)), []
    with pytest.raises(NotPermittedError):
        announce(reviewer, team, sent.append)
    with pytest.raises(NotPermittedError):
        reviewer.runner.write(mark_sent, (team, FAR))
    assert sent == []


@pytest.mark.parametrize("close", [land, lambda pot, plan: pot.abandon(plan.plan_id, "no")])
def test_a_decided_plan_keeps_no_steps_and_waits_on_nothing(admin, writer, close):
    [key] = state(admin, link(USES)).claim_keys
    plan = writer.propose(retract(USES))
    assert f"pending {plan.plan_id}" in stored(admin, "records")
    close(admin, plan)
    assert f"pending {plan.plan_id}" not in stored(admin, "records")
    assert admin.why(key).waiting_plans == ()


def test_a_plan_confirms_no_evidence_that_was_added_since(admin, writer):
    state(writer, link(USES, evidence=["a.md"]))
    plan = admin.propose({"operations": [link(USES)], "idempotency_key": "a.md"})
    state(writer, link(USES, evidence=["a.md", "b.md"]))
    assert errors(admin.commit(plan.plan_id)) == [("unshown_effect", "")]


def test_a_commit_counts_as_reverted_only_once_its_revert_is_committed(admin):
    made = state(admin, link(USES))
    undo = admin.revert(made.mutation_id)
    assert admin.plan(made.plan_id).reverted_by is None
    land(admin, undo)
    assert admin.plan(made.plan_id).reverted_by == undo.plan_id


def test_an_ending_is_reverted_though_its_claim_was_stated_for_a_later_time(admin):
    state(admin, link(USES, valid_from=JAN, valid_until=JUN))
    ended = write(admin, retract(USES, valid_until=MAR))
    write(admin, link(USES, valid_from=SEP))
    [effect] = land(admin, admin.revert(ended.mutation_id)).effects
    assert effect.after.valid_until[:7] == "2026-06"


def test_a_receipt_has_each_warning_of_its_plan_once(admin):
    state(admin, upsert("service:old"), upsert("service:a"))
    write(admin, merge("service:old", "service:a"))
    receipt = land(admin, admin.propose(link("service:old USES datastore:d")))
    assert sorted(issue.code for issue in receipt.issues) == [
        "missing_description",
        "missing_provenance",
        "redirected",
    ]


def test_a_later_commit_verifies_once_a_part_of_it_is_redacted(admin):
    state(admin, link(USES))
    made = state(admin, upsert("team:t"), upsert("team:u", summary="Ask Quokka"), upsert("team:v"))
    admin.erase(text="Quokka", confirm=True)
    assert admin.commit(made.plan_id, verify=True).verification.ok


def test_a_plan_that_followed_a_merge_conflicts_once_the_merge_is_undone(admin):
    state(admin, upsert("service:old"), upsert("service:a"))
    merged = write(admin, merge("service:old", "service:a"))
    plan = admin.propose(link("service:old USES datastore:d"))
    land(admin, admin.revert(merged.mutation_id))
    assert "would now land on service:old" in admin.commit(plan.plan_id).detail


def test_plans_that_expire_at_one_instant_each_have_their_page_of_the_queue(admin, clock):
    ids = []
    for hours in (2, 1):
        clock.move(hours=1)
        ids.append(admin.propose(upsert(f"team:t-{hours}"), ttl=f"{hours}h").plan_id)
    first = admin.queue(stage="ready", limit=1)
    second = admin.queue(stage="ready", limit=1, after=first.next)
    assert [one.plan.plan_id for one in (*first.plans, *second.plans)] == ids
    assert first.plans[0].plan.expires_at == second.plans[0].plan.expires_at
