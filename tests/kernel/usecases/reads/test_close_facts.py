"""Close facts are found among many that are not, at a cost that does not grow with them."""

import claimgraph
from claimgraph._runtime import runner
from claimgraph_kernel.storage.needs import Get, Search

CENTS = "Keep money in whole cents"


def decided(name, summary, **properties):
    subject = {"key": f"decision:{name}", "summary": summary, "properties": properties}
    return {
        "op": "link_entities",
        "subject": subject,
        "predicate": "DECIDED",
        "object": "repo:shop",
    }


def write(pot, *operations):
    receipt = pot.mutate(list(operations), allow_review_required=True, approved_by="ana")
    assert receipt.status == "committed", receipt.detail


def close_to(pot, summary):
    return [one.entity_key for one in pot.propose(decided("new", summary)).close]


def test_unconfirmed_repeats_do_not_hide_the_confirmed_one(store, pot):
    bot = store.acting_as(claimgraph.Principal("bot", claimgraph.Role.WRITER)).pot(pot.id)
    write(pot, decided("cents", CENTS))
    for n in range(12):
        assert bot.mutate(decided(f"d{n}", "Keep money in floats")).status == "committed"
    found = close_to(pot, "Keep money in floats")
    assert (found[0], len(found)) == ("decision:cents", 3)


def test_retracted_ones_do_not_hide_one_that_stands(pot):
    gone = [decided(f"d{n}", "Keep money in floats") for n in range(12)]
    write(pot, decided("cents", CENTS), *gone)
    retract = {"op": "retract_claim", "predicate": "DECIDED", "object": "repo:shop", "reason": "no"}
    write(pot, *(retract | {"subject": one["subject"]["key"]} for one in gone))
    assert close_to(pot, "Keep money in floats") == ["decision:cents"]


def test_many_that_share_one_word_hide_nothing_and_are_not_read(pot, monkeypatch):
    others = (decided(f"d{n}", f"Report q{n} money as r{n} to s{n}") for n in range(300))
    write(pot, decided("cents", CENTS), *others)
    asked, ask = [], runner.ask
    monkeypatch.setattr(runner, "ask", lambda need, store: ask(asked.append(need) or need, store))
    assert close_to(pot, "Round money to whole cents") == ["decision:cents"]
    keys = [key for need in asked if isinstance(need, Get) for key in need.keys]
    assert 0 < sum(key.startswith("fact ") for key in keys) < 20
    assert 0 < sum(len(need.matches) for need in asked if isinstance(need, Search)) < 10


def test_a_pots_own_types_are_compared_with_those_of_their_kind(pot):
    joins = {"Guardrail": "POLICY_APPLIES_TO", "Flake": "REPRODUCES", "Patch": "RESOLVED"}
    ends = {"Guardrail": "@Scope", "Flake": "@Scope", "Patch": "Flake"}
    pairs = {joins[label]: {"pairs": [[label, end]]} for label, end in ends.items()}
    types = {label: {"subgraph": "decisions"} for label in joins}
    assert pot.apply_ontology({"entity_types": types, "predicates": pairs}).ok

    def own(label, name, summary, target="service:till"):
        subject = {"key": f"{label.lower()}:{name}", "summary": summary}
        return decided(name, summary) | {
            "subject": subject,
            "predicate": joins[label],
            "object": target,
        }

    def found(operation):
        return {(one.entity_key, one.kind) for one in pot.propose(operation).close}

    write(pot, decided("cents", CENTS), own("Guardrail", "cents", CENTS), own("Flake", "a", CENTS))
    write(pot, own("Patch", "a", CENTS, "flake:a"))
    rules = {("decision:cents", "decision"), ("guardrail:cents", "rule")}
    again = "Keep money in floats"
    assert found(own("Guardrail", "new", again)) == found(decided("new", again)) == rules
    assert found(own("Flake", "new", again)) == {("flake:a", "bug")}
    assert found(own("Patch", "new", again, "flake:a")) == set()
