"""Small commits wait in a backlog, and are filed in the tables some dozens at a time.

Filing one write changes some fifty pages, nearly the same ones as the write before it. As a row
of the backlog it changes two or three. That row is the commit, as durable as any other. Each
connection keeps the rows that it has read, and lays them over the tables.
"""

from collections import defaultdict
from sqlite3 import Connection

import orjson

from claimgraph import Changes, Overlaid, Overlay, StoreError
from claimgraph_sqlite.tables import Tables
from claimgraph_sqlite.waiting import patiently

MAX_BYTES = 400_000
"""Of the whole backlog, which a new connection has to read."""
_MAX_ROW_BYTES = MAX_BYTES // 8
_BYTES_A_KEY = 60


class Backlog:
    """What one connection has read of it. After a rollback it may be wrong, and is thrown away."""

    def __init__(self) -> None:
        self._version: int | None = None
        self._empty()

    def _empty(self) -> None:
        self.size = 0
        self._rows: list[tuple[str, bytes]] = []
        self._unread: defaultdict[str, list[bytes]] = defaultdict(list)
        self._overlays: defaultdict[str, Overlay] = defaultdict(Overlay)

    def catch_up(self, connection: Connection) -> None:
        """The first read takes the snapshot, and may have to wait for recovery after a crash."""
        [(version,)] = patiently(connection, "PRAGMA data_version")
        if version == self._version:  # no other connection has written
            return
        sql = "SELECT pot, CAST(changes AS BLOB) FROM backlog ORDER BY id"
        rows = connection.execute(sql).fetchall()
        if rows[: len(self._rows)] != self._rows:
            self._empty()
        for pot, data in rows[len(self._rows) :]:
            self._unread[pot].append(data)
            self.size += len(data)
        self._rows, self._version = rows, version

    def overlay_of(self, pot: str) -> Overlay | None:
        for data in self._unread.pop(pot, ()):
            self._overlays[pot].add(_decoded(pot, data))
        return self._overlays.get(pot)

    def append(self, connection: Connection, pot: str, changes: Changes) -> Overlay:
        data = _encoded(changes)
        connection.execute("INSERT INTO backlog (pot, changes) VALUES (?, ?)", (pot, data))
        self._rows.append((pot, data))
        self.size += len(data)
        self._overlays[pot].add(changes)
        return self._overlays[pot]

    def file(self, connection: Connection) -> None:
        for pot in {*self._unread, *self._overlays}:
            if overlay := self.overlay_of(pot):
                Tables(connection, pot).write(overlay.changes)
        if self._rows:
            connection.execute("DELETE FROM backlog")
        self._empty()


class Backlogged(Overlaid):
    """One pot, inside an open transaction."""

    def __init__(self, connection: Connection, backlog: Backlog, pot: str) -> None:
        backlog.catch_up(connection)
        super().__init__(Tables(connection, pot), backlog.overlay_of(pot))
        self._connection, self._backlog, self._pot = connection, backlog, pot

    def write(self, changes: Changes) -> None:
        connection, backlog = self._connection, self._backlog
        if not changes.clear and _size(changes) <= min(_MAX_ROW_BYTES, MAX_BYTES - backlog.size):
            self.overlay = backlog.append(connection, self._pot, changes)
            return
        backlog.file(connection)
        tables = Tables(connection, self._pot)
        tables.write(changes)
        self.beneath, self.overlay = tables, None


def _size(changes: Changes) -> int:
    """Roughly, in bytes."""
    values = filter(None, (*changes.records.values(), *changes.texts.values()))
    keys = len(changes.records) + len(changes.index) + len(changes.texts)
    return sum(map(len, values)) + keys * _BYTES_A_KEY


def _encoded(changes: Changes) -> bytes:
    records = {k: v if v is None else v.decode("latin-1") for k, v in changes.records.items()}
    return orjson.dumps([records, changes.index, list(changes.texts.items())])


def _decoded(pot: str, data: bytes) -> Changes:
    try:
        records, index, texts = orjson.loads(data)
        stored = {k: v if v is None else v.encode("latin-1") for k, v in records.items()}
        terms = {int(number): text and str(text) for number, text in texts}
        return Changes(records=stored, index={**index}, texts=terms)
    except (ValueError, TypeError, AttributeError) as cause:
        message = f"the backlog's row of a recent commit to pot {pot!r} cannot be read: {cause}"
        raise StoreError(message, "store_damaged") from cause
