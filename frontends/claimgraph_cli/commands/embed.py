from typing import TYPE_CHECKING

import click

from claimgraph.plugin import counted
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen, progress_bar
from claimgraph_cli.session import Session

if TYPE_CHECKING:
    from claimgraph.results import Embedding


@click.command(cls=GraphCommand)
@click.option(
    "--model",
    metavar="NAME|FOLDER",
    help="A model on huggingface.co, or in a folder. Default: the pot's, else all-MiniLM-L6-v2.",
)
@click.option("--embedder", metavar="NAME", help="What runs it, if a plugin offers another.")
@click.option("--off", is_flag=True, help="Drop the pot's vectors, and answer by words alone.")
def embed(
    session: Session, model: str | None, embedder: str | None, off: bool
) -> Reply["Embedding"]:
    """Find facts by their meaning as well as by their words.

    It fetches a small model, and makes a vector of each text in the pot. New facts then get theirs
    with no further command. Run it once on each machine that is to answer by meaning.
    """
    with progress_bar("Embedding") as progress:
        result = session.pot().embed(model, off=off, embedder=embedder, progress=progress)
    return Reply(result, _show)


def _show(screen: Screen, result: "Embedding") -> None:
    if result.mode == "words":
        screen.line("The pot has no vectors, and answers by words alone.")
        return
    screen.line(("The pot answers by words and by meaning.", "green"))
    screen.details(
        [("model", result.model or "-"), ("made", counted(result.vectors_made, "vector"))]
    )
