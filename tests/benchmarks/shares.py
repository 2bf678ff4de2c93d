"""Where the time of a write goes, and the bytes of a claim."""

import sqlite3
import statistics
import time
from collections import Counter
from contextlib import closing, contextmanager

import claimgraph
from tests.benchmarks import jobs
from tests.benchmarks.timing import seconds, show

READS, WRITES, COMMIT, REST = "Store: reads", "Store: writes", "Store: commits", "Kernel and host"
_PARTS = {
    "Facts": "SELECT sum(length(value)) FROM records WHERE key GLOB 'fact *'",
    "Plans": "SELECT sum(length(value)) FROM records WHERE key GLOB 'plan *'",
    "The journal's digests": "SELECT sum(length(value)) FROM records WHERE key GLOB 'digests *'",
    "Index entries": "SELECT sum(length(key)) FROM entries",
    "Search terms": "SELECT sum(length(terms)) FROM texts",
    "The text index": "SELECT sum(length(block)) FROM texts_data",
}


class Clocked:
    """A store that adds up the time that is spent in it."""

    durable = True

    def __init__(self, store):
        self.read, self._store, self.spent = store.read, store, Counter()

    @contextmanager
    def write(self, pot):
        started = time.perf_counter()
        with self._store.write(pot) as transaction:
            opened = time.perf_counter()
            yield _ClockedTransaction(transaction, self.spent)
            closing_at = time.perf_counter()
        self.spent[COMMIT] += opened - started + time.perf_counter() - closing_at

    def shares_of(self, job):
        self.spent.clear()
        took = seconds(job)
        return {**self.spent, REST: took - self.spent.total()}


class _ClockedTransaction:
    def __init__(self, transaction, spent):
        self._transaction, self._spent = transaction, spent

    def __getattr__(self, name):
        def timed(question):
            started = time.perf_counter()
            answer = getattr(self._transaction, name)(question)
            self._spent[WRITES if name == "write" else READS] += time.perf_counter() - started
            return answer

        return timed


def run(folder, options):
    size, database = options.sizes[-1], folder / "shares.db"
    source, payloads = jobs.workload_file(folder, size), jobs.pairs(2)
    jobs.warm_up(folder)
    with claimgraph.open(f"sqlite:///{database}") as opened:
        store = Clocked(opened.store)
        pot = claimgraph.Connection(store).pot()
        bulk = store.shares_of(lambda: jobs.load(pot, source))
        writes = [store.shares_of(lambda: jobs.write(pot, next(payloads))) for _ in range(200)]
        claims = pot.status().quality.claim_count
    rows = []
    for name in (READS, WRITES, COMMIT, REST):
        each = [write[name] * 1e6 for write in writes[1:]]
        rows.append((name, bulk[name] / size * 1e6, statistics.median(each), statistics.mean(each)))
    header = ["", "A bulk operation", "A write, median", "A write, mean"]
    show(f"Microseconds, at {size:,} operations", header, rows)

    with closing(sqlite3.connect(database)) as file:
        parts = {name: file.execute(sql).fetchone()[0] for name, sql in _PARTS.items()}
    parts["Record keys, headers and free space"] = database.stat().st_size - sum(parts.values())
    show("Bytes a claim", ["", "Bytes"], [(name, total // claims) for name, total in parts.items()])
