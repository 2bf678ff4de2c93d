"""How the risks of a plan's operations and effects add up."""

import pytest

from tests.payloads import FAR, JAN, link, merge, retract, state, upsert, write

USES = "service:a USES datastore:d"


@pytest.mark.parametrize("order", [1, -1])
def test_a_plan_has_the_highest_risk_of_its_operations(admin, order):
    state(admin, link(USES), upsert("team:a"), upsert("team:b"))
    assert admin.propose([merge("team:a", "team:b"), retract(USES)][::order]).risk == "high"


def test_to_give_a_stored_claim_an_end_needs_review_whoever_does_it(admin):
    state(admin, link(USES))
    [reason] = admin.propose(link(USES, valid_until=FAR)).risk_reasons
    assert reason.code == "shortens"


def test_a_scope_does_not_become_a_rule_by_being_the_subject_of_one(admin, writer):
    pairs = [["Team", "Repository"], ["Service", "Repository"]]
    assert admin.apply_ontology({"predicates": {"POLICY_APPLIES_TO": {"pairs": pairs}}}).ok
    subjects = "team:t", "service:s"
    state(admin, *(link(f"{key} POLICY_APPLIES_TO repo:r") for key in subjects))
    held = [writer.propose(upsert(key, summary="S")).needs_approval for key in subjects]
    assert held == [True, False]


def test_a_commit_that_raises_an_error_does_not_verify(admin):
    care = {"pairs": [["Service", "Team"]], "subgraph": "admin", "exclusive_family": "care"}
    assert admin.apply_ontology({"predicates": {"RUN_BY": care}}).ok
    rivals = [link(f"service:a RUN_BY team:{name}") for name in "xy"]
    verification = admin.mutate(rivals, verify=True).verification
    assert (verification.ok, verification.status) == (False, "degraded")


def test_to_displace_a_stored_owner_of_stronger_truth_needs_review(admin):
    fact = link("service:a OWNED_BY team:x", truth="user_decision", valid_from=JAN)
    write(admin, fact)
    [reason] = admin.propose(link("service:a OWNED_BY team:y")).risk_reasons
    assert reason.code == "displaces_stronger_truth"


def test_a_reviewer_may_confirm_a_claim_in_a_subtree_of_anothers(admin, writer, reviewer):
    keys = state(writer, link(USES)).claim_keys
    admin.ownership_assign("service:a", "will")
    assert reviewer.propose(link(USES)).ok
    assert not reviewer.propose(link(USES, description="more")).ok
    assert reviewer.confirm(keys).claim_keys == keys


def pinned(path, digest):
    pin = {"repo": "repo:r", "at": {"path": path}, "digest": digest, "size": 1, "anchor": 1}
    return {"ref": "a.py", "pin": pin}


@pytest.mark.parametrize(("digest", "status"), [("old", "committed"), ("new", "review_required")])
def test_a_writer_repins_a_confirmed_claim_only_to_the_same_code(admin, writer, digest, status):
    [key] = admin.mutate(link(USES, evidence="a.py", pins=[pinned("a.py", "old")])).claim_keys
    moved = pinned("b.py", digest) | {"claim_key": key}
    assert writer.recheck(key, "holds", pins=[moved]).status == status


def test_a_batch_may_displace_a_stronger_owner_of_its_own(admin):
    strong = link("service:a OWNED_BY team:x", truth="preference", valid_from=JAN)
    plan = admin.propose([strong, link("service:a OWNED_BY team:y", valid_from=FAR)])
    assert (plan.status, plan.auto_applicable) == ("validated", True)
