"""Rules for other paths are not read, and none that bears on a path is lost among them."""

import pytest

from tests.kernel.spy import watched
from tests.payloads import link, state

PATTERNS = None, "src", "src/cart", "src/cart/pay.py", "src/cart/ui/a.py", "src/*/pay.py", "*.py"
PATTERNS += "cart", "pay.py", "/src/Cart/", "**/cart/**", "src/[c]art", "src/till", "docs/cart"


def with_rules(others):
    """The rules that matter are the oldest, behind those for other folders."""
    pot, spy = watched()
    for n, path in enumerate([*PATTERNS, *(f"lib/m{n}" for n in range(others))]):
        scope = {"repo": "shop"} | ({"path": path} if path else {})
        assert pot.record("preference", f"Rule {n}", policy_kind="style", scope=scope).ok
    return pot, spy


@pytest.fixture(scope="module")
def pots():
    return with_rules(0), with_rules(50), with_rules(100)


def in_context(pot, *paths):
    found = pot.context(paths=paths, scope={"repo": "shop"}, limit=200, budget=100_000)
    return [item.entity_key for item in found.items]


def in_view(pot, path):
    scope = {"repo": "shop", "path": path}
    found = pot.read(view="preferences_for_scope", scope=scope, limit=50)
    return sorted(item.entity_key for item in found.items)


@pytest.mark.parametrize("path", ["src/cart/pay.py", "src/cart", "src/", "web/cart/a.js", "a.md"])
def test_the_same_rules_are_found_among_many_for_other_paths(pots, path):
    (few, _), (many, _), _ = pots
    assert in_view(many, path) == in_view(few, path) != []
    assert in_context(many, path) == in_context(few, path) != []
    assert in_context(many, path, "src/till/a.py") == in_context(few, path, "src/till/a.py")


@pytest.mark.parametrize("read", [in_context, in_view])
def test_a_rule_for_another_path_costs_only_its_index_entry(pots, read):
    rows = []
    for pot, spy in pots[1:]:
        spy.rows = 0
        read(pot, "src/cart/pay.py")
        rows.append(spy.rows)
    assert rows[1] - rows[0] == 50


def test_newer_rules_of_another_repository_do_not_bring_those_for_other_paths_back():
    def stated(repo, count):
        for n in range(count):
            extra = {"code_scope": {"path": f"lib/m{n}"}}
            yield link(f"policy:{repo}{n} POLICY_APPLIES_TO repo:{repo}", extra=extra)

    pot, spy = watched()
    state(pot, *stated("shop", 45))
    costs = []
    for others in (1, 400):
        state(pot, *stated("blog", others))
        spy.rows = 0
        assert in_context(pot, "src/cart/pay.py") == []
        costs.append(spy.rows)
    assert costs[0] == costs[1]
