from typing import Any

import click

from claimgraph.plugin import counted
from claimgraph.results import ClaimPayload, History, HistoryEntry, PlanPayload
from claimgraph_cli import options
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.effects import show_effects
from claimgraph_cli.views.standing import mark, others
from claimgraph_cli.views.words import CUT_OFF, coloured, interval, literal, triple, when


@click.command(cls=GraphCommand)
@click.option("--entity", metavar="KEY", help="Only what touched this entity.")
@click.option("--claim", metavar="KEY", help="Only what touched this claim.")
@click.option("--subgraph", metavar="NAME", help="Only what touched this subgraph.")
@click.option("--plan", metavar="ID", help="Only this plan.")
@click.option("--mutation", metavar="ID", help="Only this commit.")
@click.option("--person", metavar="WHO", help="Only what they proposed, approved or rejected.")
@click.option("--kind", metavar="KIND", help="Only: add, change, end, merge, revert or confirm.")
@click.option("--status", multiple=True, help="Only plans in this state. Repeat it for each.")
@click.option("--since", metavar="TIME", help="Nothing earlier.")
@click.option("--until", metavar="TIME", help="Nothing later.")
@options.limit
def history(session: Session, **filters: Any) -> Reply[History]:
    """Show what was proposed and committed, newest first."""
    return Reply(session.pot().history(**filters), _show)


def _show(screen: Screen, found: History) -> None:
    if not found.entries:
        screen.line("No history matches.")
    # A commit's entry shows its claims, among its effects.
    heads = {entry.mutation_id for entry in found.entries if entry.kind != "claim"}
    shown = (e for e in found.entries if e.kind != "claim" or e.mutation_id not in heads)
    narrowed = not found.filters.keys() <= {"limit", "since", "until", "person", "kind", "status"}
    for position, entry in enumerate(shown):
        if position:
            screen.line()
        _show_entry(screen, entry, with_effects=narrowed)
    if found.truncated:
        screen.line(CUT_OFF)


def _show_entry(screen: Screen, entry: HistoryEntry, with_effects: bool) -> None:
    payload, title = entry.payload, f"{when(entry.occurred_at)}  {entry.plan_id or entry.id}  "
    if isinstance(payload, ClaimPayload):
        ends = payload.subject_key, payload.predicate, payload.object_key, payload.environment
        screen.line((title, "bold"), f"{payload.action} ({_people(entry)})")
        held = interval(payload.valid_at, payload.valid_until)
        screen.line(f"  {triple(*ends)}", mark(entry.standing), f", {held}")
        return
    screen.line((title, "bold"), coloured(entry.status), f" ({_people(entry)})")
    screen.line(f"  {entry.summary}")
    if entry.reason:
        screen.line(f"  reason {literal(entry.reason)}")
    if isinstance(payload, PlanPayload) and payload.reverted_by:
        screen.line(f"  reverted by {payload.reverted_by}")
    if entry.mutation_id:
        screen.line((f"  mutation {entry.mutation_id}", "dim"))
    if with_effects:
        show_effects(screen, payload.effects)
    if with_effects and (more := payload.effect_count - len(payload.effects)):
        screen.line((f"  and {counted(more, 'other effect')}, which `graph plan` shows", "dim"))


def _people(entry: HistoryEntry) -> str:
    if entry.is_confirmation:
        return f"confirmed by {entry.principal}"
    if not entry.plan_id:
        return f"by {entry.principal}"
    if entry.mutation_id:
        rest = others(entry.stated_by, entry.approved_by, entry.principal)
        return f"stated by {entry.stated_by}{rest}"
    approver = f", approved by {entry.approved_by}" if entry.approved_by else ""
    return f"proposed by {entry.stated_by}{approver}"
