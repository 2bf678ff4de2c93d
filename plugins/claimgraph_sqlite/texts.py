"""One pot's part of the full-text index."""

import sqlite3
from collections.abc import Mapping, Sequence

import orjson

from claimgraph import Match

NUMBERS = 1 << 40
"""Each pot has this many rowids, and its texts take them from the last one down.

A search wants the highest numbers, and FTS5 reads forwards three times as fast as backwards.
"""
_MOST_HELD_CHARS = 4 << 20
_SEARCH = (
    "SELECT json_group_array(number) FROM (SELECT :last - rowid AS number FROM texts"
    " WHERE texts MATCH :query AND rowid > :last - :below AND rowid <= :last"
    " ORDER BY rowid LIMIT CAST(:limit AS INTEGER))"  # a bare one is compiled again each time
)


class Texts:
    """Writes are held back until they are needed, so `flush` must come before a commit.

    FTS5 starts a new segment after any other table is written, and a search looks into each one.
    """

    def __init__(self, connection: sqlite3.Connection, pot: int) -> None:
        self._execute, self._execute_many = connection.execute, connection.executemany
        self._last = (pot + 1) * NUMBERS - 1
        self._held: dict[int, str | None] = {}
        self._held_chars = 0

    def search(self, matches: Sequence[Match]) -> list[list[int]]:
        self.flush()
        return list(map(self._numbers, matches))

    def _numbers(self, match: Match) -> list[int]:
        groups, limit, below = match
        if not (groups and all(groups)):
            return []
        query = ") AND (".join([" OR ".join(map(_quoted, group)) for group in groups])
        below = NUMBERS if below is None else min(below, NUMBERS)
        values = {"query": f"({query})", "last": self._last, "below": below, "limit": limit}
        [(numbers,)] = self._execute(_SEARCH, values)
        return sorted(orjson.loads(numbers), reverse=True)

    def write(self, texts: Mapping[int, str | None]) -> None:
        self._held.update(texts)
        self._held_chars += sum(len(terms or " ") for terms in texts.values())
        if self._held_chars > _MOST_HELD_CHARS:
            self.flush()

    def flush(self) -> None:
        if not self._held:
            return
        # FTS5 also starts a new segment whenever a rowid is lower than the one before.
        rows = sorted((self._last - number, terms) for number, terms in self._held.items())
        self._held, self._held_chars = {}, 0
        sql = "SELECT rowid FROM texts WHERE rowid BETWEEN ? AND ? ORDER BY rowid LIMIT 1"
        for (newest,) in self._execute(sql, (rows[0][0], rows[-1][0])).fetchall():
            replaced = [(row,) for row, _ in rows if row >= newest]
            self._execute_many("DELETE FROM texts WHERE rowid = ?", replaced)
        new = [row for row in rows if row[1] is not None]
        self._execute_many("INSERT INTO texts (rowid, terms) VALUES (?, ?)", new)

    def clear(self) -> None:
        self._held, self._held_chars = {}, 0
        bounds = self._last - NUMBERS, self._last
        self._execute("DELETE FROM texts WHERE rowid > ? AND rowid <= ?", bounds)


def _quoted(term: str) -> str:
    word = term.removesuffix("*").replace('"', '""')
    return f'"{word}"*' if term.endswith("*") else f'"{word}"'
