"""A cell together with its era: every choice that follows from the two."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.version import Version

from orchestrator.knowledge.backends import Backend, Dependencies, backends
from orchestrator.knowledge.eras import Compiler, Era, eras
from orchestrator.knowledge.options import Option, turned_on
from orchestrator.knowledge.system import Platform, system
from orchestrator.matrix.cells import Cell

PYTHON_FLOOR = "python-"  # the feature python-3.10: the tree requires that Python or later
STABLE_ABI = "abi3-"  # the feature abi3-3.12: its bindings for 3.12 serve later Pythons too


@dataclass(frozen=True)
class Profile:
    cell: Cell
    era: Era
    features: tuple[str, ...] | None = None
    """What was found in the tree; None until the source is locked."""
    least_glibc: str = "0"

    def has(self, feature: str) -> bool:
        return feature in (self.era.features if self.features is None else self.features)

    @property
    def python_floor(self) -> str:
        """The oldest Python that the tree supports, by its own word or else its era's."""
        return self._feature_value(PYTHON_FLOOR) or self.era.python.removeprefix(">=")

    def _feature_value(self, prefix: str) -> str | None:
        for feature in self.features or ():
            if feature.startswith(prefix):
                return feature.removeprefix(prefix)
        return None

    @property
    def platform(self) -> Platform:
        return system().platforms[self.cell.platform]

    @cached_property
    def desktop(self) -> "Profile | None":
        return replace(self, cell=self.cell.desktop) if self.cell.desktop else None

    @property
    def compiler(self) -> Compiler:
        era = eras()[system().cross.compiler_of] if self.cell.is_cross else self.era
        return era.compiler

    @property
    def llvm(self) -> str:
        return self.cell.settings.llvm or self.era.llvm.default

    @cached_property
    def cuda(self) -> str | None:
        if "cuda" not in self.cell.backends:
            return None
        named = re.search(r"cuda-([\d.]+)", self.cell.backend)
        return named[1] if named else (self.cell.target or self.era).cuda

    @property
    def cuda_is_from_base(self) -> bool:
        recipe = backends()["cuda"].from_base
        return bool(self.cuda and recipe and Version(self.cuda) < Version(recipe.before))

    @cached_property
    def backends(self) -> dict[str, Backend]:
        found = {name: backends()[name] for name in self.cell.backends}
        for name in found.keys() & self.era.backends.keys():
            found[name] = found[name].adding(self.era.backends[name])
        if self.cuda_is_from_base:
            found["cuda"] = found["cuda"].on_base()
        return found

    @cached_property
    def glibc(self) -> str:
        """The oldest glibc that the wheel claims, and the one that it is tested on."""
        floors = [backend.glibc for backend in self.backends.values() if backend.glibc]
        return max([system().glibc, self.least_glibc, *floors], key=Version)

    @property
    def bindings_python(self) -> str:
        """The Python to build bindings for. Those of the stable ABI's first serve later ones."""
        python = self.cell.python_version
        return min(python, self._feature_value(STABLE_ABI) or python, key=Version)

    @cached_property
    def options(self) -> dict[str, Option]:
        """The known options that the matrix turns on, and that act in this cell."""
        found = {}
        for name, option in turned_on(self.cell.settings.cmake).items():
            if option.backend == "cuda" and self.cuda_is_from_base:
                found[name] = Option(backend="cuda", library=option.library)
            elif option.backend in self.backends:
                found[name] = option
        return found

    @property
    def libraries_not_supplied(self) -> dict[str, str]:
        """The libraries that no package supplies, by the option that needs each."""
        options = self.options.items()
        return {name: each.library for name, each in options if each.library and not each.build}

    def needs_of(self, backend: str) -> list[Dependencies]:
        """The backend's own needs, and those of the options that the matrix turns on."""
        options = [option for option in self.options.values() if option.backend == backend]
        return [self.backends[backend], *options]

    @cached_property
    def needs(self) -> list[Dependencies]:
        found = [need for backend in self.backends for need in self.needs_of(backend)]
        if not self.cell.runtime_only:  # a tree's features are its compiler's
            found += [need for name, need in self.era.with_feature.items() if self.has(name)]
        return found

    def fill(self, text: str) -> str:
        """Fill in the {names} in a recipe's text."""
        return text.format_map(self._placeholders) if "{" in text else text

    def fill_all(self, texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.fill, texts))

    @cached_property
    def _placeholders(self) -> dict[str, str]:
        major = (self.cuda or "0").partition(".")[0]
        suffix = f"-cu{major}" if int(major) < system().plain_cuda_wheels_since else ""
        has_devel = Version(self.llvm).major >= system().libxml2_devel_since
        architectures = (self.cell.target or system()).cuda_architectures
        return {
            "platform": self.cell.platform,
            "machine": self.platform.machine,
            "glibc": self.glibc,
            "python": self.cell.python_version,
            "llvm": self.llvm,
            "libxml2": "libxml2-devel" if has_devel else "libxml2",
            "cuda": self.cuda or "",
            "cuda_major": major,
            "cuda_suffix": suffix,
            "cuda_wheel": f"{suffix}=={major}.*",
            "cuda_target": self.platform.cuda_target,
            "cuda_architectures": ";".join(map(str, architectures)),
        }
