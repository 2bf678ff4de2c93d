"""Conflicts: the ways in which a commit could differ from what its plan showed.

A plan stores three summaries of its dry run. At commit, each is compared with the new outcome. Its
losses are what it overwrites, ends or revives. Its promises are when its claims will hold. Its
wordings are the text that it would confirm. No other change to the pot is a conflict.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal

from attrs import frozen

from claimgraph_kernel.apply.door import Outcome
from claimgraph_kernel.apply.risk import confirmed_advice
from claimgraph_kernel.ontology.model import Ontology
from claimgraph_kernel.plans.headline import in_words
from claimgraph_kernel.state.graph import identity_of
from claimgraph_kernel.storage.needs import Fetching
from claimgraph_kernel.values.codec import unstructure
from claimgraph_kernel.values.effects import Effect, Write
from claimgraph_kernel.values.instants import AT_COMMIT, NEVER, Instant
from claimgraph_kernel.values.issues import ENVELOPE, Code, Issue
from claimgraph_kernel.values.jsonvalues import dump_sorted
from claimgraph_kernel.values.keys import digest
from claimgraph_kernel.values.records import Claim, Entity


@frozen
class Loss:
    """One overwrite, ending or revival: the kinds of effect that a plan must have shown."""

    action: Literal["overwrite", "end", "revive"]
    key: str
    what: str = ""
    """The start of the interval, and for an overwrite the name of the field."""
    before: str = ""
    """A digest of the value that is lost."""
    at: str = ""
    """For an ending, its time."""


def losses(effects: Iterable[Effect]) -> Iterator[tuple[Loss, Effect]]:
    """Each loss in these effects, with the effect that causes it."""
    for effect in effects:
        start = effect.before.valid_from if isinstance(effect.before, Claim) else ""
        if effect.action == "revive":
            yield Loss("revive", effect.key), effect
        if effect.action == "end":
            at = effect.after.end if isinstance(effect.after, Claim) else ""
            yield Loss("end", effect.key, start, at=at), effect
        for change in effect.changes:
            if change.overwrites:
                lost = digest(dump_sorted(change.before).decode(), 32)
                yield Loss("overwrite", effect.key, f"{start} {change.field}", lost), effect


def unshown_losses(effects: Iterable[Effect], shown: Iterable[Loss]) -> Iterator[Issue]:
    """An error for each loss that the plan did not show. A commit may lose less, never more."""
    allowed = set(shown)
    # An ending may fall later than the plan showed, since the claim then loses less time.
    ends = {(loss.key, loss.what): loss.at for loss in allowed if loss.action == "end"}
    for loss, effect in losses(effects):
        later = loss.action == "end" and ends.get((loss.key, loss.what), NEVER) <= loss.at
        if later or loss in allowed:
            continue
        what = in_words(effect.after)
        if loss.action == "overwrite":
            field = loss.what.partition(" ")[2]
            value = next(change.before for change in effect.changes if change.field == field)
            what = f"{field} of {what}, which is now {str(value)[:200]!r}"
        message = f"it would now {loss.action} {what}, and the plan did not show that"
        yield Issue(Code.UNSHOWN_EFFECT, message, "error", effect.op_index)


@frozen
class Promise:
    """A span of time over which a plan showed that its assertion at `position` would hold."""

    position: int
    start: Instant
    end: Instant
    subject: str
    object: str


def promises(outcome: Outcome, ontology: Ontology) -> Iterator[Promise]:
    """The promises that another write could break: those of singletons and redirected claims."""
    for number, positions in outcome.assertions_of.items():
        for position in positions:
            _, stated, redirected = outcome.assertions[position]
            if redirected or stated.predicate in ontology.singletons:
                held = outcome.graph.claim(number)
                times = max(stated.valid_from, held.valid_from), held.end
                # `is`, not `==`: a time that the payload gave is kept, even if it equals now.
                start, end = (AT_COMMIT if at is outcome.now else at for at in times)
                yield Promise(position, start, end, stated.subject, stated.object)


def broken_promises(shown: Iterable[Promise], outcome: Outcome) -> Iterator[Issue]:
    """An error for each claim that would not hold as shown. The outcome must have no errors."""
    for promise in shown:
        place, stated, _ = outcome.assertions[promise.position]
        if fault := _breach(promise, stated, outcome):
            what = f"{promise.subject} {stated.predicate} {promise.object}"
            message = f"{what} would now {fault}, and the plan did not show that"
            yield Issue(Code.UNSHOWN_EFFECT, message, "error", place.index)


def _breach(promise: Promise, stated: Claim, outcome: Outcome) -> str | None:
    """How the outcome breaks a promise, in words, or `None` if it keeps it."""
    graph = outcome.graph
    for shown, landed in ((promise.subject, stated.subject), (promise.object, stated.object)):
        if not graph.redirects_to(shown, graph.resolve(landed)):
            return f"land on {landed}"
    start, end = (outcome.now if at == AT_COMMIT else at for at in (promise.start, promise.end))
    reached, by = max(start, stated.valid_from), None
    for _, held in graph.intervals(identity_of(stated), reached):
        if held.valid_from <= reached:
            reached, by = held.end, held.ending and held.ending.by
    if reached >= end:
        return None
    return f"end at {reached}" + (f", where {by} takes over" if by else "")


def wordings(outcome: Outcome, ontology: Ontology) -> Iterator[str]:
    """A digest of the text of each asserted claim, and of its subject if that is advice."""
    for claim, _ in _stated(outcome):
        yield _wording(claim, outcome.now)
        subject = outcome.graph.entity(claim.subject)
        if subject and subject.type in ontology.advice_types:
            yield _wording(subject, outcome.now)


def unshown_wordings(
    shown: Collection[str], outcome: Outcome, ontology: Ontology, approved: bool
) -> Fetching[list[Issue]]:
    """An error for each claim that would be confirmed with text added since the plan."""
    confirmed = [
        (claim, write, outcome.graph.entity(claim.subject))
        for claim, write in _stated(outcome)
        if (approved or claim.is_confirmed)
        and not (isinstance(before := write.effect.before, Claim) and before.is_confirmed)
    ]
    advice = {it.key: it for _, _, it in confirmed if it and it.type in ontology.advice_types}
    reworded = {key: it for key, it in advice.items() if _wording(it, outcome.now) not in shown}
    # What was added to confirmed advice has been reviewed.
    reviewed = yield from confirmed_advice(ontology, outcome, reworded.values())
    unreviewed = reworded.keys() - reviewed
    return [
        Issue(
            Code.UNSHOWN_EFFECT,
            f"it would now confirm {in_words(claim)} with text that the plan did not show",
            "error",
            write.effect.op_index,
        )
        for claim, write, _ in confirmed
        if claim.subject in unreviewed
        or (write.adopts and _wording(claim, outcome.now) not in shown)
    ]


def _stated(outcome: Outcome) -> Iterator[tuple[Claim, Write]]:
    for write in outcome.writes:
        if write.asserted and isinstance(claim := write.effect.after, Claim):
            yield claim, write


def _wording(record: Entity | Claim, now: Instant) -> str:
    # Timestamps set to the time of the commit are left out, since they differ from the plan's.
    said: list[object] = [{k: v for k, v in record.properties.items() if v is not now}]
    if isinstance(record, Claim):
        said += (record.claim_key, record.truth, record.confidence, record.description)
        said += unstructure(record.unpinned_evidence)
    else:
        said.append(record.key)
    return digest(dump_sorted(said).decode(), 20)


def stale_versions(expected: Mapping[str, int], current: Mapping[str, int]) -> Iterator[Issue]:
    """An error for each subgraph that is not at the version that the payload expects."""
    for name, version in expected.items():
        if current.get(name, version) != version:
            message = f"{name} is at version {current[name]}, and the payload expects {version}"
            path = f"expected_subgraph_versions.{name}"
            yield ENVELOPE.error(Code.VERSION_CONFLICT, path, message)
