"""The kit itself: it fails broken stores, always ends, and leaves the store as it found it."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import claimgraph
from claimgraph_cli import main
from claimgraph_conformance import stores
from claimgraph_conformance.check import Check
from claimgraph_conformance.report import outcome_of
from claimgraph_conformance.rules import read_rules
from claimgraph_conformance.stores.payloads import commit_links
from claimgraph_conformance.trial import Kit, Trial

ROOT = Path(__file__).parents[2]
CLAIMGRAPH = [sys.executable, "-c", "import sys, claimgraph_cli; sys.exit(claimgraph_cli.main())"]


@pytest.fixture(autouse=True)
def _broken_stores_installed(tmp_path, monkeypatch):
    info = tmp_path / "site" / "broken_stores-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: broken-stores\nVersion: 0\n")
    (info / "entry_points.txt").write_text("[claimgraph]\nbroken = tests.spec.broken_stores\n")
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setenv("PYTHONPATH", f"{info.parent}{os.pathsep}{ROOT}")


@pytest.fixture
def file(tmp_path):
    """A SQLite store that is in use."""
    path = tmp_path / "graph.db"
    with claimgraph.open(f"sqlite:///{path}") as store:
        for name in ("default", "conformance"):
            commit_links(store.pot(name, create=True), "till")
    return path


@pytest.fixture
def conformance(capsys):
    def run(url, *options):
        code = main(["--store", url, "conformance", "--json", *options])
        return code, json.loads(capsys.readouterr().out)

    return run


def rows(path):
    """Every row, but for those in which the text index keeps its own segments."""
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT name FROM pragma_table_list WHERE schema = 'main'")
        names = [name for (name,) in tables.fetchall() if not name.startswith(("sqlite", "texts_"))]
        return {name: set(database.execute(f"SELECT * FROM {name}")) for name in names}


def details(report):
    return "\n".join(check["detail"] for check in report["checks"] if check["status"] == "failed")


@pytest.mark.parametrize(
    ("store", "rule", "symptom"),
    [
        ("HalfABatch", "STORE-15", "in a block that raised"),
        ("LeakAcrossPots", "STORE-11", "which was never written"),
        ("NoLock", "STORE-18", "two transactions were open on one pot at once"),
        ("NoLock", "STORE-14", "in a transaction, after the first put"),
        ("LostUpdate", "STORE-18", "in a transaction that waited for the lock"),
        ("StaleIndex", "STORE-8", "after a removal, scan("),
        ("StaleTexts", "STORE-8", "after a removal, search("),
        ("TruncatedPages", "STORE-10", "it gave 10000 in all, and 10050 are due"),
        ("TruncatedBatches", "STORE-10", "get('k 001000')"),
        ("TimesRounded", "STORE-2", "00.123000Z"),
        ("Utf16Order", "STORE-3", "\U0001f600"),
        ("FoldedAccents", "STORE-7", "cafe"),
        ("NoSnapshot", "STORE-16", "in a snapshot from before a put"),
        ("ScrubLosesTexts", "STORE-12", "after a scrub"),
    ],
)
def test_a_broken_store_fails_its_rule(conformance, store, rule, symptom):
    code, report = conformance(f"broken://{store}/memory://", "--only", rule)
    assert (code, report["ok"]) == (1, False)
    assert report["rules"][rule]["failed"]
    assert symptom in details(report)


@pytest.mark.parametrize(
    ("store", "only", "rule", "symptom"),
    [
        ("DroppedOnReopen", "STORE-22", "STORE-22", "a close and an open"),
        ("FlushedOnClose", "durability/kills-keep-*", "STORE-23", "the store holds batch 0"),
        ("TornCommit", "durability/kills-keep-*", "STORE-23", "acknowledged, scan("),
        ("LockedInOneProcess", "*/no-increment-is-lost", "STORE-21", "each raised a counter"),
        ("NoLock", "STORE-20", "STORE-20", ""),
    ],
)
def test_a_broken_durable_store_fails_its_rule_alone(conformance, file, store, only, rule, symptom):
    before = rows(file)
    code, report = conformance(f"broken://{store}/sqlite:///{file}", "--only", only)
    assert code == 1
    assert [name for name, counts in report["rules"].items() if counts["failed"]] == [rule]
    assert symptom in details(report)
    assert rows(file) == before


def test_the_wrapper_that_breaks_stores_is_sound_by_itself(conformance):
    code, report = conformance("broken://Sound/memory://", "--only", "STORE-*")
    assert (code, report["failed"]) == (0, 0)


def test_a_reader_that_waits_fails_and_the_run_goes_on(conformance):
    url = "broken://ReadersWait/memory://"
    _, report = conformance(
        url, "--only=transactions/a-reader-*", "--only=STORE-19", "--patience=2"
    )
    assert [check["status"] for check in report["checks"]] == ["failed", "passed"]
    assert "a reader waited" in details(report)


def test_a_deadlock_fails_and_the_process_ends(file):
    before = rows(file)
    url = f"broken://Deadlock/sqlite:///{file}"
    options = ["--only", "STORE-15", "--only", "STORE-19", "--patience", "2"]
    command = [*CLAIMGRAPH, "--json", "--store", url, "conformance", *options]
    done = subprocess.run(command, capture_output=True, timeout=60)
    hung, after = json.loads(done.stdout)["checks"]
    assert (done.returncode, hung["status"], after["status"]) == (1, "failed", "skipped")
    assert hung["detail"] == "the store hung: entering write(pot) took over 2 s"
    assert hung["name"] in after["detail"]
    assert rows(file) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_removes_its_scratch_pots(file, monkeypatch, number):
    before = rows(file)
    monkeypatch.setenv("SIGNAL_AFTER_A_COMMIT", str(int(number)))
    url = f"broken://Interrupted/sqlite:///{file}"
    command = [*CLAIMGRAPH, "--store", url, "conformance"]
    done = subprocess.run(command, capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"")
    assert rows(file) == before


def test_a_pot_that_cannot_be_removed_fails_the_run(conformance):
    code, report = conformance("broken://NeverClears/memory://", "--only", "STORE-1")
    assert (code, report["passed"], report["failed"]) == (1, 1, 1)
    assert "could not be removed: ['conformance-" in details(report)


def test_existing_data_is_untouched(conformance, file):
    before = rows(file)
    only = ["STORE-9", "STORE-11", "STORE-12", "STORE-20", "STORE-22", "ONE-6"]
    code, report = conformance(f"sqlite:///{file}", *(f"--only={pattern}" for pattern in only))
    assert (code, report["failed"], report["skipped"]) == (0, 0, 0)
    assert report["passed"] == len(report["checks"]) > len(only)
    assert rows(file) == before
    assert before["records"]
    assert before["entries"]


def test_a_check_cannot_reach_a_pot_of_the_user(file):
    def stray(target):
        commit_links(claimgraph.Pot(target.store, "default"), "stray")

    before = rows(file)
    with Kit() as kit, Trial(kit, f"sqlite:///{file}") as trial:
        outcome = outcome_of(trial, Check("stray", (), stray))
    assert "may not touch 'default'" in outcome.detail
    assert rows(file) == before


def test_what_does_not_apply_is_skipped_with_its_reason(conformance):
    code, report = conformance("memory://", "--only", "STORE-2[123]")
    assert (code, report["passed"], report["skipped"]) == (0, 0, len(report["checks"]))
    assert list(report["rules"]) == ["STORE-21", "STORE-22", "STORE-23"]
    assert {c["detail"] for c in report["checks"]} == {"the store does not claim to be durable"}


def test_text_shows_the_rule_and_the_smallest_case(capsys):
    url = "broken://StaleIndex/memory://"
    assert main(["--store", url, "conformance", "--only", "*/random-commits-*"]) == 1
    text = capsys.readouterr().out
    assert "STORE-8: A put replaces" in text
    assert (
        text.count("Changes(clear=False, records={}, index={'a': ") == text.count("Changes(") == 2
    )
    assert "gave     ['a']\n    expected []" in text
    assert text.endswith("0 passed, 1 failed, 0 skipped\n")


@pytest.mark.parametrize(
    ("program", "code", "status"),
    [([*CLAIMGRAPH, "conformance-adapter"], 0, "passed"), (["echo", "rubbish"], 1, "failed")],
)
def test_a_program_is_driven_and_no_store_is_made(capsys, tmp_path, program, code, status):
    assert main(["--json", "conformance", "--command", shlex.join(program), "--only=ONE-6"]) == code
    report = json.loads(capsys.readouterr().out)
    assert report[status] == len(report["checks"]) > 0
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("url", "options", "code", "message"),
    [
        ("memory://", ["--only", "STORE-1", "--only", "STROE-2"], 1, "no check or rule fits"),
        ("memory://", ["--command", "true"], 1, "not both"),
        ("sqlite:///no/such/folder/graph.db", [], 2, "there is no folder"),
    ],
)
def test_a_run_that_cannot_start_says_why(conformance, url, options, code, message):
    exit_code, error = conformance(url, *options)
    assert exit_code == code
    assert message in error["message"]


def test_the_extra_is_needed_only_to_run_on_a_store():
    script = (
        "import sys; sys.modules.update(hypothesis=None, pytest=None, jsonschema=None)\n"
        "import claimgraph, claimgraph_cli; claimgraph.Registry.installed()\n"
        "assert 'claimgraph_conformance.check' not in sys.modules\n"
        "assert claimgraph_cli.main(['conformance', '--help']) == 0\n"
        "sys.exit(claimgraph_cli.main(['--store', 'memory://', 'conformance']))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 1
    assert "comes with the extra 'conformance'" in done.stderr


def test_the_checks_cite_every_store_rule_and_no_other():
    stated = {rule for rule in read_rules(ROOT / "spec" / "rules") if rule.startswith("STORE-")}
    assert {rule for check in stores.checks() for rule in check.rules} == stated
