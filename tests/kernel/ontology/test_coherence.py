import pytest
from attrs import evolve

from claimgraph import DEFAULT_ONTOLOGY, OntologyError
from claimgraph_kernel.ontology.declarations import Hop


def parts(section, name):
    declared = getattr(DEFAULT_ONTOLOGY, section)
    [one] = [p for p in declared if name == (p.label if section == "entity_types" else p.name)]
    return declared, one


def changed(section, which, **changes):
    declared, one = parts(section, which)
    return {section: tuple(evolve(p, **changes) if p is one else p for p in declared)}


def twice(section, name):
    declared, one = parts(section, name)
    return {section: (*declared, one)}


def dropped(section, name):
    declared, one = parts(section, name)
    return {section: tuple(part for part in declared if part is not one)}


def team(**changes):
    return changed("entity_types", "Team", **changes)


def uses(**changes):
    return changed("predicates", "USES", **changes)


def fix(**changes):
    return changed("record_types", "fix", **changes)


VIEW = "admin.inspection_slice"
BROKEN = [
    (twice("entity_types", "Team"), "entity_types.Team", "'Team' is taken"),
    (twice("predicates", "USES"), "predicates.USES", "'USES' is taken"),
    (twice("subgraphs", "admin"), "subgraphs.admin", "'admin' is taken"),
    (twice("record_types", "fix"), "record_types.fix", "'fix' is taken"),
    (twice("views", VIEW), f"views.{VIEW}", "is taken"),
    (team(aliases=("FILE",)), "entity_types.Team", "taken by entity_types.CodeAsset"),
    (team(key_prefix="repo"), "entity_types.Team.key_prefix", "taken by entity_types.Repository"),
    (team(label="team"), "entity_types.team", "form"),
    (team(key_prefix="Team"), "entity_types.Team.key_prefix", "form"),
    (team(key_prefix="claim"), "entity_types.Team.key_prefix", "reserved"),
    (team(identity="guess"), "entity_types.Team.identity", "'guess'"),
    (team(subgraph="memory"), "entity_types.Team.subgraph", "'memory'"),
    (team(lifecycle={"new": ("old",)}), "entity_types.Team.lifecycle.new", "'old'"),
    (team(lifecycle={"unknown": ()}), "entity_types.Team.lifecycle.unknown", "cannot name"),
    (team(patchable=("lifecycle_state",)), "entity_types.Team.patchable", "'lifecycle_state'"),
    (team(patchable=("merged_into",)), "entity_types.Team.patchable", "'merged_into'"),
    (team(required_properties=("merged_into",)), "entity_types.Team.required_properties", "merge"),
    (
        team(required_properties=("lifecycle_state",)),
        "entity_types.Team.required_properties",
        "no lifecycle",
    ),
    (team(freshness_ttl_hours=0), "entity_types.Team.freshness_ttl_hours", "from 1"),
    (dropped("entity_types", "QualityIssue"), "lowering", "'QualityIssue'"),
    (dropped("predicates", "PERFORMED"), "lowering", "'PERFORMED'"),
    (uses(name="USES IT"), "predicates.USES IT", "form"),
    (uses(pairs=()), "predicates.USES.pairs", "no pair"),
    (uses(pairs=(("Service", "Teem"),)), "predicates.USES.pairs", "did you mean 'Team'"),
    (uses(pairs=(("Service", "FILE"),)), "predicates.USES.pairs", "'FILE'"),
    (uses(subgraph="memory"), "predicates.USES.subgraph", "'memory'"),
    (changed("predicates", "AFFECTS", singleton=True), "predicates.AFFECTS.singleton", "records"),
    (changed("subgraphs", "admin", name="Admin"), "subgraphs.Admin", "form"),
    (changed("subgraphs", "admin", entity_types=("X",)), "subgraphs.admin.entity_types", "'X'"),
    (changed("subgraphs", "admin", predicates=("X",)), "subgraphs.admin.predicates", "'X'"),
    (fix(anchor="Patch"), "record_types.fix", "entity type 'Patch'"),
    (fix(predicate="FIXED"), "record_types.fix", "predicate 'FIXED'"),
    (fix(also_writes=("FIXED",)), "record_types.fix", "predicate 'FIXED'"),
    (fix(predicate="USES"), "record_types.fix", "Fix cannot be the subject of USES"),
    (fix(schema="patch"), "record_types.fix", "payload schema 'patch'"),
    (fix(include="nowhere"), "record_types.fix", "include 'nowhere'"),
    (fix(include="timeline"), "record_types.fix", "structural"),
    (changed("record_schemas", "fix", required=("x",)), "record_schemas.fix", "'x'"),
    (changed("record_schemas", "fix", default_to_summary=("x",)), "record_schemas.fix", "'x'"),
    (changed("views", VIEW, name="slice"), "views.slice", "form"),
    (changed("views", VIEW, name="memory.slice"), "views.memory.slice", "subgraph 'memory'"),
    (changed("views", VIEW, hops=(Hop("X", "in"),)), f"views.{VIEW}", "predicate 'X'"),
    (changed("views", VIEW, item_type="Doc"), f"views.{VIEW}", "entity type 'Doc'"),
    (changed("views", VIEW, requires_any_of=("moon",)), f"views.{VIEW}", "filter 'moon'"),
]


@pytest.mark.parametrize(
    ("sections", "path", "cause"), BROKEN, ids=[f"{p} {c}" for _, p, c in BROKEN]
)
def test_a_broken_declaration_is_refused_and_named(sections, path, cause):
    with pytest.raises(OntologyError) as raised:
        evolve(DEFAULT_ONTOLOGY, **sections)
    assert any(fault.path == path and cause in fault.message for fault in raised.value.faults)
    assert path in str(raised.value)


def test_every_fault_is_told_at_once():
    with pytest.raises(OntologyError) as raised:
        evolve(DEFAULT_ONTOLOGY, **team(subgraph="a"), **uses(subgraph="b"))
    paths = [fault.path for fault in raised.value.faults]
    assert paths == ["entity_types.Team.subgraph", "predicates.USES.subgraph"]
