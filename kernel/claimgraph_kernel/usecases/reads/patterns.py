"""Whether the path or gitignore pattern that a fact was stated for bears on a path."""

import re
from functools import lru_cache

from claimgraph_kernel.values.paths import fixed_steps, path_steps

_MAX_STARS = 6
"""A pattern becomes a regular expression, and each run of stars multiplies its worst case."""


@lru_cache(maxsize=4096)
def covers(pattern: str, path: str) -> bool:
    """Whether a pattern matches a path or a folder above it, as in gitignore."""
    # A name such as `[id]` is a range to gitignore, and also a common name of a folder.
    if "/".join(name for name in pattern.split("/") if name not in ("", ".")) in path_steps(path):
        return True
    if not _may_cover(pattern, path):
        return False
    if len(re.findall(r"\*+", pattern)) > _MAX_STARS:
        return fixed_steps(pattern)[-1] != ""
    from pathspec import GitIgnoreSpec  # slow to import, and most patterns are plain paths

    try:
        spec = GitIgnoreSpec.from_lines([pattern.removeprefix("./")])
    except (ValueError, re.error):  # git matches nothing with a malformed pattern either
        return False
    return spec.match_file(path.rstrip("/")) or spec.match_file(path.rstrip("/") + "/")


@lru_cache(maxsize=4096)
def meets(pattern: str, path: str) -> bool:
    """Whether a pattern covers a path or lies within it. A folder's path may end in `/`."""
    return (
        path_steps(path)[-1] in fixed_steps(pattern)
        or (path.endswith("/") and _may_cover(pattern, path))
        or covers(pattern, path)
    )


def _may_cover(pattern: str, path: str) -> bool:
    """Whether what is fixed in a pattern lets it match the path, or something in that folder."""
    fixed = fixed_steps(pattern)[-1]
    return fixed in path_steps(path) or (fixed == pattern.rstrip("/") and fixed in path.split("/"))
