"""`claimgraph store`. It can show its help without the extra."""

import json
import os
from typing import Any

import click
from attrs import asdict

from claimgraph import UsageError, needs_extra
from claimgraph.connection import STORE_VARIABLE
from claimgraph.plugin import counted
from claimgraph_postgres import SCHEMES


@click.group
def store() -> None:
    """Manage a PostgreSQL store."""


@store.command
@click.pass_obj
def distribute(session: Any, /) -> None:
    """Spread the store's pots over a Citus cluster.

    Give the coordinator's URL as the store, which may be empty or full. Reads and writes wait
    while the rows are copied. It happens whole or not at all, and is safe to run again.
    """
    session.refuse_agent("distribute a store")
    # The session's connection is not used, as a store that is distributed in part does not open.
    url = session.store_url or os.environ.get(STORE_VARIABLE, "")
    if session.uses_server or url.partition("://")[0] not in SCHEMES:
        raise UsageError(
            "only a PostgreSQL store can be distributed, and not through a server; "
            "give the Citus coordinator as --store postgresql://USER@HOST/DATABASE"
        )
    with needs_extra("postgres"):
        from claimgraph_postgres import schema
        from claimgraph_postgres.server import Server

    done = schema.distribute(server := Server(url))
    if session.json:
        click.echo(json.dumps({"ok": True, **asdict(done)}))
        return
    click.echo(f"Distributed {server}" if done.changed else f"{server} is already distributed")
    for node, shards in done.shards.items():
        click.echo(f"  {node}  {counted(shards, 'shard')}")
