"""Where a plan writes, and the index entries that find a waiting plan by any part of a key.

The entries are a sparse suffix array: there is one for every third position of each key. A text
that is in a key covers such a position within its first three characters, so three scans find it.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from attrs import frozen

from claimgraph_kernel.state.streaming import LAST_KEY
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.values.effects import Effect
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.keys import digest
from claimgraph_kernel.values.records import Claim

PLACE = "PLACE"
_IN_KEY, _IN_SUBGRAPH, _UNLISTED = f"{PLACE} key", f"{PLACE} subgraph", f"{PLACE} unlisted"
_STEP, _SUFFIX_CHARS, _MOST_CHARS = 3, 32, 1500


@frozen
class Places:
    """The keys, without case, and the subgraphs that some effects write to."""

    keys: tuple[str, ...] = ()
    subgraphs: tuple[str, ...] = ()

    def has(self, place: str) -> bool:
        """Whether a text without case is part of a key, or is a subgraph's name."""
        return place in self.subgraphs or any(place in key for key in self.keys)


def places_of(effects: Iterable[Effect]) -> Places:
    """Where these effects write."""
    keys, subgraphs = set[str](), set[str]()
    for effect in effects:
        if isinstance(after := effect.after, Claim):
            keys |= {after.subject, after.object}
            subgraphs.add(after.subgraph)
        else:
            keys.add(after.key)
    return Places(tuple(sorted(map(str.casefold, keys))), tuple(sorted(subgraphs)))


def places_to_list(effects: Iterable[Effect]) -> Places | None:
    """Where these effects write, or `None` if that would take too many index entries."""
    places = places_of(effects)
    return places if sum(map(len, places.keys)) <= _MOST_CHARS else None


def prefixes(places: Places | None) -> Iterator[str]:
    """The starts of a waiting plan's entries. Each goes on with its position in the queue."""
    if places is None:
        yield _UNLISTED
        return
    yield from map(_in_subgraph, places.subgraphs)
    for key in places.keys:
        for at in range(0, len(key), _STEP):
            # The characters that were stepped over follow, so that an entry alone shows a match.
            yield f"{_IN_KEY} {key[at : at + _SUFFIX_CHARS]} <{key[:at][1 - _STEP :]}"


def _in_subgraph(name: str) -> str:
    return f"{_IN_SUBGRAPH} {digest(name)}"


class Found(NamedTuple):
    """Positions in the queue, each an expiry, a time of change and a plan's id."""

    certain: set[str]
    possible: set[str]
    """Only the effects of these plans can tell."""


def waiting_at(place: str, now: Instant) -> Fetching[Found]:
    """The plans that wait for review and write at a place, which is given without case."""
    probe = place[-_SUFFIX_CHARS:]  # keys differ most at their ends
    starts = (f"{_IN_KEY} {probe[skipped:]}" for skipped in range(min(_STEP, len(probe) + 1)))
    in_subgraph, unlisted, *suffixes = yield from needs.scan(
        [
            layout.unended(_in_subgraph(place), now),
            layout.unended(_UNLISTED, now),
            *(Range(start, start + LAST_KEY) for start in starts),
        ]
    )
    found = Found(
        {entry.split(" ", 3)[3] for entry in in_subgraph},
        {entry.split(" ", 2)[2] for entry in unlisted},
    )
    in_key = found.certain if probe == place else found.possible
    for entry in chain(*suffixes):
        _, _, suffix, stepped_over, position = entry.split(" ", 4)
        if probe in stepped_over[1:] + suffix and position > f"{now}!":
            in_key.add(position)
    return found
