from typing import Any

import click

from claimgraph import UsageError
from claimgraph.results import SearchResult
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.commands.graph import _reading
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.standing import mark, marked
from claimgraph_cli.views.words import CUT_OFF

_MODES = {"words": "words alone", "meaning": "words and meaning"}


@click.command("search-entities", cls=GraphCommand)
@click.argument("words", metavar="QUERY", nargs=-1)
@click.option("--query", metavar="TEXT", help="The same as QUERY.")
@click.option("--type", metavar="LABEL", help="Only entities of this type.")
@click.option("--external-id", metavar="ID", help="Only entities with this id elsewhere.")
@click.option("--predicate", metavar="NAME", help="Only claims with this predicate.")
@click.option("--subgraph", metavar="NAME", help="Only claims in this subgraph.")
@_reading.scope
@click.option("--truth", metavar="CLASS", help="Only claims of this truth class.")
@click.option("--source-system", metavar="NAME", help="Only claims written from this surface.")
@click.option("--source-family", metavar="NAME", help="Only claims with a source NAME:...")
@_reading.since
@_reading.until
@_reading.environment
@_reading.source_ref
@click.option("--limit", default=10, show_default=True, help="The most results to give.")
@click.option("--supporting-claims", default=0, metavar="N", help="Show N claims with each.")
def search_entities(
    session: Session, words: tuple[str, ...], query: str | None, **filters: Any
) -> Reply[SearchResult]:
    """Find entities by key, name or text.

    A filter on claims keeps the entities that have such a live claim.
    """
    if not words and query is None:
        raise UsageError("give the words to search for")
    text = " ".join(filter(None, (*words, query)))
    found = session.pot().search_entities(text, **filters)
    partial = ["nothing holds every word of the query, so these are the nearest"] * found.partial
    return Reply(found, _show, warnings=partial)


def _show(screen: Screen, found: SearchResult) -> None:
    if not found.entities:
        screen.line("No entity matches.")
        screen.details([("why", found.detail or "")])
    for hit in found.entities:
        name = "" if hit.key.endswith(f":{hit.name}") else f"  {hit.name}"
        kind = hit.type if hit.match == "strong" else f"{hit.type}, weak match"
        # A bare key, such as that of a datastore, states nothing to confirm.
        standing = mark(hit.standing if hit.summary or hit.description else None)
        gone = "  gone" * hit.gone, "red"
        screen.line((hit.key, "bold"), (f" ({kind})", "dim"), standing, name, gone)
        if hit.summary not in (None, hit.name):
            screen.line(f"    {hit.summary}")
        rows = [("merged in", key) for key in hit.aliases]
        rows += [
            (claim.predicate, marked(claim.fact, claim.standing)) for claim in hit.supporting_claims
        ]
        if hit.matched == "claim" and not hit.supporting_claims:
            rows.append(("matched", "by a claim, which --supporting-claims 1 shows"))
        elif hit.matched == "meaning":
            rows.append(("matched", "by its meaning, with none of the words"))
        screen.details(rows, indent="    ")
    if found.truncated:
        screen.line(CUT_OFF)
    screen.line((f"Searched by {_MODES[found.mode]}.", "dim"))
