"""Which writes make a store that is not there yet. Its place may have been mistyped."""

from claimgraph_kernel.plans.plan import by_status
from claimgraph_kernel.plans.states import Status
from claimgraph_kernel.state.transaction import HEAD, Head
from claimgraph_kernel.storage.changes import Changes
from claimgraph_kernel.values.codec import decode

_OPEN = tuple(f"{by_status(status)} " for status in Status if status.is_open)


def is_worth_a_store(changes: Changes) -> bool:
    """Whether the first changes to a pot leave more than the record of a refusal.

    A write that was refused in part, or for want of an approval, leaves a commit or an open plan.
    """
    if not (head := changes.records.get(HEAD)):
        return False
    if not any(key.startswith("attempt ") for key in changes.records):
        return True
    added = (entry for entry, is_added in changes.index.items() if is_added)
    return decode(head, Head).sequence > 0 or any(entry.startswith(_OPEN) for entry in added)
