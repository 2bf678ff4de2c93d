"""A bad argument of a use case is refused by name."""

from inspect import getfullargspec
from io import BytesIO, StringIO

import pytest

from claimgraph import UsageError
from claimgraph._wire.schemas import use_cases
from tests.payloads import link, upsert, write

AB, AC = "service:a DEPENDS_ON service:b", "service:a DEPENDS_ON service:c"
TIMELINE = {"subgraph": "recent_changes", "view": "timeline"}


@pytest.mark.parametrize(
    ("use_case", "arguments", "start"),
    [
        *(
            ("search_entities", {"query": "a", name: "odd"}, f"unknown {name} ")
            for name in ("type", "predicate", "subgraph", "truth")
        ),
        *(("search_entities", {"query": "a", n: "odd"}, f"{n}: ") for n in ("since", "until")),
        ("search_entities", {"query": "a", "scope": {"odd": "a"}}, "unknown scope "),
        *(
            ("neighborhood", {"entity": "a", name: "odd"}, f"unknown {name} ")
            for name in ("predicate", "direction", "detail")
        ),
        *(
            (name, {"subgraph": "odd"}, "unknown subgraph ")
            for name in ("history", "quality", "inbox_list", "catalog", "describe")
        ),
        *(
            (name, {"status": "odd"}, "unknown status ")
            for name in ("plans", "inbox_list", "history")
        ),
        ("history", {"status": ["\0"]}, "status: "),
        *((name, {"limit": 0}, "limit: ") for name in ("changes", "base_diff")),
        *(("changes", {name: -1}, f"{name}: ") for name in ("after", "skip")),
        *(
            ("inbox_add", {"summary": "s", name: 7}, f"{name}: ")
            for name in ("summary", "details", "evidence", "source_refs", "subgraphs", "created_by")
        ),
        *(
            ("inbox_close", {"item_id": "i", "by": "bo", name: 7}, f"{name}: ")
            for name in ("plan", "mutation", "reason")
        ),
        *(
            ("record", {"type": "fix", "summary": "s", name: 7}, f"{name}: ")
            for name in ("type", "summary", "scope", "source_refs", "idempotency_key")
        ),
        ("record", {"type": "x" * 65, "summary": "s"}, "type: "),
        ("record", {"type": "fix", "summary": "s", "scope": {"repo": " "}}, "scope.repo: "),
        (
            "record",
            {"type": "fix", "summary": "s", "scope": {"path": "a", "file_path": "a"}},
            "scope: ",
        ),
        ("inbox_add", {"summary": "s", "subgraphs": "odd"}, "unknown subgraph "),
        ("inbox_claim", {"item_id": "i"}, "by: "),
        ("inbox_mark_rejected", {"item_id": "i", "by": "bo", "reason": " "}, "reason: "),
        ("describe", {"subgraph": "admin", "view": "odd"}, "unknown view "),
        ("read", {"subgraph": "admin", "view": "odd"}, "unknown view "),
        ("read", {"subgraph": "admin", "view": "inspection_slice", "depth": 5}, "depth: "),
        ("catalog", {"profile": "odd"}, "unknown profile "),
        ("plans", {"order": "odd"}, "unknown order "),
        ("quality", {"report": "odd"}, "unknown report "),
        ("audit_log", {"outcome": "odd"}, "unknown outcome "),
        ("audit_log", {"before": "odd"}, "before: "),
        ("propose", {"payload": link(AB), "ttl": "odd"}, "ttl: "),
        ("to_networkx", {"as_of": "odd"}, "as_of: "),
        ("tree", {"depth": 101}, "depth: "),
        ("why", {"key": "a", "limit": 0}, "limit: "),
    ],
)
def test_a_refusal_starts_with_the_argument_at_fault(pot, use_case, arguments, start):
    with pytest.raises(UsageError) as refusal:
        getattr(pot, use_case)(**arguments)
    assert refusal.value.message.startswith(start)


def test_only_what_a_call_is_about_may_be_given_by_position():
    table = {
        "plan commit": "plan_id",
        "approve": "plan_id by",
        "abandon": "plan_id reason",
        "plans": "status limit",
        "propose mutate": "payload",
        "bulk_progress": "input_digest",
        "bulk_chunks": "chunks",
        "search_entities context": "query",
        "citing_claims": "repo",
        "recheck": "key verdict",
        "why erase": "key",
        "sources": "claim_key",
        "neighborhood facts tree": "entity",
        "dismiss": "finding_id reason",
        "undismiss": "finding_id",
        "inbox_release": "item_id",
        "quality": "report",
        "record": "type summary",
        "describe": "subgraph view examples",
        "mutation_template": "kind",
        "inbox_add": "summary",
        "inbox_show inbox_claim inbox_mark_applied inbox_mark_rejected inbox_close": "item_id",
        "confirm": "keys",
        "check_ontology apply_ontology set_policy": "document",
        "command": "command payload idempotency_key",
        "ownership_assign ownership_revoke": "entity user",
        "revert": "mutation_id",
        "repropose": "plan_id",
        "retract_unconfirmed": "keys reason",
        "base_install": "nodes relations",
    }
    positional = {
        name: " ".join(getfullargspec(case.method).args[1:]) for name, case in use_cases().items()
    }
    assert {name: given for name, given in positional.items() if given} == {
        name: given for names, given in table.items() for name in names.split()
    }


@pytest.mark.parametrize(
    ("name", "value"), [("scope", {"a": 1}), ("scope", {"a": "\0"}), ("source_ref", ("\0",))]
)
def test_a_filter_must_be_storable_text(pot, name, value):
    with pytest.raises(UsageError, match=f"^{name}: "):
        pot.search_entities("a", **{name: value})


@pytest.mark.parametrize("almost", ["no", 1, None])
def test_only_true_confirms(store, pot, tmp_path, almost):
    write(pot, upsert("service:a"))
    (notes := tmp_path / "notes").write_text("mine")
    with pytest.raises(UsageError, match="confirm: expected true or false"):
        pot.erase("service:a", confirm=almost)
    with pytest.raises(UsageError, match="confirm: expected"):
        store.reset_pot(pot.id, confirm=almost)
    with pytest.raises(UsageError, match="is not an export"):
        pot.export(notes, overwrite=almost)
    assert pot.neighborhood("service:a").entity
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pot: pot.why(None), "key: expected text, found null"),
        (lambda pot: pot.search_entities(3), "query: expected text, found a whole number"),
        (lambda pot: pot.to_networkx(as_of=5), "as_of: expected text or a datetime"),
        (lambda pot: pot.export(StringIO()), "open it as binary"),
        (lambda pot: pot.import_from(StringIO("{}")), "open it as binary"),
        (lambda pot: pot.bulk_apply(StringIO("{}")), "open it as binary"),
        (lambda pot: pot.import_from(BytesIO()), "is empty"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(pot, call, message):
    with pytest.raises(UsageError, match=message):
        call(pot)


@pytest.mark.parametrize(
    ("use_case", "arguments", "field"),
    [
        ("search_entities", {"query": "a", "limit": 0}, "limit"),
        ("search_entities", {"query": "a", "supporting_claims": 101}, "supporting_claims"),
        ("neighborhood", {"entity": "service:a", "limit": 0}, "limit"),
        ("neighborhood", {"entity": "service:a", "depth": 11}, "depth"),
        ("neighborhood", {"entity": "service:a", "as_of": "then"}, "as_of"),
        ("neighborhood", {"entity": "service:a", "known_at": "then"}, "known_at"),
        *(
            (name, {"limit": 0}, "limit")
            for name in ("plans", "history", "audit_log", "inbox_list", "quality", "tree")
        ),
        *((name, {"since": "then"}, "since") for name in ("history", "audit_log", "inbox_list")),
        *((name, {"until": "then"}, "until") for name in ("history", "inbox_list")),
        *(("read", TIMELINE | {name: "then"}, name) for name in ("as_of", "since", "until")),
        ("plans", {"effects": 101}, "effects"),
        ("read", TIMELINE | {"limit": 0}, "limit"),
        ("read", TIMELINE | {"time_window": "then"}, "time_window"),
        ("read", TIMELINE | {"time_window": "99999w", "until": "0002-01-01"}, "time_window"),
    ],
    ids=str,
)
def test_a_bad_argument_is_named(pot, use_case, arguments, field):
    with pytest.raises(UsageError, match=f"^{field}: ") as refusal:
        getattr(pot, use_case)(**arguments)
    assert refusal.value.code == "validation_error"


@pytest.mark.parametrize("field", ["detail", "relations", "sort", "dedupe"])
def test_an_unknown_choice_names_its_field(pot, field):
    with pytest.raises(UsageError, match=f"^unknown {field} 'odd'"):
        pot.read(**TIMELINE, **{field: "odd"})
