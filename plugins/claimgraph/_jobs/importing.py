"""Reading an export of ours or of Potpie's into a pot, in one transaction."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from hashlib import sha256
from itertools import chain
from typing import Any, BinaryIO, Literal, NoReturn

from attrs import Factory, define

from claimgraph._files.documents import Scanner, Source, name_of, opened, scanning
from claimgraph._files.export_pages import naming_damage, pages_of
from claimgraph._runtime.runner import Runner, Writes, answer
from claimgraph._runtime.streams import Progress, streamed
from claimgraph.plugin.store import Transaction
from claimgraph_kernel.state.transaction import Request, Result, Transition
from claimgraph_kernel.usecases.audit.results import Imported, Unmapped
from claimgraph_kernel.usecases.transfer import exporting, importing, potpie
from claimgraph_kernel.usecases.transfer.importing import ExportReader
from claimgraph_kernel.usecases.transfer.potpie_rows import ClaimRow, LabelRow, Row
from claimgraph_kernel.usecases.transfer.records import DamagedError
from claimgraph_kernel.values.errors import StoreError, UsageError

MAX_UNMAPPED = 1000
_OURS = (exporting.MAGIC, "store_format")
_POTPIES = ("format_version", "pot_id", "claims", "labels")


def import_from(runner: Runner, source: Source, progress: Progress | None) -> Imported:
    """The work of `Pot.import_from`, which describes the arguments."""
    with ExitStack() as stack:
        stream = stack.enter_context(opened(source))
        report = reporter(stream, progress)
        scanner = stack.enter_context(scanning(stream))
        if not scanner.peek():
            raise UsageError(f"{scanner.name} is empty: there is no export in it")
        names = _members(scanner)
        first = next(names, None)
        if first not in (*_OURS, *_POTPIES):
            _not_an_export(scanner)
        job = _Import(runner, stack.enter_context(Writes(runner)), scanner, report)
        wrote = (job.ours if first in _OURS else job.potpies)(chain([first], names))
        held = job.run(exporting.contents, None)
    kind: Literal["claimgraph", "potpie"] = "claimgraph" if first in _OURS else "potpie"
    return Imported(
        location=name_of(source),
        format=kind,
        status="imported" if wrote else "unchanged",
        **held._asdict(),
        left_out=job.left_out,
        unmapped_count=job.unmapped_count,
        unmapped=tuple(job.unmapped),
    )


def reporter(stream: BinaryIO, progress: Progress | None) -> Callable[[], object]:
    if progress is None or not stream.seekable():
        return lambda: None
    start, size = stream.tell(), stream.seek(0, os.SEEK_END)
    stream.seek(start)
    return lambda: progress(stream.tell(), size)


def _not_an_export(scanner: Scanner) -> NoReturn:
    scanner.refuse(
        "this is not an export of claimgraph or of Potpie; for operations, use bulk apply"
    )


def _members(scanner: Scanner) -> Iterator[str]:
    """The names in the object that comes next. The caller reads each one's value."""
    if not scanner.skip("{"):
        _not_an_export(scanner)
    more = not scanner.skip("}")
    while more:
        if not isinstance(name := scanner.value(), str) or not scanner.skip(":"):
            scanner.refuse("this is not valid JSON: the object needs a name and a ':' here")
        yield name
        more = not scanner.skip("}")
        if more and not scanner.skip(","):
            scanner.refuse("this is not valid JSON: the object needs a ',' or a '}' here")


@define(slots=False)
class _Import:
    runner: Runner
    writes: Writes
    scanner: Scanner
    report: Callable[[], object]
    unmapped: list[Unmapped] = Factory(list)
    unmapped_count: int = 0
    left_out: int = 0

    @cached_property
    def transaction(self) -> Transaction:
        """It is begun late, so that a file that is refused at its start makes no store."""
        found_no_store, begun = self.writes.begun is None, self.writes.begin()
        if found_no_store and not self.writes.run(importing.is_blank, None):
            raise importing.not_empty(self.runner.pot)  # another process has written meanwhile
        return begun

    def run(self, transition: Transition[Request, Result], request: Request) -> Result:
        return self.runner.write_in(self.transaction, transition, request)

    def ours(self, names: Iterator[str]) -> bool:
        scanner, blank = self.scanner, self.writes.run(importing.is_blank, None)
        with naming_damage(scanner, "imported"):
            reader = ExportReader({name: scanner.value() for name in names})
            for page in pages_of(reader, scanner):
                if blank:
                    self.transaction.write(answer(importing.completed(page), self.transaction))
                self.report()
            if blank:
                self._read_back()
        checksum = reader.checksum or ""
        if blank and reader.is_outdated:  # the pot was upgraded, so its export is another file
            self.run(potpie.note_import, checksum)
        elif not (
            blank
            or self.run(potpie.was_imported, checksum)
            or self.run(streamed(exporting.export), None)[1] == checksum
        ):
            raise importing.not_empty(self.runner.pot)
        return blank

    def _read_back(self) -> None:
        """All that the pot holds came from the file, so any damage is the file's."""
        try:
            self.run(exporting.contents, None)
        except StoreError as cause:
            if cause.code == "store_too_new":
                raise DamagedError("its head has a later format than its first line") from None
            if cause.code != "store_damaged":
                raise
            raise DamagedError(cause.message) from None

    def potpies(self, names: Iterator[str]) -> bool:
        blank, ontology = self.writes.run(potpie.target, None)
        sums = {ClaimRow: sha256(), LabelRow: sha256()}
        for batch in potpie.batches(self._potpie_rows(names), ontology):
            for row in batch:
                sums[type(row)].update(json.dumps(row, sort_keys=True).encode())
            notes = self.run(potpie.take_batch, batch) if blank else []
            self.unmapped += notes[: MAX_UNMAPPED - len(self.unmapped)]
            self.unmapped_count += len(notes)
            self.left_out += sum(not note.imported for note in notes)
            self.report()
        digest = sha256(b"".join(part.digest() for part in sums.values())).hexdigest()
        if self.run(potpie.was_imported, digest):
            return False
        if not blank:
            raise importing.not_empty(self.runner.pot)
        self.run(potpie.note_import, digest)
        return True

    def _potpie_rows(self, names: Iterator[str]) -> Iterator[Row]:
        scanner = self.scanner
        found: dict[str, Any] = {}
        for name in names:
            if name == "claims" and scanner.peek() == "[":
                found[name] = True
                yield from (ClaimRow(n, row) for n, (_, row) in enumerate(scanner.items()))
            elif name == "labels" and scanner.peek() == "{":
                yield from (LabelRow(key, scanner.value()) for key in _members(scanner))
            elif name in ("format_version", "pot_id"):
                found[name] = scanner.value()
            else:
                scanner.refuse(f"Potpie's export has no {name[:80]!r} of this kind")
        if str(found.get("format_version")) != "1" or "claims" not in found:
            scanner.refuse(
                "Potpie's export has format_version 1 and a list of claims; this has not"
            )
        if scanner.peek():
            scanner.refuse("something follows the end of the export")
