import click

from claimgraph.cases.undoing import Erasure
from claimgraph_cli.command import GraphCommand
from claimgraph_cli.exits import Exit
from claimgraph_cli.reply import Failure, Reply, Step
from claimgraph_cli.screen import Screen
from claimgraph_cli.session import Session


@click.command(cls=GraphCommand)
@click.argument("key")
@click.option("--confirm", is_flag=True, help="Erase it. Without this, only show what would go.")
def erase(session: Session, key: str, confirm: bool) -> Reply[Erasure]:
    """Remove an entity or a claim, and its past, for good."""
    pot = session.pot()
    erasure = pot.erase(key, confirm=confirm)
    if not erasure.ok:
        failure = Failure("destructive_confirmation_required", erasure.detail or "")
        step = Step("Erase it", ("graph", "erase", key, "--confirm"))
        return Reply(erasure, _show, failure=failure, next_steps=[step])
    lingers = (
        erasure.lingers_in and f"no read shows it, but its bytes may stay in {erasure.lingers_in}"
    )
    return Reply(
        erasure,
        _show,
        exit_code=Exit.DONE if erasure.scrubbed or lingers else Exit.PARTIAL,
        warnings=list(filter(None, (erasure.detail, lingers))),
        versions=pot.state().subgraph_versions,
    )


def _show(screen: Screen, erasure: Erasure) -> None:
    for title, keys in (
        ("Entities that go", erasure.entity_keys),
        ("Claims that go", erasure.claim_keys),
        ("Facts that lose a mention of it", erasure.redacted_keys),
        ("Plans that lose a mention of it", erasure.plan_ids),
        ("Facts that stay, and hold its name or some of its text", erasure.same_text_in),
        ("Plans that stay, and hold its name or a word of its text", erasure.same_word_in),
    ):
        if keys:
            screen.line((f"{title}:", "bold"))
        for key in keys:
            screen.line(f"  {key}")
    if erasure.inbox_item_count:
        screen.line(
            ("Inbox items that lose a mention of it: ", "bold"), str(erasure.inbox_item_count)
        )
    screen.line()
    verb = "Erased" if erasure.ok else "Nothing is erased yet. This would erase"
    screen.line((f"{verb} {erasure.version_count:,} stored versions.", "bold"))
