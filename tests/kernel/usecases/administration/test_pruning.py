"""Pruning drops the bodies of dead plans, and leaves all that leads to them."""

import io

import pytest

import claimgraph
from claimgraph import NotPermittedError, UsageError
from claimgraph_kernel.usecases.administration import pruning
from tests.payloads import Clock, link, retract, write

FACT = "service:a DEPENDS_ON service:b"
BODY = "a long explanation " * 200


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def pot(store, clock):
    return claimgraph.Connection(store.store, claimgraph.Caller(clock=clock)).pot()


@pytest.fixture
def dead(pot, clock):
    write(pot, link(FACT), idempotency_key="once")
    lapsed, left = (pot.propose(retract(FACT, reason=f"{BODY}{n}")) for n in range(2))
    pot.abandon(left.plan_id, reason="not now")
    invalid = pot.propose([link("service:a NO_SUCH service:b")] * 3)
    clock.move(days=40)
    return {plan.plan_id: pot.plan(plan.plan_id) for plan in (lapsed, left, invalid)}


def exported(pot):
    pot.export(out := io.BytesIO())
    return out.getvalue()


def test_only_the_bodies_go(pot, dead, monkeypatch):
    monkeypatch.setattr(pruning, "_PAGE", 1)
    waiting = pot.propose(retract(FACT))
    before = exported(pot)
    history, log = pot.history().entries, pot.audit_log(outcome="rejected")
    assert BODY.encode() in before
    assert pot.prune(dry_run=True).plans == 3
    assert exported(pot) == before

    assert pot.prune().plans == 3
    assert BODY.encode() not in exported(pot)
    for plan_id, was in dead.items():
        plan = pot.plan(plan_id)
        assert (plan.status, plan.abandonment) == (was.status, was.abandonment)
        assert was.detail.startswith(plan.detail)
        assert (plan.effects, plan.issues[-1].code) == ((), "pruned")
        assert pot.commit(plan_id, approved_by="ana").status == was.status
        with pytest.raises(claimgraph.UsageError):
            pot.repropose(plan_id)
    listed = [entry for entry in pot.history().entries if entry.kind == "plan"]
    assert [(e.id, e.status) for e in listed] == [(e.id, e.status) for e in history]
    assert set(log.events) < set(pot.audit_log(outcome="rejected").events)
    assert pot.mutate({"operations": [link(FACT)], "idempotency_key": "once"}).replayed
    assert pot.commit(waiting.plan_id, approved_by="ana").ok
    assert pot.audit_verify().ok


def test_a_second_prune_writes_nothing(pot, dead):
    pot.prune()
    once = exported(pot)
    assert pot.prune().plans == 0
    assert exported(pot) == once


def test_an_erasure_reaches_what_a_pruned_plan_keeps(pot, dead):
    pot.prune()
    assert b"not now" in exported(pot)
    pot.erase(text="not now", confirm=True)
    assert b"not now" not in exported(pot)
    assert pot.prune().plans == 0
    assert pot.audit_verify().ok


def test_a_pot_that_is_archived_between_two_pages_is_pruned_no_further(connection, admin):
    under_way = admin.runner.write(pruning.start, pruning.Prune())
    connection.archive_pot(admin.id)
    with pytest.raises(UsageError, match="archived"):
        admin.runner.write(pruning.advance, under_way)


def test_a_reviewer_is_turned_away_before_the_arguments_are_read(reviewer):
    with pytest.raises(NotPermittedError):
        reviewer.prune(older_than="soon")
