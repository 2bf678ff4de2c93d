"""A pot in a checkout takes scopes and paths as the CLI does there."""

import pytest

from claimgraph.checkout import Binding, find_checkout


@pytest.fixture
def checkout(work):
    return find_checkout(work.root).bind(Binding(pot="demo", repo="repo:shop", store="memory://"))


def filed_under(pot, **told):
    effects = pot.record("service_note", "Refunds are slow", **told).effects
    return {effect.after.object for effect in effects if effect.kind == "claim"}


@pytest.mark.parametrize(
    ("scope", "place"),
    [
        (None, "repo:shop"),
        ({"repo": "current"}, "repo:shop"),
        ({"repo": "mill"}, "repo:mill"),
        ({"service": "till"}, "service:till"),
    ],
)
def test_a_record_that_names_no_place_is_filed_under_the_repository(pot, checkout, scope, place):
    assert filed_under(pot.in_checkout(checkout), scope=scope) == {place}


def test_another_pot_implies_a_repository_only_if_one_is_named(store, checkout):
    other = store.pot("other", create=True)
    assert filed_under(other.in_checkout(checkout)) == {"repo:other"}
    assert filed_under(other.in_checkout(checkout, repo="repo:mill")) == {"repo:mill"}


def test_a_read_keeps_to_the_repository_and_takes_paths_from_the_folder(pot, work, checkout):
    for repo in ("shop", "mill"):
        scope = {"repo": repo, "path": "src/pay.py"}
        pot.record("preference", f"Round {repo} prices", policy_kind="style", scope=scope)
    here = pot.in_checkout(checkout, folder=work.root / "src")
    [rule] = here.context(paths="pay.py").items
    assert rule.text == "Soft rule: Round shop prices"
    assert len(here.context(paths=["pay.py"], scope={"repo": "*"}).items) == 2
