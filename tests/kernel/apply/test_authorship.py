"""What a record keeps of who wrote it, through which door, and on what grounds."""

from tests.bases import create, id_of, install, node, relation, update
from tests.payloads import JAN, JUN, MAR, fields, land, link, patch, retract, state, upsert, write

USES = "service:a USES datastore:d"


def last_version(pot, key):
    return pot.propose(upsert(key, name="probe")).effects[0].before


def test_a_new_interval_has_its_own_author(admin, writer):
    state(admin, link(USES, valid_from=JAN, valid_until=MAR))
    before = writer.propose(link(USES, valid_from="2025-01-01", valid_until="2025-02-01"))
    assert [fields(one.after, "stated_by standing") for one in before.effects] == [
        ("will", "unconfirmed")
    ]
    assert writer.propose(link(USES, valid_from=JUN)).effects[-1].after.stated_by == "will"


def test_a_claim_has_the_surface_that_its_payload_names(admin):
    for author, system in (({"surface": "ci"}, "ci"), ({"harness": "h"}, "agent")):
        plan = admin.propose({"operations": [link(USES)], "created_by": author})
        assert plan.effects[-1].after.source_system == system


def test_only_a_reviewer_with_no_proven_name_may_write_under_another(admin, writer, reviewer):
    told = {"operations": [link(USES)], "created_by": {"user": "ana"}}
    users = [pot.propose(told).created_by.user for pot in (admin, writer, reviewer)]
    assert users == ["ana", "will", "vera"]


def test_a_version_keeps_its_reason_and_its_description_on_a_line_each(admin):
    [effect] = admin.propose(upsert("team:t") | {"reason": "new", "description": "hired"}).effects
    assert effect.after.reason == "new\nhired"


def test_a_restored_version_does_not_have_the_evidence_of_what_it_undoes(admin):
    state(admin, upsert("team:t", name="T"))
    renamed = write(admin, patch("team:t", name="U") | {"evidence": "ticket:1"})
    [effect] = land(admin, admin.revert(renamed.mutation_id)).effects
    assert (len(effect.before.evidence), effect.after.evidence) == (1, ())
    assert effect.after.reason == f"reverts {renamed.mutation_id}"


def test_a_node_is_an_agents_once_an_agent_has_changed_it(admin):
    key = create(admin, "Note")
    assert last_version(admin, key).origin == "manual"
    update(admin, key, colour="red")
    assert last_version(admin, key).origin == "agent"


def test_a_node_that_comes_back_to_the_base_is_no_longer_a_former_one(admin):
    install(admin, node("n:a"), node("n:b"))
    update(admin, "n:a", colour="red")
    install(admin, node("n:b"))
    assert last_version(admin, "n:a").former_ref == "n:a"
    install(admin, node("n:a"), node("n:b"))
    assert last_version(admin, "n:a").former_ref is None


def test_a_node_that_outlives_its_parent_has_the_id_of_the_next_one_up(admin):
    install(admin, node("n:top"), node("n:mid", "n:top"), node("n:low", "n:mid"))
    update(admin, "n:low", colour="red")
    install(admin, node("n:top"))
    assert fields(last_version(admin, "n:low"), "parent parent_id") == (
        "n:top",
        id_of(admin, "n:top"),
    )


def test_a_claim_of_the_base_is_confirmed_and_stated_by_whoever_loads_it(admin):
    install(admin, node("n:a"), node("n:b"), relation("n:a RELATED_TO n:b"))
    [effect] = admin.propose(retract("n:a RELATED_TO n:b")).effects
    assert fields(effect.before, "standing stated_by") == ("confirmed", "local")


def test_a_node_that_left_the_base_keeps_only_what_was_written_to_it(admin):
    install(admin, node("n:a", value=7), node("n:b"))
    update(admin, "n:a", colour="red")
    install(admin, node("n:b"))
    assert last_version(admin, "n:a").properties == {"colour": "red"}


def test_a_claims_source_is_its_evidence_or_else_its_idempotency_key(admin):
    def refs(operation):
        plan = admin.propose({"operations": [operation], "idempotency_key": "run:1"})
        return plan.effects[-1].after.source_refs

    assert (refs(link(USES, evidence="a.md")), refs(link(USES))) == (("a.md",), ("run:1",))
