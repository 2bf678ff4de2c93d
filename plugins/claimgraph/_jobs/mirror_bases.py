"""A mirror's records as a base for another pot."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from attrs import fields_dict

from claimgraph._files.base_exports import contents_of
from claimgraph.base_files import BaseContents
from claimgraph.mirrors import Edge, Node
from claimgraph_kernel.state.arguments import check_request
from claimgraph_kernel.usecases.base.exported import LiveGraph
from claimgraph_kernel.usecases.transfer.records import DamagedError
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.instants import from_datetime
from claimgraph_kernel.values.records import Claim, Entity, Fact


def base_of(records: Iterable[tuple[str, Node | Edge]]) -> BaseContents:
    """Make a base of the facts that hold now in a mirror's records, each given with its file."""
    live = LiveGraph(from_datetime(datetime.now(UTC)))
    for number, (place, record) in enumerate(records):
        try:
            if isinstance(record, Node):
                fact = Fact(number, 0, "", entity=check_request(Entity, _shared(record, Entity)))
            else:
                fact = Fact(number, 0, "", claim=check_request(Claim, _shared(record, Claim)))
        except UsageError as cause:
            raise UsageError(f"{place}: {cause}", "invalid_base") from None
        live.take_fact(fact)
    try:
        return contents_of(live)
    except DamagedError as cause:
        raise UsageError(f"the mirror is not whole: {cause}", "invalid_base") from None


def _shared(record: Node | Edge, kind: type) -> Mapping[str, Any]:
    names = fields_dict(type(record)).keys() & fields_dict(kind).keys()
    return {name: value for name in names if (value := getattr(record, name)) is not None}
