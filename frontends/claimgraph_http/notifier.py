"""`serve --notify`: messages to a team's chat or mail about the plans that wait."""

import logging
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from hashlib import sha256

import anyio
from attrs import frozen

from claimgraph import ClaimgraphError, Connection, Pot, UsageError, needs_extra
from claimgraph.notices import News, Receiver, announce
from claimgraph.plugin import counted
from claimgraph.results import PlanSummary
from claimgraph_http.console.urls import ROOT, link
from claimgraph_http.observing import log
from claimgraph_http.settings import Settings

with needs_extra("notify"):
    from apprise import Apprise, NotifyFormat

# Apprise's own log lines may quote an address with its secret.
logging.getLogger("apprise").propagate = False

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.2, 15
_LINE_CHARS = 140
_ADDRESS = re.compile(r"(?:([^:/]*)=)?(\w+://.*)")  # no pot's name has a colon or a slash
_FURTHER_POTS = re.compile(r"[\s,][^\s:/?&]*=\w+://")
# What chat services read as a mention, a link or markup.
_INERT = str.maketrans(dict(zip("<>[]*`#&|~\\", "‹›［］∗′＃＆¦∼＼", strict=True)) | {"@": "(at)"})


@frozen
class Channel:
    """One address that messages go to."""

    position: int
    """Its place among the addresses, from 1. Logs and errors give this, and never the address."""
    receiver: Receiver
    apprise: Apprise
    pot_ids: frozenset[str] | None
    """The pots that it hears of, or `None` for all. Ids, so that a rename lets no other in."""


def channels_of(connection: Connection, settings: Settings) -> list[Channel]:
    """The channels that the settings name. Raises `UsageError` if one cannot be used."""
    if settings.read_only:
        raise UsageError("--notify: a read-only server cannot record what it has sent")
    channels, gather = [], timedelta(seconds=settings.notify_after)
    for position, address in enumerate(settings.notify, 1):
        # Apprise skips what is not a URL, so a mistyped list of pots would let every pot in.
        parts = _ADDRESS.fullmatch(address.strip())
        if not parts or _FURTHER_POTS.search(parts[2]):
            raise UsageError(f"--notify: address {position} must be one URL, or POT,...=URL")
        pots, url = parts.groups()
        pot_ids = None if pots is None else _pot_ids(connection, pots.split(","), position)
        if not (apprise := Apprise()).add(url):
            raise UsageError(
                f"--notify: Apprise cannot use address {position}; "
                "it takes URLs such as slack://…, msteams://… or mailtos://…"
            )
        receiver = Receiver(sha256(url.encode()).hexdigest(), gather)
        channels.append(Channel(position, receiver, apprise, pot_ids))
    return channels


def _pot_ids(connection: Connection, refs: Sequence[str], position: int) -> frozenset[str]:
    try:
        return frozenset(connection.pot(ref).id for ref in refs)
    except UsageError as error:
        raise UsageError(f"--notify: address {position}: {error.message}", error.code) from None


@asynccontextmanager
async def notifying(connection: Connection, settings: Settings) -> AsyncIterator[None]:
    """Watch the store while the block runs. Each channel has a thread that no request needs."""
    pause = min(max(settings.notify_after / 2, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    async def watch(channel: Channel) -> None:
        work = partial(_tell, connection, channel, str(settings.public_url).rstrip("/"))
        limiter = anyio.CapacityLimiter(1)
        while True:
            await anyio.to_thread.run_sync(work, limiter=limiter)
            await anyio.sleep(pause)

    async with anyio.create_task_group() as group:
        for channel in channels_of(connection, settings):
            group.start_soon(watch, channel)
        yield
        group.cancel_scope.cancel()


def _tell(connection: Connection, channel: Channel, site: str) -> None:
    def failed(cause: str, pot_id: str | None = None) -> None:
        fields = {"address": channel.position, "pot": pot_id, "cause": cause}
        log.warning("notify_failed", extra={"fields": fields})

    def send(pot_id: str, name: str, news: News) -> bool:
        title, body = message(name, news, link(site + ROOT, "pots", pot_id))
        if not (sent := bool(channel.apprise.notify(body, title, body_format=NotifyFormat.TEXT))):
            failed("the receiver did not take the message", pot_id)
        return sent

    try:
        pots = connection.pots()
    except ClaimgraphError as error:
        failed(error.message)
        return
    for info in pots:
        if channel.pot_ids is not None and info.id not in channel.pot_ids:
            continue
        try:
            pot = Pot(connection.store, info.id, connection.caller)
            announce(pot, channel.receiver, partial(send, info.id, info.name))
        except ClaimgraphError as error:
            failed(error.message, info.id)


def message(pot_name: str, news: News, address: str) -> tuple[str, str]:
    """The title and the body of a message."""
    waiting = counted(news.waiting, "plan waits", "plans wait")
    lines = [
        *_section("About to expire", news.expiring_count, news.expiring),
        *_section("New", news.new_count, news.new),
        f"Review them at {address}",
    ]
    return f"{waiting} for review in {_inert(pot_name)}", "\n".join(lines)


def _section(heading: str, count: int, plans: Sequence[PlanSummary]) -> Iterator[str]:
    if not count:
        return
    yield f"{heading} ({count:,}):"
    for plan in plans:
        what, expiry = plan.headline.text if plan.headline else "No change", plan.expires_at
        when = f"expires {expiry[:10]} {expiry[11:16]} UTC"
        yield f"- {_inert(what)} ({plan.risk} risk, by {_inert(plan.proposer)}, {when})"
    if count > len(plans):
        yield f"- and {count - len(plans):,} more"
    yield ""


def _inert(text: str) -> str:
    """Stored text as one short line that can mention nobody, and has no markup or full URL."""
    line = "".join(char if char.isprintable() else " " for char in text)
    line = line if len(line) <= _LINE_CHARS else line[:_LINE_CHARS] + "…"
    return line.translate(_INERT).replace("://", ":∕∕")
