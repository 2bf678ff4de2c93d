"""What plans hold of an erased thing."""

from collections.abc import Callable, Container

import orjson
from attrs import astuple, evolve

from claimgraph_kernel.codec import decode
from claimgraph_kernel.dsl.operations import Author
from claimgraph_kernel.erasure.traces import ERASED, Keys, field_names_in, texts_in
from claimgraph_kernel.ledger import Ledger
from claimgraph_kernel.plans import plan as stored
from claimgraph_kernel.plans.plan import Plan
from claimgraph_kernel.plans.review import given_up
from claimgraph_kernel.storage import needs
from claimgraph_kernel.storage.needs import Reading

_PAGE = 200


def redact_plans(
    ledger: Ledger,
    gives_away: Callable[[str], bool],
    gone: Keys,
    commits: Container[int],
) -> Reading[list[str]]:
    """Strike such texts and claim keys from every plan, and give the ids of those that had any.

    A plan that is not committed loses its batch and its effects, and is abandoned if it was open.
    `commits` are the journal positions that wrote what goes.
    """
    changed = []
    span = needs.under("plan", _PAGE, table="records")
    while keys := (yield from needs.scan([span]))[0]:
        span = needs.after(span, keys[-1])
        plans = [decode(data, Plan) for data in (yield from needs.get(keys)).values()]
        parts = {p.plan_id: _parts(p) for p in plans if not p.commit}
        contents = yield from needs.get(key for keys in parts.values() for key in keys)
        for plan in sorted(plans, key=lambda plan: plan.plan_id):
            held = [orjson.loads(contents[k]) for k in parts.get(plan.plan_id, ()) if k in contents]
            tainted = any(map(gives_away, texts_in(held)))
            tainted = tainted or any(map(gone.are_in, field_names_in(held)))
            clean = _redacted(plan, gives_away, gone.cover)
            # Callers build idempotency keys from what they write, in ways that no search finds.
            if plan.replay_key and (tainted or (plan.commit and plan.commit.sequence in commits)):
                clean = evolve(clean, replay_key=ERASED)
            if not tainted and clean == plan:
                continue
            if clean.at(ledger.now).status.is_open:
                clean = given_up(ledger, clean, "it held something that has been erased")
            clean = clean if clean.commit else clean.having(())
            stored.save_plan(ledger, evolve(clean.at(ledger.now), fingerprint=""), plan)
            ledger.changes.records.update(dict.fromkeys(_parts(plan)))
            changed.append(plan.plan_id)
    return changed


def _parts(plan: Plan) -> list[str]:
    return [stored.pending_key(plan.plan_id), *stored.preview_keys(plan)]


def _redacted(
    plan: Plan, gives_away: Callable[[str], bool], is_gone: Callable[[str], bool]
) -> Plan:
    def clean(text: str) -> str:
        return ERASED if gives_away(text) else text

    def kept(keys: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(key for key in keys if not is_gone(key))

    why = plan.abandonment
    return evolve(
        plan,
        operations=tuple(evolve(op, claim_keys=kept(op.claim_keys)) for op in plan.operations),
        issues=tuple(evolve(i, message=clean(i.message), path=clean(i.path)) for i in plan.issues),
        risk_reasons=tuple(evolve(r, message=clean(r.message)) for r in plan.risk_reasons),
        downgrades=tuple(evolve(d, detail=clean(d.detail)) for d in plan.downgrades),
        created_by=Author(*(text and clean(text) for text in astuple(plan.created_by))),
        replay_key=plan.replay_key and clean(plan.replay_key),
        abandonment=why and evolve(why, reason=clean(why.reason)),
    )
