from typing import Any

import click

from claimgraph.plugin import counted
from claimgraph.results import Neighborhood, Node, Relation
from claimgraph_cli import options
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen, Span
from claimgraph_cli.session import Session
from claimgraph_cli.views import drawing
from claimgraph_cli.views.effects import property_rows
from claimgraph_cli.views.standing import mark
from claimgraph_cli.views.words import CUT_OFF, interval, literal, triple, verb, when


@click.command(cls=GraphCommand)
@click.option("--entity", metavar="KEY", required=True, help="Where to start.")
@click.option("--predicate", metavar="NAME", multiple=True, help="Follow only these.")
@click.option("--depth", default=2, show_default=True, help="How many steps to take.")
@click.option(
    "--direction", metavar="out|in|both", default="both", show_default=True, help="Which way."
)
@options.limit
@click.option(
    "--detail",
    metavar="summary|full",
    default="summary",
    show_default=True,
    help="full adds every entity, with its properties.",
)
@click.option("--as-of", metavar="TIME", help="What was true then.")
@click.option("--known-at", metavar="TIME|SNAPSHOT", help="What the pot held then.")
@drawing.format_option
def neighborhood(session: Session, language: str | None, **request: Any) -> Reply[Any]:
    """Show the relations around an entity, now or at any time."""
    around = session.pot().neighborhood(**request)
    return drawing.drawn(around, language) if language else Reply(around, _show)


def _show(screen: Screen, around: Neighborhood) -> None:
    if around.entity is None:
        screen.line(f"There is no entity {around.entity_key}.")
        return
    total = f": {counted(around.relation_count, 'relation')} as of {when(around.as_of)}"
    screen.line(*_title(around.entity), total)
    for relation in around.relations:
        _show_relation(screen, relation, full=bool(around.nodes))
    if around.truncated:
        screen.line(CUT_OFF)
    for node in around.nodes:
        screen.line()
        screen.line(*_title(node), (f", version {node.version}", "dim"))
        rows = [*property_rows(node.properties), *(("merged in", key) for key in node.aliases)]
        screen.details(rows)


def _title(node: Node) -> tuple[Span, Span]:
    return (node.key, "bold"), (f" ({node.type})", "dim")


def _show_relation(screen: Screen, relation: Relation, full: bool) -> None:
    ends = relation.from_key, verb(relation), relation.to_key, relation.environment
    screen.line(
        f"  {triple(*ends)}",
        mark(relation.standing),
        (f"  {interval(relation.valid_from, relation.valid_until)}", "dim"),
    )
    rows = [("truth", f"{relation.truth}, confidence {relation.confidence:g}")] * full
    rows += [("source", ref) for ref in relation.source_refs if full]
    if relation.claim_count > len(relation.claim_keys):
        rows.append(
            ("sources", f"{relation.claim_count:,}; see graph sources {relation.claim_key}")
        )
    if full or relation.to_key.startswith("observation:"):  # a value, whose key says nothing
        rows.append(("fact", literal(relation.fact)))
    screen.details(rows, indent="      ")
