"""Decoding the records of an export. A store's own are trusted, but a file's times are checked."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, get_args

import attrs

from claimgraph_kernel.journal import Attempt, Entry
from claimgraph_kernel.plans.conflicts import Promise
from claimgraph_kernel.plans.notices import Told
from claimgraph_kernel.plans.plan import Pending, Plan, Preview
from claimgraph_kernel.quality import dismissals
from claimgraph_kernel.state.transaction import HEAD, Head
from claimgraph_kernel.storage import layout
from claimgraph_kernel.usecases.inbox import items
from claimgraph_kernel.values.codec import decode
from claimgraph_kernel.values.errors import StoreError
from claimgraph_kernel.values.instants import AT_COMMIT, NEVER, Instant, is_instant
from claimgraph_kernel.values.records import Fact

WITH_TIMES: Mapping[str, tuple[type, str]] = {
    "attempt": (Attempt, "an attempt"),
    dismissals.RECORDS: (dismissals.StoredDismissal, "a dismissal"),
    "fact": (Fact, "a fact"),
    HEAD: (Head, "a pot's head"),
    items.RECORDS: (items.StoredItem, "an inbox item"),
    "journal": (Entry, "a journal entry"),
    "pending": (Pending, "the steps of a plan"),
    "plan": (Plan, "a plan"),
    "preview": (Preview, "the effects of a plan"),
    "told": (Told, "a note of the news that was sent"),
}
"""The records that hold times, by the first word of their keys, each with what it is called."""
_MAX_FACTS = 1 << 40
_LAST_YEAR = "9999"


class DamagedError(Exception):
    """The file is not as it was exported. The host knows its name and the line."""


def _checked(key: str, data: bytes) -> object:
    """The record under a key, or `None` if its kind holds no time. Raises `DamagedError`."""
    if not (kind := WITH_TIMES.get(layout.anchor_of(key))):
        return None
    cls, called = kind
    where = f"the record {key[:80]!r}"
    try:
        record: object = decode(data, cls)
    except StoreError:
        raise DamagedError(f"{where} is not {called}") from None
    for path, value in _false_times(record, (AT_COMMIT,) if cls is Preview else ()):
        example = "2026-03-01T09:30:00.000000Z"
        raise DamagedError(f"{where}, {path}: {value!r:.80} is no time of the form {example}")
    if isinstance(record, Head) and max(record.clock, record.present or "") >= _LAST_YEAR:
        raise DamagedError(f"{where} has a clock so late that no write could follow it")
    if isinstance(record, Fact) and not _is_filed_right(record, key):
        raise DamagedError(f"{where} is not the fact that it is filed as")
    return record


def facts_among(records: Mapping[str, bytes | None]) -> Iterator[Fact]:
    """Check each of these records, and give those that are facts."""
    for key, data in records.items():
        if data is not None and isinstance(record := _checked(key, data), Fact):
            yield record


def _is_filed_right(fact: Fact, key: str) -> bool:
    is_whole = (fact.entity is None) != (fact.claim is None) and 0 <= fact.number < _MAX_FACTS
    return is_whole and key == layout.fact_key(fact.number)


def _false_times(record: Any, symbols: tuple[Instant, ...]) -> Iterator[tuple[str, object]]:
    """The path and the value of each time that is not an instant, a default or one of `symbols`."""
    cls: type = type(record)
    symbols = (AT_COMMIT, NEVER) if cls is Promise else symbols
    for field, is_time in timed_fields(cls):
        name, value = field.name, getattr(record, field.name)
        if value == field.default:
            continue
        if is_time:
            if not (is_instant(value) or value in symbols):
                yield name, value
        elif isinstance(value, tuple):
            for at, item in enumerate(value):
                yield from ((f"{name}[{at}].{p}", it) for p, it in _false_times(item, symbols))
        else:
            yield from ((f"{name}.{p}", it) for p, it in _false_times(value, symbols))


@cache
def timed_fields(cls: type) -> list[tuple["attrs.Attribute[Any]", bool]]:
    """The fields of a class that are times or hold some, each with whether it is one itself."""
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    return [(f, f.type in (Instant, Instant | None)) for f in fields if _has_time(f.type)]


def _has_time(kind: Any) -> bool:
    if attrs.has(kind):
        return bool(timed_fields(kind))
    return kind is Instant or any(map(_has_time, get_args(kind)))
