"""Pins as values: listing them, filing what has changed, and each verdict."""

import re

import pytest
from attrs import evolve

from claimgraph import UsageError
from claimgraph.results import Location, Pin, Repin
from claimgraph_kernel.dsl.gate import MAX_EDGES
from claimgraph_kernel.usecases.citations.findings import with_stale_citations
from claimgraph_kernel.values.citations import Cited, pin_fault
from claimgraph_kernel.values.codec import unstructure
from tests.payloads import FAR, JAN, MAR, fields, link, properties, retract, state, upsert, write

REF = "a.py:1-2"
PIN = Pin(repo="repo:r", at=Location("a.py", 1, 2), digest="d1", size=2, anchor=7)
OTHER = evolve(PIN, digest="d2")
NEEDS = "service:a DEPENDS_ON service:b"


def cite(pot, *operations, pin=PIN):
    pins = unstructure([Cited(REF, pin), Cited("b.py", evolve(pin, at=Location("b.py")))])
    return state(pot, *({"evidence": [REF]} | one for one in operations), pins=pins).claim_keys


def stale(pot):
    claims = pot.citing_claims().claims
    return [evolve(one, state="changed") for claim in claims for one in claim.citations]


def claim(pot, key):
    return pot.why(key).claims[0].claim


@pytest.mark.parametrize(
    ("change", "is_sound"),
    [
        ({"at": Location("a.py", 1, 1), "size": 0, "anchor": 0, "commit": "a" * 64}, True),
        *(({"at": Location("a.py", *lines)}, False) for lines in [(1, None), (None, 1), (0, 1)]),
        *(({"at": Location(path)}, False) for path in ["c:a", "a\\..\\b", "./a", ".GIT/a", "a\n"]),
        *(({name: ""}, False) for name in ["repo", "digest", "commit"]),
        *(
            ({name: least - 1}, False)
            for name, least in [("size", 0), ("anchor", 0), ("copies", 1)]
        ),
    ],
    ids=str,
)
def test_which_pins_are_sound(change, is_sound):
    assert (pin_fault(evolve(PIN, **change)) is None) == is_sound


@pytest.mark.parametrize("repo", [None, "repo:r"])
def test_citing_claims_come_in_pages_without_those_that_are_over(admin, repo):
    cite(admin, link("service:old USES datastore:d", valid_from=JAN, valid_until=MAR))
    ours = cite(admin, *(link(f"service:s{n} USES datastore:d") for n in range(4)))
    theirs = cite(admin, link(NEEDS), pin=evolve(PIN, repo="repo:other"))
    found, cursor, pages = [], None, 0
    while cursor or not pages:
        page = admin.citing_claims(repo, limit=2, cursor=cursor)
        found, cursor, pages = found + [c.claim_key for c in page.claims], page.cursor, pages + 1
    assert (sorted(found), pages) == (sorted(ours if repo else ours + theirs), 2 if repo else 3)
    assert len(admin.citing_claims(repo, key=" service:a ").claims) == (not repo)


@pytest.mark.parametrize(
    ("triples", "facts"),
    [
        *(
            ([f"{prefix}:x RELATED_TO team:a", f"{prefix}:x RELATED_TO team:b"], 1)
            for prefix in "activity bug_pattern decision document observation policy".split()
        ),
        (["preference:x RELATED_TO team:a", "preference:x RELATED_TO team:b"], 1),
        (["service:x RELATED_TO team:a", "service:x RELATED_TO team:b"], 2),
        (["fix:a RESOLVED bug_pattern:b", "fix:c ATTEMPTED_FIX_FAILED bug_pattern:b"], 1),
    ],
    ids=str,
)
def test_the_claims_of_one_topic_are_one_fact(admin, triples, facts):
    keys = cite(admin, *map(link, triples))
    assert len(admin.update_citations(stale=stale(admin)).filed) == facts
    assert len(admin.citing_claims(key=keys[0]).claims) == 2 // facts


@pytest.mark.parametrize(
    "triples",
    [
        ("bug_pattern:b REPRODUCES service:a", "fix:f RESOLVED bug_pattern:b"),
        ("decision:d AFFECTS service:a", "decision:d DECIDED service:a"),
    ],
)
def test_an_item_tells_of_the_fact_and_of_each_stale_reference(admin, writer, triples):
    other, lead = cite(admin, *(link(one, evidence=[REF, "b.py"]) for one in triples))
    [item_id] = writer.update_citations(stale=stale(admin)).filed
    item = admin.inbox_show(item_id).item
    assert item.summary == f"The code behind this fact has changed: {claim(admin, lead).fact}"
    assert item.details.startswith("a.py:1-2 is changed; b.py is changed. Recheck")
    assert (item.evidence, item.source_refs) == ((REF, "b.py"), ("claimgraph:check", lead, other))
    assert item.suspected_subgraphs == (claim(admin, lead).subgraph,)
    assert item_id.startswith("graph-inbox:") and item.created_by.actor == "will"


def test_only_a_stale_citation_of_the_stored_pin_is_filed(admin):
    cite(admin, link(NEEDS))
    [one] = stale(admin)
    assert admin.update_citations(stale=[evolve(one, state="moved")]).filed == ()
    assert admin.update_citations(stale=[evolve(one, pin=OTHER)]).filed == ()


def test_one_update_moves_pins_files_items_and_closes_its_own_settled_ones(admin):
    cite(admin, link(NEEDS, valid_from=JAN))
    [settled] = admin.update_citations(stale=stale(admin)).filed
    admin.inbox_claim(settled, by="ana")
    theirs = admin.inbox_add("mine", source_refs=["claimgraph:check"]).item
    write(admin, retract(NEEDS))
    [key] = cite(admin, link("service:a USES datastore:d", evidence=[REF, "b.py"]))
    moved = evolve(PIN, at=Location("c.py", 5, 6))
    done = admin.update_citations(moved=[Repin(key, REF, moved)], stale=stale(admin)[1:])
    assert (done.repinned, len(done.filed), done.closed) == ((key,), 1, (settled,))
    [entry, *_] = admin.history(mutation=done.mutation_id).entries
    assert [fields(one, "op op_index") for one in entry.payload.accepted_operations] == [
        ("repin", 0)
    ]
    item = admin.inbox_show(settled).item
    assert fields(item, "status closed_by") == ("closed", "local") and item.closed_at
    assert admin.inbox_show(theirs.item_id).item == theirs
    assert admin.update_citations().closed == ()


def test_a_correction_changes_the_words_wherever_they_stand_whole_and_nothing_else(admin):
    old = {"summary": "Old", "title": "Old one"}
    told = {"environment": "prod", "valid_from": JAN, "valid_until": FAR, "subgraph": "features"}
    extra = {"note": "Old", "other": "x", "original_edge_type": "runbook"}
    state(admin, upsert("document:d", properties=old), upsert("team:t", name="Old"))
    [key, other] = cite(
        admin,
        link("document:d RELATED_TO team:t", description="Old", extra=extra, **told),
        link("document:d RELATED_TO team:u", description="Else"),
    )
    before = claim(admin, key)
    with pytest.raises(UsageError, match=r"^key: .* say different things"):
        admin.recheck("document:d", "correct", text="New")
    done = admin.recheck(key, "correct", text="New", approved_by="ana")
    assert done.status == "committed"
    assert claim(admin, key) == evolve(
        before,
        description="New",
        properties=extra | {"note": "New"},
        observed_at=claim(admin, key).observed_at,
    )
    assert properties(admin, "document:d") == old | {"summary": "New"}
    assert properties(admin, "team:t") == {"name": "New"}
    assert claim(admin, other).description == "Else"


def test_a_correction_leaves_a_value_as_it_is(admin):
    [key] = cite(admin, link(NEEDS, description="Old") | {"object": None, "value": "Old"})
    assert admin.recheck(key, "correct", text="New", approved_by="ana").ok
    assert fields(claim(admin, key), "description value") == ("New", "Old")
    assert properties(admin, claim(admin, key).object) == {"value": "Old"}


def test_a_retraction_ends_that_source_alone_and_closes_its_item(admin):
    [key], [other] = cite(admin, link(NEEDS)), state(admin, link(NEEDS)).claim_keys
    [item_id] = admin.update_citations(stale=stale(admin)).filed
    assert admin.recheck(key, "retract", text="gone", approved_by="ana").ok
    assert fields(claim(admin, key).ending, "kind reason") == ("retracted", "gone")
    assert claim(admin, other).ending is None
    assert admin.inbox_show(item_id).item.status == "closed"


def test_a_writers_word_that_a_fact_holds_waits_with_its_reason(admin, writer):
    [key] = cite(admin, link(NEEDS))
    plan = writer.recheck(key, "holds", text="only renamed", pins=[Repin(key, REF, OTHER)])
    [entry] = admin.history(plan=plan.plan_id).entries
    assert entry.reason.endswith("its code has changed: only renamed")
    assert fields(entry.payload.review_required_operations[0], "op op_index") == (
        ("recheck_holds", 0)
    )


@pytest.mark.parametrize(
    ("verdict", "more", "start"),
    [
        ("maybe", {}, "unknown verdict 'maybe'"),
        ("retract", {}, "text: "),
        ("correct", {}, "text: "),
        ("holds", {"pins": [Repin("k", REF, evolve(PIN, size=-1))]}, f"the pin of '{REF}'"),
    ],
)
def test_a_verdict_that_lacks_something_is_refused(admin, verdict, more, start):
    [key] = cite(admin, link(NEEDS))
    with pytest.raises(UsageError, match=f"^{start}"):
        admin.recheck(key, verdict, **more)


def test_stale_citations_join_the_stale_facts_within_a_reports_filters(admin):
    def report(*args, **asked):
        found = [(claim(admin, one.claim_key), [one]) for one in stale(admin)]
        return with_stale_citations(admin.quality(*args, **asked), found)

    keys = cite(admin, link(NEEDS), link("service:a PROVIDES feature:f"))
    summary = report()
    assert fields(summary, "status findings truncated metrics.backend_quality.status") == (
        ("watch", (), False, "watch")
    )
    assert fields(summary.metrics.quality_reports["stale-facts"], "status severity_counts") == (
        ("watch", {"warning": 2})
    )
    assert report("orphan-entities") == admin.quality("orphan-entities")
    [finding] = report("stale-facts", subgraph="features").findings
    assert fields(finding, "kind severity summary claim_keys") == (
        ("stale-citation", "warning", "service:a provides feature:f: a.py:1-2 is changed", keys[1:])
    )
    assert finding.payload["citations"] == [{"ref": REF, "state": "changed"}]
    assert fields(finding.suggested_action, "type command") == (
        ("review", f"claimgraph recheck {keys[1]}")
    )

    state(admin, link("service:a USES datastore:d", extra={"freshness": "stale"}))
    for limit in (1, 2, 3):
        cut = report("stale-facts", limit=limit)
        assert (len(cut.findings), cut.finding_count, cut.truncated) == (limit, limit, limit < 3)
    assert (cut.metrics.total_findings, cut.metrics.quality_counts) == (3, {"stale_facts": 3})
    assert cut.metrics.quality_reports["stale-facts"].finding_count == 3


def test_a_stale_citation_leaves_a_degraded_summary_degraded(admin):
    assert admin.apply_ontology({"predicates": {"USES": {"exclusive_family": "store"}}}).ok
    state(admin, *(link(f"service:a USES datastore:{name}") for name in "xy"))
    [key] = cite(admin, link(NEEDS))
    report = with_stale_citations(admin.quality(), [(claim(admin, key), stale(admin))])
    assert fields(report, "status metrics.backend_quality.status") == ("degraded", "degraded")


def test_a_claim_cites_nothing_from_the_instant_that_it_ends(admin, clock):
    [key] = cite(admin, link(NEEDS, valid_until="2026-10-02T00:00:00Z"))
    clock.move(days=1)
    for asked in {}, {"repo": "repo:r"}, {"key": key}:
        assert admin.citing_claims(**asked).claims == ()


def test_claims_of_one_topic_that_cite_other_code_are_other_facts(admin):
    [key] = cite(admin, link("decision:d DECIDED service:a"))
    cite(admin, link("decision:d AFFECTS service:b"), pin=OTHER)
    assert [one.claim_key for one in admin.citing_claims(key=key).claims] == [key]
    filed = admin.update_citations(stale=stale(admin)).filed
    assert [len(item_id.removeprefix("graph-inbox:")) for item_id in filed] == [12, 12]


def test_a_correction_of_an_entity_is_of_its_own_claim_and_not_of_one_about_it(admin):
    own, about = cite(
        admin,
        link(NEEDS, description="Own"),
        link("service:web DEPENDS_ON service:a", description="About"),
    )
    assert admin.recheck(" service:a ", "correct", text="New", approved_by="ana").ok
    assert [claim(admin, key).description for key in (own, about)] == ["New", "About"]


def test_a_correction_of_a_claim_with_no_words_gives_words_to_it_alone(admin):
    keys = cite(admin, link("decision:d DECIDED service:a"), link("decision:d AFFECTS service:b"))
    assert admin.recheck(keys[0], "correct", text="New", approved_by="ana").ok
    assert [claim(admin, key).description for key in keys] == ["New", None]


def test_a_correction_also_stores_the_new_pins(admin):
    [key] = cite(admin, link(NEEDS, description="Old"))
    pins = [Repin(key, REF, OTHER)]
    assert admin.recheck(key, "correct", text="New", pins=pins, approved_by="ana").ok
    assert fields(claim(admin, key), "description pins") == ("New", {REF: OTHER})


def test_a_recheck_leaves_an_item_that_was_rejected_as_it_is(admin):
    [key] = cite(admin, link(NEEDS))
    [item_id] = admin.update_citations(stale=stale(admin)).filed
    rejected = admin.inbox_mark_rejected(item_id, by="ana", reason="no matter").item
    assert admin.recheck(key, "holds", pins=[Repin(key, REF, OTHER)]).ok
    assert admin.inbox_show(item_id).item == rejected


def test_a_move_is_passed_over_unless_it_is_of_the_same_code_under_a_stored_reference(admin):
    [key] = cite(admin, link(NEEDS))
    for one in Repin(key, REF, OTHER), Repin(key, "b.py", PIN), Repin(key, REF, None):
        assert admin.update_citations(moved=[one]).repinned == ()
    assert claim(admin, key).pins == {REF: PIN}


def test_a_long_key_or_reference_is_quoted_briefly(admin):
    key = "team:" + "x" * 250
    cite(admin, *(link(f"{key} RELATED_TO team:{name}", description=name) for name in "ab"))
    for asked, code in [
        ({"key": f"{key}y", "verdict": "holds"}, "not_found"),
        ({"key": key, "verdict": "holds"}, "validation_error"),
        ({"key": key, "verdict": "correct", "text": "New"}, "validation_error"),
        (
            {"key": "k", "verdict": "holds", "pins": [Repin("k", key, evolve(PIN, size=-1))]},
            "validation_error",
        ),
    ]:
        with pytest.raises(UsageError, match=repr(key[:200])) as refusal:
            admin.recheck(**asked)
        assert refusal.value.code == code


def test_the_word_that_a_fact_holds_is_bounded(admin):
    [key] = cite(admin, link(NEEDS))
    with pytest.raises(UsageError, match=r"^text: 1,000,001 characters"):
        admin.recheck(key, "holds", text="x" * 1_000_001, pins=[Repin(key, REF, OTHER)])


@pytest.mark.parametrize("name", ["moved", "stale"])
def test_an_update_takes_as_many_citations_as_a_write_takes_claims(admin, name):
    [key] = cite(admin, link(NEEDS))
    some = {"moved": [Repin(key, REF, PIN)], "stale": stale(admin)}[name]
    assert admin.update_citations(**{name: some * MAX_EDGES}).repinned == ()
    with pytest.raises(UsageError, match=r"^give at most"):
        admin.update_citations(**{name: some * (MAX_EDGES + 1)})


def test_a_finding_names_each_stale_reference_of_its_fact_once(admin):
    triples = "decision:d DECIDED service:a", "decision:d AFFECTS service:b"
    keys = cite(admin, *(link(one, evidence=[REF, "b.py"]) for one in triples))
    found = [(claim(admin, one.claim_key), [one]) for one in stale(admin)]
    [finding] = with_stale_citations(admin.quality("stale-facts"), found).findings
    assert finding.summary.endswith(": a.py:1-2 is changed, b.py is changed")
    assert finding.claim_keys == keys


def test_a_correction_of_a_claim_that_is_to_come_does_not_bring_it_forward(admin):
    [key] = cite(admin, link(NEEDS, description="Old", valid_from=FAR))
    assert admin.recheck(key, "correct", text="New", approved_by="ana").status == "committed"
    [account] = admin.why(key).claims
    assert (account.claim.description, account.live) == ("New", False)


def test_an_update_names_its_commit_and_files_an_item_with_an_id_like_any_other(admin):
    [key] = cite(admin, link(NEEDS))
    [item_id] = admin.update_citations(stale=stale(admin)).filed
    assert re.fullmatch("graph-inbox:[0-9a-f]{12}", item_id)
    moved = Repin(key, REF, evolve(PIN, at=Location("a.py", 5, 6)))
    done = admin.update_citations(moved=[moved])
    assert done.mutation_id == admin.audit_log().events[0].mutation_id is not None
