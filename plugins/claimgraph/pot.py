"""A pot, with every use case on one.

To add a use case, add a method here that is marked `reading` or `writing`. Each method imports
what it runs, since agents start a process for every command.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from attrs import NOTHING, evolve, fields

from claimgraph import plugin, results
from claimgraph._runtime.runner import Caller, Runner
from claimgraph._runtime.streams import Progress, streamed
from claimgraph._runtime.usecase import UseCase, reading, writing
from claimgraph.plugin.absent import present
from claimgraph.plugin.store import Store
from claimgraph_kernel.state.arguments import check_request
from claimgraph_kernel.state.context import Role
from claimgraph_kernel.storage.markers import DEFAULT_CONFIDENCE_THRESHOLD
from claimgraph_kernel.usecases.administration import pots
from claimgraph_kernel.values.errors import (
    ClaimgraphError,
    NotPermittedError,
    StoreError,
    UsageError,
)
from claimgraph_kernel.values.instants import Moment

if TYPE_CHECKING:
    from threading import Event

    from networkx import MultiDiGraph

    from claimgraph import BulkInput, Registry
    from claimgraph._files.documents import Source
    from claimgraph.checkout import Checkout
    from claimgraph.checkout.scopes import Standpoint
    from claimgraph.citations.working_copy import WorkingCopy
    from claimgraph.mirrors import Mirror

T = TypeVar("T")
Texts = str | Sequence[str]


def _request(cls: type[T], arguments: Mapping[str, Any]) -> T:
    """The kernel's request, from the arguments of the same names. None takes its default."""
    given = ((one, arguments[one.name]) for one in fields(cls))  # type: ignore[arg-type]
    return cls(**{one.name: it for one, it in given if it is not None or one.default is NOTHING})


class Pot:
    """One graph, with its plans and its journal. `Connection.pot` gives one. Threads may share it.

    A verdict on a payload or a plan is a result, and never raises. `claimgraph.results` has the
    types of results. A time is a `datetime`, or text in ISO 8601. An optional argument of "" counts
    as left out. Beyond what its own docstring lists, any method may raise:

    - `UsageError`, if an argument is at fault or a write goes to an archived pot;
    - `NotPermittedError`, if the caller's role is too low. A write takes at least a writer;
    - `StoreError`, if the store or the server cannot be reached, read or written.

    After either of the first two, no fact was written.
    """

    def __init__(self, store: Store, pot_id: str, caller: Caller | None = None) -> None:
        self.id = pot_id
        self.runner = Runner(store, pot_id, caller or Caller())
        self.working_copy: WorkingCopy | None = None
        """Where citations of code are pinned and checked, for a pot from `in_checkout`."""
        self.standpoint: Standpoint | None = None
        """From where the scope and the paths of a request are meant. `in_checkout` sets it too."""

    def __repr__(self) -> str:
        return f"<Pot {self.id!r}>"

    def state(self) -> results.PotState:
        """Give the pot's versions, and whether it is archived."""
        return self.runner.read(pots.pot_state, None)

    # Plans

    @writing()
    def propose(self, payload: Any, *, ttl: str | None = None) -> results.Proposal:
        """Check a payload and store it as a plan, with its risk and effects. It writes no fact.

        Args:
            payload: `{"operations": [...]}`, a list of operations, or one operation.
            ttl: How long the plan lasts, such as `30m`, `2h`, `3d` or `1w`.

        Returns:
            A plan whose `status` is `validated`, or `review_required` if it needs approval first. A
            payload at fault gives `invalid` or `conflict` with its `issues`, and does not raise. A
            payload that was committed under the same idempotency key gives that plan.
        """
        from claimgraph_kernel.plans.propose import Propose
        from claimgraph_kernel.usecases.proposing import propose

        return self.runner.write(propose, Propose(payload, ttl=ttl))

    @writing()
    def commit(
        self, plan_id: str, *, approved_by: str | None = None, verify: bool = False
    ) -> results.Receipt:
        """Apply a plan, whole or not at all.

        Args:
            plan_id: From `propose`.
            approved_by: Approve it in the same call, under this name. It takes a reviewer.
            verify: Read the commit back afterwards, from a new snapshot.

        Returns:
            A receipt. If `ok`, the plan is durable and in the journal; a second commit returns the
            same receipt, marked `replayed`. Otherwise no fact was written, and `status` says why,
            such as `review_required`, `conflict`, `expired` or `not_found`.

        Raises:
            NotPermittedError: `approved_by` is given by one who may not approve the plan.
            StoreError: The store failed. Committing the plan again is safe, and settles its fate.
        """
        from claimgraph._runtime.commits import commit_plan
        from claimgraph_kernel.plans.commit import CommitPlan

        return commit_plan(self.runner, CommitPlan(plan_id, approved_by=approved_by, verify=verify))

    @writing()
    def mutate(
        self,
        payload: Any,
        *,
        dry_run: bool = False,
        allow_review_required: bool = False,
        approved_by: str | None = None,
        ttl: str | None = None,
        verify: bool = False,
    ) -> results.Receipt | results.Proposal:
        """Propose and commit in one step.

        Args:
            payload: `{"operations": [...]}`, a list of operations, or one operation.
            dry_run: Tell what would happen, and write nothing.
            allow_review_required: A plan that needs review commits only with this and
                `approved_by`.
            approved_by: Approve it in the same call, under this name. It takes a reviewer.
            ttl: How long the plan lasts, such as `30m`, `2h`, `3d` or `1w`.
            verify: Read the commit back afterwards, from a new snapshot.

        Returns:
            A `Receipt` if it was committed. A `Proposal` for a dry run, or for a plan that is
            invalid or waits for review.
        """
        from claimgraph._runtime.commits import propose_and_commit
        from claimgraph_kernel.plans.mutate import Mutate

        return propose_and_commit(self.runner, _request(Mutate, locals()))

    @reading()
    def plan(
        self,
        plan_id: str,
        *,
        limit: int | None = None,
        skip: int = 0,
        held: bool = False,
        check: bool = True,
    ) -> results.Proposal:
        """Show a plan with its effects, and whether it has gone stale.

        Args:
            plan_id: From `propose`.
            limit: The most effects to give. With none, all.
            skip: How many effects to pass over.
            held: Give only the effects of the operations that need review.
            check: Look for conflicts, which reads all that the plan's commit would.

        Returns:
            The plan, with its present `status`.

        Raises:
            UsageError: No plan has this id.
        """
        from claimgraph_kernel.plans.commit import ShowPlan, show_plan

        return self.runner.read(show_plan, _request(ShowPlan, locals()))

    @reading()
    def plans(
        self,
        status: Texts = (),
        limit: int = 50,
        *,
        order: Literal["change", "due"] = "change",
        after: str | None = None,
        effects: int = 0,
    ) -> results.PlanList:
        """List plans, by status.

        Args:
            status: One or more statuses. With none, any.
            limit: The most to give, from 1 to 10,000.
            order: `change` sorts by last change. `due` sorts open plans by expiry, and supports
                `after`.
            after: The `next` of the page before.
            effects: How many effects to show for each plan: those that need review, if it has any.

        Returns:
            A page of plans.
        """
        from claimgraph_kernel.plans.lookup import ListPlans, list_plans

        return self.runner.read(list_plans, _request(ListPlans, locals()))

    @reading()
    def queue(
        self,
        *,
        stage: Literal["review", "ready"] = "review",
        proposer: str | None = None,
        risk: Literal["low", "medium", "high"] | None = None,
        place: str | None = None,
        limit: int = 50,
        after: str | None = None,
        check: bool = True,
    ) -> results.Queue:
        """List the plans that wait, with what each does, those closest to expiry first.

        Args:
            stage: `review` for those that need approval, `ready` for those that can be committed.
            proposer: Only this principal's.
            risk: Only those of this risk.
            place: Only those that write to a key with this text in it, or to this subgraph.
            limit: The most to give, from 1 to 200.
            after: The `next` of the page before.
            check: Find out which are stale, which reads all that their commits would.

        Returns:
            A page of plans, with counts that cover every page.
        """
        from claimgraph_kernel.plans.queue import ShowQueue, queue

        return self.runner.read(queue, _request(ShowQueue, locals()))

    @writing(Role.REVIEWER)
    def approve(self, plan_id: str, by: str | None = None) -> results.Proposal:
        """Approve a plan, for a later commit.

        Args:
            plan_id: From `propose`.
            by: The name to record. An authenticated principal approves under their own.

        Returns:
            The plan, whose `status` is `approved`, or else says why it cannot be. A stale plan
            is not approved, and has `ok` false, and its `conflicts`.

        Raises:
            UsageError: No plan has this id.
            NotPermittedError: It takes a reviewer.
        """
        from claimgraph_kernel.plans.review import Approve, approve

        return self.runner.write(approve, Approve(plan_id, by))

    @writing()
    def abandon(self, plan_id: str, reason: str) -> results.Proposal:
        """Give up a plan, with a reason.

        Args:
            plan_id: From `propose`.
            reason: Why. It is kept with the plan.

        Returns:
            The plan, whose `status` is `abandoned`, or else says why it cannot be.

        Raises:
            UsageError: No plan has this id.
        """
        from claimgraph_kernel.plans.review import Abandon, abandon

        return self.runner.write(abandon, Abandon(plan_id, reason))

    @writing()
    def repropose(self, plan_id: str, *, ttl: str | None = None) -> results.Proposal:
        """Propose an expired or stale plan again, against the present graph.

        Args:
            plan_id: From `propose`.
            ttl: How long the new plan lasts, such as `30m`, `2h`, `3d` or `1w`.

        Returns:
            A new plan, with the same proposer. It is `invalid` if its steps no longer fit the
            graph. A plan that is open and not stale gives itself.

        Raises:
            UsageError: No plan has this id, or it was committed, abandoned or never open.
            NotPermittedError: It takes the plan's proposer, or a reviewer.
        """
        from claimgraph_kernel.plans.repropose import Repropose, repropose

        return self.runner.write(repropose, Repropose(plan_id, ttl=ttl))

    @writing()
    def revert(
        self, mutation_id: str, *, reason: str | None = None, ttl: str | None = None
    ) -> results.Proposal:
        """Propose the inverse of a commit, for review.

        Args:
            mutation_id: From the commit's receipt.
            reason: Why. It is kept with the plan.
            ttl: How long the plan lasts, such as `30m`, `2h`, `3d` or `1w`.

        Returns:
            A plan, to approve and commit as any other. No fact is written yet.

        Raises:
            UsageError: No commit has this id.
        """
        from claimgraph_kernel.plans.revert import Revert, revert

        return self.runner.write(revert, Revert(mutation_id, reason=reason, ttl=ttl))

    # Citations of code

    def in_checkout(
        self, checkout: Checkout, *, repo: str | None = None, folder: Path | None = None
    ) -> Self:
        """Give this pot as seen from a git checkout.

        Its writes pin the evidence that names a file there, and its reads give the state of
        each citation. Scopes and paths are taken as the CLI takes them there. So if this is the
        bound pot, or `repo` is given, a record or a read that names no place means the repository.

        Args:
            checkout: From `claimgraph.checkout.find_checkout`.
            repo: The repository's key, such as `repo:shop`. Default: that of the binding.
            folder: Where relative paths start, unless they exist only from the top.

        Raises:
            UsageError: The checkout is not bound, and no `repo` is given.
        """
        from claimgraph.checkout import Binding
        from claimgraph.checkout.scopes import Standpoint
        from claimgraph.citations.working_copy import WorkingCopy

        if not (binding := Binding(pot=self.id, repo=repo) if repo else checkout.binding):
            raise UsageError("repo: the checkout is not bound, so name its repository")
        pot, bound = copy(self), evolve(checkout, binding=binding)
        pot.working_copy = WorkingCopy(checkout, binding.repo, folder)
        pot.standpoint = Standpoint(bound, folder, is_default=binding.pot == self.id)
        return pot

    def check(self, *, base: str | None = None, update: bool = False) -> results.CheckReport:
        """Check each citation of code against the checkout. With none, all are `unchecked`.

        Args:
            base: A branch or commit. Keep to what the checkout's branch has touched since then.
            update: Pin moved lines anew, and file an inbox item for each changed fact, once.

        Returns:
            Each citation with its state. `ok` is false if any has changed or gone.

        Raises:
            UsageError: The clone lacks `base`, or an argument needs a checkout and there is none.
        """
        from claimgraph.citations.check import check

        return check(self, base, update)

    @writing()
    def recheck(
        self,
        key: str,
        verdict: str,
        *,
        text: str | None = None,
        at: str | None = None,
        approved_by: str | None = None,
        pins: Sequence[results.Repin] = (),
    ) -> results.Receipt | results.Proposal:
        """Settle a fact whose cited code has changed.

        Args:
            key: Of the claim. An entity stands for those of its claims that cite code.
            verdict: `holds`, `correct` or `retract`.
            text: For `correct`, what is true now. For `retract`, the reason.
            at: Where the code is now, such as `src/pay.py:80-92`. Default: the lines that stand
                in the place of the cited ones.
            approved_by: Approve it in the same call, under this name. It takes a reviewer.
            pins: The code as it is now. `in_checkout` fills these in.

        Returns:
            A `Receipt` if it was committed, or else the plan that waits for review.

        Raises:
            UsageError: The fact cites no code, or is said to hold for code that has not changed.
        """
        from claimgraph_kernel.usecases.citations.recheck import Recheck, recheck

        if at is not None:
            raise UsageError("at: this needs a git checkout")
        return self.runner.write(recheck, _request(Recheck, locals()))

    @reading()
    def citing_claims(
        self,
        repo: str | None = None,
        *,
        key: str | None = None,
        limit: int = 5000,
        cursor: str | None = None,
    ) -> results.Citing:
        """List the claims that cite code and have not ended, with their pins. `check` uses it.

        Args:
            repo: The key of the repository. With none, any.
            key: Only the fact of this claim, or the facts on this entity.
            limit: The most to give, from 1 to 10,000.
            cursor: That of the page before.

        Returns:
            A page of claims.
        """
        from claimgraph_kernel.usecases.citations.listing import ListCiting, citing_claims

        return self.runner.read(citing_claims, _request(ListCiting, locals()))

    @writing()
    def update_citations(
        self, *, moved: Sequence[results.Repin] = (), stale: Sequence[results.Citation] = ()
    ) -> results.CitationsUpdated:
        """Store what a check found. `check` uses it.

        Args:
            moved: New pins of the same lines. One of other lines is passed over.
            stale: The citations that have changed or gone.

        Returns:
            The claims that were pinned anew, and the inbox items that were filed or closed.
        """
        from claimgraph_kernel.usecases.citations.updating import UpdateCitations, update_citations

        return self.runner.write(update_citations, _request(UpdateCitations, locals()))

    # Other writes

    @writing()
    def record(
        self,
        type: str,
        summary: str,
        *,
        scope: Mapping[str, Texts] | None = None,
        source_refs: Texts = (),
        idempotency_key: str | None = None,
        policy_kind: str | None = None,
        prescription: str | None = None,
        strength: str | None = None,
        audience: str | None = None,
        code_scope: Mapping[str, str] | None = None,
        justification_ref: str | None = None,
        kind: str | None = None,
        symptom_signature: str | None = None,
        reproduction_steps: Texts = (),
        scope_kind: str | None = None,
        fix_steps: Texts = (),
        attempted_failed_fixes: Texts = (),
        root_cause: str | None = None,
        verification_status: str | None = None,
        target_ref: str | None = None,
        outcome: str | None = None,
        notes: str | None = None,
        rationale: str | None = None,
        title: str | None = None,
        affects_refs: Texts = (),
        alternatives_rejected: Texts = (),
        supersedes: Texts = (),
        pins: Sequence[results.Cited] = (),
    ) -> results.Recorded:
        """Remember a fix, decision, preference or note. It is written at once if it only adds.

        Args:
            type: Such as `fix` or `decision`. One that the ontology lacks is kept as a note.
            summary: What is to be remembered.
            scope: Where it holds: its `service`, else its `repo`, else the checkout's
                repository, else the one named as the pot.
            source_refs: Where it comes from.
            idempotency_key: A name for this one write, which makes it safe to send again.
            policy_kind: A preference or policy needs this: what the rule is about, such as
                `testing`.
            prescription: The rule of a preference or policy. Default: the summary.
            strength, audience: Of a preference or policy.
            code_scope: Narrows a preference or policy, such as to a `language`.
            justification_ref, scope_kind: Where a rule comes from, and the kind of thing that a bug
                affects.
            kind: A bug pattern needs this: the sort of bug, such as `timeout`.
            symptom_signature: What is seen when the bug shows. Default: the summary.
            reproduction_steps, attempted_failed_fixes: How a bug shows, and what did not fix it.
            fix_steps: What a fix did. Default: the summary.
            root_cause, verification_status: Of a fix.
            target_ref: A verification needs this: the key or the summary of the fix.
            outcome: A verification needs this: `worked`, `partial` or `didnt_work`.
            notes, title: Of a verification, and of a decision.
            rationale: A decision needs this.
            affects_refs, alternatives_rejected: Of a decision.
            supersedes: The keys of the decisions that it replaces.
            pins: What a checkout found for the `source_refs`. `in_checkout` fills these in.

        Returns:
            The outcome, with the keys that were written, or the plan that waits for review.

        Raises:
            UsageError: A field that this type of record needs is missing.
        """
        from claimgraph_kernel.usecases.records.record import record
        from claimgraph_kernel.usecases.records.record_fields import Record

        return self.runner.write(record, _request(Record, locals()))

    @writing()
    def command(
        self, command: Any, payload: Any = None, idempotency_key: str | None = None
    ) -> results.CommandResult:
        """Run CreateNode, UpdateNode or CreateRelation.

        Args:
            command: Its name; or the whole body, with `command`, `payload` and `idempotencyKey`.
            payload: The command's fields, if `command` is a name.
            idempotency_key: A name for this one write, which makes it safe to send again.

        Returns:
            The outcome. A refused command is a result that names its problems, and does not raise.
        """
        from claimgraph_kernel.usecases.commands import gateway

        return self.runner.write(gateway.command, _request(gateway.Command, locals()))

    @writing(Role.REVIEWER)
    def confirm(self, keys: Texts, *, seen: int | None = None) -> results.Confirmed:
        """Vouch for claims that another stated, so that they read as confirmed.

        Args:
            keys: The keys of claims, or of entities. An entity stands for the claims on it that
                hold now.
            seen: From `unconfirmed`. Nothing is confirmed if one of them has changed since.

        Returns:
            The claims that were confirmed.

        Raises:
            UsageError: A key names no claim or entity.
            NotPermittedError: It takes a reviewer.
        """
        from claimgraph_kernel.plans.confirm import Confirm, confirm

        return self.runner.write(confirm, _request(Confirm, locals()))

    @reading()
    def unconfirmed(self, *, limit: int = 25, after: str | None = None) -> results.Unconfirmed:
        """List the claims that no reviewer has vouched for, rules and decisions first.

        Args:
            limit: The most claims to give, up to 200. With 0, they are only counted.
            after: The `next` of the page before.

        Returns:
            A page of claims, each beside the stored facts that are close to it.
        """
        from claimgraph_kernel.usecases.unconfirmed import ListUnconfirmed, unconfirmed

        return self.runner.read(unconfirmed, _request(ListUnconfirmed, locals()))

    @writing(Role.REVIEWER)
    def retract_unconfirmed(self, keys: Texts, reason: str) -> results.Receipt:
        """Retract unconfirmed claims as never true, at once and in one commit.

        Args:
            keys: The keys of claims, or of entities, as for `confirm`.
            reason: Why. It is kept with each claim.

        Returns:
            The commit's receipt.

        Raises:
            UsageError: A key names nothing, or a confirmed claim.
            NotPermittedError: It takes a reviewer.
        """
        from claimgraph_kernel.plans.confirm import RetractUnconfirmed, retract_unconfirmed

        return self.runner.write(retract_unconfirmed, _request(RetractUnconfirmed, locals()))

    @writing(Role.ADMIN)
    def erase(
        self, key: str | None = None, *, text: str | None = None, confirm: bool = False
    ) -> results.Erasure:
        """Remove an entity, a claim, a plan, an inbox item or a text for good.

        Args:
            key: Of an entity or a claim, or the id of a plan or an inbox item.
            text: In place of a key: a secret to erase wherever it is. The result never repeats it.
            confirm: Without it, the result only tells what would go.

        Returns:
            What went, or would go, and whether the store's files were scrubbed of it.

        Raises:
            UsageError: Neither or both of `key` and `text` are given.
            NotPermittedError: It takes an admin.
        """
        from claimgraph_kernel.usecases.erasure.erase import Erase, erase

        request = Erase(key, text=text, confirm=confirm)
        if not confirm:
            return self.runner.read(erase, request)
        erasure = self.runner.write(erase, request)
        try:
            lingers_in = self.runner.store.scrub(self.id)
        except StoreError as cause:
            detail = f"it is erased, but may linger in the store's files; erase it again: {cause}"
            return evolve(erasure, detail=detail)
        return evolve(erasure, scrubbed=not (lingers_in or erasure.kept_in), lingers_in=lingers_in)

    @writing(Role.ADMIN)
    def prune(
        self, *, older_than: str = "30d", attempts: bool = False, dry_run: bool = False
    ) -> results.Pruned:
        """Drop the steps and effects of plans that died long ago. The graph does not change.

        It takes many short transactions, so if it is cut short, run it again.

        Args:
            older_than: How long ago a plan must have expired, failed or been abandoned.
            attempts: Also drop rejected attempts of that age from the audit log.
            dry_run: Only count.

        Returns:
            How many plans and attempts were pruned.

        Raises:
            UsageError: `older_than` is not a duration such as `12h`, `30d` or `4w`.
            NotPermittedError: It takes an admin.
        """
        from claimgraph._runtime.commits import in_steps
        from claimgraph_kernel.usecases.administration import pruning

        job = self.runner.read(pruning.start, _request(pruning.Prune, locals()))

        def has_pruned() -> bool:
            return not dry_run and bool(job.so_far.plans or job.so_far.attempts)

        with in_steps(has_pruned):
            while job.left:
                job = (self.runner.read if dry_run else self.runner.write)(pruning.advance, job)
            if has_pruned():
                self.runner.store.scrub(self.id)  # which gives the space back
        return job.so_far

    # Reads

    @reading()
    def context(
        self,
        query: str | None = None,
        *,
        paths: Texts = (),
        scope: Mapping[str, str] | None = None,
        limit: int = 20,
        budget: int = 1500,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> results.ContextResult:
        """All that bears on some words, some files or both, within a budget of tokens.

        It gives the rules in force there, decisions, past bugs with the fixes that worked and
        failed, notes, owners, dependents and the latest changes. Hard, confirmed rules come first.

        Args:
            query: The task, a question or a pasted error.
            paths: The files or folders at hand, from the repository's top.
            scope: Such as `{"repo": "shop"}` or `{"service": "till"}`.
            limit: The most to give, from 1 to 10,000.
            budget: The most tokens to give.
            as_of: Valid time: what was true then. It defaults to the time of `known_at`.
            known_at: System time, or a snapshot id: what the pot held then. It defaults to now.

        Returns:
            The `items`, the same as Markdown in `text`, and what was left out.
        """
        from claimgraph._runtime.recalling import recall
        from claimgraph_kernel.usecases.context.gather import context
        from claimgraph_kernel.usecases.context.results import GetContext

        return recall(self.runner, context, _request(GetContext, locals()))

    @reading()
    def read(
        self,
        *,
        subgraph: str | None = None,
        view: str,
        scope: Mapping[str, str] | None = None,
        query: str | None = None,
        query_threshold: float | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        time_window: str | None = None,
        environment: str | None = None,
        source_ref: Texts = (),
        depth: int | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        limit: int = 12,
        sort: Literal["auto", "score", "occurred_at"] = "auto",
        dedupe: Literal["auto", "none", "source_ref", "activity"] = "auto",
        detail: Literal["compact", "full"] = "compact",
        relations: Literal["summary", "full"] = "summary",
        raw: bool = False,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> results.ViewResult:
        """One view of the graph, such as the bugs that a service has had, ranked.

        Args:
            subgraph: Only this subgraph.
            view: Such as `timeline`, or with its subgraph, `recent_changes.timeline`.
            scope: Such as `{"service": "till", "path": "src/pay"}`.
            query: Words to look for.
            query_threshold: The share of the query's words that an item must hold. Default: any.
            since: Not before this time.
            until: Not after this time.
            time_window: Such as `7d`, back from `until` or the time of the read.
            environment: Such as `prod`.
            source_ref: Only what cites this source.
            depth, direction: How far and which way a view that follows relations goes.
            limit: The most to give, from 1 to 10,000.
            sort: By score or by time. `auto` is what suits the view.
            dedupe: One result for each entity, for each claim, or for each set of sources.
            detail, relations: How much to tell of each item, and of its relations.
            raw: Give a timeline as `items` rather than `events`.
            as_of: Valid time: what was true then. It defaults to the time of `known_at`.
            known_at: System time, or a snapshot id: what the pot held then. It defaults to now.

        Returns:
            The ranked `items`, or for a timeline `events`, with how well they cover the request.

        Raises:
            UsageError: The view, the subgraph or a key of the scope is unknown.
        """
        from claimgraph._runtime.recalling import recall
        from claimgraph_kernel.usecases.reads.read import ReadView, read_view

        return recall(self.runner, read_view, _request(ReadView, locals()))

    @reading()
    def search_entities(
        self,
        query: str,
        *,
        type: str | None = None,
        external_id: str | None = None,
        predicate: str | None = None,
        subgraph: str | None = None,
        scope: Mapping[str, str] | None = None,
        truth: str | None = None,
        source_system: str | None = None,
        source_family: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        environment: str | None = None,
        source_ref: Texts = (),
        limit: int = 10,
        supporting_claims: int = 0,
    ) -> results.SearchResult:
        """Entities by key, name or text, the best match first.

        Each filter from `predicate` on asks for a live claim on the entity. One claim must pass
        all.

        Args:
            query: A key, a name, a question or a pasted error.
            type: An entity type.
            external_id: The end of the entity's key, its `external_id`, or one of its
                `external_ids`.
            predicate, scope, truth, source_system: What the claim must have.
            subgraph: Only this subgraph.
            source_family: What a source starts with, such as `github` for `github:pr:7`.
            since: Not before this time.
            until: Not after this time.
            environment: Such as `prod`.
            source_ref: Only what cites this source.
            limit: The most to give, from 1 to 10,000.
            supporting_claims: How many live claims to show with each entity.

        Returns:
            The hits.
        """
        from claimgraph._runtime.recalling import recall
        from claimgraph_kernel.usecases.reads.search import search_entities
        from claimgraph_kernel.usecases.reads.search_filters import SearchEntities

        return recall(self.runner, search_entities, _request(SearchEntities, locals()))

    @reading()
    def neighborhood(
        self,
        entity: str,
        *,
        predicate: Texts = (),
        depth: int = 2,
        direction: Literal["out", "in", "both"] = "both",
        limit: int = 50,
        detail: Literal["summary", "full"] = "summary",
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> results.Neighborhood:
        """The live relations around an entity, now or at another time.

        Args:
            entity: A key or an id.
            predicate: One or more predicates, which may be separated by commas. With none, all of
                them.
            depth, direction: How many relations to follow from the entity, and which way.
            limit: The most relations to give. Nearer ones come first.
            detail: `full` adds properties.
            as_of: Valid time: what was true then. It defaults to the time of `known_at`.
            known_at: System time, or a snapshot id: what the pot held then. It defaults to now.

        Returns:
            The entity, its neighbours and the relations between them.
        """
        from claimgraph_kernel.usecases.reads.neighborhood import ReadNeighborhood, neighborhood

        return self.runner.read(neighborhood, _request(ReadNeighborhood, locals()))

    @reading()
    def facts(
        self,
        entity: str,
        *,
        relation: str | None = None,
        direction: Literal["out", "in", "both"] = "both",
        limit: int = 10,
        after: str | None = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> results.EntityFacts:
        """All the claims that hold on an entity, by relation and direction, a page at a time.

        Args:
            entity: A key.
            relation: Only this one, such as `owned by` or `OWNED_BY`.
            direction: `out` for the claims that it is the subject of, and `in` for the others.
            limit: The most to give of each group, from 1 to 1,000.
            after: The `next` of a group. It needs that group's `relation` and `direction`.
            as_of: Valid time: what was true then. It defaults to the time of `known_at`.
            known_at: System time, or a snapshot id: what the pot held then. It defaults to now.

        Returns:
            The entity, those merged into it, and each group with its total.
        """
        from claimgraph_kernel.usecases.reads.entity_facts import ReadFacts, entity_facts

        return self.runner.read(entity_facts, _request(ReadFacts, locals()))

    @reading()
    def tree(
        self,
        entity: str | None = None,
        *,
        depth: int = 3,
        limit: int = 200,
        known_at: Moment | None = None,
    ) -> results.Tree:
        """The hierarchy under an entity.

        Args:
            entity: A key or an id. With none, the root.
            depth: How many levels to give.
            limit: The most to give, from 1 to 10,000.
            known_at: System time, or a snapshot id: what the pot held then. It defaults to now.

        Returns:
            The entity and its descendants.
        """
        from claimgraph_kernel.usecases.reads.tree import ReadTree, tree

        return self.runner.read(tree, ReadTree(entity, depth=depth, limit=limit, known_at=known_at))

    @reading()
    def why(self, key: str, *, limit: int = 20) -> results.Why:
        """Who said a thing, on what evidence, who approved it, and what it replaced.

        Args:
            key: Of a claim or of an entity.
            limit: The most claims to give, and the most statements about each thing.

        Returns:
            An account of the claim, or of the entity and its claims.
        """
        from claimgraph_kernel.usecases.reads.why import AskWhy, why

        return self.runner.read(why, AskWhy(key, limit=limit))

    @reading()
    def sources(
        self,
        claim_key: str,
        *,
        limit: int = 50,
        after: str | None = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> results.Sources:
        """Every live claim of one relation, strongest first. Other reads show only the first 20.

        Args:
            claim_key: Of any claim of the relation.
            limit: The most claims to give, from 1 to 10,000.
            after: The `next` of the page before.
            as_of: Valid time: what was true then.
            known_at: System time, or a snapshot id: what the pot held then.

        Returns:
            A page of the claims, and how many there are.

        Raises:
            UsageError: The pot has no such claim.
        """
        from claimgraph_kernel.usecases.reads.sources import ReadSources, sources

        return self.runner.read(sources, _request(ReadSources, locals()))

    @reading()
    def history(
        self,
        *,
        entity: str | None = None,
        claim: str | None = None,
        subgraph: str | None = None,
        plan: str | None = None,
        mutation: str | None = None,
        person: str | None = None,
        kind: Literal["add", "change", "end", "merge", "revert", "confirm"] | None = None,
        status: Texts = (),
        since: Moment | None = None,
        until: Moment | None = None,
        limit: int = 50,
    ) -> results.History:
        """What was proposed and committed, newest first.

        The entries are plans. With any of the first five filters, they are claims too.

        Args:
            entity, claim: Only what touched the entity or the claim with this key.
            subgraph: Only this subgraph.
            plan: A plan's id.
            mutation: A commit's id.
            person: Only the plans that they proposed, approved or rejected.
            kind: Only the plans that make a change of this kind.
            status: Only the plans in one of these states.
            since: Not before this time.
            until: Not after this time.
            limit: The most to give, from 1 to 10,000.

        Returns:
            The entries.
        """
        from claimgraph_kernel.usecases.reads.history import ReadHistory, history

        return self.runner.read(history, _request(ReadHistory, locals()))

    @reading()
    def changes(
        self, *, after: int = 0, skip: int = 0, mutation_id: str | None = None, limit: int = 100
    ) -> results.Feed:
        """The journal from a position on, with its effects.

        Args:
            after: The sequence of the last entry that was taken whole.
            skip: How many facts of the next entry were taken.
            mutation_id: Of the last entry that was taken, whole or in part. With it, a reset is
                always noticed.
            limit: The most entries to give.

        Returns:
            A page of entries, and in `next` the arguments for the page that follows.
        """
        from claimgraph_kernel.usecases.reads.feed import ReadChanges, changes

        return self.runner.read(changes, _request(ReadChanges, locals()))

    @reading()
    def quality(
        self,
        report: str = "summary",
        *,
        subgraph: str | None = None,
        limit: int = 50,
        threshold: float = DEFAULT_CONFIDENCE_THRESHOLD,
        dismissed: bool = False,
        survivor: str | None = None,
    ) -> results.QualityReport:
        """What may be wrong in the graph, over the whole pot, with a next step for each finding.

        Args:
            report: `summary`, or the name of a report.
            subgraph: Only this subgraph.
            limit: The most to give, from 1 to 10,000.
            threshold: A confidence under this is low.
            dismissed: List the dismissed findings in place of the others.
            survivor: The key of a duplicate. Its group's payload merges the others into it.

        Returns:
            The findings of one report, or for `summary` the counts of all.
        """
        from claimgraph_kernel.usecases.reports.quality import ReadQuality, quality

        return self.runner.read(quality, _request(ReadQuality, locals()))

    @writing(Role.REVIEWER)
    def dismiss(self, finding_id: str, reason: str) -> results.Finding:
        """Leave a finding out of the reports and their counts, until its facts change.

        Args:
            finding_id: From `quality`.
            reason: Why it needs no action.

        Returns:
            The finding, with its `dismissal`.

        Raises:
            UsageError: The finding has gone, or has changed since it was read.
            NotPermittedError: It takes a reviewer.
        """
        from claimgraph_kernel.usecases.reports.dismiss import Dismiss, dismiss

        return self.runner.write(dismiss, Dismiss(finding_id, reason))

    @writing(Role.REVIEWER)
    def undismiss(self, finding_id: str) -> results.Finding:
        """Bring a dismissed finding back into the reports.

        Args:
            finding_id: From `quality`, with `dismissed`.

        Returns:
            The finding.

        Raises:
            UsageError: The finding has gone, or has changed since it was read.
            NotPermittedError: It takes a reviewer.
        """
        from claimgraph_kernel.usecases.reports.dismiss import Undismiss, undismiss

        return self.runner.write(undismiss, Undismiss(finding_id))

    @reading()
    def status(self) -> results.GraphStatus:
        """A pot's size, health and open plans.

        Returns:
            Its versions, counts and totals of findings.
        """
        from claimgraph_kernel.usecases.reports.status import status

        return self.runner.read(status, None)

    # The ontology and the review policy

    @reading()
    def catalog(
        self, *, task: str | None = None, subgraph: str | None = None, profile: str = "full"
    ) -> results.Catalog:
        """List the views, operations, entity types and predicates of the pot.

        Args:
            task: What you are about to do. The views are then ranked by the words that they share
                with it.
            subgraph: Only this subgraph.
            profile: `read` leaves out all that only a write needs.

        Returns:
            The listings.
        """
        from claimgraph_kernel.usecases.guides.catalog import ShowCatalog, show_catalog

        return self.runner.read(show_catalog, _request(ShowCatalog, locals()))

    @reading()
    def describe(
        self, subgraph: str, view: str | None = None, examples: bool = False
    ) -> results.Description:
        """Tell what a subgraph holds, and how to read and write it.

        Args:
            subgraph: A subgraph's name.
            view: Only this view of it.
            examples: Add example payloads.

        Returns:
            Its views, entity types and predicates.
        """
        from claimgraph_kernel.usecases.guides.catalog import Describe, describe

        return self.runner.read(describe, Describe(subgraph, view, examples))

    @reading()
    def mutation_template(self, kind: str = "repo-baseline") -> results.Template:
        """Give a payload to fill in.

        Args:
            kind: The template's name.

        Returns:
            The payload, whose placeholders must be replaced.
        """
        from claimgraph_kernel.usecases.guides.templates import ShowTemplate, show_template

        return self.runner.read(show_template, ShowTemplate(kind))

    @reading()
    def ontology(self) -> results.PotOntology:
        """Show the pot's ontology.

        Returns:
            Its version and its declarations.
        """
        from claimgraph_kernel.usecases.administration.ontology import show_ontology

        return self.runner.read(show_ontology, None)

    @reading(Role.ADMIN)
    def check_ontology(self, document: Any) -> results.OntologyChange:
        """Tell whether an ontology is coherent, and whether the stored facts fit it.

        Args:
            document: All that the pot is to add to the default ontology. It replaces the pot's last
                document.

        Returns:
            What would change, and the stored facts that would not fit. Nothing is written.

        Raises:
            NotPermittedError: It takes an admin.
        """
        from claimgraph_kernel.usecases.administration.ontology import NewOntology, check_ontology

        return self.runner.read(check_ontology, NewOntology(document))

    @writing(Role.ADMIN)
    def apply_ontology(self, document: Any) -> results.OntologyChange:
        """Replace what the pot adds to the default ontology, if the stored facts fit.

        Args:
            document: All that the pot is to add to the default ontology. It replaces the pot's last
                document.

        Returns:
            What changed, or the stored facts that prevent it.

        Raises:
            NotPermittedError: It takes an admin.
        """
        from claimgraph_kernel.usecases.administration.ontology import NewOntology, apply_ontology

        return self.runner.write(apply_ontology, NewOntology(document))

    @reading()
    def policy(self) -> results.ReviewPolicy:
        """Show what the pot holds for review.

        Returns:
            The policy.
        """
        from claimgraph_kernel.usecases.administration.policy import show_policy

        return self.runner.read(show_policy, None)

    @writing(Role.ADMIN)
    def set_policy(self, document: Any) -> results.PolicySet:
        """Replace the pot's review policy.

        Args:
            document: An object with the lists `hold` and `trust`. One that is left out is empty.

        Returns:
            The new policy.

        Raises:
            UsageError: The document is not a policy.
            NotPermittedError: It takes an admin.
        """
        from claimgraph_kernel.usecases.administration.policy import SetPolicy, set_policy

        return self.runner.write(set_policy, SetPolicy(document))

    # The inbox

    @writing()
    def inbox_add(
        self,
        summary: str,
        *,
        details: str | None = None,
        evidence: Texts = (),
        source_refs: Texts = (),
        subgraphs: Texts = (),
        created_by: str | None = None,
    ) -> results.Inbox:
        """Note something for later. It writes no fact.

        Args:
            summary: What was noticed.
            details, evidence, source_refs: More about it, what shows it, and where it was seen.
            subgraphs, created_by: Where it may belong, and who noticed it.

        Returns:
            The new item.
        """
        from claimgraph_kernel.usecases.inbox.actions import AddItem, add_item

        return self.runner.write(add_item, _request(AddItem, locals()))

    @reading()
    def inbox_list(
        self,
        *,
        status: Texts = (),
        claimed_by: str | None = None,
        subgraph: str | None = None,
        source_ref: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        limit: int = 50,
    ) -> results.Inbox:
        """List items, newest first.

        Args:
            status: One or more statuses. With none, any.
            claimed_by: Only what this name has taken.
            subgraph: Only this subgraph.
            source_ref: Only what cites this source.
            since: Not before this time.
            until: Not after this time.
            limit: The most to give, from 1 to 10,000.

        Returns:
            The items.
        """
        from claimgraph_kernel.usecases.inbox.actions import ListItems, list_items

        return self.runner.read(list_items, _request(ListItems, locals()))

    @reading()
    def inbox_show(self, item_id: str) -> results.Inbox:
        """Show an inbox item.

        Args:
            item_id: An inbox item's id.

        Returns:
            The item.
        """
        from claimgraph_kernel.usecases.inbox.actions import ShowItem, show_item

        return self.runner.read(show_item, ShowItem(item_id))

    @writing()
    def inbox_claim(self, item_id: str, *, by: str | None = None) -> results.Inbox:
        """Take an item, so that nobody else does.

        Args:
            item_id: An inbox item's id.
            by: The name to record. An authenticated principal acts under their own.

        Returns:
            The item as it now is. `ok` is false, and `detail` says why, if it cannot be changed.
        """
        from claimgraph_kernel.usecases.inbox.actions import ClaimItem, claim_item

        return self.runner.write(claim_item, ClaimItem(item_id, by=by))

    @writing()
    def inbox_release(self, item_id: str, *, by: str | None = None) -> results.Inbox:
        """Give back a claimed item, for anyone to take. A reviewer may do so for its holder.

        Args:
            item_id: An inbox item's id.
            by: The name to record. An authenticated principal acts under their own.

        Returns:
            The item as it now is. `ok` is false, and `detail` says why, if it cannot be changed.
        """
        from claimgraph_kernel.usecases.inbox.actions import ClaimItem, release_item

        return self.runner.write(release_item, ClaimItem(item_id, by=by))

    @writing()
    def inbox_mark_applied(
        self,
        item_id: str,
        *,
        by: str | None = None,
        plan: str | None = None,
        mutation: str | None = None,
    ) -> results.Inbox:
        """Settle an item with the commit that applied it.

        Args:
            item_id: An inbox item's id.
            by: The name to record. An authenticated principal acts under their own.
            plan: A plan's id.
            mutation: A commit's id.

        Returns:
            The item as it now is. `ok` is false, and `detail` says why, if it cannot be changed.

        Raises:
            UsageError: Neither `plan` nor `mutation` is given.
        """
        from claimgraph_kernel.usecases.inbox.actions import ApplyItem, apply_item

        return self.runner.write(apply_item, _request(ApplyItem, locals()))

    @writing()
    def inbox_mark_rejected(
        self, item_id: str, *, by: str | None = None, reason: str
    ) -> results.Inbox:
        """Settle an item as wrong, with a reason.

        Args:
            item_id: An inbox item's id.
            by: The name to record. An authenticated principal acts under their own.
            reason: Why it is wrong.

        Returns:
            The item as it now is. `ok` is false, and `detail` says why, if it cannot be changed.
        """
        from claimgraph_kernel.usecases.inbox.actions import RejectItem, reject_item

        return self.runner.write(reject_item, RejectItem(item_id, by=by, reason=reason))

    @writing()
    def inbox_close(
        self,
        item_id: str,
        *,
        by: str | None = None,
        plan: str | None = None,
        mutation: str | None = None,
        reason: str | None = None,
    ) -> results.Inbox:
        """Settle an item that needs no more work.

        Args:
            item_id: An inbox item's id.
            by: The name to record. An authenticated principal acts under their own.
            plan: A plan's id.
            mutation: A commit's id.
            reason: Why.

        Returns:
            The item as it now is. `ok` is false, and `detail` says why, if it cannot be changed.

        Raises:
            UsageError: None of `plan`, `mutation` and `reason` is given.
        """
        from claimgraph_kernel.usecases.inbox.actions import CloseItem, close_item

        return self.runner.write(close_item, _request(CloseItem, locals()))

    # Ownership, the base and the audit

    @writing(Role.ADMIN)
    def ownership_assign(self, entity: str, user: str) -> results.Assignment:
        """Give a subtree to a user.

        Args:
            entity: A key or an id. The pot's `root_id` stands for the whole pot.
            user: A token's user.

        Returns:
            The assignment.

        Raises:
            NotPermittedError: It takes an admin.
        """
        from claimgraph_kernel.usecases.administration.assignments import Assign, assign

        return self.runner.write(assign, Assign(entity, user))

    @writing(Role.ADMIN)
    def ownership_revoke(self, entity: str, user: str) -> results.Assignment:
        """Take a subtree from a user.

        Args:
            entity: A key or an id. The pot's `root_id` stands for the whole pot.
            user: A token's user.

        Returns:
            The assignment.

        Raises:
            NotPermittedError: It takes an admin.
        """
        from claimgraph_kernel.usecases.administration.assignments import Assign, revoke

        return self.runner.write(revoke, Assign(entity, user))

    @reading()
    def ownership_list(self) -> results.Assignments:
        """List assignments.

        Returns:
            Each subtree with its user.
        """
        from claimgraph_kernel.usecases.administration.assignments import list_assignments

        return self.runner.read(list_assignments, None)

    @writing(Role.ADMIN)
    def base_install(
        self,
        nodes: Sequence[plugin.BaseNode],
        relations: Sequence[plugin.BaseRelation] = (),
        *,
        dry_run: bool = False,
        reconsider: bool = False,
    ) -> results.BaseLoaded:
        """Install or replace the base, keeping the overlay.

        `base_load` does this from a file.

        Args:
            nodes, relations: The whole of the new base.
            dry_run: Tell what would happen, and write nothing.
            reconsider: Whether to bring back the nodes and relations that were erased.

        Returns:
            What changed in the base.

        Raises:
            NotPermittedError: It takes an admin.
        """
        from claimgraph_kernel.usecases.base.document import LoadBase
        from claimgraph_kernel.usecases.base.load import load_base

        return self.runner.write(load_base, _request(LoadBase, locals()))

    @reading()
    def base_diff(self, *, limit: int = 200) -> results.BaseDiff:
        """Show the overlay: how the graph differs from its base.

        Args:
            limit: The most to give, from 1 to 10,000.

        Returns:
            The differences.
        """
        from claimgraph_kernel.usecases.base.diff import DiffBase, diff_base

        return self.runner.read(diff_base, DiffBase(limit=limit))

    @reading(Role.REVIEWER)
    def audit_verify(self) -> results.Audit:
        """Check the journal's chain, every fact against it, and the index against the facts.

        Returns:
            An audit that is `ok`, or lists its `problems`.

        Raises:
            StoreError: The store is not there.
            NotPermittedError: It takes a reviewer.
        """
        return self.audit_verify_with(None)

    @reading(Role.REVIEWER)
    def audit_log(
        self,
        *,
        outcome: str | None = None,
        since: Moment | None = None,
        before: Moment | None = None,
        limit: int = 50,
    ) -> results.AuditLog:
        """Commits and rejected attempts, newest first.

        Args:
            outcome: `committed` or `rejected`. Without it, both.
            since: Not before this time.
            before: Only before this time.
            limit: The most to give, from 1 to 10,000.

        Returns:
            The events.

        Raises:
            NotPermittedError: It takes a reviewer.
        """
        from claimgraph_kernel.usecases.audit.log import ReadAuditLog, audit_log

        return self.runner.read(audit_log, _request(ReadAuditLog, locals()))

    # The steps of `bulk_apply` and `ingest`, which may each go through a server

    @reading()
    def bulk_progress(self, input_digest: str) -> results.Progress:
        """How far a run has come.

        Args:
            input_digest: Identifies a run's input.

        Returns:
            The spans of operations that are done.
        """
        from claimgraph_kernel.plans.bulk import ReadProgress, read_progress

        return self.runner.read(read_progress, ReadProgress(input_digest))

    @writing()
    def bulk_chunk(
        self,
        *,
        input_digest: str,
        run: int,
        span: tuple[int, int],
        wanted: tuple[int, int],
        payload: Any,
        continues: bool = False,
        key_span: tuple[int, int] | None = None,
        approved_by: str | None = None,
        ttl: str | None = None,
        dry_run: bool = False,
        verify: bool = False,
    ) -> results.ChunkOutcome:
        """Apply one chunk of a run.

        Args:
            input_digest: Identifies a run's input.
            run: The number of the run, from `bulk_progress`.
            span: Where the chunk's operations are in the input.
            wanted: The span that the whole run must commit.
            payload: `{"operations": [...]}`, a list of operations, or one operation.
            continues: Whether earlier operations of its payload were in another chunk.
            key_span: If its payload is split over chunks, which of that payload's operations these
                are.
            approved_by: Approve it in the same call, under this name. It takes a reviewer.
            ttl: How long the plan lasts, such as `30m`, `2h`, `3d` or `1w`.
            dry_run: Tell what would happen, and write nothing.
            verify: Read the commit back afterwards, from a new snapshot.

        Returns:
            The chunk's plan and receipt.
        """
        from claimgraph._runtime.chunks import commit_chunks
        from claimgraph_kernel.plans.bulk import ApplyChunk

        return commit_chunks(self.runner, [_request(ApplyChunk, locals())]).outcomes[0]

    @writing()
    def bulk_chunks(self, chunks: Sequence[plugin.ApplyChunk]) -> results.ChunkOutcomes:
        """Apply a few chunks of a run.

        Args:
            chunks: They share one transaction, and each is a commit of its own.

        Returns:
            An outcome for each chunk, up to the first that is not committed.
        """
        from claimgraph._runtime.chunks import commit_chunks

        return commit_chunks(self.runner, chunks)

    @writing()
    def ingest_identify(
        self,
        *,
        source: str,
        name: str,
        place: str | None = None,
        landmarks: Mapping[str, str] | None = None,
        sample: bool = False,
        dry_run: bool = False,
    ) -> results.Identified:
        """Tell which input of a source this is.

        Args:
            source: The source's name.
            name: What to call it if it is new.
            place: Stands for where it was read. Without one, the name is taken as it is.
            landmarks: Parts that make claims, each with the subject of one. They are not stored.
            sample: Whether these are only some of its parts, any one of which marks it.
            dry_run: Tell what would happen, and write nothing.

        Returns:
            The input, and how it was recognised.
        """
        from claimgraph_kernel.usecases.ingest.origins import Identify, identify

        return self.runner.write(identify, _request(Identify, locals()))

    @reading()
    def ingest_held(
        self, *, origin: results.Origin, predicate: str | None = None, below: int | None = None
    ) -> results.HeldPage:
        """List the claims that an input has made.

        Args:
            origin: From `ingest_identify`.
            predicate: Only this predicate.
            below: The `next_below` of the page before.

        Returns:
            A page of claims.
        """
        from claimgraph_kernel.usecases.ingest.origins import ListHeld, list_held

        return self.runner.read(list_held, _request(ListHeld, locals()))

    @writing()
    def ingest_add(
        self,
        *,
        origin: results.Origin,
        parts: Sequence[plugin.Part],
        authority: str = "external_system",
        reconsider: bool = False,
        dry_run: bool = False,
        pins: Sequence[results.Cited] = (),
    ) -> results.Added:
        """Commit what some parts of an input only add.

        Args:
            origin: From `ingest_identify`.
            parts: What the input states.
            authority: The authority of the evidence.
            reconsider: Propose again what a reviewer has turned down or undone, or an admin erased.
            dry_run: Tell what would happen, and write nothing.
            pins: What a checkout found for the references in the parts.

        Returns:
            What was committed, and what waits for a plan.
        """
        from claimgraph_kernel.usecases.ingest.steps import AddParts, add_parts

        return self.runner.write(add_parts, _request(AddParts, locals()))

    @writing()
    def ingest_propose(
        self,
        *,
        origin: results.Origin,
        parts: Sequence[plugin.Part],
        authority: str = "external_system",
        reconsider: bool = False,
        pins: Sequence[results.Cited] = (),
    ) -> results.Proposed:
        """Leave a plan for what some parts of an input overwrite, end or revive.

        Args:
            origin: From `ingest_identify`.
            parts: What the input states.
            authority: The authority of the evidence.
            reconsider: Propose again what a reviewer has turned down or undone, or an admin erased.
            pins: What a checkout found for the references in the parts.

        Returns:
            The plan.
        """
        from claimgraph_kernel.usecases.ingest.parts import Stated
        from claimgraph_kernel.usecases.ingest.steps import propose_changes

        return self.runner.write(propose_changes, _request(Stated, locals()))

    @writing()
    def ingest_withdraw(self, *, origin: results.Origin, keep: Texts = ()) -> results.Withdrawn:
        """Abandon the plans that an input no longer asks for.

        Args:
            origin: From `ingest_identify`.
            keep: The ids of the plans that it still asks for.

        Returns:
            The plans that were abandoned.
        """
        from claimgraph_kernel.usecases.ingest.steps import WithdrawPlans, withdraw_plans

        return self.runner.write(withdraw_plans, _request(WithdrawPlans, locals()))

    # Long jobs on files and other systems. They run on the caller's side, over use cases.

    def bulk_apply(
        self,
        source: Source | Iterable[Any] | BulkInput,
        *,
        chunk_size: int = 100,
        start_chunk: int = 1,
        dry_run: bool = False,
        continue_on_error: bool = False,
        verify: bool = False,
        manifest: str | os.PathLike[str] | None = None,
        idempotency_key: str | None = None,
        ttl: str | None = None,
        approved_by: str | None = None,
        on_progress: Callable[[results.BulkResult], None] | None = None,
    ) -> results.BulkResult:
        """Apply many operations, in chunks that each commit whole or not at all.

        If a run of the same input did not finish, this one goes on from where that one stopped.

        Args:
            source: A path, a binary stream, or an iterable of operations and payloads.
            chunk_size: The most operations in one commit.
            start_chunk: The first chunk to apply, counted from 1.
            dry_run: Check each chunk, and write nothing.
            continue_on_error: Go on after a chunk that is not committed.
            verify: Read each commit back.
            manifest: A file to write the result to.
            idempotency_key: A name for the run, which makes it safe to repeat.
            ttl: How long a plan that waits for review lasts.
            approved_by: Approve the chunks that need review, under this name.
            on_progress: Is given the result so far, after each chunk.

        Returns:
            The fate of each chunk. Those that were committed stand, also if a later one failed.
        """
        from claimgraph._jobs.bulk import bulk_apply

        return bulk_apply(
            self,
            source,
            chunk_size,
            start_chunk,
            dry_run,
            continue_on_error,
            verify,
            manifest,
            idempotency_key,
            ttl,
            approved_by,
            on_progress,
        )

    def ingest(
        self,
        source: str,
        path: str | os.PathLike[str],
        *,
        dry_run: bool = False,
        approved_by: str | None = None,
        since: Moment | None = None,
        name: str | None = None,
        within: str | os.PathLike[str] | None = None,
        reconsider: bool = False,
        on_progress: Callable[[results.IngestReport], None] | None = None,
        registry: Registry | None = None,
    ) -> results.IngestReport:
        """Bring the pot in step with an input. What only adds is committed, and the rest proposed.

        Args:
            source: The kind of input, such as `git`, `codeowners` or `backstage`.
            path: Where the input is.
            dry_run: Tell what would happen, and write nothing.
            approved_by: Approve and commit the plans too, under this name.
            since: For a source that takes it, pass over what is older.
            name: Which input this is, where the pot cannot tell by its place or its content.
            within: For a source that follows references, the folder that they may lead into.
            reconsider: Propose again what a reviewer has turned down or undone.
            on_progress: Is given the report so far.
            registry: The plugins to use. Default: those that are installed.

        Returns:
            What was committed, the plans that wait, and notes on what was passed over. A failure
            after the first commit is a note too, and does not raise.
        """
        from claimgraph._jobs.ingest import ingest

        return ingest(
            self,
            source,
            path,
            dry_run,
            approved_by,
            since,
            name,
            within,
            reconsider,
            on_progress,
            registry,
        )

    def base_load(
        self,
        source: Source,
        *,
        dry_run: bool = False,
        reconsider: bool = False,
        registry: Registry | None = None,
    ) -> results.BaseReport:
        """Install or replace the base, keeping the overlay. It takes an admin.

        Args:
            source: JSON-LD, a folder of it, or an export of a pot.
            dry_run: Tell what would happen, and write nothing.
            reconsider: Bring back the nodes and relations that were erased.
            registry: The plugins to use. Default: those that are installed.

        Returns:
            What changed in the base, with notes on what of the file it lacks.
        """
        from claimgraph._jobs.base_loading import base_load

        return base_load(self, source, dry_run, reconsider, registry)

    def embed(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        off: bool = False,
        embedder: str | None = None,
        progress: Progress | None = None,
    ) -> results.Embedding:
        """Have the pot searched by meaning as well as by words, and bring its vectors up to date.

        This is the only call that downloads anything. It needs the store itself, and not a server.
        To switch on, off or to another model takes an admin.

        Args:
            model: A name on huggingface.co, or a folder. Default: the pot's, else the embedder's.
                Another than the pot's replaces every vector.
            off: Drop the vectors instead.
            embedder: What runs the model. Default: the pot's, else `onnx`.
            progress: Is told the facts done, and their total.

        Returns:
            The model, and how many vectors were made.
        """
        from claimgraph._jobs.embedding import embed

        return embed(self.runner, model, off, embedder, progress)

    def mirror_sync(
        self,
        mirror: str | Mirror,
        *,
        follow: bool = False,
        rebuild: bool = False,
        stop: Event | None = None,
        progress: Progress | None = None,
        registry: Registry | None = None,
    ) -> results.MirrorSynced:
        """Copy to a mirror what it lacks.

        Args:
            mirror: Its URL, or one that is open.
            follow: Go on doing so, until `stop` is set.
            rebuild: Empty the mirror first.
            stop: Setting it ends the sync early.
            progress: Is told the journal entries done, and their total.
            registry: The plugins to use. Default: those that are installed.

        Returns:
            How far the mirror has come, and what was written to it.
        """
        from claimgraph._jobs.mirror_sync import mirror_sync

        return mirror_sync(self, mirror, follow, rebuild, stop, progress, registry)

    def mirror_status(
        self,
        mirror: str | Mirror,
        *,
        limit: int = 20,
        progress: Progress | None = None,
        registry: Registry | None = None,
    ) -> results.MirrorStatus:
        """Compare every node and edge of a mirror with the pot, and write nothing.

        Args:
            mirror: Its URL, or one that is open.
            limit: The most differences to list.
            progress: Is told the journal entries done, and their total.
            registry: The plugins to use. Default: those that are installed.

        Returns:
            Its `state`, such as `in_sync`, `behind` or `drifted`, and the differences.
        """
        from claimgraph._jobs.mirror_status import mirror_status

        return mirror_status(self, mirror, limit, progress, registry)

    # The pot as a whole. A server has a route of its own for each.

    def export(
        self, destination: Source, *, overwrite: bool = False, progress: Progress | None = None
    ) -> results.Exported:
        """Write all that the pot holds, from one snapshot.

        Args:
            destination: A path or a binary stream. An earlier export of this pot is replaced.
            overwrite: Replace any other file too.
            progress: Is told the work done, and its total.

        Returns:
            The export's counts and its checksum.
        """
        from claimgraph._jobs.exporting import export

        return export(self.runner, destination, overwrite, progress)

    def import_from(self, source: Source, *, progress: Progress | None = None) -> results.Imported:
        """Fill an empty pot from an export of any pot, or one of Potpie's.

        Args:
            source: A path or a binary stream.
            progress: Is told the bytes read, and their total.

        Returns:
            The counts. `status` is `unchanged` if the pot held this file already.

        Raises:
            UsageError: The pot holds anything else, or the file is damaged. Nothing is written.
        """
        from claimgraph._jobs.importing import import_from

        return import_from(self.runner, source, progress)

    def to_networkx(
        self, *, as_of: Moment | None = None, known_at: Moment | None = None
    ) -> MultiDiGraph[str]:
        """Copy the whole graph.

        Args:
            as_of: Valid time: what was true then. It defaults to the time of `known_at`.
            known_at: System time, or a snapshot id: what the pot held then. It defaults to now.

        Returns:
            A graph with a node for each entity, and an edge for each live claim.
        """
        from claimgraph_kernel.usecases.reads.whole import CopyGraph, copy_graph

        request = check_request(CopyGraph, {"as_of": as_of, "known_at": known_at})
        return self.runner.read(copy_graph, request)

    def audit_verify_with(self, progress: Progress | None) -> results.Audit:
        """`audit_verify`, which tells `progress` the work done and its total."""
        from claimgraph_kernel.usecases.audit.verify import audit

        present(self.runner.store)  # a store that is not there must never be called intact
        return self.runner.read(streamed(audit, progress), None)

    # For frontends

    def perform(self, case: UseCase, request: Any) -> Any:
        """Run a use case on a request that `check_request` has built. Every call comes here."""
        if self.standpoint:
            request = self.standpoint.locate(case.name, request)
        if self.working_copy is None:
            return self._run(case, request)
        from claimgraph.citations.use_cases import CHECKING, PINNING

        if pinning := PINNING.get(case.name):
            request = pinning(self, self.working_copy, request)
        result = self._run(case, request)
        checking = CHECKING.get(case.name)
        return checking(self, self.working_copy, request, result) if checking else result

    def _run(self, case: UseCase, request: Any) -> Any:
        try:
            return case.run(self, request)
        except NotPermittedError:
            if case.writes:
                self.audit_denial(case.name)
            raise

    def audit_denial(self, action: str) -> None:
        """Put a write that was not permitted in the audit log, if we know who tried it."""
        from claimgraph_kernel.usecases.administration.denials import note_denial

        if self.runner.caller.principal.authenticated:
            with suppress(ClaimgraphError):  # the caller must hear of the denial itself
                self.runner.write(note_denial, action)
