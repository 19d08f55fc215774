"""The folders in which the benchmark works, each with a matrix, a cache and a store of its own."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from subprocess import PIPE
from typing import Any

from bench.images import MadeImages
from bench.meter import Meter, require_idle
from bench.results import ROOT, Usage
from orchestrator.base.errors import Error, InputError
from orchestrator.base.files import Cache
from orchestrator.base.progress import watcher
from orchestrator.execute.client import Engine
from orchestrator.lock import file as lockfile
from orchestrator.lock.trees import Trees
from orchestrator.matrix.cells import Cell, Matrix
from orchestrator.matrix.read import read
from orchestrator.matrix.schema import is_folder
from orchestrator.plan.graph import Build
from orchestrator.plan.planner import Planner
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.store.store import Store, open_store

Said = list[tuple[float, str]]
"""The lines of a command's progress, each with the seconds since its start."""


def share_downloads(cache: Cache) -> None:
    """What comes from the network is shared with the user's own cache; nothing that is built is."""
    for name in "downloads", "repodata", "uv", "locks":
        if not os.path.lexists(link := cache.folder() / name):
            link.symlink_to(Cache().folder(name))


@dataclass(frozen=True)
class Place:
    folder: Path

    @property
    def matrix(self) -> Path:
        return self.folder / "matrix.yaml"

    @property
    def lock(self) -> Path:
        return self.folder / "matrix.lock"

    @property
    def cache(self) -> Cache:
        return Cache(self.folder / "cache")

    @property
    def store(self) -> Store:
        return open_store(str(self.folder / "artifacts"))

    def pool(self, engine: Engine) -> Threads:
        trees = Trees(self.cache, self.folder)
        return Threads(Worker(engine, self.cache, watcher(), self.store, trees))

    def builds(self, ids: Sequence[str] = ()) -> dict[str, tuple[Cell, Build]]:
        matrix = read(self.matrix)
        planner = Planner(matrix, lockfile.read(self.lock))
        planned = (planner.plan(cell) for cell in matrix.select(ids))
        return {each.cell.id: (each.cell, each.build) for each in planned if each.build}

    def run(self, command: str, ids: Sequence[str] = (), meter: Meter | None = None) -> Said:
        only = (word for id_ in ids for word in ("--only", id_))
        return self.run_words([command, "--json", "-f", str(self.matrix), *only], meter)

    def run_words(self, words: Sequence[str], meter: Meter | None = None) -> Said:
        """Run tvm-matrix as a user does."""
        peak, output = self.folder / "peak", self.folder / "output.json"
        command = [sys.executable, "-S", "-I", str(ROOT / "bench/launch.py"), str(peak)]
        command += ["/usr/bin/env", f"TVM_MATRIX_CACHE={self.cache.root}"]
        command += [sys.executable, "-m", "orchestrator", *words]
        started, said = time.monotonic(), []
        with (
            output.open("wb") as file,
            subprocess.Popen(command, cwd=ROOT, stdout=file, stderr=PIPE, text=True) as process,
        ):
            for line in process.stderr or ():
                said.append((time.monotonic() - started, line))
                sys.stderr.write(line)
        if status := process.returncode:
            raise Error(f"`tvm-matrix {words[0]}` ended with status {status}.", f"See {output}.")
        if meter:
            meter.peak_kib = max(meter.peak_kib, int(peak.read_text()))
        return said

    def measure(
        self, command: str, ids: Sequence[str], state: str, engine: Engine | None
    ) -> tuple[Usage, Said]:
        """A figure counts only if every cell ends in `state`: it is then of the work it claims."""
        with Meter().running(engine) as meter:
            said = self.run(command, ids, meter)
        cells = json.loads((self.folder / "output.json").read_bytes())["cells"]
        if (found := {cell["state"] for cell in cells}) != {state}:
            raise Error(f"The cells in {self.folder} are {', '.join(sorted(found))}, not {state}.")
        return meter.usage, said


@dataclass(frozen=True)
class Bench:
    matrix: Matrix
    work: Path
    lock: Path
    """The lock to start from, if there is such a file."""
    rough: bool = False
    """Whether to go on with a busy machine, and the images and downloads that it has."""
    engine: Engine = field(default_factory=Engine)

    @cached_property
    def images(self) -> MadeImages:
        return MadeImages(self.engine, self.work / "images.txt")

    def require_idle(self) -> None:
        if not self.rough:
            require_idle()

    def new_machine(self, name: str, ids: Sequence[str], **keys: Any) -> Place:
        """A place with the matrix and its lock, and no cache, store or image."""
        place = self.place(name, ids, fresh=True, **keys)
        if not self.rough:
            shutil.rmtree(place.cache.root)
            self.images.clear()
        return place

    @property
    def first(self) -> Cell:
        return self.matrix.cells[0]

    @cached_property
    def cells(self) -> list[Cell]:
        """Those of the first source."""
        return [cell for cell in self.matrix.cells if cell.tvm == self.first.tvm]

    def differing_in(self, axis: str) -> list[str]:
        """The ids of the cells that are like the first but for one axis."""
        same = {"tvm", "backend", "python"} - {axis}
        found = [
            cell.id
            for cell in self.matrix.cells[1:]
            if all(getattr(cell, name) == getattr(self.first, name) for name in same)
        ]
        if not found:
            raise InputError(f"{self.matrix.path} lists only one {axis}.", "Add a second.")
        return found

    def place(self, name: str, ids: Sequence[str], *, fresh: bool = False, **keys: Any) -> Place:
        """With the cells `ids` locked, to the same packages in every place."""
        master, place = self._written("lock", {}), Place(self.work / name)
        if not master.lock.exists() and self.lock.exists():
            shutil.copyfile(self.lock, master.lock)
        if len(master.builds(ids)) < len(ids):
            master.run("lock", ids)
        if fresh:
            shutil.rmtree(place.folder, ignore_errors=True)
        shutil.copyfile(master.lock, self._written(name, keys).lock)
        return place

    def _written(self, name: str, keys: dict[str, Any]) -> Place:
        place = Place(self.work / name)
        share_downloads(place.cache)
        axes = {
            "tvm": {source: self.source(source) for source in self.matrix.sources},
            "python": list(dict.fromkeys(cell.python for cell in self.cells)),
            "backend": list(dict.fromkeys(cell.backend for cell in self.cells)),
        }
        place.matrix.write_text(json.dumps(axes | keys, ensure_ascii=False), encoding="utf-8")
        return place

    def source(self, name: str) -> dict[str, Any]:
        """As a matrix in another folder must write it."""
        spec = self.matrix.sources[name].model_dump(exclude_defaults=True)
        for key in {"path", "git"} & spec.keys():
            if is_folder(spec[key]):
                spec[key] = str(self.matrix.resolve(spec[key]))
        return spec
