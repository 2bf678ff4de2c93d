"""How rare a word is taken to be, and which texts are met first, where few postings can be read."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from claimgraph import Changes
from claimgraph._runtime.runner import answer
from claimgraph_kernel.quality.tally import Tally
from claimgraph_kernel.storage.facts import FactIndex
from claimgraph_kernel.usecases.recall import candidates
from claimgraph_kernel.usecases.recall.query import Query
from claimgraph_kernel.usecases.recall.ranker import Ranker
from claimgraph_kernel.usecases.recall.rarity import weighed, weighed_in_titles

MILLION = 10**6


@pytest.fixture
def indexed(registry):
    """Terms by number as an index, which counts its questions and the postings that it gives."""

    @contextmanager
    def opened(texts):
        store = registry.open_store("memory://")
        with store.write("demo") as transaction:
            transaction.write(Changes(texts=texts))
        with store.read("demo") as snapshot:

            def search(matches):
                found = snapshot.search(matches)
                index.questions += len(matches)
                index.postings += sum(map(len, found))
                return found

            yield (index := SimpleNamespace(search=search, questions=0, postings=0))

    return opened


@pytest.fixture
def count_of(indexed):
    def count(numbers, texts=10_000, facts=10_000):
        with indexed(dict.fromkeys(numbers, "ant")) as index:
            return answer(weighed(Query.parse("ant"), texts, facts), index)["ant"].count

    return count


@pytest.mark.parametrize("step", [5, 20, 100])
def test_the_count_of_an_evenly_spread_word_is_estimated_closely(count_of, step):
    assert count_of(range(0, 10_000, step)) == pytest.approx(10_000 / step, rel=0.02)


def test_a_burst_of_writes_does_not_make_a_word_look_common(count_of):
    assert 100 <= count_of(range(9900, 10_000)) < 200


def test_no_word_is_counted_in_more_texts_than_there_are(count_of):
    assert count_of(range(9000, 10_000), texts=30) == 30
    assert count_of(range(48), facts=48) == 48


def test_a_word_that_no_text_holds_is_as_rare_as_those_that_it_starts(indexed):
    with indexed({1: "mongodb", 2: "t_mongoose", 3: "ant", 4: "antler"}) as index:
        words = answer(weighed(Query.parse("mongo ant"), 100, 5), index)
    assert [(w.stem, w.count, w.postings) for w in words.values()] == [
        ("ant", 1, [4, 3]),
        ("mongo", 2, [2, 1]),
    ]


@pytest.mark.parametrize(("peers", "common"), [(5000, 1000), (700, 700)])
def test_the_words_of_titles_are_counted_among_peers_the_rarest_first(indexed, peers, common):
    texts = dict.fromkeys(range(0, 10_000, 10), "r_ant") | {1: "r_bee", 2: "r_bee", 3: "b_bee"}
    with indexed(texts) as index:
        words = answer(weighed_in_titles(Query.parse("ant bee"), ["Policy"], peers, 10_000), index)
    assert [word.count for word in words.values()] == pytest.approx([2, common])


def found_by(index, query, facts, texts=MILLION):
    parsed = Query.parse(query)
    ranker = Ranker(parsed, answer(weighed(parsed, texts, facts), index), None, Tally({}, {}))
    index.questions = index.postings = 0
    return candidates.Candidates(FactIndex(), ranker)


@pytest.fixture
def first_page(indexed, monkeypatch):
    """That of a search which cannot read a common word whole. The oldest text is number 0."""
    monkeypatch.setattr(candidates, "_BUDGET", 40)

    def first(texts, query, size=MILLION):
        with indexed(dict(enumerate(texts))) as index:
            return answer(found_by(index, query, len(texts), size).take(40), index)

    return first


def test_a_common_word_lifts_an_old_holder_of_a_rare_one_and_more_so_in_its_title(first_page):
    texts = ["zebra t_ant", "zebra ant", "t_zebra ant", "zebra", *["ant", "t_ant"] * 1100]
    assert first_page(texts, "zebra ant")[:4] == [2, 0, 1, 3]


def test_a_word_that_nearly_every_text_holds_is_left_to_the_full_scoring(first_page):
    texts = ["zebra ant", "zebra", *["ant"] * 300]
    assert first_page(texts, "zebra ant", size=400)[:2] == [1, 0]


@pytest.mark.parametrize("old", ["t_ant t_dog", "t_cat t_dog", "ant t_bee cat dog"])
def test_an_old_title_with_several_common_words_leads_those_with_one(first_page, old):
    crowd = ["ant", "bee", "cat", "dog", "t_ant", "t_bee", "t_cat", "t_dog"] * 210
    assert first_page([old, *crowd], "ant bee cat dog")[0] == 0


def test_old_texts_come_by_how_many_of_the_common_words_they_hold(first_page):
    old = ["ant bee cat dog", "ant bee cat", "ant bee"]
    crowd = ["dog", "dog", "dog", "dog", "cat", "cat", "cat", "bee", "bee", "ant"] * 210
    assert first_page([*old, *crowd], "ant bee cat dog")[:3] == [0, 1, 2]


def test_a_lone_common_word_is_not_read_whole(indexed):
    with indexed(dict.fromkeys(range(1000), "ant")) as index:
        assert answer(found_by(index, "ant", 1000).take(5), index) == [999, 998, 997, 996, 995]
    assert index.postings < 500


def test_more_common_words_cost_no_more_questions(indexed, monkeypatch):
    monkeypatch.setattr(candidates, "_BUDGET", 40)
    words, asked = [f"w{n}" for n in range(30)], []
    with indexed(dict.fromkeys(range(60), " ".join(words))) as index:
        for count in (15, 30):
            answer(found_by(index, " ".join(words[:count]), 60).take(5), index)
            asked.append(index.questions)
    assert asked[0] == asked[1]


def test_common_words_are_not_asked_about_beside_many_rare_ones(indexed, monkeypatch):
    monkeypatch.setattr(candidates, "_BUDGET", 40)
    rare, asked = " ".join(f"w{n}" for n in range(30)), []
    with indexed({0: rare} | dict.fromkeys(range(1, 60), "ant bee")) as index:
        for query in (rare, f"{rare} ant bee"):
            assert answer(found_by(index, query, 60).take(1), index) == [0]
            asked.append(index.questions)
    assert asked[0] == asked[1]


@pytest.mark.parametrize(("best", "taken"), [(10, 40), (11, 20), (30, 30), (50, 40)])
def test_20_to_40_texts_are_scored_by_how_many_stand_clear(indexed, best, taken):
    texts = dict(enumerate(["t_ant"] * best + ["ant"] * 40))
    with indexed(texts) as index:
        assert len(answer(found_by(index, "ant", len(texts)).take(40), index)) == taken


def test_later_pages_go_on_past_what_was_read_and_skip_what_the_caller_has(indexed):
    with indexed(dict.fromkeys(range(450), "ant")) as index:
        found, pages, known = found_by(index, "ant", 450), [], {449, 100, 3}
        while not found.done:
            pages.append(answer(found.take(100, known), index))
    assert [n for page in pages for n in page] == [n for n in range(450)[::-1] if n not in known]
    assert max(map(len, pages)) == 100


def test_pages_of_one_text_reach_each(indexed):
    with indexed(dict.fromkeys(range(205), "ant")) as index:
        found, taken = found_by(index, "ant", 205), []
        while not found.done:
            taken += answer(found.take(1), index)
    assert taken == list(range(205))[::-1]


def test_every_holder_of_the_rarer_of_two_words_leads_those_of_the_other(indexed):
    texts = dict(enumerate(["ant", "bee", "bee"] * 250))
    with indexed(texts) as index:
        found = found_by(index, "ant bee", len(texts))
        page = answer(found.take(250), index)
    assert sorted(page) == list(range(0, 750, 3))


def test_a_title_that_a_word_starts_leads_a_newer_body(first_page):
    assert first_page(["t_mongodb", "mongodb"], "mongo") == [0, 1]


def test_a_caller_may_already_have_more_than_a_page(indexed):
    with indexed(dict.fromkeys(range(450), "ant")) as index:
        found, taken, known = found_by(index, "ant", 450), [], set(range(350, 450))
        while not found.done:
            taken += answer(found.take(100, known), index)
    assert taken == list(range(350))[::-1]
