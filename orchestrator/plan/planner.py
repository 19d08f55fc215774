"""Turns a cell and the lock into a build. It reads no clock, engine, store or network."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from orchestrator.base.errors import InputError
from orchestrator.base.model import sha256_of
from orchestrator.knowledge import eras
from orchestrator.lock.file import Lock, LockedSource, describe
from orchestrator.lock.needs import PipNeed, base_key, conda_needs, pip_needs
from orchestrator.matrix.cells import Cell, Matrix
from orchestrator.matrix.profile import Profile
from orchestrator.matrix.rules import Skip, skip_of
from orchestrator.plan.checks import board_files, smoke_files
from orchestrator.plan.environments import EnvironmentPlanner, Environments
from orchestrator.plan.graph import Build, CellTest, Environment, WheelStep
from orchestrator.plan.model import BuildInfo, File, Slot
from orchestrator.plan.notes import notes_on
from orchestrator.plan.steps import StepPlanner


@dataclass(frozen=True)
class Planned:
    cell: Cell
    era: eras.Era | None
    """None where only the tree can tell, and it has not been fetched."""
    skip: Skip | None = None
    build: Build | None = None
    """None for a cell that is skipped or not yet locked."""
    lock_lacks: str = ""
    notes: tuple[str, ...] = ()
    plain: Callable[[], Build] | None = field(default=None, compare=False)
    """Gives the same build with no speed-up."""

    @property
    def slot(self) -> Slot:
        return Slot(self.cell.id, self.cell.platform, self.cell.optimize)

    def refuse_if_skipped(self) -> None:
        if self.skip:
            raise InputError(f"{self.cell.id} is skipped: {self.skip.reason}")


@dataclass(frozen=True)
class _Setup:
    """What is the same for all commits that require the same packages."""

    lock_lacks: str
    builder: Environments
    with_python: Environment | None
    """None for a runtime-only cell, which has no image."""
    pip: dict[str, PipNeed]
    checks: tuple[File, ...]
    patches: tuple[str, ...]


class Planner:
    def __init__(self, matrix: Matrix, lock: Lock, stale: Collection[str] = ()) -> None:
        """`stale` names the sources whose entries in the lock no longer hold."""
        self._matrix = matrix
        self._lock = lock
        self._sources = {
            name: None if name in stale else lock.source(name, spec)
            for name, spec in matrix.sources.items()
        }
        self._stale = stale
        self._environments = cache(partial(EnvironmentPlanner, lock))  # one for each platform
        self._setups: dict[object, _Setup] = {}
        self._step_planners: dict[object, StepPlanner] = {}
        self._bindings: dict[object, WheelStep] = {}

    def plan(self, cell: Cell) -> Planned:
        source = self._sources[cell.tvm]
        era = self._era(cell)
        lacks = "the files of its source" if cell.tvm in self._stale else "its source"
        if era is None:
            return Planned(cell, None, lock_lacks=lacks)
        profile = Profile(cell, era, source.features if source else None)
        if skip := skip_of(profile):
            return Planned(cell, era, skip)
        notes = tuple(notes_on(profile))
        if source:
            lacks = self._setup(profile, source).lock_lacks
        if lacks or source is None:
            return Planned(cell, era, lock_lacks=lacks, notes=notes)
        build, plain = self._build(profile, source), partial(self._plain, profile, source)
        return Planned(cell, era, build=build, notes=notes, plain=plain)

    def _plain(self, profile: Profile, source: LockedSource) -> Build:
        return self._build(replace(profile, cell=replace(profile.cell, plain=True)), source)

    def preview(self, cell: Cell) -> Build:
        """The build as far as it is known; an unknown era is taken for the newest proven one."""
        proven = (era for era in eras.eras().values() if era.proven == "real tree")
        return self._build(Profile(cell, self._era(cell) or next(proven)), None)

    def _era(self, cell: Cell) -> eras.Era | None:
        if source := self._sources[cell.tvm]:
            return eras.named(source.era)
        return eras.guess(self._matrix.sources[cell.tvm].ref or "")

    def _setup(self, profile: Profile, source: LockedSource | None) -> _Setup:
        cell = profile.cell
        memo = (  # cells with the same overrides share one Settings, which cannot be hashed
            (profile.era.name, profile.features),
            (cell.flavour, cell.python, cell.platform, id(cell.settings)),
            cell.desktop and id(cell.desktop.settings),
            source and (source.tree.requires, source.bindings and source.bindings.requires),
        )
        if memo not in self._setups:
            pip = pip_needs(profile, source) if source else {}
            environments = self._environments(cell.engine_platform)
            builder = environments.builder(profile, pip.get("builder"))
            lacks = self._lock_lacks(profile, pip)
            if profile.desktop:
                lacks = lacks or self._setup(profile.desktop, source).lock_lacks
                image, checks = None, board_files(profile)
            else:
                image = environments.with_python(profile, builder["base"], pip.get("runtime"))
                checks = smoke_files(cell.backends, cell.checks, cell.target)
            self._setups[memo] = _Setup(
                lock_lacks=lacks,
                builder=builder,
                with_python=image,
                pip=pip,
                checks=checks,
                patches=tuple(
                    f"{path.name}@{sha256_of(path)[:8]}"
                    for path in map(Path, cell.settings.patches)
                ),
            )
        return self._setups[memo]

    def _lock_lacks(self, profile: Profile, pip: dict[str, PipNeed]) -> str:
        lock, base, needs = self._lock, base_key(profile.cell), conda_needs(profile).values()
        absent = (need for need in needs if lock.environment(need.key) is None)
        lacking = [f"the {need.name} packages" for need in absent if not need.is_optional]
        if any(need.key not in lock.requirements for need in pip.values()):
            lacking.append("its Python requirements")
        if base and base not in lock.bases:
            lacking.append("its base image")
        return ", ".join(lacking)

    def _build(self, profile: Profile, source: LockedSource | None) -> Build:
        cell, setup = profile.cell, self._setup(profile, source)
        # Cells that differ only in their Python share these steps.
        same = (
            cell.tvm,
            cell.flavour,
            cell.platform,
            cell.target and cell.python,
            id(cell.settings),
            cell.plain,
        )
        planner = StepPlanner(profile, source, setup.builder)
        shared = self._step_planners.setdefault((same, source is None), planner)
        steps: tuple[WheelStep, ...] = (shared.package,)
        if recipe := profile.era.bindings:
            memo = cell.tvm, setup.builder["bindings"].key, cell.settings.patches, source is None
            if memo not in self._bindings:
                self._bindings[memo] = planner.bindings(recipe)
            steps += (self._bindings[memo],)

        desktop = self._build(profile.desktop, source) if profile.desktop else None
        info = self._info(profile, source, shared.version, desktop.info if desktop else None)
        environments = self._environments(cell.engine_platform)
        if desktop:
            tested = environments.board(profile, desktop.smoke.environment, setup.pip.get("board"))
        else:
            assert setup.with_python
            tested = environments.runtime(setup.with_python, info, steps)
            if "checks" in setup.pip:
                tested = environments.checks(tested, setup.pip["checks"])
        smoke = CellTest(
            title=cell.id,
            environment=tested,
            files=setup.checks,
            wants_gpu="cuda" in cell.backends,
            for_board=steps if desktop else (),
            emulated=cell.is_cross,
            target=info.target,
            registry=None if desktop else self._matrix.options.registry,
        )
        return Build(info, shared.compile, steps, smoke, desktop)

    def _info(
        self, profile: Profile, source: LockedSource | None, version: str, desktop: BuildInfo | None
    ) -> BuildInfo:
        cell = profile.cell
        pip = (spec for need in profile.needs for spec in need.pip)
        return BuildInfo(
            version=version,
            origin=describe(self._matrix.sources[cell.tvm]),
            commit=source.commit if source else None,
            era=profile.era.name,
            backend=cell.flavour,
            backends=cell.backends,
            python=cell.python_version,
            target=cell.python if cell.target else None,
            platform=cell.platform,
            optimize=cell.optimize,
            glibc=profile.glibc,
            llvm="none" if desktop else profile.llvm,
            cuda=profile.cuda,
            also_install=profile.fill_all(pip),
            options=tuple(f"{name}={value}" for name, value in sorted(cell.settings.cmake.items())),
            patches=self._setup(profile, source).patches,
            packages=cell.settings.packages,
            requires=cell.settings.requires,
            desktop=desktop,
        )
