import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import Event, Thread
from typing import TYPE_CHECKING

import click

from claimgraph.plugin import counted
from claimgraph.results import MirrorSynced
from claimgraph_cli.command import PotCommand
from claimgraph_cli.reply import Failure, Reply, Step
from claimgraph_cli.screen import Screen, progress_bar
from claimgraph_cli.session import Session
from claimgraph_cli.views.words import CUT_OFF

if TYPE_CHECKING:
    from claimgraph.results import MirrorStatus

_url = click.argument("url", envvar="CLAIMGRAPH_MIRROR")
_STATES = {
    "in_sync": ("is in sync", "green"),
    "behind": ("is behind", "yellow"),
    "unbuilt": ("has not been built", "yellow"),
    "other_journal": ("is of another store, or from before a reset or a restore", "yellow"),
    "drifted": ("differs from the pot", "red"),
}


@click.group
def mirror() -> None:
    """Keep a copy of the graph in FalkorDB, Neo4j or a folder of JSON-LD files.

    URL is falkor://HOST/GRAPH, neo4j://HOST/DATABASE, bolt://HOST or jsonld:///FOLDER. If it holds
    a password, leave it out and set CLAIMGRAPH_MIRROR.
    """


@mirror.command(cls=PotCommand)
@_url
@click.option("--follow", is_flag=True, help="Go on copying new commits, until it is stopped.")
@click.option("--rebuild", is_flag=True, help="Remove what was copied before, and copy it all.")
def sync(session: Session, url: str, follow: bool, rebuild: bool) -> Reply[MirrorSynced]:
    """Copy what the mirror lacks, and apply erasures. It may be killed at any point.

    A mirror of another store is left as it is, unless --rebuild is given.
    """
    pot = session.pot()
    with _stopped_by_signals() if follow else nullcontext() as stop, progress_bar("Entries") as bar:
        synced = pot.mirror_sync(
            url, follow=follow, rebuild=rebuild, stop=stop, progress=bar, registry=session.registry
        )
    restarted = "the pot has been reset, so the mirror was built again"
    return Reply(synced, _show_sync, warnings=[restarted] if synced.rebuilt and not rebuild else [])


@mirror.command(cls=PotCommand)
@_url
@click.option("--limit", default=20, show_default=True, help="The most differences to name.")
def status(session: Session, url: str, limit: int) -> Reply["MirrorStatus"]:
    """Tell how far behind the mirror is, and compare all that it holds with the pot.

    Exits 1 if it has every entry and still differs.
    """
    with progress_bar("Comparing") as bar:
        found = session.pot().mirror_status(
            url, limit=limit, progress=bar, registry=session.registry
        )
    words = ["mirror", "sync", "MIRROR_URL" if "@" in url else url]
    if found.state != "drifted":
        steps = [] if found.state == "in_sync" else [Step("To bring it up to date", words)]
        return Reply(found, _show_status, next_steps=steps)
    message = f"{found.mirror} has {counted(found.difference_count, 'difference')} from the pot"
    steps = [Step("To repair it", [*words, "--rebuild"])]
    return Reply(found, _show_status, failure=Failure("mirror_drifted", message), next_steps=steps)


@contextmanager
def _stopped_by_signals() -> Iterator[Event]:
    """The first signal ends the run after its batch. A second does what it usually does."""
    stop = Event()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def finish(*_: object) -> None:
        restore()
        # The interrupted code may hold the event's lock.
        Thread(target=stop.set).start()

    for number in usual:
        signal.signal(number, finish)
    try:
        yield stop
    finally:
        restore()


def _show_sync(screen: Screen, synced: MirrorSynced) -> None:
    written = f"{counted(synced.nodes, 'node')} and {counted(synced.edges, 'edge')}"
    erased = f", and applied {counted(synced.erasures, 'erasure')}" if synced.erasures else ""
    did = f"Wrote {written}{erased}." if synced.entries else "There was nothing new."
    if synced.upgraded:
        screen.line("The edges of an earlier release were given their standing and their author.")
    screen.line(f"{did} {synced.mirror} is at entry {synced.sequence:,}.")


def _show_status(screen: Screen, found: "MirrorStatus") -> None:
    screen.line(f"{found.mirror} ", _STATES[found.state], ".")
    screen.details(
        [
            ("entry", f"{found.sequence:,} of {found.head:,}"),
            ("lag", f"{found.lag:,}"),
            (
                "holds",
                f"{counted(found.node_count, 'node')} and {counted(found.edge_count, 'edge')}",
            ),
            ("differences", f"{found.difference_count:,}"),
        ]
    )
    if found.differences and found.state != "unbuilt":
        screen.line()
        rows = ((one.problem, one.kind, one.key) for one in found.differences)
        screen.table(("IN THE MIRROR", "KIND", "KEY"), rows)
        if len(found.differences) < found.difference_count:
            screen.line(CUT_OFF)
