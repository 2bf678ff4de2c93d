#!/usr/bin/env python3
"""A seeded stream of semantic operations shaped like a company's project memory.

    workload.py COUNT [SEED] > operations.ndjson

Every operation is valid on an empty pot and yields one claim, or three for an event.
Services are drawn with a skew, so a few become hubs; words follow Zipf's law.
"""

from __future__ import annotations

import json
import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice, product
from typing import Any

TOPICS = (
    "timeout refund retry cache ledger queue token invoice latency shard index quota "
    "webhook session export billing search upload deadlock rollout schema replica "
    "checkout coupon gateway locale migration overflow payout cursor backlog"
).split()
FILLER = ["".join(parts) for parts in product("bdfgklmnprst", "aeiou", "lmnrs", "aeiou", "kst")]
WORDS = FILLER[:100] + TOPICS + FILLER[100:]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
START = datetime(2026, 1, 1, tzinfo=UTC)


def operations(count: int, seed: int = 1) -> Iterator[dict[str, Any]]:
    rng = random.Random(seed)
    services = max(20, count // 20)

    def text() -> str:
        return (
            " ".join(rng.choices(WORDS, cum_weights=ZIPF, k=12)) + f" e{rng.randrange(count * 10)}"
        )

    def service() -> dict[str, str]:
        return {"key": f"service:svc-{int(services * rng.random() ** 3)}", "type": "Service"}

    def fresh(prefix: str, label: str, n: int) -> dict[str, str]:
        return {"key": f"{prefix}:s{seed}-{n}", "type": label, "summary": text()}

    for n in range(count):
        evidence = [{"source_ref": f"tracker:s{seed}:{n}", "authority": "external_system"}]
        claim = {"op": "assert_claim", "truth": "agent_claim", "confidence": 0.8}
        link = {"op": "link_entities", "truth": "source_observation", "evidence": evidence}
        roll = rng.random()
        if roll < 0.35:
            op = claim | {
                "subject": fresh("bug_pattern", "BugPattern", n),
                "predicate": "REPRODUCES",
                "object": service(),
            }
        elif roll < 0.60:
            subject, target = service(), service()
            while target == subject:
                target = service()
            op = link | {"subject": subject, "predicate": "DEPENDS_ON", "object": target}
        elif roll < 0.85:
            op = link | {
                "subject": service(),
                "predicate": "PROVIDES",
                "object": fresh("feature", "Feature", n),
            }
        else:
            op = {
                "op": "append_event",
                "verb": "merged_pr",
                "occurred_at": (START + timedelta(seconds=rng.randrange(25_000_000))).isoformat(),
                "actor": {"key": f"person:dev-{rng.randrange(services)}", "type": "Person"},
                "targets": [service()],
                "mentions": [fresh("feature", "Feature", n)],
                "evidence": evidence,
            }
        yield op | {"description": text()}


if __name__ == "__main__":
    for operation in operations(*map(int, sys.argv[1:3])):
        print(json.dumps(operation))


def pairs(seed):
    """Payloads of two operations, on the services of a loaded workload."""
    stream = operations(400, seed)
    while pair := list(islice(stream, 2)):
        yield {"operations": pair}
