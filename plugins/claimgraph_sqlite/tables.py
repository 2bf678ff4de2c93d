"""The SQL of the Store protocol."""

import sqlite3
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import orjson

from claimgraph import Changes, Match, Range
from claimgraph_sql import as_json
from claimgraph_sqlite.packing import packed, unpacked
from claimgraph_sqlite.texts import Texts

_LISTED = "(SELECT value FROM json_each(?))"
_RANGES = {
    table: f"FROM {name} WHERE pot = ? AND key >= ? AND key < ?"
    for table, name in (("index", "entries"), ("records", "records"))
}
# Given a bare parameter as its limit, a recent SQLite compiles a statement again for each use.
_SCANS = {
    (table, descending): f"SELECT key {rows}"
    f" ORDER BY key {'DESC' if descending else 'ASC'} LIMIT CAST(? AS INTEGER)"
    for table, rows in _RANGES.items()
    for descending in (False, True)
}
_SCANS_OF_MANY = {
    kind: "SELECT (SELECT json_group_array(key) FROM"
    f" ({sql.replace('>= ?', '>= span.key').replace('< ?', '< span.value')}))"
    " FROM json_each(?) AS span"
    for kind, sql in _SCANS.items()
}
"""Queries for many ranges at once. Their bounds come as a JSON object, from start to stop."""
_FEW = 8
"""Below this many ranges, one query for each is faster than a batched query."""


class Tables:
    """One pot, inside one transaction. `texts.flush` must come before the commit."""

    def __init__(self, connection: sqlite3.Connection, pot: str) -> None:
        self._execute, self._execute_many = connection.execute, connection.executemany
        self._connection, self._id = connection, pot
        found = self._execute("SELECT number FROM pots WHERE id = ?", (pot,)).fetchone()
        self._become(found[0] if found else 0)

    def get(self, keys: Sequence[str]) -> Mapping[str, bytes]:
        sql = "SELECT key, CAST(value AS BLOB) FROM records WHERE pot = ? AND key"
        if len(keys) < _FEW:
            rows = [row for key in keys for row in self._execute(f"{sql} = ?", (self._pot, key))]
        else:
            rows = self._execute(f"{sql} IN {_LISTED}", (self._pot, as_json(keys))).fetchall()
        return {key: unpacked(stored) for key, stored in rows}

    def scan(self, ranges: Sequence[Range]) -> list[list[str]]:
        stops = {span.start: span.stop for span in ranges}
        if len(stops) < max(len(ranges), _FEW) or len({span[2:] for span in ranges}) > 1:
            return [_keys(self._over("json_group_array(key)", s), s.descending) for s in ranges]
        _, _, limit, descending, table = ranges[0]
        values = self._pot, -1 if limit is None else limit, as_json(stops)
        rows = self._execute(_SCANS_OF_MANY[table, descending], values)
        return [_keys(keys, descending) for (keys,) in rows]

    def count(self, ranges: Sequence[Range]) -> list[int]:
        return [self._over("count(*)", span) for span in ranges]

    def _over(self, aggregate: str, span: Range) -> Any:
        """An aggregate of a range's keys. That is quicker than to fetch a row for each."""
        start, stop, limit, descending, table = span
        if limit is None:
            rows = self._execute(f"SELECT {aggregate} {_RANGES[table]}", (self._pot, start, stop))
        else:
            sql = f"SELECT {aggregate} FROM ({_SCANS[table, descending]})"
            rows = self._execute(sql, (self._pot, start, stop, limit))
        return rows.fetchall()[0][0]

    def search(self, matches: Sequence[Match]) -> list[list[int]]:
        return self.texts.search(matches)

    def write(self, changes: Changes) -> None:
        if changes.clear:
            self._clear()
        if not (changes.records or changes.index or changes.texts):
            return
        if not self._pot:
            made = self._execute("INSERT INTO pots (id) VALUES (?)", (self._id,))
            self._become(made.lastrowid or 0)
        pot = self._pot
        if gone := [key for key, value in changes.records.items() if value is None]:
            self._execute(
                f"DELETE FROM records WHERE pot = ? AND key IN {_LISTED}", (pot, as_json(gone))
            )
        self._execute_many(
            "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
            ((pot, key, packed(data)) for key, data in changes.records.items() if data is not None),
        )
        added = sorted(compress(changes.index, changes.index.values()))
        if len(added) < len(changes.index):
            gone = [key for key, present in changes.index.items() if not present]
            self._execute(
                f"DELETE FROM entries WHERE pot = ? AND key IN {_LISTED}", (pot, as_json(gone))
            )
        if added:
            sql = "INSERT OR IGNORE INTO entries SELECT ?, value FROM json_each(?)"
            self._execute(sql, (pot, as_json(added)))
        self.texts.write(changes.texts)

    def _clear(self) -> None:
        self._execute("DELETE FROM records WHERE pot = ?", (self._pot,))
        self._execute("DELETE FROM entries WHERE pot = ?", (self._pot,))
        self.texts.clear()
        self._execute("DELETE FROM pots WHERE number = ?", (self._pot,))
        self._become(0)

    def _become(self, pot: int) -> None:
        """Take a pot's number. One that was never written has 0, under which nothing is stored."""
        self._pot, self.texts = pot, Texts(self._connection, pot)


def _keys(array: str, descending: bool) -> list[str]:
    return [] if array == "[]" else sorted(orjson.loads(array), reverse=descending)
