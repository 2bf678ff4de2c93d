"""What a request costs in a large pot, against a small one."""

import statistics
from datetime import datetime
from functools import partial
from itertools import pairwise
from pathlib import Path

import claimgraph
from tests.benchmarks import jobs
from tests.benchmarks.timing import median_ms, seconds, show, times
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
    small, large = (_measure(folder, claims) for claims in (1000, options.claims))
    rows = [(name, small[name], large[name], times(large[name] / small[name])) for name in small]
    show("Growth", ["", "1,000 claims", f"{options.claims:,} claims", "Grows by"], rows)


def _measure(folder, claims):
    count = round(claims / CLAIMS_PER_OPERATION)
    source, database = jobs.workload_file(folder, count), folder / f"growth-{claims}.db"
    url = f"sqlite:///{database}"
    took, peak = jobs.as_process("--store", url, "graph", "bulk", "apply", "--file", source)
    source.unlink()
    figures = {
        "Bulk by the CLI, peak MB": peak,
        "Bulk by the CLI, operations a second": count / took,
    }
    figures["Bytes on disk a claim"] = database.stat().st_size / claims
    with claimgraph.open(url) as store:
        pot = store.pot()
        made = sorted(
            datetime.fromisoformat(plan.created_at) for plan in pot.plans(limit=10_000).plans
        )
        gaps = [(b - a).total_seconds() * 1000 for a, b in pairwise(made)]
        tenth = max(3, len(gaps) // 10)
        figures["A chunk among the first, ms"] = statistics.mean(gaps[1 : tenth + 1])
        figures["A chunk among the last, ms"] = statistics.mean(gaps[-tenth:])
        # The hub comes before the writes, which would give its newest relations many sources.
        timed = {
            "A hub's neighborhood, 20 relations": lambda: pot.neighborhood(
                "service:svc-0", limit=20
            ),
            **jobs.everyday(pot),
            # This service has enough bugs to fill the limit in the small pot too.
            "Read a view": lambda: pot.read(**jobs.VIEW | {"scope": {"service": "svc-0"}}),
            "A page of history, 20 plans": lambda: pot.history(limit=20),
            "A page of a hub's history": lambda: pot.history(entity="service:svc-0", limit=20),
        }
        figures |= {f"{name}, ms": median_ms(job, 101) for name, job in timed.items()}
        each = [seconds(partial(jobs.write, pot, one)) * 1000 for one in jobs.pairs(4)]
        figures["A write, the mean of 200, ms"] = statistics.mean(each)
        figures["A write, the slowest of 200, ms"] = max(each)
    with serving(folder, store_url=url) as server:
        figures |= _console(server)
        figures["A server worker after 200 requests, MB"] = _worker_mb(server)
    return figures


def _console(server):
    browser = server.client(path="/console")
    browser.post("/sign-in", data={"token": server.token()})

    def open_page(page):
        browser.get(f"/pots/default{page}").raise_for_status()

    return {
        f"Console {page or '/'}, ms": median_ms(partial(open_page, page)) for page in CONSOLE_PAGES
    }


def _worker_mb(server):
    pot = server.connect().pot("default")
    for _ in range(50):
        pot.command(create_node(pot.state().root_id))
        pot.search_entities(query=jobs.QUERY)
        pot.read(**jobs.VIEW)
    return jobs.peak_mb(Path(f"/proc/{server.process.pid}/status").read_text())
