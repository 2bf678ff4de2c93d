"""A file of version 2 may hold its latest commits in the table `backlog` alone."""

import sqlite3
from contextlib import closing

import pytest

from claimgraph import Changes, Match, Range, StoreError
from claimgraph_sqlite.store import SqliteStore
from tests.plugins.sql.helpers import answers, in_children, stored

ROWS = [
    ("p", '[{"put":"old","removed":null},{"in":true,"out":false},[[7,"b"],[8,null]]]'),
    ("only in the backlog", '[{"key":"value"},{},[]]'),
    ("p", '[{"put":"caf\u00c3\u00a9"},{},[[7,"a b"]]]'),
]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "graph.db"
    with closing(SqliteStore(path)) as store, store.write("p") as transaction:
        transaction.write(Changes(False, {"kept": b"1", "removed": b"2"}, {"out": True}))
    with closing(sqlite3.connect(path)) as earlier, earlier:
        earlier.executescript(
            "CREATE TABLE backlog (id INTEGER PRIMARY KEY, pot TEXT, changes BLOB);"
            "ALTER TABLE pots RENAME TO pot_numbers; PRAGMA user_version = 2"
        )
        texts = [((1 << 40) + number,) for number in (0, 8, 9)]
        earlier.executemany("INSERT INTO texts (rowid, terms) VALUES (?, 'a')", texts)
        rows = [(pot, changes.encode()) for pot, changes in ROWS]
        earlier.executemany("INSERT INTO backlog (pot, changes) VALUES (?, ?)", rows)
    return path


def assert_whole(path):
    questions = ["kept", "put", "removed"], [Range("a", "z")], [Match((("a",),), 9)]
    with closing(SqliteStore(path)) as store, store.read("p") as snapshot:
        found = answers(snapshot, *questions)
        assert found == ({"kept": b"1", "put": "café".encode()}, [["in"]], [1], [[9, 7, 0]])
        assert stored(store, "key", "only in the backlog") == b"value"


def test_its_commits_are_applied_in_order_however_many_open_it_at_once(path):
    in_children(lambda: assert_whole(path), copies=3)
    assert_whole(path)


def test_an_earlier_version_that_has_it_open_can_add_no_more(path):
    with closing(sqlite3.connect(path)) as earlier:
        assert earlier.execute("SELECT count(*) FROM backlog").fetchall() == [(3,)]
        assert_whole(path)
        with pytest.raises(sqlite3.OperationalError, match="no such table"):
            earlier.execute("INSERT INTO backlog VALUES (9, 'p', '')")


@pytest.mark.parametrize("damage", ["{", "[1,2,3]", '[{"key":7},{},[]]', '[{},{},[["x","a"]]]'])
def test_a_damaged_row_is_named_and_never_passed_over(path, damage):
    with closing(sqlite3.connect(path)) as by_hand, by_hand:
        by_hand.execute("UPDATE backlog SET changes = ? WHERE id = 3", [damage])
    before = path.read_bytes()
    with pytest.raises(
        StoreError, match="row 3 of the table backlog, a commit to pot 'p'"
    ) as error:
        SqliteStore(path)
    assert (error.value.code, path.read_bytes()) == ("store_damaged", before)
