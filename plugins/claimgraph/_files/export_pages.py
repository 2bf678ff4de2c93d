"""The pages of an export, as they are read from its file."""

from collections.abc import Iterator
from contextlib import contextmanager

from claimgraph._files.documents import Scanner
from claimgraph_kernel.storage.changes import Changes
from claimgraph_kernel.usecases.transfer.importing import ExportReader
from claimgraph_kernel.usecases.transfer.records import DamagedError
from claimgraph_kernel.values.errors import UsageError


def pages_of(reader: ExportReader, scanner: Scanner) -> Iterator[Changes]:
    """Read an export a page at a time. A wrong checksum raises after the last page."""
    while scanner.peek():
        if (page := reader.take(scanner.value())) is not None:
            yield page
    if reader.checksum is None:
        raise DamagedError("the file ends before its closing checksum, so it was cut")


@contextmanager
def naming_damage(scanner: Scanner, done: str) -> Iterator[None]:
    """Say where an export is damaged, and that nothing was `done`."""
    try:
        yield
    except DamagedError as cause:
        where = f"{scanner.name}, line {scanner.line}"
        raise UsageError(f"{where}: {cause}; nothing was {done}", "damaged_export") from None
