"""What an export or an import holds, in words."""

from claimgraph.plugin import counted
from claimgraph.results import Exported, Imported


def contents(result: Exported | Imported) -> str:
    entities = counted(result.entities, "entity", "entities")
    entries = counted(result.journal_entries, "journal entry", "journal entries")
    return f"{counted(result.claims, 'claim')}, {entities} and {entries}"
