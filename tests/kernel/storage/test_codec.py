"""How any record is written: in full on the wire, and without its defaults in a store."""

import pytest
from attrs import field, frozen

from claimgraph import StoreError
from claimgraph_kernel.values.codec import (
    NEVER_ON_WIRE,
    ON_WIRE_IF_SET,
    decode,
    encode,
    unstructure,
    wire,
)


@pytest.fixture
def trip():
    """A new class each time, since the codec builds its functions once for a class."""

    @frozen
    class Stop:
        name: str

    @frozen
    class Trip:
        from_: Stop | None
        stops: tuple[Stop, ...] = ()
        seats: int = 1
        note: str | None = field(default=None, metadata=ON_WIRE_IF_SET)
        token: str = field(default="", metadata=NEVER_ON_WIRE)

    return Trip(Stop("a"), (Stop("b"),))


def test_a_store_has_no_field_that_is_at_its_default(trip):
    stored = b'{"from":{"name":"a"},"stops":[{"name":"b"}]}'
    assert (encode(trip), decode(stored, type(trip))) == (stored, trip)
    assert decode(b'{"from":null}', type(trip)).from_ is None


def test_the_wire_has_every_field_but_those_that_are_marked(trip):
    sent = {"from": {"name": "a"}, "stops": [{"name": "b"}], "seats": 1}
    assert (unstructure(trip), wire.structure(sent, type(trip))) == (sent, trip)


@pytest.mark.parametrize("data", [b"", b"[]", b"{}", b'{"from":7}', b'{"from":null,"seats":"x"}'])
def test_a_record_that_cannot_be_read_is_damage(trip, data):
    with pytest.raises(StoreError, match="Trip record") as failure:
        decode(data, type(trip))
    assert failure.value.code == "store_damaged"
