"""Today's code derives, finds and honours each kind of thing that a release stored."""

import json
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from claimgraph import NotAuthenticatedError
from claimgraph.citations.lines import Lines
from claimgraph.notices import announce
from claimgraph_kernel.plans.states import Status
from claimgraph_kernel.state.transaction import DIRECTORY
from claimgraph_kernel.usecases.audit import rows
from claimgraph_kernel.values.codec import decode, encode
from tests.kernel.direct import stored
from tests.payloads import (
    MAR,
    Clock,
    link,
    live,
    patch,
    properties,
    retract,
    upsert,
    write,
)
from tests.reliability import depot, embedder, ingested
from tests.reliability.depot import ANA, BOT, CI, seen_by
from tests.reliability.fixtures import POTS, SINCE_SECOND, unpack
from tests.reliability.jobs import SECRET, opened
from tests.reliability.stored_fields import CLASSES, PLAIN, fields_by_class, kind_of


def soon_after(path):
    clock = Clock()
    clock.move(minutes=5)  # so its plans never expire
    return opened(path, clock=clock)


@pytest.fixture(scope="module", params=SINCE_SECOND, ids=lambda folder: folder.name)
def folder(request, tmp_path_factory):
    """A release's files, and `imported.db`, which today's code made from its exports."""
    folder = unpack(request.param, tmp_path_factory.mktemp("released"))
    with soon_after(folder / "imported.db") as store:
        for name in POTS:
            store.pot(name, create=True).import_from(folder / f"{name}.export")
    return folder


@pytest.fixture
def ids(folder):
    return SimpleNamespace(**json.loads((folder / "minted.json").read_text()))


@pytest.fixture
def store(folder, tmp_path):
    with soon_after(shutil.copy(folder / "graph.db", tmp_path)) as store:
        yield store


@pytest.fixture
def imported(folder, tmp_path):
    with soon_after(shutil.copy(folder / "imported.db", tmp_path)) as store:
        yield store


@pytest.fixture
def pot(store):
    return store.pot("depot")


def each(items, field="plan_id"):
    return [getattr(item, field) for item in items]


def records_of(store, name):
    return stored(SimpleNamespace(id=name, runner=store), "records")


def terms_of(store, name):
    """From the file, since a store cannot list them, and so the audit misses one too many."""
    query = "SELECT ~texts.rowid & ((1 << 40) - 1), terms FROM texts, pots"
    query += " WHERE texts.rowid >> 40 = number AND id = ?"
    with closing(sqlite3.connect(store.url.removeprefix("sqlite:///"))) as file:
        return {number: set(terms.split()) for number, terms in file.execute(query, [name])}


def test_the_files_have_every_kind_of_record_and_entry(store):
    keys = (key for name in (*POTS, DIRECTORY) for key in records_of(store, name))
    assert set(map(kind_of, keys)) == {*CLASSES, *PLAIN}
    entries = [entry.split() for name in POTS for entry in stored(store.pot(name), "index")]
    assert {first for first, *_ in entries if first.isupper()} == {
        *(rows.FACT_ANCHORS | rows.JOURNAL_ANCHORS | rows.UNCHAINED_ANCHORS),
        *("TWINS", "LAPSED", "RIVALS", "ORPHAN"),
    }
    assert {words[1] for words in entries if words[0] == "STATUS"} == set(Status)


@pytest.mark.parametrize("name", POTS)
def test_an_import_derives_what_the_release_did_and_both_pass_the_audit(store, imported, ids, name):
    """So what the other tests find in the store, the import has too."""
    for audit in (one.pot(name).audit_verify() for one in (store, imported)):
        assert (audit.problems, audit.chain) == ((), ids.chains[name])
    exported = {k: v for k, v in records_of(store, name).items() if not k.startswith("vector")}
    assert records_of(imported, name) == exported
    assert stored(imported.pot(name), "index") == stored(store.pot(name), "index")
    assert terms_of(imported, name) == terms_of(store, name) != {}


def test_no_field_of_a_record_is_lost_in_reading_it(store):
    for name in (*POTS, DIRECTORY):
        for key, data in records_of(store, name).items():
            if kind := CLASSES.get(kind_of(key)):
                assert json.loads(encode(decode(data, kind))) == json.loads(data), key


def test_each_stored_field_keeps_its_name_default_and_words(folder):
    """A record leaves out a field at its default, so another default would change the record."""
    today = fields_by_class()
    for name, fields in json.loads((folder / "fields.json").read_text()).items():
        for field, then in fields.items():
            now = today[name][field]
            assert set(then.pop("words", ())) <= set(now.pop("words", ())), (name, field)
            assert then.items() <= now.items(), (name, field)
        assert all("default" in today[name][new] for new in today[name].keys() - fields), name


def test_words_of_each_script_and_form_are_found(pot):
    for name, (_, query) in depot.WORDS.items():
        assert pot.search_entities(query).entities[0].key == f"feature:{name}"
    assert pot.search_entities("hof").entities[0].key == "node:yard"
    assert live(pot, "team:倉庫") == {f"{depot.LONG} OWNED_BY team:倉庫@prod"}


def test_a_path_finds_its_rule_and_its_code(pot):
    assert "Weigh crates in grams" in pot.context(paths="src/scale/tare.py", scope=depot.DOCK).text
    assert "team:day" in pot.context(paths="docs/readme.md").text


def test_what_is_stated_again_is_known(pot, ids):
    assert pot.propose(depot.TEXTS).effect_count == 0
    again = [depot.record(pot, *one) for one in depot.RECORDS if one[0] != "verification"]
    assert {one.entity_key for one in again} < set(ids.records)
    assert not any(one.effects for one in again)
    assert pot.import_from(depot.potpie_export()).status == "unchanged"


def test_keys_replay(pot, ids):
    again = pot.mutate(depot.KEYED)
    assert (again.replayed, again.mutation_id) == (True, ids.keyed)
    other = pot.mutate(depot.KEYED | {"operations": [upsert("team:new")]})
    assert "idempotency_conflict" in [issue.code for issue in other.issues]
    head = pot.changes().head
    assert (pot.command(*depot.COMMAND).entityId, pot.changes().head) == (ids.bay, head)


def test_the_policy_and_each_standing_hold(pot, store):
    def unconfirmed(pot):
        return {(c.object, c.stated_by) for item in pot.unconfirmed().items for c in item.claims}

    assert unconfirmed(pot) == {("datastore:maps", "bot"), ("service:dock", "bot")}
    assert seen_by(pot, principal=CI).mutate(link("service:van USES datastore:new")).ok
    assert len(unconfirmed(pot)) == 2
    held = seen_by(pot, principal=BOT).mutate(link("service:van USES_ADAPTER adapter:gps"))
    assert held.status == "review_required"
    assert {author for _, author in unconfirmed(store.pot("upgraded"))} == {"ana", "bot"}


def test_a_new_rule_finds_the_one_that_it_repeats(pot):
    close = depot.record(pot, "policy", "Seal each container twice over", depot.RULE).close
    assert each(close, "summary") == ["Seal each container, twice!"]


def test_a_base_keeps_what_the_overlay_changed(pot):
    assert (properties(pot, "node:yard")["name"], pot.base_diff().base_node_count) == ("Court", 2)
    changed = {(effect.kind, effect.action) for effect in pot.base_diff().effects}
    assert {("entity", "update"), ("claim", "end")} <= changed
    assert pot.base_install(depot.NODES, depot.RELATIONS).mutation_id is None


@pytest.mark.parametrize("name, key", [("depot", "node:yard"), ("upgraded", "team:new")])
def test_an_assigned_subtree_or_root_keeps_others_out(store, name, key):
    denied = seen_by(store.pot(name), principal=BOT).propose(upsert(key, summary="Mine"))
    assert "not_owner" in each(denied.issues, "code")


def test_citations_are_listed_and_their_lines_are_known_again(pot, ids):
    [claim] = pot.citing_claims(depot.REPO).claims
    pin = claim.pins[depot.REF]
    assert (claim.claim_key, str(pin.at)) == (ids.cites, "src/scale/weigh.py:3-4")
    assert list(map(str, Lines("moved.py", depot.CODE).find(pin))) == ["moved.py:2-3"]
    assert pot.update_citations().closed == ()
    assert pot.commit(ids.recheck, approved_by="ana").ok
    assert pot.update_citations().closed == (ids.stale_item,)


def findings(pot, **options):
    """Each as its kind and its first key."""
    reports = "duplicate-candidates stale-facts conflicting-claims orphan-entities low-confidence"
    found = (one for name in reports.split() for one in pot.quality(name, **options).findings)
    return {f"{one.kind} {min(one.entity_keys)}" for one in found}


MENDS = {
    "duplicate-candidate team:x": patch("team:y", name="Trolley"),
    "conflicting-claim service:tug": retract("service:tug RUN_BY team:day"),
    "conflicting-claim service:barge": retract("service:barge RUN_BY team:day"),
    "orphan-entity datastore:sold": link("service:van USES datastore:sold"),
    "stale-fact datastore:loan": link("service:dock USES datastore:loan", valid_from=MAR),
    "stale-fact datastore:old": retract("service:dock USES datastore:old"),
    "stale-fact datastore:behind": retract("service:dock USES datastore:behind"),
    "low-confidence datastore:guess": link("service:dock USES datastore:guess", confidence=1),
    "low-confidence datastore:tape": retract("service:legacy USES datastore:tape"),
}


def test_findings_clear_when_their_cause_is_mended(pot):
    assert MENDS.keys() <= findings(pot)
    write(pot, *MENDS.values())
    assert MENDS.keys() & findings(pot) == set()
    assert pot.audit_verify().problems == ()


def test_findings_stay_dismissed_until_their_facts_change(pot):
    dismissed = {"duplicate-candidate team:a", "low-confidence datastore:hunch"}
    assert findings(pot, dismissed=True) == dismissed
    assert findings(pot) & dismissed == set()
    [twins] = pot.quality("duplicate-candidates", dismissed=True).findings
    assert (twins.dismissal.dismissed_by, twins.dismissal.reason) == ("ana", "It is meant")
    write(pot, upsert("team:c", name="Packers"))
    assert "duplicate-candidate team:a" in findings(pot)


def test_a_commit_still_tells_which_findings_it_raised(pot, ids):
    raised = pot.commit(ids.rivals, verify=True).verification.new_findings
    assert each(raised, "severity") == ["error", "warning"]


def test_a_source_is_known_and_brings_back_nothing_erased_or_declined(pot, ids):
    report = depot.ingest(pot, depot.NEW_ROSTER)
    assert (report.known_by, report.commits, report.withdrawn_plan_ids) == ("place", 0, [])
    assert [(plan.plan_id, plan.is_new) for plan in report.plans] == [(ids.asked, False)]
    back = depot.ingest(pot, depot.ROSTER)
    assert (back.status, back.withdrawn_plan_ids) == ("unchanged", [ids.asked])

    told = {"key": "Ask person:lee", "quote": depot.HOME, "secret": f"Try {SECRET}7"}
    parts = {kind: [upsert(f"service:{kind}", summary=text)] for kind, text in told.items()}
    assert depot.ingest(pot, depot.ROSTER | parts).entities_created == 3
    assert all("[erased]" in properties(pot, f"service:{kind}")["summary"] for kind in told)
    assert properties(pot, "person:lee") is None


def test_each_built_in_source_knows_what_it_stated(store, tmp_path):
    pot = ingested.in_a_clone(store.pot("ingested"), clone := tmp_path / "elsewhere")
    assert ingested.ingest_all(pot, clone) == dict.fromkeys(ingested.SOURCES, "unchanged")
    assert pot.check().counts == {"current": 8}


def test_a_follower_of_the_journal_before_a_reset_is_told(pot, ids):
    feed = pot.changes(after=1, mutation_id=ids.removed_journal)
    assert (feed.reset, feed.removed_journals) == (True, (ids.removed_journal,))


def test_plans_are_found_by_each_filter(pot, ids):
    def queued(**filters):
        return {one.plan.plan_id: one.stale for one in pot.queue(**filters).plans}

    def history(**filters):
        return set(each(pot.history(**filters).entries))

    of_bot = {ids.recheck, ids.stale, ids.reproposal, ids.waiting_revert, ids.every_operation}
    of_bot |= {ids.waiting, ids.large}
    assert queued(proposer="bot") == {plan: plan == ids.stale for plan in of_bot}
    assert queued(risk="high").keys() == queued(proposer="bot", risk="high").keys() != set()
    assert queued(proposer="local", risk="medium").keys() == {ids.asked}
    assert queued(stage="ready").keys() == {ids.approved, ids.failed}
    assert history(kind="merge") == {ids.merged, ids.every_operation}
    assert {ids.revert, ids.waiting_revert} < history(kind="revert")
    assert ids.approved in history(kind="end") - history(kind="change")
    assert ids.large in history(kind="change")
    assert each(pot.history(kind="confirm").entries, "mutation_id") == [ids.confirmation]
    assert {ids.declined, ids.approved} <= history(person="ana") - history(person="ci")
    assert set(each(pot.plans("conflict").plans)) == {ids.conflict, ids.reproposed}
    assert ids.waiting in pot.why("service:crane").waiting_plans
    assert seen_by(pot, principal=BOT).propose(depot.WAITING).plan_id == ids.waiting


def test_closed_plans_tell_what_became_of_them(pot, ids):
    assert pot.plan(ids.mistake).reverted_by == ids.revert
    assert pot.plan(ids.revert).reverts == ids.mistake
    assert pot.plan(ids.reproposed).reproposed_as == ids.reproposal
    assert pot.repropose(ids.expired).status == "validated"
    assert "pruned" in each(pot.plan(ids.pruned).issues, "code")
    assert pot.prune().plans == 0
    assert ids.invalid in each(pot.audit_log(outcome="rejected").events)
    denied = [event for event in pot.audit_log().events if event.codes == ("not_permitted",)]
    assert each(denied, "address") == [BOT.address]


def test_open_plans_commit_as_they_were_shown(pot, ids):
    assert each(pot.plan(ids.large, skip=100).effects, "key") == ["node:n99", "node:n100"]
    assert pot.commit(ids.stale, approved_by="ana").status == "conflict"
    assert all(pot.commit(plan).ok for plan in (ids.approved, ids.failed))
    for plan in (ids.waiting, ids.waiting_revert, ids.reproposal, ids.every_operation):
        assert pot.commit(plan, approved_by="ana", verify=True).verification.ok
    assert live(pot, "service:crane") == {"service:crane OWNED_BY team:night"}
    assert live(pot, "service:ramp") == {"service:ramp OWNED_BY team:day"}
    assert properties(pot, "service:winch")["name"] == "C"
    assert properties(pot, "service:old-till")["summary"] == "Takes card and cash payments"
    assert properties(pot, "topic:orders")["lifecycle_state"] == "live"


def test_a_receiver_hears_only_of_newer_plans(pot):
    new, sent = pot.propose(patch("service:crane", name="Jib")), []
    announce(pot, depot.CHAT, sent.append)
    assert [each(news.new) for news in sent] == [[new.plan_id]]


def test_inbox_items_are_found_in_each_state(pot, ids):
    for status, item in ids.items.items():
        found = pot.inbox_list(status=status, subgraph="features", source_ref="chat:9")
        assert each(found.items, "item_id") == [item]
    assert each(pot.inbox_list(claimed_by="bo").items, "item_id") == [ids.items["claimed"]]


class Paraphrases(embedder.Digests):
    """It knows one query, and is asked for no other vector."""

    def embed(self, texts):
        return super().embed([{"xyzzy plugh": depot.PASSAGE}[text] for text in texts])


def test_a_search_by_meaning_uses_the_stored_vectors(pot):
    pot = depot.with_model(pot, Paraphrases())
    found = pot.search_entities("xyzzy plugh", type="Service")
    assert (found.mode, found.entities[0].key) == ("meaning", "service:yard")
    assert pot.embed().vectors_made == 0


def test_vectors_are_made_again_as_they_were(store, imported):
    depot.with_model(imported.pot("depot"), embedder.Digests()).embed(embedder=embedder.NAME)
    then, now = (
        {key: data for key, data in records_of(one, "depot").items() if key.startswith("vector ")}
        for one in (store, imported)
    )
    assert now == then
    assert "vector block 0000000001" in then


def test_tokens_and_the_active_pot_are_kept(store, ids):
    holder = store.holder_of(ids.service_token)
    assert (holder.name, holder.pot, holder.other_pots) == ("ci", "depot", ("shop",))
    with pytest.raises(NotAuthenticatedError, match="revoked"):
        store.holder_of(ids.revoked_token)
    assert store.acting_as(ANA).pot().id == "depot"
    store.caller.clock.move(days=1)
    with pytest.raises(NotAuthenticatedError, match="expired"):
        store.holder_of(ids.service_token)
