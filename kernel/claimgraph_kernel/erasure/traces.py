"""Telling whether a text gives away something that is erased."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from claimgraph_kernel.graph.records import Claim, Fact
from claimgraph_kernel.keys import claim_identity, fold

ERASED = "[erased]"
_SHORTEST_QUOTE = 8
_SHORTEST_NAME = 3
_LONGEST_PLAIN_WORD = 13
_PUNCTUATION = "\"'`.,;:!?()[]{}<>"
_TOKEN = re.compile(r"[\w-]+", re.ASCII)
_LETTERS = re.compile(r"[^\W\d_\u2e80-\ud7ff]+")  # Chinese, Japanese and Korean part a word too
_NAME_BREAK = re.compile(r"[-_\s]+")


def texts_in(value: Any) -> Iterator[str]:
    """Every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def field_names_in(value: Any) -> Iterator[str]:
    """The name of every member of every object in a JSON value."""
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list | tuple) else ():
        yield from field_names_in(item)


def rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    """A JSON value with each string and each member's name passed through `rewrite`."""
    if isinstance(value, dict):
        return {rewrite(name): rewritten(item, rewrite) for name, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value


def authored_texts(fact: Fact) -> Iterator[str]:
    """What people wrote in a fact, as against its keys and our own words."""
    record = fact.record
    evidence = list(record.evidence)
    if isinstance(record, Claim):
        yield from texts_in([record.description, record.value, record.source])
        if record.ending:
            yield from texts_in(record.ending.reason)
            evidence += record.ending.evidence
    else:
        yield from texts_in(record.reason)
    yield from texts_in([record.properties, [[e.source_ref, e.metadata] for e in evidence]])


class Keys:
    """Finds keys where they stand whole: `service:b` is not in `service:b2`."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.keys = sorted(keys, key=len, reverse=True)
        options = "|".join(map(re.escape, self.keys))
        self._pattern = re.compile(rf"(?<![\w-])(?:{options})(?![\w-]|[./][\w-])", re.IGNORECASE)

    def are_in(self, text: str) -> bool:
        return (
            self._pattern.search(text) is not None or self._pattern.search(fold(text)) is not None
        )

    def cover(self, claim_key: str) -> bool:
        """Whether this is one of the keys, or the key of a claim on one of them."""
        subject, _, suffix = claim_identity(claim_key) or ("", "", "")
        target = suffix.rpartition(":")[0]
        return not {claim_key, subject, target, target.rpartition("@")[0]}.isdisjoint(self.keys)

    def struck_from(self, text: str) -> str:
        struck = self._pattern.sub(ERASED, text)
        return ERASED if self.are_in(struck) else struck


class Names:
    """Finds the names in entity keys: `pat-lee` is in `fix:pat-lee:7` and in "Pat Lee"."""

    def __init__(self, keys: Iterable[str]) -> None:
        names = (key.partition(":")[2] or key for key in keys if not claim_identity(key))
        spelt = [_NAME_BREAK.split(name.strip("-_")) for name in names if name.strip("-_")]
        self.hints = {max(words, key=len) for words in spelt}
        """A text that has a name has one of these, once it is folded."""
        options = "|".join(_NAME_BREAK.pattern.join(map(re.escape, words)) for words in spelt)
        self._pattern = re.compile(rf"(?<![a-z0-9])(?:{options})(?![a-z0-9])", re.IGNORECASE)

    def are_in(self, text: str) -> bool:
        return bool(self.hints and self._pattern.search(fold(text)))

    def are_held_by(self, fact: Fact) -> bool:
        it = fact.record
        keys = (it.subject, it.object, it.environment) if isinstance(it, Claim) else (it.key,)
        fields = field_names_in([it.properties, [item.metadata for item in it.evidence]])
        return any(map(self.are_in, (*texts_in(keys), *authored_texts(fact), *fields)))

    def struck_from(self, text: str) -> str:
        """A name of a letter or two stays, since it is as likely to be something else."""
        return self._pattern.sub(lambda m: ERASED if len(m[0]) >= _SHORTEST_NAME else m[0], text)


class Quotes:
    """Finds erased texts, and those of their words that look like secrets rather than language."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = set(texts)
        long = {
            word for text in self.texts for word in _words(text) if len(word) >= _SHORTEST_QUOTE
        }
        self._odd = {word.lower() for word in long if _is_odd(word)}
        self._plain = {word.lower(): word for word in sorted(long) if not _is_odd(word)}
        self._by_first_word: dict[str, list[str]] = {}
        for text in self.texts:
            if len(text) >= _SHORTEST_QUOTE and (words := _words(text)):
                self._by_first_word.setdefault(words[0].lower(), []).append(text)

    def found_in(self, text: str) -> set[str]:
        """In any case, and as this text spells them."""
        # A secret is often pasted with no space around it: in a URL, in JSON or in Chinese.
        words = {*_words(text), *_TOKEN.findall(text)}
        found = {word for word in words if word.lower() in self._odd and _is_odd(word)}
        lowered = text.lower()
        for start in self._by_first_word.keys() & map(str.lower, words):
            for whole in self._by_first_word[start]:
                if whole in text:
                    found.add(whole)
                if (at := lowered.find(whole.lower())) >= 0:
                    found.add(text[at : at + len(whole)] if len(lowered) == len(text) else whole)
        return found | ({text} & self.texts)

    def plain_words_in(self, text: str) -> set[str]:
        """Those that may be a password, and may as well be language."""
        return {self._plain[w] for w in _LETTERS.findall(text.lower()) if w in self._plain}

    def struck_from(self, text: str, words: Collection[str]) -> str:
        """The text, less these of its plain words."""
        return _LETTERS.sub(
            lambda m: ERASED if self._plain.get(m[0].lower()) in words else m[0], text
        )


def _words(text: str) -> list[str]:
    return [word.strip(_PUNCTUATION) for word in text.replace("=", " ").split()]


def _is_odd(word: str) -> bool:
    return not (word.isalpha() and word[1:].islower() and len(word) <= _LONGEST_PLAIN_WORD)
