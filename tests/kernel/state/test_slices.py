"""A slice of the graph answers only for what it loaded. The whole graph is its yardstick."""

import pytest

from claimgraph import Caller, Connection, Policy
from claimgraph_kernel.ontology.declarations import Hop
from claimgraph_kernel.state.crowds import strongest_under
from claimgraph_kernel.state.graph import EffectiveGraph, NotLoadedError, OfRelation, Touching
from claimgraph_kernel.state.live import Lanes, Texts, Wanted, always
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.storage.needs import under
from tests.kernel.direct import by_hand, stored
from tests.payloads import FAR, JAN, JUN, MAR, link, state, upsert

USES = "service:a USES datastore:d"
RELATION = OfRelation(*USES.split(), None)


@pytest.mark.parametrize(
    "ask",
    [
        lambda graph: graph.entity("team:t"),
        lambda graph: graph.resolve("team:t"),
        lambda graph: graph.has_children("service:a"),
        lambda graph: graph.intervals(Touching("service:a")),
        lambda graph: graph.reviewed_ends(RELATION, ""),
    ],
    ids=["entity", "redirect", "children", "claims", "endings"],
)
def test_what_was_not_loaded_is_not_taken_for_absent(admin, ask):
    def with_two_entities(_tx, _request):
        graph = EffectiveGraph(FactIndex())
        yield from graph.load_entities(["service:a", "datastore:d"])
        return graph

    state(admin, link(USES))
    graph = admin.runner.read(with_two_entities, None)
    with pytest.raises(NotLoadedError):
        ask(graph)


def test_a_decision_on_the_whole_graph_does_not_rest_on_the_index(connection, admin, clock):
    state(admin, link(USES), upsert("service:a", name="A"))
    state(admin, upsert("service:a", summary="S"))
    by_hand(admin, index=dict.fromkeys(stored(admin, "index"), False))
    again = [link(USES), upsert("service:a", name="A", summary="S"), upsert("team:t")]
    whole = Connection(connection.store, Caller(clock=clock, policy=Policy(whole_graph=True)))
    assert [effect.key for effect in whole.pot(admin.id).propose(again).effects] == ["team:t"]
    assert len(admin.propose(again).effects) == 4


def lane_of(pot, count=None, **options):
    """The objects of what `service:a` uses, as a cursor over its lanes gives them."""

    def read(tx, _request):
        index, hops = FactIndex(), [Hop("USES", "out"), Hop("DEPENDS_ON", "out")]
        lanes = yield from Lanes(index, Wanted(tx.now), **options).around(["service:a"], hops)
        numbers = yield from (lanes.take(count) if count else lanes.take_all())
        return [fact.claim.object for fact in (yield from index.surviving(numbers))]

    return pot.runner.read(read, None)


def test_by_time_the_latest_start_comes_first_whatever_its_lane(admin):
    needs = link("service:a DEPENDS_ON service:b", valid_from=JUN, valid_until=FAR)
    state(admin, link(USES, valid_from=MAR), needs, link(f"{USES}2", valid_from=JAN))
    assert lane_of(admin, 2, by_time=True) == ["service:b", "datastore:d"]


@pytest.mark.parametrize("older", [1, 3, 100, 101])
def test_what_is_older_than_a_crowd_is_still_given_after_its_strongest(admin, older):
    others = [f"datastore:o{n}" for n in range(older)]
    state(admin, *(link(f"service:a USES {key}", valid_from=JAN) for key in others))
    state(admin, *(link(USES, valid_from=MAR, evidence=f"run:{n}") for n in range(70)))
    found = lane_of(admin, abridges=always)
    assert [key for key in found if key != "datastore:d"] == others[::-1]
    assert found.count("datastore:d") < 70


def test_a_scan_of_the_past_has_replaced_versions_in_their_place(admin):
    def first(_tx, descending):
        span = under("service:a out USES", 1, descending)
        return [fact.claim.object for fact in (yield from FactIndex(facts).facts_in([span]))]

    made = state(admin, link(USES, valid_from=JAN), link(f"{USES}2", valid_from=MAR))
    facts = len(made.effects)
    state(admin, link(USES, valid_from=JAN, description="for orders"))
    assert admin.runner.read(first, False) == ["datastore:d"]
    assert admin.runner.read(first, True) == ["datastore:d2"]


def test_a_claim_in_the_middle_of_a_crowd_is_given_and_the_rest_of_the_crowd_is_not(admin):
    for start in (JAN, JUN):
        state(admin, *(link(USES, valid_from=start, evidence=f"{start}:{n}") for n in range(50)))
    state(admin, link(f"{USES}2", valid_from=MAR))
    assert lane_of(admin, abridges=always) == ["datastore:d"] * 40 + ["datastore:d2"]


def test_a_crowd_is_counted_past_its_strongest(admin):
    def read(tx, _request):
        return strongest_under(FactIndex(), ["service:a to USES datastore:d"], tx.now)

    state(admin, *(link(USES, evidence=f"run:{n}") for n in range(25)))
    [crowd] = admin.runner.read(read, None).values()
    assert (len(crowd.entries), crowd.total) == (20, 25)


def test_the_first_page_of_a_crowded_lane_brings_the_strongest_of_the_crowd(admin):
    state(admin, *(link(USES, evidence=f"run:{n}") for n in range(30)))
    assert len(lane_of(admin, 2)) == 2
    assert len(lane_of(admin, 2, abridges=always)) == 20


def test_a_text_search_goes_on_below_its_last_page(admin):
    def two_pages(_tx, _request):
        texts = Texts((("_quokka",),))
        return (yield from texts.take(2)), (yield from texts.take(2)), texts.done

    state(admin, *(upsert(f"team:t-{n}", name="Quokka") for n in range(3)))
    assert admin.runner.read(two_pages, None) == ([2, 1], [0], True)
