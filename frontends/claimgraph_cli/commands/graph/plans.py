import click

from claimgraph.plugin import counted
from claimgraph.results import PlanList, PlanSummary, Status
from claimgraph_cli import options
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.words import CUT_OFF, coloured, when


@click.command(cls=GraphCommand)
@click.option("--status", multiple=True, metavar="STATUS", help=f"Only these: {', '.join(Status)}.")
@options.limit
def plans(session: Session, status: tuple[str, ...], limit: int) -> Reply[PlanList]:
    """List plans with what each does, the last to change first."""
    return Reply(session.pot().plans(status, limit), _show)


def _show(screen: Screen, listed: PlanList) -> None:
    if not listed.plans:
        screen.line("No plans.")
        return
    rows = (
        (
            plan.plan_id,
            coloured(plan.status),
            coloured(plan.risk),
            plan.proposer,
            when(plan.updated_at),
            _what(plan),
        )
        for plan in listed.plans
    )
    screen.table(("PLAN", "STATUS", "RISK", "PROPOSER", "CHANGED", "WHAT IT DOES"), rows)
    if listed.truncated:
        screen.line(CUT_OFF)


def _what(plan: PlanSummary) -> str:
    if not (headline := plan.headline):
        return "-"
    others = sum(headline.others.values())
    more = f" (and {counted(others, 'other change')})" if others else ""
    return f"{'Revert: ' if plan.reverts else ''}{headline.text}{more}"
