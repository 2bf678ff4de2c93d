"""An item's headline and further lines, and who stands behind each (CONTEXT-7, CONTEXT-8)."""

import pytest

from claimgraph import Principal, Role
from tests.bases import install, node
from tests.payloads import fields, land, link, state, upsert, write

SHOP = {"repo": "shop"}
TIE = "decision:d DECIDED repo:shop"


def lines(pot, names="label text"):
    [item] = pot.context(scope=SHOP).items
    return [fields(line, names) for line in item.lines]


def voices(pot):
    return lines(pot, "text standing stated_by")


def told(**properties):
    return upsert("decision:d", properties=properties)


@pytest.fixture
def other(connection, admin):
    return connection.acting_as(Principal("olga", Role.WRITER, authenticated=True)).pot(admin.id)


HEADLINES = ["prescription", "summary", "symptom_signature", "title", "name", "description"]


@pytest.mark.parametrize("first", range(len(HEADLINES)), ids=HEADLINES)
def test_the_headline_is_the_most_telling_text_that_an_entity_has(admin, first):
    state(admin, told(**{name: f"its {name}" for name in HEADLINES[first:]}), link(TIE))
    assert lines(admin)[0] == ("decision", f"its {HEADLINES[first]}")


def test_each_detail_has_its_label_and_a_list_is_one_line(admin):
    details = {
        "notes": "N",
        "reproduction_steps": ["Open", "Pay"],
        "fix_steps": ["Wait"],
        "alternatives_rejected": ["Redis", "Files"],
        "rationale": "R",
        "root_cause": "C",
        "description": "D",
    }
    state(admin, told(summary="S", **details), link(TIE))
    [item] = admin.read(view="active_decisions", scope=SHOP).items
    assert [fields(line, "label text") for line in item.details] == [
        ("detail", "D"),
        ("root cause", "C"),
        ("rationale", "R"),
        ("rejected", "Redis; Files"),
        ("steps", "Wait"),
        ("to reproduce", "Open; Pay"),
        ("notes", "N"),
    ]


def test_a_blank_or_repeated_detail_is_left_out(admin):
    state(admin, told(summary="S", rationale="S", fix_steps=[" "], notes="N"), link(TIE))
    assert lines(admin) == [("decision", "S"), ("notes", "N")]


def test_with_no_headline_the_best_claim_speaks_for_the_entity(admin, writer):
    state(writer, link(TIE, description="A guess", evidence=["a"]))
    assert voices(admin) == [("A guess", "unconfirmed", "will")]
    state(admin, link(TIE, description="Weak", evidence=["b"], confidence=0.1))
    state(admin, link(TIE, description="Sure", evidence=["c"], confidence=0.2))
    assert voices(admin) == [("Sure", "confirmed", "local")]


def test_a_rule_is_as_firm_as_its_firmest_confirmed_claim(admin, writer):
    def strength_after(pot, strength, **more):
        rule = link("policy:p POLICY_APPLIES_TO repo:shop", evidence=[strength], **more)
        receipt = pot.mutate(rule | {"extra": {"strength": strength}})
        assert receipt.ok
        return admin.read(view="preferences_for_scope", scope=SHOP).items[0].strength

    assert strength_after(admin, "soft") == "soft"
    assert strength_after(admin, "strong", confidence=0.1) == "strong"
    assert strength_after(writer, "hard") == "strong"


def test_a_line_keeps_its_author_through_later_writes_to_the_entity(admin, writer, other):
    state(writer, told(summary="S"), link(TIE))
    state(other, told(rationale="R"))
    state(admin, told(notes="N"))
    assert voices(admin) == [
        ("S", "unconfirmed", "will"),
        ("R", "unconfirmed", "olga"),
        ("N", "unconfirmed", "local"),
    ]


def test_a_text_that_comes_back_is_of_whoever_brought_it_back(admin, writer, other):
    state(writer, told(summary="S"), link(TIE))
    for pot, text in (writer, "R"), (writer, "Q"), (other, "R"):
        land(admin, pot.propose(told(rationale=text)))
    assert lines(admin, "stated_by") == ["will", "olga"]


def test_confirming_a_claim_vouches_for_what_was_written_until_then(admin, writer, other):
    [key] = state(writer, told(summary="S"), link(TIE)).claim_keys
    state(other, told(rationale="R"))
    admin.confirm(key)
    write(admin, link(TIE, description="Restated"))
    assert voices(admin) == [("S", "confirmed", "will"), ("R", "confirmed", "olga")]


def test_a_reviewers_own_claim_vouches_only_for_the_text_that_it_repeats(admin, writer):
    state(writer, told(summary="S", rationale="R"))
    state(admin, link(TIE, description="S"))
    assert voices(admin) == [("S", "confirmed", "will"), ("R", "unconfirmed", "will")]


def test_nor_does_a_reviewer_who_restates_a_writers_claim_vouch_for_its_text(admin, writer):
    state(writer, told(summary="S"), link(TIE))
    state(admin, link(TIE))
    assert voices(admin) == [("S", "unconfirmed", "will")]


def test_an_approved_claim_vouches_for_its_subjects_text_and_not_its_objects(admin, writer):
    state(writer, upsert("feature:f", summary="S", properties={"notes": "N"}))

    def standing():
        [item] = admin.read(view="feature_context", scope={"service": "a"}).items
        return [line.standing for line in item.details]

    write(admin, link("service:a PROVIDES feature:f"))
    assert standing() == ["unconfirmed"]
    write(admin, link("feature:f IMPLEMENTED_IN service:a"))
    assert standing() == ["confirmed"]


def test_a_writers_text_is_confirmed_by_the_approval_of_that_write(admin, writer):
    state(admin, told(summary="S"), link(TIE))
    land(admin, writer.propose(told(rationale="R")))
    assert voices(admin) == [("S", "confirmed", "local"), ("R", "confirmed", "will")]


def test_the_text_of_a_base_is_confirmed(admin):
    install(admin, node("decision:d", summary="S"))
    state(admin, link(TIE))
    assert voices(admin) == [("S", "confirmed", "local")]


def test_a_bug_shows_each_cause_once_and_only_of_fixes_that_worked(admin):
    causes = {"a": "A race", "b": "A race", "c": "A leak", "failed": "The moon"}
    state(
        admin,
        link("bug_pattern:b REPRODUCES repo:shop"),
        *(
            upsert(f"fix:{name}", summary="Fix", properties={"root_cause": cause, "notes": "N"})
            for name, cause in causes.items()
        ),
        *(link(f"fix:{name} RESOLVED bug_pattern:b") for name in "abc"),
        link("fix:failed ATTEMPTED_FIX_FAILED bug_pattern:b"),
    )
    [bug] = admin.read(view="prior_occurrences", scope=SHOP).items
    assert sorted(line.text for line in bug.details) == ["A leak", "A race"]


def test_a_line_has_the_author_of_its_claim_after_that_plan_is_erased(admin, writer):
    done = state(writer, told(summary="Use cents"), link(TIE))
    admin.confirm(done.claim_keys)
    admin.erase(done.plan_id, confirm=True)
    assert voices(admin) == [("Use cents", "confirmed", "will")]
