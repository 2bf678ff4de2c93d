"""What a pot remembers of an erased key: a salted hash, which can only confirm a guess."""

from collections.abc import Iterable

from claimgraph_kernel.keys import claim_identity, digest_of_parts
from claimgraph_kernel.ledger import Ledger
from claimgraph_kernel.storage import needs
from claimgraph_kernel.storage.needs import Reading

_SALT = "erased salt"


def note_erased(ledger: Ledger, keys: Iterable[str]) -> Reading[None]:
    salt = (yield from needs.get([_SALT])).get(_SALT) or ledger.context.fresh(_SALT).encode()
    ledger.changes.records.update({_SALT: salt} | {_record(salt, key): b"" for key in keys})


def erased_among(keys: Iterable[str]) -> Reading[set[str]]:
    if not (salt := (yield from needs.get([_SALT])).get(_SALT)):
        return set()
    records = {_record(salt, key): key for key in keys}
    return {records[record] for record in (yield from needs.get(records))}


def _record(salt: bytes, key: str) -> str:
    return f"erased {digest_of_parts(salt.hex(), claim_identity(key) or key, length=32)}"
