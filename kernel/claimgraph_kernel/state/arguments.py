"""The one check of a request's arguments, whether they come from Python, the CLI, HTTP or MCP.

It accepts what the request's JSON Schema accepts, and the Python values that stand for the same.
Ranges, and names that depend on the pot, are for the use case to check.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from enum import EnumType
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import attrs

from claimgraph_kernel.state.credentials import without_credential
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.issues import unknown
from claimgraph_kernel.values.jsonvalues import text_fault

T = TypeVar("T")

KEEPS_BLANK = "keeps_blank"
"""In a field's metadata: to leave it out asks for more, such as every pot, so "" must not."""

_WORDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
_WORDS |= {datetime: "a datetime", list: "a list", dict: "an object", NoneType: "null"}


class _WrongTypeError(UsageError):
    def __init__(self, path: str, kinds: Sequence[Any], value: object) -> None:
        expected = " or ".join(dict.fromkeys(map(_words, kinds)))
        found = _WORDS.get(type(value)) or f"a {type(value).__name__}"
        super().__init__(f"{path or 'the arguments'}: expected {expected}, found {found}")
        self.path = path


def json_name(field: str) -> str:
    """`from_` is `from` in JSON."""
    return field.removesuffix("_")


def check_request(cls: type[T], given: object) -> T:
    """Build a request from its arguments by name. An optional argument of "" is left out.

    Raises:
        UsageError: It names the first argument at fault, and what that takes.
    """
    if not isinstance(given, Mapping):
        raise _WrongTypeError("", [cls], given)
    declared: type = cls
    kept = {}
    for name, value in given.items():
        if isinstance(value, str) and (field := _fields(declared).get(name)):
            if fault := text_fault(value):
                raise UsageError(f"{name}: {fault}")
            if not value and _may_be_blank(field):
                continue
        kept[name] = value
    request: T = _record(cls, kept, "")
    return request


def check_names(given: Collection[str], known: Collection[str], path: str = "") -> None:
    """Refuse the first name that is not known, with the nearest one that is."""
    for name in given:
        if name not in known:
            told = unknown("argument", without_credential(str(name)), known or ["none at all"])
            raise UsageError(f"{path}: {told}" if path else told)


def _may_be_blank(field: "attrs.Attribute[Any]") -> bool:
    return field.default is not attrs.NOTHING and not field.metadata.get(KEEPS_BLANK)


@cache
def _fields(cls: type) -> dict[str, "attrs.Attribute[Any]"]:
    hints = get_type_hints(cls)
    return {json_name(f.name): f.evolve(type=hints[f.name]) for f in attrs.fields(cls)}


def _record(cls: type, given: Mapping[str, Any], path: str) -> Any:
    check_names(given, _fields(cls), path)
    values, inside = {}, path and f"{path}."
    for name, field in _fields(cls).items():
        if name in given:
            values[field.name] = _value(field.type, given[name], inside + name)
        elif field.default is attrs.NOTHING:
            raise UsageError(f"{inside}{name}: it is required")
    return cls(**values)


def _value(kind: Any, value: Any, path: str) -> Any:
    kind = getattr(kind, "__supertype__", kind)  # a NewType
    if kind is Any or type(value) is kind:
        return value
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _first_fit(parts, value, path)
    if isinstance(value, str) and (choices := _choices(kind)):
        if value not in choices:
            shown = without_credential(value)[:80]
            raise UsageError(f"unknown {path} {shown!r}; use one of {', '.join(choices)}")
        return choices[value]
    if isinstance(value, Mapping) and attrs.has(kind):
        return _record(kind, value, path)
    if isinstance(value, Mapping) and origin in (dict, Mapping):
        return {
            _value(parts[0], key, f"a key of {path}"): _value(parts[1], item, _at(path, key))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple) and origin in (tuple, Sequence):
        kinds = parts[:1] * len(value) if origin is Sequence or ... in parts else parts
        if len(kinds) != len(value):
            raise UsageError(f"{path}: expected {len(kinds)} items, found {len(value)}")
        return tuple(_value(kinds[at], item, f"{path}[{at}]") for at, item in enumerate(value))
    if kind is int and type(value) is float and value.is_integer():  # as in JSON Schema
        return int(value)
    alike = {float: int, datetime: date, str: str}
    if kind in alike and isinstance(value, alike[kind]) and not isinstance(value, bool):
        return value
    raise _WrongTypeError(path, [kind], value)


def _first_fit(kinds: Sequence[Any], value: object, path: str) -> Any:
    if type(value) in kinds:
        return value
    for kind in kinds:
        try:
            return _value(kind, value, path)
        except _WrongTypeError as error:
            if error.path != path:  # the value is of this kind, and the fault is inside it
                raise
    raise _WrongTypeError(path, [kind for kind in kinds if kind is not NoneType], value)


def _at(path: str, key: object) -> str:
    return f"{path}: {without_credential(str(key))[:80]!a}"


def _choices(kind: Any) -> dict[str, Any]:
    members: Any = get_args(kind) if get_origin(kind) is Literal else ()
    return {getattr(m, "value", m): m for m in (kind if isinstance(kind, EnumType) else members)}


def _words(kind: Any) -> str:
    if choices := _choices(kind):
        return f"one of {', '.join(choices)}"
    kind = get_origin(kind) or getattr(kind, "__supertype__", kind)
    return _WORDS.get(kind, "a list" if kind in (tuple, Sequence) else "an object")
