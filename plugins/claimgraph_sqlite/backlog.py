"""Small commits wait in a backlog, and are filed in the tables some dozens at a time.

Filing one write changes some fifty pages, nearly the same ones as the write before it. As a row
of the backlog it changes two or three. That row is the commit, as durable as any other. Each
connection keeps the rows that it has read, and lays them over the tables.
"""

from sqlite3 import Connection

import orjson
from attrs import Factory, define

from claimgraph import Changes, Overlaid, Overlay, StoreError
from claimgraph_sqlite.tables import Tables
from claimgraph_sqlite.waiting import patiently

MAX_BYTES = 400_000
"""Of the whole backlog, which a new connection has to read."""
_MAX_ROW_BYTES = MAX_BYTES // 8
_BYTES_A_KEY, _BYTES_A_POT = 60, 1000


@define
class _Seen:
    """One pot, as it was at one version of the file."""

    version: int | None
    tables: Tables
    rows: list[bytes] = Factory(list)
    overlay: Overlay = Factory(Overlay)


class Backlog:
    """What one connection has read of it. After a rollback it may be wrong, and is thrown away."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._version: int | None = None
        self._forget()

    def _forget(self) -> None:
        self._pots: dict[str, _Seen] = {}
        self._size: int | None = None
        self._bytes_held = 0

    def catch_up(self) -> None:
        """The first read takes the snapshot, and may have to wait for recovery after a crash."""
        [(version,)] = patiently(self._connection, "PRAGMA data_version")
        if version != self._version:  # another connection has written
            self._version, self._size = version, None
        if self._bytes_held > 4 * MAX_BYTES:  # most of which is filed by now
            self._forget()

    def snapshot(self, pot: str) -> Overlaid:
        """It holds until the next write."""
        seen = self._seen(pot)
        return Overlaid(seen.tables, seen.overlay if seen.rows else None)

    def _seen(self, pot: str) -> _Seen:
        earlier = self._pots.get(pot)
        if earlier and earlier.version == self._version:
            return earlier
        sql = "SELECT CAST(changes AS BLOB) FROM backlog WHERE pot = ? ORDER BY id"
        rows = [data for (data,) in self._connection.execute(sql, (pot,))]
        seen = _Seen(self._version, Tables(self._connection, pot))
        if earlier and rows[: len(earlier.rows)] == earlier.rows:
            seen.rows, seen.overlay = earlier.rows, earlier.overlay
        for data in rows[len(seen.rows) :]:
            self._take(seen, data, _decoded(pot, data))
        self._pots[pot] = seen
        self._bytes_held += 0 if earlier else _BYTES_A_POT
        return seen

    def _take(self, seen: _Seen, data: bytes, changes: Changes) -> None:
        seen.rows.append(data)
        seen.overlay.add(changes)
        self._bytes_held += len(data)

    def write(self, pot: str, changes: Changes) -> None:
        execute = self._connection.execute
        if self._size is None:
            self._size = int(execute("SELECT total(length(changes)) FROM backlog").fetchone()[0])
        if changes.clear or _size(changes) > min(_MAX_ROW_BYTES, MAX_BYTES - self._size):
            if self._size:
                self.file()
            self._seen(pot).tables.write(changes)
            return
        self._take(self._seen(pot), data := _encoded(changes), changes)
        execute("INSERT INTO backlog (pot, changes) VALUES (?, ?)", (pot, data))
        self._size += len(data)

    def file(self) -> None:
        pots = self._connection.execute("SELECT DISTINCT pot FROM backlog").fetchall()
        for (pot,) in pots:
            seen = self._seen(pot)
            seen.tables.write(seen.overlay.changes)
        if pots:
            self._connection.execute("DELETE FROM backlog")
        self._forget()


class Backlogged(Overlaid):
    """One pot, inside an open transaction."""

    def __init__(self, backlog: Backlog, pot: str) -> None:
        backlog.catch_up()
        self._backlog, self._pot = backlog, pot
        self._look()

    def _look(self) -> None:
        now = self._backlog.snapshot(self._pot)
        super().__init__(now.beneath, now.overlay)

    def write(self, changes: Changes) -> None:
        self._backlog.write(self._pot, changes)
        self._look()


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
