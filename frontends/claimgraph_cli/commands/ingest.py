from typing import Any

import click

from claimgraph.plugin import counted
from claimgraph.results import IngestReport, NoteGroup
from claimgraph_cli import options
from claimgraph_cli.command import PotCommand
from claimgraph_cli.exits import Exit
from claimgraph_cli.reply import Failure, Reply, Step
from claimgraph_cli.screen import Screen, progress_bar
from claimgraph_cli.session import Session
from claimgraph_cli.views.words import coloured

_FAULTS_SHOWN, _NOTES_SHOWN, _PLANS_SHOWN = 20, 3, 25


@click.command(cls=PotCommand)
@click.argument("source", metavar="NAME")
@click.argument("path")
@click.option("--dry-run", is_flag=True, help="Only tell what it would write.")
@options.approved_by
@click.option("--since", metavar="TIME", help="git: leave out what was committed before.")
@click.option("--within", metavar="FOLDER", help="backstage: follow targets anywhere in here.")
@click.option("--name", metavar="INPUT", help="Which input this is. Default: the pot tells.")
@click.option(
    "--reconsider", is_flag=True, help="Propose again what was turned down, undone or erased."
)
def ingest(session: Session, **settings: Any) -> Reply[IngestReport]:
    """Fill the graph from a source, such as backstage or git.

    What only adds is committed at once. What overwrites, ends or revives something is left as
    plans for review, which --approved-by commits. Run it again whenever the input changes.
    """
    with progress_bar("Parts") as advance:
        report = session.pot().ingest(
            on_progress=lambda run: advance(
                run.parts_read, max(run.parts_read, run.parts_expected)
            ),
            registry=session.registry,
            **settings,
        )
    faults = [group for group in report.notes if group.is_fault]
    first = next(filter(None, (plan.plan_id for plan in report.waiting)), None)
    return Reply(
        report,
        lambda screen, _: _show(screen, report, session),
        failure=Failure(faults[0].code, faults[0].examples[0]) if faults else None,
        exit_code=_exit_code(report, faults),
        next_steps=[Step("See what a plan would do", ("graph", "plan", first))] if first else [],
    )


def _exit_code(report: IngestReport, faults: list[NoteGroup]) -> Exit:
    if report.ok:
        return Exit.DONE
    if report.commits:
        return Exit.PARTIAL
    denied = any(group.code in ("not_permitted", "not_owner") for group in faults)
    return Exit.NOT_PERMITTED if denied else Exit.NOTHING_WRITTEN


def _show(screen: Screen, report: IngestReport, session: Session) -> None:
    title = f"{'Dry run' if report.dry_run else 'Ingest'} of {report.source_ref}"
    screen.line(f"{title} into pot {report.pot_id}: ", coloured(report.status))
    rows = [
        ("read", counted(report.parts_read, "part")),
        ("entities", f"{report.entities_created:,} created, {report.entities_updated:,} changed"),
        ("claims", f"{report.claims_asserted:,} asserted, {report.claims_ended:,} ended"),
    ]
    if report.known_by == "content":
        rows.append(("known by", "what it holds; if this is another input, give it a --name"))
    if withdrawn := len(report.withdrawn_plan_ids):
        rows.append(("withdrawn", f"{counted(withdrawn, 'plan')} that it no longer asks for"))
    screen.details(rows)
    for group in sorted(report.notes, key=lambda group: group.is_fault):
        _show_notes(screen, group)
    if report.waiting:
        _show_plans(screen, report, session.may_approve)
    if report.dry_run:
        screen.line()
        screen.line(("Nothing was written.", "bold"))


def _show_notes(screen: Screen, group: NoteGroup) -> None:
    shown = group.examples[: _FAULTS_SHOWN if group.is_fault else _NOTES_SHOWN]
    screen.line()
    label = ("fault: ", "bold red") if group.is_fault else ("note: ", "yellow")
    screen.line(label, f"{group.code.replace('_', ' ')} ({group.count:,})")
    for example in shown:
        screen.line(f"  {example}")
    if rest := group.count - len(shown):
        screen.line((f"  and {rest:,} more; see --json", "dim"))


def _show_plans(screen: Screen, report: IngestReport, may_approve: bool) -> None:
    rows = (
        (
            plan.plan_id or "-",
            f"{plan.changes:,}",
            f"{plan.endings:,}",
            plan.parts[0] + (f" and {len(plan.parts) - 1:,} more" if plan.parts[1:] else ""),
        )
        for plan in report.waiting[:_PLANS_SHOWN]
    )
    screen.line()
    screen.table(("PLAN", "CHANGES", "ENDINGS", "FOR"), rows)
    waiting = f"{counted(len(report.waiting), 'plan')} for review."
    approve = " Run it again with --approved-by NAME to commit all that are left."
    screen.line((waiting, "bold"), approve if may_approve else " Ask a person to look at them.")
