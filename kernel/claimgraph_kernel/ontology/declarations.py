"""The parts that an ontology is made of."""

from collections.abc import Mapping

from attrs import field, frozen

ANY = "*"
SCOPE = "@Scope"
ACTIVITY = "@Activity"

FRESH_HOURS = {
    **dict.fromkeys(("topology", "code", "ownership"), 168),
    "timeline": 336,
    "evidence": 720,
    **dict.fromkeys(("product", "preference", "bugs"), 2016),
    "decisions": 4032,
}
"""Each fact family, with how long its facts stay fresh."""


@frozen
class EntityType:
    label: str
    key_prefix: str
    category: str
    subgraph: str
    """Where a change to such an entity is counted, and its merge is filed."""
    description: str = ""
    identity: str = "slug_alias"
    scope: bool = False
    activity: bool = False
    public: bool = True
    fact_family: str = "topology"
    freshness_ttl_hours: int = field()
    aliases: tuple[str, ...] = ()
    patchable: tuple[str, ...] = ("description", "name", "summary", "title")
    required_properties: tuple[str, ...] = ()
    lifecycle: Mapping[str, tuple[str, ...]] = field(factory=dict)
    """Each state, with those that it may move to. An entity with no state is in the first."""

    @freshness_ttl_hours.default
    def _as_for_its_family(self) -> int:
        return FRESH_HOURS.get(self.fact_family, FRESH_HOURS["topology"])

    @property
    def initial_state(self) -> str | None:
        return next(iter(self.lifecycle), None)


@frozen
class Predicate:
    name: str
    pairs: tuple[tuple[str, str], ...]
    """Subject and object: a label, `*`, `@Scope` or `@Activity`."""
    subgraph: str
    category: str = "topology"
    description: str = ""
    singleton: bool = False
    family: str | None = None
    exclusive_family: str | None = None
    required_properties: tuple[str, ...] = ()
    public: bool = True


@frozen
class Subgraph:
    name: str
    purpose: str
    entity_types: tuple[str, ...]
    predicates: tuple[str, ...]


@frozen
class RecordType:
    name: str
    anchor: str
    predicate: str | None = None
    include: str | None = None
    """The `include` of the view that reads such records back."""
    schema: str | None = None
    also_writes: tuple[str, ...] = ()

    @property
    def predicates(self) -> tuple[str, ...]:
        return (self.predicate or "RELATED_TO", *self.also_writes)


@frozen
class RecordSchema:
    name: str
    fields: tuple[str, ...]
    required: tuple[str, ...]
    default_to_summary: tuple[str, ...] = ()
    """The fields that take the record's summary when they are left out."""


@frozen
class View:
    name: str
    """`subgraph.view`"""
    include: str
    predicates: tuple[str, ...]
    structural: bool = False
    """Whether it reads the shape of the graph, which no record type writes."""

    @property
    def subgraph(self) -> str:
        return self.name.partition(".")[0]
