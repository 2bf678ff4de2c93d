import click

from claimgraph import UsageError
from claimgraph.plugin import counted
from claimgraph.results import Imported
from claimgraph_cli import options
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Reply, Step
from claimgraph_cli.screen import Screen, progress_bar
from claimgraph_cli.session import Session
from claimgraph_cli.views.transfers import contents


@click.command("import", cls=GraphCommand)
@click.argument("file")
@click.option("--yes", "-y", is_flag=True, help="Go ahead.")
def import_(session: Session, file: str, yes: bool) -> Reply[Imported]:
    """Fill an empty pot from an export of claimgraph or of Potpie.

    All of the file goes in, or none. Nothing is ever overwritten, and a repeat changes nothing.
    """
    pot = session.pot()
    if not yes:
        message = f"this fills the pot {pot.id!r} from {file}; add --yes to go ahead"
        raise UsageError(message, "destructive_confirmation_required")
    with progress_bar("Importing") as progress:
        result = pot.import_from(options.file_or_stdin(file), progress=progress)
    warnings = []
    if result.left_out:
        warnings.append(f"{counted(result.left_out, 'row')} of the file could not be imported")
    if result.archived:
        warnings.append(f"it was archived; `claimgraph pot restore` lets {pot.id!r} take writes")
    return Reply(
        result,
        _show,
        warnings=warnings,
        next_steps=[Step("To check it", ["audit", "verify"])],
        versions=pot.state().subgraph_versions,
    )


def _show(screen: Screen, result: Imported) -> None:
    if result.status == "unchanged":
        screen.line(f"The pot already holds {result.location}. Nothing was written.")
        return
    screen.line(f"Imported {contents(result)} from {result.location}.")
    if result.format == "potpie":
        screen.line("Potpie's export holds no names or summaries of entities, and no plans.")
    if result.unmapped:
        screen.line()
        screen.table(
            ("WHERE", "WHAT", "WHY"),
            (
                (it.path, ("differs", "yellow") if it.imported else ("left out", "red"), it.message)
                for it in result.unmapped
            ),
        )
    if more := result.unmapped_count - len(result.unmapped):
        screen.line(f"and {more:,} more")
