"""Durable SQLite against Potpie's in-memory set-up."""

import json
import subprocess
from functools import partial
from pathlib import Path

import claimgraph
from tests.benchmarks import jobs
from tests.benchmarks.timing import median_ms, seconds, show, times

RUNS = 101


def run(folder, options):
    jobs.warm_up(folder)
    for size in options.sizes:
        source = jobs.workload_file(folder, size)
        with claimgraph.open(f"sqlite:///{folder}/peer-{size}.db") as store:
            pot = store.pot()
            ours = {
                "Bulk load, operations a second": size / seconds(partial(jobs.load, pot, source))
            }
            ours |= {
                f"{name}, ms": median_ms(job, RUNS) for name, job in jobs.everyday(pot).items()
            }
        theirs = _potpie(options.peer, folder, size) if options.peer else [None] * len(ours)
        rows = [
            (name, own, peer, peer and times(peer / own if name.endswith("ms") else own / peer))
            for (name, own), peer in zip(ours.items(), theirs, strict=True)
        ]
        show(f"At {size:,} operations", ["", "claimgraph", "Potpie", "Faster by"], rows)


def _potpie(python, folder, size):
    quiet = {"POTPIE_TELEMETRY_DISABLED": "1", "CONTEXT_ENGINE_EMBEDDER": "none"}
    homes = dict.fromkeys(("HOME", "CONTEXT_ENGINE_HOME"), str(folder))
    script = Path(__file__).with_name("potpie_side.py")
    line = [python, "-B", script, str(size), str(RUNS)]
    return json.loads(subprocess.check_output(line, env=quiet | homes))
