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

FOR_THE_WHEELS_CPU = ("sdk", "board")
"""In a cross-compiled cell, every other prefix is for the engine's."""


@dataclass(frozen=True)
class CondaNeed:
    """One prefix, /opt/<name>. Each is solved alone, so that a change to one leaves the rest."""

    name: str
    platform: str
    glibc: str
    specs: tuple[str, ...]

    @property
    def is_optional(self) -> bool:
        """It only saves time, so a lock from before it existed is still whole."""
        return self.name == "allocator"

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
    cell, shared = profile.cell, system()
    specs = _of_builder(profile) | (_of_board(profile) if cell.runtime_only else _of_image(profile))
    found = {}
    for name, filled in specs.items():
        if filled:
            platform = cell.platform if name in FOR_THE_WHEELS_CPU else cell.engine_platform
            glibc = profile.glibc if name == "glibc" else shared.glibc
            found[name] = CondaNeed(name, platform, glibc, filled)
    return found


def _of_builder(profile: Profile) -> dict[str, tuple[str, ...]]:
    cell, era, shared = profile.cell, profile.era, system()
    sdk = (
        spec for name in profile.backends for need in profile.needs_of(name) for spec in need.build
    )
    specs = {
        "base": shared.base,
        "cc": (*shared.cc, _sysroot(cell, shared.glibc)),  # which has every image's C library
        "tools": shared.tools,
        "compiler": (*profile.compiler.packages, _sysroot(cell, shared.glibc)),
        "allocator": era.speed_ups.packages if era.speed_ups else (),
        "cross": profile.fill_all(shared.cross.packages) if cell.is_cross else (),
        "llvm": () if cell.runtime_only else profile.fill_all(era.llvm.packages),
        "sdk": profile.fill_all(sdk) + cell.settings.packages,
    }
    if era.bindings:
        specs["bindings"] = (f"python={profile.bindings_python}", *era.bindings.packages)
    return specs


def _of_image(profile: Profile) -> dict[str, tuple[str, ...]]:
    cell, shared = profile.cell, system()
    specs = {
        "python": profile.fill_all(shared.interpreter),
        "extra": cell.settings.image.packages,
    }
    for name in profile.backends:
        run = (spec for need in profile.needs_of(name) for spec in need.run)
        specs[f"{name}-runtime"] = profile.fill_all(run)
    if profile.glibc != shared.glibc:
        specs["glibc"] = (_sysroot(cell, profile.glibc),)
    return specs


def _of_board(profile: Profile) -> dict[str, tuple[str, ...]]:
    """A runtime-only cell has no image. Its test adds these to that of its desktop."""
    shared = system()
    return {
        "board": profile.fill_all(shared.interpreter),
        "emulator": profile.fill_all(shared.cross.emulator) if profile.cell.is_cross else (),
    }


def _sysroot(cell: Cell, glibc: str) -> str:
    return f"sysroot_{cell.engine_platform}={glibc}"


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
    """What a cell needs of PyPI: `runtime` for its image, `checks` or `board` for its tests."""
    cell = profile.cell
    of_bindings = _not_built_here(profile, (source.bindings or source.tree).requires)
    pins = cell.target.pins if cell.target else []
    runtime = [*requirements(profile, source), *of_bindings, *pins, *cell.settings.image.pip]
    extra = of_checks(cell) + worker_packages(profile.era)
    linked = [spec for need in profile.needs for spec in need.wheels]
    lists = {"runtime": runtime}
    if cell.runtime_only:
        lists = {"board": [*requirements(profile, source), *of_bindings, *pins, *extra]}
    elif extra:
        lists["checks"] = runtime + extra
    if linked:
        lists["builder"] = linked
    return {
        name: PipNeed(cell.platform, system().glibc, cell.python_version, tuple(sorted(set(specs))))
        for name, specs in lists.items()
    }


def of_checks(cell: Cell) -> list[str]:
    """What the cell's further checks require, at the target's versions where it has them."""
    listed = [text for script in cell.checks for text in requirements_of(Path(script))]
    versions = cell.target.optional if cell.target else {}
    names = set(map(name_of, listed))
    return listed + [f"{name}=={version}" for name, version in versions.items() if name in names]


def name_of(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement, maxsplit=1)[0])


def base_key(cell: Cell) -> str | None:
    base = cell.settings.base
    return f"{cell.engine_platform}/{base}" if base and base != "scratch" else None
