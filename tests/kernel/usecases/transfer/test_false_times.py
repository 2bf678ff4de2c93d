"""Files with a right checksum and a false time, in each field of each kind of record."""

import io
import json
import re
from itertools import cycle

import pytest

import claimgraph
from claimgraph import UsageError
from claimgraph_kernel.usecases.transfer.records import WITH_TIMES, timed_fields
from tests.kernel.usecases.transfer.test_transfer import lines_of, resealed
from tests.reliability.fixtures import SINCE_SECOND, unpack
from tests.reliability.stored_fields import CLASSES

FALSE = (
    "soon",
    7,
    ["2026"],
    "2026-03-01",
    "2026-13-01T00:00:00.000000Z",
    "2026-03-01T09:30:00+02:00",
)
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]{15}Z")
FREE = re.compile(r"properties|changes\[|detail|shown\[")
"""A time there is any other text, which is only ever shown or compared."""


def times_in(value, path=""):
    """The path of each time in a JSON value, with what holds it and under which name."""
    if isinstance(value, list):
        is_step = len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], dict)
        for at, item in enumerate(value):
            yield from times_in(item, path if is_step else f"{path}[{at}]")
    elif isinstance(value, dict):
        for name, item in value.items():
            if isinstance(item, str) and TIME.fullmatch(item):
                yield f"{path}.{name}"[1:], value, name
            yield from times_in(item, f"{path}.{name}")


def test_every_kind_of_record_that_a_pot_exports_with_a_time_is_checked():
    timed = {kind: cls for kind, cls in CLASSES.items() if timed_fields(cls)}
    of_the_directory = {kind: timed[kind] for kind in ("pot", "token")}
    assert {kind: cls for kind, (cls, _) in WITH_TIMES.items()} | of_the_directory == timed


def test_a_false_time_is_refused_with_its_record_and_its_field(tmp_path):
    header, *lines = lines_of((unpack(SINCE_SECOND[-1], tmp_path) / "depot.export").read_bytes())
    pot, seen, falsehoods = claimgraph.open("memory://").pot(), set(), cycle(FALSE)
    for line in lines:
        if (kind := line.get("record", "").partition(" ")[0]) not in CLASSES:
            continue
        record = json.loads(line["text"])
        for path, holder, name in times_in(record):
            if FREE.search(path) or (field := (kind, re.sub(r"\d", "", path))) in seen:
                continue
            seen.add(field)
            time, holder[name] = holder[name], next(falsehoods)
            file = resealed([header, line | {"text": json.dumps(record)}])
            with pytest.raises(UsageError) as refusal:
                pot.import_from(io.BytesIO(file))
            assert refusal.value.code == "damaged_export"
            assert f"{line['record']!r}, {path}: {holder[name]!r} is no time" in str(refusal.value)
            holder[name] = time
    assert {kind for kind, _ in seen} == set(WITH_TIMES)
