from itertools import product

import pytest

from claimgraph import Principal, Role
from tests.kernel.direct import stored
from tests.kernel.spy import watched
from tests.payloads import link, patch, retract, upsert, write


def listed(pot, **filters):
    """The plans of every page, and the number that each page says there are."""
    pages = [pot.queue(limit=2, check=False, **filters)]
    while pages[-1].next:
        pages.append(pot.queue(limit=2, check=False, after=pages[-1].next, **filters))
    return [one.plan for page in pages for one in page.plans], {page.matching for page in pages}


@pytest.mark.parametrize("stage", ["review", "ready"])
def test_filters_select_from_the_whole_queue(store, pot, stage):
    write(pot, *(link(f"service:s{n} DEPENDS_ON service:hub") for n in range(12)))
    write(pot, *(upsert(f"team:t{n}", summary="Old") for n in range(12)))
    places = {}
    for n in range(12):
        writer = store.acting_as(Principal(("ana", "bo b")[n % 2], Role.WRITER)).pot(pot.id)
        ending = retract(f"service:s{n} DEPENDS_ON service:hub")
        plan = writer.propose(patch(f"team:t{n}", summary="New") if n % 3 else ending)
        places[plan.plan_id] = "team:" if n % 3 else "HUB"
        if n > 6:
            pot.approve(plan.plan_id, "cy") if n > 7 else pot.abandon(plan.plan_id, "no")
    every, _ = listed(pot, stage=stage)
    assert len(every) == {"review": 7, "ready": 4}[stage]
    risks = {plan.risk.value for plan in every}
    for proposer, risk, place in product(
        [None, "ana", "bo b", "cy"], [None, "low", *risks], [None, "team:", "HUB"]
    ):
        wanted = [
            plan
            for plan in every
            if proposer in (None, plan.proposer) and risk in (None, plan.risk)
            if place in (None, places[plan.plan_id])
        ]
        found = listed(pot, stage=stage, proposer=proposer, risk=risk, place=place)
        assert found == (wanted, {len(wanted)})
    assert pot.audit_verify().ok


def test_a_waiting_plan_is_found_by_every_part_of_its_keys(pot):
    path = "code:shop:src/cart/checkout/payment_methods/"
    keys = [f"{path}straße.py", f"{path}cards.py", f"{path}cards.py".replace("shop", "mill")]
    keys += ["team:a", "team:支払い"]
    write(pot, *(upsert(key, summary="Old") for key in keys))
    plans = {key: pot.propose(patch(key, summary="New")).plan_id for key in keys}
    sizes = 1, 2, 3, 4, 31, 32, 33, 34, 60
    parts = {key[at : at + size] for key in keys for at in range(len(key)) for size in sizes}
    for part in sorted(parts | {"STRASSE", "team:a <", "a <m:", "cart checkout", "carts"}):
        found = pot.queue(place=part, check=False).plans
        wanted = [plan for key, plan in plans.items() if part.casefold() in key.casefold()]
        assert [one.plan.plan_id for one in found] == wanted, part


def test_a_waiting_plan_whose_keys_have_long_parts_in_common_passes_the_audit(pot):
    keys = [f"code:shop:src/cart/checkout/payment_methods/{name}.py" for name in ("cards", "cash")]
    write(pot, *(upsert(key, summary="Old") for key in keys))
    plan = pot.propose([patch(key, summary="New") for key in keys])
    assert (pot.queue(place="src/cart").matching, pot.audit_verify().problems) == (1, ())
    pot.abandon(plan.plan_id, "not now")
    assert (pot.queue(place="src/cart").matching, pot.audit_verify().problems) == (0, ())


def test_a_filter_by_place_reads_no_plan_that_writes_elsewhere():
    def rows_read(others):
        pot, spy = watched()
        keys = ["service:checkout", *(f"service:s{n}" for n in range(others))]
        write(pot, *(upsert(key, summary="Old") for key in keys))
        for key in keys:
            pot.propose(patch(key, summary="New"))
        spy.rows = 0
        assert pot.queue(place="service:checkout", proposer="local").matching == 1
        return spy.rows

    assert rows_read(2) == rows_read(20)


def test_a_plan_with_too_many_keys_to_list_is_found_by_place(pot):
    teams = [f"team:t{n}" for n in range(250)]
    write(pot, *(upsert(key, summary="Old") for key in teams))
    plan = pot.propose([patch(key, summary="New") for key in teams])
    assert [one.plan_id for one in listed(pot, place="t249")[0]] == [plan.plan_id]
    assert listed(pot, place="t250") == ([], {0})


def test_an_expired_plan_is_not_found_by_place(admin, clock):
    write(admin, link("service:a DEPENDS_ON service:b"))
    admin.propose(retract("service:a DEPENDS_ON service:b"), ttl="1m")
    places = "service:b", "infra_topology"
    assert [admin.queue(place=place).matching for place in places] == [1, 1]
    clock.move(minutes=2)
    assert [admin.queue(place=place).matching for place in places] == [0, 0]


def test_no_entry_keeps_part_of_a_key_once_its_plan_is_decided_erased_or_pruned(admin, clock):
    def listed_names():
        entries = " ".join(one for one in stored(admin, "index") if one.startswith("PLACE "))
        return [name for name in names if name in entries]

    names = "approved", "erased", "expired"
    write(admin, *(upsert(f"team:{name}", summary="Old") for name in names))
    plans = [admin.propose(patch(f"team:{name}", summary="New"), ttl="1m") for name in names]
    assert listed_names() == list(names)
    admin.approve(plans[0].plan_id, "ana")
    assert admin.erase("team:erased", confirm=True).ok
    assert listed_names() == ["expired"]
    clock.move(days=40)
    admin.prune()
    assert (listed_names(), admin.audit_verify().ok) == ([], True)


def test_a_place_is_found_among_the_last_effects_of_a_long_plan(pot):
    teams = [upsert(f"team:t{n}") for n in range(200)]
    plan = pot.propose([*teams, link("service:a DEPENDS_ON service:b")])
    pot.propose(teams)
    for place in ("service:b", "infra_topology"):
        [found], _ = listed(pot, stage="ready", place=place)
        assert found.plan_id == plan.plan_id
