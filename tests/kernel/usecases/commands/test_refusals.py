"""The code, the field and the status of each answer to a command."""

import pytest

from tests.bases import id_of
from tests.payloads import fields, link, state, upsert

UNKNOWN = "00000000-0000-0000-0000-000000000000"


@pytest.fixture
def ids(admin):
    state(admin, link("service:a OWNED_BY team:x"), upsert("team:y"))
    named = {key.partition(":")[2]: id_of(admin, key) for key in ("service:a", "team:x", "team:y")}
    return named | {"root": admin.state().root_id}


def relate(source, kind, target):
    return "CreateRelation", {"sourceId": source, "relationType": kind, "targetId": target}


def create(**more):
    return "CreateNode", {"label": "L", "parentId": "root", **more}


def update(properties, **more):
    return "UpdateNode", {"id": "a", "properties": properties, **more}


def run(pot, ids, name, payload, key=None):
    named = {k: ids.get(v, v) if isinstance(v, str) else v for k, v in payload.items()}
    return pot.command(name, named, key)


@pytest.mark.parametrize(
    ("command", "code", "field"),
    [
        (create(properties={"merged_into": "x"}), "RESERVED_PROPERTY", "properties.merged_into"),
        (update({"merged_into": "x"}), "RESERVED_PROPERTY", "properties.merged_into"),
        (update({"lifecycle_state": "x"}), "RESERVED_PROPERTY", "properties.lifecycle_state"),
        *(
            (update({name: "x"}), "RESERVED_PROPERTY", f"properties.{name}")
            for name in ("id", "parent", "parentId")
        ),
        (create(properties={"name": "M"}), "DUPLICATE_FIELD", "label"),
        (
            create(description="D", properties={"description": "E"}),
            "DUPLICATE_FIELD",
            "description",
        ),
        (update({"name": "M"}, newLabel="N"), "DUPLICATE_FIELD", "newLabel"),
        (update({f"p{n}": 1 for n in range(257)}), "LIMIT_EXCEEDED", "id"),
        (create(parentId="7"), "INVALID_MUTATION_PAYLOAD", "parentId"),
        (create(parentId=UNKNOWN), "TARGET_NOT_FOUND", "parentId"),
        (relate("a", "OWNED_BY", "root"), "TARGET_NOT_FOUND", "targetId"),
        (relate("a", "NOPE", "x"), "UNKNOWN_PREDICATE", "relationType"),
        (relate("a", "DEPENDS_ON", "a"), "SELF_LOOP", "targetId"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_refusal_names_its_field_and_is_in_the_audit_log(admin, ids, command, code, field):
    result = run(admin, ids, *command)
    assert [fields(one, "code field") for one in result.errors] == [(code, field)]
    assert fields(result, "result http_status") == ("rejected", 422)
    [attempt] = admin.audit_log(outcome="rejected").events
    assert fields(attempt, "action status codes") == (command[0], "rejected", (code.lower(),))


@pytest.mark.parametrize(
    ("body", "field", "status"), [("Nope", "command", 400), ({}, "command", 400), (7, None, 422)]
)
def test_a_body_that_names_no_command(admin, body, field, status):
    result = admin.command(body)
    assert (result.errors[0].field, result.http_status) == (field, status)
    assert admin.audit_log().events[0].action == "command"


@pytest.mark.parametrize(
    ("command", "status"),
    [(create(), 201), (update({"n": 1}), 200), (relate("x", "RELATED_TO", "y"), 201)],
)
def test_a_success_a_repeat_and_a_reused_key(admin, ids, command, status):
    done, again = (run(admin, ids, *command, "k") for _ in range(2))
    assert (done.http_status, again.http_status, again.entityId) == (status, 200, done.entityId)
    [operation] = admin.history().entries[0].payload.accepted_operations
    assert fields(operation, "op op_index") == (command[0], 0)
    reused = run(admin, ids, *create(label="Other"), "k")
    assert fields(reused, "result http_status") == ("conflict", 409)
    assert reused.errors[0].field == "idempotencyKey"


def test_a_relation_is_from_the_callers_surface(admin, ids):
    run(admin, ids, *relate("x", "RELATED_TO", "y"))
    assert admin.why("team:y").claims[0].claim.source_system == "python"


def test_a_denial_says_why_an_owner_is_needed(writer, ids):
    needed = "this takes an admin or an owner of {}, and will is neither"
    [denial] = run(writer, ids, *create()).errors
    assert fields(denial, "field message") == ("parentId", needed.format("the root"))
    [denial] = run(writer, ids, *relate("a", "OWNED_BY", "y")).errors
    assert denial.message.startswith(needed.format("service:a") + ", since it ")


@pytest.mark.parametrize(
    ("body", "field"),
    [([], None), ({"command": 7}, "command"), ({"command": "CreateNode", "payload": 7}, "payload")],
)
def test_a_fault_of_the_body_itself_names_its_field_or_none(admin, body, field):
    assert [issue.field for issue in admin.command(body).errors][:1] == [field]
