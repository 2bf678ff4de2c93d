"""Comparing the index with what it derives from, in constant memory.

Each expected row adds its hash to one of a fixed number of sums, and each stored row takes its
own away. Only where a sum is not zero are the rows themselves kept, on a second pass.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from zlib import crc32

from claimgraph_kernel.journal.digests import ERASED
from claimgraph_kernel.plans import listings, plan
from claimgraph_kernel.quality import dismissals
from claimgraph_kernel.quality.upkeep import listed_in
from claimgraph_kernel.storage import layout, markers
from claimgraph_kernel.usecases.inbox import items
from claimgraph_kernel.values.codec import decode

FACT_ANCHORS = frozenset(
    {
        "ALL",
        "ID",
        layout.NAME,
        "ROOT",
        layout.BASE,
        layout.CITES,
        markers.DOUBTED,
        markers.FLAGGED,
        markers.LAPSING,
    }
)
"""The fixed prefixes whose rows derive from one fact, as rows that start with a key do."""
TERMS = "TERMS"
"""The prefix of a pseudo-row, `TERMS <sum of hashes> <fact>`, for a fact's search terms."""
LISTINGS: Mapping[str, Callable[[bytes], list[str]]] = {
    "plan": lambda data: plan.index_entries(decode(data, plan.Plan)),
    "marked": listed_in,
    dismissals.RECORDS: lambda data: [
        dismissals.index_entry(decode(data, dismissals.StoredDismissal).marker)
    ],
    items.RECORDS: lambda data: items.index_entries(decode(data, items.StoredItem)),
}
"""The kinds of record that have rows of their own."""
JOURNAL_ANCHORS = frozenset({"COMMITS", "MUTATION", ERASED})
UNCHAINED_ANCHORS = frozenset(
    {plan.BY_TIME, plan.BY_SIGNATURE, "STATUS", "INBOX", dismissals.DISMISSED, *listings.ANCHORS}
)
_SCOPE_ANCHORS = frozenset({markers.TWINS, markers.LAPSED, markers.RIVALS, markers.ORPHAN})
_OTHER_ANCHORS = JOURNAL_ANCHORS | UNCHAINED_ANCHORS | _SCOPE_ANCHORS
_SUMS = 4096


def is_of_a_fact(row: str) -> bool:
    """Whether an index row derives from one fact alone."""
    return not "A" <= row < "[" or layout.anchor_of(row) in FACT_ANCHORS


def is_audited(row: str) -> bool:
    """Whether the audit can derive this row, and so check it."""
    return is_of_a_fact(row) or layout.anchor_of(row) in _OTHER_ANCHORS


def last_number(row: str) -> int | None:
    """The fact number or sequence that a row ends in, if any."""
    try:
        return abs(layout.number_in(row))
    except ValueError:
        return None


class Balance:
    """The expected index rows minus the stored ones, as sums of hashes in a fixed set of buckets.

    Rows go in buckets by fact number. The buckets in `kept` also keep the rows themselves.
    """

    def __init__(self, facts: int, kept: Collection[int] = ()) -> None:
        self._facts = facts
        self._kept = kept
        self._sums = [0] * (2 * _SUMS)
        self.rows = Counter[str]()
        """The surplus of each row in a kept bucket."""

    def add(self, rows: Iterable[str], sign: int, number: int | None = None) -> None:
        """Add (`sign` 1) or subtract (-1) rows. `number` is that of their fact, if any."""
        if number is None or number >= self._facts:
            for row in set(rows):  # a record may list a row twice, and a store holds it once
                self._add(_SUMS + crc32(row.encode()) % _SUMS, [row], sign)
        else:
            self._add(number * _SUMS // self._facts, rows, sign)

    def subtract_stored(self, rows: Iterable[str]) -> None:
        """Subtract rows that the store has, other than those which the audit cannot derive."""
        buckets, facts = defaultdict[int, list[str]](list), self._facts
        for row in rows:
            number = last_number(row) if is_of_a_fact(row) else None
            if number is not None and number < facts:
                buckets[number * _SUMS // facts].append(row)
            elif is_audited(row):
                self.add([row], -1)
        for position, own in buckets.items():
            self._add(position, own, -1)

    def _add(self, position: int, rows: Iterable[str], sign: int) -> None:
        distinct = set(rows)
        self._sums[position] += sign * sum(map(hash, distinct))
        if position in self._kept:
            self.rows.update(dict.fromkeys(distinct, sign))

    def uneven(self) -> list[int]:
        """The buckets in which the expected and the stored rows differ."""
        return [position for position, total in enumerate(self._sums) if total]

    def differs_only_for_facts(self) -> bool:
        """Whether every wrong row belongs to a fact. An import derives those rows anew."""
        return not any(self._sums[_SUMS:])
