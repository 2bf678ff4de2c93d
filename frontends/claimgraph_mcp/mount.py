"""MCP as streamable HTTP at `/mcp`. Each request stands alone, so any worker may answer it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import orjson
from attrs import frozen
from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from claimgraph import ClaimgraphError, Role, Server, StoreError, UsageError, urls
from claimgraph.checkout.scopes import Standpoint
from claimgraph.plugin import MAX_BODY_BYTES
from claimgraph_mcp.agent_session import SURFACE, AgentSession
from claimgraph_mcp.compact import Fields
from claimgraph_mcp.server import Context, Work, mcp_server


@asynccontextmanager
async def routes(server: Server) -> AsyncIterator[list[Route]]:
    async def dispatch(context: Context, work: Work, writes: bool) -> Fields:
        assert context.request is not None
        # Authenticate again: the token may have been revoked while the body was uploading.
        agent = await _agent_session(server, context.request)
        job = partial(work, agent)
        return await (server.write(agent.pot.id, job) if writes else server.read(job))

    # Any Host is allowed. A request with an Origin comes from a web page, and is refused.
    security = TransportSecuritySettings(validate_host=False)
    manager = StreamableHTTPSessionManager(
        mcp_server(dispatch),
        stateless=True,
        json_response=True,
        security_settings=security,
        max_request_body_size=MAX_BODY_BYTES,
    )
    async with manager.run():
        yield [Route("/mcp", _Gate(server, manager), methods=["POST"])]


@frozen
class _Gate:
    """An ASGI app that checks the token and the pot before it reads any of the body."""

    _server: Server
    _manager: StreamableHTTPSessionManager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        http = Request(scope)
        try:
            await _agent_session(self._server, http)
        except ClaimgraphError as error:
            refusal = await _refusal(http, error)
            await refusal(scope, receive, send)
        else:
            await self._manager.handle_request(scope, receive, send)


async def _refusal(http: Request, error: ClaimgraphError) -> Response:
    """The server's own reply, as a JSON-RPC error too: a client shows the cause of no other."""
    reply = await http.app.exception_handlers[ClaimgraphError](http, error)
    problem = orjson.loads(reply.body)
    code = types.INTERNAL_ERROR if isinstance(error, StoreError) else types.INVALID_REQUEST
    fault = {"code": code, "message": problem["detail"], "data": {"code": error.code}}
    headers = {k: v for k, v in reply.headers.items() if not k.startswith("content-")}
    body = problem | {"jsonrpc": "2.0", "id": None, "error": fault}
    return JSONResponse(body, reply.status_code, headers)


async def _agent_session(server: Server, http: Request) -> AgentSession:
    connection = (await server.authenticate(http.scope)).limited_to(Role.WRITER, SURFACE)
    holder = connection.principal
    if [name for name, _ in http.query_params.multi_items()] not in ([], ["pot"]):
        raise UsageError("/mcp takes one parameter, pot, as in /mcp?pot=shop")
    ref = http.query_params.get("pot", holder.pot or server.pot_id)
    pot = await server.read(partial(connection.pot, ref))
    pot.standpoint = Standpoint()  # in no checkout, but `repo:*` is still understood
    url = str(http.base_url).rstrip("/")
    return AgentSession(
        pot=pot,
        name=holder.name,
        location=url,
        review_place=partial(urls.plan_page, url, pot.id),
        on_server=True,
    )
