"""The direct dependencies that one manifest declares."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from attrs import Factory, define
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

_VERSION = re.compile(r"[\w\s.,*^~<>=!|+-]{1,200}")
_NAME = re.compile(r"@?\w[\w.~+/-]{0,300}")
_NPM_GROUPS = {
    "dependencies": "runtime",
    "peerDependencies": "runtime",
    "optionalDependencies": "optional",
    "devDependencies": "dev",
}
_CARGO_GROUPS = {"dependencies": "runtime", "build-dependencies": "dev", "dev-dependencies": "dev"}


class Dependency(NamedTuple):
    """A package that a manifest asks for."""

    name: str
    version: str
    """The constraint as it is written. It is empty for a URL, which may hold a credential."""
    use: str
    """`runtime`, `optional` or `dev`."""
    line: int


class ManifestError(ValueError):
    """A manifest cannot be parsed."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


@define
class Manifest:
    """What was read of one file."""

    text: str
    name: str | None = None
    """Of the package that it defines."""
    dependencies: list[Dependency] = Factory(list)
    local: set[str] = Factory(set)
    """The packages that it takes from a folder."""
    shared: dict[str, Any] = Factory(dict)
    """What a Cargo workspace declares for its members."""
    includes: list[tuple[str, int]] = Factory(list)
    """The files that it names with `-r`, and on which lines."""
    faults: list[ManifestError] = Factory(list)

    def add(self, name: str, version: object, use: str, line: int) -> None:
        """Take a dependency, or else a fault."""
        if not _NAME.fullmatch(name):
            self.faults.append(ManifestError("this is not the name of a package", line))
            return
        shown = version if isinstance(version, str) and _VERSION.fullmatch(version) else ""
        self.dependencies.append(Dependency(name, shown.strip(), use, line))

    def add_python(self, written: object, use: str, line: int) -> None:
        """Take a requirement in the form of PEP 508. A fault does not quote it: it may be a URL."""
        try:
            found = Requirement(str(written))
        except InvalidRequirement:
            self.faults.append(ManifestError("this is not a requirement such as name>=1.0", line))
            return
        if not (found.url or "").startswith(("file:", ".", "{")):
            self.add(canonicalize_name(found.name), str(found.specifier), use, line)

    def line_of(self, *patterns: str) -> int:
        """Where the last is found, after each of the others. The parsers tell no lines."""
        at = 0
        for pattern in patterns:
            found = re.compile(pattern, re.MULTILINE).search(self.text, at)
            at = found.end() if found else at
        return self.text.count("\n", 0, at) + 1

    def toml_line(self, table: str, name: str) -> int:
        """That of a key, which may be a table of its own. `table` is a regular expression."""
        key = rf"[\"']?{re.escape(name)}[\"']?[ \t]*"
        own = rf"^[ \t]*\[{table}\.{key}\]"
        if re.search(own, self.text, re.MULTILINE):
            return self.line_of(own)
        return self.line_of(rf"^[ \t]*\[{table}\]", rf"^[ \t]*{key}[=.]")


def _table(value: Any, *names: str) -> Mapping[str, Any]:
    for depth, name in enumerate(names, 1):
        if not isinstance(value := value.get(name) or {}, dict):
            raise ManifestError(f"{'.'.join(names[:depth])}: this must be a table of names")
    found: Mapping[str, Any] = value
    return found


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:  # an endless number gives a plain one
        line = re.search(r"at line (\d+)", str(error))
        cause = str(error).partition(" (at ")[0]
        raise ManifestError(f"this is not valid TOML: {cause}", line and int(line[1])) from None


def read_pyproject(text: str) -> Manifest:
    """The standard tables, and those of Poetry, PDM and uv."""
    top, found = _toml(text), Manifest(text)
    project, poetry = _table(top, "project"), _table(top, "tool", "poetry")
    if isinstance(name := project.get("name") or poetry.get("name"), str):
        found.name = canonicalize_name(name)
    arrays = [
        ("project", "dependencies", project.get("dependencies"), "runtime"),
        ("tool.uv", "dev-dependencies", _table(top, "tool", "uv").get("dev-dependencies"), "dev"),
    ]
    for table, use in (
        ("project.optional-dependencies", "optional"),
        ("dependency-groups", "dev"),
        ("tool.pdm.dev-dependencies", "dev"),
    ):
        arrays += (
            (table, key, items, use) for key, items in _table(top, *table.split(".")).items()
        )
    for table, key, items, use in arrays:
        start = rf"^\[{re.escape(table)}\]", rf"^[ \t]*[\"']?{re.escape(key)}[\"']?[ \t]*="
        if not isinstance(items, list | None):
            raise ManifestError(f"{table}.{key}: this must be a list", found.line_of(*start))
        for item in items or ():
            if isinstance(item, str) and not item.startswith("-e "):  # a table includes a group
                quoted = "[\"']" + re.escape(item.partition(";")[0]) + "[\"';]"
                found.add_python(item, use, found.line_of(*start, quoted))
    groups = (f"group.{name}.dependencies" for name in _table(poetry, "group") if "." not in name)
    for table in ("dependencies", "dev-dependencies", *groups):
        _add_poetry(found, table, _table(poetry, *table.split(".")))
    for name, source in _table(top, "tool", "uv", "sources").items():
        if isinstance(source, dict) and source.keys() & {"path", "workspace"}:
            found.local.add(canonicalize_name(name))
    return found


def _add_poetry(found: Manifest, table: str, entries: Mapping[str, Any]) -> None:
    for name, entry in entries.items():
        options = entry if isinstance(entry, dict) else {"version": entry}
        use = (
            "optional"
            if options.get("optional")
            else "runtime"
            if table == "dependencies"
            else "dev"
        )
        if name != "python" and "path" not in options:
            line = found.toml_line(re.escape(f"tool.poetry.{table}"), name)
            found.add(canonicalize_name(name), options.get("version"), use, line)


def read_requirements(text: str, use: str) -> Manifest:
    """A file for pip. In a compiled one, what is only there `# via` another package is left out."""
    found = Manifest(text)
    for entry in re.finditer(r"^[ \t]*([^#\s](?:.*\\\n)*.*)((?:\n[ \t]+#.*)*)", text, re.MULTILINE):
        line = text.count("\n", 0, entry.start()) + 1
        written, *comment = re.split(r"\s#", entry[1].replace("\\\n", " "), maxsplit=1)
        via = re.search(r"(?s)#\s*via\s(.*)", "#".join(["", *comment]) + entry[2])
        written = re.sub(r"^(-e|--editable)[\s=]+|\s--?[a-zA-Z].*", "", written).strip()
        if included := re.match(r"(?:-r\s*|--requirement[\s=]+)(\S+)", written):
            found.includes.append((included[1], line))
        elif egg := re.match(r"(?!file:)[\w+]+://.*[#&]egg=([\w.-]+)", written):
            found.add(canonicalize_name(egg[1]), "", use, line)
        elif re.match(r"[-./\\$]|[\w+]+:|[\w.-]+/|\S+\.(whl|zip|tar\.gz)$", written):
            continue  # an option, a path, or a URL that names no package
        elif not via or re.search(r"-r |\.(in|toml|py|cfg)\b", via[1]):
            found.add_python(re.sub(r"\$\{\w+}", "0", written), use, line)
    return found


def read_package_json(text: str) -> Manifest:
    """An alias, `npm:name@1`, counts as the package that it stands for."""
    try:
        top = json.loads(text)
    except ValueError as error:
        cause, line = getattr(error, "msg", error), getattr(error, "lineno", None)
        raise ManifestError(f"this is not valid JSON: {cause}", line) from None
    if not isinstance(top, dict):
        raise ManifestError("this must be a JSON object")
    found = Manifest(text, top["name"] if isinstance(top.get("name"), str) else None)
    for group, use in _NPM_GROUPS.items():
        for name, version in _table(top, group).items():
            line = found.line_of(rf'"{group}"\s*:', rf'"{re.escape(name)}"(?=\s*:)')
            if alias := re.fullmatch(r"npm:(@?[^@]+)@?(.*)", str(version)):
                found.add(alias[1], alias[2], use, line)
            elif (
                not re.match(r"(workspace|file|link|portal):|\.{0,2}/", str(version))
                and name[:2] != "//"
            ):
                found.add(name, version, use, line)
    return found


def read_go_mod(text: str) -> Manifest:
    """Without what is marked `// indirect`, or is replaced by a folder."""
    found = Manifest(text)
    for line, words, comment in _go_directives(text):
        match words:
            case ["module", name]:
                found.name = name
            case ["require", name, version]:
                if not re.match(r"\s*indirect\b", comment):
                    found.add(name, version, "runtime", line)
            case ["replace", name, *_, "=>", target] if target.startswith((".", "/")):
                found.local.add(name)
            case ["require", *_]:
                found.faults.append(ManifestError("require: give a module and a version", line))
    if found.name is None:
        raise ManifestError("it has no line that names its module")
    return found


def _go_directives(text: str) -> Iterator[tuple[int, list[str], str]]:
    """Each with its line and its comment. One in a block starts with the block's word."""
    block: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = re.findall(r'[()]|[^\s()"`]+', code)
        if words[1:] == ["("] or words[-1:] == [")"]:
            block = words[:1] if words[-1] == "(" else []
        elif words:
            yield number, block + words, comment
    if block:
        raise ManifestError(f"a block of {block[0][:20]!a} is not closed with )")


def read_cargo(text: str, workspace: Mapping[str, Any]) -> Manifest:
    """`workspace` has what the nearest workspace above declares for its members."""
    top, found = _toml(text), Manifest(text)
    found.name = name if isinstance(name := _table(top, "package").get("name"), str) else None
    found.shared = {**(_table(top, "workspace", "dependencies") or workspace)}
    targets = ((r"target\..*\.", _table(top, "target", one)) for one in _table(top, "target"))
    for prefix, holder in (("", top), *targets):
        for group, use in _CARGO_GROUPS.items():
            for key, entry in _table(holder, group).items():
                options = _cargo_options(entry)
                if options.get("workspace"):
                    options = _cargo_options(found.shared.get(key)) | options
                if "path" not in options:
                    line = found.toml_line(prefix + group, key)
                    needed = "optional" if options.get("optional") else use
                    found.add(
                        str(options.get("package", key)), options.get("version"), needed, line
                    )
    return found


def _cargo_options(entry: Any) -> dict[str, Any]:
    return entry if isinstance(entry, dict) else {"version": entry}
