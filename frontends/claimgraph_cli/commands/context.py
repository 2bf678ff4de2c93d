from typing import TYPE_CHECKING, Any

import click

from claimgraph_cli.command import GraphCommand
from claimgraph_cli.commands.graph import _reading
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session

if TYPE_CHECKING:
    from claimgraph.results import ContextResult


@click.command(cls=GraphCommand)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option(
    "--path",
    "paths",
    metavar="PATH",
    multiple=True,
    help="A file or folder that you are about to work on. Repeat it for each.",
)
@_reading.scope
@click.option("--limit", default=20, show_default=True, help="The most items to give.")
@click.option("--budget", default=1500, show_default=True, help="The most tokens of text to give.")
@click.option("--as-of", metavar="TIME", help="What was true then.")
@click.option("--known-at", metavar="TIME|SNAPSHOT", help="What the pot held then.")
def context(session: Session, words: tuple[str, ...], **options: Any) -> Reply["ContextResult"]:
    """Tell all that bears on a question, a pasted error or some files.

    It gives the rules in force there, decisions, past bugs with their fixes, notes, owners,
    dependents and the latest changes, as Markdown for a prompt.
    """
    return Reply(session.pot().context(" ".join(words), **options), _show)


def _show(screen: Screen, found: "ContextResult") -> None:
    for line in found.text.split("\n"):
        screen.line(line)
