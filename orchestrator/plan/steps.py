"""The steps that make a cell's wheels, each with its files and its key."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from orchestrator.base import templates
from orchestrator.base.model import digest
from orchestrator.knowledge.backends import backends
from orchestrator.knowledge.eras import Bindings, Distribution
from orchestrator.knowledge.system import system
from orchestrator.lock.file import LockedSource
from orchestrator.lock.needs import requirements
from orchestrator.matrix.profile import Profile
from orchestrator.plan import scripts, versions
from orchestrator.plan.model import File, Stage, Step
from orchestrator.plan.stages import Stages

OPTIMIZATION = {"release": "-O2", "quick": "-O0"}
UNLOCKED = "0" * 64


@dataclass(frozen=True)
class StepPlanner:
    profile: Profile
    source: LockedSource | None
    stages: Stages

    @cached_property
    def compile(self) -> Step:
        profile, era = self.profile, self.profile.era
        batching = profile.cell.settings.batching
        settings = {
            **self._compiling("llvm", "sdk"),
            "patches": [patch.path for patch in self._patches],
            "backend_options": [
                era.option(option)
                for name, backend in profile.backends.items()
                for option in (backend.option, *profile.options_of(name))
            ],
            "targets": [name for text in era.targets for name in profile.for_each_backend(text)],
            "batch_size": system().batch_size if batching else 0,
            "prelude": era.prelude.model_dump() if era.prelude and batching else None,
        }
        files = [*self._files("compile", settings), *self._patches, self._config]
        return self._step("compile", self._stage, files, self._tree)

    @cached_property
    def package(self) -> Step:
        """The version holds the key, so the key is that of the same step with a blank for it."""
        key = self._package_as(self._version_for(UNLOCKED)).key
        return self._package_as(self._version_for(key)).model_copy(update={"key": key})

    @cached_property
    def version(self) -> str:
        return self._version_for(self.package.key)

    def bindings(self, recipe: Bindings) -> Step:
        def step(build_tag: str) -> Step:
            wheel = self._wheel(recipe.name, self._bindings_version, system().glibc, build_tag)
            settings: dict[str, Any] = {
                **self._compiling("bindings"),
                "patches": [patch.path for patch in self._bindings_patches],
                "folder": recipe.folder,
                "cmake": recipe.cmake,
                "wheel": {**wheel, "external": [], "search": []},
            }
            if recipe.cython:
                settings["cython"] = recipe.cython.model_dump()
                settings["wheel"]["metadata"] = self._metadata(
                    recipe.name, self._bindings_version, ["its Cython module"], []
                )
            files = [*self._files("bindings", settings), *self._bindings_patches]
            if recipe.cython:
                script = scripts.script("build/extension.py", "scripts/bindings.py")
                files = [script if file.path == script.path else file for file in files]
            return self._step("bindings", self.stages["bindings"], files, self._bindings_code)

        # The version names the code, which TVM requires; the build tag tells its builds apart.
        key = step("").key
        return step(f"1{key[:8]}").model_copy(update={"key": key})

    @property
    def _stage(self) -> Stage:
        return self.stages.get("sdk") or self.stages["llvm"]

    @property
    def _tree(self) -> str:
        return self.source.tree.hash if self.source else UNLOCKED

    @cached_property
    def _patches(self) -> tuple[File, ...]:
        return scripts.of_user("patches", ".patch", self.profile.cell.settings.patches)

    @cached_property
    def _bindings_patches(self) -> list[File]:
        recipe = self.profile.era.bindings
        return [p for p in self._patches if recipe and f"{recipe.folder}/".encode() in p.content]

    @cached_property
    def _bindings_code(self) -> str:
        project = self.source and self.source.bindings
        return digest(project.hash if project else UNLOCKED, self._bindings_patches)

    @property
    def _bindings_version(self) -> str:
        project = self.source and self.source.bindings
        return f"{project.version if project else 0}+{versions.short(self._bindings_code)}"

    @cached_property
    def _config(self) -> File:
        profile, era = self.profile, self.profile.era
        flags = f"{OPTIMIZATION[profile.cell.optimize]} -DNDEBUG"
        switches = {
            era.option(backend.option): "ON" if name in profile.backends else "OFF"
            for name, backend in backends().items()
            if name in profile.backends or not backend.feature or profile.has(backend.feature)
        }
        switches[era.option("USE_LLVM")] = system().use_llvm
        for need in profile.needs:
            switches |= {name: profile.fill(value) for name, value in need.cmake.items()}
        sections = {
            "Backends": switches,
            "Build": {
                "CMAKE_BUILD_TYPE": "Release",
                "CMAKE_C_FLAGS_RELEASE": flags,
                "CMAKE_CXX_FLAGS_RELEASE": flags,
                **{era.option(name): value for name, value in era.cmake.items()},
            },
        }
        own = {
            era.option(name): value for name, value in sorted(profile.cell.settings.cmake.items())
        }
        sections = {
            title: {name: value for name, value in options.items() if name not in own}
            for title, options in sections.items()
        }
        text = templates.render("config.cmake.j2", sections={**sections, "From the matrix": own})
        return File.of("config.cmake", text)

    def _compiling(self, *extra: str) -> dict[str, Any]:
        compiler = self.profile.era.compiler
        present = [f"/opt/{name}" for name in extra if name in self.stages]
        # The bindings' Python must hide the tools', and LLVM's programs not the compiler's.
        return {
            "prefixes": ["/opt/compiler", *present, "/opt/tools", "/opt/base"],
            "libraries_from": [] if "bindings" in extra else present,
            "compiler": compiler.model_dump(exclude={"packages"}),
        }

    def _version_for(self, key: str) -> str:
        cell, source = self.profile.cell, self.source
        identity = source.identity if source else UNLOCKED
        label = versions.local_label(cell.backend, cell.optimize, identity, key)
        return f"{versions.public_version(source) if source else 0}+{label}"

    def _package_as(self, version: str) -> Step:
        settings = {
            "prefixes": ["/opt/tools", "/opt/compiler", "/opt/base"],
            "patches": [patch.path for patch in self._patches],
            "wheels": [self._distribution(each, version) for each in self._wheels],
        }
        files = [*self._files("package", settings), *self._patches]
        return self._step("package", self._stage, files, self.compile.key)

    @cached_property
    def _wheels(self) -> list[Distribution]:
        profile = self.profile
        return [
            recipe.model_copy(update={"libraries": self._libraries(recipe)})
            for recipe in profile.era.wheels
            if not recipe.feature or profile.has(recipe.feature)
        ]

    def _libraries(self, recipe: Distribution) -> dict[str, str]:
        each, listed = self.profile.for_each_backend, recipe.libraries.items()
        return {name: folder for text, folder in listed for name in each(text)}

    def _distribution(self, recipe: Distribution, version: str) -> dict[str, Any]:
        profile, era = self.profile, self.profile.era
        main = profile.cell.settings.distribution or ""
        # The wheels of one build belong together, so each pins the others.
        others = [other for other in self._wheels if other is not recipe]
        requires = [] if recipe.suffix else list(requirements(profile, self.source))
        requires += [f"{main}{other.suffix}=={version}" for other in others]
        external = [
            pattern for backend in profile.backends.values() for pattern in backend.external
        ]
        search = [
            profile.fill(path) for backend in profile.backends.values() for path in backend.search
        ]
        if era.bindings:
            requires.append(f"{era.bindings.name}=={self._bindings_version}")
        if era.bindings and era.bindings.library:
            folder, _, library = era.bindings.library.rpartition("/")
            external.append(library)
            search.insert(0, folder)
        for other in others:
            external += other.libraries
            search[:0] = dict.fromkeys(other.libraries.values())
        metadata = self._metadata(main + recipe.suffix, version, profile.cell.backends, requires)
        return {
            **self._wheel(main + recipe.suffix, version, profile.glibc, ""),
            **recipe.model_dump(exclude={"suffix", "feature", "append"}),
            **({"append": recipe.append} if recipe.append else {}),
            "tag": "py3-none",
            "metadata": metadata,
            "external": external,
            "search": search,
        }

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

    def _wheel(self, name: str, version: str, glibc: str, build_tag: str) -> dict[str, str]:
        return {
            "file_name": versions.file_name(name),
            "version": version,
            "build_tag": build_tag,
            "platform": f"manylinux_{glibc.replace('.', '_')}_{self.profile.platform.machine}",
        }

    @staticmethod
    def _files(name: str, settings: dict[str, Any]) -> list[File]:
        return [
            *scripts.of_step(name),
            File.of(f"{name}.json", json.dumps(settings, indent=2) + "\n"),
        ]

    @staticmethod
    def _step(
        name: Literal["compile", "package", "bindings"],
        stage: Stage,
        files: Sequence[File],
        reads: str,
    ) -> Step:
        key = digest(stage.key, [(file.path, file.sha256) for file in files], reads)
        return Step(name=name, key=key, stage=stage.name, files=tuple(files))
