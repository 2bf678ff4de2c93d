"""The frame of every transition: `(pot, request, context) -> (changes, result)`."""

from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from typing import TypeAlias, TypeVar

from attrs import Factory, define, evolve

from claimgraph_kernel.arguments import check_arguments
from claimgraph_kernel.codec import decode
from claimgraph_kernel.context import Context, Role
from claimgraph_kernel.errors import NotPermittedError, OntologyError, StoreError, UsageError
from claimgraph_kernel.instants import DAWN, Instant, later_by
from claimgraph_kernel.issues import unknown
from claimgraph_kernel.ontology import extension
from claimgraph_kernel.ontology.model import Ontology
from claimgraph_kernel.storage.changes import Changes
from claimgraph_kernel.storage.layout import FORMAT_VERSION
from claimgraph_kernel.storage.needs import Reading, get
from claimgraph_kernel.transient import transient

DIRECTORY = ":directory"
"""The pot that holds the names of the others. No user's pot has a colon in its id."""
GLOBAL = "_global"
HEAD = "head"
MAX_LIMIT = 10_000

Request = TypeVar("Request")
Result = TypeVar("Result")


@transient
class Head:
    """The one record that every transition reads, and every write replaces."""

    format: int
    clock: Instant = DAWN
    """The system time of the last write."""
    sequence: int = 0
    """Journal entries so far."""
    facts: int = 0
    """Facts so far, which is also the number of the next."""
    chain: str = ""
    """The hash of the last journal entry."""
    versions: Mapping[str, int] = Factory(dict)
    archived: bool = False


@define
class Ledger:
    """One transition's view of its pot, and the changes that it has made so far.

    Reads see the pot as it was when the transition began.
    """

    context: Context
    head: Head
    now: Instant
    ontology: Ontology
    """The pot's own, which extends the context's."""
    changes: Changes = Factory(Changes)

    @property
    def versions(self) -> dict[str, int]:
        names = (GLOBAL, *self.ontology.subgraph_named)
        return {name: self.head.versions.get(name, 0) for name in names}

    def admit(self, role: Role, action: str) -> None:
        """Refuse a write by a lesser role, or to an archived pot."""
        self.context.principal.require(role, action)
        if self.head.archived:
            pot = self.context.pot
            raise UsageError(
                f"pot {pot!r} is archived; `claimgraph pot restore {pot}` brings it back",
                "pot_archived",
            )


Transition: TypeAlias = Callable[[Ledger, Request], Reading[Result]]


def run(
    transition: Transition[Request, Result], request: Request, context: Context, *, writes: bool
) -> Reading[tuple[Changes, Result]]:
    if context.pot != DIRECTORY and not context.principal.sees(context.pot):
        raise NotPermittedError(f"{context.principal.name} has no role in that pot")
    check_arguments(request)
    found = yield from get([HEAD, extension.RECORD])
    head = decode(found[HEAD], Head) if HEAD in found else Head(FORMAT_VERSION)
    if head.format > FORMAT_VERSION:
        raise StoreError(
            f"the store has format {head.format}, and this claimgraph reads up to "
            f"{FORMAT_VERSION}; upgrade claimgraph",
            "store_too_new",
        )
    now = max(context.clock, head.clock)
    if writes and now == head.clock:
        now = later_by(now, timedelta(microseconds=1))
    ledger = Ledger(context, head, now, _ontology(context.ontology, found.get(extension.RECORD)))
    result = yield from transition(ledger, request)
    if ledger.changes or ledger.head is not head:
        assert writes, "a read made changes"
        ledger.changes.put(HEAD, evolve(ledger.head, clock=now))
    return ledger.changes, result


def _ontology(base: Ontology, document: bytes | None) -> Ontology:
    try:
        return extension.extended(base, document)
    except (OntologyError, ValueError) as cause:
        raise StoreError(f"the pot's ontology cannot be read: {cause}", "store_damaged") from cause


def bounded(name: str, value: int, most: int = MAX_LIMIT) -> int:
    if not isinstance(value, int) or not 1 <= value <= most:
        raise UsageError(f"{name}: {value!r} is not a whole number from 1 to {most}")
    return value


def not_negative(name: str, value: int) -> int:
    if not isinstance(value, int) or value < 0:
        raise UsageError(f"{name}: {value!r} is not a whole number from 0 up")
    return value


def chosen(name: str, value: str, known: Collection[str]) -> str:
    if value not in known:
        raise UsageError(unknown(name, str(value), known))
    return value
