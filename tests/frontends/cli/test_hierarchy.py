"""`command`, `graph tree`, `ownership` and `base`."""

import json
from pathlib import Path

import pytest

from tests.bases import graph_of


def saved(name, document):
    Path(name).write_text(json.dumps(document))
    return name


def concept(name, parent=None, **more):
    above = {"skos:broader": {"@id": f"ex:{parent}"}} if parent else {}
    return {"@id": f"ex:{name}", "skos:prefLabel": name.title(), **above, **more}


DRINKS = (
    concept("drink"),
    concept("tea", "drink"),
    concept("green", "tea"),
    concept("milk", "drink"),
)


@pytest.fixture
def ids(cli):
    cli.json("base", "load", saved("base.jsonld", graph_of(*DRINKS, concept("food"))))
    found = cli.graph("tree")
    return {"root": found["root_id"]} | {node["key"]: node["id"] for node in found["nodes"]}


def test_with_json_a_command_answers_with_the_gateways_body(cli, ids):
    payload = {"label": "Oolong", "parentId": ids["ex:tea"]}
    body = {"command": "CreateNode", "payload": payload, "idempotencyKey": "k"}
    made = cli.json("command", "--file", saved("make.json", body))
    assert (list(made), made["result"]) == (["result", "entityId", "snapshotId"], "committed")
    assert cli.json("command", stdin=body) == made
    assert cli.json("command", stdin=body | {"payload": {}, "idempotencyKey": None}, code=1) == {
        "result": "rejected",
        "entityId": None,
        "snapshotId": None,
        "errors": [
            {"code": "MISSING_FIELD", "message": f"{name} is required", "field": name}
            for name in payload
        ],
    }
    other = body | {"payload": payload | {"label": "Assam"}}
    assert cli.json("command", stdin=other, code=1)["result"] == "conflict"
    assert cli.json("command", "--idempotency-key=new", stdin=other)["result"] == "committed"
    then = cli.graph("tree", "ex:tea", "--known-at", made["snapshotId"])
    assert [node["name"] for node in then["nodes"]] == ["Tea", "Green", "Oolong"]


def test_a_command_tells_people_what_happened(cli, ids):
    payload = {"label": "Till", "parentId": ids["root"], "nodeType": "Servise"}
    done = cli("command", stdin={"command": "CreateNode", "payload": payload})
    assert done.out.startswith("Committed.\n  id ")
    assert "did you mean 'Service'?" in done.out
    refused = cli("command", stdin={"command": "CreateNod"})
    assert (refused.code, refused.out.splitlines()[-1]) == (1, "Rejected: nothing was written.")
    assert "command: unknown command 'CreateNod'; did you mean 'CreateNode'?" in refused.out


def drawn(cli, *args):
    return [line.split('  "')[0] for line in cli("graph", "tree", *args).out.splitlines()[1:]]


def test_the_tree_is_drawn_with_the_way_down_to_it(cli, ids):
    assert drawn(cli) == [
        "|-- ex:drink",
        "|   |-- ex:milk",
        "|   `-- ex:tea",
        "|       `-- ex:green",
        "`-- ex:food",
    ]
    assert drawn(cli, ids["ex:tea"]) == ["`-- ex:drink", "    `-- ex:tea", "        `-- ex:green"]
    first = cli("graph", "tree", "--limit=2").out.splitlines()
    assert first[1] == f'|-- ex:drink  "Drink"  {ids["ex:drink"]}  ...'
    assert "raise --limit" in first[-1]
    assert cli("graph", "tree", "ex:none").code == 1


def test_ownership(cli, ids):
    assert "Nothing is assigned" in cli("ownership", "list").out
    assert cli("ownership", "assign", "ex:Tea", "--user=ana").out == "ex:tea is assigned to ana.\n"
    assert cli.json("ownership", "assign", ids["ex:tea"], "--user=bob")["users"] == ["ana", "bob"]
    cli.json("ownership", "assign", ids["root"], "--user=cy")
    replaced = cli("base", "load", saved("less.jsonld", graph_of(concept("food"))))
    assert "ex:tea: ana, bob, cy -> nobody" in replaced.out
    listed = cli("ownership", "list").out
    assert "(the root)" in listed
    assert f"(no longer there)  {ids['ex:tea']}  ana, bob" in listed
    assert cli.json("ownership", "revoke", ids["ex:tea"], "--user=ana")["users"] == ["bob"]
    assert cli.json("ownership", "revoke", "ex:food", "--user=ana", code=1)["code"] == "not_found"


def test_a_load_tells_what_it_changed_and_what_it_left_out(cli, ids):
    moved = concept("tea", "food", colour="\x1b[31m"), concept("food", **{"\x1b[2J": 1})
    file = saved("next.jsonld", graph_of(*moved, concept("rice")))
    dry = cli("base", "load", file, "--dry-run").out
    assert dry.splitlines()[:2] == [
        "next.jsonld has 3 nodes and 0 relations.",
        "  nodes  1 added, 1 changed, 3 gone",
    ]
    assert "are left out, with their values (2)\n  \\x1b[2J, colour\n" in dry
    assert "Nodes under another parent (1)\n  ex:tea\n" in dry
    assert (dry.endswith("this was a dry run.\n"), len(drawn(cli))) == (True, 5)
    assert "Loaded. The snapshot is" in cli("base", "load", file).out
    assert cli("base", "load", "-", stdin=Path(file).read_bytes()).out.endswith("base already.\n")


def test_a_load_tells_what_it_left_out_as_erased(cli, ids):
    cli.graph("erase", "ex:milk", "--confirm")
    assert "--reconsider brings back (1)\n  ex:milk\n" in cli("base", "load", "base.jsonld").out
    assert "nodes  1 added" in cli("base", "load", "base.jsonld", "--reconsider").out


def test_the_diff_shows_the_overlay(cli, ids):
    assert cli("base", "diff").out == "There is no overlay. The pot has a base of 5 nodes.\n"
    rename = {"id": ids["ex:tea"], "properties": {}, "newLabel": "Cha"}
    cli.json("command", stdin={"command": "UpdateNode", "payload": rename})
    assert cli("base", "diff").out.splitlines()[:2] == [
        "  ~ ex:tea (Node)",
        '      name  "Tea" -> "Cha"',
    ]
