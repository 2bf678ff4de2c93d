"""Erasure on each side of each length and count that its rules name, and what it reports."""

import io
import json
from unicodedata import normalize

import pytest

from claimgraph import NotPermittedError, UsageError
from claimgraph_kernel.usecases.erasure.erase import Erase
from tests.bases import install, node
from tests.kernel.direct import stored
from tests.payloads import JAN, event, fields, link, merge, retract, state, upsert, write

USES = "service:a USES datastore:d"


def note(pot, summary):
    return pot.inbox_add(summary).item.item_id


def summary(pot, item_id):
    return pot.inbox_show(item_id).item.summary


def export_of(pot):
    pot.export(file := io.BytesIO())
    return file.getvalue().decode()


def erase_claim(pot, **stated):
    [key] = state(pot, link(USES, **stated)).claim_keys
    return pot.erase(key, confirm=True)


def test_a_preview_tells_all_that_the_erasure_then_does(admin, writer):
    state(admin, link(USES), upsert("team:t", summary="runs datastore:d"), upsert("team:u"))
    item, before = note(admin, "see datastore:d"), admin.state().subgraph_versions
    preview = admin.erase(" Datastore:D ")
    assert (preview.ok, preview.mutation_id) == (False, None) and "confirm" in preview.detail
    done = admin.erase("datastore:d", confirm=True)
    told = "entity_keys version_count redacted_keys inbox_item_ids inbox_item_count"
    assert (
        fields(preview, told)
        == fields(done, told)
        == ((("datastore:d",), 2, ("team:t",), (item,), 1))
    )
    assert (done.detail, done.mutation_id) == (None, admin.changes().entries[-1].mutation_id)
    after = admin.state().subgraph_versions
    assert after["infra_topology"] == before["infra_topology"] + 1
    assert not admin.search_entities("datastore").entities
    with pytest.raises(NotPermittedError, match=r"\berase\b"):
        writer.erase("team:u")


@pytest.mark.parametrize(
    ("word", "left"),
    [
        ("hunter7", "is hunter7 it"),
        ("hunter77", "[erased]"),
        ("marzipa", "is marzipa it"),
        ("marzipan", "is [erased] it"),
        ("Marzipanology", "is [erased] it"),
        ("marzipanologie", "[erased]"),
        ("mArzipan", "[erased]"),
        ("pa$$-word", "[erased]"),
    ],
)
@pytest.mark.parametrize("around", ["say ({}), then", "say key={} then"])
def test_which_words_of_an_erased_text_leave_an_inbox_item(admin, word, left, around):
    item = note(admin, f"is {word} it")
    erase_claim(admin, description=around.format(word))
    assert summary(admin, item) == left


def test_a_word_is_also_found_between_punctuation(admin):
    item = note(admin, "try hunter77 now")
    erase_claim(admin, description="see ftp://bob:hunter77@host")
    assert summary(admin, item) == "[erased]"


@pytest.mark.parametrize(("name", "left"), [("jo", "ask jo"), ("joe", "ask [erased]")])
def test_a_name_of_three_letters_leaves_an_inbox_item(admin, name, left):
    item = note(admin, f"ask {name}")
    state(admin, upsert(f"person:{name}"))
    admin.erase(f"person:{name}", confirm=True)
    assert summary(admin, item) == left


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_short_text_goes_where_it_stands_whole_unless_a_fact_keeps_it(admin, is_kept):
    item = note(admin, "a b")
    state(admin, upsert("team:t", summary="A B" if is_kept else "other"))
    erase_claim(admin, description="a b")
    assert summary(admin, item) == ("a b" if is_kept else "[erased]")


@pytest.mark.parametrize(
    "stated",
    [
        {"extra": {"deep": ["hunter77"]}},
        {"evidence": ["hunter77"]},
        {"evidence": [{"source_ref": "a", "metadata": {"k": "hunter77"}}]},
        {"object": None, "value": "hunter77"},
        {"idempotency_key": "hunter77"},
        {"ending": {"reason": "hunter77"}},
        {"ending": {"evidence": ["hunter77"]}},
    ],
    ids=str,
)
def test_each_text_of_a_claim_is_sought_elsewhere(admin, stated):
    stated, item = dict(stated), note(admin, "try hunter77 now")
    ending = stated.pop("ending", None)
    [key] = admin.mutate(link(USES, valid_from=JAN) | stated).claim_keys
    if ending:
        write(admin, retract(USES, **ending))
    admin.erase(key, confirm=True)
    assert summary(admin, item) == "[erased]"
    assert "hunter77" not in export_of(admin)


@pytest.mark.parametrize(
    ("word", "is_like_a_secret"),
    [
        ("abc123", True),
        ("abc12", False),
        ("123456", False),
        ("abc.def", False),
        ("aBcdefghijklmn", True),
        ("aBcdefghijklm", False),
        ("Abcdefghijklmn", False),
        ("aBcdefghijklmж", False),
    ],
)
def test_a_word_like_a_secret_is_listed_wherever_it_stays(admin, word, is_like_a_secret):
    state(admin, upsert("team:t", summary=f"it has {word} too"))
    item = note(admin, word)
    done = erase_claim(admin, description=f"some {word} there")
    listed = (("team:t",), (item,), ()) if is_like_a_secret else ((), (), (item,))
    assert fields(done, "same_text_in same_word_in common_word_in") == listed


@pytest.mark.parametrize(("text", "listed"), [("red fox", 0), ("red lynx", 20)])
def test_twenty_facts_are_listed_for_an_erased_text_and_all_for_a_name(admin, text, listed):
    state(admin, *(upsert(f"team:t{n}", summary=f"a {text} and joe") for n in range(21)))
    assert len(erase_claim(admin, description=text).same_text_in) == listed
    state(admin, upsert("person:joe"))
    assert len(admin.erase("person:joe").same_text_in) == 21


def test_twenty_items_that_share_common_words_are_listed_those_with_most_first(admin):
    few = sorted(note(admin, "a fox") for _ in range(20))
    most, rare = note(admin, "a red fox"), note(admin, "a lynx")
    done = erase_claim(admin, description="lynx or red fox")
    assert (done.same_word_in, done.common_word_in) == ((rare,), (most, *few[:19]))


@pytest.mark.parametrize(
    ("text", "loaded"),
    [
        ("1.2.3.4", "x 1.2.3.4"),
        ("1.2.3.45", "x [erased]"),
        ("Li Na", "x [erased]"),
        ("李娜", "x [erased]"),
        ("marzipan", "x marzipan"),
        ("abc123", "x [erased]"),
    ],
)
def test_which_erased_statements_a_base_cannot_bring_back(admin, text, loaded):
    erase_claim(admin, description=text)
    install(admin, node("ex:n", said=f"x {text}"))
    assert admin.why("ex:n").entity.properties["said"] == loaded


def test_the_words_that_a_secret_was_found_in_are_remembered_with_it(admin):
    state(admin, upsert("team:t", summary="a xxsesameyy sesamez, sesame-sesame b"))
    admin.erase(text="sesame", confirm=True)
    assert admin.why("team:t").entity.summary == "a [erased] [erased], [erased]-[erased] b"
    install(admin, node("ex:n", said="xxsesameyy and sesameoil"))
    assert admin.why("ex:n").entity.properties["said"] == "[erased] and sesameoil"


def test_a_text_that_is_part_of_the_mark_does_not_erase_the_mark(admin):
    state(admin, upsert("team:t", summary="secret and a phrase"))
    for text in ("secret", "rase"):
        admin.erase(text=text, confirm=True)
    assert admin.why("team:t").entity.summary == "[erased] and a [erased]"


@pytest.mark.parametrize(
    "place", [{"object": None, "value": ["sesame"]}, {"environment": "sesame"}]
)
def test_a_claim_goes_whole_if_its_key_is_made_from_the_text(admin, place):
    gone = state(admin, link(USES) | place).claim_keys
    kept = state(admin, link(USES) | {"object": None, "value": "oats", "description": "sesame"})
    done = admin.erase(text="sesame", confirm=True)
    assert (len(done.claim_keys), done.redacted_keys) == (len(gone), kept.claim_keys)
    assert "sesame" not in export_of(admin)


def test_the_holder_of_a_value_keeps_it_when_its_other_text_is_redacted(admin):
    value = link(USES) | {"object": None, "value": "ask team:t"}
    [key] = state(admin, value, upsert("team:t")).claim_keys
    holder = admin.why(key).claims[0].claim.object
    state(admin, upsert(holder, summary="of team:t"))
    state(admin, upsert("team:u", properties={"value": "ask team:t"}))
    admin.erase("team:t", confirm=True)
    assert admin.why(holder).entity.properties == {"value": "ask team:t", "summary": "of [erased]"}
    assert admin.why("team:u").entity.properties == {"value": "ask [erased]"}


def test_a_value_may_be_loaded_again_after_a_claim_that_had_it_is_erased(admin):
    [key] = state(admin, link(USES) | {"object": None, "value": 7}).claim_keys
    holder = admin.why(key).claims[0].claim.object
    assert admin.erase(key, confirm=True).entity_keys == (holder,)
    assert install(admin, node(holder)).erased == ()


def test_an_ending_forgets_an_erased_successor_and_no_other(admin):
    [key] = state(admin, link("service:a OWNED_BY team:x", description="for team:z")).claim_keys
    write(admin, link("service:a OWNED_BY team:y"), upsert("team:z"))
    for erased, by in ("team:z", "team:y"), ("team:y", None):
        admin.erase(erased, confirm=True)
        assert admin.why(key).claims[0].claim.ending.by == by


def test_only_an_event_shares_the_description_of_an_erased_claim(admin):
    state(admin, link("service:a USES datastore:e", description="the same"))
    state(admin, event("the same", "service:b"))
    assert erase_claim(admin, description="the same").redacted_keys == ()


def test_a_plan_keeps_its_idempotency_key_unless_it_wrote_what_is_erased(admin):
    wrote = state(admin, upsert("team:t"), idempotency_key="first")
    state(admin, upsert("team:u"), idempotency_key="second")
    assert admin.erase("team:t", confirm=True).plan_ids == (wrote.plan_id,)
    assert admin.history(plan=wrote.plan_id).entries[0].payload.fingerprint == ""
    assert "second" in export_of(admin)


def test_an_emptied_plan_names_no_close_fact_and_can_be_erased_again(admin):
    state(admin, upsert("policy:old", summary="Money in cents"))
    plan = admin.propose(upsert("policy:new", summary="Money in cents"))
    assert plan.close and admin.erase(plan.plan_id, confirm=True).plan_ids == (plan.plan_id,)
    assert admin.plan(plan.plan_id).close == ()
    for confirm in (False, True):
        again = admin.erase(plan.plan_id, confirm=confirm)
        assert (again.ok, again.plan_ids) == (confirm, ()) and "no text" in again.detail


@pytest.mark.parametrize("named", [{"key": "team:t"}, {"text": "sesame"}])
def test_only_to_confirm_an_erasure_again_is_no_error(admin, named):
    state(admin, upsert("team:t", summary="sesame"))
    admin.erase(**named, confirm=True)
    again = admin.erase(**named, confirm=True)
    assert (again.ok, again.detail) == (True, "it had been erased before")
    with pytest.raises(UsageError, match=r"^pot 'demo' holds no"):
        admin.erase(**named)


@pytest.mark.parametrize("word", ["cafe\u0301sesame", "sesamee\u0301s"], ids=["before", "after"])
def test_a_combining_accent_does_not_end_a_word(admin, word):
    state(admin, upsert("team:t", summary=f"a {word} b"))
    admin.erase(text="sesame", confirm=True)
    assert admin.why("team:t").entity.summary == "a [erased] b"


def test_items_that_share_as_many_common_words_are_listed_by_id_and_after_those_with_more(admin):
    few, most = (sorted(note(admin, text) for _ in range(8)) for text in ("a fox", "a fox is red"))
    assert erase_claim(admin, description="red fox").common_word_in == (*most, *few)


def test_a_key_leaves_a_text_whole_where_a_shorter_erased_key_starts_it(admin):
    write(admin, upsert("team:pay"), upsert("team:pay:eu"), merge("team:pay:eu", "team:pay"))
    state(admin, upsert("service:a", summary="ask team:pay:eu or team:pay first"))
    admin.erase("team:pay", confirm=True)
    assert admin.why("service:a").entity.summary == "ask [erased] or [erased] first"


def test_what_a_pot_remembers_of_an_erased_phrase_is_too_short_to_name_its_first_word(admin):
    state(admin, upsert("team:t", summary="open sesame"))
    admin.erase(text="open sesame", confirm=True)
    [(hint, words, digest, kind)] = json.loads(stored(admin, "records")["erased phrases"])["marks"]
    assert (len(hint), words, len(digest), kind) == (3, 2, 16, "secret")


def test_the_request_to_erase_a_text_does_not_show_it():
    assert "sesame" not in repr(Erase(text="sesame"))


def test_a_text_that_lacks_one_end_of_the_secret_stays(admin):
    state(admin, upsert("team:t", summary="esame sesame sesam"))
    admin.erase(text="sesame", confirm=True)
    assert admin.why("team:t").entity.summary == "esame [erased] sesam"


def test_a_text_in_facts_and_plans_alone_is_said_to_be_kept_nowhere(admin):
    state(admin, upsert("team:t", summary="sesame"))
    admin.propose(upsert("team:u", summary="sesame"))
    admin.abandon(admin.propose(upsert("team:v")).plan_id, "sesame")
    preview = admin.erase(text="sesame")
    assert (len(preview.plan_ids), preview.kept_in) == (2, ())


def test_an_erased_statement_does_not_come_back_with_its_accents_spelt_apart(admin):
    state(admin, upsert("team:t", summary="Zoë Brontë-Müller"))
    admin.erase("team:t", confirm=True)
    install(admin, node("team:u", summary=normalize("NFD", "ask Zoë Brontë-Müller")))
    assert admin.why("team:u").entity.summary == "ask [erased]"
