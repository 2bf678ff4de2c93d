"""A Markdown file as its front matter and its top-level blocks, without credentials."""

import re
import unicodedata
from collections.abc import Iterator
from io import BytesIO
from textwrap import dedent
from typing import Any, Literal

from attrs import frozen
from markdown_it import MarkdownIt
from markdown_it.token import Token

from claimgraph.plugin import YamlError, read_yaml

Kind = Literal["heading", "paragraph", "item", "step", "verbatim", "comment"]

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "blockquote_open": "paragraph",
    "html_block": "paragraph",
    "fence": "verbatim",
    "code_block": "verbatim",
    "table_open": "verbatim",
}
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+) *:(.*(?:\n(?:[ \t-].*)?$)*)", re.MULTILINE)
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_SECRET = r"(?:key|token|secret|passw(?:or)?d|pass|pwd|credentials?|auth|sig|signature|dsn)"
_CREDENTIALS = (
    (re.compile(r"(?<=://)[^\s/?#]{1,2000}@|(?<=://)[^\s/:@]{0,200}:(?!\d+/)[^\s@]{1,200}@"), ""),
    (re.compile(rf"(?i)([?&;][\w.-]{{0,40}}{_SECRET}=)[^\s&#)>\"'`]+"), r"\1…"),
    (
        re.compile(
            rf"\b((?:[A-Z0-9_]{{0,60}}_|PG|API)?{_SECRET.upper()}(?:_[A-Z0-9_]{{1,40}})?(?:=|: ))"
            r"""(?:"[^"$\n]+"|'[^'\n]+'|[^\s"'`$<]+)"""
        ),
        r"\1…",
    ),
)


@frozen
class Block:
    """A list gives a block for each item, or for each `step` if it is numbered."""

    kind: Kind
    text: str
    """As it is written, less the marker of a heading or an item."""
    first: int
    last: int
    level: int = 0
    """Of a heading."""


@frozen
class Document:
    """A parsed file."""

    front: dict[str, Any]
    """The front matter, with its names in lower case."""
    blocks: list[Block]


def parse(text: str) -> Document:
    """Passwords in URLs, and the values of variables that are named as secrets, are left out."""
    # A text is part of a key, so what an editor changes unseen must not count.
    composed = unicodedata.normalize("NFC", text).replace("\u00a0", " ")
    text = "\n".join(line.rstrip() for line in composed.split("\n"))
    for pattern, replacement in _CREDENTIALS:
        text = pattern.sub(replacement, text)
    front = {}
    if found := _FRONT_MATTER.match(text):
        front = {field[1].lower(): _value(field) for field in _FIELD.finditer(found[1])}
        text = "\n" * found[0].count("\n") + text[found.end() :]
    return Document(front, list(_blocks(text)))


def _value(field: re.Match[str]) -> Any:
    """Each field is read alone, since editors write some that are not YAML, as `globs: *.ts`."""
    try:
        return read_yaml(BytesIO(f"field: {field[2]}".encode()))[0].value["field"]
    except YamlError:
        lines = [
            _MARKER.sub("", line, count=1) if line.lstrip()[:2] == "- " else line
            for line in field[2].strip().split("\n")
        ]
        return ", ".join(filter(None, map(str.strip, lines)))


def _blocks(text: str) -> Iterator[Block]:
    lines, tokens = text.split("\n"), _BLOCKS.parse(text)
    for at, token in enumerate(tokens):
        if not token.map or (kind := _kind(token)) is None:
            continue
        written = "\n".join(lines[token.map[0] : token.map[1]]).rstrip()
        first, last = token.map[0] + 1, token.map[0] + 1 + written.count("\n")
        if kind == "heading":
            yield Block(kind, plain(tokens[at + 1].content), first, last, int(token.tag[1]))
            continue
        if kind in ("item", "step"):
            head, _, rest = written.partition("\n")
            written = f"{_MARKER.sub('', head, count=1)}\n{dedent(rest)}"
        elif token.type == "blockquote_open":
            written = re.sub(r"(?m)^ *> ?", "", written)
        shown = written if kind == "verbatim" else _COMMENT.sub("", written)
        if token.type == "html_block":
            shown = re.sub("<[^<>]*>", "", shown)
        if shown.strip():
            yield Block(kind, shown.strip(), first, last)
        else:
            yield Block("comment", written.strip(), first, last)


def _kind(token: Token) -> Kind | None:
    if token.type == "list_item_open" and token.level == 1:
        return "step" if token.info else "item"
    return _KINDS.get(token.type) if token.level == 0 else None


def unwrapped(text: str) -> str:
    """With each paragraph on one line, so that wrapping it anew changes nothing."""
    lines = text.split("\n")
    for token in reversed(_BLOCKS.parse(text)):
        if token.type == "paragraph_open" and token.map:
            first, end = token.map
            lines[first:end] = [
                " ".join([lines[first].rstrip(), *map(str.strip, lines[first + 1 : end])])
            ]
    return "\n".join(lines)


def _inline(text: str) -> list[Token]:
    return [child for token in _INLINE.parseInline(text) for child in token.children or ()]


def plain(text: str) -> str:
    """On one line, without markup and without what is struck out."""
    words, struck = [], 0
    for token in _inline(text):
        struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        if not struck and token.type != "html_inline":
            words.append(" " if token.type.endswith("break") else token.content)
    return " ".join("".join(words).split())


def links(text: str) -> list[str]:
    """The targets of its links."""
    return [str(token.attrs["href"]) for token in _inline(text) if token.type == "link_open"]


def prose(text: str) -> str:
    """The words that are not code."""
    inline = (token.content for token in _BLOCKS.parse(text) if token.type == "inline")
    return " ".join(t.content for one in inline for t in _inline(one) if t.type == "text")
