"""What a source states, as operations that cite it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import evolve, field, frozen

from claimgraph_kernel.dsl.fields import Author
from claimgraph_kernel.dsl.parse import parse
from claimgraph_kernel.dsl.payload import Operation, Payload
from claimgraph_kernel.state.credentials import SCREENED_ELSEWHERE
from claimgraph_kernel.state.transaction import chosen
from claimgraph_kernel.usecases.ingest.origins import Origin
from claimgraph_kernel.values.citations import Cited, pin_fault
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.issues import Code, Issue, Place, errors_in
from claimgraph_kernel.values.jsonvalues import text_fault
from claimgraph_kernel.values.records import Evidence
from claimgraph_kernel.values.vocabulary import AUTHORITIES


def _listed(operations: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(operations)


@frozen
class Part:
    """One thing that an input defines, with all that it says of it."""

    name: str
    """Unique within the input, and the same when its file or line is another."""
    operations: tuple[Any, ...] = field(default=(), converter=_listed)
    """`upsert_entity`, `link_entities`, `assert_claim` or `append_event`, as in a payload."""
    file: str | None = field(default=None, kw_only=True)
    line: int | None = field(default=None, kw_only=True)
    complete: bool = field(default=True, kw_only=True)
    """False if some of it could not be read. Then nothing that it lacks is taken to have left."""


@frozen(kw_only=True)
class Stated:
    """Some parts of an origin, as one run of a source read them."""

    origin: Origin
    parts: tuple[Part, ...] = field(metadata=SCREENED_ELSEWHERE)
    authority: str = "external_system"
    reconsider: bool = False
    """Propose again what a reviewer has turned down or undone, or an admin erased."""
    pins: tuple[Cited, ...] = ()
    """What a checkout found for the references in the parts."""

    def check(self) -> None:
        """Raise `UsageError` if the origin, the authority or a part's name is not valid."""
        self.origin.check()
        chosen("authority", self.authority, AUTHORITIES)
        for cited in self.pins:
            if cited.pin and (flaw := pin_fault(cited.pin)):
                raise UsageError(f"the pin of {cited.ref[:200]!r}: {flaw}")
        for part in self.parts:
            unstorable = text_fault(part.name) or text_fault(part.file or "")
            if fault := unstorable or (not part.name and "it is empty"):
                raise UsageError(f"the name or file of the part {part.name[:80]!a}: {fault}")
        if len({part.name for part in self.parts}) < len(self.parts):
            raise UsageError("parts: two have one name")

    def evidence(self, part: Part) -> tuple[Evidence, ...]:
        """What each operation of a part cites: the part, and then the origin."""
        where = {name: at for name, at in (("file", part.file), ("line", part.line)) if at}
        own = Evidence(self.origin.ref_of(part.name), self.authority, where)
        return own, Evidence(self.origin.ref, self.authority)

    def payload(self, operations: Iterable[Operation]) -> Payload:
        """A payload of these operations, attributed to the source."""
        author, pins = Author(surface=self.origin.source), {one.ref: one for one in self.pins}
        return Payload(operations=tuple(operations), created_by=author, pins=pins)

    def written(self) -> list[tuple[Part, Any]]:
        """Every operation with its part. Its position here is its index."""
        return [(part, raw) for part in self.parts for raw in part.operations]


def operations_of(stated: Stated) -> tuple[Sequence[Operation], list[Issue]]:
    """Parse the parts' operations. Returns the readable ones, and errors for the others."""
    written = stated.written()
    pending, errors = list(range(len(written))), list[Issue]()
    while pending:
        payload, issues = parse([written[index][1] for index in pending])
        if not (found := [*errors_in(issues), *_not_additive(payload.operations)]):
            evidence = {part.name: stated.evidence(part) for part in stated.parts}
            return [
                evolve(
                    op, place=Place(at, ""), evidence=evidence[written[at][0].name] + op.evidence
                )
                for at, op in zip(pending, payload.operations, strict=True)
            ], errors
        for issue in found:
            blamed = pending if issue.op_index is None else [pending[issue.op_index]]
            errors += (evolve(issue, op_index=index) for index in blamed)
        faulty = {issue.op_index for issue in errors}
        pending = [index for index in pending if index not in faulty]
    return [], errors


def _not_additive(operations: tuple[Operation, ...]) -> Iterator[Issue]:
    for op in operations:
        if not op.only_adds:
            message = f"a source states facts, and cannot {op.op}"
            yield op.place.error(Code.UNKNOWN_OP, "op", message)
