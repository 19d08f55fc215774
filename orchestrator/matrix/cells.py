"""A matrix and its cells, as the rest of the tool sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from orchestrator.base.lists import select
from orchestrator.knowledge.targets import Target, targets
from orchestrator.matrix import spelling
from orchestrator.matrix.schema import Options, Settings, Source

Optimize = Literal["release", "quick", "debug"]


@dataclass(frozen=True)
class Cell:
    tvm: str
    backend: str
    python: str
    """A version, or the name of a target."""
    platform: str
    optimize: Optimize
    settings: Settings
    """The overrides that apply, merged, with every path made absolute."""
    plain: bool = False
    """Whether to compile just as the tree would, with no speed-up."""
    desktop: "Cell | None" = None
    """Of a runtime-only cell: the full one that compiles for it. The matrix need not list it."""
    names_platform: bool = False
    """Whether the id has to tell it from a cell for linux-64."""

    @property
    def id(self) -> str:
        python = self.python if self.target else f"py{self.python}"
        words = [self.tvm, self.flavour, python]
        if self.names_platform:
            words.append(self.platform)
        return "-".join(words)

    @property
    def runtime_only(self) -> bool:
        return self.desktop is not None

    @property
    def flavour(self) -> str:
        """The backend as ids and indexes name it, which sets a runtime-only wheel apart."""
        return f"{self.backend}-runtime" if self.runtime_only else self.backend

    @property
    def engine_platform(self) -> str:
        """The platform of the containers that build and test it."""
        return (self.desktop or self).platform

    @property
    def is_cross(self) -> bool:
        return self.engine_platform != self.platform

    @property
    def checks(self) -> tuple[str, ...]:
        """Its further smoke checks. Those that its desktop has too are taken to need a compiler."""
        others = self.desktop.settings.smoke if self.desktop else ()
        return tuple(check for check in self.settings.smoke if check not in others)

    @property
    def target(self) -> Target | None:
        return targets().get(self.python)

    @property
    def python_version(self) -> str:
        return self.target.python if self.target else self.python

    @property
    def backends(self) -> tuple[str, ...]:
        return spelling.backend_names(self.backend)


@dataclass(frozen=True)
class Matrix:
    path: Path
    options: Options
    sources: dict[str, Source]
    cells: tuple[Cell, ...]

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def lock_path(self) -> Path:
        return self.path.with_suffix(".lock")

    @property
    def store(self) -> str:
        """A URL, or an absolute folder."""
        store = self.options.store
        return store if "://" in store else str(self.resolve(store))

    def url_of(self, store: str) -> str | None:
        """The matrix's `store_url`, if `store` is the matrix's store, however it is written."""
        if store.rstrip("/") == self.store.rstrip("/") or Path(store).resolve() == Path(self.store):
            return self.options.store_url
        return None

    def resolve(self, path: str) -> Path:
        return resolve(self.folder, path)

    def select(self, globs: Sequence[str]) -> list[Cell]:
        """The cells whose ids match any of the globs, or all if there is none."""
        return select(self.cells, globs, lambda cell: [cell.id], "cell")


def with_desktops(cells: Sequence[Cell]) -> list[Cell]:
    """All the cells whose wheels it takes to build and test these."""
    return [*cells, *(cell.desktop for cell in cells if cell.desktop)]


def resolve(folder: Path, path: str) -> Path:
    return (folder / (Path.home() / path[2:] if path.startswith("~/") else path)).resolve()
