import pytest

from tests.payloads import link

pytest_plugins = ["tests.postgres_server"]

ERASE = ("graph", "erase", "person:pat", "--confirm")


@pytest.mark.parametrize("on_postgres", [False, True])
def test_an_erasure_tells_where_its_bytes_may_stay(cli, request, monkeypatch, on_postgres):
    if on_postgres:
        monkeypatch.setenv("CLAIMGRAPH_STORE", request.getfixturevalue("postgres_url"))
    cli.graph("mutate", stdin=link("service:a OWNED_BY person:pat"))

    first, again = cli.json(*ERASE), cli(*ERASE)

    result = first["result"]
    assert (result["scrubbed"], bool(result["lingers_in"])) == (not on_postgres, on_postgres)
    assert ("WAL" in "".join(first["warnings"]), "WAL" in again.out) == (on_postgres, on_postgres)
    assert (again.code, "erased before" in again.out) == (0, True)
