"""Making the tables in a new file, and bringing an older file up to date."""

import os
from pathlib import Path
from sqlite3 import Connection

import orjson

from claimgraph import Changes, StoreError
from claimgraph_sql import require_known_format
from claimgraph_sqlite.failures import not_ours
from claimgraph_sqlite.tables import Tables
from claimgraph_sqlite.texts import NUMBERS
from claimgraph_sqlite.waiting import patiently

APPLICATION_ID = int.from_bytes(b"clgr")
VERSION = 3
"""Earlier ones compress no record, and number a pot's texts upwards.

Version 2 also keeps recent commits in a table `backlog`.
"""

_TABLES = (
    "CREATE TABLE pots (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
    # Records are large, so they are in a rowid table, with an index on the key.
    "CREATE TABLE records (pot INTEGER NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,"
    " UNIQUE (pot, key))",
    "CREATE TABLE entries (pot INTEGER NOT NULL, key TEXT NOT NULL, PRIMARY KEY (pot, key))"
    " WITHOUT ROWID",
)
_TEXTS = (
    "CREATE VIRTUAL TABLE texts USING fts5"
    "(terms, detail=none, columnsize=0, tokenize=\"ascii tokenchars '_'\")"
)
_TEXT_SETTINGS = {"automerge": 2, "crisismerge": 4, "pgsz": 490}
"""Each commit adds a segment to the text index, and a search reads a page of each. So segments are
merged soon, and their pages are short: eight fit in one of the file's."""


def version_of(connection: Connection, file: Path) -> int:
    """A file's version, or 0 if it is empty. It raises `StoreError` for a foreign or newer one."""
    [(application, version, tables)] = patiently(
        connection,
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version",
    )
    if application != APPLICATION_ID and not application == version == tables == 0:
        raise not_ours(file)
    require_known_format(file, version, VERSION)
    return int(version)


def migrate(connection: Connection, file: Path) -> None:
    """Bring a file to the present version, in one transaction."""
    if not os.access(file, os.W_OK):
        cause = "it has to be brought up to this version, and is read-only; open a copy"
        raise StoreError(f"{file}: {cause}")
    patiently(connection, "BEGIN IMMEDIATE")
    version = version_of(connection, file)
    if version == 0:
        for statement in _TABLES:
            connection.execute(statement)
        _make_texts(connection)
    elif version < VERSION:  # another process may have been first
        _renumber_texts(connection)
    if version == 2:
        _apply_backlog(connection, file)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")
    connection.commit()


def _make_texts(connection: Connection) -> None:
    connection.execute(_TEXTS)
    connection.executemany("INSERT INTO texts (texts, rank) VALUES (?, ?)", _TEXT_SETTINGS.items())


def _renumber_texts(connection: Connection) -> None:
    connection.execute("ALTER TABLE texts RENAME TO earlier_texts")
    _make_texts(connection)
    connection.execute(
        "INSERT INTO texts (rowid, terms) SELECT (rowid | :low) - (rowid & :low), terms"
        " FROM earlier_texts ORDER BY rowid DESC",
        {"low": NUMBERS - 1},
    )
    connection.execute("DROP TABLE earlier_texts")


def _apply_backlog(connection: Connection, file: Path) -> None:
    connection.execute("ALTER TABLE pot_numbers RENAME TO pots")
    rows = connection.execute("SELECT id, pot, CAST(changes AS BLOB) FROM backlog ORDER BY id")
    for number, pot, data in rows.fetchall():
        try:
            records, index, texts = orjson.loads(data)
            changes = Changes(
                records={k: v if v is None else v.encode("latin-1") for k, v in records.items()},
                index={**index},
                texts={int(key): text and str(text) for key, text in texts},
            )
        except (ValueError, TypeError, AttributeError) as cause:
            raise StoreError(
                f"{file}: row {number} of the table backlog, a commit to pot {pot!r}, cannot be "
                "read; the file was left as it was",
                "store_damaged",
            ) from cause
        tables = Tables(connection, pot)
        tables.write(changes)
        tables.texts.flush()
    connection.execute("DROP TABLE backlog")
