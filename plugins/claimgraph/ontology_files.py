"""Ontology documents as YAML and JSON files."""

from typing import Any

from claimgraph.documents import Source, name_of, read_payload
from claimgraph.yaml_documents import read_yaml
from claimgraph_kernel.errors import OntologyError, UsageError
from claimgraph_kernel.ontology.coherence import IncoherentError
from claimgraph_kernel.ontology.default import DEFAULT_ONTOLOGY
from claimgraph_kernel.ontology.extension import canonical, extended


def read_ontology(source: Source) -> Any:
    """The document in a file, once it is known to be coherent. Errors name the line or path."""
    name, parsed = name_of(source), None
    if name.lower().endswith(".json"):
        document = read_payload(source)
    else:
        documents = iter(read_yaml(source))
        parsed = next(documents, None)
        if second := next(documents, None):
            raise UsageError(f"{name}, line {second.line_of('')}: a second document starts here")
        document = parsed.value if parsed else None
    if document is None:
        raise UsageError(f"{name} declares nothing; `{{}}` stands for the default ontology alone")
    try:
        extended(DEFAULT_ONTOLOGY, canonical(document))
    except IncoherentError as error:
        placed = sorted(
            (parsed.line_of(fault.path) if parsed else 0, str(fault)) for fault in error.faults
        )
        told = (f"line {line}: {fault}" if line else fault for line, fault in placed)
        raise OntologyError(f"{name}, " + "; ".join(told)) from None
    return document
