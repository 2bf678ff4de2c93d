"""Waiting for a file that another process holds."""

import sqlite3
import time
from typing import Any

from claimgraph_sql import PATIENCE_SECONDS

BUSY_MILLISECONDS = 2


def patiently(connection: sqlite3.Connection, sql: str, *values: object) -> list[Any]:
    """SQLite's own waiting backs off until a busy neighbour starves it, and ignores Ctrl-C."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return connection.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.0005)
