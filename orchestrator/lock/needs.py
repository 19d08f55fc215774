"""Which packages a cell needs. Each need has a key, under which the lock holds its answer."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.utils import canonicalize_name

from orchestrator.base.model import digest
from orchestrator.knowledge.checks import requirements_of, worker_packages
from orchestrator.knowledge.system import system
from orchestrator.lock.file import LockedSource
from orchestrator.matrix.cells import Cell
from orchestrator.matrix.profile import Profile


@dataclass(frozen=True)
class CondaNeed:
    """One prefix, /opt/<name>. Each is solved alone, so that a change to one leaves the rest."""

    name: str
    platform: str
    glibc: str
    specs: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        return f"{self.platform}/{self.name}/{digest(self.glibc, self.specs)[:12]}"


@dataclass(frozen=True)
class PipNeed:
    platform: str
    glibc: str
    python: str
    specs: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        return f"{self.platform}/py{self.python}/{digest(self.glibc, self.specs)[:12]}"


def conda_needs(profile: Profile) -> dict[str, CondaNeed]:
    era, shared = profile.era, system()
    sysroot = f"sysroot_{profile.cell.platform}={shared.glibc}"
    needs = {name: profile.needs_of(name) for name in profile.backends}
    sdk = [spec for each in needs.values() for need in each for spec in need.build]
    specs = {
        "base": shared.base,
        "tools": shared.tools,
        "compiler": (*era.compiler.packages, sysroot),
        "llvm": era.llvm.packages,
        "sdk": tuple(sdk),
        "cc": (*shared.cc, sysroot),
        "python": shared.interpreter,
        "extra": (),
    }
    for name, each in needs.items():
        specs[name + "-runtime"] = tuple(spec for need in each for spec in need.run)
    if era.bindings:
        specs["bindings"] = (f"python={profile.bindings_python}", *era.bindings.packages)
    if profile.glibc != shared.glibc:
        specs["glibc"] = (f"sysroot_{profile.cell.platform}={profile.glibc}",)
    found = {}
    for name, unfilled in specs.items():
        filled = profile.fill_all(unfilled)
        if name == "sdk":
            filled += profile.cell.settings.packages
        elif name == "extra":
            filled += profile.cell.settings.image.packages
        if filled:
            glibc = profile.glibc if name == "glibc" else shared.glibc
            found[name] = CondaNeed(name, profile.cell.platform, glibc, filled)
    return found


def requirements(profile: Profile, source: LockedSource | None) -> tuple[str, ...]:
    """What TVM's wheel requires of PyPI: the tree's own list, and the bounds of its era."""
    of_backends = profile.fill_all(text for need in profile.needs for text in need.requires)
    listed = [*(source.tree.requires if source else ()), *profile.era.requires, *of_backends]
    return _not_built_here(profile, [*listed, *profile.cell.settings.requires])


def _not_built_here(profile: Profile, listed: Iterable[str]) -> tuple[str, ...]:
    era = profile.era
    own = set(era.projects)
    if era.bindings:
        own.add(era.bindings.name)
    return tuple(dict.fromkeys(text for text in listed if name_of(text) not in own))


def pip_needs(profile: Profile, source: LockedSource) -> dict[str, PipNeed]:
    """What a cell needs of PyPI: `runtime` for its image, and `checks` for its smoke tests."""
    cell = profile.cell
    of_bindings = _not_built_here(profile, (source.bindings or source.tree).requires)
    pins = cell.target.pins if cell.target else []
    runtime = [*requirements(profile, source), *of_bindings, *pins, *cell.settings.image.pip]
    extra = of_checks(cell) + worker_packages(profile.era)
    linked = [spec for need in profile.needs for spec in need.wheels]
    lists = {"runtime": runtime}
    if extra:
        lists["checks"] = runtime + extra
    if linked:
        lists["builder"] = linked
    return {
        name: PipNeed(cell.platform, system().glibc, cell.python_version, tuple(sorted(set(specs))))
        for name, specs in lists.items()
    }


def of_checks(cell: Cell) -> list[str]:
    """What the cell's further checks require, at the target's versions where it has them."""
    listed = [text for script in cell.settings.smoke for text in requirements_of(Path(script))]
    versions = cell.target.optional if cell.target else {}
    names = set(map(name_of, listed))
    return listed + [f"{name}=={version}" for name, version in versions.items() if name in names]


def name_of(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement, maxsplit=1)[0])


def base_key(cell: Cell) -> str | None:
    base = cell.settings.base
    return f"{cell.platform}/{base}" if base and base != "scratch" else None
