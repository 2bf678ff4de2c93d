"""What each kind of finding says, and what it suggests."""

import pytest

from claimgraph import UsageError
from tests.kernel.usecases.transfer.test_potpie import load, row
from tests.payloads import FAR, JAN, JUN, MAR, fields, link, merge, retract, state, upsert, write

USES = "service:a USES datastore:d"
EXCLUSIVE = {
    "predicates": {
        name: {
            "pairs": [["Service", "Team"]],
            "subgraph": "code_topology",
            "exclusive_family": "care",
        }
        for name in ("RUN_BY", "KEPT_BY")
    }
}


def only(pot, report, **asked):
    [finding] = pot.quality(report, **asked).findings
    assert finding.finding_id.startswith(f"quality:{finding.kind}:")
    return finding


def action(finding):
    suggested = finding.suggested_action
    return suggested.type, suggested.command, suggested.payload and suggested.payload["operations"]


def ending(op, reason, **more):
    triple = {"subject": "service:a", "predicate": "USES", "object": "datastore:d"}
    return "propose", "claimgraph graph propose", [{"op": op, **triple, "reason": reason, **more}]


def test_a_relation_that_ran_out(admin, writer):
    told = {"valid_from": JAN, "valid_until": MAR, "environment": "prod", "evidence": ["a.md"]}
    [key] = state(writer, link(USES, **told)).claim_keys
    found, end = only(admin, "stale-facts"), "2026-03-01T00:00:00.000000Z"
    assert fields(found, "kind severity summary subgraph") == (
        *("stale-fact", "warning"),
        *(f"{USES} in prod [unconfirmed] ran out at {end}", "infra_topology"),
    )
    assert fields(found, "entity_keys standings predicates source_refs") == (
        (("service:a", "datastore:d"), {key: "unconfirmed"}, ("USES",), ("a.md",))
    )
    assert [one.source_ref for one in found.evidence] == ["a.md"]
    assert found.payload == {"reason": "lapsed", "valid_until": end}
    assert action(found) == ending(
        "end_relation_validity", "it ran out as stated", environment="prod", valid_until=end
    )


def test_a_flagged_claim_is_to_be_retracted_unless_another_source_states_it(admin):
    [key] = state(admin, link(USES, extra={"sync_status": "stale"})).claim_keys
    found = only(admin, "stale-facts")
    assert fields(found, "kind severity summary payload") == (
        ("stale-fact", "warning", f"{USES} is marked stale", {"reason": "flagged"})
    )
    assert action(found) == ending("retract_claim", "it was marked stale")
    state(admin, link(USES, evidence=["a.md"]))
    history = f"claimgraph graph history --claim {key}"
    assert action(only(admin, "stale-facts")) == ("review", history, None)


def test_a_doubtful_value(admin):
    state(admin, link(USES, confidence=0.6) | {"object": None, "value": [1]})
    found = only(admin, "low-confidence", threshold=0.75)
    assert fields(found, "kind summary") == (
        ("low-confidence", "service:a USES [1] has confidence 0.6")
    )
    assert found.payload == {"confidence": 0.6, "threshold": 0.75, "truth": "agent_claim"}


def test_an_orphan(admin):
    state(admin, link(USES), link("service:a USES datastore:e"))
    write(admin, retract(USES))
    found = only(admin, "orphan-entities")
    assert fields(found, "kind severity subgraph entity_keys payload") == (
        ("orphan-entity", "warning", "infra_topology", ("datastore:d",), {"label": "DataStore"})
    )
    assert action(found) == ("review", "claimgraph graph history --entity datastore:d", None)


@pytest.mark.parametrize(
    ("field", "count", "more"), [("name", 4, ""), ("title", 5, " and 1 more"), ("summary", 4, "")]
)
def test_duplicates(admin, field, count, more):
    keys = [f"team:t{n}" for n in range(count)]
    state(admin, *(upsert(key, properties={field: "The_Same"}) for key in keys))
    state(admin, link("person:p MEMBER_OF team:t2"), upsert("team:t1", properties={"n": 1}))
    found = only(admin, "duplicate-candidates")
    shared = "summary" if field == "summary" else "name"
    assert fields(found, "kind severity summary") == (
        *("duplicate-candidate", "warning"),
        f"team:t2, team:t1, team:t0, team:t3{more} share the {shared} 'The_Same'",
    )
    assert found.payload["display_name"] == "The_Same"
    assert found.payload["candidates"][0] == {
        "key": "team:t2",
        "summary": "The_Same",
        "claim_count": 1,
    }
    assert action(found)[2][0] == {
        "op": "merge_duplicate_entities",
        "subject": "team:t1",
        "object": "team:t2",
        "external_ids": {"claimgraph": admin.why("team:t1").entity.id},
        "expected_entity_version": 2,
        "reason": f"they have the same type and {shared}",
        "description": "team:t1 is the same Team as team:t2",
    }


def test_of_many_duplicates_the_one_with_most_claims_survives(admin):
    state(admin, *(upsert(f"team:t{n}", name="Same") for n in range(22)))
    state(admin, link("team:t21 RELATED_TO service:a"))
    found = only(admin, "duplicate-candidates")
    assert (found.entity_keys[0], len(found.payload["candidates"])) == ("team:t21", 20)


@pytest.mark.parametrize(
    ("times", "conflict"),
    [
        ({"valid_from": JAN}, "contradiction"),
        ({"valid_from": JUN, "valid_until": "2030-01-01"}, "overlap"),
        ({"valid_from": JUN}, "supersession_pending"),
    ],
)
def test_a_conflict(admin, writer, times, conflict):
    assert admin.apply_ontology(EXCLUSIVE).ok
    state(writer, link("service:a RUN_BY team:x", valid_from=JAN, environment="prod"))
    state(admin, link("service:a KEPT_BY team:y", environment="prod", **times))
    found = only(admin, "conflicting-claims")
    assert found.payload == {"conflict_type": conflict, "family": "care", "environment": "prod"}
    assert (found.kind, found.predicates) == ("conflicting-claim", ("KEPT_BY", "RUN_BY"))
    assert found.summary == (
        "service:a may have one care in prod, and has KEPT_BY team:y, RUN_BY team:x [unconfirmed]"
    )
    if conflict != "supersession_pending":
        assert action(found) == ("review", "claimgraph graph history --entity service:a", None)


def test_a_verification_counts_what_its_commit_raised_and_lists_twenty(admin):
    def verified(count):
        doubts = [
            link(f"service:s{count}-{n} USES datastore:d", confidence=0) for n in range(count)
        ]
        return admin.mutate(doubts or upsert("team:t"), verify=True).verification

    quiet, one, many = verified(0), verified(1), verified(21)
    assert fields(quiet, "status detail recommended_next_action warnings") == ("ok", None, None, ())
    assert fields(one, "status quality_status detail recommended_next_action") == (
        *("watch", "watch", "the commit raised 1 quality finding"),
        "claimgraph graph quality summary",
    )
    assert one.warnings == (f"low-confidence: {one.new_findings[0].summary}",)
    assert set(one.quality_counts) == {name.replace("-", "_") for name in one.checked_reports}
    assert (many.detail, len(many.new_findings)) == ("the commit raised 21 quality findings", 20)
    assert many.readback_count == len(many.readback_claim_keys) == 21
    assert many.subgraph_versions == admin.state().subgraph_versions


def test_the_status_of_a_pot(admin, writer):
    assert fields(admin.status().pot, "journal_entries last_written_at") == (0, None)
    state(admin, link(USES, valid_from=JAN), link("service:a PROVIDES feature:f", valid_from=JUN))
    state(admin, link("service:a USES datastore:e", valid_from=MAR, valid_until="2030-01-01"))
    writer.propose(retract(USES))
    status = admin.status()
    assert {name for name, count in status.pot.open_plans.items() if count} == {"review_required"}
    assert fields(status.backend.counts, "claims entities predicates invalidated") == (3, 4, 2, 0)
    freshness = status.backend.freshness
    assert (freshness.oldest[:10], freshness.newest[:10]) == (JAN[:10], JUN[:10])
    assert (freshness.stamped_claims, status.backend.ready) == (2, True)


@pytest.mark.parametrize(
    ("report", "change"),
    [
        ("orphan-entities", upsert("datastore:d", name="D")),
        ("duplicate-candidates", upsert("team:u", summary="S")),
        ("stale-facts", link(USES, valid_from="2025-01-01", valid_until="2025-02-01")),
    ],
)
def test_a_dismissal_lasts_until_its_facts_are_written(admin, report, change):
    state(admin, upsert("team:t", name="Same"), upsert("team:u", name="Same"))
    state(admin, link(USES, valid_from=JAN, valid_until=MAR), link("service:a OWNED_BY team:t"))
    admin.dismiss(only(admin, report).finding_id, "known")
    state(admin, upsert("person:p"))
    assert admin.quality(report).findings == ()
    write(admin, change)
    assert only(admin, report).dismissal is None


def test_the_status_has_the_fields_that_potpies_clients_read(admin):
    state(admin, link(USES, confidence=0))
    status = admin.status()
    assert fields(status.quality, "source status health_status claim_count total_findings") == (
        ("quality_summary", "watch", "watch", 1, 1)
    )
    assert status.backend.implemented_capabilities == (
        ("mutation", "claim_query", "inspection", "analytics", "snapshot")
    )
    assert status.graph_service.validator_ready and not admin.quality().truncated
    assert {one.unsupported_count for one in status.quality.reports.values()} == {0}


def test_a_long_value_is_cut_in_a_summary(admin):
    state(admin, link(USES, confidence=0) | {"object": None, "value": "x" * 300})
    assert only(admin, "low-confidence").summary == f'service:a USES "{"x" * 199} has confidence 0'


def test_a_display_name_is_a_name_and_a_thousand_namesakes_are_merged_at_once(admin):
    same = {"display_name": "Same"}
    state(admin, *(upsert(f"team:t{n}", properties=same) for n in range(1001)))
    found = only(admin, "duplicate-candidates")
    assert found.summary.endswith("and 996 more share the name 'Same'")


def test_the_survivor_may_be_named_as_any_key_is_written(admin):
    state(admin, upsert("team:a", name="Text"), upsert("team:b", name="text"))
    found = only(admin, "duplicate-candidates", survivor=" Team:B ")
    assert [(one["subject"], one["object"]) for one in action(found)[2]] == [("team:a", "team:b")]


def test_an_ended_claim_does_not_make_its_entity_the_survivor(admin):
    state(admin, upsert("team:a", name="Same"), upsert("team:b", name="Same"))
    past = {"valid_from": JAN, "valid_until": MAR}
    state(admin, *(link(f"person:p{n} MEMBER_OF team:a", **past) for n in range(2)))
    state(admin, link("team:b RELATED_TO person:p0"))
    candidates = only(admin, "duplicate-candidates").payload["candidates"]
    assert [(one["key"], one["claim_count"]) for one in candidates] == [
        ("team:b", 1),
        ("team:a", 0),
    ]


def test_a_takeover_ends_each_older_relation_where_the_newest_starts(admin):
    assert admin.apply_ontology(EXCLUSIVE).ok
    state(admin, link("service:a RUN_BY team:x", valid_from=JAN))
    state(admin, link("service:a KEPT_BY team:y", valid_from=JUN))
    found = only(admin, "conflicting-claims")
    assert found.summary == "service:a may have one care, and has KEPT_BY team:y, RUN_BY team:x"
    assert action(found) == ending(
        "end_relation_validity",
        "team:y took over",
        predicate="RUN_BY",
        object="team:x",
        valid_until="2026-06-01T00:00:00.000000Z",
        keep_later=True,
    )


def test_a_verification_lists_errors_first_and_counts_only_near_its_commit(admin):
    assert admin.apply_ontology(EXCLUSIVE).ok
    state(admin, link("service:far USES datastore:far", confidence=0))
    twins = upsert("team:x", name="Same"), upsert("team:y", name="Same")
    rivals = link("service:a RUN_BY team:x"), link("service:a KEPT_BY team:y")
    checked = admin.mutate([*twins, link(USES, confidence=0), *rivals], verify=True).verification
    assert [one.severity for one in checked.new_findings] == ["error", "warning", "warning"]
    assert checked.quality_counts == {
        **dict.fromkeys(["conflicting_claims", "duplicate_candidates", "low_confidence"], 1),
        **dict.fromkeys(["stale_facts", "orphan_entities"], 0),
    }


def test_a_commit_that_softens_a_conflict_or_leaves_it_raises_nothing(admin):
    def verified(operation):
        checked = admin.mutate(operation, verify=True).verification
        return checked.status, checked.quality_status, checked.quality_delta["conflicting_claims"]

    assert admin.apply_ontology(EXCLUSIVE).ok
    state(admin, link("service:a RUN_BY team:x", valid_from=MAR))
    assert verified(link("service:a KEPT_BY team:y", valid_from=MAR)) == ("degraded", "degraded", 1)
    assert verified(link("service:a KEPT_BY team:w", valid_from=JAN)) == ("ok", "degraded", 0)
    assert verified(link("service:a KEPT_BY team:z", valid_from=JUN)) == ("ok", "watch", 0)


def test_a_report_says_what_it_covers_and_what_it_was_asked(admin):
    state(admin, link(USES, confidence=0.5))
    whole = admin.quality()
    assert fields(whole.metrics, "scanned_claims scanned_entities backend_quality.claim_count") == (
        (1, 2, 1)
    )
    assert admin.quality(subgraph="features").metrics.backend_quality is None
    one = admin.quality("low_confidence", subgraph="features", threshold=1, dismissed=True)
    assert fields(one.metrics, "scanned_claims scanned_entities") == (None, None)
    assert fields(one.filters, "report subgraph limit confidence_threshold dismissed") == (
        ("low-confidence", "features", 50, 1, True)
    )
    found = [len(admin.quality("low-confidence", threshold=t).findings) for t in (0, 0.5, 1)]
    assert found == [0, 0, 1] and admin.quality("low-confidence").metrics.backend_quality is None


def test_a_doubt_ends_and_a_lapse_starts_at_the_instant_that_its_claim_ends(admin, clock):
    def counts():
        found = admin.quality().metrics
        return [found.quality_counts[name] for name in ("low_confidence", "stale_facts")]

    ended = link(USES, confidence=0, valid_until="2026-10-02T00:00:00Z")
    plan_id = state(admin, ended).plan_id
    [doubt] = admin.commit(plan_id, verify=True).verification.new_findings
    clock.move(days=1, microseconds=-1)
    assert counts() == [1, 0]
    clock.move(microseconds=1)
    assert counts() == [0, 1] and admin.quality().metrics.counts.invalidated == 1
    with pytest.raises(UsageError, match="has no finding"):
        admin.dismiss(doubt.finding_id, "known")


def test_the_counts_tell_claims_with_an_end_from_those_with_none(admin):
    state(admin, link(USES, valid_from=JAN, valid_until="2030-01-01"))
    for name, start in ("f", JUN), ("g", MAR), ("h", "2026-04-01"):
        state(admin, link(f"service:a PROVIDES feature:{name}", valid_from=start))
    found = admin.quality().metrics
    assert (found.freshness.oldest[:10], found.freshness.newest[:10]) == (MAR[:10], JUN[:10])
    assert found.counts.invalidated == 0


def test_a_confidence_at_the_threshold_is_not_low(admin):
    done = admin.mutate(link(USES, confidence=0.5, valid_until="2030-01-01"), verify=True)
    assert done.verification.new_findings == admin.quality("low-confidence").findings == ()


@pytest.mark.parametrize(("places", "raised"), [("ab", 0), ("abc", 1)])
def test_conflicts_that_a_commit_only_adds_to_are_not_new(admin, places, raised):
    def kept_by(team, start, environments):
        triple = f"service:a KEPT_BY team:{team}"
        return [link(triple, valid_from=start, environment=name) for name in environments]

    assert admin.apply_ontology(EXCLUSIVE).ok
    state(admin, *kept_by("x", JAN, "abc"), *kept_by("y", MAR, "ab"))
    checked = admin.mutate(kept_by("z", JUN, places), verify=True).verification
    assert len(checked.new_findings) == checked.quality_delta["conflicting_claims"] == raised


def test_an_imported_fact_with_no_source_is_an_error_that_says_so(admin):
    unsourced = {"claim_key": "k", "source_ref": "k", "source_refs": [], "evidence": []}
    load(admin, row(USES, truth="authoritative_fact", confidence=0.1, **unsourced))
    found = only(admin, "low-confidence")
    assert found.severity == "error"
    assert found.summary.endswith("0.1, and no source for its authoritative_fact")


def test_to_merge_the_two_objects_of_a_conflict_settles_it(admin):
    assert admin.apply_ontology(EXCLUSIVE).ok
    state(admin, link("service:a RUN_BY team:x"), link("service:a RUN_BY team:y"))
    assert only(admin, "conflicting-claims")
    write(admin, merge("team:y", "team:x"))
    assert admin.quality("conflicting-claims").findings == ()


def test_a_subgraph_counts_each_of_its_errors_and_warnings_once(admin):
    def doubted(name, **told):
        return link(f"service:a USES datastore:{name}", confidence=0.2, **told)

    unsourced = {"claim_key": "k", "source_ref": "k", "source_refs": [], "evidence": []}
    load(admin, row(USES, truth="authoritative_fact", confidence=0.1, **unsourced))
    state(admin, doubted("x"), doubted("y", valid_until=FAR), doubted("z", subgraph="admin"))
    report = admin.quality("low-confidence", subgraph="infra_topology")
    assert [finding.severity for finding in report.findings] == ["error", "warning", "warning"]
    assert report.metrics.total_findings == 3


def test_a_dismissed_finding_is_not_counted_in_the_whole_pot(admin):
    state(admin, *(link(f"service:a USES datastore:d{n}", confidence=0.1) for n in range(3)))
    admin.dismiss(admin.quality("low-confidence").findings[0].finding_id, "it is known")
    totals = admin.quality().metrics.quality_reports["low-confidence"]
    assert fields(totals, "finding_count dismissed_count") == (2, 1)
