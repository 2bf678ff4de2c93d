"""Jobs whose cost could outgrow them: large records, growing entities, hubs, and dead plans."""

import json
import random
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import claimgraph
from tests.benchmarks import jobs
from tests.benchmarks.timing import medians_in_turns, seconds, show
from tests.payloads import Clock, link, upsert

FACT = "service:a DEPENDS_ON service:b"


def _stored_mb(path):
    """Without the free pages, which later writes use."""
    with closing(sqlite3.connect(path)) as connection:
        sizes = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        query = f"SELECT (page_count - freelist_count) * page_size / 1e6 FROM {sizes}"
        return connection.execute(query).fetchone()[0]


def _command(path, *words):
    return jobs.as_process("--store", f"sqlite:///{path}", *words)


def growing_entity(path, scale):
    writes = 2000 // scale
    with claimgraph.open(f"sqlite:///{path}") as store:
        pot = store.pot()
        changes = (upsert("service:a", properties={f"p{n}": "x" * 100}) for n in range(writes))
        stored = sum(pot.mutate(change).ok for change in changes)
    yield f"{writes:,} writes that each add a property: committed", stored
    yield "The store, MB", _stored_mb(path)


def ending(path, scale):
    size, payload = 50_000 // scale, path.with_suffix(".json")
    whole = {"op": "retract_claim", "subject": "service:hub", "reason": "it is gone"}
    payload.write_text(json.dumps(whole))
    with claimgraph.open(f"sqlite:///{path}") as store:
        links = (link(f"service:s{n} DEPENDS_ON service:hub") for n in range(size))
        jobs.load(store.pot(), links, chunk_size=1000)
    line = ("--store", f"sqlite:///{path}", "graph", "propose", "--file", payload)
    took, peak = jobs.as_process(*line, check=False)
    yield f"Propose to end a hub's {size:,} claims, s", took
    yield "Its peak memory, MB", peak
    printed = subprocess.run([*jobs.CLI, "--json", *line], capture_output=True, check=False)
    yield "Its output, kB", len(printed.stdout) / 1000
    with claimgraph.open(f"sqlite:///{path}") as store:
        pot, step = store.pot(), whole | {"at_most": 2000}
        steps = range(0, size, 2000)
        yield "End them in steps, s", seconds(lambda: [jobs.write(pot, step) for _ in steps])


def large_records(path, scale):
    size, chance = 200 // scale, random.Random(1)
    words = [f"word{n}" for n in range(5000)]
    with claimgraph.open(f"sqlite:///{path}") as store:
        for n in range(size):
            text = " ".join(chance.choices(words, k=120_000))[:1_000_000]
            assert store.pot().mutate(upsert(f"document:d{n}", description=text)).ok
    export, copy = path.with_suffix(".ndjson"), path.with_suffix(".copy")
    yield f"{size} entities of 1 MB: export, peak MB", _command(path, "graph", "export", export)[1]
    yield "Import, peak MB", _command(copy, "graph", "import", export, "--yes")[1]
    yield "Audit, peak MB", _command(path, "audit", "verify")[1]


def dead_plans(path, scale):
    size, clock = 20_000 // scale, Clock()
    with claimgraph.open(f"sqlite:///{path}") as store:
        pot = claimgraph.Connection(store.store, claimgraph.Caller(clock=clock)).pot()
        for n in range(size):
            pot.propose(link(f"service:s{n} {'DEPENDS_ON' if n % 2 else 'NO_SUCH'} service:b"))
        yield f"{size:,} plans that expired or were invalid, MB", _stored_mb(path)
        clock.move(days=100)
        yield "Prune them, s", seconds(pot.prune)
        yield "Once pruned, MB", _stored_mb(path)


def many_sources(path, scale):
    view = {"subgraph": "infra_topology", "view": "service_neighborhood", "scope": {"service": "a"}}
    reads = {
        "neighborhood": lambda pot: pot.neighborhood("service:a", limit=1),
        "view": lambda pot: pot.read(**view, limit=1),
        "search": lambda pot: pot.search_entities(query="a", limit=1),
        "search of their text": lambda pot: pot.search_entities(query="billing"),
        "context": lambda pot: pot.context("billing"),
    }
    with claimgraph.open(f"sqlite:///{path}") as store:
        pots = [store.pot(name, create=True) for name in ("few", "many")]
        for pot, size in zip(pots, (500 // scale, 5000 // scale), strict=True):
            runs = (link(FACT, evidence=f"run:{n}", description="billing") for n in range(size))
            jobs.load(pot, runs, chunk_size=1000)
        for name, read in reads.items():
            few, many = medians_in_turns([partial(read, pot) for pot in pots])
            yield f"One relation with {500 // scale:,} sources: {name}, ms", few
            yield f"With {5000 // scale:,}, ms", many


def audit(path, scale):
    size = 30_000 // scale
    workload = jobs.workload_file(path.parent, size)
    load, _ = _command(path, "graph", "bulk", "apply", "--file", workload)
    yield f"Bulk load of {size:,} operations, s", load
    yield "Its audit, s", _command(path, "audit", "verify")[0]


def git_history(path, repository):
    _command(path, "ingest", "git", repository)
    line = ["git", "-C", repository, "rev-list", "--count", "HEAD"]
    yield f"A git history of {int(subprocess.check_output(line)):,} commits, MB", _stored_mb(path)


JOBS = (growing_entity, ending, large_records, dead_plans, many_sources, audit)


def run(folder, options):
    scale = 100 if options.quick else 1
    rows = [row for job in JOBS for row in job(folder / f"{job.__name__}.db", scale)]
    if options.repository:
        rows += git_history(folder / "git.db", options.repository)
    show("Costs", ["", "Measured"], rows)
