import os
from typing import Any

import click

from claimgraph import Connection, UsageError, unstructure
from claimgraph.checkout import Binding
from claimgraph.checkout.scopes import CURRENT
from claimgraph.plugin import counted
from claimgraph.results import PotInfo, Pruned
from claimgraph_cli.command import Command
from claimgraph_cli.options import POT_VARIABLE, ignored
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.words import when

_optional_ref = click.argument("ref", required=False, envvar=POT_VARIABLE)


@click.group
def pot() -> None:
    """Manage pots. Each is a graph of its own."""


@pot.command(cls=Command)
@click.argument("name")
@click.option("--use", is_flag=True, help="Make it the active pot.")
@click.option(
    "--ontology", metavar="FILE", help="A YAML or JSON file that extends the default ontology."
)
@click.option("--repo", metavar="current", help="Bind this checkout to it. `init` does more.")
@click.option("--no-default", is_flag=True, hidden=True)
def create(
    session: Session, name: str, use: bool, ontology: str | None, repo: str | None, no_default: bool
) -> Reply[Any]:
    """Make a pot. A name that is taken gives the pot that has it."""
    session.refuse_agent("make a pot")
    info = session.connection.create_pot(name, use=use, ontology=ontology)
    state = "archived" if info.archived else "ready and active" if info.active else "ready"
    unbound = _bind(session, info, repo) if repo and not no_default else []
    if repo and info.id == session.bound_pot:
        state += ", and this checkout is bound to it"
    return _changed(
        info, f"is {state}", warnings=unbound + (_overridden(session, info) if use else [])
    )


@pot.command("list", cls=Command)
@click.option("--all", "everything", is_flag=True, help="List archived pots too.")
@ignored("--local")
@ignored("--managed")
def list_(session: Session, everything: bool) -> Reply[Any]:
    """List the pots."""
    # `pot list` is how users test a new database's URL. A mistyped one fails to connect.
    session.store_may_be_absent = session.backend.startswith("postgres")
    pots = [info for info in session.connection.pots() if everything or not info.archived]
    result = {"pots": [unstructure(info) | {"origin": "local"} for info in pots]}
    return Reply(result, lambda screen, _: _show_list(screen, pots))


@pot.command(cls=Command)
@_optional_ref
def info(session: Session, ref: str | None) -> Reply[dict[str, PotInfo]]:
    """Show a pot; by default, the bound one, else the active one."""
    return Reply({"active_pot": session.connection.pot_info(_or_bound(session, ref))}, _show_info)


@pot.command(cls=Command)
@click.argument("ref")
@click.option(
    "--also-default-for-current-repo", "binds", is_flag=True, help="Bind this checkout too."
)
def use(session: Session, ref: str, binds: bool) -> Reply[Any]:
    """Make a pot the active one."""
    session.refuse_agent("change its user's active pot; give --pot")
    info = session.connection.use_pot(ref)
    unbound = _bind(session, info, CURRENT) if binds else []
    return _changed(info, "is active", warnings=unbound + _overridden(session, info))


@pot.command(cls=Command)
@click.argument("ref")
@click.argument("name")
def rename(session: Session, ref: str, name: str) -> Reply[Any]:
    """Give a pot a new name. Its id stays."""
    info = session.connection.rename_pot(ref, name)
    return _changed(info, f"has its new name, and keeps the id {info.id}")


@pot.command(cls=Command)
@click.argument("ref")
def archive(session: Session, ref: str) -> Reply[Any]:
    """Refuse every write to a pot, until it is restored."""
    return _changed(_existing(session).archive_pot(ref), "is archived, and can still be read")


@pot.command(cls=Command)
@click.argument("ref")
def restore(session: Session, ref: str) -> Reply[Any]:
    """Let an archived pot take writes again."""
    return _changed(session.connection.restore_pot(ref), "takes writes again")


@pot.command(cls=Command)
@_optional_ref
@click.option("--confirm", is_flag=True, help="Go ahead. Without it, nothing is removed.")
def reset(session: Session, ref: str | None, confirm: bool) -> Reply[Any]:
    """Remove a pot's graph, plans and history for good."""
    try:
        info = _existing(session).reset_pot(_or_bound(session, ref), confirm=confirm)
    except UsageError as error:
        if error.code == "destructive_confirmation_required":
            error.message += " (add --confirm)"
        raise
    return _changed(info, "is empty", reset=True)


@pot.command(cls=Command)
@_optional_ref
@click.option(
    "--older-than",
    default="30d",
    metavar="AGE",
    show_default=True,
    help="How long a plan must have been dead.",
)
@click.option("--attempts", is_flag=True, help="Also drop old attempts from the audit log.")
@click.option("--dry-run", is_flag=True, help="Only count.")
def prune(
    session: Session, ref: str | None, older_than: str, attempts: bool, dry_run: bool
) -> Reply[Pruned]:
    """Drop the steps and effects of plans that died long ago."""
    chosen = session.connection.pot(ref) if ref else session.pot()
    pruned = chosen.prune(older_than=older_than, attempts=attempts, dry_run=dry_run)
    return Reply(pruned, _show_pruned)


def _show_pruned(screen: Screen, pruned: Pruned) -> None:
    what = f"{counted(pruned.plans, 'dead plan')} and {counted(pruned.attempts, 'attempt')}"
    verb = "Would prune" if pruned.dry_run else "Pruned"
    screen.line(f"{verb} {what} from before {when(pruned.before)}.")


def _existing(session: Session) -> Connection:
    """At a mistyped URL, success would leave the user thinking that the real pot was dealt with."""
    connection = session.connection
    session.require_store()
    return connection


def _changed(info: PotInfo, state: str, **fields: Any) -> Reply[Any]:
    return Reply(
        unstructure(info) | fields,
        lambda screen, _: screen.line("Pot ", (info.name, "bold"), f" {state}."),
        warnings=fields.get("warnings", ()),
    )


def _or_bound(session: Session, ref: str | None) -> str | None:
    return session.bound_pot if ref is None else ref


def _bind(session: Session, info: PotInfo, repo: str) -> list[str]:
    """Bind the checkout around here to a pot, or else give the warning that says why not."""
    checkout = session.found_checkout
    if not (checkout and repo in (CURRENT, ".", checkout.repo_name)):
        return ["nothing was bound: run `claimgraph init --pot` in a checkout of the repository"]
    embed = checkout.binding.embed if checkout.binding else None
    session.bind(checkout, Binding(pot=info.id, repo=f"repo:{checkout.repo_name}", embed=embed))
    return []


def _overridden(session: Session, info: PotInfo) -> list[str]:
    if (named := os.environ.get(POT_VARIABLE)) and named not in (info.id, info.name):
        return [f"{POT_VARIABLE} names {named!r}, and wins over the active pot while it is set"]
    if session.bound_pot not in (None, info.id):
        return [f"this checkout is bound to {session.bound_pot!r}, which wins inside it"]
    return []


def _state(info: PotInfo) -> str:
    return "archived" if info.archived else "active" if info.active else "-"


def _show_list(screen: Screen, pots: list[PotInfo]) -> None:
    if not pots:
        return screen.line("There is no pot to list. `claimgraph pot create NAME` makes one.")
    rows = (
        (one.name, one.id, _state(one), str(one.subgraph_versions["_global"]), when(one.created_at))
        for one in pots
    )
    return screen.table(("NAME", "ID", "STATE", "VERSION", "CREATED"), rows)


def _show_info(screen: Screen, result: dict[str, PotInfo]) -> None:
    info = result["active_pot"]
    versions = (f"{name} {n}" for name, n in info.subgraph_versions.items() if n)
    screen.line("Pot ", (info.name, "bold"))
    rows = {
        "id": info.id,
        "state": _state(info),
        "created": when(info.created_at),
        "root id": info.root_id,
        "ontology": info.ontology_version,
        "versions": ", ".join(versions) or "nothing is committed yet",
    }
    screen.details(rows.items())
