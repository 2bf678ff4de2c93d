"""A writer stores no credential, and nothing repeats one. Those here are made up, from parts."""

import io
import json

import pytest

import claimgraph
from claimgraph import Principal, Role, UsageError
from tests.payloads import errors, link, live, upsert
from tests.plugins.sources.inputs import Repo, component, entity, write as write_catalog
from tests.store_files import recoverable

CORE = "Zq7Lm2Xw9Rt4"
BODY = CORE * 9
TOKEN = "ghp" + "_" + BODY[:36]
URL = f"postgres://app:{CORE}@db/shop"
HEADER = "-" * 5 + "BEGIN {}PRIVATE KEY" + "-" * 5
BOT = Principal("bot", Role.WRITER, authenticated=True)
NEEDS = "service:a DEPENDS_ON service:b"

CREDENTIALS = [
    *(prefix + "_" + BODY[:36] for prefix in ("ghp", "ghs", "npm")),
    "github" + f"_pat_{BODY[:22]}_{BODY[:59]}",
    "glpat" + "-" + BODY[:20],
    "AKIA" + BODY[:16].upper(),
    "aws_secret" + f"_access_key = {BODY[:40]}",
    "Account" + f"Key={BODY[:86]}==",
    "AIza" + BODY[:35],
    "xoxb" + f"-1234567890-9876543210-{BODY[:24]}",
    "https://hooks.slack" + f".com/services/T1234ABCD/B1234ABCD/{BODY[:24]}",
    "sk" + "_live_" + BODY[:24],
    "sk" + "-proj-" + BODY,
    "sk" + "-ant-api03-" + BODY,
    "hf" + "_" + ("ZqLmXwRt" * 5)[:34],
    "pypi" + "-AgEIcHlwaS5vcmc" + BODY,
    "SG" + f".{BODY[:22]}.{BODY[:43]}",
    "eyJ" + f"{BODY[:20]}.eyJ{BODY[:30]}.{BODY[:43]}",
    "AGE-SECRET" + "-KEY-1" + BODY[:58].upper(),
    HEADER.format("OPENSSH ") + "\n" + BODY[:70],
    HEADER.format("") + "\\n" + BODY[:64],
    HEADER.format("RSA ") + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,1F\n\n" + BODY[:64],
    URL,
    f"redis://:{CORE}@[::1]:6379",
    f"https://ana:p#{CORE}@host",
    "mysql://root:" + "123456@db",
    f"ok://a:***@b then {URL}",
]
INNOCENT = [
    *(
        f"postgres://user:{stand_in}@db"
        for stand_in in "${PASSWORD} $DB_PASS $(cat) {password} {{pw}} <password> [REDACTED] *** "
        "xxxxx ... %s %PASS% %(pw)s password YOUR_PASSWORD my-secret changeme user".split()
    ),
    "https://x-access-token:${{ secrets.TOKEN }}@github.com",
    "ssh://git@host:22/repo and mailto:a@b.example",
    "http://localhost:3000?to=ana@shop.example",
    "https://registry:8443/@scope/name",
    "docker://nginx:1.25@sha256:" + "ab12" * 16,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "ghp" + "_" + "x" * 36,
    "glpat" + "-rotation-runbook-for-2026",
    "the task-proj-" + BODY,
    "sk" + "-proj-keys-are-rotated-every-month",
    "sk" + "-ant-api03-keys-are-rotated-every-month",
    "npm_config_registry and hf_hub_download",
    f"it must start with {HEADER.format('')}, as of {'ab12' * 10}",
]


@pytest.fixture
def bot(store, pot):
    return store.acting_as(BOT).pot(pot.id)


@pytest.fixture(scope="module")
def lone_bot(registry):
    with claimgraph.open("memory://", registry=registry) as store:
        store.pot("demo", create=True)
        yield store.acting_as(BOT).pot("demo")


@pytest.mark.parametrize("secret", CREDENTIALS, ids=range(len(CREDENTIALS)))
def test_each_kind_is_found_in_a_log_and_in_lower_case(lone_bot, secret):
    for text in (secret, f'12:01 auth="{secret}", retrying', secret.lower()):
        verdict = lone_bot.propose(link(NEEDS, description=text))
        assert errors(verdict) == [("credential", "description")]


@pytest.mark.parametrize("text", INNOCENT, ids=range(len(INNOCENT)))
def test_a_stand_in_or_a_lookalike_passes(lone_bot, text):
    assert lone_bot.propose(link(NEEDS, description=text)).ok


@pytest.mark.parametrize("service", [False, True])
def test_our_own_tokens_are_credentials(store, bot, service):
    made = store.create_token("ana", role=Role.WRITER, service=service)
    assert errors(bot.propose(link(NEEDS, reason=made.token))) == [("credential", "reason")]


def a_commit(pot):
    return pot.mutate(link(NEEDS)).mutation_id


def an_item(pot):
    return pot.inbox_add("Look at this").item.item_id


def circular():
    value = {TOKEN: 1}
    return value | {"self": value.setdefault("loop", [value, value])}


ENTRIES = {
    "operations[0].subject": lambda p: p.propose([link(f"service:{TOKEN} USES nothing")]),
    "operations[1].op": lambda p: p.mutate([link(NEEDS), {"op": TOKEN}]),
    "operations[0].value.a[0]": lambda p: p.mutate([link(NEEDS, value={"a": [URL]})]),
    "operations[0].extra": lambda p: p.mutate([link(NEEDS, extra={TOKEN: "\0"})]),
    "operations[0].properties": lambda p: p.mutate([link(NEEDS, properties=circular())]),
    "evidence[0]": lambda p: p.mutate(link(NEEDS, evidence=[URL])),
    "created_by.user": lambda p: p.mutate(link(NEEDS, created_by={"user": TOKEN})),
    "idempotency_key": lambda p: p.bulk_apply([link(NEEDS)], idempotency_key=TOKEN),
    "operations[0].description": lambda p: p.bulk_apply(
        [link(NEEDS), link(NEEDS, description=URL)], chunk_size=1
    ),
    "summary": lambda p: p.record("workflow", f"Log in with {TOKEN}"),
    "scope.service": lambda p: p.record("workflow", "Log in", scope={"service": TOKEN}),
    "type": lambda p: p.record(TOKEN, "Log in"),
    "fix_steps[1]": lambda p: p.record("fix", "Log in", fix_steps=["first", URL]),
    "title": lambda p: p.command("CreateNode", {"title": URL}),
    "idempotencyKey": lambda p: p.command("CreateNode", {"title": "A"}, TOKEN),
    "command": lambda p: p.command(TOKEN),
    "details": lambda p: p.inbox_add("A leak", details=URL),
    "source_refs[0]": lambda p: p.inbox_add("A leak", source_refs=[URL]),
    "reason (inbox)": lambda p: p.inbox_close(an_item(p), reason=TOKEN),
    "reason (revert)": lambda p: p.revert(a_commit(p), reason=TOKEN),
    "reason (abandon)": lambda p: p.abandon(p.propose(link(NEEDS)).plan_id, TOKEN),
    "plan_id": lambda p: p.commit(TOKEN),
}


def all_that_is_kept(pot, tmp_path):
    pot.export(export := io.BytesIO())
    files = recoverable(tmp_path.glob("graph.db*"))
    return repr([export.getvalue(), files, pot.history(), pot.plans()])


@pytest.mark.parametrize("field", ENTRIES)
def test_each_entry_point_names_the_field_and_repeats_nothing(pot, bot, tmp_path, caplog, field):
    try:
        told = repr(ENTRIES[field](bot))
        assert f"'{field}'" in told
    except UsageError as refusal:
        told = f"{refusal.code} {refusal.message}"
        assert refusal.message.startswith(field.split()[0] + ": ")
    assert "credential" in told.lower()
    assert CORE.lower() not in (told + caplog.text + all_that_is_kept(pot, tmp_path)).lower()


def test_a_manifest_does_not_repeat_one(bot, tmp_path):
    bot.bulk_apply([link(NEEDS)], idempotency_key=TOKEN, manifest=tmp_path / "run.json")
    manifest = (tmp_path / "run.json").read_text()
    assert json.loads(manifest)["status"] == "failed"
    assert CORE not in manifest


def test_a_writer_may_commit_what_a_reviewer_wrote(pot, bot):
    assert bot.commit(pot.propose(upsert("service:a", summary=URL)).plan_id).ok


@pytest.mark.parametrize("as_admin", [False, True])
def test_a_history_is_read_but_for_the_commit_that_holds_one(pot, bot, tmp_path, as_admin):
    (folder := tmp_path / "shop").mkdir()
    repo = Repo(folder)
    for message in ("first", f"second\n\nIt works with {URL}", "third"):
        repo.commit(message, {f"{message[:5]}.py": ""})
    report = (pot if as_admin else bot).ingest("git", folder)
    assert (report.ok, report.status) == (True, "committed")
    [note] = [group for group in report.notes if group.code == "credential"]
    assert note.examples[0].startswith(repo.git("rev-parse", "HEAD~").strip())
    events = pot.read(subgraph="recent_changes", view="timeline", scope={"repo": "shop"}).events
    assert sorted(event.fact for event in events) == ["first", "third"]
    assert CORE.lower() not in (repr(report) + all_that_is_kept(pot, tmp_path)).lower()


def test_an_entity_that_gains_one_keeps_what_it_stated_before(pot, bot, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    file = folder / "catalog-info.yaml"
    write_catalog(file, component("a", owner="x"))
    bot.ingest("backstage", folder)
    leaking = entity("Component", "a", {"description": URL})
    write_catalog(file, leaking, component(TOKEN, owner="x"), component("b", owner="x"))
    report = bot.ingest("backstage", folder)
    assert (report.ok, report.plans) == (True, [])
    assert [group.count for group in report.notes if group.code == "credential"] == [2]
    assert live(pot, "team:x") == {"service:a OWNED_BY team:x", "service:b OWNED_BY team:x"}
    assert CORE.lower() not in (repr(report) + all_that_is_kept(pot, tmp_path)).lower()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (TOKEN, "a GitHub token"),
        ("AKIA" + BODY[:16].upper(), "an AWS access key"),
        ("aws_secret" + f"_access_key = {BODY[:40]}", "an AWS secret key"),
        ("Account" + f"Key={BODY[:86]}==", "an Azure storage key"),
        (URL, "a password in a URL"),
        (f"postgres://app:{{{'a' * 99}}}@db", "a password in a URL"),
    ],
    ids=range(6),
)
def test_a_refusal_says_which_kind_it_found(lone_bot, text, kind):
    [issue] = lone_bot.propose(link(NEEDS, description=text)).issues
    assert issue.message.startswith(f"it holds {kind};")


def test_a_stand_in_for_a_password_may_have_100_characters(lone_bot):
    assert lone_bot.propose(link(NEEDS, description=f"postgres://app:{{{'a' * 98}}}@db")).ok


def test_a_refusal_lists_the_first_100_with_their_operations(lone_bot):
    plan = lone_bot.propose([link(NEEDS, reason=TOKEN)] * 101)
    assert [issue.op_index for issue in plan.issues] == list(range(100))
    lone = lone_bot.propose(link(NEEDS, reason=TOKEN, created_by={"user": TOKEN}))
    assert {one.path: one.op_index for one in lone.issues} == {"reason": 0, "created_by.user": None}


@pytest.mark.parametrize("text", [TOKEN, f"{'a' * 60} {TOKEN}"], ids=["whole", "cut"])
def test_an_error_that_would_quote_one_describes_it(lone_bot, text):
    with pytest.raises(UsageError) as refusal:
        lone_bot.describe(text)
    assert str(refusal.value).startswith("unknown subgraph '(text that holds a GitHub token)'; ")


def test_one_is_found_at_the_deepest_level_that_can_be_stored(lone_bot):
    value = TOKEN
    for _ in range(62):
        value = [value]
    [(code, _)] = errors(lone_bot.propose(link(NEEDS, extra={"deep": value})))
    assert code == "credential"


def test_one_in_a_record_is_named_after_its_field(lone_bot):
    with pytest.raises(UsageError, match=r"^summary: it holds a GitHub token;"):
        lone_bot.record("workflow", TOKEN)
