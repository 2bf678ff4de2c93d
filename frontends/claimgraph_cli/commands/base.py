from collections.abc import Sequence

import click

from claimgraph.plugin import counted
from claimgraph.results import BaseDiff, BaseReport
from claimgraph_cli.command import PotCommand
from claimgraph_cli.options import file_or_stdin
from claimgraph_cli.reply import Reply, Step
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.effects import show_effects, tally
from claimgraph_cli.views.words import CUT_OFF

_SHOWN = 10
_ACTIONS = {"create": "added", "update": "changed", "end": "gone"}


@click.group
def base() -> None:
    """Keep a read-only base under the graph. Every other write is an overlay on it."""


@base.command(cls=PotCommand)
@click.argument("file")
@click.option("--dry-run", is_flag=True, help="Tell what would change, and write nothing.")
@click.option("--reconsider", is_flag=True, help="Bring back nodes and relations that were erased.")
def load(session: Session, file: str, dry_run: bool, reconsider: bool) -> Reply[BaseReport]:
    """Install or replace the base, whole or not at all. The overlay stays.

    FILE is JSON-LD, a folder of .jsonld files, or the export of a pot. Nothing is fetched.
    """
    source, registry = file_or_stdin(file), session.registry
    report = session.pot().base_load(
        source, dry_run=dry_run, reconsider=reconsider, registry=registry
    )
    steps = [Step("To see it", ["graph", "tree", "--depth", "1"])] if report.mutation_id else []
    return Reply(report, _show_load, next_steps=steps)


@base.command(cls=PotCommand)
@click.option("--limit", default=200, show_default=True, help="The most differences to give.")
def diff(session: Session, limit: int) -> Reply[BaseDiff]:
    """Show the overlay: what the pot changes in its base, and what it adds."""
    return Reply(session.pot().base_diff(limit=limit), _show_overlay)


def _show_load(screen: Screen, report: BaseReport) -> None:
    size = f"{counted(report.node_count, 'node')} and {counted(report.relation_count, 'relation')}"
    screen.line(f"{report.location} has {size}.")
    screen.details(
        (title, ", ".join(f"{number:,} {done}" for done, number in counts.items() if number))
        for kind, title in (("entity", "nodes"), ("claim", "relations"))
        for counts in [{v: report.changes.get(f"{kind} {k}", 0) for k, v in _ACTIONS.items()}]
        if any(counts.values())
    )
    for note in report.notes:
        mark = ("note: ", "dim") if note.kept else ("warning: ", "yellow")
        screen.line()
        screen.line(mark, f"{note.message} ({note.count:,})")
        screen.line("  ", ", ".join(note.examples))
    keys = [f"{ref} is {key}" for ref, key in report.other_keys.items()]
    _section(screen, "Nodes with another key than their name gives", keys)
    _section(screen, "Nodes under another parent", report.moved)
    owners = [
        f"{one.entity_key}: {_users(one.owners_before)} -> {_users(one.owners_after)}"
        for one in report.assignments_affected
    ]
    _section(screen, "Subtrees with other owners", owners)
    _section(screen, "Left out as erased, which --reconsider brings back", report.erased)
    _section(screen, "Warnings", [warning.message for warning in report.warnings])
    screen.line()
    if report.snapshot_id:
        screen.line(("Loaded.", "bold green"), f" The snapshot is {report.snapshot_id}.")
    elif report.changes:
        screen.line(("Nothing was written:", "bold"), " this was a dry run.")
    else:
        screen.line(("Nothing was written:", "bold"), " the pot has this base already.")


def _users(names: Sequence[str]) -> str:
    return ", ".join(names) or "nobody"


def _section(screen: Screen, title: str, lines: Sequence[str]) -> None:
    if lines:
        screen.line()
        screen.line((f"{title} ({len(lines):,})", "bold"))
    for line in lines[:_SHOWN]:
        screen.line("  ", line)
    if len(lines) > _SHOWN:
        screen.line((f"  and {len(lines) - _SHOWN:,} more, which --json lists", "dim"))


def _show_overlay(screen: Screen, overlay: BaseDiff) -> None:
    nodes = overlay.base_node_count
    under = f"a base of {counted(nodes, 'node')}" if nodes else "no base"
    if not overlay.effects:
        return screen.line(f"There is no overlay. The pot has {under}.")
    show_effects(screen, overlay.effects)
    screen.line()
    screen.line(f"Over {under}: {tally(overlay.effects, done=True)}.")
    return screen.line(CUT_OFF) if overlay.truncated else None
