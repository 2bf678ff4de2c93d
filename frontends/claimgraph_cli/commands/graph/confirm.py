import click

from claimgraph.plugin import counted
from claimgraph.results import Confirmed
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session


@click.command(cls=GraphCommand)
@click.argument("keys", metavar="CLAIM_KEY|ENTITY_KEY...", nargs=-1, required=True)
def confirm(session: Session, keys: tuple[str, ...]) -> Reply[Confirmed]:
    """Vouch for claims that a writer stated.

    An entity stands for its live claims, which `graph why` lists. It takes a reviewer who is not
    their author. All are confirmed in one commit, or none is.
    """
    return Reply(session.pot().confirm(keys), _show)


def _show(screen: Screen, result: Confirmed) -> None:
    others = len(result.already_confirmed)
    already = f"{counted(others, 'claim was', 'claims were')} confirmed already."
    if not result.mutation_id:
        screen.line(("Nothing was written: ", "bold"), already if others else "no claim is live.")
        return
    total = f" {counted(len(result.claim_keys), 'claim')}."
    screen.line(("Confirmed", "bold green"), total, f" {already}" if others else "")
    screen.details(
        [*(("claim", key) for key in result.claim_keys), ("mutation", result.mutation_id)]
    )
