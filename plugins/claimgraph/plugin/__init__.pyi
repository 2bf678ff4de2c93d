# Generated from the module beside it: python -m tests.plugins.host.stubs
from claimgraph._files.yaml_documents import (
    MAX_BYTES as MAX_BYTES,
    YamlDocument as YamlDocument,
    YamlError as YamlError,
    read_document as read_document,
    read_yaml as read_yaml,
)
from claimgraph._jobs.mirror_bases import base_of as base_of
from claimgraph._jobs.mirror_batches import batch_of as batch_of
from claimgraph._jobs.mirror_drift import with_mirror as with_mirror
from claimgraph._runtime.usecase import UseCase as UseCase, use_cases_of as use_cases_of
from claimgraph._wire.payload_schema import (
    Schema as Schema,
    payload_definitions as payload_definitions,
)
from claimgraph._wire.protocol import (
    EXPORT_HEADER as EXPORT_HEADER,
    EXPORT_TYPE as EXPORT_TYPE,
    LISTINGS as LISTINGS,
    MAX_BODY_BYTES as MAX_BODY_BYTES,
    NODE_LINK as NODE_LINK,
    PROBLEM_TYPE as PROBLEM_TYPE,
    ROLE_HEADER as ROLE_HEADER,
    SERVICE_HEADER as SERVICE_HEADER,
    SURFACE_HEADER as SURFACE_HEADER,
    NamedBytes as NamedBytes,
    TokenList as TokenList,
    call_path as call_path,
    is_for_a_service as is_for_a_service,
)
from claimgraph._wire.schemas import (
    DIALECT as DIALECT,
    Definitions as Definitions,
    payload_schema as payload_schema,
    schema_of as schema_of,
    use_cases as use_cases,
)
from claimgraph_kernel.dsl.templates import TEMPLATES as TEMPLATES
from claimgraph_kernel.ontology.default.views import VIEWS as VIEWS
from claimgraph_kernel.plans.bulk import ApplyChunk as ApplyChunk
from claimgraph_kernel.plans.confirm import barred_as_author as barred_as_author
from claimgraph_kernel.plans.headline import (
    in_words as in_words,
    only_holds_value as only_holds_value,
    verb_of as verb_of,
)
from claimgraph_kernel.plans.queue import MOST_CHECKED as MOST_CHECKED
from claimgraph_kernel.state.arguments import (
    check_names as check_names,
    check_request as check_request,
    json_name as json_name,
)
from claimgraph_kernel.usecases.administration.tokens import USER_PREFIX as USER_PREFIX
from claimgraph_kernel.usecases.audit.log import OUTCOMES as OUTCOMES
from claimgraph_kernel.usecases.base.document import (
    BaseNode as BaseNode,
    BaseRelation as BaseRelation,
)
from claimgraph_kernel.usecases.ingest.parts import Part as Part
from claimgraph_kernel.usecases.reads.feed import position_after as position_after
from claimgraph_kernel.usecases.records.record_fields import RECORD_CHOICES as RECORD_CHOICES
from claimgraph_kernel.usecases.reports.quality import REPORTS as REPORTS, SUMMARY as SUMMARY
from claimgraph_kernel.values.phrases import (
    counted as counted,
    name_of as name_of,
    relation_name as relation_name,
)
