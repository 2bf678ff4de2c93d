"""How a request runs. A transition is a function `(transaction, request) -> result`.

`run` opens the transaction, calls the transition, and returns its changes for the host to write.
"""

from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from typing import TypeAlias, TypeVar

from attrs import Factory, define, evolve, frozen

from claimgraph_kernel.ontology import extension
from claimgraph_kernel.ontology.model import Ontology
from claimgraph_kernel.state.context import Context, ReviewPolicy, Role
from claimgraph_kernel.state.credentials import hide_credentials, screen
from claimgraph_kernel.storage.changes import Changes
from claimgraph_kernel.storage.layout import FORMAT_VERSION, VECTORS
from claimgraph_kernel.storage.needs import Fetching, get
from claimgraph_kernel.values.codec import decode
from claimgraph_kernel.values.errors import (
    NotPermittedError,
    OntologyError,
    OutdatedPotError,
    StoreError,
    UsageError,
)
from claimgraph_kernel.values.instants import DAWN, Instant, later_by, to_datetime
from claimgraph_kernel.values.issues import unknown

DIRECTORY = ":directory"
"""The pot that holds the names of the others. No user's pot has a colon in its id."""
GLOBAL = "_global"
HEAD = "head"
POLICY = "policy"
MAX_LIMIT = 10_000
MAX_CLOCK_SKEW = timedelta(minutes=5)
"""Clocks may differ by this much. A write from further ahead is taken to have had a wrong one."""

Request = TypeVar("Request")
Result = TypeVar("Result")


@frozen
class Head:
    """A pot's counters and clock.

    Every transition reads this record, and every write replaces it.
    """

    format: int
    clock: Instant = DAWN
    """The system time of the last write."""
    sequence: int = 0
    """The number of journal entries."""
    facts: int = 0
    """The number of facts written, which is also the number that the next one gets."""
    chain: str = ""
    """The hash of the last journal entry."""
    versions: Mapping[str, int] = Factory(dict)
    """How many times each subgraph has changed, and under `GLOBAL` the whole pot."""
    archived: bool = False
    present: Instant | None = None
    """The time of the last write, if an earlier write with a wrong clock left `clock` ahead."""


@define
class PotTransaction:
    """One transition's view of its pot, and the changes that it has made so far.

    Reads see the pot as it was when the transition began.
    """

    context: Context
    head: Head
    now: Instant
    """The time that decides what holds and what has expired, and fills in times left out."""
    recorded_at: Instant
    """The system time, which orders the journal. It is `now`, unless a clock once ran ahead."""
    ontology: Ontology
    """The pot's ontology: the context's, with the pot's own extension."""
    review_policy: ReviewPolicy
    changes: Changes = Factory(Changes)
    vectors: bytes | None = None
    """The stored state of the pot's vectors, if it has any."""

    @property
    def versions(self) -> dict[str, int]:
        """The version of each subgraph, and of the whole pot."""
        names = (GLOBAL, *self.ontology.subgraph_named)
        return {name: self.head.versions.get(name, 0) for name in names}

    def admit(self, role: Role, action: str) -> None:
        """Raise unless the caller has `role` and the pot is not archived.

        Call it before a write.
        """
        self.context.principal.require(role, action)
        if self.head.archived:
            pot = self.context.pot
            raise UsageError(
                f"pot {pot!r} is archived; `claimgraph pot restore {pot}` brings it back",
                "pot_archived",
            )


Transition: TypeAlias = Callable[[PotTransaction, Request], Fetching[Result]]


def run(
    transition: Transition[Request, Result],
    request: Request,
    context: Context,
    *,
    writes: bool,
    upgrades: bool = False,
) -> Fetching[tuple[Changes, Result]]:
    """Check a request, run its transition, and return the changes to write with the result.

    `writes` says whether the transition may make changes. Only one that `upgrades` may run on a pot
    of an older format; any other raises `OutdatedPotError`.
    """
    if context.pot != DIRECTORY and not context.principal.sees(context.pot):
        raise NotPermittedError(f"{context.principal.name} has no role in that pot")
    if writes:
        screen(context.principal, request)
    found = yield from get([HEAD, extension.RECORD, POLICY, VECTORS])
    head = decode(found[HEAD], Head) if HEAD in found else Head(FORMAT_VERSION)
    if head.format > FORMAT_VERSION:
        raise StoreError(
            f"the store has format {head.format}, and this claimgraph reads up to "
            f"{FORMAT_VERSION}; upgrade claimgraph",
            "store_too_new",
        )
    # The directory's layout is the same in every format.
    if head.format < FORMAT_VERSION and context.pot != DIRECTORY and not upgrades:
        raise OutdatedPotError(f"pot {context.pot!r} has format {head.format}")
    now, recorded_at = _times(head, context.clock, writes)
    ontology = _ontology(context.ontology, found.get(extension.RECORD))
    policy = decode(found[POLICY], ReviewPolicy) if POLICY in found else ReviewPolicy()
    tx = PotTransaction(
        context, head, now, recorded_at, ontology, policy, vectors=found.get(VECTORS)
    )
    try:
        result = yield from transition(tx, request)
    except UsageError as error:
        error.message = hide_credentials(error.message, request)
        error.args = (error.message,)
        raise
    if tx.changes or tx.head is not head:
        assert writes, "a read made changes"
        stamped = evolve(tx.head, format=FORMAT_VERSION)
        if not upgrades:
            present = None if now == recorded_at else now
            stamped = evolve(stamped, clock=recorded_at, present=present)
        tx.changes.put(HEAD, stamped)
    return tx.changes, result


def _times(head: Head, clock: Instant, writes: bool) -> tuple[Instant, Instant]:
    """A transaction's `now` and `recorded_at`.

    Even with a clock that is behind, a write is later than the last write, and a read sees it.
    """

    def after(last: Instant, instant: Instant) -> Instant:
        if instant > last:
            return instant
        return later_by(last, timedelta(microseconds=1)) if writes else last

    last = head.present or head.clock
    was_wrong = last > clock and to_datetime(last) - to_datetime(clock) > MAX_CLOCK_SKEW
    now = clock if was_wrong else after(last, clock)
    return now, after(head.clock, now)


def _ontology(base: Ontology, document: bytes | None) -> Ontology:
    try:
        return extension.extended(base, document)
    except (OntologyError, ValueError) as cause:
        raise StoreError(f"the pot's ontology cannot be read: {cause}", "store_damaged") from cause


def bounded(name: str, value: int, most: int = MAX_LIMIT) -> int:
    """The argument, if it is from 1 to `most`. Otherwise raises `UsageError`."""
    if not isinstance(value, int) or not 1 <= value <= most:
        raise UsageError(f"{name}: {value!r} is not a whole number from 1 to {most}")
    return value


def not_negative(name: str, value: int) -> int:
    """The argument, if it is 0 or more. Otherwise raises `UsageError`."""
    if value < 0:
        raise UsageError(f"{name}: {value!r} is not a whole number from 0 up")
    return value


def chosen(name: str, value: str, known: Collection[str]) -> str:
    """The argument, if it is one of `known`. Otherwise raises `UsageError`, with a suggestion."""
    if value not in known:
        raise UsageError(unknown(name, str(value), known))
    return value
