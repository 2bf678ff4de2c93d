"""An ingest at its limits, and beside what other writers and other parts have done."""

import pytest

from claimgraph import UsageError
from claimgraph.results import Location, Pin
from claimgraph_kernel.usecases.ingest import origins
from claimgraph_kernel.usecases.ingest.origins import Origin
from claimgraph_kernel.usecases.ingest.parts import Part
from claimgraph_kernel.values.citations import Cited
from tests.kernel.usecases.ingest.test_origins import identify, parts
from tests.kernel.usecases.ingest.test_remarks import remarks, stating
from tests.payloads import (
    FAR,
    JAN,
    fields,
    land,
    link,
    merge,
    patch,
    properties,
    retract,
    state,
    upsert,
    write,
)

ORIGIN, USES, TOKEN = Origin("s", "n"), "service:a USES datastore:d", "ghp_" + "a1B2" * 9


def emptied(*names):
    return {"origin": ORIGIN, "parts": [Part(name) for name in names]}


def test_an_origin_is_known_at_its_last_sixteen_places(admin):
    admin.ingest_add(origin=ORIGIN, parts=parts("a"))
    for place in range(17):
        identify(admin, f"/{place}", "a")
    known = [identify(admin, place, dry_run=True)[1] for place in ("/0", "/1", "/16")]
    assert known == ["nothing", "place", "place"]


def test_a_landmark_may_be_the_object_of_a_claim_and_the_last_of_many(admin):
    admin.ingest_add(**stating(link(USES)))
    marks = {f"x{n}": f"service:x{n}" for n in range(61)} | {"p": "Datastore:D"}
    found = admin.ingest_identify(source="s", name="new", place="/a", landmarks=marks, sample=True)
    assert (found.origin, found.known_by) == (ORIGIN, "content")


def test_what_an_origin_holds_comes_in_pages(admin, monkeypatch):
    monkeypatch.setattr(origins, "_PAGE", 2)
    admin.ingest_add(origin=ORIGIN, parts=parts(*"abcde"))
    pages = [admin.ingest_held(origin=ORIGIN)]
    while pages[-1].next_below:
        pages.append(admin.ingest_held(origin=ORIGIN, below=pages[-1].next_below))
    assert ["".join(one.part for one in page.claims) for page in pages] == ["ed", "cb", "a"]
    assert len(admin.ingest_add(**emptied(*"abcde")).waiting) == 5


def test_a_claim_is_no_longer_held_from_the_instant_that_it_ends(admin, clock):
    admin.ingest_add(**stating(link(USES, valid_until="2026-10-02")))
    clock.move(days=1, microseconds=-1)
    assert admin.ingest_held(origin=ORIGIN).claims
    clock.move(microseconds=1)
    assert admin.ingest_held(origin=ORIGIN).claims == ()


def test_a_claim_that_starts_at_this_instant_is_ended_and_not_retracted(admin, clock):
    admin.ingest_add(**stating(link(USES, valid_from="2026-10-02")))
    clock.move(days=1)
    plan = admin.plan(admin.ingest_propose(**stating()).plan_id)
    assert [one.op for one in plan.review_required_operations] == ["end_relation_validity"]


@pytest.mark.parametrize(
    ("part", "name", "path"),
    [
        (Part(TOKEN), "", "name"),
        (Part("p", file=TOKEN), "p", "file"),
        (Part("p", [link(USES, description=TOKEN), upsert(TOKEN)]), "p", "description"),
    ],
    ids=["name", "file", "operation"],
)
def test_a_part_with_a_credential_is_left_out_and_the_others_go_on(writer, part, name, path):
    added = writer.ingest_add(origin=ORIGIN, parts=[part, *parts("b")])
    assert (remarks(added), added.claims_asserted) == ([(name, "credential", False)], 1)
    assert added.remarks[0].message.startswith(f"it is left out for its {path}: ")


def test_a_fault_is_blamed_on_its_own_part_after_others_are_set_aside(admin):
    told = [[{"op": "nope"}], [upsert("team:t")], [retract(USES)], [link("team:t USES team:u")]]
    added = admin.ingest_add(
        origin=ORIGIN, parts=[Part(*one) for one in zip("abcd", told, strict=True)]
    )
    assert ([one.part for one in added.remarks], added.entities_created) == (
        (["a", "c", "d"], ("team:t",))
    )


def test_a_withdrawal_checks_its_origin(admin):
    with pytest.raises(UsageError, match=r"^source: "):
        admin.ingest_withdraw(origin=Origin("S", "n"))


def test_a_plan_stands_only_for_the_same_parts_together(admin):
    admin.ingest_add(origin=ORIGIN, parts=parts(*"ab"))
    runs = [admin.ingest_propose(**emptied(*names)) for names in ("ab", "ab", "a", "b", "ab")]
    assert [run.is_new for run in runs] == [True, False, True, True, True]
    withdrawn = admin.ingest_withdraw(origin=ORIGIN, keep=[runs[-1].plan_id]).plan_ids
    assert withdrawn == tuple(run.plan_id for run in runs[1:4])


def test_a_change_that_was_withdrawn_is_asked_for_again(admin):
    admin.ingest_add(origin=ORIGIN, parts=parts("a"))
    admin.ingest_propose(**emptied("a"))
    admin.ingest_withdraw(origin=ORIGIN)
    assert admin.ingest_propose(**emptied("a")).is_new


def test_endings_past_the_limit_wait_for_a_later_run(admin, monkeypatch):
    monkeypatch.setattr("claimgraph_kernel.usecases.ingest.steps.MAX_INVALIDATIONS", 2)
    admin.ingest_add(origin=ORIGIN, parts=parts(*"abc"))
    assert admin.plan(admin.ingest_propose(**emptied(*"abc")).plan_id).effect_count == 2


@pytest.mark.parametrize("changed", [{"truth": "preference"}, {"valid_until": FAR}], ids=str)
def test_a_claim_on_a_merged_key_is_written_again_for_a_new_truth_or_end(admin, changed):
    admin.ingest_add(**stating(link(USES)))
    write(admin, upsert("service:z"), merge("service:a", "service:z"))
    added = admin.ingest_add(**stating(link(USES, **changed)))
    assert added.mutation_id or added.waiting


def test_a_claim_that_another_ended_in_one_environment_goes_on_in_the_next(admin):
    admin.ingest_add(**stating(link(USES, environment="prod", valid_from=JAN)))
    [ended] = write(admin, retract(USES, environment="prod")).effects
    added = admin.ingest_add(**stating(*(link(USES, environment=e) for e in ("prod", "test"))))
    assert [fields(one, "code message") for one in added.remarks] == [("overruled", ended.key)]
    assert added.claims_asserted == 1


def test_a_part_clears_the_properties_that_it_no_longer_states_if_it_is_complete(admin):
    admin.ingest_add(**stating(upsert("team:t", name="T", summary="S")))
    state(admin, upsert("team:t", properties={"theirs": 1}))
    less = upsert("team:t", name="T")
    assert admin.ingest_add(**stating(less, complete=False)).waiting == ()
    assert admin.ingest_add(**stating(less, upsert("team:t", summary="S"))).waiting == ()
    land(admin, admin.ingest_propose(**stating(less)))
    assert properties(admin, "team:t") == {"name": "T", "summary": None, "theirs": 1}
    assert admin.ingest_add(**stating(less)).waiting == ()


def test_a_reverted_entity_is_overruled_only_for_the_part_that_made_it(admin):
    made = admin.ingest_add(**stating(upsert("team:t", name="T")))
    land(admin, admin.revert(made.mutation_id))
    [remark] = admin.ingest_add(**stating(upsert("team:t", name="T"))).remarks
    assert fields(remark, "code message") == ("overruled", "team:t")
    other = admin.ingest_add(origin=ORIGIN, parts=[Part("q", [upsert("team:t", name="T")])])
    assert other.entities_created == ("team:t",)


def test_a_declined_overwrite_is_asked_for_again_once_it_would_lose_something_else(admin):
    state(admin, upsert("team:t", name="First"))
    ours = stating(upsert("team:t", name="Ours"))
    admin.abandon(admin.ingest_propose(**ours).plan_id, "no")
    assert remarks(admin.ingest_add(**ours)) == [("p", "declined", False)]
    write(admin, patch("team:t", name="Second"))
    assert admin.ingest_add(**ours).waiting


def test_a_part_with_an_erased_text_in_its_name_states_nothing(admin):
    state(admin, upsert("team:t", summary="sesame"))
    admin.erase(text="sesame", confirm=True)
    added = admin.ingest_add(origin=ORIGIN, parts=[Part("sesame", [link(USES)]), *parts("b")])
    assert ([one.code for one in added.remarks], added.claims_asserted) == (["erased"], 1)


def test_a_text_that_is_left_out_of_an_operation_is_a_remark(admin):
    state(admin, upsert("team:t", summary="sesame"))
    admin.erase(text="sesame", confirm=True)
    added = admin.ingest_add(**stating(link(USES, description="a sesame")))
    assert (remarks(added), added.claims_asserted) == ([("p", "erased", False)], 1)


def test_a_landmark_may_hold_a_credential_since_it_is_never_stored(writer):
    assert identify(writer, "/a", [TOKEN]) == ("n", "nothing")


def cited(*refs, digest="d", size=1):
    """A claim that cites these lines of `a.py`, with their pins."""
    lines = {f"a.py:{line}": Location("a.py", line, line) for line in refs}
    pins = [
        Cited(ref, Pin(repo="repo:r", at=at, digest=f"{digest}{n}", size=size, anchor=1))
        for n, (ref, at) in enumerate(lines.items())
    ]
    return stating(link(USES, evidence=list(lines))) | {"pins": pins}


def test_a_faulty_pin_is_named(admin):
    with pytest.raises(UsageError, match=r"^the pin of 'a.py:1': "):
        admin.ingest_add(**cited(1, size=-1))


def test_the_same_code_at_other_lines_writes_nothing(admin):
    admin.ingest_add(**cited(1, 2))
    assert fields(admin.ingest_add(**cited(5, 6)), "mutation_id waiting") == (None, ())


@pytest.mark.parametrize(("lines", "pinned"), [((5, 6), [5, 6]), ((5,), [5, 5])])
def test_other_code_at_other_lines_changes_only_the_pins(admin, lines, pinned):
    admin.ingest_add(**cited(1, 2))
    if admin.ingest_add(**(now := cited(*lines, digest="e"))).waiting:
        land(admin, admin.ingest_propose(**now))
    claim = admin.why("service:a").claims[0].claim
    assert claim.source_refs == ("s:n#p", "s:n", "a.py:1", "a.py:2")
    assert [item.pin.at.start for item in claim.evidence[2:]] == pinned


@pytest.mark.parametrize("owned", ["a", "b", "ab"])
def test_an_ending_in_anothers_subtree_is_a_fault_of_its_part(admin, writer, owned):
    admin.ingest_add(origin=ORIGIN, parts=parts(*"ab"))
    for name in owned:
        admin.ownership_assign(f"service:{name}", "ana")
    asked = writer.ingest_propose(**emptied(*"ab"))
    assert remarks(asked) == [(name, "not_owner", True) for name in owned]
    assert (asked.plan_id is None) == (owned == "ab")


def test_a_long_name_is_quoted_briefly(admin):
    with pytest.raises(UsageError, match=r"^name: 'N{80}' needs"):
        admin.ingest_identify(source="s", name="N" * 99)


def test_a_claim_still_cites_its_origin_when_the_origins_name_was_erased_as_a_text(admin):
    state(admin, upsert("team:t", summary="sesame"))
    admin.erase(text="sesame", confirm=True)
    origin, told = Origin("s", "n"), link(USES, evidence=["doc sesame"])
    admin.ingest_add(origin=origin, parts=[Part("p", [told])])
    [account] = admin.why("service:a").claims
    assert account.claim.source_refs == ("s:n#p", "s:n", "doc [erased]")


def test_a_part_that_is_named_after_an_erased_key_still_owns_its_claims(admin):
    state(admin, upsert("team:gone"))
    admin.erase("team:gone", confirm=True)
    admin.ingest_add(origin=ORIGIN, parts=[Part("team:gone", [link(USES)])])
    assert [one.part for one in admin.ingest_held(origin=ORIGIN).claims] == ["team:gone"]


def test_an_erased_entity_does_not_come_back_as_the_end_of_a_later_claim(admin):
    state(admin, upsert("datastore:d"))
    admin.erase("datastore:d", confirm=True)
    added = admin.ingest_add(**stating(link(USES), link("service:b USES datastore:d")))
    assert remarks(added) == [("p", "erased", False)] * 2
    assert (added.entities_created, added.claims_asserted) == ((), 0)


def test_a_page_of_one_predicate_is_not_filled_by_the_newer_claims_of_another(admin, monkeypatch):
    monkeypatch.setattr(origins, "_PAGE", 2)
    admin.ingest_add(**stating(link("service:a OWNED_BY team:t")))
    admin.ingest_add(origin=ORIGIN, parts=parts(*"bcd"))
    page = admin.ingest_held(origin=ORIGIN, predicate="OWNED_BY")
    assert ([one.part for one in page.claims], page.next_below) == (["p"], None)


def test_a_name_that_another_changed_stays_while_the_part_adds_to_the_entity(admin):
    admin.ingest_add(**stating(upsert("team:t", name="Ours")))
    write(admin, patch("team:t", name="Theirs"))
    added = admin.ingest_add(**stating(upsert("team:t", name="Ours", properties={"size": 3})))
    assert (remarks(added), added.waiting) == ([("p", "overruled", False)], ())
    assert properties(admin, "team:t") == {"name": "Theirs", "size": 3}


def test_a_declined_change_is_asked_for_again_if_it_is_another_that_loses_the_same(admin):
    def asking(name):
        return admin.ingest_propose(**stating(link(USES), upsert("team:t", name=name)))

    state(admin, upsert("team:t", name="First"))
    admin.abandon(asking("Second").plan_id, "no")
    assert asking("Second").plan_id is None
    assert asking("Third").is_new


def test_a_claim_that_another_retracted_on_evidence_is_overruled(admin):
    admin.ingest_add(**stating(link(USES)))
    write(admin, retract(USES, evidence=["pr:7"]))
    added = admin.ingest_add(**stating(link(USES)))
    assert (remarks(added), added.waiting) == ([("p", "overruled", False)], ())


def test_a_claim_with_new_words_cites_the_lines_where_they_now_are(admin):
    admin.ingest_add(**cited(1))
    moved = cited(5, digest="e") | stating(link(USES, evidence=["a.py:5"], description="New"))
    if admin.ingest_add(**moved).waiting:
        land(admin, admin.ingest_propose(**moved))
    [account] = admin.why("service:a").claims
    assert fields(account.claim, "description source_refs") == ("New", ("s:n#p", "s:n", "a.py:5"))


def test_an_origin_is_known_by_a_hundred_landmarks(admin):
    names = [f"n{n}" for n in range(100)]
    identify(admin, "/a")
    admin.ingest_add(origin=ORIGIN, parts=parts(*names))
    assert identify(admin, "/b", names, name="other") == ("n", "content")


def test_a_nul_in_the_file_of_a_part_is_placed_within_that_name(admin):
    with pytest.raises(UsageError, match=r"the part 'p': text holds a NUL .* at character 2$"):
        admin.ingest_add(**stating(link(USES), file="a\0"))


def test_an_owner_comes_back_with_new_words_once_the_one_that_displaced_it_is_gone(admin):
    admin.ingest_add(**stating(link("service:a OWNED_BY team:t")))
    write(admin, link("service:a OWNED_BY team:u"))
    write(admin, retract("service:a OWNED_BY team:u"))
    again = link("service:a OWNED_BY -", object={"key": "team:t", "summary": "Tills"})
    assert admin.ingest_add(**stating(again)).remarks == ()
