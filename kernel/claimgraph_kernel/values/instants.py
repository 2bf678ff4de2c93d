"""Instants are fixed-width UTC text, so that they order the same as values, keys and JSON."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NewType

from claimgraph_kernel.values.errors import UsageError

Instant = NewType("Instant", str)
Moment = str | datetime
"""An instant as a caller gives it."""

DAWN = Instant("")
"""Earlier than every instant."""
NEVER = Instant("~")
"""Later than every instant: the end of an open interval."""
AT_COMMIT = Instant("commit")
"""In a plan's effects, a time that the commit will supply."""

_DATE_CHARS = len("2026-03-01")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def from_datetime(moment: datetime) -> Instant:
    """The instant of an aware datetime."""
    return Instant(moment.astimezone(UTC).isoformat(timespec="microseconds")[:-6] + "Z")


def to_datetime(instant: Instant) -> datetime:
    """An instant as a datetime in UTC."""
    return datetime.fromisoformat(instant)


def is_instant(value: object) -> bool:
    """Whether a value is an instant, in the one form that sorts rightly."""
    try:
        return isinstance(value, str) and parse_instant(value) == value
    except ValueError:
        return False


def later_by(instant: Instant, span: timedelta) -> Instant:
    """The instant that comes `span` after another."""
    return from_datetime(to_datetime(instant) + span)


def parse_instant(text: str) -> Instant:
    """Read ISO 8601. A bare date is midnight UTC. Raises `ValueError` with the cause."""
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is not None:
            return from_datetime(moment)
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text[:80]!r} is not an ISO 8601 time, such as 2026-03-01T09:30:00Z"
        ) from None
    try:
        return Instant(f"{date.fromisoformat(text)}T00:00:00.000000Z")
    except ValueError:
        raise ValueError(f"{text!r} has no UTC offset; add Z or one such as +02:00") from None


def instant_argument(name: str, moment: Moment | None) -> Instant | None:
    """Read the time argument `name` of a request. Raises `UsageError` if it is no time."""
    if moment is None:
        return None
    if not isinstance(moment, str | date):
        raise UsageError(f"{name}: expected text or a datetime, found {type(moment).__name__}")
    try:
        return parse_instant(moment.isoformat() if isinstance(moment, date) else moment.strip())
    except ValueError as cause:
        raise UsageError(f"{name}: {cause}") from None


def until_argument(moment: Moment | None) -> Instant | None:
    """Read the `until` of a read, which includes all of a bare date's day."""
    instant = instant_argument("until", moment)
    text = moment.isoformat() if isinstance(moment, date) else moment or ""
    if instant is None or len(text.strip()) > _DATE_CHARS:
        return instant
    return Instant(f"{instant[:_DATE_CHARS]}T23:59:59.999999Z")


def duration_argument(name: str, text: str) -> timedelta:
    """Read a duration such as `30m` or `7d`. Raises `UsageError` if it is none."""
    match = re.fullmatch(r"([0-9]{1,5})([mhdw])", text.strip())
    if match is None or int(match[1]) == 0:
        raise UsageError(
            f"{name}: {text!r} is not a whole number from 1 to 99999 followed by m, h, d or w"
        )
    return timedelta(**{_UNITS[match[2]]: int(match[1])})
