import unicodedata

import pytest
from hypothesis import given, settings, strategies as st

import claimgraph
from claimgraph import DEFAULT_ONTOLOGY, Principal, Role, UsageError
from claimgraph_kernel.usecases.records.minting import slug
from claimgraph_kernel.values.keys import entity_key, fold

TILL = {"service": "till"}
NEEDS = {
    "preference": {"policy_kind": "style"},
    "policy": {"policy_kind": "style"},
    "bug_pattern": {"kind": "crash"},
    "verification": {"target_ref": "fix:same-words", "outcome": "worked"},
    "decision": {"rationale": "it is simpler"},
}


def test_a_writer_records_every_type_with_the_same_words_and_no_reviewer(store):
    store.pot("demo", create=True)
    pot = store.acting_as(Principal("bot", Role.WRITER, authenticated=True)).pot("demo")
    for kind in DEFAULT_ONTOLOGY.record_types:
        asked = {"scope": TILL, **NEEDS.get(kind.name, {})}
        first = pot.record(kind.name, "Same words", **asked)
        assert (first.status, len(first.warnings)) == ("recorded", len(first.close)), kind.name
        assert pot.neighborhood(first.entity_key, depth=1).entity.labels[-1] == kind.anchor
        assert first.mutations_applied == len(first.effects) > 0
        assert pot.plan(first.plan_id).approval is None
        assert first.mutation_id in {entry.mutation_id for entry in pot.history().entries}

        before = pot.state(), pot.plans(limit=100)
        again = pot.record(kind.name, "Same words", **asked)
        assert (again.ok, again.mutations_applied, again.record_id) == (True, 0, first.record_id)
        assert (pot.state(), pot.plans(limit=100)) == before


@pytest.mark.parametrize(
    ("kind", "subgraph", "view"),
    [
        ("preference", "decisions", "preferences_for_scope"),
        ("policy", "decisions", "preferences_for_scope"),
        ("bug_pattern", "debugging", "prior_occurrences"),
        ("decision", "decisions", "active_decisions"),
        ("doc_reference", "knowledge", "document_context"),
        ("runbook_note", "knowledge", "document_context"),
    ],
)
def test_a_record_is_read_back_by_its_view(pot, kind, subgraph, view):
    made = pot.record(kind, "Mind the gap", scope={"service": "Till API"}, **NEEDS.get(kind, {}))
    read = pot.read(subgraph=subgraph, view=view, scope={"service": "Till API"})
    assert [item.entity_key for item in read.items] == [made.entity_key]


def test_texts_that_look_alike_get_keys_of_their_own(pot):
    texts = ["修复支付超时", "修复订单丢失", "Café crash", "Cafè crash", "C++", "C#", "C", "!", "?"]
    texts += ["a b", "a-b", "a  b", "a_b", "long " * 2000 + "x", "long " * 2000 + "y", "दिन", "दीन"]
    keys = [pot.record("fix", text, scope={"service": "支付"}).entity_key for text in texts]
    assert len(set(keys)) == len(texts)
    assert keys[:3] == ["fix:修复支付超时", "fix:修复订单丢失", "fix:café-crash"]
    assert keys[-2:] == ["fix:दिन", "fix:दीन"]
    assert pot.neighborhood(entity="service:支付", depth=1).relation_count == len(texts)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.text("aB -_+#é\u0301İßẞ支\n1", min_size=1, max_size=5) | st.text(), max_size=20))
def test_a_slug_is_a_bounded_key_that_only_its_text_has(texts):
    texts = [text for text in texts if text.strip()]
    assert len({slug(text) for text in texts}) == len({fold(text) for text in texts})
    for text in texts:
        assert entity_key(slug(text)) == slug(text) == slug(unicodedata.normalize("NFD", text))
        assert 0 < len(slug(text * 100)) <= 80


def test_a_verification_finds_its_fix_by_summary_key_or_bare_name(pot):
    fix = pot.record("fix", "Retry twice", scope=TILL).entity_key
    for ref in ("Retry twice", "fix:retry-twice", "retry-twice"):
        checked = pot.record("verification", f"via {ref}", target_ref=ref, outcome="worked")
        assert [(e.after.predicate, e.after.object) for e in checked.effects[1:]] == [
            ("VERIFIED", fix)
        ]
    lost = pot.record("verification", "typo", target_ref="fix:retry-twise", outcome="worked")
    assert "no fix was stored as fix:retry-twise" in lost.warnings[0]


def test_a_replay_does_not_depend_on_what_the_graph_holds_by_then(pot):
    asked = {"target_ref": "fix:retry", "outcome": "didnt_work", "idempotency_key": "k"}
    first = pot.record("verification", "still down", **asked)
    pot.record("fix", "Retry", scope=TILL)
    again = pot.record("verification", "still down", **asked)
    assert (again.replayed, again.mutation_id) == (True, first.mutation_id)


def test_a_retry_of_a_held_record_gives_the_same_plan_and_commits_it_once_approved(pot):
    pot.record("decision", "Use queues", rationale="old")
    held = pot.record("decision", "Use queues", rationale="new", idempotency_key="k")
    again = pot.record("decision", "Use queues", rationale="new", idempotency_key="k")
    assert (again.status, again.plan_id) == ("review_required", held.plan_id)
    pot.approve(held.plan_id, "ana")
    done = pot.record("decision", "Use queues", rationale="new", idempotency_key="k")
    assert (done.status, done.plan_id, done.replayed) == ("recorded", held.plan_id, False)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"scope": {"servce": "till"}}, "did you mean 'service'"),
        ({"scope": "service:till"}, "scope: expected an object"),
        ({"scope": {"service": " "}}, "scope.service"),
        ({"scope": {"repo": "a", "repo_name": "b"}}, "two names"),
        ({"fix_steps": ["a", "b\ud800"]}, "fix_steps: text holds a lone surrogate"),
        ({"fix_steps": [1]}, r"fix_steps\[0]: expected text"),
        ({"source_refs": ["x"] * 101}, "source_refs: 101 items"),
        ({"scope_kind": "modul"}, "did you mean 'module'"),
        ({"rationale": "x"}, "rationale: a record of type fix has no such field"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_written(pot, fields, named):
    with pytest.raises(UsageError, match=named):
        pot.record("fix", "Retry", **fields)
    assert claimgraph.unstructure(pot.history())["entries"] == []


def test_a_label_and_a_name_must_agree(pot):
    fields = {"label": "A", "parentId": pot.state().root_id, "properties": {"name": "B"}}
    [error] = pot.command("CreateNode", fields).errors
    assert (error.code, error.field) == ("DUPLICATE_FIELD", "label")


@pytest.mark.parametrize("signature", ["Timeout", None])
def test_a_summary_that_says_more_than_a_records_name_describes_it(pot, signature):
    pot.record(type="bug_pattern", summary="Till hangs", symptom_signature=signature, kind="slow")
    key = "bug_pattern:timeout" if signature else "bug_pattern:till-hangs"
    described = pot.neighborhood(key).entity.properties.get("description")
    assert described == ("Till hangs" if signature else None)


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("verification", {"target_ref": "f", "outcome": "odd"}, "worked, partial, didnt_work"),
        ("rule", {"strength": "odd"}, "soft, strong, hard"),
    ],
)
def test_a_field_with_choices_takes_no_other_word(admin, kind, fields, message):
    with pytest.raises(UsageError, match=f"{message}$"):
        admin.record(kind, "s", **fields)
