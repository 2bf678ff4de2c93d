import hashlib
import io
import json

import pytest

import claimgraph
from claimgraph import Principal, Role, UsageError
from claimgraph_kernel.usecases.transfer import exporting, importing
from tests.benchmarks.workload import operations
from tests.kernel.direct import by_hand, stored
from tests.kernel.quality.histories import History, exported, pot_with_clock
from tests.payloads import link, live, retract, write

pytest_plugins = ["tests.postgres_server"]

KEYED = {"idempotency_key": "k", "operations": [link("service:a DEPENDS_ON service:東京")]}


@pytest.fixture
def pot(pot):
    pot.apply_ontology({"entity_types": {"Widget": {"subgraph": "infra_topology"}}})
    assert pot.mutate(KEYED).ok
    write(
        pot,
        link("service:a USES datastore:pg", description='a "line"\n\u2028 café', confidence=0.1),
    )
    pot.propose({"op": "nothing"})
    pot.inbox_add(summary="look at the till")
    return pot


@pytest.fixture
def other(store):
    return store.pot("other", create=True)


def load(pot, data):
    return pot.import_from(io.BytesIO(data))


def resealed(lines):
    body = b"".join(
        json.dumps(x, separators=(",", ":"), ensure_ascii=False).encode() + b"\n" for x in lines
    )
    return body + b'{"sha256":"%s"}\n' % hashlib.sha256(body).hexdigest().encode()


def lines_of(data):
    return [json.loads(line) for line in data.split(b"\n")[:-2]]


def test_a_pot_of_another_name_carries_on_where_the_first_left_off(pot, other):
    waiting = pot.propose(retract("service:a USES datastore:pg"))
    result = load(other, exported(pot))
    assert (result.status, result.claims, result.entities) == ("imported", 2, 3)
    assert exported(other) == exported(pot)
    assert other.ontology() == pot.ontology()
    assert other.inbox_list().item_count == 1
    assert other.mutate(KEYED).replayed
    assert other.mutate(KEYED["operations"][0] | {"evidence": "k"}).ok
    assert other.quality().metrics.counts.claims == 2
    assert other.commit(waiting.plan_id, approved_by="ana", verify=True).verification.ok
    assert live(other, "service:a") == {"service:a DEPENDS_ON service:東京"}
    assert other.audit_verify().ok


@pytest.mark.parametrize("seed", range(2))
def test_a_random_history_comes_back_row_for_row(store, registry, seed, monkeypatch):
    monkeypatch.setattr(importing, "_PAGE_LINES", 7)
    history = History(claimgraph.open("memory://", registry=registry).store, seed)
    for _ in range(60):
        history.step()
    copy, _ = pot_with_clock(store.store)
    load(copy, exported(history.pot))
    for table in ("records", "index"):
        assert stored(copy, table) == stored(history.pot, table)
    assert copy.audit_verify().problems == ()


def test_postgresql_gives_back_the_same_file(pot, other, postgres_url, registry):
    assert pot.mutate(list(operations(200))).ok
    with claimgraph.open(postgres_url, registry=registry) as remote:
        load(remote.pot(), exported(pot))
        assert remote.pot().audit_verify().ok
        assert remote.pot().quality().metrics == pot.quality().metrics
        load(other, exported(remote.pot()))
    assert exported(other) == exported(pot)


def test_any_record_and_any_row_in_capitals_survives(pot, other, monkeypatch):
    monkeypatch.setattr(exporting, "PART_SIZE", 50)
    monkeypatch.setattr(importing, "_PAGE_BYTES", 60)
    records = {
        "later binary": bytes(range(256)),
        "later empty": b"",
        "later long": "é😀".encode() * 99,
    }
    by_hand(pot, records=records, index={"LATER row": True})
    load(other, exported(pot))
    assert stored(other, "records") == stored(pot, "records")
    assert stored(other, "index") == stored(pot, "index")


def test_the_checksum_is_that_of_the_lines_before_it(pot):
    assert resealed(lines_of(exported(pot))) == exported(pot)


def test_an_export_is_of_one_snapshot(pot):
    before, out = exported(pot), io.BytesIO()
    pot.export(out, progress=lambda done, _: pot.mutate(link(f"service:n{done} USES datastore:pg")))
    assert out.getvalue() == before != exported(pot)


def test_importing_twice_changes_nothing_and_other_data_is_never_overwritten(pot, other):
    data = exported(pot)
    load(other, data)
    assert load(other, data).status == "unchanged"
    assert exported(other) == data
    other.inbox_add(summary="new")
    changed = exported(other)
    with pytest.raises(UsageError) as refusal:
        load(other, data)
    assert (refusal.value.code, exported(other)) == ("pot_not_empty", changed)


def test_a_cut_or_changed_file_imports_nothing(pot, other, monkeypatch):
    monkeypatch.setattr(importing, "_PAGE_LINES", 3)
    data, empty = exported(pot), exported(other)
    lines = data.splitlines(keepends=True)
    damaged = [data[:at] for at in range(0, len(data) - 1, 397)]
    damaged += (
        data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(0, len(data), 89)
    )
    damaged += (b"".join(lines[:at] + lines[at + 1 :]) for at in range(len(lines)))
    for bad in (*damaged, data + data):
        with pytest.raises(UsageError):
            load(other, bad)
    assert exported(other) == empty


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"record": "fact 0000000000", "text": "{}"}, "is not a fact"),
        ({"record": "a\x00", "text": ""}, "no store can hold"),
        ({"record": "a" * 1501, "text": ""}, "no store can hold"),
        ({"record": "a", "base64": "?"}, "cannot be read"),
        ({"index": "service:a is 0000000000"}, "not a line of an export"),
    ],
)
def test_a_line_that_no_export_has_is_refused(other, line, cause):
    with pytest.raises(UsageError, match=cause):
        load(other, resealed([{"claimgraph_export": 1, "store_format": 1}, line]))


def test_a_newer_format_asks_for_an_upgrade(other):
    with pytest.raises(UsageError, match="upgrade claimgraph"):
        load(other, resealed([{"claimgraph_export": 2, "store_format": 1}]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_saved_again_is_the_same_file(pot, other, encoding):
    load(other, exported(pot).decode().replace("\n", "\r\n").encode(encoding))
    assert exported(other) == exported(pot)


def test_a_failed_export_leaves_the_earlier_one(pot, tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    (folder := tmp_path / "out").mkdir()
    pot.export(path := folder / "pot.ndjson")
    earlier = path.read_bytes()
    write(pot, link("service:b USES datastore:pg"))
    with pytest.raises(KeyboardInterrupt):
        pot.export(path, progress=interrupt)
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], earlier)
    pot.export(path)
    assert path.read_bytes() == exported(pot)


def test_an_export_replaces_another_kind_of_file_only_when_told_to(pot, tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="not an export"):
        pot.export(path)
    assert path.read_text() == "mine"
    pot.export(path, overwrite=True)
    assert path.read_bytes() == exported(pot)


def test_both_ways_take_an_admin(store, pot, other):
    reviewer = store.acting_as(Principal("ana", Role.REVIEWER))
    with pytest.raises(claimgraph.NotPermittedError):
        exported(reviewer.pot("demo"))
    for data in (exported(pot), b'{"format_version": "1", "claims": []}'):
        with pytest.raises(claimgraph.NotPermittedError):
            load(reviewer.pot("other"), data)


@pytest.mark.parametrize(
    "header", [{"claimgraph_export": 0}, {"store_format": 0}, {"store_format": "1"}]
)
def test_a_version_is_a_whole_number_from_one(other, header):
    with pytest.raises(UsageError, match="is not a version"):
        load(other, resealed([{"claimgraph_export": 1, "store_format": 1} | header]))


def test_a_fact_under_another_number_is_refused(pot, other):
    header, *lines = lines_of(exported(pot))
    fact = next(line for line in lines if line["record"].startswith("fact "))
    with pytest.raises(UsageError, match="not the fact that it is filed as"):
        load(other, resealed([header, fact | {"record": "fact 00000000ff"}]))


def test_keys_that_sort_next_to_the_capitals_come_back_and_pass_the_audit(pot, other):
    write(pot, link("@1 RELATED_TO [1"))
    load(other, exported(pot))
    assert stored(other, "index") == stored(pot, "index")
    assert other.audit_verify().ok


def test_a_counter_that_cannot_be_read_is_blamed_on_the_file(pot, other):
    lines = lines_of(exported(pot))
    next(line for line in lines if line.get("record", "").startswith("tally "))["text"] = "many"
    with pytest.raises(UsageError, match="nothing was imported") as refusal:
        load(other, resealed(lines))
    assert (refusal.value.code, list(stored(other, "records"))) == ("damaged_export", [])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"format": 99}, "later format than its first line"),
        ({"clock": 10001}, "no time"),
        ({"clock": "soon"}, "no time"),
        ({"present": [1]}, "no time"),
        ({"clock": "9999-12-31T23:59:59.999999Z"}, "no write could follow"),
    ],
)
def test_a_head_that_cannot_be_used_is_blamed_on_the_file(pot, other, damage, cause):
    lines = lines_of(exported(pot))
    [head] = (line for line in lines if line.get("record") == "head")
    head["text"] = json.dumps(json.loads(head["text"]) | damage)
    with pytest.raises(UsageError, match=cause):
        load(other, resealed(lines))
    assert other.audit_verify().entries == 0


def test_a_fact_with_a_standing_that_does_not_exist_is_refused(pot, other):
    lines = lines_of(exported(pot))
    claim = next(line for line in lines if '"standing":"confirmed"' in line.get("text", ""))
    claim["text"] = claim["text"].replace('"standing":"confirmed"', '"standing":"sworn"')
    with pytest.raises(UsageError, match="is not a fact; nothing was imported"):
        load(other, resealed(lines))


def test_an_export_tells_its_progress_after_each_page_of_records(admin):
    write(admin, *(link(f"service:a USES datastore:d{n}") for n in range(250)))
    seen = []
    admin.export(io.BytesIO(), progress=lambda done, total: seen.append(done))
    assert seen[:3] == [0, 200, 400]
