"""One run of the command line: its options, and the store and pot that they lead to."""

import os
import shlex
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from attrs import define, evolve, field

import claimgraph
from claimgraph import Principal, Role, UsageError, urls
from claimgraph.checkout import Binding, Checkout, find_checkout
from claimgraph.checkout.scopes import Standpoint
from claimgraph.connection import SERVER_VARIABLE, STORE_VARIABLE, TOKEN_VARIABLE
from claimgraph.plugin.absent import present
from claimgraph.results import PotInfo
from claimgraph_cli import credentials

AS_VARIABLE = "CLAIMGRAPH_AS"
AGENT = Principal("agent", Role.WRITER, "cli")


@define(slots=False)
class Session:
    """Click's `ctx.obj`, for the commands of other plugins too."""

    store_url: str | None = None
    """`--store`. See `store` for the one in use."""
    server_url: str | None = None
    """`--server`."""
    allow_http: bool = False
    as_agent: bool = False
    """Whether to act with no more rights than the MCP server has."""
    json: bool = False
    verbose: bool = False
    pot_ref: str | None = None
    """`--pot`, on the commands that take it."""
    folder: Path = Path()
    """Where the caller stands, and so where its checkout is looked for."""
    command: str | None = field(default=None, init=False)
    """The dotted name of the running command, if it answers in the envelope."""
    chosen_pot: PotInfo | None = field(default=None, init=False)
    """The pot before the command ran, so its versions are never newer than what was read."""
    store_may_be_absent: bool = field(default=False, init=False)
    """Whether the command may succeed on a store that does not exist yet."""
    resources: ExitStack = field(factory=ExitStack, init=False)
    """Resources to close after the reply is written."""

    @cached_property
    def registry(self) -> claimgraph.Registry:
        return claimgraph.Registry.installed()

    @cached_property
    def found_checkout(self) -> Checkout | None:
        """The git checkout around `folder`, bound or not."""
        try:
            return find_checkout(self.folder)
        except UsageError:
            if not (self._named_store or self._named_server):
                raise
            return None

    @cached_property
    def checkout(self) -> Checkout | None:
        """The bound checkout around `folder`, unless a flag or a variable names another store."""
        found = self.found_checkout
        return found if found and found.binding and self._agrees_with(found.binding) else None

    @property
    def binding(self) -> Binding | None:
        """That of `checkout`."""
        return self.checkout.binding if self.checkout else None

    def bound_checkout(self) -> tuple[Checkout, Binding]:
        """`checkout` and its binding. Raises `UsageError` if there is none."""
        if self.checkout and self.binding:
            return self.checkout, self.binding
        if self.found_checkout and self.found_checkout.binding:
            raise UsageError("this checkout is bound to another store than the one that is named")
        raise UsageError("this is no bound checkout; run `claimgraph init` in one", "not_bound")

    def bind(self, checkout: Checkout, binding: Binding) -> None:
        """Bind a checkout to the store or server in use. A secret goes in a private file."""
        url = str(self.connection.url)
        if self.uses_server:
            credentials.save_login(self._private())
            binding = evolve(binding, server=url)
        elif file := self.credentials_file():
            binding = evolve(binding, credentials=str(file))
        else:
            binding = evolve(binding, store=urls.absolute(url))
        self.found_checkout = self.checkout = checkout.bind(binding)

    @property
    def _named_store(self) -> str | None:
        return self.store_url or os.environ.get(STORE_VARIABLE) or None

    @property
    def _named_server(self) -> str | None:
        return self.server_url or (None if self.store_url else os.environ.get(SERVER_VARIABLE))

    def _agrees_with(self, binding: Binding) -> bool:
        if server := self._named_server:
            return urls.server_address(server) == urls.server_address(binding.server or "")
        if (store := self._named_store) and binding.credentials:
            with suppress(UsageError):
                return credentials.load(binding.credentials).get(STORE_VARIABLE) == store
        return store is None or urls.absolute(store) == binding.store

    @property
    def server(self) -> str | None:
        """The server's URL: from the flag, else its variable, else the binding."""
        return self._named_server or (self.binding.server if self.binding else None)

    @property
    def store(self) -> str | None:
        """The store's URL: from the flag, else its variable, else the binding."""
        if self._named_store or not self.binding:
            return self._named_store
        if not self.binding.credentials:
            return self.binding.store
        saved = credentials.load(self.binding.credentials)
        credentials.fill_environment(saved)
        return saved[STORE_VARIABLE]

    @property
    def default_pot(self) -> str | None:
        """`--pot`, else the bound pot. None stands for the active one."""
        return self.pot_ref or self.bound_pot

    @property
    def bound_pot(self) -> str | None:
        """The id of the pot that `checkout` is bound to."""
        return self.binding.pot if self.binding else None

    @cached_property
    def connection(self) -> claimgraph.Connection:
        """The server or the store, opened on first use."""
        if self.server_url and self.store_url:
            raise UsageError("give --store or --server, and not both")
        if self.server:
            private = self._private()
            allowed = urls.ALLOW_HTTP_VARIABLE in private
            remote = claimgraph.connect(
                self.server, token=private[TOKEN_VARIABLE], allow_http=allowed
            )
            self.resources.enter_context(remote)
            return remote.limited_to(Role.WRITER, "http") if self.as_agent else remote
        opened = claimgraph.open(self.store, principal=self.local_user, registry=self.registry)
        return self.resources.enter_context(opened)

    def _private(self) -> dict[str, str]:
        """The variables that the connection needs and that must stay secret."""
        if not self.server:
            return credentials.of_store(str(self.connection.url))
        login = credentials.login_to(self.server)
        credentials.fill_environment(login)
        token = os.environ.get(TOKEN_VARIABLE, "").strip() or login.get(TOKEN_VARIABLE, "")
        allowed = self.allow_http or urls.ALLOW_HTTP_VARIABLE in login
        return credentials.of_server(self.server, token, allowed)

    def credentials_file(self) -> Path | None:
        """Save what another process needs for this connection. None if the URL is all it needs."""
        if not self.connection.store.durable:
            raise UsageError("this needs a durable store: an agent would find this one empty")
        if not (private := self._private()):
            return None
        if not self.uses_server:
            return credentials.save(private)
        # One user may hold a token for each pot, or one that only reads beside one that writes.
        who = self.connection.principal
        return credentials.save(private, who.name, str(who.role), self.pot().id)

    def use_credentials(self, file: str) -> None:
        """Connect as a file from `credentials_file` says, whatever the environment says."""
        if self.store_url or self.server_url:
            raise UsageError(
                "--credentials names the store or the server, so give neither beside it"
            )
        credentials.replace_environment(credentials.load(file))

    @property
    def uses_server(self) -> bool:
        """Whether `connection` goes through a server."""
        return bool(self.server)

    @property
    def local_user(self) -> Principal:
        """The principal for a store that is opened directly, rather than through a server."""
        return AGENT if self.as_agent else claimgraph.Principal(surface="cli")

    @property
    def may_approve(self) -> bool:
        """Whether the caller may approve. If not, replies never suggest a command that approves."""
        return self.connection.principal.holds(Role.REVIEWER)

    def require_store(self) -> None:
        """Raise `StoreError` if the user named a store that does not exist.

        The default store cannot be mistyped, so it simply reads as empty.
        """
        if "connection" in vars(self) and not self.store_may_be_absent and self.store:
            present(self.connection.store)

    def refuse_agent(self, action: str) -> None:
        """Refuse an agent an action that no role restricts, but that MCP does not offer."""
        if self.as_agent:
            raise claimgraph.NotPermittedError(f"an agent may not {action}")

    @property
    def backend(self) -> str:
        """The scheme of the store or the server, such as `sqlite`."""
        return (self.connection.url or "").partition(":")[0]

    def pot(self, payload: object = None) -> claimgraph.Pot:
        """`--pot`, else the pot that the payload names, else the bound one, else the active one."""
        pot = self.connection.pot_for(payload, self.pot_ref, default=self.bound_pot)
        self.chosen_pot = self.connection.pot_info(pot.id)
        return self.asked_from_here(pot)

    def seen_from_here(self, pot: claimgraph.Pot) -> claimgraph.Pot:
        """In a bound checkout, the pot with its citations pinned and checked there.

        Scopes and paths stay as they are given.
        """
        if (checkout := self.found_checkout) and checkout.binding:
            pot = pot.in_checkout(checkout, folder=self.folder.resolve())
            pot.standpoint = None
        return pot

    def asked_from_here(self, pot: claimgraph.Pot) -> claimgraph.Pot:
        """`seen_from_here`, with scopes and paths as they are meant here.

        Only the bound pot of the bound store implies a repository.
        """
        pot, found = self.seen_from_here(pot), self.found_checkout
        if self.checkout:
            is_default = pot.id == self.bound_pot
            pot.standpoint = Standpoint(self.checkout, self.folder.resolve(), is_default)
        else:
            pot.standpoint = Standpoint(found and evolve(found, binding=None))
        return pot

    def pot_in_any_checkout(self, repo: str | None = None) -> claimgraph.Pot:
        """`pot`, seen from a checkout that need not be bound, as that of a CI job is not."""
        from claimgraph.citations.check import repository_of

        pot, checkout = self.pot(), self.found_checkout
        if checkout is None or (pot.working_copy and not repo):
            return pot
        key = f"repo:{repo.removeprefix('repo:')}" if repo else repository_of(pot, checkout)
        return pot.in_checkout(checkout, repo=key, folder=self.folder.resolve())

    def command_line(self, *words: str) -> str:
        """What to type to run another command on the same store and pot."""
        line = ["claimgraph", *words]
        if pot := self.chosen_pot:
            is_default = pot.id == self.bound_pot if self.binding else pot.active
            line += ["--pot", pot.id] if self.pot_ref or not is_default else []
        if self.store_url:
            line += ["--store", urls.store_argument(self.store_url)]
        if self.server_url:
            line += ["--server", self.server_url]
        if self.allow_http:
            line += ["--allow-http"]
        return shlex.join(line)

    def review_place(self, plan_id: str) -> str:
        """The URL or command with which someone in another shell can review a plan of this pot."""
        assert self.chosen_pot and self.connection.url
        if self.uses_server:
            return urls.plan_page(self.connection.url, self.chosen_pot.id, plan_id)
        if self.chosen_pot.id == self.bound_pot and not self._named_store:
            return "claimgraph ui"
        store = urls.store_argument(self.connection.url)
        return shlex.join(["claimgraph", "ui", "--pot", self.chosen_pot.id, "--store", store])


def acts_as_agent() -> bool:
    """Read `CLAIMGRAPH_AS`. A typo is an error, or it would leave an agent the admin's rights."""
    value = os.environ.get(AS_VARIABLE, "")
    if value not in ("", AGENT.name):
        raise UsageError(
            f"{AS_VARIABLE} is {value[:40]!r}, and its only value is {AGENT.name!r}; "
            "unset it to act as yourself"
        )
    return bool(value)
