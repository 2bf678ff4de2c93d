"""`claimgraph mcp`. Its `--help` works without the extra `mcp`."""

import json
import logging
import signal
from pathlib import Path
from typing import Any

import click

from claimgraph import Connection, Principal, Role, needs_extra, urls
from claimgraph_mcp import setup
from claimgraph_mcp.agent_session import SURFACE, AgentSession

LOCAL_AGENT = Principal("agent", Role.WRITER, SURFACE)


@click.command
@click.option(
    "--pot",
    envvar="CLAIMGRAPH_POT",
    help="The pot's id or name. Default: CLAIMGRAPH_POT, the bound pot, the active pot.",
)
@click.option(
    "--setup",
    "client",
    type=click.Choice(list(setup.CLIENTS)),
    help="Do not serve: print the line that connects this client to this store and pot.",
)
@click.option(
    "--credentials",
    metavar="FILE",
    help="Connect as this file says. --setup writes one where there is a password or a token.",
)
@click.option(
    "--checkout",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="Follow the binding of the checkout around this folder. Default: the working directory.",
)
@click.pass_obj
def mcp(
    session: Any, /, pot: str | None, client: str | None, credentials: str | None, checkout: Path
) -> None:
    """Serve one pot to a coding agent, over MCP on standard input and output."""
    with needs_extra("mcp"):
        import anyio

        from claimgraph_mcp.stdio import serve_stdio

    session.pot_ref, session.folder = pot, checkout
    if credentials is not None:
        session.use_credentials(credentials)
    if client:
        _print_setup(session, setup.CLIENTS[client])
        return
    logging.basicConfig(level=logging.DEBUG if session.verbose else logging.WARNING)
    # The SDK reads its input in a thread that no cancellation reaches, so Ctrl-C would wait for
    # the next line. To end at once is safe, as each write is all or nothing.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(serve_stdio, _agent_session(session))


def _print_setup(session: Any, client: setup.Client) -> None:
    """Only the set-up line goes to standard output, so that it can be piped."""
    command = setup.launch_command(session)
    line = client.line(command)
    if session.json:
        click.echo(json.dumps({"line": line, "command": command[0], "args": command[1:]}))
    else:
        click.echo(client.advice, err=True)
        click.echo(line)


def _agent_session(session: Any) -> AgentSession:
    """The pot is chosen once, so that a later `pot use` or rename never moves the agent."""
    connection: Connection = session.connection
    pot_id = session.pot().id
    if session.uses_server:
        connection = connection.limited_to(Role.WRITER, SURFACE)
    else:
        connection = connection.acting_as(LOCAL_AGENT)
    return AgentSession(
        pot=session.asked_from_here(connection.pot(pot_id)),
        name=connection.principal.name,
        location=urls.redacted(str(connection.url)),
        review_place=session.review_place,
        on_server=session.uses_server,
    )
