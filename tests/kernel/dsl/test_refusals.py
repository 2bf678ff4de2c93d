"""How a refusal is laid out, and what it leaves unsaid."""

import pytest

from claimgraph import Principal, UsageError
from claimgraph_kernel.dsl.parse import parse
from tests.payloads import MAR, errors, link, upsert

USES = "service:a USES datastore:d"


def test_errors_come_before_warnings_and_the_envelope_before_the_operations(admin):
    operations = [link(USES), link("team:t KNOWS team:u", description="d")]
    plan = admin.propose({"operations": operations, "pot_id": "elsewhere"})
    assert [(one.code, one.op_index) for one in plan.issues][:2] == [
        ("unknown_predicate", 1),
        ("pot_overridden", None),
    ]
    assert (plan.issues[-1].code, plan.issues[-1].op_index) == ("missing_description", 0)


def test_a_value_that_cannot_be_stored_is_not_also_a_missing_object(admin):
    plan = admin.propose(link("team:t RELATED_TO -", object=None, value=2**60))
    assert errors(plan) == [("unstorable_value", "value")]


def test_an_interval_cannot_end_where_it_starts(admin):
    plan = admin.propose(link(USES, valid_from=MAR, valid_until=MAR))
    assert errors(plan) == [("bad_interval", "valid_until")]


def test_a_path_stops_before_a_name_that_holds_a_credential(writer):
    secret = "ghp" + "_" + "Zq7Lm2Xw9Rt4" * 3
    plan = writer.propose(upsert("team:t", properties={secret: {"note": secret}}))
    assert set(errors(plan)) == {("credential", "subject.properties")}


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda pot: pot.propose(link(USES), ttl="soon"), "ttl"),
        (lambda pot: pot.history(until="soon"), "until"),
    ],
)
def test_a_bad_time_is_refused_under_the_name_of_its_argument(admin, call, name):
    with pytest.raises(UsageError, match=f"^{name}: 'soon' is not "):
        call(admin)


def test_an_ontology_with_text_that_cannot_be_stored_is_refused_at_its_path(admin):
    verdict = admin.check_ontology({"subgraphs": {"shop": {"purpose": "a\0b"}}})
    assert [fault.path for fault in verdict.faults] == ["subgraphs.shop.purpose"]


def test_an_error_reads_as_its_message_whatever_its_code():
    assert str(UsageError("no such plan", "not_found")) == "no such plan"


def test_a_time_of_another_type_is_refused_before_a_source_is_read(admin, tmp_path):
    with pytest.raises(UsageError, match=r"^since: expected text or a datetime, found int$"):
        admin.ingest("git", tmp_path, since=7)


@pytest.mark.parametrize(("key", "label"), [("service:a", "Node"), ("odd:a", "Service")])
def test_only_a_node_may_have_a_foreign_key_and_never_that_of_another_type(admin, key, label):
    assert errors(admin.propose(upsert(key, type=label))) == [("key_prefix_mismatch", "subject")]
    assert admin.propose(upsert("odd:a", type="Node")).ok


def test_a_credential_in_a_list_of_the_envelope_belongs_to_no_operation(writer):
    pins = [{"ref": "ghp" + "_" + "Zq7Lm2Xw9Rt4" * 3}]
    [issue] = writer.propose({"operations": [link(USES)], "pins": pins}).issues
    assert (issue.path, issue.op_index) == ("pins[0].ref", None)


def test_a_placeholder_is_refused_only_of_a_sender_and_not_of_a_source():
    unfilled = link(USES, description="<what is claimed>")
    assert [issue.code for issue in parse(unfilled, Principal())[1]] == ["placeholder"]
    assert parse(unfilled)[1] == []
