"""Proposals and receipts as replies: the verdict, the exit code, and what to do next."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from claimgraph.plugin import counted, in_words
from claimgraph.results import (
    Claim,
    Code,
    Issue,
    Proposal,
    Receipt,
    Status,
    Verification,
)
from claimgraph_cli.exits import Exit
from claimgraph_cli.reply import Failure, Reply, Step
from claimgraph_cli.screen import Screen
from claimgraph_cli.views.effects import show_effects, tally
from claimgraph_cli.views.words import coloured, literal, when

if TYPE_CHECKING:  # a single write need not import bulk loading
    from claimgraph.results import BulkVerification


def proposal_reply(plan: Proposal, *, meant_to_commit: bool = False) -> Reply[Proposal]:
    failure = None
    if meant_to_commit or not plan.ok:
        errors = _errors(plan.issues) if plan.status is Status.INVALID else []
        code = errors[0].code if errors else Status.CONFLICT if plan.conflicts else plan.status
        failure = Failure(str(code), plan.detail or f"the plan is {plan.status}")
    return Reply(
        plan,
        _show_proposal,
        failure=failure,
        warnings=_warnings(plan),
        next_steps=tuple(_steps(plan)),
        versions=plan.current_subgraph_versions,
    )


def receipt_reply(receipt: Receipt, *, with_effects: bool = False) -> Reply[Receipt]:
    if not receipt.ok:
        held = receipt.status is Status.REVIEW_REQUIRED
        review = Step("See what it would do", ("graph", "plan", receipt.plan_id))
        return Reply(
            receipt,
            _show_refusal,
            failure=Failure(str(receipt.status), receipt.detail or f"it is {receipt.status}"),
            next_steps=(review, _approving(receipt.plan_id)) if held else (),
        )

    def show(screen: Screen, _: Receipt) -> None:
        if with_effects and receipt.effects and not receipt.replayed:
            show_effects(screen, receipt.effects)
            screen.line()
        _show_receipt(screen, receipt)

    checked = receipt.verification
    return Reply(
        receipt,
        show,
        exit_code=Exit.PARTIAL if checked and not checked.ok else Exit.DONE,
        warnings=(*_warnings(receipt), *(checked.warnings if checked else ())),
        versions=None if receipt.replayed else receipt.new_subgraph_versions,
    )


def _errors(issues: Sequence[Issue]) -> list[Issue]:
    return [issue for issue in issues if issue.severity == "error"]


def _placed(issue: Issue) -> str:
    return f"{issue.path}: {issue.message}" if issue.path else issue.message


def _warnings(verdict: Proposal | Receipt) -> list[str]:
    return [
        ("downgraded: " if issue.code is Code.DOWNGRADED else "") + _placed(issue)
        for issue in verdict.issues
        # The status already tells of the need for approval.
        if issue.severity == "warning" and issue.code is not Code.APPROVAL_REQUIRED
    ]


def _approving(plan_id: str) -> Step:
    words = ("graph", "commit", plan_id, "--approved-by", "NAME")
    return Step("Have a reviewer approve and commit it", words, approves=plan_id)


def _steps(plan: Proposal) -> Iterator[Step]:
    if plan.status.is_open and not plan.conflicts:
        if plan.status is Status.REVIEW_REQUIRED:
            yield _approving(plan.plan_id)
        else:
            yield Step("Commit it", ("graph", "commit", plan.plan_id, "--verify"))
    was_open = plan.status in (Status.EXPIRED, Status.CONFLICT) and plan.effect_count
    if plan.conflicts or (was_open and not plan.reproposed_as):
        yield Step("Propose it again", ("graph", "repropose", plan.plan_id))
    if plan.status is Status.REVIEW_REQUIRED or plan.conflicts:
        yield Step("Turn it down", ("graph", "abandon", plan.plan_id, "--reason", "WHY"))


def _show_proposal(screen: Screen, plan: Proposal) -> None:
    screen.line("Plan ", (plan.plan_id, "bold"), f" in pot {plan.pot_id}: ", coloured(plan.status))
    screen.line()
    if errors := _errors(plan.issues):
        _show_errors(screen, errors, plan.status)
        _show_later_changes(screen, plan)
        return
    show_effects(screen, plan.effects)
    if plan.effects:
        screen.line()
    done = plan.status is Status.COMMITTED
    summary = tally(plan.effects, done=done) if plan.effects else "No changes"
    screen.line((f"{summary}.", "bold"))
    if plan.reason:
        screen.line(f"Reason: {literal(plan.reason)}")
    screen.line("Risk: ", coloured(plan.risk))
    for reason in plan.risk_reasons:
        place = "" if reason.op_index is None else f"operations[{reason.op_index}]: "
        screen.line(f"  {place}{reason.message}")
    for rule in plan.vouches_for:
        screen.line()
        screen.line("To approve it is to vouch for all of ", (rule.key, "bold"), ":")
        screen.details(
            (name, json.dumps(text, ensure_ascii=False)) for name, text in rule.properties.items()
        )
        screen.line()
    _show_progress(screen, plan)
    if plan.conflicts:
        screen.line()
        screen.line(("It has gone stale, and its commit would be refused:", "red"))
        for issue in plan.conflicts:
            screen.line(f"  {_placed(issue)}")
        _show_later_changes(screen, plan)


def _show_later_changes(screen: Screen, plan: Proposal) -> None:
    if plan.changed_since:
        screen.line("Written since it was proposed:")
    for change in plan.changed_since:
        record = change.record
        ended = " (ended)" if isinstance(record, Claim) and record.ending else ""
        screen.line(f"  {in_words(record)}{ended}, by {change.by} at {when(change.at)}")


def _show_progress(screen: Screen, plan: Proposal) -> None:
    if approval := plan.approval:
        screen.line(f"Approved by {approval.approved_by} at {when(approval.approved_at)}.")
    if abandonment := plan.abandonment:
        screen.line(f"Abandoned by {abandonment.abandoned_by}: {literal(abandonment.reason)}")
    elif plan.status is Status.COMMITTED:
        screen.line(f"It was committed at {when(plan.updated_at)} as mutation {plan.mutation_id}.")
        screen.line(f"It was proposed by {plan.proposer}, and committed by {plan.committed_by}.")
        if plan.reverted_by:
            screen.line(f"It was reverted by {plan.reverted_by}.")
    elif plan.status is Status.EXPIRED:
        screen.line(f"It expired at {when(plan.expires_at)}.")
    else:
        if plan.status is Status.ERROR:
            screen.line((str(plan.detail), "red"))
        new = (effect.after for effect in plan.effects if effect.before is None)
        if plan.status is Status.REVIEW_REQUIRED and any(isinstance(one, Claim) for one in new):
            screen.line("To approve it is to confirm the claims that it states.")
        screen.line(f"Nothing is written yet. The plan expires at {when(plan.expires_at)}.")


def _show_errors(screen: Screen, errors: Sequence[Issue], status: str) -> None:
    for issue in errors:
        screen.line("  ", ("x ", "red"), _placed(issue), (f" [{issue.code}]", "dim"))
    screen.line()
    advice = (
        f"Fix {counted(len(errors), 'error')}" if status == Status.INVALID else "Check the payload"
    )
    screen.line(("Nothing was written. ", "bold"), f"{advice}, and propose again.")


def _show_refusal(screen: Screen, receipt: Receipt) -> None:
    screen.line("Plan ", (receipt.plan_id, "bold"), " is not committed: ", coloured(receipt.status))
    screen.line()
    if errors := _errors(receipt.issues):
        _show_errors(screen, errors, receipt.status)
    else:
        screen.line(("Nothing was written: ", "bold"), str(receipt.detail))


def _show_receipt(screen: Screen, receipt: Receipt) -> None:
    verdict = "Already committed" if receipt.replayed else "Committed"
    changes = tally(receipt.effects, done=True) if receipt.effects else "no changes"
    summary = "nothing was written again" if receipt.replayed else changes
    screen.line((verdict, "bold green"), f" to pot {receipt.pot_id}: {summary}.")
    rows = {
        "plan": receipt.plan_id,
        "mutation": receipt.mutation_id,
        "snapshot": receipt.snapshot_id,
        "approved by": receipt.approval and receipt.approval.approved_by,
    }
    screen.details((name, text) for name, text in rows.items() if text)
    if receipt.verification:
        show_verification(screen, receipt.verification)


def show_verification(screen: Screen, checked: "Verification | BulkVerification") -> None:
    read_back = f", {counted(checked.readback_count, 'claim')} read back."
    screen.line("Verification: ", coloured(checked.status), read_back)
    if checked.detail:
        screen.line(f"  {checked.detail}")
    for key in (*checked.missing_entity_keys, *checked.missing_claim_keys):
        screen.line("  ", ("missing ", "red"), key)
