"""The pot that an agent works in, its identity, and where its plans are reviewed."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import frozen

from claimgraph import Pot
from claimgraph.plugin import UseCase, check_request

SURFACE = "mcp"


@frozen(kw_only=True)
class AgentSession:
    pot: Pot
    """Opened with no more than the role of a writer."""
    name: str
    location: str
    """The URL of the store or the server, with no secret in it."""
    review_place: Callable[[str], str]
    """Maps a plan's id to its page on a server, or to the command that opens the console."""
    on_server: bool
    client: str | None = None
    """The name that the MCP client gave for itself."""

    def perform(self, method: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
        case = UseCase.of(method)
        return self.pot.perform(case, check_request(case.request, arguments))

    def describe(self) -> str:
        """A sentence for the instructions, so that a wrong store is noticed before any write."""
        kind = "on the server" if self.on_server else "in the store"
        return f"You read and write the pot {self.pot.id!r} {kind} {self.location}, as {self.name}."

    def how_to_get_approval(self, plan_id: str) -> str:
        """What to tell the agent. It includes no approving command, which the agent could run."""
        place = self.review_place(plan_id)
        if self.on_server:
            ask = f"a reviewer other than {self.name} to approve it at {place}"
        else:
            ask = f"the user to approve it in `{place}`"
        return (
            f"Nothing is written yet. Ask {ask} and wait. Never approve it yourself. "
            "When they have, call commit with this plan_id."
        )
