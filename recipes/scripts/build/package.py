"""The package step: turns what the tree's own packaging laid out into this build's wheels."""

import filecmp
import json
import re
import shutil
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import wheels
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from step import OUT, WORK, Settings, main, report, rewrite

LIBRARIES = OUT / "libraries"
UNPACKED = WORK / "wheels"
LAUNCHER = """import os, sys

def main():
    os.execv(os.path.join(os.path.dirname(__file__), "tvm", "bin", {name!r}), sys.argv)
"""


def package(settings: Settings) -> None:
    report("phase", name="package")
    facts = json.loads((LIBRARIES / "facts.json").read_bytes())
    shutil.rmtree(UNPACKED, ignore_errors=True)
    with tarfile.open(LIBRARIES / "layout.tar") as archive:
        archive.extractall(UNPACKED, filter="data")
    folders = {UNPACKED / str(number): wheel for number, wheel in enumerate(settings["wheels"])}
    declared: dict[Path, Settings] = {}
    our_names: dict[str, str] = {}
    for folder, wheel in folders.items():
        declared[folder] = json.loads((folder / "declared.json").read_bytes())
        (folder / "declared.json").unlink()
        our_names[canonicalize_name(declared[folder]["name"])] = wheel["file_name"]
        _mend(folder, settings)
        _drop_copies(folder)
    _add_programs(UNPACKED / "0", declared[UNPACKED / "0"]["entry_points"])

    libraries = {folder: wheels.binaries(folder) for folder in folders}
    for folder, wheel in folders.items():
        _stamp_version(folder, wheel["version"])
        _describe(folder, wheel, declared[folder], our_names)
        # The libraries of the build's other wheels stay there, and are looked for there.
        others = [
            library.relative_to(other)
            for other in folders
            if other != folder
            for library in libraries[other]
        ]
        external = [*wheel["external"], *facts["of_bindings"], *(each.name for each in others)]
        search = [*sorted({str(each.parent) for each in others}), *wheel["search"]]
        wheel = {**wheel, "external": external, "search": search}
        wheels.finish(folder, wheel, "py3-none", facts["static"])
    (OUT / "wheels/dropped.json").write_text(json.dumps(facts["dropped"]))


def _mend(folder: Path, settings: Settings) -> None:
    """The era's changes, for faults that only showed after its releases."""
    for name, lines in settings["append"].items():
        if (path := folder / name).exists():
            path.write_bytes(path.read_bytes() + b"\n" + lines.encode())
    rewrite(folder.rglob("*.py"), settings["rewrite"])
    for name, destination in settings["move"].items():
        if (folder / name).exists():
            (folder / destination).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(folder / destination)


def _drop_copies(folder: Path) -> None:
    """Some trees install a library twice. They all look in the deeper folder too."""
    kept: dict[str, Path] = {}
    for path in sorted(wheels.binaries(folder), key=lambda path: -len(path.parts)):
        first = kept.setdefault(path.name, path)
        if first != path and filecmp.cmp(first, path, shallow=False):
            path.unlink()


def _add_programs(folder: Path, entry_points: Settings) -> None:
    """Beside the libraries that they need, each with a command that starts it.

    The command is an entry point, as pip breaks a plain script in a folder whose name has a space.
    """
    for number, program in enumerate(sorted(UNPACKED.glob("programs/*"))):
        (folder / "tvm/bin").mkdir(parents=True, exist_ok=True)
        program.rename(folder / "tvm/bin" / program.name)
        module = f"_tvm_program_{number}"
        (folder / f"{module}.py").write_text(LAUNCHER.format(name=program.name), encoding="utf-8")
        entry_points.setdefault("console_scripts", {}).setdefault(program.name, f"{module}:main")


def _stamp_version(folder: Path, version: str) -> None:
    """Make `tvm.__version__` say which build this is."""
    assignment = rb"""(?m)^(\s*__version__\s*=\s*)["'].*["']"""
    for path in [*folder.glob("tvm/libinfo.py"), *folder.glob("tvm/*/libinfo.py")]:
        path.write_bytes(re.sub(assignment, rb'\1"' + version.encode() + b'"', path.read_bytes()))


def _describe(
    folder: Path, wheel: Settings, declared: Settings, our_names: Mapping[str, str]
) -> None:
    info = folder / f"{wheel['file_name']}-{wheel['version']}.dist-info"
    info.mkdir()
    if (UNPACKED / "licenses").is_dir():
        shutil.copytree(UNPACKED / "licenses", info / "licenses")
    headers, _, description = wheel["metadata"].partition("\n\n")
    lines = [headers, *_extras(declared["extras"], our_names), "", description]
    (info / "METADATA").write_text("\n".join(lines), encoding="utf-8")
    sections = []
    for group, points in declared["entry_points"].items():
        sections += [f"[{group}]", *(f"{name} = {call}" for name, call in points.items()), ""]
    if sections:
        (info / "entry_points.txt").write_text("\n".join(sections), encoding="utf-8")


def _extras(extras: Mapping[str, Sequence[str]], our_names: Mapping[str, str]) -> Iterator[str]:
    for extra, listed in extras.items():
        name = canonicalize_name(extra)
        yield f"Provides-Extra: {name}"
        for requirement in map(Requirement, listed):
            if ours := our_names.get(canonicalize_name(requirement.name)):
                requirement.name, requirement.specifier = ours, SpecifierSet()
            condition = str(requirement.marker or "")
            if "extra" not in condition:
                condition = f"({condition}) and " if condition else ""
                requirement.marker = Marker(f'{condition}extra == "{name}"')
            yield f"Requires-Dist: {requirement}"


if __name__ == "__main__":
    main("package", package)
