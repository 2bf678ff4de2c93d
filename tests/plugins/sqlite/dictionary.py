"""How `records.zdict` was trained: `python -m tests.plugins.sqlite.dictionary FILE`.

The file is part of the stored format, so a new one would need a migration.
"""

import random
import re
import sys
from pathlib import Path

from zstandard import train_dictionary

import claimgraph
from tests.benchmarks import jobs
from tests.benchmarks.real_pots import Commit, record_of
from tests.benchmarks.workload import operations

BYTES, SHORTEST_RECORD = 4096, 256


def samples():
    """Records of each common kind. Their prose is the manual's words, so that it is English."""
    rng, manual = random.Random(1), Path(__file__).parents[3] / "spec"
    words = re.findall(r"[A-Za-z][a-z]+", " ".join(map(Path.read_text, manual.glob("*.md"))))

    def prose():
        return " ".join(rng.choices(words, k=rng.randrange(4, 20)))

    def reworded(value):
        if not isinstance(value, dict):
            return list(map(reworded, value)) if isinstance(value, list) else value
        said = "summary", "description"
        return {name: prose() if name in said else reworded(it) for name, it in value.items()}

    def commit():
        sha, path = rng.randbytes(20).hex(), "/".join(rng.choices(words, k=3)).lower()
        day = f"20{rng.randrange(15, 30)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"
        return {
            "op": "append_event",
            "verb": "commit",
            "subject": {"key": f"activity:commit:{sha}", "name": prose()},
            "occurred_at": f"{day}T{rng.randrange(24):02}:{rng.randrange(60):02}:00Z",
            "actor": f"person:{rng.choice(words).lower()}",
            "targets": ["repo:main", f"code:main:{path}"],
            "description": prose(),
            "evidence": [{"source_ref": f"git:{sha}", "authority": "repository_metadata"}],
        }

    with claimgraph.open("memory://") as store:
        pot, found = store.pot(), {}

        def collect():
            with pot.runner.store.read(pot.id) as snapshot:
                [keys] = snapshot.scan([claimgraph.Range("", "~", table="records")])
                found.update(snapshot.get([key for key in keys if key not in found]))

        for n, operation in enumerate(operations(400)):
            plan = pot.propose(reworded(operation))
            collect()
            pot.commit(plan.plan_id)
            jobs.mutate(pot, {"created_by": {"surface": "git"}, "operations": [commit()]})
            pot.record(**record_of(Commit(prose(), prose(), "src/pay.py"), n))
        collect()
    return [record for record in found.values() if len(record) >= SHORTEST_RECORD]


if __name__ == "__main__":
    trained = train_dictionary(BYTES, samples(), level=1, steps=20, split_point=1.0)
    Path(sys.argv[1]).write_bytes(trained.as_bytes())
