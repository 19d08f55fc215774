"""Plans the steps that make a cell's wheels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from packaging.utils import canonicalize_name

from orchestrator.base import templates
from orchestrator.base.model import digest
from orchestrator.knowledge.eras import Bindings, Distribution
from orchestrator.knowledge.system import system
from orchestrator.lock.file import LockedSource
from orchestrator.lock.needs import requirements
from orchestrator.matrix.profile import Profile
from orchestrator.plan import config, scripts, versions
from orchestrator.plan.environments import Environments
from orchestrator.plan.graph import TreeStep, WheelStep
from orchestrator.plan.model import File
from orchestrator.plan.settings import (
    BindingsSettings,
    CompileSettings,
    PackageSettings,
    StepSettings,
    WheelSettings,
)

BLANK_HASH = "0" * 64
LAST_OF_BUILDER = ("pypi", "sdk", "llvm", "cross", "compiler")


def configure_step(compile_: TreeStep) -> TreeStep:
    """The start of the compile. It reads just what that does, so the same cells share it."""
    return replace(compile_, name="configure")


@dataclass(frozen=True)
class StepPlanner:
    profile: Profile
    source: LockedSource | None
    environments: Environments

    @cached_property
    def compile(self) -> TreeStep:
        cell, era, source = self.profile.cell, self.profile.era, self.source
        batching = cell.settings.batching and not cell.plain
        date = (source and source.date) or ""
        sections = config.sections_of(self.profile, "sdk" in self.environments)
        settings = CompileSettings(
            **self._compiling(self._patches, "llvm", "sdk"),
            config={name: value for each in sections.values() for name, value in each.items()},
            version=self._public_version,
            commit=(source and source.commit) or "",
            date=date and f"{date[:4]}-{date[4:6]}-{date[6:]}",
            options=self._options,
            projects=tuple(wheel.folder for wheel in self._wheels),
            add=era.mend.add,
            leave_out=system().runtime_only.leave_out if cell.runtime_only else (),
            bindings=era.bindings.folder if era.bindings else "",
            batch_size=system().batch_size if batching else 1,
            prelude=era.prelude.macros if era.prelude and batching else None,
            speed_ups=era.speed_ups if batching else None,
            level=config.our_level(self.profile),
            strip=cell.optimize != "debug",
        )
        builder = next(name for name in LAST_OF_BUILDER if name in self.environments)
        return TreeStep(
            name="compile",
            title=f"{self._public_version} {cell.flavour}{self._for_cpu}",
            lane="compile",
            environment=self.environments[builder],
            files=(*_files("compile", settings), *self._patches, config.file_of(sections)),
            source=source,
            code=self._tree,
            settings=settings,
        )

    @cached_property
    def version(self) -> str:
        """The wheels' version. It ends with the package step's key, taken with a blank there."""
        return self._version_for(self._package_as(self._version_for(BLANK_HASH)).key)

    @cached_property
    def package(self) -> WheelStep:
        return self._package_as(self.version)

    def bindings(self, recipe: Bindings) -> WheelStep:
        # The version names the code, which TVM requires; the build tag tells its builds apart.
        untagged = self._bindings_as(recipe, "")
        return self._bindings_as(recipe, f"1{untagged.key[:8]}")

    def _package_as(self, version: str) -> WheelStep:
        settings = PackageSettings(
            prefixes=("/opt/tools", "/opt/compiler", "/opt/base"),
            **self.profile.era.mend.model_dump(exclude={"add"}),
            wheels=tuple(self._distribution(each, version) for each in self._wheels),
        )
        return WheelStep(
            name="package",
            title=self.compile.title,
            environment=self.compile.environment,
            libraries=self.compile,
            files=_files("package", settings),
            source=self.source,
            code=self._tree,
            settings=settings,
        )

    def _bindings_as(self, recipe: Bindings, build_tag: str) -> WheelStep:
        version, metadata = self._bindings_version, None
        environment, speed_ups = self.environments["bindings"], self.profile.era.speed_ups
        if recipe.cython:
            metadata = self._metadata(recipe.name, version, ["its Cython module"], [])
        settings = BindingsSettings(
            **self._compiling(self._bindings_patches, "bindings"),
            folder=recipe.folder,
            cmake=recipe.cmake,
            rewrite=recipe.rewrite,
            allocator=speed_ups.allocator
            if speed_ups and "allocator" in environment.lineage
            else {},
            wheel=self._wheel(
                recipe.name, version, system().glibc, build_tag=build_tag, metadata=metadata
            ),
            cython=recipe.cython,
        )
        files = [*_files("bindings", settings), *self._bindings_patches]
        if recipe.cython:
            script = scripts.script("build/extension.py", "scripts/bindings.py")
            files = [script if file.path == script.path else file for file in files]
        return WheelStep(
            name="bindings",
            title=f"{self._public_version} py{self.profile.cell.python_version}{self._for_cpu}",
            lane="bindings",
            environment=environment,
            files=tuple(files),
            source=self.source,
            code=self._bindings_code,
            settings=settings,
        )

    @property
    def _for_cpu(self) -> str:
        return f" for {self.profile.platform.machine}" if self.profile.cell.is_cross else ""

    @property
    def _tree(self) -> str:
        return self.source.tree.hash if self.source else BLANK_HASH

    @cached_property
    def _public_version(self) -> str:
        return versions.public_version(self.source) if self.source else "0"

    @cached_property
    def _patches(self) -> tuple[File, ...]:
        return scripts.of_user("patches", ".patch", self.profile.cell.settings.patches)

    @cached_property
    def _bindings_patches(self) -> list[File]:
        recipe = self.profile.era.bindings
        return [p for p in self._patches if recipe and f"{recipe.folder}/".encode() in p.content]

    @cached_property
    def _bindings_code(self) -> str:
        project, recipe = self.source and self.source.bindings, self.profile.era.bindings
        changes = self._bindings_patches, recipe and recipe.rewrite
        return digest(project.hash if project else BLANK_HASH, *changes)

    @property
    def _bindings_version(self) -> str:
        project = self.source and self.source.bindings
        return f"{project.version if project else 0}+{versions.short(self._bindings_code)}"

    @property
    def _options(self) -> dict[str, str]:
        profile, era = self.profile, self.profile.era
        backends = [era.option(backend.option) for backend in profile.backends.values()]
        own = map(era.option, sorted(profile.cell.settings.cmake))
        advice = dict.fromkeys(backends, "Leave that backend out for this source.")
        mend = "Mend it, or give its override a `match` without this source."
        return advice | dict.fromkeys(own, mend)

    def _compiling(self, patches: Sequence[File], *extra: str) -> dict[str, Any]:
        """The settings that both steps with a compiler have."""
        profile, is_cross = self.profile, self.profile.cell.is_cross
        present = [f"/opt/{name}" for name in extra if name in self.environments]
        programs = present
        if is_cross:  # the programs of the sdk are for the other CPU
            programs = ["/opt/cross", *(prefix for prefix in present if prefix != "/opt/sdk")]
        # The bindings' Python must hide the tools', and LLVM's programs not the compiler's.
        return {
            "prefixes": ["/opt/compiler", *programs, "/opt/tools", "/opt/base"],
            "libraries_from": [] if "bindings" in extra else present,
            "compiler": profile.compiler.model_dump(exclude={"packages"}),
            "cross": profile.platform.triple if is_cross else None,
            "patches": [patch.path for patch in patches],
        }

    def _version_for(self, key: str) -> str:
        cell = self.profile.cell
        identity = self.source.identity if self.source else BLANK_HASH
        label = versions.local_label(cell.flavour, cell.optimize, identity, key)
        return versions.wheel_version(self._public_version, cell.settings.post, label)

    @cached_property
    def _wheels(self) -> list[Distribution]:
        wheels = self.profile.era.wheels
        return [wheel for wheel in wheels if not wheel.feature or self.profile.has(wheel.feature)]

    def _distribution(self, recipe: Distribution, version: str) -> WheelSettings:
        profile, bindings = self.profile, self.profile.era.bindings
        main = profile.cell.settings.distribution or ""
        requires = [] if recipe.suffix else list(requirements(profile, self.source))
        # The wheels of one build belong together, so each pins the others.
        requires += [f"{main}{w.suffix}=={version}" for w in self._wheels if w is not recipe]
        external: list[str] = []
        search: list[str] = []
        if bindings:
            requires.append(f"{bindings.name}=={self._bindings_version}")
            search += filter(None, [bindings.library_folder])
        for backend in profile.backends.values():
            external += backend.external
            search += map(profile.fill, backend.search)
        name = main + recipe.suffix
        has = list(profile.cell.backends)
        if profile.cell.runtime_only:
            has[0] = "only its runtime, for the CPU"  # in place of llvm
        metadata = self._metadata(name, version, has, requires)
        return self._wheel(
            name, version, profile.glibc, metadata=metadata, external=external, search=search
        )

    def _metadata(
        self, name: str, version: str, has: Sequence[str], requires: Sequence[str]
    ) -> str:
        return templates.render(
            "METADATA.j2",
            name=name,
            version=version,
            backends=has,
            commit=self.source and self.source.commit,
            tree=self._tree,
            python=(self.source and self.source.tree.requires_python) or self.profile.era.python,
            requires=requires,
        )

    def _wheel(self, name: str, version: str, glibc: str, **more: Any) -> WheelSettings:
        tag = f"manylinux_{glibc.replace('.', '_')}_{self.profile.platform.machine}"
        file_name = canonicalize_name(name).replace("-", "_")
        return WheelSettings(file_name=file_name, version=version, platform=tag, **more)


def _files(step: str, settings: StepSettings) -> tuple[File, ...]:
    text = settings.model_dump_json(indent=2) + "\n"
    return *scripts.of_step(step), File.of(f"{step}.json", text)
