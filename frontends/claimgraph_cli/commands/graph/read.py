import json
from typing import Any

import click

from claimgraph import unstructure
from claimgraph.plugin import VIEWS, counted
from claimgraph.results import Event, Item, ViewResult
from claimgraph_cli import options
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.commands.graph import _reading
from claimgraph_cli.reply import Reply
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.standing import mark, marked
from claimgraph_cli.views.words import CUT_OFF, interval, triple, when

_WIDTH = max(map(len, VIEWS))
_VIEW_LIST = "\n".join(f"{name:{_WIDTH}}  {view.description}" for name, view in VIEWS.items())
_FORMATS = ("auto", "raw", "events", "table", "jsonl")
_ONLY_RECORDED = {
    "local_worktree_included": False,
    "note": "The timeline has only the events that were written to the pot.",
}


@click.command(cls=GraphCommand, epilog=f"\b\nThe views, as SUBGRAPH.VIEW:\n{_VIEW_LIST}")
@click.option("--subgraph", metavar="NAME", help="The view's subgraph. It may be left out.")
@click.option("--view", metavar="NAME", required=True, help="One of those below.")
@click.option("--query", metavar="TEXT", help="Only what holds these words.")
@click.option(
    "--query-threshold",
    type=float,
    metavar="0..1",
    help="The share of the words to ask for. Default: all, or failing that half.",
)
@_reading.scope
@click.option(
    "--repo",
    metavar="NAME",
    help="The same as --scope repo:NAME. `current` is this checkout's, and * is any.",
)
@options.ignored("--current")
@_reading.since
@_reading.until
@click.option("--time-window", "--window", metavar="SPAN", help="Only the last 12h, 7d, 4w.")
@_reading.environment
@_reading.source_ref
@click.option("--depth", type=int, help="How many steps to take, up to 4. Default: 2.")
@click.option("--direction", metavar="out|in|both", help="Which way to step. Default: both.")
@click.option("--limit", default=12, show_default=True, help="The most results to give.")
@click.option("--sort", metavar="auto|score|occurred_at", default="auto", help="The order.")
@click.option(
    "--dedupe",
    metavar="auto|none|source_ref|activity",
    default="auto",
    help="none gives a result for each claim, and source_ref one for each source.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS),
    default="auto",
    help="raw gives a timeline as items, table a line for each result, jsonl a JSON line for each.",
)
@click.option("--detail", metavar="compact|full", default="compact", help="full explains scores.")
@click.option(
    "--relations", metavar="summary|full", default="summary", help="full lists each relation."
)
@click.option("--as-of", metavar="TIME", help="What was true then.")
@click.option("--known-at", metavar="TIME|SNAPSHOT", help="What the pot held then.")
def read(session: Session, repo: str | None, form: str, **request: Any) -> Reply[Any]:
    """Read a view: past bugs, decisions, owners, the timeline and more."""
    if repo:
        request["scope"]["repo"] = repo
    found = session.pot().read(raw=form == "raw", **request)
    result = unstructure(found)
    result["quality"]["backend"] = result["freshness"]["backend"] = session.backend
    if found.read_shape == "events":
        result["freshness"] |= _ONLY_RECORDED
    if form != "jsonl":
        show = _show_table if form == "table" else _show
        return Reply(
            result,
            lambda screen, _: show(screen, found),
            unsupported=found.unsupported,
            warnings=_warnings(found),
        )
    rows = result.pop("events") + result.pop("items")
    result |= {"rows": rows, "row_count": len(rows)}
    warnings = _warnings(found) if session.json else ()
    return Reply(result, _show_rows, unsupported=found.unsupported, warnings=warnings)


def _warnings(found: ViewResult) -> list[str]:
    """Stale, unverified and unconfirmed facts are common, so only the last line mentions them."""
    routine = ("stale_facts", "verification_gap", "unconfirmed")
    lacking = [f"nothing was read, for {one.name}: {one.detail}" for one in found.unsupported]
    return lacking + [issue.message for issue in found.quality.issues if issue.code not in routine]


def _show_rows(screen: Screen, result: dict[str, Any]) -> None:
    # Escaped to ASCII, a line is safe on any terminal and still the same JSON.
    for row in result["rows"]:
        screen.line(json.dumps(row))


def _show(screen: Screen, found: ViewResult) -> None:
    for event in found.events:
        _show_event(screen, event)
    for item in found.items:
        _show_item(screen, item)
    _show_close(screen, found)


def _show_table(screen: Screen, found: ViewResult) -> None:
    if events := [
        (when(e.occurred_at), e.actor_key or "", e.standing, e.fact) for e in found.events
    ]:
        screen.table(("WHEN", "WHO", "STANDING", "WHAT"), events)
    if items := [(f"{i.score:.2f}", i.entity_key, i.standing, i.summary) for i in found.items]:
        screen.table(("SCORE", "ENTITY", "STANDING", "SUMMARY"), items)
    _show_close(screen, found)


def _show_event(screen: Screen, event: Event) -> None:
    screen.line((when(event.occurred_at), "bold"), f"  {marked(event.fact, event.standing)}")
    rows = [("by", event.actor_key), ("touched", ", ".join(event.target_keys))]
    rows.append(("sources", _cited(event.source_refs)))
    screen.details([(name, value) for name, value in rows if value], indent="    ")


def _show_item(screen: Screen, item: Item) -> None:
    state = "" if item.status == "current" else f", {item.status}"
    screen.line(
        (item.entity_key, "bold"), (f" ({item.entity_type}{state})", "dim"), mark(item.standing)
    )
    claim = item.claim
    link = triple(claim.subject_key, claim.predicate, claim.object_key, claim.environment)
    for text in filter(None, dict.fromkeys((item.summary, claim.description))):
        if claim.description or text != claim.fact:  # which would only repeat the claim
            screen.line(f"    {text}")
    rows: list[tuple[str, str]] = [("strength", item.strength or "")]
    rows += [(line.label, marked(line.text, line.standing)) for line in item.details]
    rows += [("claim", link), ("sources", _cited(item.source_refs))]
    rows += [
        (
            other.predicate,
            marked(": ".join(filter(None, (other.key, other.summary))), other.standing),
        )
        for other in item.context
    ]
    for one in item.relations:
        ends = triple(one.from_key, one.predicate, one.to_key, one.environment)
        told = f"{ends}, {interval(one.valid_at, one.valid_until)}"
        rows.append(("relation", marked(told, one.standing)))
    if item.breakdown:
        factors = ", ".join(f"{name} {value:.2f}" for name, value in item.breakdown.items())
        rows.append(("score", f"{item.score:.2f}: {factors}"))
    screen.details([row for row in rows if row[1]], indent="    ")


def _cited(refs: tuple[str, ...]) -> str:
    """Leave out a claim's own key, which it gives as its source when it has no other."""
    return ", ".join(ref for ref in refs if not ref.startswith("claim:"))


def _show_close(screen: Screen, found: ViewResult) -> None:
    if not (total := len(found.items) + len(found.events)):
        screen.line(f"Nothing in {found.view} matches, as of {when(found.as_of)}.")
        return
    notes = [f"quality {found.quality.status}"]
    words = {
        "unconfirmed": "unconfirmed claim",
        "stale_facts": "stale source",
        "verification_gap": "unverified source",
    }
    notes += [
        counted(len(issue.refs), words[issue.code])
        for issue in found.quality.issues
        if issue.code in words
    ]
    screen.line()
    screen.line(
        (f"{counted(total, 'result')} as of {when(found.as_of)}; {', '.join(notes)}", "dim")
    )
    if found.truncated:
        screen.line(CUT_OFF)
    if found.context_truncated:
        screen.line(("Some have more relations, which `graph neighborhood` shows.", "yellow"))
