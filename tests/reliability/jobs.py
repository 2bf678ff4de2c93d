"""The writes that get disturbed, and every state that each may rightly leave behind."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

import claimgraph
from tests.frontends.cli.payloads import link, ndjson, targets
from tests.payloads import retract, upsert, write
from tests.reliability.commands import here
from tests.reliability.samples import taxonomy

REGISTRY = claimgraph.Registry.installed()
SECRET = "zebracrossing"
CHUNK = 6


def opened(path, **caller):
    """A SQLite store. `caller` may give it a clock or a source of randomness."""
    store = claimgraph.open(f"sqlite:///{path}", registry=REGISTRY)
    return claimgraph.Connection(store.store, evolve(store.caller, **caller), store.url)


class State(NamedTuple):
    entries: int
    graph: frozenset


def state_of(pot):
    """It passes the audit, and this is what it holds."""
    audit = pot.audit_verify()
    assert audit.ok, audit.problems
    graph = pot.to_networkx()
    names = ((key, data["properties"].get("name")) for key, data in graph.nodes(data=True))
    return State(audit.entries, frozenset([*names, *graph.edges(keys=True)]))


class Job:
    """A command on a fresh copy of a store. `states` runs from untouched to finished."""

    def __init__(self, name, *words, pot="shop"):
        self.name, self.words, self.pot = name, words, pot
        self.set_up(Path("clean"))
        self.states = [self.state()]
        if name == "bulk":
            with opened(self.path) as store:
                shop = store.pot(pot)
                note = lambda _: self.states.append(state_of(shop))  # noqa: E731
                shop.bulk_apply("load.ndjson", chunk_size=CHUNK, on_progress=note)
            self.states = list(dict.fromkeys(self.states))  # some chunks share a transaction
            self.set_up(Path("clean"))
        here(*self.args).cleanly(0)
        if name not in ("bulk", "export"):
            self.states.append(self.state())
        assert len(set(self.states)) == len(self.states), "it writes nothing"
        assert name != "erase" or self._holds_secret("template.db")

    def set_up(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self.folder, self.path = folder, Path(shutil.copy("template.db", folder / "graph.db"))
        words = (word.replace("FOLDER", str(folder)) for word in self.words)
        self.args = ("--json", f"--store=sqlite:///{self.path}", *words, f"--pot={self.pot}")

    def state(self):
        with opened(self.path) as store:
            return state_of(store.pot(self.pot))

    def check(self, ran):
        """Judge what a disturbed run left, and run it again. Tells how far it had come."""
        state = self.state()
        assert state in self.states, f"half of it is there, after {state.entries} entries"
        steps, last = self.states.index(state), len(self.states) - 1
        manifest = self.folder / "run.json"
        if manifest.exists():
            told = json.loads(manifest.read_text())["chunks_committed"]
            assert state.entries - self.states[0].entries >= told, "a chunk is lost"
        if ran.code == 0 or '"ok": true' in ran.out:
            assert steps == last, "it was acknowledged, and is not there"
        if ran.code in (1, 2):
            assert steps == 0, f"it wrote, and said that it had not: {ran}"
        if ran.code == 0 and self.name == "erase":
            assert not self._holds_secret(*self.folder.iterdir()), "it said that the text was gone"
        self._finish(was_done=steps == last)
        return "whole" if steps == last else "some chunks" if steps else "absent"

    def _finish(self, was_done):
        here(*self.args).cleanly(0)
        if self.name == "erase":
            assert not self._holds_secret(*self.folder.iterdir()), "the text is still in the file"
        state, wanted = self.state(), self.states[-1]
        assert state.graph == wanted.graph, "running it again did not finish it"
        # After a bulk run that finished, the same input is a new run.
        assert state == wanted or (was_done and self.name == "bulk"), "something was written twice"

    @staticmethod
    def _holds_secret(*files):
        return any(SECRET.encode() in Path(file).read_bytes() for file in files)


def prepare_jobs():
    """Write a store and each job's input into the working folder."""
    Path("load.ndjson").write_bytes(ndjson(map(link, targets(5 * CHUNK))))
    for name in ("Old", "New"):
        Path(f"{name}.jsonld").write_text(json.dumps(taxonomy(8 if name == "Old" else 30, name)))
    with opened("template.db") as store:
        shop = store.pot("shop", create=True)
        store.create_pot("blank")
        store.create_pot("beside")
        shop.base_load("Old.jsonld", registry=REGISTRY)
        write(shop, link(), upsert("person:kim", name="Kim", summary=f"Lives at {SECRET} lane"))
        write(shop, link("person:kim", "OWNED_BY"))
        shop.inbox_add("Ask person:kim", details=f"Lives at {SECRET} lane")
        plan = shop.propose(
            [retract("service:till DEPENDS_ON service:db"), *map(link, targets(12))]
        )
        shop.export("shop.export")
    bulk = ("--file=load.ndjson", f"--chunk-size={CHUNK}", "--manifest=FOLDER/run.json")
    return [
        Job("commit", "graph", "commit", plan.plan_id, "--approved-by=ana"),
        Job("bulk", "graph", "bulk", "apply", *bulk),
        Job("import", "graph", "import", "shop.export", "--yes", pot="blank"),
        Job("base load", "base", "load", "New.jsonld"),
        Job("erase", "graph", "erase", "person:kim", "--confirm"),
    ]
