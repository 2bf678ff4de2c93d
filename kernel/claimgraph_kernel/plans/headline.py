"""What a plan does, in one line: its most dangerous effect, and a count of the others."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, get_args

from attrs import frozen

from claimgraph_kernel.values.effects import Effect
from claimgraph_kernel.values.jsonvalues import dump_sorted
from claimgraph_kernel.values.records import Claim, Entity
from claimgraph_kernel.values.vocabulary import MERGED_INTO

Verb = Literal[
    "merge", "remove", "retract", "replace", "end", "change", "restore", "confirm", "add", "extend"
]
"""The kinds of change, most dangerous first. Those from `confirm` on lose nothing."""
_RANKS: Mapping[Verb, int] = {verb: rank for rank, verb in enumerate(get_args(Verb))}
_NAME_CHARS, _SAID_CHARS = 120, 240


@frozen
class Outline:
    """What a plan keeps to make its headline from. It holds no text, so none can need erasing."""

    lead: tuple[int, ...]
    """The position of the most dangerous effect. A replacement has the old, then the new."""
    others: Mapping[str, int]


@frozen
class Headline:
    """A plan in one line."""

    verb: Verb
    text: str
    """The most dangerous change, in words."""
    says: str | None
    """The proposer's own reason or description for that change."""
    others: Mapping[str, int]
    """How many other changes it makes, by verb, most dangerous first."""


def verb_of(effect: Effect) -> Verb:
    """The kind of change that one effect is. `change` loses a value, and `extend` does not."""
    after = effect.after
    match effect.action:
        case "create":
            return "add"
        case "revive":
            return "restore"
        case "end" if isinstance(after, Claim):
            return "retract" if after.ending and after.ending.kind == "retracted" else "end"
        case "end":
            return "remove"
    if effect.only_confirms:
        return "confirm"
    if any(change.field == MERGED_INTO and change.after for change in effect.changes):
        return "merge"
    return "change" if any(change.overwrites for change in effect.changes) else "extend"


def only_holds_value(effect: Effect) -> bool:
    """Whether it creates the entity that stands for a claim's value, which the claim shows."""
    after = effect.after
    is_new = isinstance(after, Entity) and effect.action == "create"
    return is_new and after.key.startswith("observation:") and list(after.properties) == ["value"]


def outline_of(effects: Sequence[Effect], held: Collection[int]) -> Outline | None:
    """Rank a plan's effects. `held` has the positions of those that need review."""

    def danger(change: tuple[Verb, tuple[int, ...]]) -> tuple[int, bool, bool, int]:
        verb, (first, *_) = change
        rank, is_entity = _RANKS[verb], effects[first].kind == "entity"
        return min(rank, _RANKS["confirm"]), first not in held, is_entity, rank

    if not (changes := list(_changes(effects))):
        return None
    verb, lead = min(changes, key=danger)
    counts = Counter(one for one, _ in changes)
    counts[verb] -= 1
    return Outline(lead, {one: counts[one] for one in _RANKS if counts[one]})


def _changes(effects: Sequence[Effect]) -> Iterator[tuple[Verb, tuple[int, ...]]]:
    """Each change with its effects' positions. An ending and what takes over are one change."""
    verbs = list(map(verb_of, effects))
    new = {
        (claim.subject, claim.predicate, claim.object): at
        for at, effect in enumerate(effects if "end" in verbs else ())
        if verbs[at] == "add" and isinstance(claim := effect.after, Claim)
    }
    successors = {
        at: new[relation]
        for at, effect in enumerate(effects if new else ())
        if verbs[at] == "end" and isinstance(old := effect.after, Claim) and old.ending
        if (relation := (old.subject, old.predicate, old.ending.by or "")) in new
    }
    taken = set(successors.values())
    for at, verb in enumerate(verbs):
        if at in successors:
            yield "replace", (at, successors[at])
        elif at not in taken and not only_holds_value(effects[at]):
            yield verb, (at,)


def headline_of(outline: Outline, lead: Sequence[Effect]) -> Headline | None:
    """The headline, given the effects at `outline.lead`. It is `None` if one has been erased."""
    if len(lead) < len(outline.lead):
        return None
    effect, record = lead[0], lead[0].after
    verb = "replace" if lead[1:] else verb_of(effect)
    text = in_words(record)
    if isinstance(successor := lead[-1].after, Claim) and verb == "replace":
        text += f" with {_target(successor)}"
    elif isinstance(record, Entity) and verb == "merge":
        text += f" into {_cut(str(record.merged_into), _NAME_CHARS)}"
    elif verb in ("change", "extend"):
        changes = [one for one in effect.changes if one.overwrites or verb == "extend"]
        text = f"{_cut(', '.join(one.field for one in changes), _NAME_CHARS)} of {text}"
        if len(changes) == 1 and changes[0].overwrites:
            text += f" to {_value(changes[0].after)}"
    if isinstance(record, Entity):
        says = record.reason or (record.summary if verb == "add" else None)
    elif effect.action == "end":
        says = record.ending.reason if record.ending else None
    else:
        says = record.description
    said = _cut(says, _SAID_CHARS) if says else None
    return Headline(verb, f"{verb.capitalize()} {text}", said, outline.others)


def in_words(record: Entity | Claim) -> str:
    """An entity's key, or a claim as a phrase, such as `service:a owned by team:b`."""
    if isinstance(record, Entity):
        return _cut(record.key, _NAME_CHARS)
    where = f" in {_cut(record.environment, _NAME_CHARS)}" if record.environment else ""
    predicate = record.predicate.lower().replace("_", " ")
    return f"{_cut(record.subject, _NAME_CHARS)} {predicate} {_target(record)}{where}"


def _target(claim: Claim) -> str:
    return _cut(claim.object, _NAME_CHARS) if claim.value is None else _value(claim.value)


def _value(value: object) -> str:
    return _cut(dump_sorted(value).decode(), _NAME_CHARS)


def _cut(text: str, most: int) -> str:
    """Text on one line. A long one loses its middle, since keys differ most at their ends."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most // 2]}…{line[-most // 2 :]}"
