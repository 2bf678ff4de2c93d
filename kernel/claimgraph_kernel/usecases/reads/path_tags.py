"""What the text index tells of the paths that claims were stated for, with no claim read."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from claimgraph_kernel.storage import needs
from claimgraph_kernel.storage.needs import Fetching, Match
from claimgraph_kernel.storage.terms import kind_tag, tag
from claimgraph_kernel.values.paths import path_steps

Sieve: TypeAlias = Callable[[Sequence[int]], Fetching[Sequence[int]]]
"""Is given fact numbers, and drops some that the reader would turn down once it had read them."""

_FEW = 40
"""So few claims are read sooner than they are searched for."""
_HITS_FOR_EACH = 8
"""The index is the whole pot's. This bounds a search by the claims that it may save reading."""


def tags_around(paths: Sequence[str]) -> tuple[str, ...]:
    """Those of the claims for these paths, for a folder above one, or for a name in one."""
    names = {one: None for path in paths for one in (*path_steps(path), *path.split("/")) if one}
    return tuple(tag("for", name) for name in names)


def tags_within(paths: Sequence[str]) -> tuple[str, ...]:
    """Those of the claims for something under one of these paths."""
    return tuple(tag("in", path_steps(path)[-1]) for path in paths)


def sieve_for(paths: Sequence[str], predicates: Iterable[str]) -> Sieve:
    """Drops claims of these predicates that were stated for other paths than these."""
    kinds = tuple(dict.fromkeys(map(kind_tag, predicates)))

    def sieve(numbers: Sequence[int]) -> Fetching[Sequence[int]]:
        if len(numbers) <= _FEW or not paths:
            return numbers
        any_path, limit = tags_within([""]), _HITS_FOR_EACH * len(numbers)
        # The second finds a subset of the first, so under the same limit it reaches as far back.
        searches = (kinds, any_path), (kinds, any_path, tags_around(paths) + tags_within(paths))
        narrowed, near = yield from needs.search(
            [Match(groups, limit, below=max(numbers) + 1) for groups in searches]
        )
        elsewhere = set(narrowed).difference(near)
        return [number for number in numbers if number not in elsewhere]

    return sieve
