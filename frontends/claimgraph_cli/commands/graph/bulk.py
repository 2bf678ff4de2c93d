import re
from collections.abc import Iterator
from typing import Any

import click

from claimgraph import BulkInput
from claimgraph.plugin import counted
from claimgraph.results import BulkIssue, BulkResult, Code
from claimgraph_cli import options
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.exits import Exit
from claimgraph_cli.reply import Failure, Reply
from claimgraph_cli.screen import Screen, progress_bar
from claimgraph_cli.session import Session
from claimgraph_cli.views.plans import show_verification
from claimgraph_cli.views.words import coloured

_ISSUES_SHOWN = 20


@click.group
def bulk() -> None:
    """Load many operations."""


@bulk.command(cls=GraphCommand)
@options.file
@click.option("--chunk-size", default=100, show_default=True, help="Operations in each commit.")
@click.option("--start-chunk", default=1, show_default=True, help="Skip the chunks before it.")
@click.option("--dry-run", is_flag=True, help="Only propose each chunk.")
@click.option("--continue-on-error", is_flag=True, help="Go on past a chunk that is refused.")
@options.verify
@click.option("--manifest", metavar="FILE", help="Keep a report of the run here.")
@click.option("--idempotency-key", metavar="KEY", help="Commit each chunk once only under it.")
@options.ttl
@options.approved_by
def apply(session: Session, file: str | None, **settings: Any) -> Reply[BulkResult]:
    """Apply NDJSON or a JSON array of any size, in chunks that are each all or nothing.

    Run again on the same input, it goes on from where an unfinished run stopped.
    """
    source = options.file_or_stdin(file)
    with progress_bar("Operations") as advance, BulkInput(source) as given:

        def after_chunk(run: BulkResult) -> None:
            advance(run.operations_attempted + run.operations_skipped, run.operations_total)
            if run.verification:  # in time for the manifest
                run.verification.backend_profile = session.backend

        run = session.pot(given).bulk_apply(given, on_progress=after_chunk, **settings)
    return Reply(
        run,
        lambda screen, _: _show(screen, run, session),
        failure=None if run.ok else Failure(run.issues[0].code, _placed(run.issues[0])),
        exit_code=_exit_code(run),
        warnings=list(_warnings(run)),
        versions=run.subgraph_versions,
    )


def _exit_code(run: BulkResult) -> Exit:
    if run.status == "failed":
        return Exit.NOTHING_WRITTEN
    degraded = run.verification and not run.verification.ok
    return Exit.PARTIAL if degraded or not run.ok else Exit.DONE


def _warnings(run: BulkResult) -> Iterator[str]:
    yield from (issue.message for issue in run.issues if issue.severity == "warning")
    if run.downgrade_count:
        downgrades = counted(run.downgrade_count, "downgrade")
        yield f"{downgrades}; the chunks in the JSON result list them"
    if run.dry_run and (held := sum(chunk.status == "review_required" for chunk in run.chunks)):
        yield f"{counted(held, 'chunk')} would need review"


def _placed(issue: BulkIssue) -> str:
    # Drop the operation's index in its chunk from the path: the line number is more useful.
    field = re.sub(r"^operations\[\d+\]\.?", "", issue.path)
    parts = f"line {issue.line} (chunk {issue.chunk})", field, issue.message
    return ": ".join(filter(None, parts))


def _show(screen: Screen, run: BulkResult, session: Session) -> None:
    screen.line(f"Bulk run in pot {run.pot_id}: ", coloured(run.status))
    verb = "validated" if run.dry_run else "committed"
    operations = run.operations_validated + run.operations_committed
    rows = [
        ("operations", f"{operations:,} of {run.operations_total:,} {verb}"),
        (
            "chunks",
            f"{run.chunks_validated + run.chunks_committed:,} of {run.chunks_total:,} {verb}",
        ),
    ]
    if run.operations_skipped:
        cause = "an earlier run committed them" if run.start_chunk == 1 else "see --start-chunk"
        rows.append(("skipped", f"{counted(run.operations_skipped, 'operation')}; {cause}"))
    if not run.dry_run:
        rows.append(
            ("entities", f"{run.entities_created:,} created, {run.entities_updated:,} changed")
        )
        rows.append(("claims", f"{run.claims_asserted:,} asserted, {run.claims_retracted:,} ended"))
    screen.details(rows)
    if run.verification and run.operations_committed:
        show_verification(screen, run.verification)
    if not run.ok:
        _show_errors(screen, run, session)


def _show_errors(screen: Screen, run: BulkResult, session: Session) -> None:
    screen.line()
    errors = [issue for issue in run.issues if issue.severity == "error"]
    for issue in errors[:_ISSUES_SHOWN]:
        screen.line("  ", ("x ", "red"), _placed(issue), (f" [{issue.code}]", "dim"))
    if errors[_ISSUES_SHOWN:]:
        screen.line("  and more, which --json or --manifest lists")
    screen.line()
    stands = "The committed chunks stand." if run.operations_committed else "Nothing was written."
    if not any(issue.code == Code.APPROVAL_REQUIRED for issue in errors):
        advice = "Fix the cause, and run it again"
    elif session.may_approve:
        advice = "Run it again with --approved-by NAME"
    else:
        advice = "Ask a person to review the input and run it"
    screen.line((stands, "bold"), f" {advice}.")
