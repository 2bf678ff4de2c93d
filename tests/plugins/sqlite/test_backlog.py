"""A commit that waits in the backlog is as good as one in the tables, to every connection."""

import gc
import os
import random
import sqlite3
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from claimgraph import Changes, Match, Range, StoreError
from claimgraph_memory.store import MemoryStore
from claimgraph_sqlite import connections
from claimgraph_sqlite.store import SqliteStore
from tests.plugins.sql.helpers import (
    POTS,
    answers,
    in_children,
    put,
    some_changes,
    some_questions,
    stored,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "graph.db"


@pytest.fixture
def opened(path):
    with ExitStack() as stores:
        yield lambda: stores.enter_context(closing(SqliteStore(path)))


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def waiting(path):
    return sql(path, "SELECT count(*) FROM backlog")[0][0]


class RolledBackError(Exception):
    pass


@pytest.mark.parametrize("seed", range(4))
def test_stores_that_share_a_file_answer_as_one_in_memory(path, opened, monkeypatch, seed):
    monkeypatch.setattr("claimgraph_sqlite.backlog.MAX_BYTES", 15_000)
    rng, stores, memory = random.Random(seed), [opened() for _ in range(3)], MemoryStore()
    lengths = []
    for _ in range(200):
        pot, questions = rng.choice(POTS), some_questions(rng)
        with (
            suppress(RolledBackError),
            rng.choice(stores).write(pot) as ours,
            memory.write(pot) as theirs,
        ):
            for changes in [some_changes(rng) for _ in range(rng.choice([1, 1, 1, 3]))]:
                ours.write(changes)
                theirs.write(changes)
            assert answers(ours, *questions) == answers(theirs, *questions)
            if rng.random() < 0.15:
                raise RolledBackError
        if rng.random() < 0.03:
            stores.pop(0).close()
            stores.append(opened())
        pot = rng.choice(POTS)
        with rng.choice(stores).read(pot) as ours, memory.read(pot) as theirs:
            assert answers(ours, *questions) == answers(theirs, *questions)
        lengths.append(waiting(path))
    assert lengths.count(0) > 10
    assert max(lengths) > 3


def test_a_snapshot_outlasts_the_filing_of_its_backlog(path, opened):
    store = opened()
    put(store, key=b"first")
    with store.read("p") as snapshot:
        put(store, key=b"second", large=bytes(100_000))
        assert waiting(path) == 0
        assert snapshot.get(["key", "large"]) == {"key": b"first"}
    assert stored(store, "key") == b"second"


def test_it_stays_short_however_many_commits_come(path, opened):
    store = opened()
    for number in range(150):
        put(store, **{f"key {number}": b"x" * 10_000})
    assert 0 < waiting(path) <= 40
    with store.read("p") as snapshot:
        assert snapshot.count([Range("key", "kez", table="records")]) == [150]


def test_a_process_that_dies_leaves_its_commits_there(path, opened):
    def die():
        put(SqliteStore(path), key=b"kept")
        os._exit(0)

    in_children(die)
    assert waiting(path) == 1
    assert stored(opened(), "key") == b"kept"


def test_closing_files_it_unless_another_is_writing(path, opened):
    first, second = opened(), opened()
    put(first, key=b"value")
    with second.write("p"):
        first.close()
    assert waiting(path) == 1
    second.close()
    assert (waiting(path), sql(path, "SELECT value FROM records")) == (0, [(b"value",)])


def test_a_backup_restored_under_an_open_store_is_what_it_reads(path, opened, tmp_path):
    store = opened()
    put(store, key=b"old")
    sql(path, f"VACUUM INTO '{tmp_path}/backup.db'")
    put(store, key=b"lost")
    assert stored(store, "key") == b"lost"
    with (
        closing(sqlite3.connect(tmp_path / "backup.db")) as backup,
        closing(sqlite3.connect(path)) as live,
    ):
        backup.backup(live)
    put(opened(), other=b"takes the id of the row that was lost")
    assert stored(store, "key") == b"old"


@pytest.mark.parametrize(
    "damage", ["'{'", "'[1,2,3]'", "'[{\"key\":7},{},[]]'", '\'[{},{},[["x","a"]]]\'']
)
def test_a_damaged_row_is_never_passed_over(path, opened, damage):
    put(opened(), key=b"value")
    sql(path, f"UPDATE backlog SET changes = {damage}")
    store = opened()
    for _ in range(2):
        with pytest.raises(StoreError, match="commit to pot 'p' cannot be read") as failure:
            stored(store, "key")
        assert failure.value.code == "store_damaged"


def test_a_file_of_the_first_version_gains_one_and_stops_its_earlier_users(path, opened):
    with closing(SqliteStore(path)) as store:
        put(store, key=b"value")
    with closing(sqlite3.connect(path)) as earlier:
        earlier.executescript(
            "DROP TABLE backlog; ALTER TABLE pot_numbers RENAME TO pots; PRAGMA user_version = 1"
        )
        store = opened()
        put(store, other=b"new")
        assert (stored(store, "key"), waiting(path)) == (b"value", 1)
        with pytest.raises(sqlite3.OperationalError, match="no such table"):
            earlier.execute("SELECT number FROM pots")


def test_an_open_store_sees_an_edit_by_hand(path, opened):
    store = opened()
    put(store, first=b"true")
    put(store, second=b"true")
    assert stored(store, "first") == b"true"
    sql(path, "UPDATE backlog SET changes = replace(changes, 'true', 'fake') WHERE id = 1")
    assert (stored(store, "first"), stored(store, "second")) == (b"fake", b"true")


def test_an_interrupt_that_is_swallowed_commits_nothing(path, opened, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    put(opened(), "other", key=b"value")
    store = opened()
    with pytest.raises(KeyboardInterrupt), store.write("p") as transaction:
        with monkeypatch.context() as patched, suppress(KeyboardInterrupt):
            patched.setattr("claimgraph_sqlite.backlog._decoded", interrupted)
            transaction.write(Changes(records={"large": bytes(100_000)}))
        transaction.write(Changes(records={"large": bytes(100_000)}))
    assert (stored(store, "key", "other"), stored(store, "large")) == (b"value", None)


def test_a_row_is_a_stored_format(path, opened):
    row = '[{"put":"caf\u00c3\u00a9","removed":null},{"in":true,"out":false},[[7,"a b"],[8,null]]]'
    store = opened()
    with store.write("p") as transaction:
        transaction.write(Changes(True, {"removed": b"1"}, {"out": True}, {8: "a"}))
    sql(path, f"INSERT INTO backlog VALUES (1, 'p', '{row}')")
    with store.read("p") as snapshot:
        found = answers(snapshot, ["put", "removed"], [Range("a", "z")], [Match((("a",),), 9)])
    assert found == ({"put": "café".encode()}, [["in"]], [1], [[7]])


def test_a_store_that_is_dropped_lets_go_of_its_file_at_once(path):
    gc.disable()
    try:
        store = SqliteStore(path)
        put(store, key=b"value")
        assert stored(store, "key") == b"value"
        del store
        assert [file.name for file in path.parent.iterdir()] == [path.name]
    finally:
        gc.enable()


def test_a_store_that_only_reads_files_nothing(path, opened):
    put(opened(), key=b"value")
    with closing(SqliteStore(path)) as reader:
        assert stored(reader, "key") == b"value"
    assert waiting(path) == 1


def test_a_store_that_is_dropped_during_a_fork_leaves_the_child_no_connection(path):
    stores = [SqliteStore(path)]
    put(stores[0], key=b"value")

    def holds_nothing():
        assert path not in [link.resolve() for link in Path("/proc/self/fd").iterdir()]

    with connections._guard:  # as a thread that is about to fork holds it
        dropping = threading.Thread(target=stores.clear)
        dropping.start()
        dropping.join(30)
        assert not dropping.is_alive()
    in_children(holds_nothing)


def test_closing_files_it_after_a_write_during_a_read(path):
    with closing(SqliteStore(path)) as store, store.read("p"):
        put(store, key=b"value")
    assert waiting(path) == 0


def test_a_snapshot_cannot_be_written_through(opened):
    store = opened()
    with pytest.raises(AttributeError), store.read("p") as snapshot:
        snapshot.write(Changes(records={"key": b"ghost"}))
    assert stored(store, "key") is None
