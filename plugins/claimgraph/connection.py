"""An open store, and the pots in it."""

from __future__ import annotations

import getpass
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from attrs import evolve, frozen

from claimgraph import results
from claimgraph._files.documents import Source
from claimgraph._runtime.embeddings import Embeddings
from claimgraph._runtime.runner import Caller, Runner
from claimgraph._runtime.usecase import UseCase, reading, writing
from claimgraph.plugin.absent import is_absent
from claimgraph.plugin.registry import Registry
from claimgraph.plugin.store import Store
from claimgraph.pot import Pot
from claimgraph_kernel.ontology import extension
from claimgraph_kernel.state.context import Policy, Principal, Role
from claimgraph_kernel.state.transaction import DIRECTORY
from claimgraph_kernel.usecases.administration import pots
from claimgraph_kernel.usecases.administration.pots import PotName
from claimgraph_kernel.values.errors import StoreError, UsageError
from claimgraph_kernel.values.instants import Instant, from_datetime

if TYPE_CHECKING:
    from claimgraph._jobs.backups import Backup

STORE_VARIABLE, SERVER_VARIABLE = "CLAIMGRAPH_STORE", "CLAIMGRAPH_SERVER"
TOKEN_VARIABLE = "CLAIMGRAPH_TOKEN"
_NO_POT = ("", "local/default")


@frozen
class PotInfo:
    """A pot, as the store's directory lists it."""

    id: str
    name: str
    active: bool
    archived: bool
    created_at: Instant
    root_id: str
    subgraph_versions: Mapping[str, int]
    ontology_version: str


def open(
    url: str | None = None,
    *,
    soft_fail: bool | None = None,
    principal: Principal | None = None,
    registry: Registry | None = None,
) -> Connection:
    """Open a store: this URL, else `CLAIMGRAPH_STORE`, else SQLite in the user's data folder.

    A store that is not there reads as empty, and is made by the first write.
    `soft_fail` defaults to whether `CLAIMGRAPH_SOFT_FAIL` is `1`, or where that is unset Potpie's
    `CONTEXT_ENGINE_ONTOLOGY_SOFT_FAIL`.
    """
    if soft_fail is None:
        potpies = os.environ.get("CONTEXT_ENGINE_ONTOLOGY_SOFT_FAIL")
        soft_fail = (os.environ.get("CLAIMGRAPH_SOFT_FAIL") or potpies) == "1"
    url = url or os.environ.get(STORE_VARIABLE) or _default_url()
    registry = registry or Registry.installed()
    store = registry.open_store(url)
    embeddings = Embeddings(registry.embedders, url if store.durable else None)
    caller = Caller(
        principal=principal or Principal(), policy=Policy(soft_fail), embeddings=embeddings
    )
    return Connection(store, caller, url)


def _default_url() -> str:
    import platformdirs

    folder = platformdirs.user_data_path("claimgraph", appauthor=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as cause:
        raise StoreError(f"cannot make the data folder {folder}: {cause.strerror}") from cause
    return f"sqlite:///{folder / 'graph.db'}"


def _user_of(principal: Principal) -> str:
    """Whose active pot it is: a token's user's, or else the operating system's user's."""
    if principal.authenticated:
        return f"token:{principal.name}:{principal.pot or ''}"
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return ""


class Connection:
    """An open store or a server, with the pots and tokens in it. `open` and `connect` give one.

    Close it, or use it in a `with`. Threads may share it. A method that changes a pot or handles
    tokens takes an admin, but for `use_pot`. Any method may raise what those of `Pot` do, and a
    `ref` that names no pot raises `UsageError` with the code `pot_not_found`.
    """

    def __init__(
        self,
        store: Store,
        caller: Caller | None = None,
        url: str | None = None,
        default_pot: str = pots.DEFAULT_POT,
    ) -> None:
        self.store = store
        self.url = url
        """What opened it. It may hold a password."""
        self.caller = caller or Caller()
        self._default_pot = self.caller.principal.pot or default_pot
        self._directory = Runner(store, DIRECTORY, self.caller)
        self._user = _user_of(self.caller.principal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store. Its pots cannot be used afterwards."""
        if self.caller.embeddings:
            self.caller.embeddings.close()
        self.store.close()

    def acting_as(self, principal: Principal) -> Connection:
        """The same open store, for another principal."""
        caller = evolve(self.caller, principal=principal)
        return Connection(self.store, caller, self.url, self._default_pot)

    def limited_to(self, role: Role, surface: str) -> Connection:
        """The same store and name, with no more than this role, on another surface."""
        who = self.principal
        return self.acting_as(
            evolve(who, role=role if who.holds(role) else who.role, surface=surface)
        )

    @property
    def principal(self) -> Principal:
        """Who acts through this connection."""
        return self.caller.principal

    def ping(self) -> None:
        """Raise `StoreError` unless the store can be read."""
        self._active_id()

    def backup(self, path: str | os.PathLike[str]) -> Backup:
        """Copy a SQLite store, as of one moment, to a new private file. It takes an admin.

        Raises `UsageError` if the path is taken or cannot be written, or the store is of a kind
        that has no backup, and `StoreError` if the store is not there or the copy is damaged.
        """
        from claimgraph._jobs.backups import back_up

        return back_up(self.store, self.principal, path)

    def pot(self, ref: str | None = None, *, create: bool = False) -> Pot:
        """Give a pot to read and write.

        Args:
            ref: Its id or name. Default: the active pot, else `default`, made on first use.
            create: Make the pot if there is none of this name. That takes an admin.
        """
        return Pot(self.store, self._find(ref, create).id, self.caller)

    def pot_for(
        self, payload: object, ref: str | None = None, *, default: str | None = None
    ) -> Pot:
        """The pot for a write: `ref`, the payload's `pot_id`, `default`, or the active one.

        `local/default`, which Potpie's sample payloads have, names no pot.
        """
        # A `BulkInput` is known by its fields, since to import it would slow every command.
        named = (
            payload.get("pot_id")
            if isinstance(payload, Mapping)
            else getattr(payload, "pot_id", None)
        )
        if ref is None and getattr(payload, "names_many_pots", False):
            raise UsageError("the input names more than one pot; split it, or choose a pot")
        if ref is None and type(named) in (str, int) and str(named).strip() not in _NO_POT:
            ref = str(named)
        return self.pot(default if ref is None else ref)

    def perform(self, case: UseCase, request: Any) -> Any:
        """Run a use case on a request that `check_request` has built. Every call comes here."""
        return case.run(self, request)

    @reading(route="GET /pots")
    def pots(self) -> list[PotInfo]:
        """The pots that you have a role in."""
        active = self._active_id()
        return [self._info(pot, active) for pot in self._directory.read(pots.list_pots, None)]

    @reading(route="GET /pots/{pot}", keeps_blank=["ref"])
    def pot_info(self, ref: str | None = None) -> PotInfo:
        """A pot's name, versions and `root_id`.

        Args:
            ref: Its id or name. Default: the active pot.
        """
        return self._info(self._find(ref), self._active_id())

    def create_pot(
        self, name: str, *, use: bool = False, ontology: Source | None = None
    ) -> PotInfo:
        """Make a pot. It takes an admin of every pot.

        Args:
            name: 1 to 100 printable characters, with no colon or slash.
            use: Make it your active pot.
            ontology: A YAML or JSON file that extends the default ontology.

        Returns:
            The new pot, or the pot that has the name already.

        Raises:
            OntologyError: The ontology is not coherent. No pot is made.
        """
        from claimgraph._files.ontology_files import read_ontology

        return self._create_pot(name, use, None if ontology is None else read_ontology(ontology))

    @writing(Role.ADMIN, route="POST /pots", everywhere=True)
    def _create_pot(
        self, name: str, use: bool = False, ontology: dict[str, Any] | None = None
    ) -> PotInfo:
        """Make a pot. A name that is taken gives the pot that has it.

        Args:
            use: Make it your active pot.
            ontology: A document that extends the default ontology.
        """
        from claimgraph_kernel.usecases.administration.ontology import (
            NewOntology,
            start_with_ontology,
        )

        if ontology is not None:  # an incoherent one raises here, before the pot is made
            extension.extended(self.caller.ontology, extension.canonical(ontology))
        pot = self._directory.write(pots.create_pot, name)
        if ontology is not None:
            self.pot(pot.id).runner.write(start_with_ontology, NewOntology(ontology))
        return self.use_pot(pot.id) if use else self.pot_info(pot.id)

    @writing(Role.READER, route="POST /pots/{pot}/use")
    def use_pot(self, ref: str) -> PotInfo:
        """Make a pot your active one.

        Each user of the operating system has their own, and so has each token's user.

        Args:
            ref: Its id or name.

        Raises:
            UsageError: The pot is archived.
        """
        pot = self.pot_info(ref)
        if pot.archived:
            raise UsageError(f"pot {pot.name!r} is archived; restore it first", "pot_archived")
        self._directory.write(pots.activate, pots.Activate(self._user, pot.id))
        return evolve(pot, active=True)

    @writing(Role.ADMIN, route="POST /pots/{pot}/rename", everywhere=True)
    def rename_pot(self, ref: str, name: str) -> PotInfo:
        """Give a pot a new name. Its id stays.

        Args:
            ref: Its id or name.
            name: The new name.

        Raises:
            UsageError: Another pot has the name.
        """
        return self.pot_info(self._directory.write(pots.rename_pot, pots.Rename(ref, name)).id)

    @writing(Role.ADMIN, route="POST /pots/{pot}/archive")
    def archive_pot(self, ref: str) -> PotInfo:
        """Refuse every write to a pot, until it is restored.

        Args:
            ref: Its id or name.
        """
        self.pot(ref).runner.write(pots.set_archived, True)
        if self._active_id() == self._find(ref).id:
            self._directory.write(pots.activate, pots.Activate(self._user, None))
        return self.pot_info(ref)

    @writing(Role.ADMIN, route="POST /pots/{pot}/restore")
    def restore_pot(self, ref: str) -> PotInfo:
        """Let an archived pot take writes again.

        Args:
            ref: Its id or name.
        """
        self.pot(ref).runner.write(pots.set_archived, False)
        return self.pot_info(ref)

    @writing(Role.ADMIN, route="POST /pots/{pot}/reset", keeps_blank=["ref"])
    def reset_pot(self, ref: str | None = None, *, confirm: bool = False) -> PotInfo:
        """Remove a pot's graph, plans and journal for good.

        Args:
            ref: Its id or name. Default: the active pot.
            confirm: Without it, the reset is refused.
        """
        from claimgraph_kernel.usecases.erasure.reset import reset_pot

        pot = self.pot(ref)
        if not confirm:
            raise UsageError(
                f"a reset removes all that pot {pot.id!r} holds, for good; confirm it to go ahead",
                "destructive_confirmation_required",
            )
        pot.runner.write(reset_pot, None)
        self.store.scrub(pot.id)
        return self.pot_info(pot.id)

    @reading(Role.ADMIN, route="GET /tokens", everywhere=True)
    def tokens(self) -> list[results.Token]:
        """Every token, without its secret."""
        from claimgraph_kernel.usecases.administration import tokens

        return self._directory.read(tokens.list_tokens, None)

    @writing(Role.ADMIN, route="POST /tokens", everywhere=True, keeps_blank=["pot", "expires"])
    def create_token(
        self,
        user: str,
        *,
        role: Role,
        pot: str | Sequence[str] | None = None,
        all_pots: bool = False,
        service: bool = False,
        expires: str | None = None,
    ) -> results.NewToken:
        """Make a token. Its secret is shown only this once.

        Args:
            user: The name that its writes are recorded under.
            role: What it may do.
            pot: The pot or pots that it is for. Default: the current pot, or for an admin every
                pot.
            all_pots: Whether it holds its role in every pot, also in those that are made later.
            service: Whether it is sent as `X-Service-Token`, and not as `Authorization: Bearer`.
            expires: How long it lasts, such as `12h`, `30d` or `52w`. Without it, until it is
                revoked.
        """
        from claimgraph_kernel.usecases.administration import tokens

        self.principal.require_everywhere(Role.ADMIN, "manage tokens")
        if pot is None and not all_pots and role != Role.ADMIN:
            pot = self.pot().id
        refs = [pot] if isinstance(pot, str) else pot
        # An empty list, such as a script's that found nothing, never means every pot.
        if refs is not None and bool(refs) == all_pots:
            raise UsageError("pot: name one or more pots, or ask for all_pots, and not both")
        pot_ids = tuple(dict.fromkeys(self.pot(ref).id for ref in refs or ()))
        request = tokens.CreateToken(user, role, pot_ids, service, expires)
        return self._directory.write(tokens.create_token, request)

    @writing(Role.ADMIN, route="POST /tokens/revoke", everywhere=True)
    def revoke_token(self, token_id: str) -> results.Token:
        """End a token at once, in every process.

        Args:
            token_id: Its `id`, which is no secret. To revoke twice is no error.
        """
        from claimgraph_kernel.usecases.administration import tokens

        return self._directory.write(tokens.revoke_token, token_id)

    def holder_of(self, token: str) -> Principal:
        """Who a token proves its bearer to be. Otherwise it raises `NotAuthenticatedError`."""
        from claimgraph_kernel.usecases.administration import tokens

        return self._directory.read(tokens.holder_of, token)

    def _find(self, ref: str | None, create: bool = False) -> PotName:
        if ref is None and (active := self._directory.read(pots.active_pot, self._user)):
            return active
        name = self._default_pot if ref is None else ref
        # A server has made its own pot, and a token's read must write nothing.
        if create or (name == pots.DEFAULT_POT and not self.principal.authenticated):
            found = self._directory.read(pots.find_pot, name)
            make = partial(self._directory.write, pots.create_pot, name)
            if found or create or not is_absent(self.store):
                return found or make()
            if self.principal.holds(Role.WRITER):
                self.store.put_off = make
            return PotName(name, name, from_datetime(self.caller.clock()))
        return self._directory.read(pots.existing_pot, name)

    def _active_id(self) -> str:
        active = self._directory.read(pots.active_pot, self._user)
        return active.id if active else self._default_pot

    def _info(self, pot: PotName, active: str) -> PotInfo:
        state = Pot(self.store, pot.id, self.caller).state()
        return PotInfo(
            pot.id,
            pot.name,
            pot.id == active and not state.archived,
            state.archived,
            pot.created_at,
            state.root_id,
            state.subgraph_versions,
            state.ontology_version,
        )
