"""Stored values as a person reads them. Each of these is a filter in the templates."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from urllib.parse import urlsplit

import orjson

from claimgraph.results import AT_COMMIT

# Control characters, and marks that hide or reorder text, with which one value could imitate
# another.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)
_MOST_COMPARED = 2000
INSTANT = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}Z")

Runs = list[tuple[str, bool]]
"""Pieces of a text, each with whether the other text lacks it."""


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def plain(name: str) -> str:
    """`OWNED_BY` is "owned by"."""
    return re.sub("[_-]", " ", name.lower())


def sentence(text: str, user: str | None = None) -> str:
    """A kernel message as a sentence. A key, a field or `user` at its start keeps its case."""
    if not text.startswith(f"{user} "):
        text = re.sub("^[a-z]+ ", lambda word: word[0].capitalize(), text)
    return text if text.endswith((".", "?")) else text + "."


def shortened(text: str, most: int) -> str:
    """Text of at most this length. A sentence loses its end, and a key or a path its middle."""
    text = re.sub(r"(?<=[:@/#][0-9a-f]{10})[0-9a-f]{30}\b", "", text)  # as git shortens an id
    if len(text) <= most:
        return text
    return (
        f"{text[: most - 1]}…"
        if " " in text
        else f"{text[: most // 4]}…{text[-most * 3 // 4 + 1 :]}"
    )


def literal(value: object) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def moment(instant: str) -> str:
    if instant == AT_COMMIT:
        return "the commit"
    day, time = instant[:10], instant[11:16]
    return day if instant.endswith("T00:00:00.000000Z") else f"{day} {time} UTC"


def is_instant(text: str) -> bool:
    """Whether it is a time as the kernel writes one."""
    return bool(INSTANT.fullmatch(text))


def most_exact(sources: Sequence[str]) -> list[str]:
    """Sources, without any whole input of which another names a part, as `git:shop#4b6d` does."""
    wholes = {source.partition("#")[0] for source in sources if "#" in source}
    return [source for source in sources if source not in wholes]


def is_web_address(source: str) -> bool:
    """Whether it is safe as a link: http or https, to the host that it seems to name."""
    if not re.fullmatch(r"https?://[^\s\\]+", source, re.IGNORECASE) or not source.isprintable():
        return False
    try:
        parts = urlsplit(source)
    except ValueError:
        return False
    return bool(parts.hostname) and "@" not in parts.netloc


def compared(old: str, new: str) -> tuple[Runs, Runs]:
    """Both texts, with the words that differ marked."""
    if len(old) + len(new) > _MOST_COMPARED:
        return [(old, False)], [(new, False)]
    left, right = (re.findall(r"\w+|\W", text) for text in (old, new))
    steps = SequenceMatcher(str.isspace, left, right, autojunk=False).get_opcodes()
    return (
        [("".join(left[a:b]), step != "equal") for step, a, b, _, _ in steps if a < b],
        [("".join(right[c:d]), step != "equal") for step, _, _, c, d in steps if c < d],
    )
