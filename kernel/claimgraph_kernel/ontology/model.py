"""The ontology as an immutable value."""

from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from itertools import product
from typing import Literal

from attrs import frozen

from claimgraph_kernel.ontology.coherence import BUILT_IN_TYPES, contradictions, refuse_any
from claimgraph_kernel.ontology.declarations import (
    ACTIVITY,
    ANY,
    SCOPE,
    EntityType,
    Predicate,
    RecordSchema,
    RecordType,
    Subgraph,
    View,
)
from claimgraph_kernel.values.vocabulary import NODE

Advice = Literal["rule", "decision", "bug"]
_ADVICE_PREDICATES: Mapping[str, Advice] = {
    "POLICY_APPLIES_TO": "rule",
    "DECIDED": "decision",
    "REPRODUCES": "bug",
    "RESOLVED": "bug",
}
_USUAL_GUESSES = {
    "api_contract": ("api", "endpoint", "event", "rpc"),
    "datastore": ("bucket", "cache", "database", "db", "queue", "topic"),
    "dependency": ("lib", "library", "package", "pkg"),
    "environment": ("env",),
    "person": ("user",),
    "repo": ("repository",),
}
"""For a key prefix, what is often written in its place."""


@frozen(eq=False)
class Ontology:
    """The types, predicates, subgraphs, record types and views of a pot.

    Building one whose declarations contradict one another raises `IncoherentError`.
    """

    version: str
    entity_types: tuple[EntityType, ...]
    predicates: tuple[Predicate, ...]
    subgraphs: tuple[Subgraph, ...]
    record_types: tuple[RecordType, ...]
    record_schemas: tuple[RecordSchema, ...]
    views: tuple[View, ...]

    def __attrs_post_init__(self) -> None:
        refuse_any(contradictions(self))

    @cached_property
    def type_named(self) -> Mapping[str, EntityType]:
        """Entity types, by label and by alias."""
        return {name: kind for kind in self.entity_types for name in (kind.label, *kind.aliases)}

    @cached_property
    def type_with_prefix(self) -> Mapping[str, EntityType]:
        """Entity types, by key prefix."""
        return {kind.key_prefix: kind for kind in self.entity_types}

    @cached_property
    def predicate_named(self) -> Mapping[str, Predicate]:
        """Predicates, by name."""
        return {predicate.name: predicate for predicate in self.predicates}

    @cached_property
    def subgraph_named(self) -> Mapping[str, Subgraph]:
        """Subgraphs, by name."""
        return {subgraph.name: subgraph for subgraph in self.subgraphs}

    @cached_property
    def schema_named(self) -> Mapping[str, RecordSchema]:
        """Record schemas, by name."""
        return {schema.name: schema for schema in self.record_schemas}

    @cached_property
    def singletons(self) -> tuple[str, ...]:
        """The predicates of which a subject has one object at a time."""
        return tuple(predicate.name for predicate in self.predicates if predicate.singleton)

    @cached_property
    def advice_kinds(self) -> Mapping[str, Advice]:
        """What each type is whose own text an agent acts on.

        It goes by the predicate that the type may be the subject of, so a pot can add such types.
        """
        plain = {kind.label for kind in self.entity_types if not (kind.scope or kind.activity)}
        kinds: dict[str, Advice] = {}
        for name, kind in _ADVICE_PREDICATES.items():
            for label, _ in self.predicate_named[name].pairs if name in self._ends else ():
                if label in plain:
                    kinds.setdefault(label, kind)
        return kinds

    @cached_property
    def advice_types(self) -> frozenset[str]:
        """The types of rules, decisions, bugs and fixes."""
        return frozenset(self.advice_kinds)

    @cached_property
    def rule_types(self) -> frozenset[str]:
        """The types of rules and decisions, whose text tells an agent what to do."""
        return frozenset(label for label, kind in self.advice_kinds.items() if kind != "bug")

    @cached_property
    def peers(self) -> Mapping[str, frozenset[str]]:
        """For each type of rule, decision or bug, the types that a new one of it may repeat."""
        others = self.advice_types - self.rule_types
        bugs = frozenset(label for label in others if self.allows(label, "REPRODUCES", None))
        return {label: group for group in (self.rule_types, bugs) for label in group}

    def type_of_key(self, key: str) -> EntityType | None:
        """The type that a key's prefix stands for, if any."""
        prefix, colon, _ = key.partition(":")
        return self.type_with_prefix.get(prefix) if colon else None

    def stored_type(self, label: str) -> EntityType:
        """The type of a stored entity. A label that this ontology lacks reads as Node."""
        return self.type_named.get(label) or self.type_named[NODE]

    def admits_key(self, kind: EntityType, key: str) -> bool:
        """Whether an entity of this type may have this key."""
        owner = self.type_of_key(key)
        return owner is kind if owner else kind.label in BUILT_IN_TYPES

    def allows(self, subject: str | None, predicate: str, target: str | None) -> bool:
        """Whether the predicate may join these two types. `None` matches any type."""
        for subjects, targets in self._ends.get(predicate, ()):
            if subject in subjects and target in targets:
                return True
        return False

    def joined_by(self, predicate: str) -> Set[tuple[str | None, str | None]]:
        """Every pair of labels that `allows` would pass."""
        return {pair for ends in self._ends[predicate] for pair in product(*ends)}

    def endpoint_fault(self, subject: str | None, predicate: str, target: str | None) -> str | None:
        """Why `allows` fails, with the predicates that would fit; or `None`."""
        if self.allows(subject, predicate, target):
            return None
        declared = self.predicate_named.get(predicate)
        pairs = ", ".join(f"{a} to {b}" for a, b in declared.pairs) if declared else "nothing"
        fitting = [name for name in self.predicate_named if self.allows(subject, name, target)]
        return (
            f"{predicate} does not join {subject or 'anything'} to {target or 'anything'}. "
            f"It joins {pairs}. These would fit: {', '.join(fitting)}"
        )

    def key_advice(self, subject: str, predicate: str, target: str | None) -> str | None:
        """The keys that would do, for an end of a claim whose prefix is that of no type."""
        tail, head = (self.type_of_key(key or "") for key in (subject, target))
        key = target if tail and not head else subject
        if not key or ":" not in key or (tail and head):
            return None
        other = head.label if head else None
        prefix, _, name = key[:200].partition(":")
        fitting = [
            kind.key_prefix
            for kind in self.entity_types
            if self.allows(
                tail.label if tail else kind.label,
                predicate,
                kind.label if tail else other,
            )
        ]
        meant = [one for one in fitting if prefix in _USUAL_GUESSES.get(one, ())] or fitting
        keys = " or ".join(f"{one}:{name}" for one in meant)
        return f"no type has the prefix {prefix!r}; with {predicate}, use {keys}" if keys else None

    @cached_property
    def _ends(self) -> Mapping[str, Sequence[tuple[Set[str | None], Set[str | None]]]]:
        """For each pair of each predicate, the labels that fit its two ends."""
        labels = [kind.label for kind in self.entity_types]
        groups = {label: [label] for label in labels} | {
            ANY: labels,
            SCOPE: [kind.label for kind in self.entity_types if kind.scope],
            ACTIVITY: [kind.label for kind in self.entity_types if kind.activity],
        }
        fit = {name: frozenset([None, *group]) for name, group in groups.items()}
        return {
            predicate.name: [(fit[a], fit[b]) for a, b in predicate.pairs if a in fit and b in fit]
            for predicate in self.predicates
        }
