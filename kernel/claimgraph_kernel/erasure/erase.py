"""Erasing an entity or a claim, with every trace of it that the pot holds."""

from attrs import evolve, field, frozen

from claimgraph_kernel.context import Role
from claimgraph_kernel.door.apply import apply
from claimgraph_kernel.door.batch import Delete
from claimgraph_kernel.erasure.facts import remove, survey
from claimgraph_kernel.erasure.plans import redact_plans
from claimgraph_kernel.erasure.tombstones import erased_among, note_erased
from claimgraph_kernel.erasure.traces import ERASED, Keys, Names, Quotes, authored_texts
from claimgraph_kernel.errors import UsageError
from claimgraph_kernel.issues import ENVELOPE
from claimgraph_kernel.keys import claim_identity, entity_key
from claimgraph_kernel.ledger import Ledger
from claimgraph_kernel.storage.changes import Changes
from claimgraph_kernel.storage.needs import Reading
from claimgraph_kernel.workbench.inbox import redact_inbox

_TEXTS_TRACED = 50


@frozen
class Erase:
    key: str
    """Of an entity or a claim."""
    confirm: bool = field(default=False, kw_only=True)
    """Without it, the result only tells what would go."""


@frozen(kw_only=True)
class Erasure:
    ok: bool
    """Whether it was erased."""
    entity_keys: tuple[str, ...] = ()
    claim_keys: tuple[str, ...] = ()
    version_count: int = 0
    redacted_keys: tuple[str, ...] = ()
    """Facts that stay, less their mention of what goes."""
    plan_ids: tuple[str, ...] = ()
    inbox_item_count: int = 0
    same_text_in: tuple[str, ...] = ()
    """Facts that stay, and hold the name of an entity that goes, or a text that is also in it."""
    same_word_in: tuple[str, ...] = ()
    """Plans that stay, and hold its name or a plain word of it that no remaining fact has."""
    mutation_id: str | None = None
    scrubbed: bool = False
    """Whether the store has also cleared it from its files."""
    lingers_in: str | None = None
    """The files that the store has no way to clear, once it has done all that it can."""
    detail: str | None = None


def erase(ledger: Ledger, request: Erase) -> Reading[Erasure]:
    # A pot that is archived still holds the data, so it is no bar.
    ledger.context.principal.require(Role.ADMIN, "erase")
    key = request.key.strip() if claim_identity(request.key.strip()) else entity_key(request.key)
    if not key:
        raise UsageError("key: name the entity or claim to erase")
    if not request.confirm:
        ledger = _scratch(ledger)

    gone = (yield from apply(ledger, (Delete(ENVELOPE, key),))).deleted
    # A key that is not stored may still be in plans, but a mere word must not be hunted there.
    if not (gone or claim_identity(key) or (ledger.ontology.type_of_key(key) and key[-1] != ":")):
        return (yield from _nothing_under(ledger, key, request.confirm))
    entity_keys = tuple(dict.fromkeys(fact.entity.key for fact in gone if fact.entity))
    claim_keys = tuple(dict.fromkeys(fact.claim.claim_key for fact in gone if fact.claim))
    keys = Keys({key, *entity_keys, *(claim_keys if claim_identity(key) else ())})
    quotes = Quotes(text for fact in gone for text in authored_texts(fact))

    # Plans and inbox items lose a text only if no fact that stays has it too.
    quoted, plain = yield from _quoted(ledger, keys, quotes)
    own = (text for fact in gone if fact.key in keys.keys for text in authored_texts(fact))
    traced = [text for text in dict.fromkeys(own) if len(text) >= 8][:_TEXTS_TRACED]
    staying = yield from survey(ledger, gone, keys, quoted.union(plain, traced))
    private, rare = quoted - staying.holders.keys(), plain - staying.holders.keys()
    names = Names(() if staying.naming else keys.keys)

    def gives_away(text: str) -> bool:
        return keys.are_in(text) or not private.isdisjoint(quotes.found_in(text))

    def redacted(text: str) -> str:
        """A mere word may be there by chance, so the text around it stays."""
        return ERASED if gives_away(text) else names.struck_from(quotes.struck_from(text, rare))

    plan_ids = yield from redact_plans(ledger, gives_away, keys, {fact.sequence for fact in gone})
    items = yield from redact_inbox(ledger, redacted)
    if not (gone or plan_ids or items):
        return (yield from _nothing_under(ledger, key, request.confirm))
    # A plan must commit what it showed, so no word of it can be struck.
    wordy = yield from redact_plans(_scratch(ledger), lambda t: redacted(t) != t, keys, ())

    # Other claims may rightly come to have a value that an erased one had.
    values = {fact.claim.object for fact in gone if fact.claim and fact.claim.value is not None}
    yield from note_erased(ledger, {key, *(one for one in keys.keys if one not in values)})
    quoting = (key for text in traced for key in staying.holders.get(text, ()))
    entry = yield from remove(ledger, gone, staying.redacted)
    return Erasure(
        ok=request.confirm,
        entity_keys=entity_keys,
        claim_keys=claim_keys,
        version_count=len(gone),
        redacted_keys=tuple(dict.fromkeys(fact.key for fact, _ in staying.redacted)),
        plan_ids=tuple(plan_ids),
        inbox_item_count=items,
        same_text_in=tuple(dict.fromkeys([*quoting, *staying.naming])),
        same_word_in=tuple(sorted(set(wordy).difference(plan_ids))),
        mutation_id=entry.mutation_id if request.confirm else None,
        detail=None if request.confirm else "nothing was erased; confirm to erase this for good",
    )


def _nothing_under(ledger: Ledger, key: str, confirmed: bool) -> Reading[Erasure]:
    """To erase a thing again is no error, since the first try may have died before its scrub."""
    if confirmed and (yield from erased_among([key])):
        return Erasure(ok=True, detail="it had been erased before")
    raise UsageError(f"pot {ledger.context.pot!r} holds nothing under {key[:200]!r}", "not_found")


def _scratch(ledger: Ledger) -> Ledger:
    """A ledger whose changes are never stored."""
    return evolve(ledger, changes=Changes())


def _quoted(ledger: Ledger, keys: Keys, quotes: Quotes) -> Reading[tuple[set[str], set[str]]]:
    """The erased texts that plans and inbox items quote, and the plain words that they share."""
    quoted, plain = set[str](), set[str]()

    def noted(text: str) -> str:
        quoted.update(quotes.found_in(text))
        plain.update(quotes.plain_words_in(text))
        return text

    yield from redact_plans(_scratch(ledger), lambda text: noted(text) != text, keys, ())
    yield from redact_inbox(_scratch(ledger), noted)
    return quoted, plain
