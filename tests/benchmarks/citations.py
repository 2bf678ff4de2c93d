"""What checking citations costs, on the history of a real Python repository.

`python -m tests.benchmarks.citations REPOSITORY FIRST LATER` cites 1,000 functions at one release,
in a clone of its own, and times whole processes at the later one.
"""

import subprocess
import sys
import tempfile
from itertools import count, islice
from pathlib import Path
from statistics import median

import claimgraph
from claimgraph.checkout import Binding, find_checkout
from tests.benchmarks.citation_history import functions
from tests.benchmarks.timing import seconds, show, times
from tests.plugins.citations.checkouts import Work

CITATIONS, RUNS = 1000, 11
QUESTION = "how is an option parsed"


def main(repository, first, later):
    with tempfile.TemporaryDirectory() as folder:
        work, url = Work(Path(folder, "clone"), repository), f"sqlite:///{folder}/graph.db"
        work.git("checkout", "-q", first)
        checkout = find_checkout(work.root).bind(Binding(pot="p", repo="repo:r", store=url))
        with claimgraph.open(url) as store:
            plain = store.pot("p", create=True)
            pot = plain.in_checkout(checkout)
            assert pot.mutate([note(work, ref) for ref in islice(functions(work), CITATIONS)]).ok
            rows = []
            for release in (first, later):
                work.git("checkout", "-q", release)
                rows += measure(work, url, plain, pot, first, release)
    header = "Release", "Job", "ms", "Against", "ms", "Ratio"
    show(f"{CITATIONS:,} citations, made at {first}", header, rows)


def note(work, ref):
    path, _, lines = ref.partition(":")
    source = (work.root / path).read_text().splitlines()[int(lines.partition("-")[0]) - 1]
    return {
        "op": "assert_claim",
        "subject": {"key": f"observation:{ref}", "summary": source.strip().replace("_", " ")},
        "predicate": "RELATED_TO",
        "object": "repo:r",
        "properties": {"original_edge_type": "service_note"},
        "description": f"{path} has {source.strip()}",
        "evidence": [ref],
    }


def measure(work, url, plain, pot, first, release):
    def run(*command, folder=work.root):
        done = subprocess.run(command, cwd=folder, capture_output=True)
        assert done.stdout or command[0] == "git", done.stderr

    def cli(*words, folder=work.root):
        program = sys.executable, "-m", "claimgraph_cli", "--json", "--store", url
        run(*program, *words, "--pot=p", folder=folder)

    def write_and_diff():
        cli("record", "--type=service_note", f"--summary=Note {release} {next(numbers)}")
        run("git", "diff", first, release)

    numbers, outside = count(), work.root.parent
    jobs = [
        ("check", lambda: cli("check"), "a write and git diff", write_and_diff),
        (
            "context, a process",
            lambda: cli("context", QUESTION),
            "with no checkout",
            lambda: cli("context", QUESTION, "--scope=repo:r", folder=outside),
        ),
        (
            "context, a call",
            lambda: pot.context(QUESTION),
            "with no checkout",
            lambda: plain.context(QUESTION, scope={"repo": "r"}),
        ),
    ]
    for name, job, other, yardstick in jobs:
        # In turns, so that other work on the machine slows both alike. The first turn warms up.
        turns = [(seconds(job), seconds(yardstick)) for _ in range(RUNS + 1)][1:]
        took, against = (1000 * median(side) for side in zip(*turns, strict=True))
        yield release, name, took, other, against, times(took / against)


if __name__ == "__main__":
    main(*sys.argv[1:])
