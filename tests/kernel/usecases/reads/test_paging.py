"""The pages of `facts`, `sources`, `unconfirmed` and the feed, and the cursors that they take."""

import pytest
from attrs import asdict

from claimgraph import UsageError
from claimgraph_kernel.usecases.reads import entity_facts, feed
from tests.payloads import FAR, JAN, MAR, fields, link, merge, retract, state, upsert, write

USES = "service:a USES datastore:d"


def groups(pot, key, **asked):
    found = pot.facts(key, **asked).groups
    return [(one.direction, one.relation, one.total, len(one.facts)) for one in found]


def test_groups_go_out_and_then_in_and_by_name_with_generic_claims_among_them(admin):
    state(
        admin,
        link(USES),
        link("service:a OWNED_BY team:x"),
        link("service:b DEPENDS_ON service:a"),
        link("service:a RELATED_TO team:y", extra={"original_edge_type": "ownedBy"}),
        link("service:a RELATED_TO team:z", extra={"original_edge_type": "likes"}),
        link("service:a RELATED_TO team:z", valid_from=FAR, evidence=["later"]),
        upsert("service:old"),
    )
    write(admin, merge("service:old", "service:a"))
    every = [("out", "likes", 1, 1), ("out", "owned by", 2, 2), ("out", "uses", 1, 1)]
    assert groups(admin, "service:old") == [*every, ("in", "depends on", 1, 1)]
    assert groups(admin, "service:a", direction="out") == every
    assert groups(admin, "service:a", relation="OWNED_BY") == every[1:2]
    found = admin.facts("service:old")
    assert (found.entity_key, [one.key for one in found.merged]) == ("service:a", ["service:old"])
    assert found.groups[-1].facts[0].other == "service:b"


@pytest.mark.parametrize("past", [False, True])
def test_too_many_generic_claims_are_one_group(admin, monkeypatch, past):
    monkeypatch.setattr(entity_facts, "MOST_NAMED", 2)
    for n, name in enumerate(["likes", "likes", "related to"]):
        liking = link(f"team:a RELATED_TO team:{n}", extra={"original_edge_type": "likes"})
        done = state(admin, liking)
        when = {"known_at": done.snapshot_id} if past else {}
        assert groups(admin, "team:a", **when) == [("out", name, n + 1, n + 1)]


def test_a_claim_is_in_its_group_from_its_start_until_its_end(admin):
    state(admin, link(USES, valid_from=JAN, valid_until=MAR))
    state(admin, link("service:a OWNED_BY team:x", valid_from=MAR))
    assert groups(admin, "service:a", as_of=JAN) == [("out", "uses", 1, 1)]
    assert groups(admin, "service:a", as_of=MAR) == [("out", "owned by", 1, 1)]


def test_a_groups_cursor_needs_its_relation_and_its_direction(admin):
    state(admin, link(USES), link("service:a USES datastore:e"))
    after = admin.facts("service:a", limit=1).groups[0].next
    whole = {"after": after, "relation": "uses", "direction": "out"}
    assert groups(admin, "service:a", **whole) == [("out", "uses", 2, 1)]
    for fault in ({"relation": None}, {"direction": "both"}, {"after": after + "0"}):
        with pytest.raises(UsageError, match=r"^after: "):
            admin.facts("service:a", **whole | fault)


def test_sources_are_paged_across_merged_keys_with_no_empty_last_page(admin):
    triples = [USES, "service:old USES datastore:d"] * 2
    links = (link(one, evidence=[str(n)], confidence=1 - n / 10) for n, one in enumerate(triples))
    key, *_ = state(admin, *links).claim_keys
    write(admin, merge("service:old", "service:a"))
    for limit in range(1, 6):
        pages = [admin.sources(f" {key} ", limit=limit)]
        while pages[-1].next:
            pages.append(admin.sources(key, limit=limit, after=pages[-1].next))
        assert [claim.source for page in pages for claim in page.claims] == list("0123")
        assert [page.claim_count for page in pages] == [4] * -(-4 // limit)


def test_a_cursor_of_another_form_is_refused(admin):
    [key] = state(admin, link(USES)).claim_keys
    for call in (lambda: admin.sources(key, after="1"), lambda: admin.unconfirmed(after="1")):
        with pytest.raises(UsageError, match=r"^after: "):
            call()


def test_a_page_of_unconfirmed_claims_has_200_at_most(admin):
    assert admin.unconfirmed(limit=200).items == ()
    with pytest.raises(UsageError, match=r"^limit: "):
        admin.unconfirmed(limit=201)


def test_unconfirmed_claims_that_end_come_last_and_a_rules_claims_are_one_item(admin, writer):
    rule = (link(f"policy:p POLICY_APPLIES_TO service:{name}") for name in "ab")
    state(writer, upsert("policy:p", summary="Indent Python with tabs"), *rule)
    state(admin, upsert("policy:q", summary="Indent Python with spaces"))
    state(admin, link("policy:q POLICY_APPLIES_TO service:a"))
    state(writer, link(USES), link("service:a USES datastore:ends", valid_until=FAR))
    state(writer, link("service:a USES datastore:over", valid_from=JAN, valid_until=MAR))
    of_rule, endless, ending = admin.unconfirmed().items
    assert [claim.object for claim in of_rule.claims] == ["service:a", "service:b"]
    assert ([one.entity_key for one in of_rule.close], of_rule.siblings) == (["policy:q"], ())
    assert (endless.rule, endless.close, endless.siblings) == (None, (), ending.claims)
    after = admin.unconfirmed(limit=3).next
    assert admin.unconfirmed(after=after).items == (ending,)


def test_three_siblings_are_shown_even_if_the_claim_is_among_the_first(admin, writer):
    state(admin, *(link(f"service:a USES datastore:{name}") for name in "abc"))
    state(writer, link(USES))
    [item] = admin.unconfirmed().items
    assert sorted(one.object[-1] for one in item.siblings) == list("abc")


def parts(pot, **asked):
    pages = [pot.changes(**asked)]
    while pages[-1].more:
        pages.append(pot.changes(**asdict(pages[-1].next), **asked))
    return [[fields(e, "sequence start stop complete") for e in page.entries] for page in pages]


def test_a_page_of_the_feed_is_filled_with_whole_entries(admin, monkeypatch):
    for name, size in zip("abcdef", (1, 2, 1, 4, 2, 1), strict=True):
        state(admin, *(upsert(f"team:{name}{n}") for n in range(size)))
    monkeypatch.setattr(feed, "MAX_FACTS", 3)
    assert parts(admin) == [
        [(1, 0, 1, True), (2, 0, 2, True)],
        [(3, 0, 1, True)],
        [(4, 0, 3, False)],
        [(4, 3, 4, True), (5, 0, 2, True)],
        [(6, 0, 1, True)],
    ]


def test_a_page_of_the_feed_ends_once_it_has_two_megabytes(admin):
    for name in "abcd":
        state(admin, upsert(f"team:{name}", properties={"blob": "." * 800_000}))
    assert [len(page) for page in parts(admin)] == [3, 1]


def test_a_position_that_is_not_in_the_journal_leads_back_to_the_start(admin):
    assert fields(admin.changes(after=1), "reset more head") == (True, False, 0)
    done = state(admin, upsert("team:a"), upsert("team:b"))
    for position in ({"after": 2}, {"after": 1, "skip": 1}, {"skip": 1, "mutation_id": "other"}):
        page = admin.changes(**position)
        assert fields(page, "reset more entries next.after next.skip") == (True, True, (), 0, 0)
    [rest] = admin.changes(skip=1, mutation_id=done.mutation_id).entries
    assert [effect.key for effect in rest.effects] == ["team:b"]


def test_a_later_part_of_an_erasure_tells_redacted_facts_from_erased_ones(admin):
    naming = (upsert(f"team:{name}", description="It calls service:hub") for name in "ab")
    state(admin, upsert("service:hub"), *naming)
    admin.erase("service:hub", confirm=True)
    [whole], [rest] = (admin.changes(after=1, skip=skip).entries for skip in (0, 1))
    assert len(whole.detail["erased"]) == 1
    assert (list(rest.detail["erased"]), rest.detail["redacted"]) == ([], whole.detail["redacted"])


def test_a_claim_that_was_retracted_before_it_began_is_no_sibling(admin, writer):
    state(admin, link("service:a USES datastore:planned", valid_from=FAR))
    state(writer, link(USES))
    assert len(admin.unconfirmed().items[0].siblings) == 1
    write(admin, retract("service:a USES datastore:planned"))
    assert admin.unconfirmed().items[0].siblings == ()


def test_two_thousand_generic_claims_are_still_grouped_by_their_names(admin):
    def likes(n):
        return link(
            "team:a RELATED_TO team:b", evidence=[f"{n}"], extra={"original_edge_type": "likes"}
        )

    assert admin.mutate(list(map(likes, range(2000)))).ok
    assert groups(admin, "team:a") == [("out", "likes", 2000, 10)]
    state(admin, likes(2000))
    assert groups(admin, "team:a") == [("out", "related to", 2001, 10)]
