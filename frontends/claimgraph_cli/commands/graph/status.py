from typing import Any

import click

from claimgraph import unstructure
from claimgraph.plugin import counted
from claimgraph.results import GraphStatus
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.output import CONTRACT_VERSION
from claimgraph_cli.reply import Reply, Step
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.quality import show_totals, worst_report
from claimgraph_cli.views.words import coloured, when


@click.command(cls=GraphCommand)
def status(session: Session) -> Reply[dict[str, Any]]:
    """Show the pot's size, health and open plans."""
    found = session.pot().status()
    name = session.chosen_pot.name if session.chosen_pot else found.pot.id
    profile = session.backend
    context = click.get_current_context().parent
    assert context and isinstance(context.command, click.Group)

    # What only the command line knows.
    result = unstructure(found)
    result["pot"] |= {"name": name, "selected_backend": profile}
    result["backend"] |= {
        "profile": profile,
        "readiness_command": session.command_line("graph", "status"),
    }
    result["graph_service"] |= {
        "graph_contract_version": CONTRACT_VERSION,
        "supported_commands": context.command.list_commands(context),
    }
    worst = worst_report(found.quality.reports)
    steps = [Step("To see the findings", ["graph", "quality", worst])] if worst else []
    return Reply(result, lambda screen, _: _show(screen, found, name, profile), next_steps=steps)


def _show(screen: Screen, found: GraphStatus, name: str, profile: str) -> None:
    pot, counts = found.pot, found.backend.counts
    archived = ", archived" if pot.archived else ""
    has_only_entities = found.health_status == "empty" and counts.entities
    health = "no claims yet" if has_only_entities else coloured(found.health_status)
    screen.line(f"Pot {name} ({profile}{archived}): ", health)
    plans = ", ".join(f"{number:,} {state}" for state, number in pot.open_plans.items() if number)
    screen.details(
        [
            ("entities", f"{counts.entities:,}"),
            ("claims", f"{counts.claims:,}, of which {counts.invalidated:,} ended"),
            ("journal", counted(pot.journal_entries, "entry", "entries")),
            ("last write", when(pot.last_written_at) if pot.last_written_at else "never"),
            ("open plans", plans or "none"),
            ("ontology", found.graph_service.ontology_version),
        ]
    )
    if found.quality.total_findings:
        screen.line()
        show_totals(screen, {k: v for k, v in found.quality.reports.items() if v.finding_count})
