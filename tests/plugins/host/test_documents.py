import io
import os

import pytest

from claimgraph import UsageError, read_ontology, read_payload

READERS = pytest.mark.parametrize("read", [read_payload, read_ontology])


@READERS
def test_a_stream_that_cannot_be_read_is_named(read, tmp_path):
    """As standard input is after `0>file`, where `<file` was meant."""
    with (
        open(os.open(tmp_path / "in", os.O_WRONLY | os.O_CREAT), "rb") as stream,  # noqa: PTH123
        pytest.raises(UsageError, match=r"cannot read .*: Bad file descriptor"),
    ):
        read(stream)


@READERS
def test_a_stream_stays_open(read):
    stream = io.BytesIO(b"{}")
    assert (read(stream), stream.closed) == ({}, False)


@READERS
def test_a_name_that_is_not_utf8_is_shown_escaped(read):
    with pytest.raises(UsageError, match=r"cannot read caf\\udce9: No such file"):
        read("caf\udce9")
