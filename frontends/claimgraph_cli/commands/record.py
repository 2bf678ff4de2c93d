from collections.abc import Callable
from typing import Any

import click

from claimgraph import DEFAULT_ONTOLOGY
from claimgraph.plugin import RECORD_CHOICES
from claimgraph.results import Recorded, Status
from claimgraph_cli.command import PotCommand
from claimgraph_cli.commands.graph import _reading
from claimgraph_cli.options import Function
from claimgraph_cli.reply import Failure, Reply, Step
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session
from claimgraph_cli.views.effects import show_effects, tally

_TYPES = ", ".join(kind.name for kind in DEFAULT_ONTOLOGY.record_types)


def _one(flag: str, help: str) -> Callable[[Function], Function]:
    choices = RECORD_CHOICES.get(flag[2:].replace("-", "_"))
    return click.option(flag, help=help + (f" One of {', '.join(choices)}." if choices else ""))


def _many(flag: str, field: str, help: str) -> Callable[[Function], Function]:
    """An option that also accepts the name of its field as a flag."""
    flags = flag, f"--{field.replace('_', '-')}"
    return click.option(*flags, field, multiple=True, help=f"{help} Repeat it for each.")


@click.command(cls=PotCommand)
@click.option("--type", required=True, help=f"{_TYPES}. Any other is kept as a note.")
@click.option("--summary", required=True, help="What is to be remembered.")
@_reading.scope
@_many("--source-ref", "source_refs", "A file, URL or ticket that shows it.")
@_one("--idempotency-key", "A retry under this key gives the first answer.")
@_one("--policy-kind", "preference, policy (required): what the rule is about.")
@_one("--prescription", "preference, policy: the rule. Default: the summary.")
@_one("--strength", "preference, policy: how firm it is.")
@_one("--audience", "preference, policy: who it is for.")
@_one("--justification-ref", "preference, policy: where the reason is given.")
@_one("--kind", "bug_pattern (required), fix: the sort of bug.")
@_one("--symptom-signature", "bug_pattern, fix: what is seen. Default: the summary.")
@_one("--scope-kind", "bug_pattern, fix: how widely it shows.")
@_many("--reproduction-step", "reproduction_steps", "bug_pattern: a step that brings it on.")
@_many("--fix-step", "fix_steps", "fix: a step of it. Default: the summary.")
@_many("--attempted-failed-fix", "attempted_failed_fixes", "fix: something that did not work.")
@_one("--root-cause", "fix: why the bug happened.")
@_one("--verification-status", "fix: such as verified, or failed. Default: unverified.")
@_one("--target-ref", "verification (required): the key or the summary of the fix.")
@_one("--outcome", "verification (required): how it went.")
@_one("--notes", "verification: how it was checked.")
@_one("--rationale", "decision (required): why it was made.")
@_one("--title", "decision: its name. Default: the summary.")
@_many("--affects-ref", "affects_refs", "decision: the key of something that it bears on.")
@_many("--alternative-rejected", "alternatives_rejected", "decision: what was not chosen.")
@click.option(
    "--supersedes",
    metavar="KEY",
    multiple=True,
    help="decision: one that it replaces, after review. Repeat it for each.",
)
def record(session: Session, **fields: Any) -> Reply[Recorded]:
    """Remember a fix, decision, preference or note.

    What only adds to the graph is written at once, and a writer's is unconfirmed. What would
    overwrite, end or revive something is left as a plan for review, as is a writer's addition to
    a confirmed record, or one that the pot's policy holds.

    It is filed under the scope's service, else its repo, else the bound checkout's, else the repo
    named as the pot; other keys, such as language, narrow it.
    """
    result = session.pot().record(**fields)
    failure = None if result.ok else Failure(str(result.status), str(result.detail))
    approve = ("graph", "commit", str(result.plan_id), "--approved-by", "NAME")
    held = result.status is Status.REVIEW_REQUIRED
    steps = [Step("Approve and commit it", approve, approves=result.plan_id)] if held else []
    return Reply(result, _show, failure=failure, warnings=result.warnings, next_steps=steps)


def _show(screen: Screen, result: Recorded) -> None:
    if result.effects and not result.replayed:
        show_effects(screen, result.effects)
        screen.line()
    if not result.ok:
        screen.line(("Nothing was written: ", "bold"), str(result.detail))
    elif result.mutations_applied:
        changes = tally(result.effects, done=True)
        screen.line(("Recorded", "bold green"), f" {result.entity_key}: {changes}.")
    else:
        screen.line(("Already recorded", "bold green"), f" {result.entity_key}: nothing changed.")
    if result.standing == "unconfirmed":
        screen.line("It is ", ("unconfirmed", "yellow"), " until a reviewer confirms it.")
