"""Timing, and the tables that show it."""

import statistics
import time

from rich import box
from rich.console import Console
from rich.table import Table

_TURN = 10


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median_ms(action, runs=21):
    """After one run that is not counted."""
    action()
    return statistics.median(seconds(action) for _ in range(runs)) * 1000


def ms_in_turns(actions, runs):
    """The times of each action. They take turns, so that the machine's drift slows all alike."""
    taken = [[] for _ in actions]
    for done in range(0, runs, _TURN):
        for action, own in zip(actions, taken, strict=True):
            own += (seconds(action) * 1000 for _ in range(min(_TURN, runs - done)))
    return taken


def medians_in_turns(actions, runs=101):
    return list(map(statistics.median, ms_in_turns(actions, runs)))


def show(title, header, rows):
    table = Table(box=box.MARKDOWN)
    for position, name in enumerate(header):
        table.add_column(name, justify="right" if position else "left")
    for row in rows:
        table.add_row(*map(cell, row))
    console = Console(width=200, markup=False, highlight=False)
    console.print(f"## {title}")
    console.print(table)


def cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else value


def times(ratio):
    return f"{ratio:.3g}x" if ratio < 100 else f"{ratio:.0f}x"
