"""Records are compressed one by one, with Zstandard."""

import threading
from pathlib import Path

from zstandard import (
    FRAME_HEADER,
    ZstdCompressionDict,
    ZstdCompressor,
    ZstdDecompressor,
    ZstdError,
)

_FEW_BYTES = 256


def dictionary() -> ZstdCompressionDict:
    """What records often hold, since most are too short to repeat much of their own.

    It is part of the file's format: with one byte changed, no stored record could be read.
    """
    return ZstdCompressionDict(Path(__file__).with_name("records.zdict").read_bytes())


class _Codecs(threading.local):
    """Threads cannot share these."""

    def __init__(self) -> None:
        known = dictionary()
        self.compress = ZstdCompressor(level=1, dict_data=known, write_dict_id=False).compress
        self.decompress = ZstdDecompressor(dict_data=known).decompress


_codecs = _Codecs()


def packed(record: bytes) -> bytes:
    """A record as it is stored. A short one stays as it is, unless it starts like a frame."""
    if len(record) < _FEW_BYTES and not record.startswith(FRAME_HEADER):
        return record
    return _codecs.compress(record)


def unpacked(stored: bytes) -> bytes:
    """The record again. A damaged one is given as it is, so that its reader can name it."""
    try:
        return _codecs.decompress(stored) if stored.startswith(FRAME_HEADER) else stored
    except (ZstdError, MemoryError, OverflowError):  # the last two from a wrong size in its header
        return stored
