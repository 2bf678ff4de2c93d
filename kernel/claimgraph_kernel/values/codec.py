"""Values to JSON and back: in full on the wire, and without their defaults in a store."""

from collections.abc import Callable
from enum import Enum
from functools import cache
from itertools import repeat
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

import attrs
import orjson
from cattrs import Converter
from cattrs.errors import CattrsError
from cattrs.fns import identity
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from claimgraph_kernel.values.errors import StoreError
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.jsonvalues import JsonObject

T = TypeVar("T")


ON_WIRE_IF_SET = {"wire": override(omit_if_default=True)}
NEVER_ON_WIRE = {"wire": override(omit=True)}
"""Metadata for a field."""


def _overrides(cls: type) -> dict[str, Any]:
    fields = attrs.fields(cls)
    # `from_` is `from` in JSON.
    renamed = {f.name: override(rename=f.name[:-1]) for f in fields if f.name.endswith("_")}
    return renamed | {f.name: f.metadata["wire"] for f in fields if "wire" in f.metadata}


def _is_plain(kind: Any) -> bool:
    return kind in (JsonObject, Instant, Instant | None, str | None)


def _only_of(kind: Any, origin: object, second: object) -> bool:
    return get_origin(kind) is origin and get_args(kind)[1:] == (second,) and not _is_plain(kind)


def _converter(*, detailed_validation: bool) -> Converter:
    converter = Converter(
        detailed_validation=detailed_validation, unstruct_collection_overrides={tuple: list}
    )

    def structuring(cls: type) -> Callable[[Any, Any], Any]:
        return make_dict_structure_fn(cls, converter, **_overrides(cls))

    converter.register_structure_hook_factory(attrs.has, structuring)
    converter.register_structure_hook_func(_is_plain, lambda value, _: value)
    return converter


wire = _converter(detailed_validation=True)
wire.register_unstructure_hook_factory(
    attrs.has, lambda cls: make_dict_unstructure_fn(cls, wire, **_overrides(cls))
)
wire.register_unstructure_hook(Enum, lambda member: member.value)
wire.register_unstructure_hook_func(_is_plain, identity)

_stored = _converter(detailed_validation=False)
_tagged: set[type] = set()


# cattrs would look up the hook of an optional or of a tuple's items again for every value.


@_stored.register_structure_hook_factory(lambda kind: _only_of(kind, UnionType, NoneType))
def _optional(kind: Any) -> Callable[[Any, Any], Any]:
    inner = get_args(kind)[0]
    hook = _stored.get_structure_hook(inner)
    return lambda value, _: None if value is None else hook(value, inner)


@_stored.register_structure_hook_factory(lambda kind: _only_of(kind, tuple, ...))
def _tuple(kind: Any) -> Callable[[Any, Any], Any]:
    inner = get_args(kind)[0]
    hook = _stored.get_structure_hook(inner)
    return lambda values, _: tuple(map(hook, values, repeat(inner)))


def store_tagged(union: Any) -> None:
    """Store each member of a union with the name of its class, which is then part of the format."""
    members = {cls.__name__: cls for cls in get_args(union)}
    _tagged.update(members.values())
    _stored.register_structure_hook(
        union, lambda pair, _: _stored.structure(pair[1], members[pair[0]])
    )


def _one_level(value: object) -> Any:
    """A record's fields, less those at their defaults. orjson walks what is in them."""
    cls: type = type(value)
    return _fields_of(cls)(value)


@cache
def _fields_of(cls: type) -> Callable[[Any], Any]:
    if not attrs.has(cls):
        return _stored.unstructure
    as_is: dict[str, Any] = {f.name: override(unstruct_hook=identity) for f in attrs.fields(cls)}
    fields = make_dict_unstructure_fn(
        cls, _stored, _cattrs_omit_if_default=True, **as_is | _overrides(cls)
    )
    return (lambda value: (cls.__name__, fields(value))) if cls in _tagged else fields


_named_fields = cache(attrs.fields_dict)


def project(source: object, cls: type[T], /, **given: Any) -> T:
    """Build an attrs class from `given`, and from the attributes of `source` of the same names."""
    names = [name for name in _named_fields(cast(Any, cls)) if name not in given]
    return cls(**{name: getattr(source, name) for name in names if hasattr(source, name)}, **given)


def unstructure(value: object) -> Any:
    """A request or result as plain JSON values."""
    return wire.unstructure(value)


def encode(record: object) -> bytes:
    """A record as the bytes to store. Fields at their defaults are left out."""
    try:
        return orjson.dumps(record, _one_level)
    except orjson.JSONEncodeError as error:  # it wraps whatever is raised under it, even Ctrl-C
        raise (error.__cause__ or error) from None


def decode(data: bytes, cls: type[T]) -> T:
    """Read a stored record as a `cls`. Raises `StoreError` if it is damaged."""
    try:
        return _stored.structure(orjson.loads(data), cls)
    except (ValueError, TypeError, KeyError, AttributeError, CattrsError) as cause:
        raise StoreError(
            f"a stored {cls.__name__} record cannot be read: {cause!r}", "store_damaged"
        ) from cause
