import click

from claimgraph.plugin import OUTCOMES, counted
from claimgraph.results import Audit, AuditEvent, AuditLog
from claimgraph_cli import options
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Failure, Reply, Step
from claimgraph_cli.screen import Screen, Span, progress_bar
from claimgraph_cli.session import Session
from claimgraph_cli.views.words import when


@click.group()
def audit() -> None:
    """Check the journal and the graph, and see who wrote or tried to."""


@audit.command(cls=GraphCommand)
def verify(session: Session) -> Reply[Audit]:
    """Check the journal's chain, and the graph against it.

    Exits 1, naming the first bad entry, if anything stored was edited or removed by hand.
    """
    with progress_bar("Auditing") as progress:
        result = session.pot().audit_verify_with(progress)
    failure = Failure("audit_failed", result.detail) if result.detail else None
    return Reply(result, _show_audit, failure=failure)


def _show_audit(screen: Screen, result: Audit) -> None:
    if result.ok:
        screen.line(("The journal and the graph are intact.", "green"))
    elif result.first_bad_sequence:
        screen.line(("The audit failed. ", "red"), f"First bad entry: {result.first_bad_sequence}.")
    else:
        screen.line(("The audit failed", "red"), ", though the journal and its facts are intact.")
    erased = f" ({result.erased_facts:,} erased)" if result.erased_facts else ""
    rows = "not compared" if result.index_rows is None else f"{result.index_rows:,}"
    screen.details(
        [
            ("entries", f"{result.entries:,}"),
            ("facts", f"{result.facts:,}{erased}"),
            ("index rows", rows),
            ("chain", result.chain or "-"),
        ]
    )
    if result.problems:
        screen.line()
        found = ((str(it.sequence or "-"), it.code, it.message) for it in result.problems)
        screen.table(("ENTRY", "PROBLEM", "DETAIL"), found)
        screen.line()
        screen.line(f"To repair it, {result.remedy}.")


@audit.command(cls=GraphCommand)
@click.option("--outcome", type=click.Choice(OUTCOMES), help="Only these. Default: both.")
@click.option("--since", metavar="TIME", help="From this time on.")
@click.option("--before", metavar="TIME", help="Earlier than this time.")
@options.limit
def log(
    session: Session, outcome: str | None, since: str | None, before: str | None, limit: int
) -> Reply[AuditLog]:
    """List commits and rejected attempts, newest first."""
    result = session.pot().audit_log(outcome=outcome, since=since, before=before, limit=limit)
    given = {"--outcome": outcome, "--since": since, "--before": result.next_before}
    words = [word for flag, value in given.items() if value for word in (flag, value)]
    older = [Step("For older ones", ["audit", "log", *words])] if result.truncated else []
    return Reply(result, _show_log, next_steps=older)


def _show_log(screen: Screen, result: AuditLog) -> None:
    if not result.events:
        screen.line("Nothing was committed or rejected.")
        return
    screen.table(("WHEN", "ENTRY", "ACTION", "WHO", "OUTCOME", "ID"), map(_row, result.events))


def _row(event: AuditEvent) -> list[Span]:
    who = f"{event.principal} ({', '.join(filter(None, (event.surface, event.address)))})"
    outcome: Span = (": ".join(filter(None, (event.status, ", ".join(event.codes)))), "red")
    if event.outcome == "committed":
        written = counted(event.fact_count, "fact") if event.action == "commit" else "done"
        approver = f", approved by {event.approver}" if event.approver else ""
        outcome = event.summary or written + approver
    name = event.mutation_id or event.plan_id or "-"
    return [when(event.at), str(event.sequence or "-"), event.action, who, outcome, name]
