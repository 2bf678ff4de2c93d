"""A base at the instant of its load, its odd links, and an export that is read as one."""

import io

import pytest

from claimgraph import UsageError
from claimgraph.base_files import BaseNode
from claimgraph_kernel.usecases.base import checks, diff, document
from tests.bases import create, id_of, install, node, overlay, parents, relation, update
from tests.kernel.quality.histories import exported
from tests.kernel.usecases.transfer.test_transfer import lines_of, resealed
from tests.payloads import JAN, MAR, fields, land, link, live, merge, retract, state, upsert, write

ENDS = node("service:a"), node("service:b")
NEEDS = "service:a DEPENDS_ON service:b"
THEN, TOMORROW = "2020-01-01T00:00:00.000000Z", "2026-10-02T00:00:00.000000Z"


@pytest.fixture
def source(connection):
    return connection.pot("source", create=True)


def claims(pot, key="service:a"):
    return [account.claim for account in pot.why(key).claims]


def load(pot, source):
    return pot.base_load(io.BytesIO(exported(source)))


@pytest.mark.parametrize("at", range(5))
def test_text_that_cannot_be_stored_is_found_in_any_node(admin, monkeypatch, at):
    monkeypatch.setattr(checks, "_AT_ONCE", 2)
    with pytest.raises(UsageError, match=f"'ex:n{at}': properties.x: [a-z].*NUL"):
        install(admin, *(node(f"ex:n{n}", x="\0" * (n == at)) for n in range(5)))


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (node("service:a", again=True), "two nodes have this name"),
        (relation("service:a DEPENDS_ON service:z"), "an end of it is no node"),
        (relation("service:z DEPENDS_ON service:a"), "an end of it is no node"),
        (relation("service:a DEPENDS_ON service:a"), "it joins a node to itself"),
    ],
)
def test_nodes_are_distinct_and_a_relation_joins_two_of_them(admin, part, cause):
    with pytest.raises(UsageError, match=cause):
        install(admin, *ENDS, part)


def test_a_relation_that_ends_as_it_is_loaded_is_left_out(admin, clock):
    base = *ENDS, relation(NEEDS, valid_from=THEN, valid_until=TOMORROW)
    assert install(admin, *base).relation_count == 1
    assert claims(admin)[0].observed_at == "2026-10-01T00:00:00.000000Z"
    clock.move(days=1)
    assert fields(install(admin, *base), "relation_count changes mutation_id") == (0, {}, None)


def test_a_relation_that_lacks_a_required_property_keeps_its_name(admin):
    pages = {"subgraph": "admin", "pairs": [["Service", "Service"]], "required_properties": ["why"]}
    admin.apply_ontology({"predicates": {"PAGES": pages}})
    for given, predicate in ({}, "RELATED_TO"), ({"why": "w"}, "PAGES"):
        install(admin, *ENDS, relation("service:a PAGES service:b", properties=given))
        assert live(admin, "service:a") == {f"service:a {predicate} service:b"}


def test_a_node_that_is_its_own_parent_is_warned_of_and_gets_no_relation(admin):
    done = install(admin, node("ex:a", "ex:a"))
    assert [fields(one, "code path") for one in done.warnings] == [("parent_cycle", "ex:a")]
    assert (done.relation_count, parents(admin)) == (0, {"ex:a": None})


def test_a_key_that_is_taken_gets_a_digest_of_the_key_and_then_of_the_ref(admin):
    done = install(admin, *(BaseNode(ref, "ex:k") for ref in "abc"))
    assert len({"ex:k", *done.other_keys.values()}) == len(parents(admin)) == 3


def test_two_nodes_cannot_have_one_id(admin):
    state(admin, upsert("team:t"))
    with pytest.raises(UsageError, match="'n': team:t already has its id"):
        install(admin, BaseNode("n", "ex:n", id=id_of(admin, "team:t")))


def test_a_dry_run_tells_what_would_move_and_writes_nothing(admin):
    install(admin, node("ex:a"), node("ex:b"), node("ex:c", "ex:a"))
    tried = install(admin, node("ex:a", name="A"), node("ex:b"), node("ex:c", "ex:b"), dry_run=True)
    assert fields(tried, "moved dry_run mutation_id snapshot_id") == (("ex:c",), True, None, None)
    assert parents(admin)["ex:c"] == "ex:a"


@pytest.mark.parametrize("page", [1, 2])
def test_the_overlay_is_the_same_in_small_pages_and_its_latest_change_is_first(
    admin, monkeypatch, page
):
    monkeypatch.setattr(diff, "_PAGE", page)
    install(admin, *(node(f"ex:n{n}") for n in range(3)))
    state(admin, *(upsert(f"team:t{n}") for n in range(3)))
    for number in range(3):
        update(admin, f"ex:n{number}", name="New")
    keys = [f"{kind}{n}" for kind in ("ex:n", "team:t") for n in (2, 1, 0)]
    for limit in range(1, 7):
        found = admin.base_diff(limit=limit)
        assert ([one.key for one in found.effects], found.truncated) == (keys[:limit], limit < 6)


def test_what_was_reverted_is_no_part_of_the_overlay(admin):
    land(admin, admin.revert(state(admin, link(NEEDS)).mutation_id))
    assert overlay(admin) == []


def test_an_export_gives_no_reverted_entity_and_no_claim_that_never_holds(admin, source):
    state(source, upsert("service:a"), link(NEEDS, valid_from="2090-01-01"))
    write(source, retract(NEEDS))
    land(source, source.revert(state(source, upsert("team:gone")).mutation_id))
    report = load(admin, source)
    assert (set(parents(admin)), report.notes) == ({"service:a", "service:b"}, ())


def test_claims_that_a_merge_made_alike_start_with_the_earliest(admin, source):
    state(
        source, link(NEEDS, valid_from=JAN), link("service:z DEPENDS_ON service:b", valid_from=MAR)
    )
    write(source, merge("service:z", "service:a"))
    load(admin, source)
    assert [claim.valid_from[:10] for claim in claims(admin)] == [JAN[:10]]


def test_an_export_past_the_limit_is_refused_as_it_is_read(admin, source, monkeypatch):
    monkeypatch.setattr(document, "MAX_NODES", 2)
    write(source, *(upsert(f"team:{name}") for name in "abc"), merge("team:a", "team:b"))
    with pytest.raises(UsageError, match="past the limit of 2 nodes"):
        load(admin, source)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "'service:a' is used, and is no entity"), ("{}", "'fact 0000000000' is not a fact")],
)
def test_an_export_with_a_right_checksum_and_a_wrong_fact_is_refused(admin, source, text, cause):
    state(source, link(NEEDS))
    lines = lines_of(exported(source))
    [at] = (n for n, line in enumerate(lines) if line.get("record") == "fact 0000000000")
    lines[at : at + 1] = [lines[at] | {"text": text}] if text else []
    with pytest.raises(UsageError, match=cause):
        admin.base_load(io.BytesIO(resealed(lines)))


def test_a_node_that_swallowed_its_parent_is_not_its_own_parent_in_a_base(admin, source):
    child = create(source, "Child", top := create(source, "Top"))
    write(source, merge(top, child))
    assert load(admin, source).warnings == () and parents(admin) == {child: None}


def test_a_changed_claim_is_compared_with_what_the_latest_base_said(admin):
    for said in ("first", "second"):
        install(admin, *ENDS, relation(NEEDS, valid_from=THEN, description=said))
    write(admin, retract(NEEDS))
    [effect] = admin.base_diff().effects
    assert (effect.action, effect.before.description) == ("end", "second")


def test_a_claim_of_an_export_that_starts_at_the_instant_of_the_load_is_in_the_base(
    admin, source, clock
):
    state(source, link(NEEDS, valid_from=TOMORROW))
    clock.move(days=1)
    assert load(admin, source).relation_count == 1
