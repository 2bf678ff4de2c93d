"""A limited read takes no more from the store of a larger pot."""

import pytest

import claimgraph
from claimgraph import Principal, Role
from claimgraph_kernel.values.citations import Cited, Location, Pin
from claimgraph_kernel.values.codec import unstructure
from tests.kernel.spy import Spy
from tests.payloads import event, link, patch, state, upsert

SIZES = 70, 140
PINS = [Cited("a.py", Pin(repo="repo:r", at=Location("a.py"), digest="d", size=1, anchor=1))]
TILL, HUB = {"service": "till"}, {"anchor_entity_key": "datastore:hub"}


def filled(store, size):
    pot, writer = store.pot(), store.acting_as(Principal("will", Role.WRITER)).pot()
    [key] = state(pot, link("service:till USES datastore:hub", evidence=["first"])).claim_keys
    for n in range(size):
        state(
            writer,
            link(f"service:till USES datastore:d{n}", confidence=0.1, evidence=["a.py"]),
            link(f"bug_pattern:b{n} REPRODUCES service:till"),
            link("service:till USES datastore:hub", evidence=[f"run {n}"]),
            event(f"change {n}", "service:till"),
            upsert("team:t", properties={f"p{n}": n}),
            upsert(f"person:p{n}", name="Kim"),
            pins=unstructure(PINS),
        )
        writer.propose(patch("person:p0", name=str(n)))
        writer.propose({"op": "nothing"})
        writer.inbox_add(f"note {n}")
    state(pot, upsert("team:last"))
    return key


@pytest.fixture(scope="module")
def pots():
    stores = [claimgraph.open("memory://") for _ in SIZES]
    keys = [filled(store, size) for store, size in zip(stores, SIZES, strict=True)]
    yield [(Spy(store.store), key) for store, key in zip(stores, keys, strict=True)]
    for store in stores:
        store.close()


READS = [
    ("history", {}),
    ("history", {"entity": "service:till"}),
    ("history", {"subgraph": "debugging"}),
    ("history", {"person": "local"}),
    ("history", {"person": "will", "kind": "change"}),
    ("history", {"person": "will", "status": "abandoned"}),
    ("history", {"status": "committed", "kind": "merge"}),
    ("plans", {}),
    ("plans", {"status": "committed"}),
    ("plans", {"status": "review_required", "order": "due"}),
    ("queue", {}),
    ("unconfirmed", {}),
    ("inbox_list", {}),
    ("audit_log", {}),
    ("changes", {}),
    ("citing_claims", {"repo": "repo:r"}),
    ("why", {"key": "service:till"}),
    ("why", {"key": "team:t"}),
    ("why", {"key": ...}),
    ("sources", {"claim_key": ...}),
    ("facts", {"entity": "service:till"}),
    ("neighborhood", {"entity": "service:till"}),
    ("tree", {}),
    ("quality", {"report": "low-confidence"}),
    ("quality", {}),
    ("search_entities", {"query": "Kim"}),
    ("search_entities", {"query": "datastore:hub", "supporting_claims": 2}),
    ("read", {"view": "timeline"}),
    ("read", {"view": "timeline", "scope": TILL}),
    ("read", {"view": "timeline", "scope": TILL, "since": "2020-01-01"}),
    ("read", {"view": "inspection_slice"}),
    ("read", {"view": "prior_occurrences", "scope": TILL}),
    ("read", {"view": "service_neighborhood", "scope": TILL}),
    ("read", {"view": "service_neighborhood", "scope": HUB, "dedupe": "none"}),
    ("context", {"scope": TILL}),
]


@pytest.mark.parametrize(("use_case", "asked"), READS, ids=str)
def test_a_page_costs_the_same_in_a_pot_of_twice_the_size(pots, use_case, asked):
    costs = []
    for spy, key in pots:
        spy.rows = spy.trips = 0
        given = {name: key if value is ... else value for name, value in asked.items()}
        getattr(claimgraph.Pot(spy, "default"), use_case)(limit=3, **given)
        costs.append((spy.rows, spy.trips))
    assert costs[0] == costs[1]
