"""Entities, relations and counts in words."""

import re
from collections.abc import Mapping

from claimgraph_kernel.values.vocabulary import ORIGINAL_RELATION

GENERIC = "RELATED_TO"
"""The predicate of a relation that the ontology lacks, whose own name is kept as a property."""

_MINTED = re.compile(r"[0-9a-f]{12}|:(\w+-){5}")


def counted(number: int, one: str, many: str | None = None) -> str:
    """A number with its noun, as in "1 plan" and "1,200 plans". `many` is an irregular plural."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def name_of(key: str, properties: Mapping[str, object]) -> str | None:
    """What to call an entity in place of its key. Its summary will do for a hash or a long slug."""
    fallback = ("summary", "value") if _MINTED.search(key) else ()
    texts = map(properties.get, ("name", "display_name", "title", *fallback))
    return next((text for text in texts if isinstance(text, str) and text.strip()), None)


def relation_name(predicate: str, properties: Mapping[str, object] | None = None) -> str:
    """`OWNED_BY` is "owned by", as is a generic claim whose properties name it `ownedBy`."""
    own = properties.get(ORIGINAL_RELATION) if properties and predicate == GENERIC else None
    name = own if isinstance(own, str) and own.strip("_ ") else predicate
    if ":" in name:  # an IRI, or one with a prefix
        name = re.split("[:/#]", name)[-1] or name
    return " ".join(re.sub("(?<=[a-z])(?=[A-Z])|_", " ", name).lower().split()) or name
