"""Each field of a view's result, worked out from the rules."""

from datetime import datetime, timedelta

import pytest

from claimgraph import UsageError
from tests.payloads import FAR, JAN, MAR, SEP, event, fields, link, merge, state, upsert, write

TILL = {"service": "till"}


def keys(result):
    return [item.entity_key for item in result.items]


def issues(result):
    return {one.code: (one.severity, *one.refs) for one in result.quality.issues}


def test_an_item_with_its_claim_and_its_relations(admin, writer):
    told = {"valid_from": JAN, "observed_at": SEP, "valid_until": FAR, "extra": {"n": 1}}
    sure = link("bug_pattern:b REPRODUCES service:till", description="It hangs", **told)
    [key] = state(admin, sure | {"evidence": ["a.md"], "confidence": 0.33333}).claim_keys
    state(writer, sure | {"evidence": ["b.md"], "observed_at": MAR})
    state(admin, link("fix:f RESOLVED bug_pattern:b", description="Retry"))
    state(writer, link("fix:f RESOLVED bug_pattern:b", description="Wait", evidence=["c.md"]))
    found = admin.read(view="prior_occurrences", scope=TILL, relations="full", limit=2)
    [item] = found.items
    assert fields(item, "entity_type summary status source_refs truth standing strength") == (
        ("BugPattern", "It hangs", "current", ("a.md", "b.md"), "agent_claim", "confirmed", None)
    )
    assert fields(item, "coverage_status depth relation_count breakdown") == ("partial", 1, 2, None)
    assert item.relation_predicates == ("REPRODUCES", "RESOLVED")
    assert item.related_keys == ("service:till", "fix:f")
    assert fields(item.context[0], "predicate key summary standing") == (
        ("RESOLVED", "fix:f", "Retry", "confirmed")
    )
    tie, fix = item.relations
    assert fields(tie, "type direction related_key claim_key claim_count score properties") == (
        ("REPRODUCES", "out", "service:till", key, 2, 0.2, {"n": 1})
    )
    assert [at[:10] for at in fields(tie, "valid_at observed_at valid_until")] == (
        [JAN[:10], SEP[:10], FAR[:10]]
    )
    assert (fix.direction, fix.related_key) == ("in", "fix:f")
    assert fields(found, "subgraph read_shape detail relations_detail inline_relation_count") == (
        ("debugging", "entity_relations", "compact", "full", 2)
    )
    assert fields(found, "mode match_mode backed context_truncated event_count") == (
        ("words", "lexical", True, False, 0)
    )
    assert fields(found.coverage[0], "view candidate_pool") == (found.view, 1)
    assert fields(found.freshness, "latest_event_at source_refs_count stale_refs_count") == (
        (None, 2, 1)
    )
    assert found.freshness.latest_observed_at[:10] == SEP[:10]
    assert found.quality.confidence == 0.6667


@pytest.mark.parametrize(("limit", "status"), [(2, "complete"), (4, "partial"), (5, "sparse")])
def test_coverage_is_how_much_of_the_limit_was_filled(admin, limit, status):
    state(admin, *(link(f"service:till USES datastore:d{n}") for n in range(2)))
    found = admin.read(view="service_neighborhood", scope=TILL, limit=limit)
    assert (found.coverage[0].status, found.quality.coverage_statuses) == (status, (status,))
    assert not found.truncated


def test_a_score_is_the_weighted_mean_of_its_factors(admin, writer):
    rule = {"valid_from": "2026-09-01", "truth": "preference", "confidence": 0.5}
    state(admin, link("service:till DEFINED_IN repo:shop"))
    state(admin, link("policy:sure POLICY_APPLIES_TO repo:shop", description="zebra", **rule))
    state(writer, link("policy:told POLICY_APPLIES_TO service:till", **rule))
    sure, told = admin.read(view="preferences_for_scope", scope=TILL, detail="full").items
    names = "semantic_similarity", "strength", "scope_overlap", "recency", "corroboration"
    assert [sure.breakdown[name] for name in names] == [0.5, 0.4, 0.5, 0.5, 0.5]
    assert [told.breakdown[name] for name in names] == [0.5, 0.04, 1, 0.05, 0.05]
    assert sure.score == round((1.3 * 0.5 + 1.2 * 0.4 + 1.1 * 0.5 + 0.5 + 0.8 * 0.5) / 5.4, 4)
    assert told.score == round((1.3 * 0.5 + 1.2 * 0.04 + 1.1 + 0.05 + 0.8 * 0.05) / 5.4, 4)

    [asked] = admin.read(view="preferences_for_scope", query="zebra", detail="full").items
    others = (1.2 * 0.4 + 1.1 * 0.5 + 0.5 + 0.8 * 0.5) / 4.1
    relevance = asked.breakdown["semantic_similarity"]
    assert asked.score == pytest.approx(relevance * (0.9 + others / 10), abs=1e-4)


def test_verifications_corroborate_a_bug_and_its_fixes_do_not(admin):
    triples = (
        "bug_pattern:b REPRODUCES service:till",
        "fix:f RESOLVED bug_pattern:b",
        "fix:g RESOLVED bug_pattern:b",
        "person:p VERIFIED fix:f",
    )
    state(admin, *map(link, triples))
    [bug] = admin.read(view="prior_occurrences", scope=TILL, detail="full").items
    assert bug.breakdown["corroboration"] == 0.6667


@pytest.mark.parametrize(("count", "is_cut"), [(24, False), (26, True)])
def test_an_item_shows_25_of_each_kind_of_context(admin, count, is_cut):
    fixes = (link(f"fix:f{n} RESOLVED bug_pattern:b") for n in range(count))
    state(admin, link("bug_pattern:b REPRODUCES service:till"), *fixes)
    found = admin.read(view="prior_occurrences", scope=TILL)
    assert (len(found.items[0].context), found.context_truncated) == (min(count, 25), is_cut)


def test_an_event(admin):
    told = {"actor": "person:kim", "mentions": ["service:till"], "evidence": ["git:1"]}
    targets = "service:till", "code:shop:a.py"
    state(admin, upsert("service:till", name="Till"))
    state(admin, event("Round up", *targets, occurred_at=MAR, **told))
    state(admin, upsert("activity:a", summary="A talk"))
    state(admin, link("activity:a MENTIONS service:till", valid_from=JAN))
    state(admin, link("team:t AUTHORED activity:a"))
    found = admin.read(view="timeline", scope=TILL)
    commit, talk = found.events
    assert fields(commit, "verb fact predicate actor_key related_key related_name source_refs") == (
        ("commit", "Round up", "TOUCHED", "person:kim", "service:till", "Till", ("git:1",))
    )
    assert (commit.target_key, commit.target_keys) == (targets[0], targets)
    assert fields(commit, "truth evidence_strength") == ("timeline_event", "attested")
    assert commit.score == round((0.65 + 1.1 + 0.5 ** (214 / 30)) / 3.4, 4)
    assert fields(talk, "verb fact actor_key target_key") == (None, "A talk", "team:t", None)
    assert (found.freshness.latest_event_at, found.event_count) == (commit.occurred_at, 2)


@pytest.mark.parametrize(
    ("said", "code", "severity"),
    [
        *(
            ({"access": state}, "source_access_gap", "error")
            for state in ("missing", "source_unreachable", "permission_denied")
        ),
        ({"verification_state": "verification_failed"}, "verification_failed", "error"),
        ({"verification_state": "unverified"}, "verification_gap", "warning"),
        ({"verification_state": "needs_verification"}, "verification_gap", "warning"),
        ({"freshness": "stale"}, "stale_facts", "warning"),
        ({"sync_status": "stale"}, "stale_facts", "warning"),
    ],
)
def test_a_source_is_doubted_for_what_it_or_its_claim_says(admin, said, code, severity):
    cited = [{"source_ref": ref, "authority": "ci_run"} for ref in "ab"]
    state(admin, link("service:a USES datastore:a", evidence=cited, extra=said))
    cited[1]["metadata"] = said
    state(admin, link("service:b USES datastore:b", evidence=cited))
    for service, refs in ("a", "ab"), ("b", "b"):
        found = admin.read(view="service_neighborhood", scope={"service": service})
        assert issues(found) == {code: (severity, *refs)}
        assert found.quality.status == ("degraded" if severity == "error" else "watch")


@pytest.mark.parametrize(
    ("observed", "is_stale"), [("2026-09-24T00:00:00Z", False), ("2026-09-23T23:59:59Z", True)]
)
def test_topology_stays_fresh_for_a_week(admin, observed, is_stale):
    told = {"observed_at": observed, "valid_from": JAN}
    state(admin, link("service:till USES datastore:d", **told))
    found = admin.read(view="service_neighborhood", scope=TILL, as_of="2026-10-01")
    assert ("stale_facts" in issues(found)) == is_stale


def test_the_issues_of_a_scope_and_a_query_are_warnings_that_name_their_cause(admin):
    rule = {"object": None, "value": "nobody", "extra": {"pattern": "/docs/"}}
    state(admin, link("code:shop:docs CODE_OWNED_BY -") | rule)
    state(admin, link("decision:d DECIDED repo:shop", description="zebra"))
    found = admin.read(view="ownership_by_path", scope={"repo": "shop", "path": "docs/a.md"})
    assert issues(found) == {"unowned": ("warning", "/docs/ in repo:shop")}
    found = admin.read(view="active_decisions", scope={"service": "a", "team": "b"}, query="emu")
    assert issues(found) == {
        "incomplete_coverage": ("warning", "service:a", "team:b"),
        "no_match": ("warning",),
    }
    assert found.quality.issues[0].message == "this pot has no service:a, team:b"
    assert issues(admin.read(view="active_decisions", query="zebra emu"))["partial_match"] == (
        ("warning",)
    )


VIEWS = {
    "prior_occurrences": ("bug_pattern:x REPRODUCES", "query service repo path"),
    "active_decisions": ("decision:x AFFECTS", "scope query service repo path"),
    "preferences_for_scope": ("policy:x POLICY_APPLIES_TO", "repo scope service path query"),
    "feature_context": ("feature:x IMPLEMENTED_IN", "scope service repo anchor_entity_key query"),
    "document_context": ("document:x RELATED_TO", "scope query service repo path"),
}
PLACES = {
    "service": ("till", "service:till"),
    "repo": ("shop", "repo:shop"),
    "scope": ("service:till", "service:till"),
    "anchor_entity_key": ("service:till", "service:till"),
    "path": ("a/b.py", "code:shop:a"),
    "file_path": ("a/b.py", "code:shop:a"),
}


@pytest.mark.parametrize("field", PLACES)
def test_each_view_takes_each_way_to_name_a_place(admin, field):
    value, place = PLACES[field]
    state(admin, *(link(f"{start} {place}", description="zebra") for start, _ in VIEWS.values()))
    for view, (start, needs) in VIEWS.items():
        found = admin.read(view=view, scope={field: value}, query="zebra")
        assert keys(found) == start.split()[:1]
        assert admin.read(view=view, query="zebra", source_ref="none").unsupported == ()
        with pytest.raises(UsageError, match=f"needs one of: {', '.join(needs.split())}"):
            admin.read(view=view)


@pytest.mark.parametrize(
    "asked",
    [
        {"query": "a"},
        {"since": JAN},
        {"until": JAN},
        {"time_window": "1d"},
        {"environment": "prod"},
        {"depth": 1},
        {"direction": "in"},
    ],
    ids=str,
)
def test_a_filter_that_a_view_lacks_is_named_with_those_that_it_has(admin, asked):
    [one] = admin.read(view="ownership_by_path", scope=TILL, **asked).unsupported
    assert (one.name, one.reason) == (*asked, "unsupported_filter")
    assert one.detail.endswith("anchor_entity_key, path, file_path, source_ref")


@pytest.mark.parametrize("name", ["query", "depth", "source_ref"])
def test_a_filter_is_no_field_of_a_scope(admin, name):
    [one] = admin.read(view="service_neighborhood", scope=TILL | {name: "1"}).unsupported
    assert one.name == name


@pytest.mark.parametrize(("word", "count"), [("true", 2), ("YES", 2), ("1", 2), ("no", 1)])
def test_claims_of_no_environment_are_included_on_request(admin, word, count):
    where = {"a": "prod", "b": "test", "c": None}
    state(admin, *(link(f"service:till USES datastore:{k}", environment=where[k]) for k in where))
    scope = TILL | {"environment": "Prod", "include_unqualified_environment": word}
    assert len(admin.read(view="service_neighborhood", scope=scope).items) == count


def test_a_walk_goes_two_steps_unless_asked_and_four_at_most(admin, writer):
    state(writer, link("service:s0 USES datastore:told"))
    state(admin, *(link(f"service:s{n} DEPENDS_ON service:s{n + 1}") for n in range(5)))

    def walked(**asked):
        found = admin.read(view="service_neighborhood", scope={"service": "s0"}, **asked)
        return [(item.entity_key.partition(":")[2], item.depth) for item in found.items]

    assert walked() == [("s1", 1), ("told", 1), ("s2", 2)]
    assert walked(depth=4)[-1] == ("s4", 4)
    with pytest.raises(UsageError, match=r"^depth"):
        walked(depth=5)


def test_a_timeline_prefers_events_that_hold_all_of_a_query_and_then_half(admin):
    texts = "ant", "ant bee", "ant bee cat", "ant bee cat dog"
    state(admin, *(event(text, "service:till") for text in texts))

    def facts(query, **asked):
        return sorted(one.fact for one in admin.read(view="timeline", query=query, **asked).events)

    assert facts("ant bee cat") == list(texts[2:])
    assert facts("bee cat dog emu") == list(texts[2:])
    assert facts("ant emu fox gnu") == list(texts)
    assert facts("ant bee cat dog", query_threshold=0.75) == list(texts[2:])
    assert facts("ant bee cat dog", query_threshold=0) == facts("ant dog", sort="score")


def test_the_firmer_rule_comes_first_unless_a_query_says_what_is_wanted(admin):
    for strength, text in ("strong", "zebra"), ("hard", "zebra okapi emu"), ("soft", "zebra ibis"):
        told = {"description": text, "extra": {"strength": strength}}
        state(admin, link(f"policy:{strength} POLICY_APPLIES_TO service:till", **told))
    state(admin, link("policy:soft POLICY_APPLIES_TO service:till", evidence=["more"]))
    state(admin, link("policy:hard POLICY_APPLIES_TO service:till", evidence=["more"]))
    found = admin.read(view="preferences_for_scope", scope=TILL)
    assert [item.strength for item in found.items] == ["hard", "strong", "soft"]
    assert keys(admin.read(view="preferences_for_scope", query="zebra ibis"))[0] == "policy:soft"


def test_no_crowd_of_newer_rules_hides_a_hard_or_a_confirmed_one(admin, writer):
    def rules(*names, **told):
        return (link(f"policy:{name} POLICY_APPLIES_TO service:till", **told) for name in names)

    def first():
        return keys(admin.read(view="preferences_for_scope", scope=TILL, limit=1))

    state(admin, *rules("sure", valid_from=JAN))
    state(admin, *rules("go", extra={"strength": "hard", "code_scope": {"service": "web"}}))
    state(writer, *rules(*(f"told{n}" for n in range(40))))
    assert first() == ["policy:sure"]
    state(admin, *rules("hard", valid_from=JAN, extra={"strength": "hard"}))
    state(admin, *rules(*(f"soft{n}" for n in range(40))))
    assert first() == ["policy:hard"]


@pytest.mark.parametrize("trait", ["language", "framework", "audience"])
def test_a_rule_is_left_out_where_a_trait_differs(admin, trait):
    extra = {"code_scope": {trait: "Ours", "branch": 7}}
    state(admin, link("policy:p POLICY_APPLIES_TO service:till", extra=extra))
    for value, found in ("ours", 1), ("theirs", 0):
        scope = TILL | {trait: value}
        assert len(admin.read(view="preferences_for_scope", scope=scope).items) == found


def test_a_claim_between_keys_that_were_merged_is_no_item(admin):
    state(admin, link("service:old DEPENDS_ON service:till"), link("service:old USES datastore:d"))
    write(admin, merge("service:old", "service:till"))
    [item] = admin.read(view="service_neighborhood", scope=TILL).items
    assert fields(item.claim, "subject_key object_key") == ("service:till", "datastore:d")


def test_a_threshold_is_from_0_to_1(admin):
    for share in (-0.01, 1.01):
        with pytest.raises(UsageError, match=r"^query_threshold"):
            admin.read(view="timeline", query="a", query_threshold=share)


@pytest.mark.parametrize(
    ("triple", "view", "days"),
    [
        ("activity:a TOUCHED service:till", "timeline", 14),
        ("document:d RELATED_TO service:till", "document_context", 30),
        ("feature:f IMPLEMENTED_IN service:till", "feature_context", 84),
        ("policy:p POLICY_APPLIES_TO service:till", "preferences_for_scope", 84),
        ("bug_pattern:b REPRODUCES service:till", "prior_occurrences", 84),
        ("decision:d DECIDED service:till", "active_decisions", 168),
    ],
)
def test_each_other_family_stays_fresh_for_its_own_time(admin, triple, view, days):
    state(admin, link(triple, valid_from=JAN, observed_at=JAN))
    last = datetime.fromisoformat(JAN) + timedelta(days=days)
    for at, is_stale in (last, False), (last + timedelta(seconds=1), True):
        assert ("stale_facts" in issues(admin.read(view=view, scope=TILL, as_of=at))) == is_stale


def test_a_bugs_score_counts_a_late_source_beside_its_fix(admin):
    def corroboration(limit):
        asked = {"scope": {"service": "a"}, "detail": "full", "limit": limit}
        return admin.read(view="prior_occurrences", **asked).items[0].breakdown["corroboration"]

    bug = "bug_pattern:b REPRODUCES service:a"
    state(admin, link(bug, evidence=["old"], valid_from="2020-01-01"))
    state(
        admin,
        *(
            link(f"bug_pattern:n{n} REPRODUCES service:a", valid_from="2021-01-01")
            for n in range(9)
        ),
    )
    state(admin, link(bug, evidence=["new"]), link("fix:f RESOLVED bug_pattern:b"))
    assert corroboration(1) == corroboration(50) == 0.6667
