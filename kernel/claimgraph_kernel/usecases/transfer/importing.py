"""Reading an export back. Records keep their bytes, and what derives from facts is made again."""

from base64 import b64decode
from collections.abc import Iterable, Mapping
from hashlib import sha256
from itertools import chain
from typing import Any

from attrs import asdict, evolve

from claimgraph_kernel.state.context import Role
from claimgraph_kernel.state.streaming import LAST_KEY
from claimgraph_kernel.state.transaction import HEAD, PotTransaction
from claimgraph_kernel.storage import layout, needs
from claimgraph_kernel.storage.changes import Changes
from claimgraph_kernel.storage.facts import Attribution, each_fact_page, file_facts, retire
from claimgraph_kernel.storage.needs import Fetching, Range
from claimgraph_kernel.storage.terms import fact_terms
from claimgraph_kernel.usecases.audit.rows import is_of_a_fact
from claimgraph_kernel.usecases.erasure.reset import RESETS
from claimgraph_kernel.usecases.transfer.exporting import EXPORT_VERSION, MAGIC, line_of
from claimgraph_kernel.usecases.transfer.records import DamagedError, facts_among
from claimgraph_kernel.values.codec import decode
from claimgraph_kernel.values.errors import StoreError, UsageError
from claimgraph_kernel.values.records import Fact

_MAX_KEY_BYTES = 1500
_PAGE_LINES, _PAGE_BYTES = 2000, 4 << 20
_FIELDS = (MAGIC, "store_format", "record", "text", "base64", "index", "sha256")


def is_blank(tx: PotTransaction, _: None) -> Fetching[bool]:
    """Whether the pot holds nothing that an import could overwrite. Rejected attempts stay."""
    tx.context.principal.require(Role.ADMIN, "import into a pot")
    everything, attempts = Range("", LAST_KEY, 4), needs.under("attempt")
    records = everything._replace(table="records")
    found = yield from needs.scan(
        [everything, records._replace(stop=attempts.start), records._replace(start=attempts.stop)]
    )
    if blank := all(key in (HEAD, RESETS, layout.VECTORS) for keys in found for key in keys):
        tx.admit(Role.ADMIN, "import into a pot")
        if RESETS in chain(*found):  # the file's history replaces the pot's
            tx.changes.records[RESETS] = None
    return blank


def not_empty(pot: str) -> UsageError:
    """The error for an import into a pot that holds other data."""
    return UsageError(
        f"pot {pot!r} holds other data, and an import never overwrites any; import into a new pot "
        "(`claimgraph pot create NAME`, then `--pot NAME`)",
        "pot_not_empty",
    )


class ExportReader:
    """Takes the lines of an export one by one, and gives them back a page at a time."""

    def __init__(self, header: dict[str, Any]) -> None:
        for name, known in ((MAGIC, EXPORT_VERSION), ("store_format", layout.FORMAT_VERSION)):
            if type(version := header.get(name)) is not int or version < 1:
                raise DamagedError(f"{name} is not a version")
            if version > known:
                raise UsageError(
                    f"the file has {name} {version}, and this claimgraph reads up to {known}; "
                    "upgrade claimgraph",
                    "export_too_new",
                )
        self.is_outdated: bool = header["store_format"] < layout.FORMAT_VERSION
        self.checksum: str | None = None
        """Set once the closing line has been read, and found right."""
        self._sum = sha256(_canonical(header))
        self._last = (0, "")
        self._page, self._size = Changes(), 0

    def take(self, line: object) -> Changes | None:
        """Read one line. Returns a page when one is full, and at the closing line."""
        if self.checksum:
            raise DamagedError("something follows the closing checksum")
        try:
            return self._take(line)
        except (TypeError, ValueError) as cause:
            raise DamagedError(f"the line cannot be read: {cause}") from None

    def _take(self, line: object) -> Changes | None:
        data: bytes | None
        match line:
            case {"sha256": closing, **rest} if not rest:
                if closing != self._sum.hexdigest():
                    raise DamagedError("the checksum does not match, so the file was changed")
                self.checksum = closing
                return self._page
            case {"record": str(key), "text": str(text), **rest} if not rest:
                place, data = (0, key), text.encode()
            case {"record": str(key), "base64": str(coded), **rest} if not rest:
                place, data = (0, key), b64decode(coded, validate=True)
            case {"index": str(key), **rest} if not (rest or is_of_a_fact(key)):
                place, data = (1, key), None
            case _:
                raise DamagedError("this is not a line of an export")
        if data is not None and key.startswith(layout.VECTOR):
            raise DamagedError("an export holds no vectors")
        if place < self._last:
            raise DamagedError("the line is out of order")
        self._sum.update(_canonical(line))
        done, page = None, self._page
        is_full = self._size > _PAGE_BYTES or len(page.records) + len(page.index) >= _PAGE_LINES
        if is_full and place != self._last:
            done, self._page, self._size = page, (page := Changes()), 0
        self._last = place
        if data is None:
            page.index[key] = True
        else:
            page.records[key] = (page.records.get(key) or b"") + data
            self._size += len(data)
        return done


def _canonical(line: Any) -> bytes:
    return line_of({name: line[name] for name in _FIELDS if name in line})


def completed(page: Changes) -> Fetching[Changes]:
    """A page with the rows and terms of its facts. The pages before it must have been written."""
    stored = {key: data for key, data in page.records.items() if data and key.startswith("fact ")}
    facts = {fact.number: fact for fact in facts_among(page.records)}
    successors = {f.previous: f.number for f in facts.values() if f.previous is not None}

    def retire_all(replaced: Iterable[Fact]) -> None:
        for fact in replaced:
            retire(page, fact, successors[fact.number])

    for fact in facts.values():
        try:
            file_facts(page, [fact])
        except (LookupError, TypeError, ValueError, AttributeError) as cause:
            raise DamagedError(f"fact {fact.number} cannot be read: {cause!r}") from None
    retire_all(facts[number] for number in successors if number in facts)
    yield from each_fact_page((number for number in successors if number not in facts), retire_all)
    page.records.update(stored)
    yield from _list_attributed(page, facts)
    _check_keys([*page.records, *page.index])
    return page


def _list_attributed(page: Changes, in_page: Mapping[int, Fact]) -> Fetching[None]:
    """File the claims of format 1 by their attributions, which a file has after all its facts."""
    records = {k: data for k, data in page.records.items() if data and k.startswith("standing ")}
    try:
        found = {layout.number_in(key): decode(data, Attribution) for key, data in records.items()}
    except (StoreError, ValueError):
        raise DamagedError("a record of a claim's standing cannot be read") from None
    derived: dict[int, tuple[list[str], str | None]] = {}
    bare: dict[int, list[str]] = {}

    def attribute(facts: Iterable[Fact]) -> None:
        for fact in facts:
            if fact.claim:
                whole = evolve(fact, claim=evolve(fact.claim, **asdict(found[fact.number])))
                derived[fact.number] = layout.current_entries(whole), fact_terms(whole)
                unstated = evolve(fact.claim, standing="unconfirmed", stated_by=None)
                bare[fact.number] = layout.current_entries(evolve(fact, claim=unstated))

    attribute(in_page[number] for number in found if number in in_page)
    yield from each_fact_page((number for number in found if number not in in_page), attribute)
    stored = yield from needs.scan([Range(own[0], f"{own[0]} ") for own, _ in derived.values()])
    for (number, (entries, terms)), was_current in zip(derived.items(), stored, strict=True):
        if page.index.get(entries[0], bool(was_current)):
            page.reindex(bare[number], entries)
            page.texts[number] = terms


def _check_keys(keys: Iterable[str]) -> None:
    for key in keys:
        if "\x00" in key or (len(key) * 4 > _MAX_KEY_BYTES and len(key.encode()) > _MAX_KEY_BYTES):
            raise DamagedError(f"no store can hold the key {key[:80]!r}")
