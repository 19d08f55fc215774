"""Checks a matrix file piece by piece, so that every mistake is reported at once."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from orchestrator.base.errors import suggest
from orchestrator.knowledge.backends import backends
from orchestrator.knowledge.checks import optional_checks
from orchestrator.knowledge.options import is_on, turned_on, usual_name
from orchestrator.knowledge.rules import rules
from orchestrator.knowledge.system import host_platform
from orchestrator.matrix import document as documents
from orchestrator.matrix import refs, schema
from orchestrator.matrix.cells import Cell, Matrix, resolve, with_desktops
from orchestrator.matrix.document import Document, Location
from orchestrator.matrix.expand import expand

_adapter = cache(TypeAdapter[Any])
_SECTIONS: dict[object, Any] = {"match": schema.Selector, "image": schema.ImageAdditions}
_EXPECTED = {
    "string_type": "one value, not a list, a mapping or nothing",
    "dict_type": "a mapping of names to values",
    "model_type": "a mapping, such as {tvm: stable, backend: cuda}",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "string_pattern_mismatch": "one line of text",
}


def read(path: Path) -> Matrix:
    document = documents.read(path)
    if not isinstance(document.data, dict):
        document.stop_at(1, "this is not a matrix. See one with `tvm-matrix init -f new.yaml`.")
    _check_version(document)
    keys = schema.MatrixFile.model_fields
    for key in document.data:
        if key not in keys and not key.startswith("x-"):
            _unknown_key(document, (key,), list(keys))
    single = {key: document.data.get(key) for key in schema.Options.model_fields}
    options = _validated(document, schema.Options, single, ()) or schema.Options()
    sources = _sources(document)
    pythons = _items(document, "python", schema.Python).values()
    backend_names = _items(document, "backend", schema.Backend).values()
    platforms = _items(document, "platform", schema.PlatformName).values()
    axes = {
        "tvm": list(sources),
        "python": list(dict.fromkeys(pythons)),
        "backend": list(dict.fromkeys(backend_names)) or ["llvm"],
        "platform": list(dict.fromkeys(platforms)) or [host_platform()],
    }
    for key, example in ("tvm", "[v0.27.0]"), ("python", "[3.12]"):
        if not axes[key] and key not in document.doubtful:
            document.mistake((key,), f"{key} lists nothing. Add `{key}: {example}`.")
    overrides = _items(document, "overrides", schema.Override)
    cells = expand(
        document,
        axes,
        options,
        _items(document, "exclude", schema.Selector),
        _items(document, "include", schema.Inclusion),
        {at: _resolved(document, at, override) for at, override in overrides.items()},
    )
    if document.mistakes:
        raise document.error()
    return Matrix(path.absolute(), options, _with_kept_folders(sources, cells), cells)


def _with_kept_folders(
    sources: dict[str, schema.Source], cells: Sequence[Cell]
) -> dict[str, schema.Source]:
    """Add to each source's `keep` the folders that its cells' options read."""
    kept = dict(sources)
    for cell in with_desktops(cells):
        for option in turned_on(cell.settings.cmake).values():
            if option.keep and option.backend in cell.backends:
                keep = tuple(dict.fromkeys(kept[cell.tvm].keep + option.keep))
                kept[cell.tvm] = kept[cell.tvm].model_copy(update={"keep": keep})
    return kept


def _check_version(document: Document) -> None:
    version = document.data.get("version")
    if isinstance(version, str) and version.isdecimal() and version.lstrip("0") not in "1":
        document.stop_at(
            document.lines.get(("version",), 1),
            f"format version {version} is newer than this tool's (1). Upgrade tvm-matrix.",
        )


def _sources(document: Document) -> dict[str, schema.Source]:
    if not isinstance(document.data.get("tvm"), dict):
        entries = _listed_refs(document)
    else:
        entries = {("tvm", name): (name, spec) for name, spec in document.data["tvm"].items()}
    sources = {}
    for at, (name, spec) in entries.items():
        source = _validated(document, schema.Source, name if spec is None else spec, at)
        if _validated(document, schema.SourceName, name, at) and source:
            sources[name] = source
    return sources


def _listed_refs(document: Document) -> dict[Location, tuple[str, Any]]:
    entries = {}
    first: dict[str, str] = {}
    for at, ref in _items(document, "tvm", schema.Ref).items():
        name = refs.source_name(ref)
        if first.setdefault(name, ref) != ref:
            document.mistake(
                at,
                f"{first[name]!r} and {ref!r} would both be named {name!r}. "
                f"Name them yourself, as in `tvm: {{one: {first[name]}, other: {ref}}}`.",
            )
        entries[at] = (name, ref)
    return entries


def _items(document: Document, key: str, kind: Any) -> dict[Location, Any]:
    items: dict[Location, Any] = {}
    for i, item in enumerate(schema.as_list(document.data.get(key))):
        valid = _validated(document, kind, item, (key, i)) if item else None
        if valid is not None:
            items[key, i] = valid
    return items


def _validated(document: Document, kind: Any, value: Any, at: Location) -> Any:
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        document.doubtful.update(str(key) for key in at[:1])
        for problem in error.errors():
            _report(document, problem, kind, at)
        return None


def _report(document: Document, problem: ErrorDetails, kind: Any, at: Location) -> None:
    at = (*at, *problem["loc"])
    name = next(part for part in reversed(at) if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        owner = next((_SECTIONS[part] for part in at[1:-1] if part in _SECTIONS), kind)
        _unknown_key(document, at, list(owner.model_fields))
    elif problem["type"] == "value_error":
        document.mistake(at, problem["msg"].removeprefix("Value error, "))
    elif problem["type"] == "literal_error":
        expected = problem["ctx"]["expected"]
        document.mistake(at, f"{name} must be {expected}, not {problem['input']!r}.")
    else:
        expected = _EXPECTED.get(problem["type"], problem["msg"])
        document.mistake(at, f"{name} takes {expected}.")


def _unknown_key(document: Document, at: Location, known: list[str]) -> None:
    key = str(at[-1])
    setting = len(at) == 1 and key in schema.Override.model_fields
    hint = "Move it into an entry of overrides." if setting else suggest(key, known)
    document.mistake(at, f"unknown key {key!r}. {hint}")


def _resolved(document: Document, at: Location, override: schema.Override) -> schema.Override:
    """Find the files and names that an override refers to."""
    for name in override.allow:
        if name not in rules():
            hint = suggest(name, rules())
            document.mistake((*at, "allow"), f"unknown rule {name!r}. {hint}")
    switches = {backend.option: name for name, backend in backends().items()}
    for option, value in override.cmake.items():
        if backend := switches.get(usual_name(option)):
            hint = "Delete the line."
            if backend == "llvm":
                hint = "Delete the line. Use the llvm key to choose a version."
            elif is_on(value):
                hint = f"List {backend} under backend."
            message = f"{option} is set by the cell's backend. {hint}"
            document.mistake((*at, "cmake", option), message)
    patches = [_existing_file(document, (*at, "patches"), name, "") for name in override.patches]
    hint = f" Built-in checks: {', '.join(optional_checks()) or 'none'}."
    smoke = [
        str(optional_checks().get(name) or _existing_file(document, (*at, "smoke"), name, hint))
        for name in override.smoke
    ]
    return override.model_copy(update={"patches": tuple(patches), "smoke": tuple(smoke)})


def _existing_file(document: Document, at: Location, name: str, hint: str) -> str:
    path = resolve(document.path.absolute().parent, name)
    if not path.is_file():
        message = f"there is no file {name!r}; paths start at the matrix's folder.{hint}"
        document.mistake(at, message)
    return str(path)
