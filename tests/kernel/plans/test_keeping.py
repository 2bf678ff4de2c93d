"""Which first changes to a pot are worth making a store for."""

import pytest

from claimgraph import Changes
from claimgraph_kernel.plans.keeping import is_worth_a_store
from tests.kernel.direct import stored
from tests.payloads import link

FACT, REFUSED = link("service:a USES datastore:d"), link("service:a KNOWS datastore:d")


@pytest.mark.parametrize(
    ("committed", "proposed", "is_worth_it"),
    [
        ([], [], False),
        ([], [REFUSED], False),
        ([], [FACT], True),
        ([], [REFUSED, FACT], True),
        ([FACT], [REFUSED], True),
    ],
    ids=["nothing", "a refusal", "a plan", "a refusal and a plan", "a refusal and a commit"],
)
def test_a_refusal_alone_is_not(connection, committed, proposed, is_worth_it):
    pot = connection.pot("demo", create=True)
    for payload in committed:
        pot.mutate(payload)
    for payload in proposed:
        pot.propose(payload)
    index = dict.fromkeys(stored(pot, "index"), True)
    assert is_worth_a_store(Changes(records=stored(pot, "records"), index=index)) == is_worth_it
