import click

from claimgraph import read_ontology
from claimgraph.plugin import counted
from claimgraph.results import OntologyChange, PotOntology
from claimgraph_cli.command import PotCommand
from claimgraph_cli.options import file_or_stdin
from claimgraph_cli.reply import Failure, Reply, Step
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session

_MARKS = {"add": ("+ ", "green"), "change": ("~ ", "yellow"), "remove": ("- ", "red")}
_VERDICTS = {
    "applied": "Applied.",
    "validated": "It is coherent, and the stored facts fit it. Nothing was written.",
    "unchanged": "The pot has this ontology already.",
}


@click.group
def ontology() -> None:
    """Add your own entity types, predicates and lifecycles to a pot."""


@ontology.command(cls=PotCommand)
def show(session: Session) -> Reply[PotOntology]:
    """Print what the pot adds to the default ontology, as a file to edit and apply."""
    return Reply(session.pot().ontology(), _show_document)


@ontology.command(cls=PotCommand)
@click.argument("file")
def check(session: Session, file: str) -> Reply[OntologyChange]:
    """Check a YAML or JSON file, and whether the stored facts fit it."""
    document = read_ontology(file_or_stdin(file))
    change = session.pot().check_ontology(document)
    ready = change.status == "validated"
    return _reply(change, [Step("Apply it", ("ontology", "apply", file))] if ready else [])


@ontology.command(cls=PotCommand)
@click.argument("file")
def apply(session: Session, file: str) -> Reply[OntologyChange]:
    """Make a YAML or JSON file all that the pot adds to the default ontology."""
    document = read_ontology(file_or_stdin(file))
    return _reply(session.pot().apply_ontology(document), [])


def _show_document(screen: Screen, shown: PotOntology) -> None:
    # PyYAML is slow to import, and few commands write YAML.
    import yaml

    added = "What the pot adds to the default" if shown.document else "The default ontology alone"
    screen.line((f"# {added}: version {shown.version}", "dim"))
    screen.line(("# `claimgraph graph catalog` lists the whole vocabulary.", "dim"))
    text = yaml.safe_dump(shown.document, allow_unicode=True, default_flow_style=None, width=100)
    for line in text.rstrip("\n").split("\n"):
        screen.line(line)


def _reply(change: OntologyChange, steps: list[Step]) -> Reply[OntologyChange]:
    failure = None if change.ok else Failure(f"ontology_{change.status}", _refusal(change))
    return Reply(change, _show_change, failure=failure, next_steps=steps)


def _refusal(change: OntologyChange) -> str:
    if change.faults:
        return "; ".join(map(str, change.faults))
    facts = counted(len({one.key for one in change.violations}), "stored fact")
    return f"{'more than ' if change.truncated else ''}{facts} would not fit the ontology"


def _show_change(screen: Screen, change: OntologyChange) -> None:
    for difference in change.differences:
        screen.line("  ", _MARKS[difference.action], difference.path)
    if change.differences:
        screen.line()
    if change.ok:
        screen.line((_VERDICTS[change.status], "bold"), f" The pot is at version {change.version}.")
        return
    for one in change.violations:
        screen.line("  ", ("x ", "red"), f"{one.key}: {one.message}", (f" [{one.code}]", "dim"))
    screen.line()
    screen.line(("Nothing was written: ", "bold"), _refusal(change))
