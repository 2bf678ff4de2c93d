# Generated from the module beside it: python -m tests.plugins.host.stubs
from claimgraph._jobs.backups import Backup as Backup
from claimgraph._jobs.base_loading import BaseReport as BaseReport
from claimgraph._jobs.bulk_report import (
    BulkIssue as BulkIssue,
    BulkResult as BulkResult,
    BulkVerification as BulkVerification,
    ChunkCommit as ChunkCommit,
    ChunkProposal as ChunkProposal,
    ChunkResult as ChunkResult,
    ChunkResults as ChunkResults,
)
from claimgraph._jobs.embedding import Embedding as Embedding
from claimgraph._jobs.ingest_report import (
    IngestPlan as IngestPlan,
    IngestReport as IngestReport,
    NoteGroup as NoteGroup,
)
from claimgraph._jobs.mirror_status import (
    MirrorDifference as MirrorDifference,
    MirrorStatus as MirrorStatus,
)
from claimgraph._jobs.mirror_sync import MirrorSynced as MirrorSynced
from claimgraph.base_files import BaseNote as BaseNote
from claimgraph.citations.check import (
    CheckedCitation as CheckedCitation,
    CheckReport as CheckReport,
)
from claimgraph.connection import PotInfo as PotInfo
from claimgraph.plugin.registry import Plugin as Plugin
from claimgraph_kernel.apply.risk import RiskReason as RiskReason
from claimgraph_kernel.dsl.fields import Author as Author
from claimgraph_kernel.dsl.gate import Downgrade as Downgrade
from claimgraph_kernel.ontology.coherence import Fault as Fault
from claimgraph_kernel.ontology.declarations import (
    EntityType as EntityType,
    Predicate as Predicate,
    Subgraph as Subgraph,
)
from claimgraph_kernel.plans.bulk import (
    ChunkOutcome as ChunkOutcome,
    ChunkOutcomes as ChunkOutcomes,
    Progress as Progress,
)
from claimgraph_kernel.plans.confirm import Confirmed as Confirmed
from claimgraph_kernel.plans.headline import Headline as Headline, Verb as Verb
from claimgraph_kernel.plans.lookup import PlanList as PlanList, PlanSummary as PlanSummary
from claimgraph_kernel.plans.plan import (
    Abandonment as Abandonment,
    Approval as Approval,
    CloseFact as CloseFact,
    Counts as Counts,
    PlannedOperation as PlannedOperation,
)
from claimgraph_kernel.plans.queue import Queue as Queue, QueuedPlan as QueuedPlan
from claimgraph_kernel.plans.results import (
    Diff as Diff,
    LaterChange as LaterChange,
    Proposal as Proposal,
    Receipt as Receipt,
    RejectedOperation as RejectedOperation,
)
from claimgraph_kernel.plans.states import Status as Status
from claimgraph_kernel.plans.verification import (
    Regression as Regression,
    Verification as Verification,
)
from claimgraph_kernel.quality.dismissals import Dismissal as Dismissal
from claimgraph_kernel.quality.results import Finding as Finding, SuggestedAction as SuggestedAction
from claimgraph_kernel.state.context import ReviewPolicy as ReviewPolicy, Role as Role
from claimgraph_kernel.usecases.administration.assignments import (
    Assignment as Assignment,
    Assignments as Assignments,
)
from claimgraph_kernel.usecases.administration.ontology import (
    Difference as Difference,
    OntologyChange as OntologyChange,
    PotOntology as PotOntology,
)
from claimgraph_kernel.usecases.administration.policy import PolicySet as PolicySet
from claimgraph_kernel.usecases.administration.pots import PotState as PotState
from claimgraph_kernel.usecases.administration.pruning import Pruned as Pruned
from claimgraph_kernel.usecases.administration.tokens import NewToken as NewToken, Token as Token
from claimgraph_kernel.usecases.administration.violations import Violation as Violation
from claimgraph_kernel.usecases.audit.log import AuditEvent as AuditEvent, AuditLog as AuditLog
from claimgraph_kernel.usecases.audit.results import (
    Audit as Audit,
    AuditProblem as AuditProblem,
    Exported as Exported,
    Imported as Imported,
    Unmapped as Unmapped,
)
from claimgraph_kernel.usecases.base.diff import BaseDiff as BaseDiff
from claimgraph_kernel.usecases.base.load import BaseLoaded as BaseLoaded, Reassigned as Reassigned
from claimgraph_kernel.usecases.citations.listing import Citing as Citing
from claimgraph_kernel.usecases.citations.updating import CitationsUpdated as CitationsUpdated
from claimgraph_kernel.usecases.commands.gateway import (
    CommandIssue as CommandIssue,
    CommandResult as CommandResult,
)
from claimgraph_kernel.usecases.context.markdown import context_markdown as context_markdown
from claimgraph_kernel.usecases.context.results import (
    ContextItem as ContextItem,
    ContextResult as ContextResult,
)
from claimgraph_kernel.usecases.erasure.erase import Erasure as Erasure
from claimgraph_kernel.usecases.guides.listings import (
    Catalog as Catalog,
    Description as Description,
    OperationPolicy as OperationPolicy,
    PredicateListing as PredicateListing,
    RankedView as RankedView,
    RecordListing as RecordListing,
    SubgraphListing as SubgraphListing,
    TypeListing as TypeListing,
    ViewListing as ViewListing,
)
from claimgraph_kernel.usecases.guides.templates import Template as Template
from claimgraph_kernel.usecases.inbox.actions import Inbox as Inbox, InboxItem as InboxItem
from claimgraph_kernel.usecases.inbox.items import Creator as Creator, InboxStatus as InboxStatus
from claimgraph_kernel.usecases.ingest.classify import Remark as Remark
from claimgraph_kernel.usecases.ingest.origins import (
    HeldClaim as HeldClaim,
    HeldPage as HeldPage,
    Identified as Identified,
    Origin as Origin,
)
from claimgraph_kernel.usecases.ingest.steps import (
    Added as Added,
    Proposed as Proposed,
    Waiting as Waiting,
    Withdrawn as Withdrawn,
)
from claimgraph_kernel.usecases.reads.answers import ContextLine as ContextLine
from claimgraph_kernel.usecases.reads.assessment import (
    Assessment as Assessment,
    Concern as Concern,
    Coverage as Coverage,
    Freshness as Freshness,
)
from claimgraph_kernel.usecases.reads.entity_facts import (
    EntityFacts as EntityFacts,
    FactGroup as FactGroup,
    ListedFact as ListedFact,
)
from claimgraph_kernel.usecases.reads.feed import (
    Feed as Feed,
    FeedEffect as FeedEffect,
    FeedEntry as FeedEntry,
    Position as Position,
)
from claimgraph_kernel.usecases.reads.history import History as History
from claimgraph_kernel.usecases.reads.history_entries import (
    AcceptedOperation as AcceptedOperation,
    ClaimPayload as ClaimPayload,
    HistoryEntry as HistoryEntry,
    PlanPayload as PlanPayload,
    UnplannedPayload as UnplannedPayload,
)
from claimgraph_kernel.usecases.reads.items import (
    ContextEntity as ContextEntity,
    Event as Event,
    InlineRelation as InlineRelation,
    Item as Item,
)
from claimgraph_kernel.usecases.reads.neighborhood import Edge as Edge, Neighborhood as Neighborhood
from claimgraph_kernel.usecases.reads.read import (
    Unsupported as Unsupported,
    ViewResult as ViewResult,
)
from claimgraph_kernel.usecases.reads.relations import (
    ClaimBrief as ClaimBrief,
    Node as Node,
    Relation as Relation,
)
from claimgraph_kernel.usecases.reads.search import Hit as Hit, SearchResult as SearchResult
from claimgraph_kernel.usecases.reads.sources import Sources as Sources
from claimgraph_kernel.usecases.reads.tree import Tree as Tree, TreeNode as TreeNode
from claimgraph_kernel.usecases.reads.why import (
    ClaimAccount as ClaimAccount,
    Statement as Statement,
    Why as Why,
)
from claimgraph_kernel.usecases.records.record import Recorded as Recorded
from claimgraph_kernel.usecases.reports.results import (
    Covered as Covered,
    FreshnessCounts as FreshnessCounts,
    GraphCounts as GraphCounts,
    PotQuality as PotQuality,
    QualityFilters as QualityFilters,
    QualityMetrics as QualityMetrics,
    QualityReport as QualityReport,
    ReportTotals as ReportTotals,
)
from claimgraph_kernel.usecases.reports.status import (
    GraphStatus as GraphStatus,
    StatusOfBackend as StatusOfBackend,
    StatusOfPot as StatusOfPot,
    StatusOfQuality as StatusOfQuality,
    StatusOfService as StatusOfService,
)
from claimgraph_kernel.usecases.unconfirmed import (
    Unconfirmed as Unconfirmed,
    UnconfirmedItem as UnconfirmedItem,
)
from claimgraph_kernel.values.citations import (
    Citation as Citation,
    Cited as Cited,
    Location as Location,
    Pin as Pin,
    Repin as Repin,
)
from claimgraph_kernel.values.effects import Change as Change, Effect as Effect
from claimgraph_kernel.values.instants import AT_COMMIT as AT_COMMIT
from claimgraph_kernel.values.issues import Code as Code, Issue as Issue
from claimgraph_kernel.values.records import (
    Claim as Claim,
    Ending as Ending,
    Entity as Entity,
    Evidence as Evidence,
    InBase as InBase,
)
from claimgraph_kernel.values.vocabulary import Risk as Risk
