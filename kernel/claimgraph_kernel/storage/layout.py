"""The keys of facts, and of the index entries that lead to them.

Facts are appended under rising numbers, and everything else about the graph derives from them. An
index entry is words separated by spaces, and the last word is the number of a fact. The first word
is its anchor: an entity's handle, or a word in capitals, which no handle can be.

Most functions here return a prefix. To scan under it finds the facts that it "leads to".
"""

from base64 import b64encode
from functools import lru_cache

from claimgraph_kernel.storage.markers import marker_entries
from claimgraph_kernel.storage.needs import Range
from claimgraph_kernel.values.keys import digest, fold
from claimgraph_kernel.values.records import Claim, Entity, Fact
from claimgraph_kernel.values.vocabulary import TRUTH_CLASSES

FORMAT_VERSION = 2
BASE = "BASE"
"""Leads to the base's facts. It is followed by `intact` or `shadowed`, then `entity` or `claim`."""
CITES = "CITES"
NAME = "NAME"
VECTORS, VECTOR = "vectors", "vector"
"""The record of a pot that has vectors, and the first word of the records that hold them."""
_PLAIN_HANDLE_CHARS, _HANDLE_DIGITS, _KEPT_CHARS = 28, 24, 3


def ordinal(number: int) -> str:
    """A number as ten hex digits, so that text order is numeric order."""
    return f"{number:010x}"


def number_in(entry: str) -> int:
    """The number at the end of an entry."""
    return int(entry[-10:], 16)


def anchor_of(entry: str) -> str:
    """The first word of an entry."""
    return entry.partition(" ")[0]


def fact_key(number: int) -> str:
    """The key of a fact's record."""
    return f"fact {number:010x}"


def standing_key(number: int) -> str:
    """The key of the record that the upgrade from format 1 adds beside a claim's fact."""
    return f"standing {number:010x}"


def handle(key: str) -> str:
    """An entity's key as the index has it. Each claim repeats it, so a long one is hashed."""
    return key if len(key) <= _PLAIN_HANDLE_CHARS else _long_handle(key)


@lru_cache(maxsize=4096)
def _long_handle(key: str) -> str:
    return hashed_handle(key, digest(key, _HANDLE_DIGITS))


def hashed_handle(key: str, hex_digest: str) -> str:
    """The start of the key, then a capital, which no key has, and 96 bits of its digest."""
    hashed = b64encode(bytes.fromhex(hex_digest[:_HANDLE_DIGITS])).decode()
    return f"{key[:_KEPT_CHARS]}H{hashed}"


def with_key_prefix(prefix: str, limit: int | None = None) -> tuple[Range, Range]:
    """The entries of the entities whose keys have this prefix.

    A hashed handle keeps only the start of its key, so the second range also has other entities.
    """
    start = f"{prefix}:"[:_KEPT_CHARS]
    return Range(f"{prefix}:", f"{prefix};", limit), Range(f"{start}H", f"{start}I", limit)


def entity_named(key: str) -> str:
    """Leads to the entity, and to each one that was merged straight into it."""
    return f"{handle(key)} is"


def entity_with_id(entity_id: str) -> str:
    """Leads to the entity with this id."""
    return f"ID {entity_id}"


def every_entity() -> Range:
    """The range that leads to the current version of every entity."""
    return Range(entity_with_id("0"), entity_with_id("g"))


def children_of(key: str | None) -> str:
    """Leads to an entity's children, or for `None` to those of the root."""
    return f"{handle(key) if key else 'ROOT'} child"


def entities_called(name: str) -> str:
    """Leads, by type, to the unmerged entities with this display name."""
    return f"{NAME} {digest(' '.join(fold(name).replace('_', ' ').split()), 20)}"


def display_name(entity: Entity) -> str | None:
    """The name that an entity is shown under, and that duplicates are found by."""
    return entity.text("name", "display_name", "title", "summary")


# In an entry, each of the next prefixes is followed by the end of the interval. A range that starts
# at an instant therefore skips everything that ended before it, however long the history.


def unended(prefix: str, at: str, limit: int | None = None) -> Range:
    """The entries under a prefix that go on with an end, such as an interval's, after `at`."""
    return Range(f"{prefix} {at}!", f"{prefix}!", limit)


def same_claim(subject: str, predicate: str, suffix: str) -> str:
    """Leads to the intervals of one claim."""
    return f"{handle(subject)} key {predicate} {digest(suffix, 20)}"


def same_relation(subject: str, predicate: str, target: str, environment: str | None) -> str:
    """Leads to the intervals of one relation, from every source, by end and then by strength."""
    scope = digest(environment, 20) if environment else "-"
    return f"{any_environment(subject, predicate, target)} {scope}"


def reviewed_endings(relation: str) -> str:
    """Given a `same_relation` prefix, leads to its intervals that a review ended, by that time."""
    return relation.replace(" to ", " ended ", 1)


def lane(key: str, direction: str, predicate: str) -> str:
    """Leads to an entity's claims of one predicate, `out` or `in`, by end and then by start."""
    return f"{handle(key)} {direction} {predicate}"


def predicate_lane(predicate: str) -> str:
    """Like `lane`, over the whole pot."""
    return f"ALL by {predicate}"


def unconfirmed_lane(predicate: str) -> str:
    """Leads to a predicate's unconfirmed claims over the whole pot, by end."""
    return f"ALL unconfirmed {predicate}"


def any_environment(subject: str, predicate: str, target: str) -> str:
    """The start of `same_relation`, which covers all of its environments."""
    return f"{handle(subject)} to {predicate} {handle(target)}"


def lanes(key: str, direction: str) -> str:
    """The start of `lane`, which covers all predicates."""
    return f"{handle(key)} {direction}"


def citing(repo: str) -> str:
    """Leads to the claims that have a pin in a repository."""
    return f"{CITES} {digest(repo, 20)}"


def log_of(key: str) -> str:
    """Leads to every fact that was ever written about an entity or a claim on it."""
    return f"{handle(key)} log"


def retired_under(anchor: str) -> str:
    """Leads, by the number of the fact that replaced it, to each version that is not current."""
    return f"{anchor} past"


def current_entries(fact: Fact) -> list[str]:
    """The entries that a fact has until it is replaced."""
    number = ordinal(fact.number)
    record = fact.record
    if isinstance(record, Claim):
        return _claim_entries(record, number) + marker_entries(fact)
    entries = [f"{entity_named(record.key)} {number}"]
    if record.withdrawn:
        return entries
    entries.append(f"{entity_with_id(record.id)} {number}")
    entries.append(f"{children_of(record.parent)} {number}")
    if record.base:
        entries.append(f"{BASE} {'shadowed' if record.base.shadowed else 'intact'} entity {number}")
    if winner := record.merged_into:
        entries.append(f"{entity_named(winner)} {number}")
    elif name := display_name(record):
        entries.append(f"{entities_called(name)} {record.type} {number}")
    return entries


def _claim_entries(claim: Claim, number: str) -> list[str]:
    subject, predicate, target, end = claim.subject, claim.predicate, claim.object, claim.end
    by_end, by_interval = f"{end} {number}", f"{end} {claim.valid_from} {number}"
    relation = same_relation(subject, predicate, target, claim.environment)
    entries = [
        f"{same_claim(subject, predicate, claim.suffix)} {by_end}",
        f"{relation} {end} {_strength(claim)} {claim.valid_from} {number}",
        f"{lane(subject, 'out', predicate)} {by_interval}",
        f"{lane(target, 'in', predicate)} {by_interval}",
        f"{predicate_lane(predicate)} {by_interval}",
    ]
    # A claim of format 1 gets this entry with its attribution, which gives it an author.
    if claim.stated_by and not claim.is_confirmed and claim.valid_from < end:
        entries.append(f"{unconfirmed_lane(predicate)} {by_end}")
    if claim.base:
        entries.append(f"{BASE} {claim.base} claim {number}")
    for repo in {item.pin.repo: None for item in claim.evidence if item.pin}:
        entries.append(f"{citing(repo)} {by_end}")
    if claim.reviewed_end:
        entries.append(f"{reviewed_endings(relation)} {claim.reviewed_end} {number}")
    return entries


def _strength(claim: Claim) -> str:
    """Six digits that sort as reads rank a relation's claims: by standing, and then by score."""
    score = TRUTH_CLASSES[claim.truth].score * claim.confidence
    return f"{claim.is_confirmed:d}{round(score * 10_000):05d}"


def anchors_of(fact: Fact) -> list[str]:
    """The distinct anchors of a fact's current entries."""
    return list(dict.fromkeys(map(anchor_of, current_entries(fact))))


def lasting_entries(fact: Fact) -> list[str]:
    """The entries that a fact keeps for good."""
    number, record = ordinal(fact.number), fact.record
    if isinstance(record, Claim):
        return [f"{log_of(record.subject)} {number}", f"{log_of(record.object)} {number}"]
    return [f"{log_of(record.key)} {number}"]


def retired_entries(fact: Fact, replaced_by: int) -> list[str]:
    """The entries that take the place of `current_entries` once a fact is replaced."""
    numbers = f"{ordinal(replaced_by)} {ordinal(fact.number)}"
    return [f"{retired_under(anchor)} {numbers}" for anchor in anchors_of(fact)]
