"""What a request costs in a large pot, against a small one."""

import statistics
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

import claimgraph
from tests.benchmarks import jobs
from tests.benchmarks.timing import medians_in_turns, ms_in_turns, show, times
from tests.frontends.http.servers import create_node, serving

CLAIMS_PER_OPERATION = 1.3
CONSOLE_PAGES = (
    "",
    "/history",
    "/explore?q=refund+timeout",
    "/entity?key=service:svc-0",
    "/quality",
)


def run(folder, options):
    urls, loads = zip(*(_load(folder, claims) for claims in (1000, options.claims)), strict=True)
    figures = {name: [load[name] for load in loads] for name in loads[0]}
    with ExitStack() as stack:
        pots = [stack.enter_context(claimgraph.open(url)).pot() for url in urls]
        figures |= _in_turns(list(map(_requests, pots)), 101)
        each = ms_in_turns([partial(_write_next, pot, jobs.pairs(4)) for pot in pots], 200)
        figures["A write, the mean of 200, ms"] = list(map(statistics.mean, each))
        figures["A write, the slowest of 200, ms"] = list(map(max, each))
    with ExitStack() as stack:
        homes = (Path(mkdtemp(dir=folder)) for _ in urls)
        servers = [stack.enter_context(serving(next(homes), store_url=url)) for url in urls]
        figures |= _in_turns(list(map(_console_pages, servers)), 21)
        figures["A server worker after 200 requests, MB"] = list(map(_worker_mb, servers))
    rows = [(name, small, large, times(large / small)) for name, (small, large) in figures.items()]
    show("Growth", ["", "1,000 claims", f"{options.claims:,} claims", "Grows by"], rows)


def _in_turns(sides, runs):
    return {
        f"{name}, ms": medians_in_turns([side[name] for side in sides], runs) for name in sides[0]
    }


def _load(folder, claims):
    count = round(claims / CLAIMS_PER_OPERATION)
    source, database = jobs.workload_file(folder, count), folder / f"growth-{claims}.db"
    url = f"sqlite:///{database}"
    took, peak = jobs.as_process("--store", url, "graph", "bulk", "apply", "--file", source)
    source.unlink()
    with claimgraph.open(url) as store:
        plans = store.pot().plans(limit=10_000).plans
    made = sorted(datetime.fromisoformat(plan.created_at) for plan in plans)
    gaps = [(b - a).total_seconds() * 1000 for a, b in pairwise(made)]
    tenth = max(3, len(gaps) // 10)
    return url, {
        "Bulk by the CLI, peak MB": peak,
        "Bulk by the CLI, operations a second": count / took,
        "Bytes on disk a claim": database.stat().st_size / claims,
        "A chunk among the first, ms": statistics.mean(gaps[1 : tenth + 1]),
        "A chunk among the last, ms": statistics.mean(gaps[-tenth:]),
    }


def _requests(pot):
    # The hub comes before the writes, which would give its newest relations many sources.
    return {
        "A hub's neighborhood, 20 relations": lambda: pot.neighborhood("service:svc-0", limit=20),
        **jobs.everyday(pot),
        # This service has enough bugs to fill the limit in the small pot too.
        "Read a view": lambda: pot.read(**jobs.VIEW | {"scope": {"service": "svc-0"}}),
        "A page of history, 20 plans": lambda: pot.history(limit=20),
        "A page of a hub's history": lambda: pot.history(entity="service:svc-0", limit=20),
    }


def _write_next(pot, payloads):
    jobs.write(pot, next(payloads))


def _console_pages(server):
    browser = server.client(path="/console")
    browser.post("/sign-in", data={"token": server.token()})

    def open_page(page):
        browser.get(f"/pots/default{page}").raise_for_status()

    return {f"Console {page or '/'}": partial(open_page, page) for page in CONSOLE_PAGES}


def _worker_mb(server):
    pot = server.connect().pot("default")
    for _ in range(50):
        pot.command(create_node(pot.state().root_id))
        pot.search_entities(query=jobs.QUERY)
        pot.read(**jobs.VIEW)
    return jobs.peak_mb(Path(f"/proc/{server.process.pid}/status").read_text())
