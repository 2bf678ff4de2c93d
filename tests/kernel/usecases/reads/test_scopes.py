"""Which entities a scope selects, and how closely each fits it."""

import pytest

from claimgraph import UsageError
from tests.payloads import JAN, MAR, link, merge, state, upsert, write


def found(pot, view="preferences_for_scope", **scope):
    items = pot.read(view=view, scope=scope, raw=True).items
    return sorted(item.entity_key.partition(":")[2] for item in items)


def rule(name, place, **code_scope):
    return link(f"policy:{name} POLICY_APPLIES_TO {place}", extra={"code_scope": code_scope})


def test_the_place_itself_fits_fully_and_what_holds_it_by_half(admin):
    places = {"code": "code:shop:src", "service": "service:till", "repo": "repo:shop"}
    state(admin, link("service:till LOCATED_IN code:shop:src"), rule("pot", "repo:demo"))
    state(admin, *(rule(name, place) for name, place in places.items()))

    def overlaps(**scope):
        items = admin.read(view="preferences_for_scope", scope=scope, detail="full").items
        return {item.entity_key[7:]: item.breakdown["scope_overlap"] for item in items}

    assert overlaps(path="src/a.py") == {"code": 1, "service": 0.5, "repo": 0.5, "pot": 0.5}
    assert overlaps(service="till") == {"code": 1, "service": 1, "repo": 0.5, "pot": 0.5}


def test_only_rules_are_inherited_from_the_repository(admin):
    state(admin, link("service:till LOCATED_IN code:shop:src"))
    places = {"code": "code:shop:src", "repo": "repo:shop", "pot": "repo:demo"}
    state(admin, *(link(f"decision:{name} AFFECTS {place}") for name, place in places.items()))
    for scope in ({"service": "till"}, {"path": "src/a.py"}):
        assert found(admin, "active_decisions", **scope) == ["code"]


def test_a_walk_starts_at_the_service_and_not_at_its_folder(admin):
    state(admin, *(link(f"service:{name} LOCATED_IN code:shop:src") for name in ("till", "web")))
    walk = admin.read(view="service_neighborhood", scope={"service": "till"}, depth=1)
    assert [item.entity_key for item in walk.items] == ["code:shop:src"]


def test_a_services_folder_brings_nothing_from_another_repository_or_service(admin):
    state(admin, link("service:till LOCATED_IN code:shop:src"))
    holders = {"ours": "shop", "theirs": "blog", "own": "service:till", "other": "service:web"}
    state(admin, *(link(f"activity:{n} TOUCHED code:{h}:src/a") for n, h in holders.items()))
    assert found(admin, "timeline", service="till") == ["ours", "own"]
    assert found(admin, "timeline", path="src", repo="blog") == ["other", "own", "theirs"]


def test_a_rule_on_a_services_own_code_holds_in_any_repository(admin):
    state(admin, upsert("repo:shop"), rule("own", "code:service:till:src"))
    assert found(admin, repo="shop", path="src/a.py") == ["own"]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"path": "src/pay/a.go"}, ["shop"]),
        ({"path": "src/a.go"}, ["blog", "shop"]),
        ({"path": "lib/a.go"}, []),
        ({"scope": "code:blog:lib/a.go"}, ["blog"]),
        ({"path": "jobs/a.go"}, ["blog"]),
        ({"service": "mail"}, ["blog"]),
        ({"service": "mail", "repo": "shop"}, ["shop"]),
    ],
    ids=str,
)
def test_the_repository_of_a_place(admin, scope, expected):
    code = ("shop:/", "shop:src", "shop:src/pay", "blog:src", "service:mail:jobs")
    state(
        admin, *(upsert(f"code:{key}") for key in code), link("service:mail DEFINED_IN repo:blog")
    )
    state(admin, rule("shop", "repo:shop"), rule("blog", "repo:blog"))
    assert found(admin, **scope) == expected


def test_the_only_repository_is_that_of_any_path_even_after_a_merge(admin):
    state(admin, rule("old", "repo:old"), rule("new", "repo:new"), rule("pot", "repo:demo"))
    assert found(admin, path="a.go") == ["pot"]
    write(admin, merge("repo:old", "repo:new"))
    assert found(admin, path="a.go") == ["new", "old", "pot"]


def test_a_rule_for_a_service_holds_under_each_of_its_keys(admin):
    state(admin, upsert("service:old"), upsert("service:new"))
    state(admin, rule("p", "repo:demo", service="service:old", language="", path=" "))
    assert found(admin, service="new") == []
    write(admin, merge("service:old", "service:new"))
    assert found(admin, service="new", language="go", path="a.go") == ["p"]


def test_a_rule_for_a_service_that_is_not_stored_holds_for_it(admin):
    state(admin, rule("p", "repo:demo", service="new"))
    assert found(admin, service="new") == ["p"]


@pytest.mark.parametrize(
    ("pattern", "path", "applies"),
    [
        ("src/pay/a.go", "src", True),
        ("**/gen/**", "src/gen/a.go", True),
        ("gen", "src/gen/a.go", True),
        ("src/gen", "src/gen/a.go", True),
        ("src/gen", "lib/src/gen/a.go", False),
        ("./app/[id]/", "app/[id]/a.ts", True),
        ("*a*b*c*d*e*f*", "abcdef", False),
        ("src/*/", "src/a", True),
        ("src/*/a.go", "src/./b/a.go", True),
        ("src/*.go", "src/a.go/", True),
    ],
)
def test_a_claim_is_found_by_the_path_that_it_was_stated_for(admin, pattern, path, applies):
    stated = link("decision:d DECIDED repo:shop", extra={"code_scope": {"path": pattern}})
    state(admin, stated)
    assert bool(found(admin, "active_decisions", path=path)) == applies


def test_a_claim_for_a_path_is_found_only_while_it_holds(admin):
    when = {"valid_from": JAN, "valid_until": MAR, "extra": {"code_scope": {"path": "src/pay"}}}
    state(admin, link("decision:d DECIDED service:till", **when))
    asked = {"view": "active_decisions", "scope": {"path": "src/pay/a.go"}}
    assert [len(admin.read(**asked, as_of=at).items) for at in (JAN, MAR)] == [1, 0]


def test_a_services_rule_for_a_top_level_file_holds_unless_another_service_has_it(admin):
    state(admin, rule("p", "service:till", path="Makefile"), upsert("service:web"))
    assert found(admin, path="Makefile") == ["p"]
    state(admin, link("service:web LOCATED_IN code:shop:Makefile"))
    assert found(admin, path="Makefile") == []


@pytest.mark.parametrize(
    "typed",
    [
        "/srv/src/pay/a.go",
        "/src/pay/a.go",
        "c:/srv/src/pay/a.go",
        "FILE:/srv/src/pay/a.go",
        "/src/x/src/pay/a.go",
    ],
)
@pytest.mark.parametrize("known_by", ["code", "claim"])
def test_an_absolute_path_is_cut_where_it_goes_deepest_into_what_is_known(admin, typed, known_by):
    by_claim = rule("p", "repo:shop", path="/src/pay/")
    state(admin, by_claim if known_by == "claim" else rule("p", "code:shop:src/pay"))
    assert found(admin, path=typed) == ["p"]


@pytest.mark.parametrize("repo", ["shop", "github.com/acme/shop"])
def test_an_absolute_path_is_cut_after_the_last_folder_with_the_repositorys_name(admin, repo):
    state(admin, rule("p", f"repo:{repo}", path="/*.md"))
    assert found(admin, path="/home/shop/work/shop/a.md") == ["p"]
    assert found(admin, path="/home/shop/work/a.md") == []


def test_the_scopes_repository_is_where_a_path_is_cut_among_several(admin):
    state(admin, rule("p", "repo:shop", path="/blog/*.md"), upsert("repo:blog"))
    state(admin, upsert("code:blog:a.md"))
    assert found(admin, path="/home/shop/blog/a.md", repo="shop") == ["p"]


def test_the_top_of_a_repository_is_a_folder(admin):
    state(
        admin, link("activity:a TOUCHED code:shop:src/a.go"), link("activity:b TOUCHED service:s")
    )
    for path in (".", "src/..", "/", "src/x/../"):
        assert found(admin, "timeline", path=path) == ["a"]


@pytest.mark.parametrize("asked", [{"scope": {"service": "a\0"}}, {"source_ref": ["a", "\0"]}])
def test_text_that_cannot_be_stored_is_refused_in_a_filter(admin, asked):
    with pytest.raises(UsageError, match=f"^{next(iter(asked))}"):
        admin.read(view="timeline", **asked)


def test_a_blank_filter_is_no_filter(admin):
    state(admin, link("service:a OWNED_BY team:x", evidence=["a.md"]))
    blank = {"query": "", "environment": "", "scope": {"service": "a", "language": " "}}
    for source_ref in ([" "], [" a.md "]):
        assert admin.read(view="ownership_by_path", source_ref=source_ref, **blank).items


def test_a_path_from_the_top_keeps_a_folder_that_is_named_like_its_repository(admin):
    state(admin, upsert("repo:shop"), rule("p", "code:shop:src/shop"))
    assert found(admin, path="/src/shop/a.go") == ["p"]


def test_the_top_of_a_repository_holds_the_rules_for_every_path(admin):
    state(admin, rule("p", "repo:shop", path="*.go"), rule("q", "repo:shop", path="src/pay"))
    assert found(admin, path=".") == ["p", "q"]


def test_what_is_filed_under_the_pot_for_a_path_holds_in_any_repository(admin):
    stated = link("decision:d DECIDED repo:demo", extra={"code_scope": {"path": "src"}})
    state(admin, stated, upsert("repo:shop"))
    assert found(admin, "active_decisions", repo="shop", path="src/a.go") == ["d"]


def test_an_environment_in_the_scope_is_a_filter_and_no_place_to_start(admin):
    state(admin, link("service:a USES datastore:d", environment="prod"))
    state(admin, link("service:b DEPLOYED_TO environment:prod", environment="prod"))
    assert found(admin, "service_neighborhood", service="a", environment="prod") == ["d"]


@pytest.mark.parametrize(("code", "typed"), [("makefile", "/w/Makefile"), ("src/a.go", "/w/src")])
def test_an_absolute_path_is_known_by_the_code_at_it_or_under_it(admin, code, typed):
    state(admin, link(f"activity:a TOUCHED code:shop:{code}"))
    assert found(admin, "timeline", path=typed) == ["a"]


def test_an_absolute_path_is_known_by_a_rule_for_just_that_file(admin):
    state(admin, rule("p", "repo:shop", path="/Makefile"))
    assert found(admin, path="/w/Makefile") == ["p"]


def test_any_entity_is_a_scope_for_a_view_that_needs_one(admin):
    state(admin, link("decision:d AFFECTS environment:prod"), link("decision:e AFFECTS repo:r"))
    assert found(admin, "active_decisions", environment="prod") == ["d"]


def test_the_scope_of_a_search_is_not_widened_to_a_folder_or_its_service(admin):
    touched = {"code": "code:shop:src", "service": "service:till"}
    state(admin, link("service:till LOCATED_IN code:shop:src"))
    state(
        admin,
        *(link(f"activity:{n} TOUCHED {key}", description="emu") for n, key in touched.items()),
    )
    for scope, name in ({"path": "src"}, "code"), ({"service": "till"}, "service"):
        [hit] = admin.search_entities("emu", type="Activity", scope=scope).entities
        assert hit.key == f"activity:{name}"


def test_an_absolute_folder_is_known_by_a_rule_for_a_file_in_it(admin):
    state(admin, rule("p", "repo:shop", path="/src/pay/a.go"))
    assert found(admin, path="/w/src") == ["p"]


def test_a_view_of_more_code_than_a_scope_can_stand_for_is_truncated(admin):
    def is_cut():
        return admin.read(view="prior_occurrences", scope={"path": "src"}).truncated

    state(admin, *(upsert(f"code:shop:src/f{n}.py") for n in range(190)))
    assert not is_cut()
    state(admin, *(upsert(f"code:shop:src/g{n}.py") for n in range(20)))
    assert is_cut()


def test_a_view_of_a_path_with_more_claims_than_are_read_is_truncated(admin):
    def after(numbers):
        extra = {"code_scope": {"path": "src/pay"}}
        bugs = (link(f"bug_pattern:b{n} REPRODUCES repo:shop", extra=extra) for n in numbers)
        state(admin, *bugs)
        result = admin.read(view="prior_occurrences", scope={"path": "src/pay/a.py"}, limit=300)
        return len(result.items), result.truncated

    assert after(range(190)) == (190, False)
    assert after(range(190, 210)) == (200, True)


def test_a_bug_for_a_pattern_with_no_fixed_part_is_found_by_the_files_that_it_matches(admin):
    extra = {"code_scope": {"path": "*.py"}}
    state(admin, link("bug_pattern:b REPRODUCES repo:shop", extra=extra))
    assert found(admin, "prior_occurrences", path="src/a.py") == ["b"]
    assert found(admin, "prior_occurrences", path="src/a.go") == []


def test_a_service_that_is_known_only_by_its_own_code_is_in_the_only_repository(admin):
    state(admin, link("service:a LOCATED_IN code:service:a:src"), rule("p", "repo:shop"))
    assert found(admin, service="a") == ["p"]


@pytest.mark.parametrize(
    ("asked", "field"),
    [
        ({"query": "a\0"}, "query"),
        ({"scope": {"repo": "a\0"}}, "scope: 'repo'"),
        ({"scope": {"a\0": "shop"}}, r"scope: 'a\x00'"),
        ({"source_ref": ("first", "a\0")}, "source_ref"),
    ],
)
def test_a_nul_in_a_filter_is_placed_within_its_own_text(admin, asked, field):
    with pytest.raises(UsageError) as refusal:
        admin.read(view="timeline", **asked)
    assert refusal.value.message == f"{field}: text holds a NUL (U+0000) at character 2"


def test_a_recorded_windows_path_loses_its_doubled_separators(admin):
    admin.record("rule", "Use cents", scope={"path": "src\\\\pay\\a.py"})
    assert [item.path for item in admin.context(paths="src/pay/a.py").items] == ["src/pay/a.py"]
