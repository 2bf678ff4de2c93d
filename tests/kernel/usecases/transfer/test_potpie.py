"""`potpie-export.json` was written by Potpie's engine (0.2.0), after eight commits of ours."""

import io
import json
from pathlib import Path

import pytest

from claimgraph import NotPermittedError, UsageError
from tests.kernel.quality.histories import current, exported
from tests.payloads import JAN, JUN, MAR, link, live, properties, retract, write

FILE = Path(__file__).parents[3] / "data" / "potpie-export.json"


def row(triple, **fields):
    named = dict(zip(("subject_key", "predicate", "object_key"), triple.split(), strict=True))
    return named | {"valid_at": JAN, "source_ref": "wiki"} | fields


def load(pot, *claims, **more):
    document = {"claims": claims, "format_version": "1", **more}
    return pot.import_from(io.BytesIO(json.dumps(document).encode()))


def test_a_real_export_keeps_its_times_sources_truth_and_invalidations(store):
    pot = store.pot("p", create=True)
    result = pot.import_from(FILE)
    assert (result.format, result.claims, result.left_out) == ("potpie", 11, 0)
    assert [note.path for note in result.unmapped] == [
        "claims[5]",
        "labels['observation:2ac11779cc25']",
    ]

    ours = {(c["subject"], c["predicate"], c["object"]): c for c in current(pot)[1]}
    for theirs in json.loads(FILE.read_bytes())["claims"]:
        claim = ours[theirs["subject_key"], theirs["predicate"], theirs["object_key"]]
        assert claim.get("truth", "agent_claim") == theirs["truth"]
        assert claim.get("confidence", 1) == theirs["confidence"]
        assert claim.get("evidence", []) == theirs["evidence"]
        assert claim.get("description") == theirs["description"]
        assert claim.get("source_system", "agent") == theirs["source_system"]
        assert claim["observed_at"] == theirs["observed_at"].replace("+00:00", "Z")
        assert ("ending" in claim) == bool(theirs["invalid_at"])
        if theirs["evidence"]:
            assert claim["claim_key"] == theirs["claim_key"]
    assert ours["service:till", "DEPENDS_ON", "service:old"]["valid_from"].startswith(
        "2026-01-31T22"
    )
    assert live(pot, "service:till", as_of="2026-05-02") == {
        "service:till DEPENDS_ON service:ledger",
        "service:till DEPENDS_ON service:old",
        "service:till USES datastore:pg@prod",
        "service:till OWNED_BY team:x",
    }
    assert pot.neighborhood("service:till2").entity.key == "service:till"
    assert properties(pot, "activity:11824270554d")["verb_class"] == "merged_pr"
    assert properties(pot, "team:東京") == {}
    assert pot.audit_verify().ok


def test_an_invalidation_ends_only_its_own_source(pot):
    triple = "service:a DEPENDS_ON service:b"
    why = {"invalidation_reason": "wrong"}
    load(pot, row(triple, source_ref="repo"), row(triple, invalid_at=MAR, properties=why))
    endings = {claim["source"]: claim.get("ending") for claim in current(pot)[1]}
    assert endings == {"repo": None, "wiki": {"kind": "retracted", "reason": "wrong"}}


def test_of_two_live_owners_the_later_holds_and_the_change_is_named(pot):
    result = load(
        pot, row("service:a OWNED_BY team:y", valid_at=JUN), row("service:a OWNED_BY team:x")
    )
    assert live(pot, "service:a") == {"service:a OWNED_BY team:y"}
    assert live(pot, "service:a", as_of=MAR) == {"service:a OWNED_BY team:x"}
    assert [(note.path, note.imported) for note in result.unmapped] == [("claims[1]", True)]


def test_what_cannot_be_mapped_is_named_and_the_rest_goes_in(pot):
    bad = [
        row("service:x FLIES_TO service:y"),
        row("team:x DEPENDS_ON person:y"),
        row("service:x DEPENDS_ON service:x"),
        row("service:x DEPENDS_ON service:y", valid_at=JUN, invalid_at=MAR),
        row("service:x DEPENDS_ON service:y", invalid_at="2026-06-04T21:00:00"),
        row("service:x DEPENDS_ON service:y", description="\x00"),
        row("service:x DEPENDS_ON service:y", properties=[1], evidence=7, predicate=[]),
        None,
    ]
    result = load(pot, *bad, row("service:a DEPENDS_ON service:b"), labels={"": 1})
    paths = [*(f"claims[{n}]" for n in range(len(bad))), "labels['']"]
    assert [note.path for note in result.unmapped if not note.imported] == paths
    assert (result.left_out, result.claims, result.entities) == (len(paths), 1, 2)


def test_a_fact_with_no_source_keeps_its_truth_and_is_reported(pot):
    doubtful = {"truth": "authoritative_fact", "source_ref": None, "confidence": 0.2}
    load(pot, row("service:a DEPENDS_ON service:b", **doubtful))
    assert pot.quality("low-confidence").status == "degraded"


def test_a_repeat_undoes_no_later_work(pot):
    pot.import_from(FILE)
    write(pot, retract("service:till USES datastore:pg", environment="prod", valid_until=JUN))
    before = exported(pot)
    resaved = json.dumps(json.loads(FILE.read_bytes()), indent=2).encode("utf-16")
    assert pot.import_from(io.BytesIO(resaved)).status == "unchanged"
    assert exported(pot) == before


def test_a_pot_with_facts_takes_none(pot):
    write(pot, link("service:a DEPENDS_ON service:b"))
    with pytest.raises(UsageError, match="holds other data"):
        pot.import_from(FILE)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-200],
        lambda data: data + b"{}",
        lambda data: data.replace(b'"1"', b'"2"', 1),
    ],
)
def test_a_damaged_file_imports_nothing(pot, spoil):
    empty = exported(pot)
    with pytest.raises(UsageError, match="line 1"):
        pot.import_from(io.BytesIO(spoil(FILE.read_bytes())))
    assert exported(pot) == empty


AB = "service:a DEPENDS_ON service:b"


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"fact": "service:a depends on service:b"}, {"description": None}),
        ({"fact": "a calls b"}, {"description": "a calls b"}),
        ({"fact": "a calls b", "description": "often"}, {"description": "often"}),
        ({"subgraph": "admin", "confidence": 0.5}, {"subgraph": "admin", "confidence": 0.5}),
        ({"valid_at": None, "observed_at": MAR}, {"valid_from": "2026-03-01T00:00:00.000000Z"}),
        ({"source_system": "cli", "fact_embedding": ["\x00"]}, {"source_system": "cli"}),
        ({"source_ref": "k", "claim_key": "k", "source_refs": ["k"]}, {"source": None}),
        ({"valid_until": MAR, "invalid_at": JUN}, {"ending": None}),
        (
            {"evidence": [{"source_ref": "a", "line": 3}], "source_refs": ["a", "b"]},
            {"evidence": [{"source_ref": "a", "metadata": {"line": 3}}, {"source_ref": "b"}]},
        ),
        (
            {"evidence": [{"source_ref": "a", "metadata": {"line": 3}}]},
            {"evidence": [{"source_ref": "a", "metadata": {"line": 3}}]},
        ),
        (
            {
                "invalid_at": MAR,
                "valid_until": MAR,
                "properties": {"superseded_by_object": "Service:C", "supersession_reason": "new"},
            },
            {"ending": {"kind": "superseded", "reason": "new", "by": "service:c"}},
        ),
    ],
)
def test_a_field_of_a_row_is_kept(pot, fields, kept):
    assert load(pot, row(AB, **fields)).unmapped == ()
    [claim] = current(pot)[1]
    assert {name: claim.get(name) for name in kept} == kept


def test_a_merge_keeps_its_ids_and_reason_and_the_importer_approves_it(pot):
    told = {"merge_record": True, "merge_external_ids": {"id": 7}, "correction_reason": "same"}
    load(pot, row("service:old RELATED_TO service:a", properties=told))
    [entry] = pot.history().entries
    author = entry.payload.created_by
    assert (author.surface, author.harness) == ("import", "potpie")
    assert entry.payload.approval.approved_by == "local"
    [loser] = (e.after for e in entry.payload.effects if e.key == "service:old")
    assert loser.properties.items() >= {"merge_reason": "same"}.items()
    assert loser.properties["merge_external_ids"] == {"id": 7}


def test_an_event_gets_back_its_verb_text_and_time(pot):
    told = {"description": "Shipped", "properties": {"verb_class": "deployed"}}
    load(pot, row("activity:e TOUCHED service:a", **told))
    assert properties(pot, "service:a") == {}
    assert properties(pot, "activity:e") == {
        "verb_class": "deployed",
        "description": "Shipped",
        "occurred_at": "2026-01-01T00:00:00.000000Z",
    }


def test_only_a_label_that_the_prefix_does_not_give_is_a_loss(pot):
    labels = {"code:a": ["Entity", "FILE"], "odd:a": "Observation", "team:a": ["Team", "Person"]}
    result = load(pot, row("service:x FLIES_TO service:y"), labels=labels)
    unknown, lost = result.unmapped
    assert "'service:x FLIES_TO service:y'" in unknown.message
    assert (lost.path, lost.imported, "'Person'" in lost.message) == (
        "labels['team:a']",
        True,
        True,
    )


def test_only_an_activity_takes_the_verb_of_its_claims(pot):
    told = {"description": "Ship it", "properties": {"verb_class": "deploy"}}
    load(pot, row("activity:a TOUCHED service:a", **told), row("activity:b TOUCHED service:a"))
    assert properties(pot, "activity:a")["verb_class"] == "deploy"
    assert properties(pot, "activity:b") == properties(pot, "service:a") == {}


def test_an_archived_pot_takes_none_of_the_rows(connection, admin):
    connection.archive_pot(admin.id)
    with pytest.raises(UsageError, match="archived"):
        load(admin, row("service:a USES datastore:d"))
    assert admin.status().pot.journal_entries == 0


def test_a_reviewer_is_refused_for_their_role_and_not_for_what_the_pot_holds(admin, reviewer):
    write(admin, link("service:a USES datastore:d"))
    with pytest.raises(NotPermittedError, match="import into a pot"):
        load(reviewer, row("service:b USES datastore:d"))
    with pytest.raises(NotPermittedError, match="import into a pot"):
        reviewer.import_from(io.BytesIO(exported(admin)))


def test_five_hundred_rows_are_one_commit(admin):
    load(admin, *(row(f"service:a USES datastore:d{n}") for n in range(501)))
    commits = admin.history().entries
    assert [len(entry.payload.accepted_operations) for entry in commits] == [1, 500]
