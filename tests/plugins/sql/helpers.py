"""Small moves on a store, and running them in forked processes."""

import multiprocessing
import traceback
import warnings
from contextlib import contextmanager

from claimgraph import Changes

FORK = multiprocessing.get_context("fork")
SECONDS_TO_CALL_IT_HUNG = 120


def put(store, pot="p", **records):
    with store.write(pot) as transaction:
        transaction.write(Changes(records=records))


def stored(store, key, pot="p"):
    with store.read(pot) as snapshot:
        return snapshot.get([key]).get(key)


def increment(store, pot="p"):
    with store.write(pot) as transaction:
        count = int(transaction.get(["count"]).get("count", b"0"))
        transaction.write(Changes(records={"count": b"%d" % (count + 1)}))


@contextmanager
def forked(function, copies=1):
    """Run a function in child processes during the block. It must succeed in all of them."""
    faults = FORK.SimpleQueue()

    def run():
        try:
            function()
        except BaseException:
            faults.put(traceback.format_exc()[-4000:])

    children = [FORK.Process(target=run) for _ in range(copies)]
    with warnings.catch_warnings():
        # A fork beside other threads, such as a pool's, is what these tests put a store through.
        warnings.filterwarnings("ignore", ".* is multi-threaded, use of fork", DeprecationWarning)
        for child in children:
            child.start()
    try:
        yield
        for child in children:
            child.join(SECONDS_TO_CALL_IT_HUNG)
        assert faults.empty(), faults.get()
        assert [child.exitcode for child in children] == [0] * copies
    finally:
        for child in children:
            child.kill()


def in_children(function, copies=1):
    with forked(function, copies):
        pass
