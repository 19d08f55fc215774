"""The eras of TVM: how to recognise a tree, and how to build and package it."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from orchestrator.base.errors import InputError
from orchestrator.base.files import RECIPES
from orchestrator.base.model import Model
from orchestrator.knowledge import data
from orchestrator.knowledge.backends import Dependencies, Setup
from orchestrator.knowledge.markers import AnyOf, Marker

# What an era never takes over from the one that it is `like`.
_NOT_INHERITED = ("order", "releases", "refs", "markers", "proven", "evidence", "example")


class Compiler(Model):
    packages: tuple[str, ...]
    cc: str
    cxx: str
    link_flags: tuple[str, ...] = ()


class Prelude(Model):
    """The precompiled headers that the compiler's batches start from, which needs clang."""

    macros: dict[str, str]
    """Defined ahead of the headers."""


class SpeedUps(Model):
    """What else shortens a compile in batches. One that goes file by file has none of it."""

    packages: tuple[str, ...] = ()
    """For /opt/allocator."""
    allocator: dict[str, str] = {}
    """The variables that put a faster allocator under the compiler."""
    flags: tuple[str, ...] = ()
    """For the optimised batches that have a prelude, and so never for the runtime."""
    cold_folders: tuple[str, ...] = ()
    """Where a profile shows that TVM spends little time."""
    cold_flags: tuple[str, ...] = ()
    """For the files in those, after `flags`."""


class Llvm(Model):
    default: str
    supported: str
    command: str | None = None
    """The value of USE_LLVM, in place of the usual one."""
    packages: tuple[str, ...]


class Distribution(Model):
    """One wheel made from the tree. What is in it is for the tree's own packaging to say."""

    folder: str
    """Where its setup.py or pyproject.toml is."""
    suffix: str = ""
    feature: str | None = None
    """The wheel is made only from a tree that has this."""


class Mends(Model):
    """Changes to the wheels' files, for faults that only showed after an era's releases."""

    add: dict[str, str] = {}
    """Folders of the tree, and where each goes in TVM's wheel unless its packaging has put it."""
    append: dict[str, str] = {}
    rewrite: dict[str, str] = {}
    """Patterns in the Python files, and what replaces each."""
    move: dict[str, str] = {}


class Cython(Model):
    module: str
    source: str
    include: tuple[str, ...]
    flags: tuple[str, ...]


class Bindings(Model):
    """The wheel that is built for each Python: tvm-ffi's project in `folder`, or else `cython`."""

    name: str
    folder: str = ""
    version_header: str = ""
    """Under `folder`."""
    library_folder: str | None = None
    """Where this wheel has what TVM's own libraries link against."""
    packages: tuple[str, ...]
    cmake: dict[str, str] = {}
    rewrite: dict[str, str] = {}
    """Patterns in the Cython files under `folder`, and what replaces each."""
    cython: Cython | None = None


class Example(Model):
    """What `tvm-matrix prove` builds."""

    ref: str
    python: str


class Era(Model):
    name: str
    order: int
    releases: str
    refs: tuple[str, ...] = ()
    """Branches and commits that are known to be of this era."""
    markers: tuple[Marker | AnyOf, ...]
    proven: Literal["real tree", "real binary", "fixture only", "not proven"]
    evidence: str
    example: Example
    submodules: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    """Those of its releases."""
    projects: dict[str, str] = {}
    """Distributions that are built from a folder of the tree, and so not asked of PyPI."""
    python: str
    requires: tuple[str, ...]
    compiler: Compiler
    prelude: Prelude | None = None
    speed_ups: SpeedUps | None = None
    llvm: Llvm
    cuda: str
    cmake: dict[str, str]
    option_prefix: str = ""
    option_names: dict[str, str] = {}
    backends: dict[str, Setup] = {}
    with_feature: dict[str, Dependencies] = {}
    wheels: tuple[Distribution, ...]
    mend: Mends = Mends()
    bindings: Bindings | None = None

    def option(self, usual_name: str) -> str:
        prefix = self.option_prefix if usual_name.startswith(("USE_", "HIDE_")) else ""
        return self.option_names.get(usual_name, prefix + usual_name)


@cache
def eras() -> dict[str, Era]:
    """All eras by name, newest first, which is the order in which their markers are tried."""
    paths = (RECIPES / "eras").glob("*.yaml")
    found = [Era(name=path.stem, **_fields(path.stem)) for path in paths]
    return {era.name: era for era in sorted(found, key=lambda era: -era.order)}


@cache
def _fields(name: str) -> dict[str, Any]:
    own = data.read(f"eras/{name}.yaml")
    like = _fields(own.pop("like")) if "like" in own else {}
    return _merged({key: value for key, value in like.items() if key not in _NOT_INHERITED}, own)


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Lay `new` over `old`: mappings are merged, other values replaced, and null removes a key."""
    merged = old | new
    for key, value in new.items():
        if isinstance(value, dict):
            merged[key] = _merged(old.get(key, {}), value)
    return {key: value for key, value in merged.items() if value is not None}


def named(name: str) -> Era:
    if name not in eras():
        raise InputError(
            f"The lock names the era {name!r}, which this tvm-matrix does not know.",
            "Upgrade tvm-matrix, or run `tvm-matrix lock --update`.",
        )
    return eras()[name]


def recognise(files: Mapping[str, bytes]) -> Era | None:
    for era in eras().values():
        if all(marker.holds(files) for marker in era.markers):
            return era
    return None


def release_of(ref: str) -> Version | None:
    """The release that a tag such as v0.19.0 names."""
    try:
        version = Version(ref.removeprefix("refs/tags/"))
    except InvalidVersion:
        return None
    return version if len(version.release) > 1 and not version.is_devrelease else None


@cache
def guess(ref: str) -> Era | None:
    """The era that a release tag or a well-known ref stands for, with no tree to look at."""
    release = release_of(ref)
    for era in eras().values():
        if ref in era.refs or (release and release.base_version in SpecifierSet(era.releases)):
            return era
    return None
