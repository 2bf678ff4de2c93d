"""How rare each word of a query is, from a bounded look at the text index."""

from collections.abc import Collection, Mapping, Sequence
from math import log, sqrt

from attrs import frozen

from claimgraph_kernel.storage import needs
from claimgraph_kernel.storage.needs import Fetching, Match
from claimgraph_kernel.storage.terms import PEER_MARKS, TITLE_MARK, is_unspaced, kind_tag
from claimgraph_kernel.usecases.recall.query import Query, is_everyday, is_stop

SATURATION = 1.2
"""BM25's `k1`: how soon more of one word stops counting."""
_NEWEST, _OLDER = 48, 16
"""The sizes of the two samples of a word's postings."""
_TITLES = 64
"""The size of the one sample of the titles that hold a word."""
_FEW_PHRASES, _SENTENCE_PHRASES = 4, 12
_SHORTEST_PART, _LONGEST_PART = 4, 12
_EVERYDAY_SHARE = 0.25
"""An everyday word weighs as if at least this share of the texts held it."""


@frozen
class Word:
    stem: str
    loose: tuple[str, ...]
    """The terms that match it in part: `mongo*` for `mongo`, and `time` for `timezone`."""
    weight: float
    """Its inverse document frequency, raised if the query repeats it."""
    count: float
    """How many texts hold it. Beyond the sample, it is an estimate."""
    postings: Sequence[int] | None
    """The facts that hold it. `weighed` gives them only if its sample had them all."""

    def terms(self, *marks: str) -> tuple[str, ...]:
        """What the text index may hold for it."""
        return _marked((self.stem, *self.loose), *marks)

    def cheap_terms(self, *marks: str) -> tuple[str, ...]:
        """A prefix is dear, and a common word finds enough without it."""
        return _marked((self.stem,), *marks) if self.postings is None else self.terms(*marks)


def weighed(query: Query, texts: int, numbers: int) -> Fetching[Mapping[str, Word]]:
    """The words by their stems, the rarest first, in a pot whose facts are below `numbers`."""
    stems = list(query.terms)
    found = yield from needs.search([Match((_marked((stem,)),), _NEWEST) for stem in stems])
    newest = dict(zip(stems, found, strict=True))
    loose = {stem: _loose(query, stem, is_held=bool(hits)) for stem, hits in newest.items()}
    again = {
        stem: Match((_marked((stem,)),), _OLDER, hits[-1] // 2)
        if len(hits) == _NEWEST
        else Match((_marked((stem, *loose[stem])),), _NEWEST)
        for stem, hits in newest.items()
        if len(hits) == _NEWEST or loose[stem]
    }
    second = dict(zip(again, (yield from needs.search(list(again.values()))), strict=True))

    def word(stem: str) -> Word:
        hits = newest[stem]
        if len(hits) == _NEWEST:
            count, postings = _estimate(hits, second[stem], numbers), None
        else:
            wider = second.get(stem, hits)
            count, postings = len(hits or wider), wider
        count = min(count, texts)
        return Word(stem, loose[stem], _weight(query, stem, count, texts), count, postings)

    return {one.stem: one for one in sorted(map(word, stems), key=lambda one: one.count)}


def weighed_in_titles(
    query: Query, types: Collection[str], entities: int, numbers: int
) -> Fetching[Mapping[str, Word]]:
    """Like `weighed`, among the titles of the `entities` of these types, at one search a word.

    A word matches only whole, and its postings are the newest.
    """
    marks = {PEER_MARKS.get(label, TITLE_MARK) for label in types}
    mark = marks.pop() if len(marks) == 1 else TITLE_MARK
    # A pot's own types have no mark of their own.
    tags = [tuple(map(kind_tag, sorted(types)))] if mark == TITLE_MARK else []
    found = yield from needs.search(
        [Match(((mark + stem,), *tags), _TITLES) for stem in query.terms]
    )
    words = []
    for stem, hits in zip(query.terms, found, strict=True):
        share_seen = (numbers - hits[-1]) / numbers if len(hits) == _TITLES else 1
        count = min(len(hits) / share_seen, entities)
        words.append(Word(stem, (), _weight(query, stem, count, entities), count, hits))
    return {one.stem: one for one in sorted(words, key=lambda one: one.count)}


def _weight(query: Query, stem: str, count: float, texts: int) -> float:
    usual = max(count, _EVERYDAY_SHARE * texts) if is_everyday(query.terms[stem]) else count
    weight = log(1 + (texts - usual + 0.5) / (usual + 0.5))
    return weight * (query.repeats[stem] * (1 + SATURATION) / (query.repeats[stem] + SATURATION))


def _loose(query: Query, stem: str, *, is_held: bool) -> tuple[str, ...]:
    """A few words may be the starts of longer ones, and a word that no text holds has kin."""
    typed, phrases = query.terms[stem], len(query.phrases)
    if len(typed) < 2 or is_unspaced(typed):
        return ()
    if is_held or is_everyday(typed) or len(typed) < _SHORTEST_PART:
        # `svc-12` does not mean `svc-120`, but `9f3a` may mean a commit.
        return (
            (f"{typed}*",) if phrases <= _FEW_PHRASES and (typed.isalpha() or not is_held) else ()
        )
    if phrases > _SENTENCE_PHRASES:
        return ()
    ends = range(_SHORTEST_PART, min(len(typed) - 1, _LONGEST_PART)) if typed.isalpha() else ()
    starts = (typed[:end] for end in ends)
    return f"{typed}*", *(one for one in starts if not (is_stop([one]) or is_everyday(one)))


def _estimate(newest: Sequence[int], older: Sequence[int], numbers: int) -> float:
    """From two densities, so that one burst of writes does not make a word look common."""
    middle = newest[-1] // 2
    span = middle - older[-1] if len(older) == _OLDER else middle
    densities = len(newest) / (numbers - newest[-1]) * (len(older) + 0.5) / (span + 1)
    return len(newest) + max(len(older), newest[-1] * sqrt(densities))


def _marked(forms: Sequence[str], *marks: str) -> tuple[str, ...]:
    return tuple(mark + form for mark in marks or ("", TITLE_MARK) for form in forms)
