"""The same jobs through each interface, on each store."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import claimgraph
from tests.benchmarks import jobs
from tests.benchmarks.timing import median_ms, seconds, show, times
from tests.frontends.http.servers import create_node, serving
from tests.frontends.mcp.agents import on_stdio
from tests.postgres_server import own_server

BARE_IMPORT = "import attrs, cattrs, click, networkx, orjson, pluggy"
CLIENTS = 16


def run(folder, options):
    size = options.sizes[-1]
    source = jobs.workload_file(folder, size)
    with own_server() as server, server.empty_database() as postgres:
        stores = [
            _measure(folder, url, source, options) for url in (f"sqlite:///{folder}/i.db", postgres)
        ]
    rows = [(name, *(figures[name] for figures in stores)) for name in stores[0]]
    show(f"Interfaces, at {size:,} operations", ["", "SQLite", "PostgreSQL"], rows)


def _measure(folder, url, source, options):
    runs = 1 if options.quick else 15
    with claimgraph.open(url) as store, serving(folder, store_url=url) as server:
        pot, remote = store.pot(), server.connect().pot("default")
        figures = {
            "Python: bulk, operations a second": options.sizes[-1]
            / seconds(lambda: jobs.load(pot, source))
        }
        other = server.connect().pot(server.new_pot().id)
        figures["HTTP: bulk, operations a second"] = options.sizes[-1] / seconds(
            lambda: jobs.load(other, source)
        )
        with on_stdio(folder, CLAIMGRAPH_STORE=url) as agent:
            for name, timed in (
                ("Python", _by_methods(pot, 4)),
                ("HTTP", _by_methods(remote, 5)),
                ("MCP", _by_agent(agent)),
                ("CLI", _by_process(url)),
            ):
                figures |= {
                    f"{name}: {job}, ms": median_ms(action, runs) for job, action in timed.items()
                }
        script = BARE_IMPORT + (", psycopg, psycopg_pool" if url.startswith("postgres") else "")
        bare = median_ms(lambda: subprocess.run([sys.executable, "-c", script], check=True), runs)
        figures["A bare import of the CLI's libraries, ms"] = bare
        figures["CLI write against that"] = times(figures["CLI: write with verify, ms"] / bare)
        return figures | _commands(pot, server, 32 if options.quick else 1600)


def _by_methods(pot, seed):
    payloads = jobs.pairs(seed)
    return {
        "write with verify": lambda: jobs.write(pot, next(payloads), verify=True),
        "search": lambda: pot.search_entities(query=jobs.QUERY),
        "view": lambda: pot.read(**jobs.VIEW),
    }


def _by_agent(agent):
    payloads = jobs.pairs(6)
    return {
        "write with verify": lambda: agent.write(*next(payloads)["operations"]),
        "search": lambda: agent("search_entities", query=jobs.QUERY),
        "view": lambda: agent("read", **jobs.VIEW),
    }


def _by_process(url):
    payloads = jobs.pairs(7)

    def graph(*words, payload=None):
        line = [*jobs.CLI, "--json", "--store", url, "graph", *words]
        subprocess.run(line, input=json.dumps(payload).encode(), capture_output=True, check=True)

    view = "--subgraph debugging --view prior_occurrences --scope service:svc-3".split()
    return {
        "write with verify": lambda: graph("mutate", "--verify", payload=next(payloads)),
        "search": lambda: graph("search-entities", jobs.QUERY),
        "view": lambda: graph("read", *view),
    }


def _commands(pot, server, total):
    body = create_node(pot.state().root_id)

    def send(target, count):
        assert {target.command(body).result for _ in range(count)} == {"committed"}

    clients = [server.connect().pot(pot.id) for _ in range(CLIENTS)]
    local = total / seconds(lambda: send(pot, total))
    with ThreadPoolExecutor(CLIENTS) as pool:
        served = total / seconds(
            lambda: list(pool.map(send, clients, [total // CLIENTS] * CLIENTS))
        )
    return {
        "Commands a second, in process": local,
        f"Commands a second, {CLIENTS} HTTP clients": served,
        "HTTP against in process": times(served / local),
    }
