"""Filters of a history that combine, and what a history costs behind newer commits."""

import pytest

import claimgraph
from claimgraph import Caller
from tests.bases import install, node, relation
from tests.kernel.spy import Spy
from tests.payloads import JAN, JUN, MAR, fields, link, merge, retract, state, upsert, write

USES = "service:a USES datastore:d"


def kinds(pot, **asked):
    return [entry.kind for entry in pot.history(**asked).entries]


def test_a_plan_and_a_mutation_must_be_the_same_commit(admin):
    one, other = state(admin, link(USES)), state(admin, upsert("team:t"))
    assert kinds(admin, plan=one.plan_id, mutation=f" {one.mutation_id} ") == ["plan", "claim"]
    missed = admin.history(plan=other.plan_id, mutation=one.mutation_id)
    assert (missed.entries, missed.detail) == ((), "nothing in the history matches")
    assert kinds(admin, plan=one.plan_id, person="will") == []


def test_a_plan_is_within_a_window_of_just_its_own_instant(admin):
    plan = admin.propose(link(USES))
    for asked in ({"plan": plan.plan_id}, {"status": "validated"}, {}):
        at = admin.history().entries[0].occurred_at
        assert kinds(admin, since=at, until=at, **asked) == ["plan"]
        assert kinds(admin, until=JAN, **asked) == []


def test_filters_on_what_was_touched_combine(admin):
    uses, owns = state(admin, link(USES), link("service:a OWNED_BY team:x")).claim_keys
    assert kinds(admin, claim=uses, entity="datastore:d") == ["plan", "claim"]
    assert kinds(admin, claim=owns, entity="datastore:d") == []
    assert kinds(admin, claim=owns, subgraph="infra_topology") == []
    assert kinds(admin, claim="no claim's key") == []
    assert kinds(admin, entity="service:a", since="2030-01-01") == []


def test_the_history_of_a_claim_is_newest_first_across_its_intervals(admin):
    spans = {"early": {"valid_from": JAN, "valid_until": MAR}, "late": {"valid_from": JUN}}
    made = [
        write(admin, link(USES, description=f"{name} {n}", **spans[name]))
        for n, name in enumerate(("early", "late", "late", "early", "late"))
    ]
    for limit in (2, 4, 10):
        entries = admin.history(claim=made[0].claim_keys[0], limit=limit).entries
        due = [one.plan_id for one in reversed(made)][: limit // 2]
        assert [entry.plan_id for entry in entries[::2]] == due


def test_the_history_of_an_entity_reads_on_past_what_another_filter_drops(admin):
    first = state(admin, link("service:a OWNED_BY team:x"), upsert("service:old"))
    write(admin, merge("service:old", "service:a"))
    for n in range(7):
        state(admin, link(f"service:a USES datastore:d{n}"))
    found = admin.history(entity="service:old", subgraph="code_topology", limit=2)
    assert [entry.plan_id for entry in found.entries] == [first.plan_id] * 2


def test_the_load_of_a_base_is_told_with_its_claims_and_no_plan(admin):
    install(admin, node("team:x"), node("person:p"), relation("person:p MEMBER_OF team:x"))
    load, claim = admin.history(entity="team:x").entries
    assert fields(load, "id entity_keys payload.effect_count") == (
        (load.mutation_id, ("team:x", "person:p"), 3)
    )
    assert (load.summary, [one.kind for one in load.payload.effects]) == (
        ("base: 3 written", ["entity", "claim"])
    )
    assert fields(claim, "stated_by reason is_confirmation") == ("local", None, False)
    [said] = admin.why(claim.claim_key).claims[0].statements
    assert fields(said, "created_by is_confirmation plan_id") == (None, False, None)
    assert kinds(admin, entity="team:x", person="local") == []


def test_a_claim_replaces_what_ends_where_it_starts_whichever_commit_wrote_that(admin):
    [key] = state(admin, link("service:a OWNED_BY team:new", valid_from=MAR)).claim_keys
    write(admin, link("service:a OWNED_BY team:old", valid_from=JAN))
    assert [old.object for old in admin.why(key).claims[0].replaced] == ["team:old"]


def test_a_value_replaces_only_the_values_that_its_own_commit_ended(admin):
    def value(make, number, **told):
        return make("service:a USES -", **told) | {"object": None, "value": number}

    state(admin, value(link, 1, valid_from=JAN), value(link, 2, valid_from=JAN))
    write(admin, value(retract, 1, valid_until=MAR))
    done = write(admin, value(retract, 2, valid_until=MAR), value(link, 3, valid_from=MAR))
    assert [old.value for old in admin.why(done.claim_keys[0]).claims[0].replaced] == [2]


def test_why_gives_the_latest_intervals_of_a_claim_and_says_if_there_are_more(admin):
    state(admin, link(USES, valid_from=JAN, valid_until=MAR))
    [key] = state(admin, link(USES, valid_from=JUN)).claim_keys
    for limit, live in (1, [True]), (2, [True, False]):
        told = admin.why(key, limit=limit)
        assert ([one.live for one in told.claims], told.truncated) == (live, limit == 1)
    assert (told.kind, told.entity, told.statements) == ("claim", None, ())


def test_the_other_sources_of_a_generic_claim_are_of_its_own_relation(admin):
    names = "ownedBy", "owned_by", "likes"
    links = (
        link("team:a RELATED_TO team:b", evidence=[name], extra={"original_edge_type": name})
        for name in names
    )
    key, same, _ = state(admin, *links).claim_keys
    assert [one.claim_key for one in admin.why(key).other_sources] == [same]


@pytest.fixture(scope="module")
def buried():
    """Two pots with the same few old commits, under different numbers of newer ones."""
    with claimgraph.open("memory://") as small, claimgraph.open("memory://") as large:
        for store, size in (small, 12), (large, 24):
            pot = store.pot()
            state(pot, link("bug_pattern:b REPRODUCES service:a"))
            pot.abandon(pot.propose(upsert("team:t")).plan_id, "no")
            for n in range(size):
                write(pot, link(USES, description=f"take {n}"), link(f"team:{n} RELATED_TO team:t"))
        yield Spy(small.store), Spy(large.store)


@pytest.mark.parametrize("by", ["subgraph", "status", "entity", "claim", "until"])
def test_newer_commits_add_nothing_to_what_a_history_costs(buried, by):
    costs = []
    for spy in buried:
        pot = claimgraph.Pot(spy, "default")
        asked = {
            "subgraph": {"subgraph": "debugging"},
            "status": {"status": "abandoned"},
            "entity": {"entity": "bug_pattern:b"},
            "claim": {"claim": pot.why("datastore:d").claims[0].claim.claim_key},
            "until": {"entity": "service:a", "until": pot.changes(limit=1).entries[0].at},
        }[by]
        spy.rows = spy.trips = 0
        assert pot.history(limit=2, **asked).entries
        costs.append((spy.rows, spy.trips))
    assert costs[0] == costs[1]


def test_a_history_repeats_the_kind_that_was_asked_for(admin):
    assert admin.history(kind="merge").filters == {"kind": "merge", "limit": 50}


def test_a_filter_by_a_closed_status_reads_no_plan_that_has_only_expired(admin, clock):
    def cost():
        spy = Spy(admin.runner.store)
        pot = claimgraph.Pot(spy, admin.id, Caller(clock=clock))
        assert len(pot.history(status="committed").entries) == 1
        return spy.rows

    state(admin, link(USES))
    for n in range(5):
        admin.propose(upsert(f"team:t{n}"), ttl="1h")
    before = cost()
    clock.move(hours=2)
    assert cost() == before


def test_the_entities_of_a_large_commit_do_not_use_up_a_history(admin):
    for n in range(3):
        state(admin, *(upsert(f"service:s{n}-{m}") for m in range(30)))
    assert kinds(admin, subgraph="infra_topology", limit=5) == ["plan"] * 3
