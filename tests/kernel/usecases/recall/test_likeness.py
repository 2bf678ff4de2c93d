"""Meaning, with an embedder whose every similarity is known."""

import re
from math import sqrt

import pytest

import claimgraph
from claimgraph import EmbedderKind, NotPermittedError, Principal, Role
from tests.kernel.direct import stored
from tests.payloads import fields, link, state, upsert

SIZE = 64


class Angles:
    """A text with `like70` has a cosine of 0.7 to the query, and any other is unrelated to all."""

    def __init__(self):
        self.seen = []

    @claimgraph.hookimpl
    def claimgraph_embedders(self):
        return [EmbedderKind("angles", "small", str, lambda _: True, lambda _: self)]

    def embed(self, texts):
        self.seen += texts
        return [self._vector(text, at) for at, text in enumerate(texts)]

    def _vector(self, text, at):
        if found := re.search(r"like(\d+)|query", text):
            cosine = int(found[1] or 100) / 100
            return [cosine] * SIZE + [sqrt(1 - cosine**2)] * SIZE + [0] * SIZE
        return [0] * 2 * SIZE + [float(n == at % SIZE) for n in range(SIZE)]


@pytest.fixture
def model():
    return Angles()


@pytest.fixture
def connection(model):
    registry = claimgraph.Registry.installed()
    registry.register(model, "angles")
    with claimgraph.open("memory://", registry=registry) as opened:
        yield opened


def hits(pot, query="query", **asked):
    pot.embed(embedder="angles")
    return {hit.key.partition(":")[2]: hit for hit in pot.search_entities(query, **asked).entities}


def total(hit):
    """What the score was made from, for a hit that is not confirmed."""
    score = hit.score / 0.95 * 1.02
    return score / (1 - score)


def test_a_text_is_found_once_it_is_related_and_is_strong_once_it_is_close(admin):
    state(admin, *(upsert(f"fix:f{n}", summary=f"is like{n}") for n in (25, 35, 45, 90)))
    found = hits(admin)
    assert {name: hit.match for name, hit in found.items()} == {
        "f90": "strong",
        "f45": "strong",
        "f35": "weak",
    }
    assert [total(hit) for hit in found.values()] == pytest.approx([1.8, 0.9, 0.7], abs=0.02)
    assert admin.context("query").mode == "meaning"
    assert admin.status().graph_service.match_mode == admin.catalog().match_mode == "hybrid"


def test_words_and_meaning_add_up_and_a_text_with_no_vector_is_taken_to_be_fairly_close(admin):
    state(admin, upsert("fix:both", summary="zebra like50"), upsert("fix:bare", summary="zebras"))
    by_words = {hit.key[4:]: total(hit) for hit in admin.search_entities("zebra query").entities}
    found = hits(admin, "zebra query")
    assert total(found["both"]) == pytest.approx(by_words["both"] + 1, abs=0.02)
    assert total(found["bare"]) == pytest.approx(by_words["bare"] * 2, abs=0.001)
    assert found["both"].matched == "text"


def test_the_closest_claim_is_shown_and_tells_less_of_its_object(admin, writer):
    told = (link("service:s USES datastore:d", description=f"is like{n}") for n in (40, 95, 60))
    state(writer, *(one | {"evidence": [one["description"]]} for one in told))
    found = hits(admin, supporting_claims=1)
    assert list(found) == ["s"] and total(found["s"]) == pytest.approx(1.9, abs=0.02)
    assert found["s"].supporting_claims[0].description == "is like95"


def test_the_closest_of_many_come_first_across_blocks_and_kinds(admin):
    state(admin, upsert("fix:first", summary="is like99"), upsert("team:t", summary="is like35"))
    state(admin, *(upsert(f"fix:f{n}", summary=f"{n} like{50 + n % 10}") for n in range(60)))
    state(admin, *(upsert(f"cluster:c{n}") for n in range(500)))
    state(admin, upsert("fix:last", summary="is like98"))
    assert list(hits(admin, limit=2)) == ["first", "last"]
    assert list(hits(admin, type="Team")) == ["t"]
    admin.erase("fix:last", confirm=True)
    assert list(hits(admin, limit=1)) == ["first"]


def test_what_is_embedded_of_each_thing(admin, model):
    told = {"notes": ["c", "d"], "name": "a", "title": "a", "summary": "b\n b", "owner": "e f"}
    state(
        admin,
        upsert("team:all", properties=told),
        upsert("team:word", name="one-word"),
        upsert("team:script", name="支付"),
        upsert("team:long", description="x " * 999 + "yyy"),
        link("team:all RELATED_TO -", description="its") | {"object": None, "value": {"k": 7}},
    )
    done = admin.embed(embedder="angles")
    assert model.seen[-4:] == ["a b b c d", "支付", "x " * 999 + "yy", "its 7"]
    assert fields(done, "mode vectors_made") == ("meaning", 4)


def test_a_reader_makes_no_vectors(connection, admin):
    admin.embed(embedder="angles")
    with pytest.raises(NotPermittedError):
        connection.acting_as(Principal("rae", Role.READER)).pot(admin.id).embed()


def test_a_search_sees_each_text_that_was_added_since_the_last(admin):
    for n in range(50, 80, 10):
        state(admin, upsert(f"fix:f{n}", summary=f"is like{n}"))
        assert next(iter(hits(admin))) == f"f{n}"


def vectors_of(pot):
    return {k: v for k, v in stored(pot, "records").items() if k.startswith("vector ")}


def test_a_large_limit_gives_as_many_by_meaning(admin):
    state(admin, *(upsert(f"fix:f{n}", summary=f"{n} like60") for n in range(70)))
    assert len(hits(admin, limit=70)) == 70
    assert admin.search_entities("query", limit=30).truncated


def test_a_miss_by_meaning_does_not_advise_other_words(admin):
    state(admin, upsert("fix:f", summary="is like10"))
    assert hits(admin) == {}
    assert admin.context("query").warnings == ("nothing is known of this; the pot holds 1 Fix",)


def test_an_erasure_keeps_the_vector_that_another_text_shares_and_the_last_leaves_none(
    admin, model
):
    state(admin, *(upsert(f"fix:{name}", summary="is like90") for name in "ab"))
    assert set(hits(admin)) == {"a", "b"}
    admin.erase("fix:a", confirm=True)
    assert list(hits(admin)) == ["b"] and model.seen.count("is like90") == 1
    admin.erase("fix:b", confirm=True)
    assert vectors_of(admin) == {}


def test_a_redaction_outside_what_is_embedded_keeps_the_vector(admin, model):
    state(admin, upsert("fix:f", summary="is like90", properties={"owner": "hunter2"}))
    admin.embed(embedder="angles")
    admin.erase(text="hunter2", confirm=True)
    assert list(hits(admin)) == ["f"] and model.seen.count("is like90") == 1


def test_new_versions_of_a_text_take_no_more_room(admin):
    sizes = []
    for n in range(3):
        state(admin, upsert("fix:f", summary="is like90", properties={f"p{n}": n}))
        assert list(hits(admin)) == ["f"]
        sizes.append(sum(map(len, vectors_of(admin).values())))
    assert sizes == [sizes[0]] * 3


def test_a_pot_with_no_vector_yet_can_be_switched_off(admin):
    admin.embed(embedder="angles")
    admin.embed(off=True)
    assert admin.status().graph_service.match_mode == "lexical"


def test_a_text_that_is_redacted_while_it_is_embedded_gets_the_vector_of_what_is_left(admin, model):
    admin.embed(embedder="angles")
    plain, embed = claimgraph.Pot(admin.runner.store, admin.id), model.embed
    state(plain, upsert("fix:f", summary="hunter2 is like90"))

    def erase_meanwhile(texts):
        model.embed = embed
        plain.erase(text="hunter2", confirm=True)
        return embed(texts)

    model.embed = erase_meanwhile
    assert list(hits(admin)) == ["f"]
    assert model.seen[-3:] == ["hunter2 is like90", "[erased] is like90", "query"]


def test_a_text_whose_vector_is_still_to_be_made_is_found_by_its_words(admin, model):
    admin.embed(embedder="angles")
    state(claimgraph.Pot(admin.runner.store, admin.id), upsert("fix:f", summary="a zebra crossing"))
    result = admin.search_entities("zebra")
    assert (result.mode, [hit.key for hit in result.entities]) == ("meaning", ["fix:f"])
