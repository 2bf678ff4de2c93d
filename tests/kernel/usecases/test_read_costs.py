"""A limited read takes no more from the store of a larger pot."""

import pytest

import claimgraph
from claimgraph import Principal, Role
from claimgraph_kernel.values.citations import Cited, Location, Pin
from claimgraph_kernel.values.codec import unstructure
from tests.kernel.spy import Spy, watched
from tests.payloads import event, link, patch, state, upsert

SIZES = 70, 140
PINS = [Cited("a.py", Pin(repo="repo:r", at=Location("a.py"), digest="d", size=1, anchor=1))]
TILL, HUB = {"service": "till"}, {"anchor_entity_key": "datastore:hub"}
UNQUALIFIED = {"include_unqualified_environment": "true"}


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
    ("read", {"view": "service_neighborhood", "scope": HUB | UNQUALIFIED, "environment": "prod"}),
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


def costs_beside(crowd, fill, read, sizes=(150, 300)):
    """The rows that a read takes, once more and more of a crowd has followed what it is about."""
    costs = []
    for size in sizes:
        pot, spy = watched()
        state(pot, *fill)
        state(pot, *map(crowd, range(size)))
        spy.rows = 0
        read(pot)
        costs.append(spy.rows)
    return costs


def using(n, **more):
    return link(f"service:s{n} USES datastore:d{n}", **more)


OWNED = link("service:a OWNED_BY team:t", description="ledger", environment="prod")


@pytest.mark.parametrize(
    ("asked", "key"),
    [
        ({"type": "Team"}, "team:t"),
        ({"predicate": "OWNED_BY"}, "service:a"),
        ({"environment": "prod"}, "service:a"),
    ],
    ids=str,
)
def test_a_search_reads_no_more_for_the_matches_that_its_filter_drops(asked, key):
    def search(pot):
        assert pot.search_entities("ledger", **asked).entities[0].key == key

    passing = [using(f"p{n}", environment="prod") for n in range(110)]
    few, many = costs_beside(lambda n: using(n, description="ledger"), [OWNED, *passing], search)
    assert few == many


def test_a_nearly_full_neighborhood_reads_little_of_its_next_level():
    def around(pot):
        assert pot.neighborhood("service:a", limit=40).truncated

    def behind(n):
        return link(f"service:n0 USES datastore:d{n}")

    near = [link(f"service:a DEPENDS_ON service:n{n}") for n in range(39)]
    few, many = costs_beside(behind, near, around, sizes=(60, 200))
    assert few == many


def test_a_check_of_an_ontology_stops_soon_after_its_fiftieth_violation():
    def check(pot):
        change = pot.check_ontology({"entity_types": {"Team": {"required_properties": ["size"]}}})
        assert (len(change.violations), change.truncated) == (50, True)

    few, many = costs_beside(lambda n: upsert(f"team:t{n}"), [OWNED], check, sizes=(600, 1200))
    assert few == many
