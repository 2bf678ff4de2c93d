"""Each result has Potpie's fields, but for those of its daemon, ledger, skills and repo binding."""

import json
import re
from pathlib import Path

import pytest

from tests.payloads import MAR, link, retract

VERSIONS = "expected_subgraph_versions current_subgraph_versions"
DIFF = """diff{entity_upserts edge_upserts edge_deletes invalidations claims_asserted
  claims_retracted claim_keys}"""
COUNTS = "counts{claims entities predicates invalidated} freshness{oldest newest stamped_claims}"
ENTRY = """kind id status occurred_at summary entity_keys source_refs evidence mutation_id
  subgraph"""
ITEM = """item_id inbox_id pot_id status summary details evidence source_refs suspected_subgraphs
  suggested_subgraphs created_by{surface actor} created_at claimed_by claimed_at closed_by closed_at
  linked_plan_id linked_mutation_id rejection_reason"""
READ = """view subgraph backed match_mode read_shape inline_relations inline_relation_count detail
  relations_detail coverage{view status candidate_pool} source_refs as_of
  freshness{as_of latest_observed_at source_refs_count backend}
  quality{status coverage_statuses confidence backend}"""
OWNERS = "read --view=code_topology.ownership_by_path --scope=service:till"
FIELDS = {
    "propose -f retract.json": f"""plan_id status risk auto_applicable expires_at {VERSIONS} {DIFF}
      issues rejected_operations review_required_operations claim_keys detail""",
    "mutate -f retract.json --allow-review-required --approved-by=ana --verify": f"""plan_id status
      risk mutation_id applied_at {VERSIONS} new_subgraph_versions {DIFF} claim_keys audit_ref
      approval{{approved_by approved_at}} history_pointer{{mutation_id}} detail
      verification{{ok status plan_id pot_id claim_keys readback_claim_keys missing_claim_keys
        readback_count quality_status quality_counts quality_delta quality_regressions
        checked_reports warnings unsupported subgraph_versions detail recommended_next_action}}""",
    "mutation-template": "kind template{pot_id idempotency_key created_by operations}",
    "bulk apply -f retract.json --approved-by=ana --verify": f"""status chunks_total
      chunks_attempted chunks_validated chunks_committed operations_total operations_attempted
      operations_validated operations_committed chunk_size dry_run start_chunk manifest issues
      chunks{{index source_payload_index operation_count idempotency_key ok status plan_id
        mutation_id commit{{ok plan_id status risk mutation_id detail claim_keys {DIFF}}}
        proposal{{ok plan_id status risk auto_applicable issues rejected_operations
          review_required_operations claim_keys {DIFF}}}}}
      verification{{pot_id backend_profile backend_ready reader_backed_includes {COUNTS} quality
        match_mode detail}}""",
    "history": f"""filters{{limit}} entry_count detail entries{{{ENTRY} plan_id
      payload{{created_at expires_at committed_at approval validation_issues {VERSIONS} {DIFF}
        accepted_operations{{op op_index risk status subgraph claim_keys}} claim_keys
        review_required_operations rejected_operations final_subgraph_versions}}}}""",
    "history --entity=team:x": f"""entries{{{ENTRY} claim_key truth
      payload{{predicate subject_key object_key valid_at invalid_at observed_at valid_until
        confidence evidence_strength environment fact description source_system source_ref
        properties}}}}""",
    "inbox add --summary=Look": f"action filters items item_count item{{{ITEM}}}",
    "inbox list": f"action filters item_count items{{{ITEM}}}",
    "quality low-confidence": """report status finding_count
      metrics{scanned_claims scanned_entities} filters{report limit confidence_threshold}
      findings{finding_id kind severity summary entity_keys claim_keys predicates source_refs
        evidence suggested_action{type command reason} payload subgraph}""",
    "quality summary": f"""findings metrics{{{COUNTS} backend_quality quality_counts total_findings
      quality_reports{{stale-facts{{status finding_count severity_counts unsupported_count
        metrics}}}}}}""",
    "status": f"""pot{{id name selected_backend}} health_status
      graph_service{{graph_contract_version data_plane_graph_contract_version ontology_version
        supported_commands backed_views validator_ready match_mode}}
      backend{{profile ready detail readiness_command recommended_next_action
        implemented_capabilities {COUNTS}}}
      quality{{status health_status source claim_count quality_counts total_findings reports}}""",
    "catalog --task=debug": """commands admin_commands legacy_commands truth_classes
      mutation_operations review_required_operations deferred_operations source_authorities
      match_mode data_plane_graph_contract_version workbench_graph_contract_version transition
      views{name subgraph view v1_include description backed inputs inline_relations ranking_inputs
        traversal extra next_read}
      entity_types{label key_prefix identity_policy category scope} profile task
      predicates{name category allowed_pairs singleton}
      task_ranking{rank view subgraph score matched_terms reason}""",
    "describe debugging --examples": """contract_kind view subgraph{name purpose when_to_use
      entity_types{label category description identity patchable_properties lifecycle_states
        lifecycle_transitions}
      relation_types{name category description allowed_pairs required_properties singleton}
      views{name purpose required_scope required_any_scope optional_scope supported_filters
        result_shape}
      mutation_policies source_authority_rules truth_classes examples}""",
    f"{OWNERS} --detail=full --relations=full": f"""{READ} items{{entity_key entity_type score
      summary status source_refs truth coverage_status relation_count relation_predicates
      related_keys claim{{claim_key predicate subject_key object_key}} breakdown
      relations{{type predicate direction from to from_key to_key related_key fact source_refs truth
        environment valid_at valid_until observed_at properties claim_key score}}}}""",
    "read --view=recent_changes.timeline": f"""{READ} event_count
      events{{activity_key occurred_at source_refs fact predicate actor_key target_key related_key
        related_name truth evidence_strength source_system score}}
      freshness{{latest_event_at local_worktree_included note}}""",
    "search-entities till --supporting-claims=1": """match_mode entities{key labels name summary
      description score supporting_claims{predicate subject_key object_key claim_key subgraph truth
        fact environment source_refs}}""",
    "neighborhood --entity=service:till --detail=full": """entity_key depth direction predicates
      detail node_count relation_count truncated nodes{key labels properties}
      relations{predicate from to from_key to_key fact source_refs truth environment score claim_key
        source_system}
      edges{predicate from to properties}""",
    "export all.ndjson": "location claims",
}


def paths_in(shape):
    """`a{b c}` has `a`, `a.b` and `a.c`."""
    above = []
    for name, mark in re.findall(r"([\w-]*)([{}]?)", shape):
        if name:
            yield ".".join([*above, name])
        if mark == "{":
            above.append(name)
        elif mark == "}":
            above.pop()


def paths_of(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from paths_of(item, prefix)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield prefix + name
            yield from paths_of(item, f"{prefix}{name}.")


@pytest.fixture(autouse=True)
def _shop(cli):
    owns = "service:till OWNED_BY team:x"
    event = {"op": "append_event", "verb": "deployed", "occurred_at": MAR, "description": "v2"}
    cli.graph("mutate", stdin=[link(owns, confidence=0.2), event | {"targets": ["service:till"]}])
    cli.graph("inbox", "add", "--summary=Look")
    Path("retract.json").write_text(json.dumps(retract(owns)))


@pytest.mark.parametrize("line", FIELDS)
def test_no_field_is_missing(cli, line):
    assert set(paths_in(FIELDS[line])) - set(paths_of(cli.graph(*line.split()))) == set()


def test_the_backend_is_the_stores_scheme(cli):
    assert cli.graph(*OWNERS.split())["quality"]["backend"] == "sqlite"
    in_memory = cli("--json", "graph", *OWNERS.split(), "--store=memory://").json["result"]
    assert in_memory["freshness"]["backend"] == "memory"
    flags = ("-f", "retract.json", "--approved-by=ana", "--verify", "--manifest=run.json")
    checked = cli.graph("bulk", "apply", *flags)["verification"]
    assert checked["backend_profile"] == "sqlite"
    assert json.loads(Path("run.json").read_text())["verification"] == checked


def test_the_commands_that_results_name_exist(cli):
    catalog = cli.graph("catalog")
    assert set(catalog["admin_commands"]) < set(catalog["commands"])
    assert cli(*cli.graph("status")["backend"]["readiness_command"].split()[1:]).code == 0
