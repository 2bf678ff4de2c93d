"""Citations in words: for a terminal, a pull request's summary, and GitHub's annotations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from claimgraph.plugin import counted
from claimgraph.results import Change, Citation, Location
from claimgraph_cli.screen import Screen
from claimgraph_cli.views.words import literal

# Each write shows its effects with this module, and need not import the check of a checkout.
if TYPE_CHECKING:
    from claimgraph.citations.excerpts import Excerpt
    from claimgraph.results import CheckedCitation, CheckReport

_COLOURS = {"current": "green", "moved": "cyan", "changed": "yellow", "gone": "red"}
_MARKS = {"kept": (" ", ""), "removed": ("-", "red"), "added": ("+", "green")}
_STALE = "changed", "gone"
_FACT_CHARS = 200
_MOST_ROWS = 100
"""A comment on GitHub holds 65,536 characters."""
_ADVICE = "Say that each still holds, correct it or retract it, with `claimgraph recheck`."


def state_of(citation: Citation | CheckedCitation, pinned: str) -> tuple[str, str]:
    """A citation's state, with the place of its lines if that is not where they were `pinned`."""
    place = (
        citation.now not in (None, pinned) and f" {'to' if citation.state == 'moved' else 'at'} "
    )
    told = f"{citation.state}{place}{citation.now}" if place else citation.state
    return told, _COLOURS.get(citation.state, "dim")


def repinned(change: Change) -> str:
    """A change of a claim's `pins`: for each that differs, where it was and where it is."""

    def told(ref: str) -> str:
        old, new = change.before.get(ref), change.after.get(ref)
        was, now = (Location(**pin["at"]) if pin else "(none)" for pin in (old, new))
        is_other = old and new and old["digest"] != new["digest"]
        return f"{was} -> {now}" + (" (other code)" if is_other else "")

    refs = change.before | change.after
    return ", ".join(told(ref) for ref in refs if change.before.get(ref) != change.after.get(ref))


def show_excerpt(screen: Screen, excerpt: Excerpt) -> None:
    """The cited lines, as a diff if they have changed."""
    if not excerpt.is_compared:
        screen.line(("  This clone lacks the lines as they were.", "dim"))
    for line in excerpt.lines:
        mark, style = _MARKS[line.kind]
        screen.line((f"{line.number:>6} ", "dim"), (f"{mark} {line.text.expandtabs()}", style))


def headline(report: CheckReport) -> str:
    """The whole report in a sentence or two."""
    stale, moved = _facts(report, *_STALE), _facts(report, "moved")
    if report.repo is None and report.citations:
        return (
            f"{counted(len(report.citations), 'citation')} unchecked, as this is no git checkout."
        )
    if report.base is None:
        told = f"The code behind {counted(stale, 'fact')} has changed." if stale else ""
        tally = ", ".join(f"{number:,} {state}" for state, number in sorted(report.counts.items()))
        return f"{told} Citations: {tally}.".strip() if tally else "No fact cites this code."
    told = f"This change touches the code behind {counted(stale, 'fact') if stale else 'no fact'}."
    return told + (f" It moves the lines of {counted(moved, 'fact')}." if moved else "")


def show_report(screen: Screen, report: CheckReport) -> None:
    """What needs a look, the most pressing last."""
    for one in _having(report, "moved", *_STALE):
        screen.line((one.pinned, "bold"), "  ", state_of(one, one.pinned))
        screen.details([("says", literal(_short(one.fact))), ("key", one.claim_key)])
    screen.line((headline(report), "bold"))
    if updates := _updates(report):
        screen.line(updates)


def markdown(report: CheckReport) -> Iterator[str]:
    """The lines of a summary. Stored text is in code spans, so it mentions and links nothing."""
    yield f"**{headline(report)}**"
    listed = _having(report, *_STALE, "moved")
    if listed:
        yield from ("", "| Code | State | Fact | Key |", "|---|---|---|---|")
    for one in listed[:_MOST_ROWS]:
        state = f"moved to {_code(one.now)}" if one.now else one.state
        cells = _code(one.pinned), state, _code(_short(one.fact)), _code(one.claim_key)
        yield f"| {' | '.join(cells)} |"
    if len(listed) > _MOST_ROWS:
        yield from ("", f"`claimgraph check` lists {len(listed) - _MOST_ROWS:,} more.")
    for line in filter(None, (_updates(report), "" if report.ok else _ADVICE)):
        yield from ("", line)


def github(report: CheckReport) -> Iterator[str]:
    """Workflow commands, which GitHub shows beside the lines of a pull request."""
    for one in _having(report, *_STALE):
        path, _, lines = one.pinned.partition(":")
        first, _, last = lines.partition("-")
        place = {"line": first, "endLine": last or first} if lines and one.state != "gone" else {}
        settings = {"file": path, **place, "title": f"The code behind a fact is {one.state}"}
        listed = ",".join(f"{name}={_escaped(it, '%:,')}" for name, it in settings.items())
        said = _short(one.fact), f"It cites {one.pinned}.", f"Key: {one.claim_key}"
        yield f"::warning {listed}::" + "%0A".join(_escaped(line, "%") for line in said)
    yield " ".join(filter(None, (headline(report), _updates(report))))


def _having(report: CheckReport, *states: str) -> list[CheckedCitation]:
    """A citation that several claims of a fact share is given once."""
    found: dict[tuple[str, str], CheckedCitation] = {}
    for one in (one for state in states for one in report.citations if one.state == state):
        found.setdefault((one.fact_id, one.pinned), one)
    return list(found.values())


def _facts(report: CheckReport, *states: str) -> int:
    return len({one.fact_id for one in _having(report, *states)})


def _updates(report: CheckReport) -> str:
    done: Iterable[tuple[str, int, str]] = (
        ("Pinned {} anew.", len(report.repinned), "fact"),
        ("Filed {}.", len(report.filed), "inbox item"),
        ("Closed {}.", len(report.closed), "inbox item"),
    )
    return " ".join(said.format(counted(number, noun)) for said, number, noun in done if number)


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _FACT_CHARS else f"{line[: _FACT_CHARS - 3]}..."


def _code(text: str) -> str:
    """A code span that stays in its table cell."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return fence + padding + re.sub(r"(\\*)\|", r"\1\1\\|", text) + padding + fence


def _escaped(text: str, special: str) -> str:
    return "".join(f"%{ord(char):02X}" if char in special else char for char in text)
