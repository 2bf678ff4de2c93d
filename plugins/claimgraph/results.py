"""Every type that a method of `Pot` or `Connection` returns, and every type inside one."""

from claimgraph._runtime.exports import lazy_exports

_HOMES = {
    "claimgraph._jobs.backups": "Backup",
    "claimgraph._jobs.base_loading": "BaseReport",
    "claimgraph._jobs.bulk_report": (
        "BulkIssue BulkResult BulkVerification ChunkCommit ChunkProposal ChunkResult ChunkResults"
    ),
    "claimgraph._jobs.embedding": "Embedding",
    "claimgraph._jobs.ingest_report": "IngestPlan IngestReport NoteGroup",
    "claimgraph._jobs.mirror_status": "MirrorDifference MirrorStatus",
    "claimgraph._jobs.mirror_sync": "MirrorSynced",
    "claimgraph.base_files": "BaseNote",
    "claimgraph.citations.check": "CheckedCitation CheckReport",
    "claimgraph.connection": "PotInfo",
    "claimgraph.plugin.registry": "Plugin",
    "claimgraph_kernel.apply.risk": "RiskReason",
    "claimgraph_kernel.dsl.fields": "Author",
    "claimgraph_kernel.dsl.gate": "Downgrade",
    "claimgraph_kernel.ontology.coherence": "Fault",
    "claimgraph_kernel.ontology.declarations": "EntityType Predicate Subgraph",
    "claimgraph_kernel.plans.bulk": "ChunkOutcome ChunkOutcomes Progress",
    "claimgraph_kernel.plans.headline": "Headline Verb",
    "claimgraph_kernel.plans.queue": "Queue QueuedPlan",
    "claimgraph_kernel.usecases.unconfirmed": "Unconfirmed UnconfirmedItem",
    "claimgraph_kernel.plans.confirm": "Confirmed",
    "claimgraph_kernel.plans.lookup": "PlanList PlanSummary",
    "claimgraph_kernel.plans.plan": "Abandonment Approval CloseFact Counts PlannedOperation",
    "claimgraph_kernel.plans.results": "LaterChange Diff Proposal Receipt RejectedOperation",
    "claimgraph_kernel.plans.states": "Status",
    "claimgraph_kernel.plans.verification": "Regression Verification",
    "claimgraph_kernel.quality.dismissals": "Dismissal",
    "claimgraph_kernel.quality.results": "Finding SuggestedAction",
    "claimgraph_kernel.usecases.reports.results": (
        "Covered FreshnessCounts GraphCounts PotQuality QualityFilters QualityMetrics "
        "QualityReport ReportTotals"
    ),
    "claimgraph_kernel.state.context": "ReviewPolicy Role",
    "claimgraph_kernel.usecases.administration.assignments": "Assignment Assignments",
    "claimgraph_kernel.usecases.administration.ontology": "Difference OntologyChange PotOntology",
    "claimgraph_kernel.usecases.administration.policy": "PolicySet",
    "claimgraph_kernel.usecases.administration.pots": "PotState",
    "claimgraph_kernel.usecases.administration.pruning": "Pruned",
    "claimgraph_kernel.usecases.administration.tokens": "NewToken Token",
    "claimgraph_kernel.usecases.administration.violations": "Violation",
    "claimgraph_kernel.usecases.audit.log": "AuditEvent AuditLog",
    "claimgraph_kernel.usecases.audit.results": "Audit AuditProblem Exported Imported Unmapped",
    "claimgraph_kernel.usecases.base.diff": "BaseDiff",
    "claimgraph_kernel.usecases.base.load": "BaseLoaded Reassigned",
    "claimgraph_kernel.usecases.citations.listing": "Citing",
    "claimgraph_kernel.usecases.citations.updating": "CitationsUpdated",
    "claimgraph_kernel.usecases.commands.gateway": "CommandIssue CommandResult",
    "claimgraph_kernel.usecases.context.markdown": "context_markdown",
    "claimgraph_kernel.usecases.context.results": "ContextItem ContextResult",
    "claimgraph_kernel.usecases.erasure.erase": "Erasure",
    "claimgraph_kernel.usecases.guides.listings": (
        "Catalog Description OperationPolicy PredicateListing RankedView RecordListing "
        "SubgraphListing TypeListing ViewListing"
    ),
    "claimgraph_kernel.usecases.guides.templates": "Template",
    "claimgraph_kernel.usecases.inbox.actions": "Inbox InboxItem",
    "claimgraph_kernel.usecases.inbox.items": "Creator InboxStatus",
    "claimgraph_kernel.usecases.ingest.classify": "Remark",
    "claimgraph_kernel.usecases.ingest.origins": "HeldClaim HeldPage Identified Origin",
    "claimgraph_kernel.usecases.ingest.steps": "Added Proposed Waiting Withdrawn",
    "claimgraph_kernel.usecases.reads.answers": "ContextLine",
    "claimgraph_kernel.usecases.reads.assessment": "Assessment Concern Coverage Freshness",
    "claimgraph_kernel.usecases.reads.entity_facts": "EntityFacts FactGroup ListedFact",
    "claimgraph_kernel.usecases.reads.feed": "Feed FeedEffect FeedEntry Position",
    "claimgraph_kernel.usecases.reads.history": "History",
    "claimgraph_kernel.usecases.reads.history_entries": (
        "AcceptedOperation ClaimPayload HistoryEntry PlanPayload UnplannedPayload"
    ),
    "claimgraph_kernel.usecases.reads.items": "ContextEntity Event InlineRelation Item",
    "claimgraph_kernel.usecases.reads.neighborhood": "Edge Neighborhood",
    "claimgraph_kernel.usecases.reads.read": "Unsupported ViewResult",
    "claimgraph_kernel.usecases.reads.relations": "ClaimBrief Node Relation",
    "claimgraph_kernel.usecases.reads.search": "Hit SearchResult",
    "claimgraph_kernel.usecases.reads.sources": "Sources",
    "claimgraph_kernel.usecases.reads.tree": "Tree TreeNode",
    "claimgraph_kernel.usecases.reads.why": "ClaimAccount Statement Why",
    "claimgraph_kernel.usecases.records.record": "Recorded",
    "claimgraph_kernel.usecases.reports.status": (
        "GraphStatus StatusOfBackend StatusOfPot StatusOfQuality StatusOfService"
    ),
    "claimgraph_kernel.values.citations": "Citation Cited Location Pin Repin",
    "claimgraph_kernel.values.effects": "Change Effect",
    "claimgraph_kernel.values.instants": "AT_COMMIT",
    "claimgraph_kernel.values.issues": "Code Issue",
    "claimgraph_kernel.values.records": "Claim Ending Entity Evidence InBase",
    "claimgraph_kernel.values.vocabulary": "Risk",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _HOMES)
