"""Small commits wait in a backlog, and are filed in the tables some dozens at a time.

Filing one write changes some fifty pages, nearly the same ones as the write before it. As a row
of the backlog it changes two or three. That row is the commit, as durable as any other. Each
connection keeps the rows that it has read, and lays them over the tables.
"""

import secrets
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
    """What one connection knows of it. After a rollback that may be wrong, and is forgotten."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.size = 0
        self._last = (0, 0)
        """The id and stamp of the last row that was read. Ids come again, and stamps do not."""
        self._unread: defaultdict[str, list[bytes]] = defaultdict(list)
        self._overlays: defaultdict[str, Overlay] = defaultdict(Overlay)

    def catch_up(self, connection: Connection) -> None:
        """The first read takes the snapshot, and may have to wait for recovery after a crash."""
        sql = "SELECT id, stamp, pot, CAST(changes AS BLOB) FROM backlog WHERE id >= ? ORDER BY id"
        rows = patiently(connection, sql, self._last[0])
        if self.size and not (rows and rows.pop(0)[:2] == self._last):
            self.forget()
            rows = connection.execute(sql, (0,)).fetchall()
        for number, stamp, pot, data in rows:
            self._unread[pot].append(data)
            self._last, self.size = (number, stamp), self.size + len(data)

    def overlay_of(self, pot: str) -> Overlay | None:
        for data in self._unread.pop(pot, ()):
            self._overlays[pot].add(_decoded(data))
        return self._overlays.get(pot)

    def append(self, connection: Connection, pot: str, changes: Changes) -> Overlay:
        data = _encoded(changes)
        self._last, self.size = (self._last[0] + 1, secrets.randbits(63)), self.size + len(data)
        connection.execute("INSERT INTO backlog VALUES (?, ?, ?, ?)", (*self._last, pot, data))
        self._overlays[pot].add(changes)
        return self._overlays[pot]

    def file(self, connection: Connection) -> None:
        for pot in {*self._unread, *self._overlays}:
            if overlay := self.overlay_of(pot):
                Tables(connection, pot).write(overlay.changes)
        if self.size:
            connection.execute("DELETE FROM backlog")
        self.forget()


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


def _decoded(data: bytes) -> Changes:
    try:
        records, index, texts = orjson.loads(data)
        stored = {k: v if v is None else v.encode("latin-1") for k, v in records.items()}
        return Changes(records=stored, index=dict(index), texts=dict(texts))
    except (ValueError, TypeError, AttributeError) as cause:
        raise StoreError(f"a recent commit cannot be read: {cause}", "store_damaged") from cause
