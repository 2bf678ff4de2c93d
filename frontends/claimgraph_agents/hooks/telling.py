"""What an agent is told at each step."""

import re
from collections.abc import Iterator

from claimgraph.checkout import find_checkout
from claimgraph.results import ContextItem, ContextLine, context_markdown
from claimgraph_agents.clients import Client, Step
from claimgraph_agents.hooks.events import Event
from claimgraph_agents.hooks.memory import Memory, forget_idle
from claimgraph_cli.session import Session

# Much of an answer may have been said already, so more is asked for than is shown.
_ASKED_ITEMS, _ASKED_TOKENS = 100, 20_000
_SHOWN_CHARS = 5000
_SHOWN_MATCHES, _QUERY_CHARS, _MAX_PATHS = 5, 4000, 20
_REPOSITORY_WIDE = 3
_ROUTINE_WORDS = frozenset(
    """a again ahead all and build carry changes check commit continue do done failing fine fix go
    good great it keep going lgtm lint looks next no now ok okay on please proceed push retry run
    s sounds sure test tests thank thanks that the them then this try up yes you""".split()
)
_RECORD_IT = (
    "This command failed earlier, and now passes. If the cause could catch someone else, call "
    "claimgraph's `record` with type `fix`: the error, the root cause, and what worked."
)


def tell(session: Session, client: Client, event: Event) -> str:
    """What is new to this conversation, or no text. The session is in a bound checkout."""
    checkout, _ = session.bound_checkout()
    told = Memory.of(checkout, f"conversation {event.conversation}")
    if event.step is Step.SUCCESS:
        has_recovered = told.discard(f"failed {event.command}")
        return _RECORD_IT if has_recovered and told.add(f"passed {event.command}") else ""
    if event.step is Step.FAILURE:
        told.add(f"failed {event.command}")
    if event.step is Step.START:
        forget_idle(checkout)
        if event.is_fresh:
            told.clear()

    items = _bearing_on(session, event)
    if not items and event.step is not Step.START:
        return ""
    agent = session.connection.principal.name
    items = [item for item in items if _may_push(item, client, agent)]
    if event.step in (Step.PROMPT, Step.FAILURE):
        del items[_SHOWN_MATCHES:]
    parts = [context_markdown(_untold(items, told))]
    if event.step is Step.START:
        from claimgraph_agents.hooks.plans import plan_news  # it brings in the write path

        parts.append(plan_news(session.pot(), agent, told, Memory.of(checkout, "plans")))
    return "\n\n".join(part.strip() for part in parts if part)


def _bearing_on(session: Session, event: Event) -> list[ContextItem]:
    def ask(
        query: str | None = None, paths: tuple[str, ...] = (), limit: int = _ASKED_ITEMS
    ) -> tuple[ContextItem, ...]:
        scope = {"repo": session.bound_checkout()[1].repo_name}
        pot = session.pot()
        pot.standpoint = None  # the paths are from the top already
        found = pot.context(query, paths=paths, scope=scope, limit=limit, budget=_ASKED_TOKENS)
        # Hard rules come first, and a repository may have enough of them to fill a reply.
        is_crowded = 2 * sum(item.strength == "hard" for item in found.items) > limit
        if is_crowded and found.left_out and limit <= _ASKED_ITEMS:
            return ask(query, paths, 4 * limit)
        return found.items

    if event.step is Step.START:
        # The rules of a folder wait for an edit there.
        return [item for item in ask() if item.strength == "hard" and not item.path]
    if event.step is Step.FILE:
        paths = tuple(_paths(session, event))[:_MAX_PATHS]
        items = ask(paths=paths) if paths else ()
        past = [item for item in items if item.kind in ("decision", "bug")]
        # Or each edit would bring the next few of a repository's decision records, to the last.
        remote = list(filter(_is_repository_wide, past))[_REPOSITORY_WIDE:]
        return [i for i in items if i.kind == "rule" or (i in past and i not in remote)]
    # A request comes first in a prompt, and an error last in a command's output.
    query = event.text[:_QUERY_CHARS] if event.step is Step.PROMPT else event.text[-_QUERY_CHARS:]
    items = ask(query, limit=4 * _SHOWN_MATCHES) if query else ()
    if _ROUTINE_WORDS.issuperset(re.findall(r"\w+", query.lower())):
        # "Run the tests" has no subject for a long text to be about, but a rule may say how.
        items = tuple(item for item in items if item.kind == "rule")
    # Some commit matches almost any request, and seldom helps with it.
    return [i for i in items if i.match == "strong" and i.kind != "change"]


def _is_repository_wide(item: ContextItem) -> bool:
    return not item.path and (item.place or "").startswith("repo:")


def _paths(session: Session, event: Event) -> Iterator[str]:
    """Those in this repository, in whichever of its worktrees."""
    own, _ = session.bound_checkout()
    for given in event.paths:
        file = (event.folder / given).absolute()
        holder = find_checkout(file.parent, read_binding=False)
        tree = holder if holder and holder.git_dir == own.git_dir else own
        if path := tree.relative(file):
            yield path


def _may_push(item: ContextItem, client: Client, agent: str) -> bool:
    if item.kind != "rule":
        return True
    voices: list[ContextItem | ContextLine] = [item, *item.lines]
    is_trusted = all(one.standing == "confirmed" or one.stated_by == agent for one in voices)
    return is_trusted and not any(map(client.loads_itself, item.instruction_files))


def _untold(items: list[ContextItem], told: Memory) -> Iterator[ContextItem]:
    """What does not fit is told at a later step. An item that has changed is new."""
    room = _SHOWN_CHARS
    for item in items:
        if room > 0 and told.add(f"{item.entity_key} {item.text}"):
            room -= len(context_markdown([item]))
            yield item
