import json
import sys

import click

from claimgraph import UsageError
from claimgraph.plugin import counted
from claimgraph.results import Erasure
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.exits import Exit
from claimgraph_cli.reply import Failure, Reply, Step
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session


@click.command(cls=GraphCommand)
@click.argument("key", required=False)
@click.option(
    "--text",
    is_flag=False,
    flag_value="-",
    metavar="[TEXT]",
    help="Erase this text wherever it is. With no TEXT, or -, it is read from standard input.",
)
@click.option("--confirm", is_flag=True, help="Erase it. Without this, only show what would go.")
def erase(session: Session, key: str | None, text: str | None, confirm: bool) -> Reply[Erasure]:
    """Remove an entity, a claim, a plan, an inbox item or a text for good."""
    pot = session.pot()
    erasure = pot.erase(key, text=_typed() if text == "-" and not key else text, confirm=confirm)
    if not erasure.ok:
        failure = Failure("destructive_confirmation_required", erasure.detail or "")
        purpose = "Erase it" if key else "Erase it, giving the text again on standard input"
        step = Step(purpose, ("graph", "erase", key or "--text", "--confirm"))
        return Reply(erasure, _show, failure=failure, next_steps=[step])
    lingers = (
        erasure.lingers_in and f"no read shows it, but its bytes may stay in {erasure.lingers_in}"
    )
    return Reply(
        erasure,
        _show,
        exit_code=Exit.DONE
        if (erasure.scrubbed or lingers) and not erasure.kept_in
        else Exit.PARTIAL,
        warnings=list(filter(None, (erasure.detail, lingers))),
        versions=pot.state().subgraph_versions,
    )


def _typed() -> str:
    """The text to erase, from a pipe or from a prompt that does not show it."""
    if sys.stdin is None:
        raise UsageError("there is no input: pipe in the text to erase")
    if sys.stdin.isatty():
        return str(click.prompt("Text to erase", hide_input=True, err=True))
    data = sys.stdin.buffer.read()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise UsageError("the text to erase is not UTF-8") from None


def _show(screen: Screen, erasure: Erasure) -> None:
    for title, keys in (
        ("Entities that go", erasure.entity_keys),
        ("Claims that go", erasure.claim_keys),
        ("Facts that lose a mention of it", erasure.redacted_keys),
        ("Plans that lose it, or a mention of it", erasure.plan_ids),
        ("Inbox items that go, or lose a mention of it", erasure.inbox_item_ids),
        ("Facts that stay, and hold its name or some of its text", erasure.same_text_in),
        ("Plans and inbox items that still hold a rare word of it", erasure.same_word_in),
        ("Some that share only common words with it", erasure.common_word_in),
        ("Records that hold it, and that no erasure rewrites", erasure.kept_in),
    ):
        if keys:
            screen.line((f"{title}:", "bold"))
        for key in keys:
            screen.line(f"  {key}")
    if erasure.same_text_in or erasure.same_word_in or erasure.common_word_in:
        screen.line("If one that stays holds what must go, erase it too, or use --text.")
    screen.line()
    verb = "Erased" if erasure.ok else "Nothing is erased yet. This would erase"
    counts = {
        "stored version": erasure.version_count,
        "mention": len(erasure.redacted_keys) + len(erasure.plan_ids) + erasure.inbox_item_count,
    }
    told = " and ".join(counted(n, noun) for noun, n in counts.items() if n)
    screen.line((f"{verb} {told or 'nothing more'}.", "bold"))
