"""The search terms of a fact. Stores index them as they are, so every store matches alike.

Most words are bare. Those of an entity's names and headline are marked, so that a search can tell
where a word stands. Tags let one search ask for words and structure together.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, groupby, pairwise
from typing import NamedTuple
from zlib import crc32

from anyascii import anyascii
from Stemmer import Stemmer

from claimgraph_kernel.values.keys import entity_key
from claimgraph_kernel.values.paths import fixed_steps, path_steps, stated_path
from claimgraph_kernel.values.records import Claim, Entity, Fact
from claimgraph_kernel.values.vocabulary import RESERVED_PROPERTIES, STATE

NAME_MARK = "_"
"""On the words of an entity's names."""
TITLE_MARK = "t_"
"""On the words of its names and of its headline."""
PEER_MARKS = {"Preference": "r_", "Policy": "r_", "Decision": "r_", "BugPattern": "b_"}
"""Also on the titles of these types. A new one is compared with those that share its mark, and a
write waits for that. To ask for a word and a type's tag together would grow with the pot."""
CODE_PREFIX = "code:"
NAMES = ("name", "display_name", "title")
HEADLINES = ("summary", "symptom_signature", "prescription")
PROSE = (
    "description",
    "rationale",
    "root_cause",
    "fix_steps",
    "reproduction_steps",
    "alternatives_rejected",
    "notes",
)
_UNSEARCHED = RESERVED_PROPERTIES | {STATE, "occurred_at"}
_VALUE_PREFIX = "observation:"
"""Such an entity's `value` is searched through its claims, for as long as they hold."""
_SHORT_CHARS = 200
_MAX_TERM_CHARS = 60
_LANGUAGES = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}
"""Whose stemmer serves each script."""
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul do not part words with spaces.
_UNSPACED = (
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]+)"
)
"""This is slow to compile, and only text beyond ASCII needs it."""
_ASCII_WORD = re.compile("[a-z0-9]+")
_ID_PART = "[a-z]{0,30}[0-9][a-z0-9]{0,29}"
_PLAIN_ID = re.compile(f"{_ID_PART}(?:-{_ID_PART})*")
"""Words that are their own terms, since one with a digit has no stem."""
# The breve of a Cyrillic short i stays, since Russian endings turn on it.
_ACCENTS = re.compile("(?!(?<=\u0438)\u0306)[\u0300-\u036f]")
_LATIN = re.compile("[\u00df-\u00f6\u00f8-\u024f\u1e00-\u1eff]+")
_SIGNED_LETTER = re.compile(r"(?<![a-z0-9])([a-z])(\+\+|#)(?![a-z])")
"""Such as `C++` and `F#`, which become `cpp` and `fsharp`."""
_SIGNS = {"++": "pp ", "#": "sharp "}
CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_CODE_KEY = re.compile(f"{CODE_PREFIX}(?:((?:service:|repo:)?[^:]+):)?([^:]*)")


class Fields(NamedTuple):
    """The searched text of an entity, by how much it tells of what the entity is."""

    names: str
    headline: str
    body: str


def fields_of(entity: Entity) -> Fields:
    names, headline, body = entity.key.partition(":")[2] or entity.key, "", ""
    for name, value in entity.properties.items():
        text = value if isinstance(value, str) else None
        if name in NAMES or (name == "labels" and entity.base):
            names += f" {text or text_in(value)}"
        elif name in HEADLINES:
            if (text := text or text_in(value)) not in headline:
                headline += f" {text}"
        elif name in PROSE:
            body += f" {text or text_in(value)}"
        elif not (
            name in _UNSEARCHED or (name == "value" and entity.key.startswith(_VALUE_PREFIX))
        ):
            for part in _values_in(value):
                if isinstance(part, str) and len(part) <= _SHORT_CHARS:
                    body += f" {part}"
    return Fields(names, headline, body)


def claim_text(claim: Claim) -> str:
    text = claim.description or ""
    return text if claim.value is None else f"{text} {text_in(claim.value)}"


def text_in(value: object) -> str:
    """All that a JSON value holds, less the names of its fields."""
    return " ".join(map(str, _values_in(value)))


def fact_terms(fact: Fact) -> str | None:
    """Each term once, with spaces between."""
    if fact.claim:
        return _claim_terms(fact.claim)
    return _entity_terms(fact.entity) if fact.entity and not fact.entity.withdrawn else None


def _claim_terms(claim: Claim) -> str:
    terms = [kind_tag(claim.predicate), _distinct_terms(claim_text(claim))]
    if claim.environment:
        terms.append(tag("environment", claim.environment))
    if claim.is_confirmed:
        terms.append(confirmed_tag(claim.subject.partition(":")[0]))
    terms += [tag("source", ref) for ref in cited(claim)]
    if claim.properties and (pattern := stated_path(claim)):
        *folders, fixed = fixed_steps(entity_key(pattern))
        terms += [tag("for", fixed), *(tag("in", folder) for folder in folders)]
    return " ".join(dict.fromkeys(filter(None, terms)))


@lru_cache(maxsize=1)  # the claims of an event all have its description
def _distinct_terms(text: str) -> str:
    return " ".join(dict.fromkeys(terms_in(text)))


def _entity_terms(entity: Entity) -> str:
    key, (names, headline, body) = entity.key, fields_of(entity)
    named = dict.fromkeys(["", *terms_in(names)])  # so that a join puts a mark before each term
    titled = dict.fromkeys([*named, *terms_in(headline)]) if headline else named
    terms = kind_tag(entity.type) + f" {NAME_MARK}".join(named) + f" {TITLE_MARK}".join(titled)
    if body and (bare := _distinct_terms(body)):
        terms += f" {bare}"
    if mark := PEER_MARKS.get(entity.type):
        terms += f" {mark}".join(titled)
    if key.startswith(CODE_PREFIX):
        *folders, path = path_steps(code_place(key)[1])
        tags = tag("at", path), *(tag("under", folder) for folder in folders)
        return " ".join([terms, *dict.fromkeys(tags)])
    return terms


def cited(claim: Claim) -> tuple[str, ...]:
    """The sources that a claim names. One that names none shows its own key instead."""
    return claim.source_refs if claim.evidence or claim.source else ()


def tag(kind: str, text: str) -> str:
    """A term that is no word. Two texts may share one, so a reader checks what it finds."""
    return f"__{kind[0]}{crc32(text.encode()):x}"


@lru_cache(maxsize=1024)
def kind_tag(name: str) -> str:
    """The tag of a predicate or an entity type."""
    return tag("kind", name)


@lru_cache(maxsize=1024)
def confirmed_tag(prefix: str) -> str:
    """The tag of a confirmed claim whose subject's key has this prefix."""
    return tag("confirmed", prefix)


def code_place(key: str) -> tuple[str | None, str]:
    """The repository or service, and the path, of `code:[<container>:]<path>[:<symbol>]`."""
    match = _CODE_KEY.match(key)
    assert match is not None
    return match[1], match[2]


def words(text: str) -> list[str]:
    """Runs of letters, digits and marks, without case or accents."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = _LATIN.sub(lambda run: anyascii(run[0]), unicodedata.normalize("NFKC", bare))
    text = text.lower()
    if "+" in text or "#" in text:
        text = _SIGNED_LETTER.sub(lambda found: found[1] + _SIGNS[found[2]], text)
    if text.isascii():
        return _ASCII_WORD.findall(text)
    spaced = re.sub(_UNSPACED, r" \1 ", text)
    runs = groupby(spaced, lambda c: unicodedata.category(c)[0] in "LNM")
    return ["".join(run) for is_word, run in runs if is_word]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(_UNSPACED, word) is not None


def word_forms(word: str) -> tuple[str, ...]:
    """A word and its stem, or the characters and character pairs of an unspaced run."""
    if is_unspaced(word):
        return (*word, *map("".join, pairwise(word)))
    word = word[:_MAX_TERM_CHARS]
    stem: str = word
    if not word.isascii():
        if language := _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0]):
            stem = _stemmer(language).stemWord(word)[:_MAX_TERM_CHARS] or word
    elif word.isalpha():
        stem = _stemmer("english").stemWord(word)
    return (word,) if stem == word else (word, stem)


@cache
def _stemmer(language: str) -> Stemmer:
    return Stemmer(language, 0)  # with no cache, a call is one step that no thread can come into


def terms_in(text: str) -> list[str]:
    """The terms of a text, each as often as it comes."""
    terms: list[str] = []
    for token in text.split():
        terms += _token_terms(token)
    return terms


@lru_cache(maxsize=1 << 14)
def _token_terms(token: str) -> tuple[str, ...]:
    if _PLAIN_ID.fullmatch(token):  # as most are that miss the cache
        return tuple(token.split("-"))
    if not token.islower() and (humps := CAMEL_HUMP.sub(" ", token)) != token:
        token = f"{token} {humps}"
    return tuple(chain.from_iterable(map(word_forms, words(token))))


def _values_in(value: object) -> Iterator[object]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _values_in(part)
    elif value is not None:
        yield value
