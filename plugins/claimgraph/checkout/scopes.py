"""Reading a request's scope and paths from where its caller stands."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import asdict, evolve, frozen

from claimgraph.checkout import Checkout
from claimgraph_kernel.ontology.default import DEFAULT_ONTOLOGY
from claimgraph_kernel.values.errors import UsageError

CURRENT, EVERY = "current", "*"
_PATHS, _REPOS = ("path", "file_path"), ("repo", "repo_name")
_ENTITIES = frozenset({"scope", "anchor_entity_key", "service", *_REPOS})


@frozen
class Standpoint:
    """Where a caller stands: in which checkout, if any, and in which of its folders."""

    checkout: Checkout | None = None
    folder: Path | None = None
    is_default: bool = False
    """Whether a request that names no repository means the checkout's."""

    def locate(self, use_case: str, request: Any) -> Any:
        """A use case's checked request, with this repository's name and with paths from its top.

        Raises `UsageError` for the repository `current` outside a checkout.
        """
        if use_case not in ("record", "read", "context", "search_entities"):
            return request
        arguments = asdict(request, recurse=False)
        given, narrowing = arguments["scope"] or {}, arguments.get("code_scope") or {}
        scope, located = self._scope(given), dict[str, Any]()
        if narrowing:
            located["code_scope"] = self._scope(narrowing)
        if paths := arguments.get("paths"):
            is_one = isinstance(paths, str)
            located["paths"] = self._path(paths) if is_one else tuple(map(self._path, paths))
        is_open = _ENTITIES.isdisjoint([*given, *narrowing])
        if self.is_default and is_open and _takes_repo(use_case, arguments):
            scope["repo"] = self._name()
        if scope or given:
            located["scope"] = scope
        return evolve(request, **located)

    def _scope(self, given: Mapping[str, Any]) -> dict[str, Any]:
        scope = {}
        for name, value in given.items():
            word = value.strip().removeprefix("repo:") if isinstance(value, str) else None
            if name in _PATHS:
                scope[name] = self._path(value)
            elif name in _REPOS and word == CURRENT:
                scope[name] = self._name()
            elif not (name in _REPOS and word == EVERY):
                scope[name] = value
        return scope

    def _path(self, path: Any) -> Any:
        if not (self.checkout and self.checkout.binding and isinstance(path, str) and path.strip()):
            return path
        return path if "\0" in path else self.checkout.relative(path.strip(), self.folder) or path

    def _name(self) -> str:
        if self.checkout is None:
            raise UsageError(f"repo: {CURRENT!r} needs a git checkout; name the repository")
        return self.checkout.repo_name


def _takes_repo(use_case: str, arguments: Mapping[str, Any]) -> bool:
    if use_case != "read":
        return use_case != "search_entities"
    # A view finds only what is tied to its scope, so words alone would miss a service's facts.
    if arguments.get("query") and not any(
        name in (arguments.get("scope") or ()) for name in _PATHS
    ):
        return False
    name = str(arguments.get("view")).rpartition(".")[2]
    return any(
        "repo" in view.filters for view in DEFAULT_ONTOLOGY.views if view.name.endswith(name)
    )
