"""The ontology that every pot starts with. Importing it checks it."""

from claimgraph_kernel.ontology.default.entity_types import ENTITY_TYPES
from claimgraph_kernel.ontology.default.predicates import PREDICATES
from claimgraph_kernel.ontology.default.record_types import RECORD_SCHEMAS, RECORD_TYPES
from claimgraph_kernel.ontology.default.subgraphs import SUBGRAPHS
from claimgraph_kernel.ontology.default.views import VIEWS
from claimgraph_kernel.ontology.model import Ontology

DEFAULT_ONTOLOGY = Ontology(
    "2026-06-graph",
    ENTITY_TYPES,
    PREDICATES,
    SUBGRAPHS,
    RECORD_TYPES,
    RECORD_SCHEMAS,
    tuple(VIEWS.values()),
)
