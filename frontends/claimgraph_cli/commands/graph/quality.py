import shlex
from typing import Any

import click

from claimgraph.plugin import REPORTS, SUMMARY, counted
from claimgraph.results import QualityReport
from claimgraph_cli import options
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Reply, Step
from claimgraph_cli.screen import Screen, progress_bar
from claimgraph_cli.session import Session
from claimgraph_cli.views.quality import show_finding, show_totals, worst_report
from claimgraph_cli.views.words import CUT_OFF, coloured


@click.command(cls=GraphCommand, epilog="\b\nReports:\n  " + "\n  ".join((SUMMARY, *REPORTS)))
@click.argument("report", default=SUMMARY)
@click.option("--subgraph", help="Only the findings in this subgraph.")
@click.option("--threshold", default=0.5, show_default=True, help="A confidence under it is low.")
@click.option("--mirror", metavar="URL", help="With projection-drift: compare this mirror too.")
@click.option("--dismissed", is_flag=True, help="List the dismissed findings, not the others.")
@click.option("--survivor", metavar="KEY", help="The duplicate to keep, in its group's payload.")
@options.limit
def quality(
    session: Session, report: str, subgraph: str | None, mirror: str | None, **given: Any
) -> Reply[QualityReport]:
    """Find what may be wrong in the graph, and what to do about it.

    Reports are exact over the whole pot, and never write. Findings do not change the exit code.
    """
    pot = session.pot()
    result = pot.quality(report, subgraph=subgraph, **given)
    if mirror is not None:
        with progress_bar("Comparing") as bar:
            from claimgraph.plugin import with_mirror

            result = with_mirror(result, pot, mirror, progress=bar, registry=session.registry)
    session.command = f"{session.command}.{result.report}"

    def show(screen: Screen, result: QualityReport) -> None:
        metrics = result.metrics
        total = counted(metrics.total_findings, "finding")
        if dismissed := sum(one.dismissed_count for one in metrics.quality_reports.values()):
            total += f", and {dismissed:,} dismissed"
        screen.line(f"Quality {result.report}: ", coloured(result.status), f", {total}.")
        if result.report == SUMMARY:
            screen.line()
            show_totals(screen, metrics.quality_reports)
        for finding in result.findings:
            screen.line()
            words = shlex.split(finding.suggested_action.command)[1:]
            show_finding(screen, finding, session.command_line(*words))
        if result.truncated:
            screen.line()
            screen.line(CUT_OFF)

    worst = worst_report(result.metrics.quality_reports) if result.report == SUMMARY else None
    narrowed = ["--subgraph", subgraph] if subgraph else []
    steps = [Step("To see them", ["graph", "quality", worst, *narrowed])] if worst else []
    return Reply(result, show, next_steps=steps)
