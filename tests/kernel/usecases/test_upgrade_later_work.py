"""Format 1's claims that were written more than once, and its plans that still wait.

`later-work.export` was written by the release of that format. The admin `ana` loaded a base. The
writer `bot` and the admin `local` then did to each claim of `service:a` what it is named after.
"""

import pytest

from tests.bases import install, node
from tests.kernel.usecases.test_upgrade import EXPORT, standings
from tests.payloads import fields, live, properties


@pytest.fixture
def pot(admin, clock):
    clock.move(days=1)
    admin.import_from(EXPORT.with_name("later-work.export"))
    return admin


def test_a_claim_keeps_its_first_author_and_only_to_state_it_confirms_it(pot):
    claims = (account.claim for account in pot.why("service:a").claims)
    assert {one.object.partition(":")[2]: (one.standing, one.stated_by) for one in claims} == {
        "in-base": ("confirmed", "ana"),
        "restated": ("confirmed", "bot"),
        "added-to": ("confirmed", "local"),
        "restored": ("unconfirmed", "bot"),
        "to-end": ("unconfirmed", "bot"),
    }


def test_an_owners_command_confirms_nothing(pot):
    assert standings(pot, "service:owned") == {"by-command": "unconfirmed"}


def test_an_old_revert_and_what_it_undid_lead_to_each_other(pot):
    [revert] = (one for one in pot.plans().plans if one.reverts)
    undone = pot.plan(revert.reverts)
    assert fields(undone, "reverted_by headline.text") == (
        (revert.plan_id, "Retract service:a depends on service:restored")
    )


def test_old_plans_that_end_or_revive_a_claim_are_queued_and_commit(pot):
    waiting = pot.queue(proposer="bot").plans
    assert [fields(one, "plan.headline.text stale") for one in waiting] == [
        ("Retract service:a depends on service:to-end", False),
        ("Restore service:a depends on service:to-revive", False),
    ]
    for one in waiting:
        assert pot.commit(one.plan.plan_id, approved_by="ana").ok
    left = {triple.rpartition(":")[2] for triple in live(pot, "service:a")}
    assert "to-revive" in left and "to-end" not in left


def test_an_old_pot_that_holds_a_plan_and_no_fact_is_upgraded_too(admin):
    """The release wrote `only-plan.export` after one proposal, a decision about `service:till`."""
    admin.import_from(EXPORT.with_name("only-plan.export"))
    assert admin.queue(place="till").matching == admin.queue(proposer="local").matching == 1
    assert admin.audit_verify().problems == ()


def test_an_old_erased_key_is_found_in_a_text_once_it_is_erased_again(pot):
    assert install(pot, node("person:kim"), dry_run=True).erased == ("person:kim",)
    assert pot.erase("person:kim", confirm=True).detail == "it had been erased before"
    install(pot, node("ex:n", said="ask person:kim"))
    assert properties(pot, "ex:n") == {"said": "ask [erased]"}
