"""The loop that runs a transition: all the I/O that the kernel never does."""

from __future__ import annotations  # those of inner functions would be built for each request

import secrets
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import Any, Self, TypeVar

from attrs import evolve, frozen

from claimgraph._runtime.embeddings import Embeddings
from claimgraph.plugin.absent import is_absent
from claimgraph.plugin.store import Snapshot, Store, Transaction
from claimgraph_kernel.ontology.default import DEFAULT_ONTOLOGY
from claimgraph_kernel.ontology.model import Ontology
from claimgraph_kernel.state.context import Context, Policy, Principal
from claimgraph_kernel.state.transaction import (
    HEAD,
    PotTransaction,
    Request,
    Result,
    Transition,
    run,
)
from claimgraph_kernel.storage.needs import Fetching, Need, ask, drive
from claimgraph_kernel.values.errors import ClaimgraphError, OutdatedPotError, StoreError
from claimgraph_kernel.values.instants import from_datetime

T = TypeVar("T")


@frozen(kw_only=True)
class Caller:
    """Who is asking, and where their time and randomness come from."""

    principal: Principal = Principal()
    policy: Policy = Policy()
    ontology: Ontology = DEFAULT_ONTOLOGY
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    entropy: Callable[[], str] = secrets.token_hex
    embeddings: Embeddings | None = None
    """Without it, queries go by words alone, and no vectors are made."""


@frozen
class Runner:
    """Runs the kernel's transitions on one pot of a store, for one caller."""

    store: Store
    pot: str
    caller: Caller

    def read(self, transition: Transition[Request, Result], request: Request) -> Result:
        """Run a transition on one snapshot. A pot in an older format is upgraded first."""
        with suppress(OutdatedPotError), self.store.read(self.pot) as snapshot:
            work = run(self._watched(transition), request, self.context(), writes=False)
            return answer(work, snapshot)[1]
        try:
            with self.store.write(self.pot) as transaction:
                self.upgrade_in(transaction)
        except ClaimgraphError as cause:
            raise StoreError(
                f"pot {self.pot!r} was stored by an earlier claimgraph, and its first use must be "
                f"able to write, to upgrade it: {cause}. The pot is as it was, but the earlier "
                "claimgraph may no longer open its store",
                cause.code if isinstance(cause, StoreError) else None,
            ) from cause
        return self.read(transition, request)

    def write(self, transition: Transition[Request, Result], request: Request) -> Result:
        """Run a transition in one transaction, and return once the store has committed it."""
        if is_absent(self.store):
            with Writes(self) as writes:
                return writes.run(transition, request)
        with self.store.write(self.pot) as transaction:
            return self.write_in(transaction, transition, request)

    def write_in(
        self, transaction: Transaction, transition: Transition[Request, Result], request: Request
    ) -> Result:
        """Run a transition in an open transaction. Its result holds only once that commits."""
        try:
            return self._run_in(transaction, transition, request)
        except OutdatedPotError:
            self.upgrade_in(transaction)
            return self._run_in(transaction, transition, request)

    def upgrade_in(self, transaction: Transaction) -> None:
        """Bring the pot to the present format, a page at a time."""
        from claimgraph_kernel.usecases.upgrade import START, Place, upgrade

        following: Place | None = START
        while following is not None:
            following = self._run_in(transaction, upgrade, following, upgrades=True)

    def _run_in(
        self,
        transaction: Transaction,
        transition: Transition[Request, Result],
        request: Request,
        *,
        upgrades: bool = False,
    ) -> Result:
        work = run(
            self._watched(transition), request, self.context(), writes=True, upgrades=upgrades
        )
        changes, result = answer(work, transaction)
        if changes:
            transaction.write(changes)
        return result

    def _watched(self, transition: Transition[Request, Result]) -> Transition[Request, Result]:
        def watched(tx: PotTransaction, request: Request) -> Fetching[Result]:
            result = yield from transition(tx, request)
            if tx.vectors and (embeddings := self.caller.embeddings):
                embeddings.notice(self, tx)
            return result

        return watched

    def without_embeddings(self) -> Self:
        """One whose requests set off no catching up."""
        return evolve(self, caller=evolve(self.caller, embeddings=None))

    def context(self) -> Context:
        caller = self.caller
        now = from_datetime(caller.clock())
        return Context(
            self.pot, now, caller.entropy(), caller.principal, caller.ontology, caller.policy
        )


class Writes(ExitStack):
    """Transitions that share one transaction, which commits at the end of the block.

    If there is no store yet, it begins only with a transition that is worth making one for.
    """

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self.begun: Transaction | None = None

    def begin(self) -> Transaction:
        """The transaction. To begin it makes the store."""
        if self.begun is None:
            self.begun = self.enter_context(self._runner.store.write(self._runner.pot))
        return self.begun

    def run(self, transition: Transition[Request, Result], request: Request) -> Result:
        """Run a transition. Its result holds only once the block has ended well."""
        runner = self._runner
        if self.begun is None and is_absent(runner.store):
            from claimgraph_kernel.plans.keeping import is_worth_a_store

            with runner.store.read(runner.pot) as snapshot:
                work = run(transition, request, runner.context(), writes=True)
                changes, result = answer(work, snapshot)
            if not is_worth_a_store(changes):
                return result
            if not self.begin().get([HEAD]):  # no other process has written meanwhile
                self.begin().write(changes)
                return result
        return runner.write_in(self.begin(), transition, request)


def answer(work: Fetching[T], snapshot: Snapshot) -> T:
    """Fetch what a computation asks for until it is done."""

    def fetch(need: Need) -> Fetching[Any]:
        yield from ()
        return ask(need, snapshot)

    try:
        unanswered = next(drive(work, fetch))
    except StopIteration as done:
        result: T = done.value
        return result
    raise AssertionError(f"a snapshot answers every need, and left {unanswered!r}")
