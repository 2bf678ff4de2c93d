"""Small moves on a store, and running them in forked processes."""

import multiprocessing
import traceback
import warnings
from contextlib import contextmanager

from claimgraph import Changes, Match, Range

FORK = multiprocessing.get_context("fork")
SECONDS_TO_CALL_IT_HUNG = 120
WORDS = [
    "a",
    "ab",
    "abc",
    "b",
    "_a",
    "a_",
    "9",
    "and",
    "near",
    "null",
    "é",
    "éa",
    "語",
    "語言",
    "𠀀",
]
KEYS = [*WORDS, "A", "a b", "a!", "'", '"', "\\", "%s", "{a,b}", "NULL", "\uffff", "x" * 1500]
POTS = ["p", "P", "o'%s\\{}"]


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


def some_number(rng):
    return rng.choice([0, 250, 2040, 70_000, 2**40 - 12]) + rng.randrange(12)


def some_changes(rng):
    def text():
        return " ".join(rng.choices(WORDS, k=rng.randrange(6)))

    return Changes(
        rng.random() < 0.04,
        {key: rng.choice([None, b"", rng.randbytes(9)]) for key in rng.sample(KEYS, 5)},
        {key: rng.random() < 0.6 for key in rng.sample(KEYS, 5)},
        {
            some_number(rng): text() if rng.random() < 0.8 else None
            for _ in range(rng.randrange(20))
        },
    )


def some_questions(rng):
    def group():
        return tuple(word + rng.choice(["", "*"]) for word in rng.sample(WORDS, rng.randrange(4)))

    limits, tables = [None, 0, 1, 4], ["index", "records"]
    ranges = [
        Range(*rng.sample(KEYS, 2), rng.choice(limits), rng.random() < 0.5, rng.choice(tables))
        for _ in range(rng.randrange(9))
    ]
    matches = [
        Match(
            tuple(group() for _ in range(rng.choice([0, 1, 1, 2, 3]))),
            rng.choice([0, 1, 3, 99]),
            rng.choice([None, some_number(rng)]),
        )
        for _ in range(rng.randrange(9))
    ]
    return rng.choices(KEYS, k=rng.randrange(9)), ranges, matches


def answers(snapshot, keys, ranges, matches):
    return (
        snapshot.get(keys),
        snapshot.scan(ranges),
        snapshot.count(ranges),
        snapshot.search(matches),
    )
