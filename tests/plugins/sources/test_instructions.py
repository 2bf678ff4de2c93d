import pytest

from tests.plugins.sources.checkouts import cited, holds, live
from tests.plugins.sources.inputs import notes


def rules(pot):
    return {claim.description: claim for claim in live(pot, "POLICY_APPLIES_TO")}


def paths(pot):
    scopes = (claim.properties["code_scope"] for claim in live(pot, "POLICY_APPLIES_TO"))
    return sorted(scope.get("path", "") for scope in scopes)


def test_a_rule_is_a_paragraph_or_a_bullet_with_what_belongs_to_it(pot, ingest):
    text = """
        # Shop <!-- a remark -->

        ## Testing

        You should run the tests
        like this:

        ```sh
        # not a heading
        make test
        ```

        - Prefer fakes, if you must choose.
          - even for clocks
        - Flags that we do not need go in `never.toml`.

        Never commit:

        - a file that a tool has generated
        - keys

        <!-- - A rule that was taken out. -->

        To release:

        1. Tag it.
        2. Push it.

        Branches:

        - `main`
        - `next`

        ## Don'ts

        - Mock the database.
    """
    ingest("instructions", {"AGENTS.md": text})
    found = {
        text: (one.properties["strength"], cited(one)[0].removeprefix("AGENTS.md:"))
        for text, one in rules(pot).items()
    }
    assert found == {
        "You should run the tests like this:\n```sh\n# not a heading\nmake test\n```": (
            "strong",
            "5-11",
        ),
        "Prefer fakes, if you must choose.\n- even for clocks": ("soft", "13-14"),
        "Flags that we do not need go in `never.toml`.": ("soft", "15"),
        "Never commit: a file that a tool has generated": ("hard", "19"),
        "Never commit: keys": ("hard", "20"),
        "To release:\n- Tag it.\n- Push it.": ("soft", "24-27"),
        "Branches:\n- `main`\n- `next`": ("soft", "29-32"),
        "Don'ts: Mock the database.": ("hard", "36"),
    }
    assert rules(pot)["Never commit: keys"].properties["policy_kind"] == "Testing"


def test_a_rule_is_read_for_the_paths_of_its_folder(pot, ingest):
    files = {"AGENTS.md": "Be brief.", "web/CLAUDE.md": "Use hooks.", "api/AGENTS.md": "Use Go."}
    ingest("instructions", files)
    scope = {"repo": "shop", "path": "web/src/app.tsx"}
    found = pot.read(subgraph="decisions", view="preferences_for_scope", scope=scope)
    assert sorted(item.summary for item in found.items) == ["Be brief.", "Use hooks."]


CURSOR, COPILOT = ".cursor/rules/a.mdc", ".github/instructions/x/a.instructions.md"


@pytest.mark.parametrize(
    ("file", "front", "expected"),
    [
        (CURSOR, "globs: *.ts,src/**/*.{js,jsx}", ["**/*.ts", "/src/**/*.js", "/src/**/*.jsx"]),
        (CURSOR, 'description: Use it: always\nglobs: ["a/*", "b/*"]', ["/a/*", "/b/*"]),
        (CURSOR, 'globs: "a/*", "b/*"', ["/a/*", "/b/*"]),
        (CURSOR, "globs: [**/*.ts, a/*]", ["**/*.ts", "/a/*"]),
        (CURSOR, "globs:\n  - **/*.ts\n  - ./a/*\nalwaysApply: false", ["**/*.ts", "/a/*"]),
        (CURSOR, "globs: *.ts\nalwaysApply: true", [""]),
        (CURSOR, "description:Note: for tests\nglobs:*.ts", ["**/*.ts"]),
        (CURSOR, "globs:*.ts\nalwaysApply:true", [""]),
        (CURSOR, "description:\nglobs:\nalwaysApply: false", []),
        (f"web/{CURSOR}", "globs: *.ts, !*.d.ts, ../x", ["/web/**/*.ts"]),
        (COPILOT, "applyTo: '**/*.py,*.md'", ["**/*.py", "/*.md"]),
        (COPILOT, 'applyTo: "**"', [""]),
        (".github/copilot-instructions.md", "", [""]),
        (".claude/rules/a.md", 'paths:\n  - "src/**"', ["/src/**"]),
        (".claude/rules/a.md", "", [""]),
        (".claude/CLAUDE.md", "", [""]),
        (".cursorrules", "", [""]),
        ("app/[id]/GEMINI.md", "", ["/app/\\[id\\]/"]),
        ("CLAUDE.local.md", "", []),
        ("NOT_AGENTS.md", "", []),
    ],
)
def test_each_format_is_scoped_as_its_client_does(file, front, expected, pot, ingest):
    assert ingest("instructions", {file: f"---\n{front}\n---\nBe brief.\n"}).ok
    assert paths(pot) == expected
    assert set(rules(pot)) <= {"Be brief."}


def test_a_rule_that_is_left_to_the_agent_is_soft_and_says_when(pot, ingest):
    ingest("instructions", {CURSOR: "---\ndescription: For migrations\n---\nNever drop a column."})
    [rule] = rules(pot).values()
    assert (rule.properties["strength"], rule.properties["applies_when"]) == (
        "soft",
        "For migrations",
    )


def test_a_rule_names_each_file_that_holds_it_links_to_it_or_imports_it(pot, ingest, folder):
    (folder / "GEMINI.md").symlink_to("AGENTS.md")
    files = {
        "AGENTS.md": "Be brief.",
        "CLAUDE.md": "@AGENTS.md\n\n@docs/style.md @../out.md\n\n`@docs/no.md` is code.",
        ".cursorrules": "Be brief.",
        "docs/style.md": "Use tabs.\n\n@../CLAUDE.md",
        "docs/no.md": "Not this.",
        "../out.md": "Nor this.",
    }
    assert list(notes(ingest("instructions", files))) == ["import_not_read"]
    assert {
        text: list(one.properties["instruction_files"]) for text, one in rules(pot).items()
    } == {
        "Be brief.": [".cursorrules", "AGENTS.md", "CLAUDE.md", "GEMINI.md"],
        "Use tabs.": ["CLAUDE.md", "docs/style.md"],
        "`@docs/no.md` is code.": ["CLAUDE.md"],
    }


def test_a_manual_that_was_pasted_in_is_only_pointed_to(pot, ingest):
    text = "# Router\n" + "".join(f"- Option {number}\n" for number in range(301))
    assert list(notes(ingest("instructions", {".claude/rules/api.md": text}))) == ["too_long"]
    assert list(rules(pot)) == ["See `.claude/rules/api.md`: Router"]


def test_to_wrap_or_reorder_changes_nothing_and_an_edit_ends_the_old_rule(pot, ingest):
    ingest("instructions", {"AGENTS.md": "- Use tabs here.\n- Be brief."})
    assert (
        ingest("instructions", {"AGENTS.md": "* Be\u00a0brief. \n* Use\n  tabs here."}).status
        == "unchanged"
    )
    assert ingest("instructions", {"AGENTS.md": "- Use spaces.\n- Be brief."}, approved_by="ana").ok
    assert sorted(rules(pot)) == ["Be brief.", "Use spaces."]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("https://zq81x@example.com/a", "https://example.com/a"),
        ("redis://:zq/81x@cache:6379/0", "redis://cache:6379/0"),
        ("https://example.com/?a=1&access_token=zq81x", "https://example.com/?a=1&access_token=…"),
        ("`PGPASSWORD=zq81x RUST_LOG=debug make`", "`PGPASSWORD=… RUST_LOG=debug make`"),
        ('export STRIPE_API_KEY="zq 81x"', "export STRIPE_API_KEY=…"),
        (
            "`API_KEY=$MINE` http://localhost:3000/@ana",
            "`API_KEY=$MINE` http://localhost:3000/@ana",
        ),
    ],
)
def test_credentials_are_left_out(written, kept, pot, ingest):
    ingest("instructions", {"AGENTS.md": f"Use {written}"})
    assert (list(rules(pot)), holds(pot, "81x")) == ([f"Use {kept}"], False)
