"""Commands that other plugins bring, and the reference that lists our own."""

import sys
from importlib.metadata import version

import pytest

from tests.frontends.cli import reference

PLUGIN = """
import builtins, click, claimgraph

loads = []

@click.command()
@click.argument("error", required=False)
@click.pass_obj
def visit(session, error):
    if error:
        raise (vars(builtins).get(error) or getattr(claimgraph, error))("it broke")
    click.echo(f"{session.store_url} {session.json}")
    return 7

@claimgraph.hookimpl
def claimgraph_frontends():
    return [claimgraph.Frontend("visit", "Pay a visit.", lambda: loads.append(1) or visit)]
"""


@pytest.fixture(autouse=True)
def _guests(tmp_path, monkeypatch):
    """A distribution with one plugin that works and one that cannot be imported."""
    info = tmp_path / "guests-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: guests\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[claimgraph]\nguest = guest\nbroken = no_such_module\n")
    (tmp_path / "guest.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("guest", None)


def test_a_frontend_is_listed_before_it_is_loaded_and_gets_the_root_options(cli):
    assert "Pay a visit." in cli("--help").out
    assert sys.modules["guest"].loads == []
    assert cli("visit") == (0, "None False\n", "")
    assert cli("--store", "memory://", "visit", "--json") == (0, "memory:// True\n", "")


@pytest.mark.parametrize(
    ("error", "code", "exit_code"),
    [
        ("UsageError", "validation_error", 1),
        ("MissingExtraError", "missing_extra", 1),
        ("StoreError", "store_unavailable", 2),
        ("NotPermittedError", "not_permitted", 4),
        ("RuntimeError", "unexpected_cli_error", 1),
    ],
)
def test_its_errors_are_reported_like_ours(cli, error, code, exit_code):
    assert cli.json("visit", error, code=exit_code)["code"] == code
    plain, verbose = cli("visit", error), cli("-v", "visit", error)
    assert (plain.code, "it broke" in plain.err) == (exit_code, True)
    assert ("Traceback" in plain.err, "Traceback" in verbose.err) == (False, True)


def test_a_plugin_that_fails_is_named_and_breaks_nothing_else(cli):
    plugins = {plugin["name"]: plugin for plugin in cli.json("plugins")["plugins"]}
    assert "no_such_module" in plugins["broken"]["error"]
    assert (plugins["cli"]["frontends"], plugins["sqlite"]["stores"]) == (["cli"], ["sqlite"])
    assert "failed to load: ModuleNotFoundError" in cli("plugins").out
    assert cli("pot", "create", "x").code == 0


def test_the_version(cli):
    assert cli("--version") == (0, f"claimgraph {version('claimgraph')}\n", "")


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.current_page(), reference.__doc__
