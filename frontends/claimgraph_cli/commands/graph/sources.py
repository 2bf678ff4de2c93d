from typing import Any

import click

from claimgraph.plugin import counted
from claimgraph.results import Sources
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.standing import mark
from claimgraph_cli.views.words import interval, when


@click.command(cls=GraphCommand)
@click.argument("claim_key")
@click.option("--limit", default=50, show_default=True, help="The most claims.")
@click.option("--after", metavar="NEXT", help="Go on from the page before.")
@click.option("--as-of", metavar="TIME", help="What was true then.")
@click.option("--known-at", metavar="TIME|SNAPSHOT", help="What the pot held then.")
def sources(session: Session, **request: Any) -> Reply[Sources]:
    """List every source of the relation that a claim states, strongest first."""
    return Reply(session.pot().sources(**request), _show)


def _show(screen: Screen, found: Sources) -> None:
    screen.line(f"{counted(found.claim_count, 'claim')} as of {when(found.as_of)}")
    for claim in found.claims:
        held = f"  {claim.truth}, {interval(claim.valid_from, claim.valid_until)}"
        screen.line(f"  {', '.join(claim.source_refs)}", mark(claim.standing), (held, "dim"))
    if found.next:
        screen.line(f"For more, add --after {found.next}")
