"""What a bulk run reports. Chunk results wait on disk, so memory does not grow with the input."""

import tempfile
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import orjson
from attrs import Factory, define, evolve, frozen

from claimgraph_kernel.dsl.gate import Downgrade
from claimgraph_kernel.plans.plan import PlannedOperation
from claimgraph_kernel.plans.results import Diff, RejectedOperation
from claimgraph_kernel.plans.verification import Verification
from claimgraph_kernel.usecases.reports.results import FreshnessCounts, GraphCounts, PotQuality
from claimgraph_kernel.values.codec import unstructure, wire
from claimgraph_kernel.values.errors import StoreError
from claimgraph_kernel.values.issues import Issue
from claimgraph_kernel.values.vocabulary import Risk

if TYPE_CHECKING:
    from claimgraph_kernel.usecases.reports.status import GraphStatus

MAX_LISTED = 200
_SEVERITY = ("ok", "watch", "partial", "degraded")


@frozen
class ChunkProposal:
    """The plan of one chunk, in brief."""

    ok: bool
    plan_id: str
    status: str
    risk: Risk | None
    auto_applicable: bool
    issues: tuple[Issue, ...]
    downgrades: tuple[Downgrade, ...]
    rejected_operations: tuple[RejectedOperation, ...]
    review_required_operations: tuple[PlannedOperation, ...]
    claim_keys: tuple[str, ...]
    diff: Diff


@frozen
class ChunkCommit:
    """The receipt of one chunk, in brief."""

    ok: bool
    plan_id: str
    status: str
    risk: Risk | None
    mutation_id: str | None
    replayed: bool
    detail: str | None
    claim_keys: tuple[str, ...]
    diff: Diff


@frozen(kw_only=True)
class ChunkResult:
    """What became of one chunk."""

    index: int
    source_payload_index: int
    line: int
    operation_count: int
    idempotency_key: str | None
    ok: bool
    status: str
    plan_id: str | None = None
    mutation_id: str | None = None
    proposal: ChunkProposal | None = None
    commit: ChunkCommit | None = None


@frozen
class BulkIssue:
    """A fault that a bulk run met."""

    code: str
    message: str
    severity: str
    chunk: int
    line: int
    op_index: int | None = None
    path: str = ""


@define
class BulkVerification:
    """The verifications of all the chunks, and the pot's status once the run has ended."""

    pot_id: str
    ok: bool = True
    status: str = "ok"
    readback_count: int = 0
    missing_claim_keys: list[str] = Factory(list)
    missing_entity_keys: list[str] = Factory(list)
    detail: str | None = None
    backend_profile: str | None = None
    """The scheme of the store's URL, which only the command line tells."""
    backend_ready: bool = False
    reader_backed_includes: tuple[str, ...] = ()
    match_mode: str | None = None
    counts: GraphCounts | None = None
    freshness: FreshnessCounts | None = None
    quality: PotQuality | None = None

    def add(self, one: Verification) -> None:
        self._rate(one.status, one.detail, ok=one.ok)
        self.readback_count += one.readback_count
        self.missing_claim_keys += one.missing_claim_keys
        self.missing_entity_keys += one.missing_entity_keys
        del self.missing_claim_keys[MAX_LISTED:], self.missing_entity_keys[MAX_LISTED:]

    def add_status(self, read: Callable[[], "GraphStatus"]) -> None:
        try:
            found = read()
        except StoreError as failure:  # the chunks stand, so the caller must get a report
            self._rate("partial", f"the pot's status could not be read: {failure}", ok=False)
            return
        backend, service = found.backend, found.graph_service
        self.backend_ready, self.counts = backend.ready, backend.counts
        self.freshness, self.match_mode = backend.freshness, service.match_mode
        self.reader_backed_includes = service.reader_backed_includes
        self.quality = PotQuality(found.quality.status, found.quality.claim_count)

    def _rate(self, status: str, detail: str | None, *, ok: bool) -> None:
        self.ok &= ok
        self.status = max(self.status, status, key=_SEVERITY.index)
        self.detail = self.detail or detail


class ChunkResults:
    """The results of a run's chunks. They can be iterated any number of times."""

    def __init__(self) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._count = 0
        weakref.finalize(self, self._spool.close)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[ChunkResult]:
        return (wire.structure(orjson.loads(line), ChunkResult) for line in self.lines())

    def append(self, result: ChunkResult) -> None:
        self._spool.seek(0, 2)
        self._spool.write(orjson.dumps(unstructure(result), option=orjson.OPT_APPEND_NEWLINE))
        self._count += 1

    def lines(self) -> Iterator[bytes]:
        position = 0
        for _ in range(self._count):
            self._spool.seek(position)
            line = self._spool.readline()
            position += len(line)
            yield line


@define(kw_only=True)
class BulkResult:
    """What a bulk run did: its counts, its issues, and the result of each chunk."""

    ok: bool = False
    pot_id: str
    status: Literal["running", "committed", "validated", "partial", "failed"] = "running"
    chunks_total: int
    chunks_attempted: int = 0
    chunks_validated: int = 0
    chunks_committed: int = 0
    operations_total: int
    operations_attempted: int = 0
    operations_validated: int = 0
    operations_committed: int = 0
    operations_skipped: int = 0
    """Those before `start_chunk`, and those that an unfinished run of this input had committed."""
    entities_created: int = 0
    entities_updated: int = 0
    claims_asserted: int = 0
    claims_retracted: int = 0
    downgrade_count: int = 0
    chunk_size: int
    dry_run: bool
    start_chunk: int
    manifest: str | None
    subgraph_versions: dict[str, int] = Factory(dict)
    issues: list[BulkIssue] = Factory(list)
    """The first that stopped a chunk. Each chunk's result has all of its own."""
    verification: BulkVerification | None = None
    chunks: ChunkResults = Factory(ChunkResults)

    def without_chunks(self) -> dict[str, Any]:
        """As JSON values, with a mark that `write_json` replaces by the chunks."""
        plain: dict[str, Any] = unstructure(evolve(self, chunks=_NO_CHUNKS))
        return plain | {"chunks": orjson.Fragment(_MARK)}

    def write_json(self, out: BinaryIO, document: object = None) -> None:
        """Stream the result, or a document that holds `without_chunks()`."""
        data = orjson.dumps(document or self.without_chunks(), option=_INDENTED)
        before, _, after = data.partition(_MARK)
        out.write(before + b"[")
        for position, line in enumerate(self.chunks.lines()):
            out.write((b",\n" if position else b"\n") + line.rstrip())
        out.write(b"]" + after)

    def write_manifest(self) -> None:
        """Replace the manifest file atomically.

        It holds counters during a run, and everything at its end.
        """
        if self.manifest is None:
            return
        path = Path(self.manifest)
        scratch = path.with_name(f".{path.name}.partial")
        try:
            scratch.touch(0o600)  # it names claims, so it is as private as the store
            with scratch.open("wb") as out:
                if self.status == "running":
                    counters = self.without_chunks() | {"chunks": ()}
                    out.write(orjson.dumps(counters, option=_INDENTED))
                else:
                    self.write_json(out)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


MANIFEST_START = b'{\n  "chunk_size": '
_MARK = b"\x00"  # JSON escapes it everywhere else
_NO_CHUNKS: Any = ()
_INDENTED = orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
wire.register_unstructure_hook(ChunkResults, lambda chunks: [unstructure(one) for one in chunks])
