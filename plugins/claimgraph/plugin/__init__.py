"""What plugins and frontends are built from.

The modules here hold the hooks, the registry and the store protocol. The names below are the
use cases with their schemas and choices, the HTTP protocol, and helpers for sources and mirrors.
"""

from claimgraph._runtime.exports import lazy_exports

_HOMES = {
    "claimgraph._files.yaml_documents": "MAX_BYTES YamlDocument YamlError read_document read_yaml",
    "claimgraph._jobs.mirror_bases": "base_of",
    "claimgraph._jobs.mirror_batches": "batch_of",
    "claimgraph._jobs.mirror_drift": "with_mirror",
    "claimgraph._runtime.usecase": "UseCase use_cases_of",
    "claimgraph_kernel.state.arguments": "check_names check_request json_name",
    "claimgraph._wire.payload_schema": "Schema payload_definitions",
    "claimgraph._wire.protocol": (
        "EXPORT_HEADER EXPORT_TYPE MAX_BODY_BYTES NODE_LINK NamedBytes PROBLEM_TYPE "
        "ROLE_HEADER SERVICE_HEADER SURFACE_HEADER LISTINGS TokenList call_path is_for_a_service"
    ),
    "claimgraph._wire.schemas": "DIALECT Definitions payload_schema schema_of use_cases",
    "claimgraph_kernel.dsl.templates": "TEMPLATES",
    "claimgraph_kernel.ontology.default.views": "VIEWS",
    "claimgraph_kernel.plans.headline": "in_words only_holds_value verb_of",
    "claimgraph_kernel.plans.queue": "MOST_CHECKED",
    "claimgraph_kernel.plans.confirm": "barred_as_author",
    "claimgraph_kernel.usecases.administration.tokens": "USER_PREFIX",
    "claimgraph_kernel.usecases.audit.log": "OUTCOMES",
    "claimgraph_kernel.usecases.reads.feed": "position_after",
    "claimgraph_kernel.usecases.records.record_fields": "RECORD_CHOICES",
    "claimgraph_kernel.usecases.reports.quality": "REPORTS SUMMARY",
    "claimgraph_kernel.usecases.base.document": "BaseNode BaseRelation",
    "claimgraph_kernel.usecases.ingest.parts": "Part",
    "claimgraph_kernel.values.phrases": "counted name_of relation_name",
    "claimgraph_kernel.plans.bulk": "ApplyChunk",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _HOMES)
