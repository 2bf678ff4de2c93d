"""What only real processes show: races, kills, pipes, terminals and a failing disk."""

import json
import os
import pty
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from subprocess import STDOUT

import pytest

from tests.frontends.cli.payloads import link, ndjson, summary, targets

LOAD = ("graph", "bulk", "apply", "--file=in.ndjson", "--manifest=run.json")


def saved(payload, name="in.json"):
    Path(name).write_text(json.dumps(payload))
    return f"--file={name}"


def answer(process, code=0):
    out, err = process.communicate()
    assert (process.returncode, err) == (code, b""), out
    return json.loads(out)


def test_four_writers_on_a_new_store_all_land(cli, spawn):
    files = [saved(link(target), f"{n}.json") for n, target in enumerate(targets(4))]
    writers = [spawn("--json", "graph", "mutate", file) for file in files]
    assert [answer(writer)["result"]["status"] for writer in writers] == ["committed"] * 4
    assert cli.around("service:till") == targets(4)


def test_eight_writers_with_one_key_commit_once(cli, spawn):
    file = saved({"idempotency_key": "once", "operations": [link()]})
    writers = [spawn("--json", "graph", "mutate", file) for _ in range(8)]
    receipts = [answer(writer)["result"] for writer in writers]
    assert len({receipt["mutation_id"] for receipt in receipts}) == 1
    assert sorted(receipt["replayed"] for receipt in receipts) == [False] + [True] * 7
    assert cli.graph("plans")["plan_count"] == 1


def stopped_midway(spawn, sent):
    """A load of 900 operations in chunks of 3, which gets a signal after its first commit."""
    Path("in.ndjson").write_bytes(ndjson(map(link, targets(900))))
    # A shell starts background jobs, such as a test run, with Ctrl-C ignored.
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    process, manifest = spawn("--json", *LOAD, "--chunk-size=3", prelude=prelude), Path("run.json")
    while not (manifest.exists() and json.loads(manifest.read_text())["chunks_committed"]):
        assert process.poll() is None, process.communicate()
        time.sleep(0.002)
    process.send_signal(sent)
    process.wait()
    return process


@pytest.mark.parametrize("chunk_size", [3, 70])
def test_a_killed_load_finishes_with_no_gap_and_no_duplicate(cli, spawn, chunk_size):
    assert stopped_midway(spawn, signal.SIGKILL).returncode == -signal.SIGKILL
    done = len(cli.around("service:till"))
    assert 0 < done < 900
    assert done % 3 == 0
    run = cli.json(*LOAD, "--chunk-size", chunk_size)["result"]
    assert (run["operations_skipped"], run["operations_committed"]) == (done, 900 - done)
    assert run["claims_asserted"] == 900 - done
    assert cli.around("service:till") == targets(900)


def test_ctrl_c(cli, spawn):
    process = stopped_midway(spawn, signal.SIGINT)
    out, err = process.communicate()
    assert (process.returncode, err.strip()) == (130, b"")
    assert json.loads(out)["error"]["code"] == "interrupted"
    assert cli.json(*LOAD)["result"]["operations_skipped"] > 0


def disk_of(size):
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"


def test_a_full_disk_exits_2_and_loses_nothing(cli, spawn):
    cli.graph("mutate", stdin=link())
    file = saved([link(target) for target in targets(300)])
    error = answer(spawn("--json", "graph", "mutate", file, prelude=disk_of(100_000)), 2)["error"]
    assert "full" in error["message"]
    assert cli.around("service:till") == ["service:db"]


def test_a_disk_that_fills_during_a_load_leaves_a_true_report(cli, spawn):
    Path("in.ndjson").write_bytes(ndjson(map(link, targets(600))))
    error = answer(spawn("--json", *LOAD, "--chunk-size=20", prelude=disk_of(700_000)), 3)["error"]
    assert "full" in error["message"]
    assert cli.around("service:till") == targets(error["detail"]["operations_committed"])
    cli.json(*LOAD)
    assert cli.around("service:till") == targets(600)


# Root may write anywhere. Another user may be unable to read this Python, so it warms up first.
AS_NOBODY = """
import contextlib, io, os
if os.geteuid() == 0:
    with contextlib.redirect_stdout(io.StringIO()):
        main(["pot", "list"])
    os.setuid(65534)
"""


def test_a_read_only_folder_exits_2(spawn):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o555)
        store = f"--store=sqlite:///{folder}/graph.db"
        error = answer(spawn("--json", store, "pot", "create", "x", prelude=AS_NOBODY), 2)
    assert "read-only" in error["message"]


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_closed_pipe_does_not_turn_a_commit_into_a_failure(cli, spawn, flags):
    process = spawn(*flags, "graph", "mutate", saved(link()))
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (0, b"")
    assert cli.around("service:till") == ["service:db"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_that_is_lost_after_a_commit_exits_3(cli, spawn):
    with Path("/dev/full").open("wb") as full:
        process = spawn("--json", "graph", "mutate", saved(link()), stdout=full)
    assert process.wait() == 3
    assert b"the command ran, but its output" in process.stderr.read()
    assert cli.around("service:till") == ["service:db"]


def test_an_ascii_locale_gets_utf8_json_and_escaped_text(cli, spawn):
    cli.graph("mutate", stdin=summary("支付"))
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    read = ("graph", "neighborhood", "--entity=service:till", "--detail=full")
    as_json, text = spawn("--json", *read, env=env), spawn(*read, env=env)
    assert "支付".encode() in as_json.communicate()[0]
    assert rb'"\u652f\u4ed8"' in text.communicate()[0]


def on_a_terminal(spawn, *args):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    process = spawn(*args, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # which is how Linux reports the end
        while block := os.read(ours, 4096):
            shown += block
    os.close(ours)
    return process.wait(), shown.decode()


def test_a_terminal_is_not_waited_on_for_a_payload(spawn):
    code, shown = on_a_terminal(spawn, "graph", "propose")
    assert (code, "give --file" in shown) == (1, True)


def test_a_load_shows_its_progress_on_a_terminal(spawn):
    Path("in.ndjson").write_bytes(ndjson(map(link, targets(5))))
    code, shown = on_a_terminal(spawn, *LOAD)
    assert (code, "5/5" in shown, "5 of 5 committed" in shown) == (0, True, True)


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", "rich networkx sqlite3 psycopg hypothesis claimgraph_memory.store"),
        ("graph --help", "rich networkx sqlite3"),
        ("--json graph plans", "rich claimgraph_cli.commands.graph.propose"),
        ("--json graph search-entities till", "networkx claimgraph_kernel.dsl.operations"),
    ],
)
def test_a_command_imports_only_what_it_needs(spawn, line, unwanted):
    prelude = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    imported = spawn(*line.split(), prelude=prelude).communicate()[1].decode().split()
    assert "claimgraph_cli.root" in imported
    assert set(unwanted.split()).isdisjoint(imported)


def test_the_preview_of_an_erasure_ends_on_the_command_to_type(cli, spawn):
    cli.graph("mutate", stdin=link())
    process = spawn("graph", "erase", "service:db", stderr=STDOUT)
    last = process.stdout.read().splitlines()[-1]
    assert (process.wait(), last) == (1, b"  claimgraph graph erase service:db --confirm")
