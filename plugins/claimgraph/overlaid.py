"""For a store that puts off the work of indexing: tables, with later changes laid over them."""

from collections.abc import Mapping, Sequence

from claimgraph.runner import answer
from claimgraph.store import Snapshot
from claimgraph_kernel.storage.needs import Match, Range
from claimgraph_kernel.storage.overlay import Overlay


class Overlaid:
    """A `Snapshot` of the tables as they will be once the overlay's changes are written."""

    def __init__(self, beneath: Snapshot, overlay: Overlay | None) -> None:
        self.beneath = beneath
        self.overlay = overlay

    def get(self, keys: Sequence[str]) -> Mapping[str, bytes]:
        beneath, overlay = self.beneath, self.overlay
        return answer(overlay.get(keys), beneath) if overlay else beneath.get(keys)

    def scan(self, ranges: Sequence[Range]) -> Sequence[Sequence[str]]:
        beneath, overlay = self.beneath, self.overlay
        return answer(overlay.scan(ranges), beneath) if overlay else beneath.scan(ranges)

    def count(self, ranges: Sequence[Range]) -> Sequence[int]:
        beneath, overlay = self.beneath, self.overlay
        return answer(overlay.count(ranges), beneath) if overlay else beneath.count(ranges)

    def search(self, matches: Sequence[Match]) -> Sequence[Sequence[int]]:
        beneath, overlay = self.beneath, self.overlay
        return answer(overlay.search(matches), beneath) if overlay else beneath.search(matches)
