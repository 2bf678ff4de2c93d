"""An audit across the ends of its pages, and of records that no entry vouches for."""

import pytest

from claimgraph_kernel.usecases.audit import chain, searches, verify
from tests.kernel.direct import by_hand, stored
from tests.payloads import fields, link, state, upsert


@pytest.fixture(params=[1, 2, 3])
def pot(admin, monkeypatch, request):
    for module, names in (chain, "_ENTRIES _FACTS"), (searches, "_SEARCHES _MOST_TERMS"):
        for name in names.split():
            monkeypatch.setattr(module, name, request.param)
    monkeypatch.setattr(verify, "_RECORDS", request.param)
    for number in range(4):
        state(admin, upsert(f"team:t{number}", name="Till"), upsert(f"person:p{number}"))
    return admin


def problems(pot):
    return [fields(one, "code sequence") for one in pot.audit_verify().problems]


def test_each_altered_entry_or_fact_is_named_once(pot):
    records = stored(pot, "records")
    assert problems(pot) == []
    for kind, code, each in ("journal", "entry_altered", 1), ("fact", "fact_altered", 2):
        for position, key in enumerate(sorted(k for k in records if k.startswith(f"{kind} "))):
            by_hand(pot, records={key: records[key] + b" "})
            assert problems(pot) == [(code, position // each + 1)]
            by_hand(pot, records={key: records[key]})


def test_lost_search_terms_are_named_at_each_fact(pot):
    by_hand(pot, texts=dict.fromkeys(range(8)))
    assert problems(pot) == [("terms_altered", number // 2 + 1) for number in range(8)]


def test_each_unreadable_plan_is_named_and_belongs_to_no_entry(pot):
    by_hand(pot, records={key: b"{" for key in stored(pot, "records") if key.startswith("plan ")})
    assert problems(pot).count(("record_altered", None)) == 4


def test_progress_counts_the_facts_as_they_are_checked(admin, monkeypatch):
    monkeypatch.setattr(chain, "_FACTS", 5)
    state(admin, *(upsert(f"team:t{n}") for n in range(20)))
    seen = []
    admin.audit_verify_with(lambda *told: seen.append(told))
    assert seen == [(done, 25) for done in (5, 10, 15, 20, 25)]


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_lost_or_a_made_up_counter_takes_a_backup_to_repair(admin, is_lost):
    state(admin, link("service:a USES datastore:d"))
    key = next(key for key in stored(admin, "records") if key.startswith("tally claim"))
    key, data, due = (key, None, 1) if is_lost else (f"{key}x", b"1", 0)
    by_hand(admin, records={key: data}, texts={0: None})
    audit = admin.audit_verify()
    assert fields(audit.problems[-1], "code sequence message") == (
        ("record_altered", None, f"{key!r} should count {due}")
    )
    assert audit.remedy.startswith("restore")


@pytest.mark.parametrize("anchor", ["PLANS", "SAME", "STATUS", "INBOX", "PERSON", "KIND"])
def test_a_row_that_lists_no_record_belongs_to_no_entry(admin, anchor):
    state(admin, upsert("team:t"))
    by_hand(admin, index={f"{anchor} x 0000000000": True})
    assert problems(admin) == [("index_extra", None)]
    assert admin.audit_verify().remedy.startswith("restore")


def test_a_row_of_a_fact_that_was_never_written_is_named(admin):
    state(admin, upsert("team:t"))
    by_hand(admin, index={"team:u is 0000000001": True, "junk": True})
    assert problems(admin) == [("index_extra", None)] * 2


def test_a_lost_row_of_an_entry_belongs_to_that_entry(admin):
    state(admin, upsert("team:t"), upsert("team:u"), upsert("team:v"))
    state(admin, upsert("team:w"))
    for anchor in ("COMMITS", "MUTATION"):
        rows = stored(admin, "index")
        lost = next(row for row in rows if row.startswith(anchor) and row.endswith("02"))
        by_hand(admin, index={lost: False})
        assert problems(admin) == [("index_missing", 2)]
        by_hand(admin, index={lost: True})


def test_an_entry_that_is_lost_from_the_list_of_any_subgraph_is_named(admin):
    state(admin, upsert("team:t"))
    rows = [row for row in stored(admin, "index") if row.startswith("COMMITS")]
    assert len(rows) == 2
    for lost in rows:
        by_hand(admin, index={lost: False})
        assert problems(admin) == [("index_missing", 1)]
        by_hand(admin, index={lost: True})
