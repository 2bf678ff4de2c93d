"""From a scope, such as a service and a path, to the entities that a read starts at."""

from collections.abc import Collection, Iterable, Mapping

from attrs import Factory, define

from claimgraph_kernel.ontology.declarations import Hop, Reach
from claimgraph_kernel.ontology.model import Ontology
from claimgraph_kernel.state.graph import EffectiveGraph
from claimgraph_kernel.state.live import Texts, Wanted
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.storage.terms import CODE_PREFIX, code_place, kind_tag, tag
from claimgraph_kernel.usecases.reads.finder import ties_around
from claimgraph_kernel.usecases.reads.path_tags import tags_around, tags_within
from claimgraph_kernel.usecases.reads.patterns import meets
from claimgraph_kernel.values.errors import UsageError
from claimgraph_kernel.values.instants import Instant
from claimgraph_kernel.values.jsonvalues import text_fault
from claimgraph_kernel.values.keys import entity_key
from claimgraph_kernel.values.paths import PATHS, fixed_steps, path_steps, stated_path
from claimgraph_kernel.values.records import Claim, Fact

WHOLE_KEYS = ("scope", "anchor_entity_key")
"""The scope fields whose value is an entity's key. A key prefix takes the rest of one."""
MAX_ANCHORS = 200
_WIDER = 0.5
_SERVICE, _REPO = "service:", "repo:"
_LOCATED, _DEFINED = Hop("LOCATED_IN", "out"), Hop("DEFINED_IN", "out")
_MAX_REPOSITORIES = 50
TRAITS = ("language", "framework", "audience", "environment")


def clean_scope(scope: Mapping[str, str]) -> dict[str, str]:
    """Normalize a scope as keys are, and drop its blank values. Raises `UsageError`."""
    for name, value in scope.items():
        if fault := text_fault(name) or text_fault(value):
            raise UsageError(f"scope: {name!a}: {fault}")
    return {entity_key(name): entity_key(value) for name, value in scope.items() if value.strip()}


def typed_path(scope: Mapping[str, str]) -> str | None:
    """The scope's path as it was typed, with the case and spaces that `clean_scope` removes."""
    typed = {entity_key(name): value.strip() for name, value in scope.items()}
    return next(filter(None, map(typed.get, PATHS)), None)


def clean_sources(given: str | tuple[str, ...]) -> frozenset[str]:
    """The source refs to filter by, without blank ones. Raises `UsageError`."""
    refs = [given] if isinstance(given, str) else given
    for fault in filter(None, map(text_fault, refs)):
        raise UsageError(f"source_ref: {fault}")
    return frozenset(filter(None, map(str.strip, refs)))


def _keyed(prefix: str, value: str) -> str:
    return value if value.startswith(f"{prefix}:") else f"{prefix}:{value}"


@define
class Anchors:
    """The entities that a scope selects, from which a read starts."""

    scope: Mapping[str, str]
    overlap: dict[str, float] = Factory(dict)
    """Each key, under all its names, and how closely it fits the scope."""
    everywhere: bool = False
    named: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    """The keys that the scope names and the pot lacks."""
    folders: tuple[str, ...] = ()
    """Where the named services are located, if the scope has no path."""
    stated: list[Fact] = Factory(list)
    """The claims that were stated for the scope's path, whatever they are tied to."""
    truncated: bool = False
    deciding: frozenset[int] = frozenset()
    """The facts of the `CODE_OWNED_BY` claims that decide the path."""
    unowned: list[str] = Factory(list)
    """The rules that decide the path, and give it no owner."""

    @property
    def path(self) -> str | None:
        """The scope's file path, if it has one."""
        return next(filter(None, map(self.scope.get, PATHS)), None)

    @property
    def paths(self) -> list[str]:
        """The scope's path, or else those of its services' folders."""
        return [self.path] if self.path else [f"{code_place(key)[1]}/" for key in self.folders]

    def of_kind(self, prefix: str) -> list[str]:
        """The anchors whose keys start so."""
        return [key for key in self.overlap if key.startswith(prefix)]

    def add(self, graph: EffectiveGraph, keys: list[str], overlap: float) -> Fetching[None]:
        """Add those of these entities that exist, under every key that was merged into them."""
        yield from graph.load_entities(keys)
        for key in filter(graph.entity, keys):
            for name in graph.names(graph.resolve(key)):
                self.overlap.setdefault(name, overlap)

    def code_assets(self, graph: EffectiveGraph) -> Fetching[list[str]]:
        """The code at the scope's paths, in the folders above them, and under them."""
        steps = list(map(path_steps, self.paths))
        above = tuple({tag("at", step): None for some in steps for step in some})
        below = tuple(tag("under", some[-1]) for some in steps)
        # A key never changes, so the present text index serves a read of the past too.
        texts, keys = Texts((above,), (below,)), list[str]()
        while not texts.done and len(keys) < MAX_ANCHORS:
            facts = yield from graph.index.surviving((yield from texts.take(MAX_ANCHORS)))
            keys += [f.entity.key for f in facts if f.entity and self._covers(f.entity.key, steps)]
        self.truncated = not texts.done
        return keys

    def _covers(self, code_key: str, steps: list[list[str]]) -> bool:
        holder, theirs = holder_of(code_key), path_steps(code_place(code_key)[1])
        kind = holder.partition(":")[0] if holder else ""
        if kind in self.scope and _keyed(kind, self.scope[kind]) != holder:
            return False
        if kind == "repo" and self.folders and holder not in map(holder_of, self.folders):
            return False
        return any(theirs[-1] in ours or ours[-1] in theirs for ours in steps)

    def admits_path(self, claim: Claim) -> bool:
        """Whether a claim was stated for no path, or for one that bears on this scope."""
        pattern, paths = stated_path(claim), self.paths
        return not (pattern and paths) or any(meets(entity_key(pattern), one) for one in paths)

    def admits_holders(self, claim: Claim) -> bool:
        """Whether a claim's own `code_scope` names no other service or repository than this."""
        return all(
            (key := _keyed(name, value)) in self.overlap or key == _keyed(name, self.scope[name])
            for name, value in self._shared(claim).items()
            if name in ("service", "repo")
        )

    def applies(self, rule: Claim) -> bool:
        """Whether a rule's own `code_scope` is compatible with this scope."""
        if "code_scope" not in rule.properties:
            return True
        own = self._shared(rule)
        return (
            all(own[name] == self.scope[name] for name in own if name in TRAITS)
            and self.admits_path(rule)
            and self.admits_holders(rule)
        )

    def _shared(self, claim: Claim) -> dict[str, str]:
        """The fields of a claim's `code_scope` that this scope has too."""
        stated = claim.properties.get("code_scope")
        fields = stated.items() if isinstance(stated, dict) else ()
        own = {name: entity_key(value) for name, value in fields if isinstance(value, str)}
        return {name: value for name, value in own.items() if value and name in self.scope}


def holder_of(code_key: str) -> str | None:
    """The key of the repository or service that a file or folder belongs to."""
    holder = code_place(code_key)[0]
    return holder if holder is None or holder.startswith(_SERVICE) else _keyed("repo", holder)


def anchors_of(
    graph: EffectiveGraph,
    ontology: Ontology,
    scope: Mapping[str, str],
    wanted: Wanted,
    reach: Reach = "exact",
    pot: str = "",
) -> Fetching[Anchors]:
    """Find the entities that a scope selects. It comes from `clean_scope`; see `View.reach`."""
    named = [
        value if name in WHOLE_KEYS else _keyed(name, value)
        for name, value in scope.items()
        if name in WHOLE_KEYS or name in ontology.type_with_prefix
    ]
    anchors, at = Anchors(scope, named=tuple(named)), wanted.at
    yield from graph.load_entities(named)
    anchors.unknown = tuple(key for key in named if not graph.entity(key))
    anchors.everywhere = not named and anchors.path is None
    if anchors.everywhere:
        return anchors
    services = [key for key in named if key.startswith(_SERVICE)]
    if anchors.path is None and reach != "exact":
        anchors.folders = tuple((yield from _folders_of(graph, at, services)))
    assets = yield from anchors.code_assets(graph)
    yield from anchors.add(graph, assets, 1.0)
    if anchors.path is None or reach != "narrowest":
        yield from anchors.add(graph, named, 1.0)
    if reach in ("exact", "narrowest") or not (anchors.paths or reach == "inherited"):
        return anchors

    repos = yield from _repositories_of(graph, at, anchors, assets, pot)
    held = [key for key in assets if not repos or _is_in(key, repos)]
    if anchors.path and not services:
        located = yield from _services_at(graph, at, anchors.path, held, repos)
        yield from anchors.add(graph, located, _WIDER)
    if reach == "containers" and anchors.path:
        # Every path is under every root, so a root does not tell whose path this is.
        placed = (key for key in assets if not named or _depth(key))
        yield from anchors.add(graph, list(filter(None, map(holder_of, placed))), _WIDER)
    if reach == "inherited":
        for key in set(assets).difference(held):
            anchors.overlap.pop(key, None)
        # A record with no scope is filed under the repository that is named for the pot.
        yield from anchors.add(graph, [*repos, entity_key(f"{_REPO}{pot}")], _WIDER)
    if reach != "containers":
        anchors.stated = yield from _stated_for(graph, at, anchors, repos, pot)
    return anchors


def repositories(graph: EffectiveGraph) -> Fetching[list[str]]:
    """The pot's repositories, or the newest of them if they are many."""
    numbers = yield from Texts(((kind_tag("Repository"),),)).take(_MAX_REPOSITORIES)
    keys = [fact.key for fact in (yield from graph.index.surviving(numbers)) if fact.entity]
    yield from graph.load_entities(keys)
    return list(dict.fromkeys(map(graph.resolve, filter(graph.entity, keys))))


def sole_repository(graph: EffectiveGraph, pot: str) -> Fetching[list[str]]:
    """The pot's repository if it has just one, beside that which is named for the pot."""
    others = [key for key in (yield from repositories(graph)) if key != entity_key(_REPO + pot)]
    return others if len(others) == 1 else []


def repositories_by_service(
    graph: EffectiveGraph, at: Instant, services: Collection[str]
) -> Fetching[dict[str, list[str]]]:
    """Where each of these is defined or located, as far as the pot knows."""
    yield from graph.load_entities(services)
    found = yield from ties_around(graph, at, services, [_DEFINED, _LOCATED], MAX_ANCHORS)
    homes: dict[str, list[str]] = {graph.resolve(key): [] for key in services}
    for tie in found.ties:
        home = holder_of(tie.far) if tie.far.startswith(CODE_PREFIX) else tie.far
        homes[graph.resolve(tie.near)] += [home] if home and home.startswith(_REPO) else []
    return {key: homes[graph.resolve(key)] for key in services}


def may_share(ours: Collection[str], theirs: Collection[str]) -> bool:
    """Whether two lists of repositories have one in common, or one of them is not known."""
    return not (ours and theirs) or not set(ours).isdisjoint(theirs)


def _depth(code_key: str) -> int:
    return len(path_steps(code_place(code_key)[1])) - 1


def _deepest(code_keys: Iterable[str]) -> list[str]:
    depths = {key: _depth(key) for key in code_keys}
    most = max(depths.values(), default=0)
    return [key for key, depth in depths.items() if depth == most]


def _is_in(code_key: str, repos: Collection[str]) -> bool:
    holder = holder_of(code_key)
    return holder is None or holder.startswith(_SERVICE) or holder in repos


def _folders_of(graph: EffectiveGraph, at: Instant, services: list[str]) -> Fetching[list[str]]:
    found = yield from ties_around(graph, at, services, [_LOCATED], MAX_ANCHORS)
    return list(dict.fromkeys(t.far for t in found.ties if t.far.startswith(CODE_PREFIX)))


def _repositories_of(
    graph: EffectiveGraph, at: Instant, anchors: Anchors, assets: list[str], pot: str
) -> Fetching[list[str]]:
    """Those that the scope names, or that its services or its code are in, or the only one."""
    code = [key for key in anchors.named if key.startswith(CODE_PREFIX)]
    placed = _deepest(key for key in assets if _depth(key))
    holders = [*anchors.named, *filter(None, map(holder_of, code + placed))]
    services = [key for key in holders if key.startswith(_SERVICE)]
    homes = yield from repositories_by_service(graph, at, services)
    repos = (
        [key for key in anchors.named if key.startswith(_REPO)]
        or [home for some in homes.values() for home in some]
        or [key for key in holders if key.startswith(_REPO)]
        or (yield from sole_repository(graph, pot))
    )
    yield from graph.load_entities(repos)
    return [name for key in dict.fromkeys(repos) for name in graph.names(graph.resolve(key))]


def _services_at(
    graph: EffectiveGraph, at: Instant, path: str, assets: list[str], repos: list[str]
) -> Fetching[list[str]]:
    """The services whose folder is the nearest that holds the path, and those within the path.

    Failing those, a service with no folder is taken to be in the one that has its name.
    """
    ties = (yield from ties_around(graph, at, assets, [_LOCATED.back], MAX_ANCHORS)).ties
    depth = len(path_steps(path)) - 1
    nearest = _deepest(tie.near for tie in ties if _depth(tie.near) <= depth)
    services = [tie.far for tie in ties if tie.near in nearest or _depth(tie.near) > depth]
    holders = filter(None, (holder_of(key) for key in assets if _depth(key)))
    if services := services + [key for key in holders if key.startswith(_SERVICE)]:
        return services
    namesakes = [f"{_SERVICE}{name}" for name in path.split("/")[:MAX_ANCHORS] if name]
    yield from graph.load_entities(namesakes)
    homes = yield from repositories_by_service(graph, at, list(filter(graph.entity, namesakes)))
    for key, own in homes.items():
        if may_share(repos, own) and not (yield from _folders_of(graph, at, [key])):
            return [key]
    return []


def _stated_for(
    graph: EffectiveGraph, at: Instant, anchors: Anchors, repos: list[str], pot: str
) -> Fetching[list[Fact]]:
    """The newest claims whose own path bears on the scope's, less those of other places."""
    if not (paths := anchors.paths):
        return []
    texts = Texts((tags_around(paths),), (tags_within(paths),), ((tag("for", ""),),))
    facts = yield from graph.index.as_known((yield from texts.take(MAX_ANCHORS)))
    anchors.truncated |= not texts.done
    stated = [
        (fact, claim.object, fixed_steps(entity_key(pattern))[-1])
        for fact in facts
        if (claim := fact.claim) and (pattern := stated_path(claim))
        if claim.holds_at(at) and anchors.admits_path(claim)
    ]
    services = {holder for _, holder, _ in stated if holder.startswith(_SERVICE)}
    names_service = any(key.startswith(_SERVICE) for key in anchors.named)
    homes = yield from repositories_by_service(graph, at, () if names_service else sorted(services))

    def is_here(holder: str, fixed: str) -> bool:
        if holder in anchors.overlap or holder == entity_key(_REPO + pot):
            return True
        if holder.startswith(_REPO):
            return may_share(repos, [holder])
        # `*.go` or `src` for one service says nothing of the files of another.
        is_placed = "/" in fixed or (fixed in paths and not anchors.of_kind(_SERVICE))
        return is_placed and holder in homes and may_share(repos, homes[holder])

    return [fact for fact, holder, fixed in stated if is_here(holder, fixed)]
