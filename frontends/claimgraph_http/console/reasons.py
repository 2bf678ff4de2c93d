"""The kernel's messages and headlines, in a reviewer's words."""

import re
from collections.abc import Mapping

from claimgraph.plugin import counted
from claimgraph.results import Proposal
from claimgraph_http.console import words

_ALWAYS_REVIEWED = {
    "supersede_claim": "it replaces a fact",
    "retract_claim": "it retracts a fact",
    "end_relation_validity": "it ends a fact",
    "merge_duplicate_entities": "it merges two entities",
    "patch_entity": "it edits an entity",
    "transition_state": "it changes an entity's state",
    "revert": "it undoes a commit",
}
_NOUNS = {
    "merge": "merge",
    "remove": "removal",
    "retract": "retraction",
    "replace": "replacement",
    "end": "ending",
    "change": "overwrite",
    "restore": "restoration",
    "confirm": "confirmation",
    "add": "addition",
    "extend": "extension",
}
_PREDICATE = re.compile(r"(?<=\S )[A-Z]{2,}(?:_[A-Z]+)*(?= (?:[a-z_]+:\S|[\"\d\[{]|true|false))")
_ADVICE = re.compile(r"; (to withdraw one that is over, use )?retract_claim .*")
_KEY = re.compile(r"(?<!\S)([a-z_]+:\S+)")


def readable(message: str) -> str:
    """A message with plain predicates and times, and no advice on writing payloads."""
    message = _PREDICATE.sub(lambda found: words.plain(found[0]), _ADVICE.sub("", message))
    message = words.INSTANT.sub(lambda found: words.moment(found[0]), message)
    return re.sub(r"^(\S+) abandoned the plan", r"\1 rejected the plan", message)


def why_reviewed(plan: Proposal) -> list[str]:
    """Each distinct reason why a plan needs review."""
    names = {operation.op_index: operation.op for operation in plan.review_required_operations}
    reasons = (
        _ALWAYS_REVIEWED.get(names.get(why.op_index or 0, ""), "it speaks for a person's decision")
        if why.code == "operation"
        else why.message
        for why in plan.risk_reasons
    )
    return list(dict.fromkeys(reasons))


def other_changes(others: Mapping[str, int]) -> str:
    """A headline's other changes, as in "1 retraction, 5 additions"."""
    return ", ".join(counted(number, _NOUNS[verb]) for verb, number in others.items())


def by_value(properties: Mapping[str, object]) -> list[tuple[list[str], object]]:
    """Each distinct value, with the names of the properties that have it."""
    groups: dict[str, tuple[list[str], object]] = {}
    for name, value in properties.items():
        groups.setdefault(repr(value), ([], value))[0].append(name)
    return list(groups.values())


def around_keys(text: str) -> list[str]:
    """Text split so that every second piece is a key."""
    return _KEY.split(text)


def revert_reason(reason: str) -> str:
    """Why a commit is reverted, without the mutation id that the stored reason starts with."""
    return reason.partition(": ")[2]
