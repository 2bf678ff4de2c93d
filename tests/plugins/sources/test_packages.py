import pytest

from tests.plugins.sources.checkouts import cited, holds, live
from tests.plugins.sources.inputs import claims, notes


def used(pot):
    """By package: its use, its versions, and the first place that asks for it."""
    return {
        one.object_key.removeprefix("dependency:"): " ".join(
            [one.properties["use"], *one.properties.get("versions", ()), cited(one)[0]]
        )
        for one in live(pot, "USES")
    }


def test_pyproject(pot, ingest):
    text = """
        [project]
        name = "Shop"
        dependencies = [
            "Flask_Login[extra] >=1.0; python_version > '3'",
            "private @ git+https://ana:zq81x@example.com/private.git",
            "near",
        ]
        [project.optional-dependencies]
        all = ["shop[fast]"]
        fast = ["orjson"]
        [dependency-groups]
        dev = ["pytest", {include-group = "lint"}]
        [tool.uv.sources]
        near = {path = "../near"}
        [tool.poetry.dependencies]
        python = "^3.11"
        httpx = {version = "^0.27", optional = true}
        [tool.poetry.group.lint.dependencies]
        ruff = "*"
    """
    assert ingest("packages", {"pyproject.toml": text}).ok
    assert used(pot) == {
        "pypi:flask-login": "runtime >=1.0 pyproject.toml:4",
        "pypi:private": "runtime pyproject.toml:5",
        "pypi:orjson": "optional pyproject.toml:10",
        "pypi:pytest": "dev pyproject.toml:12",
        "pypi:httpx": "optional ^0.27 pyproject.toml:17",
        "pypi:ruff": "dev * pyproject.toml:19",
    }
    assert not holds(pot, "zq81x")


def test_requirements(pot, ingest):
    files = {
        "requirements.txt": """
            --index-url https://ana:zq81x@example.com/simple
            -r more/base.txt
            -r ../outside.txt
            -c constraints.txt
            flask==3.0 \\
                --hash=sha256:00
                # via -r requirements.in
            jinja2==3.1
                # via flask
            click==8  # via flask
            rich  # for tables
            -e .
            ./wheels/a-1-py3-none-any.whl
            -e git+https://zq81x@example.com/tool.git#egg=Tool
        """,
        "more/base.txt": "-r ../requirements.txt\nattrs",
        "constraints.txt": "zebra<2",
        "../outside.txt": "zebra",
        "requirements-dev.in": "pytest",
        "requirements-dev.txt": "pytest==8\nzebra==1",
    }
    assert list(notes(ingest("packages", files))) == ["outside"]
    assert used(pot) == {
        "pypi:attrs": "runtime more/base.txt:2",
        "pypi:flask": "runtime ==3.0 requirements.txt:5",
        "pypi:rich": "runtime requirements.txt:11",
        "pypi:tool": "runtime requirements.txt:14",
        "pypi:pytest": "dev requirements-dev.in:1",
    }
    assert not holds(pot, "zq81x")


def test_package_json(pot, ingest):
    text = """
        {"scripts": {"jest": "jest"},
         "dependencies": {
           "@acme/ui": "^1.0.0", "near": "workspace:*", "//": "a remark",
           "@types/node": "^22",
           "old": "npm:lodash@^3",
           "private": "git+https://zq81x@example.com/private.git"},
         "devDependencies": {
           "jest": "29"}}
    """
    assert ingest("packages", {"package.json": text, "ui/package.json": '{"name": "@acme/ui"}'}).ok
    assert used(pot) == {
        "npm:@types/node": "runtime ^22 package.json:4",
        "npm:lodash": "runtime ^3 package.json:5",
        "npm:private": "runtime package.json:6",
        "npm:jest": "dev 29 package.json:8",
    }
    assert not holds(pot, "zq81x")


def test_go_mod(pot, ingest):
    text = """
        module example.com/shop
        require example.com/One v1.0.0
        require (
            example.com/two/v2 v2.0.0+incompatible // for tables
            example.com/far v1.0.0 // indirect
            example.com/near v0.0.0
        )
        exclude (
            example.com/bad v1.0.0
        )
        replace example.com/near => ../near
    """
    assert ingest("packages", {"go.mod": text}).ok
    assert used(pot) == {
        "go:example.com/one": "runtime v1.0.0 go.mod:2",
        "go:example.com/two/v2": "runtime v2.0.0+incompatible go.mod:4",
    }


def test_cargo(pot, ingest):
    files = {
        "Cargo.toml": """
            [workspace.dependencies]
            serde = "1"
            unused = "1"
            near = {path = "near"}
        """,
        "app/Cargo.toml": """
            [dependencies]
            serde.workspace = true
            near = {workspace = true}
            web = {package = "axum", version = "0.8", optional = true}
            [dev-dependencies.insta]
            version = "1.4"
            [target.'cfg(unix)'.dependencies]
            nix = "0.29"
        """,
    }
    assert ingest("packages", files).ok
    assert used(pot) == {
        "cargo:serde": "runtime 1 app/Cargo.toml:2",
        "cargo:axum": "optional 0.8 app/Cargo.toml:4",
        "cargo:insta": "dev 1.4 app/Cargo.toml:5",
        "cargo:nix": "runtime 0.29 app/Cargo.toml:8",
    }


def test_a_manifest_is_that_of_the_nearest_service_or_else_of_the_repository(pot, ingest):
    files = {
        "compose.yaml": "services: {app: {build: .}, api: {build: api}, job: {build: api}}",
        "requirements.txt": "a",
        "api/inner/requirements.txt": "b",
        "tools/requirements.txt": "c",
    }
    ingest("packages", files)
    expected = ["repo:shop a", "repo:shop c", "service:api b", "service:app a", "service:job b"]
    assert [one.replace("USES dependency:pypi:", "") for one in claims(pot)] == expected
    report = ingest("packages", {"compose.yaml": "{{{"}, approved_by="ana")
    assert (report.ok, report.claims_asserted, report.claims_ended) == (False, 0, 0)


def test_a_new_version_is_reviewed_and_is_the_same_claim(pot, ingest):
    ingest("packages", {"requirements.txt": "a==1"})
    assert len(ingest("packages", {"requirements.txt": "a==2"}).waiting) == 1
    assert ingest("packages", approved_by="ana").claims_ended == 0
    assert used(pot) == {"pypi:a": "runtime ==2 requirements.txt:1"}


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("package.json", '{\n"a": }', "package.json, line 2: this is not valid JSON"),
        ("package.json", "[" * 100_000, "package.json: it is nested too deeply"),
        ("package.json", '{"dependencies": 5}', "package.json: dependencies: this must be a table"),
        ("Cargo.toml", "a = 1\nb =\n", "Cargo.toml, line 2: this is not valid TOML"),
        ("Cargo.toml", f"a = {'9' * 5000}", "Cargo.toml: this is not valid TOML"),
        ("package.json", "9" * 5000, "package.json: this is not valid JSON"),
        ("pyproject.toml", "[project]\ndependencies = 'a'", "pyproject.toml, line 2: project."),
        ("requirements.txt", "a\nb zq81x", "requirements.txt, line 2: this is not a requirement"),
        ("go.mod", "module a\nrequire (\n", "go.mod: a block of 'require' is not closed"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_manifest_is_named(file, text, message, ingest):
    [fault] = notes(ingest("packages", {file: text}))["broken_file"]
    assert fault.startswith(message)
    assert "zq81x" not in fault
