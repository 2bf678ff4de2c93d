"""What the write door says when it refuses a step, or holds one for review."""

import pytest

from tests.payloads import JAN, MAR, fields, land, link, merge, patch, retract, state, upsert, write

USES = "service:a USES datastore:d"
NEVER_TRUE = "to withdraw one that is over, use retract_claim with never_true"


@pytest.fixture
def admin(admin):
    state(admin, link("service:a OWNED_BY team:x", valid_from=JAN), upsert("team:lone", name="L"))
    return admin


@pytest.mark.parametrize(
    ("operation", "path", "message"),
    [
        (patch("team:x", 2, name="A"), "expected_entity_version", "team:x is at version 1, not 2"),
        (patch("team:gone", name="A"), "subject", "team:gone is not stored"),
        (
            upsert("team:gone") | {"expected_entity_version": 1},
            *("expected_entity_version", "team:gone is not stored"),
        ),
        (merge("team:x", "team:gone"), "object", "team:gone is not stored"),
        (
            retract(USES),
            *("", f"no claim that {USES} with no environment holds now or later; {NEVER_TRUE}"),
        ),
        (
            retract(USES, environment="prod", valid_until=MAR),
            "",
            f"no claim that {USES} in 'prod' holds at or after 2026-03-01T00:00:00.000000Z; "
            + NEVER_TRUE,
        ),
        (
            {"op": "retract_claim", "subject": "team:lone", "reason": "no", "never_true": True},
            *("", "no claim on team:lone holds at any time"),
        ),
        (
            retract(USES, claim_key="k", never_true=True),
            *("", "k is no claim of this relation that holds at any time"),
        ),
        (
            upsert("team:x") | {"expected_subgraph_versions": {"code_topology": 7}},
            "expected_subgraph_versions.code_topology",
            "code_topology is at version 1, and the payload expects 7",
        ),
    ],
    ids=lambda given: given[:40] if isinstance(given, str) else "",
)
def test_a_refusal_says_what_is_stored(admin, operation, path, message):
    assert fields(admin.propose(operation).issues[0], "path message") == (path, message)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (link("service:a OWNED_BY team:y"), "it displaces service:a OWNED_BY team:x"),
        (
            link("service:a OWNED_BY team:x", description="more"),
            "it adds to service:a OWNED_BY team:x, which is confirmed",
        ),
        (upsert("person:p"), "the pot's policy holds Person, and it writes person:p"),
        (link("decision:d DECIDED repo:r", truth="user_decision"), "a user_decision always needs"),
    ],
)
def test_a_reason_for_review_names_what_is_at_stake(admin, writer, operation, message):
    admin.set_policy({"hold": ["Person"]})
    assert writer.propose(operation).risk_reasons[0].message.startswith(message)


def test_a_commit_of_no_plan_and_of_a_closed_one_is_told_and_audited(admin):
    assert fields(admin.commit("nope"), "plan_id pot_id detail") == (
        ("nope", "demo", "pot 'demo' has no plan 'nope'")
    )
    plan = admin.propose(retract(USES))
    admin.commit(plan.plan_id)
    assert [fields(one, "action plan_id codes") for one in admin.audit_log(limit=2).events] == [
        (action, plan.plan_id, ("target_not_found",)) for action in ("commit", "propose")
    ]


def test_each_kind_of_change_is_found_by_itself(admin):
    made = {
        "add": [state(admin, upsert("team:y")), state(admin, link("team:x RELATED_TO team:y"))],
        "change": [write(admin, patch("team:lone", name="M"))],
        "end": [write(admin, retract("team:x RELATED_TO team:y"))],
    }
    since = made["add"][0].applied_at
    for kind, receipts in made.items():
        found = admin.history(kind=kind, since=since).entries
        assert [entry.id for entry in found] == [one.plan_id for one in reversed(receipts)]


def test_the_journal_says_what_a_policy_and_a_prune_did(admin, clock):
    admin.set_policy({"hold": ["Team", "Person"]})
    admin.set_policy({"trust": ["b", "a"]})
    for _ in range(2):
        admin.propose(retract(USES))
    clock.move(days=31)
    pruned = admin.prune()
    assert [event.summary for event in admin.audit_log(limit=3, outcome="committed").events] == [
        "pruned 2 plans and 0 attempts",
        "the policy now holds nothing; it trusts a, b",
        "the policy now holds Person, Team; it trusts nobody",
    ]
    assert admin.changes().entries[-1].detail == {
        "before": pruned.before,
        "plans": 2,
        "attempts": 0,
    }


def test_a_revert_names_the_claim_that_it_rewords_or_brings_back(admin):
    value = link("service:a DEPENDS_ON -", valid_from=JAN) | {"object": None, "value": 7}
    [key] = state(admin, value).claim_keys
    described = write(admin, value | {"description": "more"})
    assert admin.revert(described.mutation_id).claim_keys == (key,)
    ended = write(admin, value | {"op": "retract_claim", "reason": "no", "valid_from": None})
    assert admin.revert(ended.mutation_id).claim_keys == (key,)


def test_an_ending_that_keeps_later_claims_ends_one_that_starts_at_its_instant(admin):
    starts = {"before": JAN, "at": MAR, "after": "2026-03-01T00:00:01Z"}
    state(admin, *(link(USES, valid_from=at, evidence=[ref]) for ref, at in starts.items()))
    ending = retract(USES, op="end_relation_validity", valid_until=MAR, keep_later=True)
    assert {one.after.source for one in admin.propose(ending).effects} == {"before", "at"}


def test_the_journal_counts_one_pruned_plan_and_one_attempt_in_the_singular(admin, clock):
    admin.propose(retract(USES))
    clock.move(days=31)
    admin.prune(attempts=True)
    assert [event.summary for event in admin.audit_log(limit=2).events] == [
        "pruned 0 plans and 1 attempt",
        "pruned 1 plan and 0 attempts",
    ]


def test_a_merge_is_not_made_again_once_its_winner_is_gone(admin):
    def undone(receipt):
        return land(admin, admin.revert(receipt.mutation_id, reason="It was a mistake"))

    made = write(admin, upsert("team:winner"))
    unmerged = undone(write(admin, merge("team:lone", "team:winner")))
    undone(made)
    again = admin.revert(unmerged.mutation_id, reason="It was right")
    told = " ".join(issue.message for issue in again.issues)
    assert "the merge cannot be made again: team:winner is not stored" in told
