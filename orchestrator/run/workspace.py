"""A matrix with the cache, engine and store that go with it: what most commands start from."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator import execute
from orchestrator.base.errors import Error, InputError
from orchestrator.base.files import Cache
from orchestrator.base.progress import Progress
from orchestrator.lock import file as lockfile
from orchestrator.lock.locker import Locker
from orchestrator.lock.trees import Trees
from orchestrator.matrix.cells import Matrix
from orchestrator.matrix.read import read
from orchestrator.matrix.schema import UPSTREAM, Options
from orchestrator.plan.planner import Planned, Planner
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.store.store import CATALOGUE, Store, open_store

if TYPE_CHECKING:
    from orchestrator.run.cluster import Cluster

DEFAULT_MATRIX = Path("matrix.yaml")


class Workspace:
    def __init__(
        self,
        matrix: Path | Matrix,
        progress: Progress,
        only: Sequence[str] | None = None,
        store: str | Path | None = None,
        output: Path | None = None,
    ) -> None:
        """`output` is a folder that the command writes to, and so is no part of any source."""
        self.matrix = read(matrix) if isinstance(matrix, Path) else matrix
        self._only = only or []
        self.store_location = str(store or self.matrix.store)
        self.cells = self.matrix.select(self._only)
        self.cache = Cache()
        self.engine = execute.Engine()
        self.progress = progress
        written = filter(None, [Path(self.store_location), output])
        self.trees = Trees.of(self.matrix, self.cache, *written)

    @cached_property
    def store(self) -> Store:
        return open_store(self.store_location, self.matrix.url_of(self.store_location))

    def worker(self, jobs: int | None = None) -> Worker:
        parts = self.engine, self.cache, self.progress, self.store, self.trees
        return Worker(*parts, jobs).sharing_as(self.matrix)

    def pool(self, worker: Worker, scheduler: str | None) -> "Threads | Cluster":
        """The cluster whose scheduler has that address, or else this machine."""
        if not scheduler:
            return Threads(worker)
        from orchestrator.run.cluster import Cluster

        return Cluster(scheduler, self.store_location, worker)

    @cached_property
    def planner(self) -> Planner:
        """A planner for the lock as it stands."""
        lock = lockfile.read(self.matrix.lock_path)
        used = {cell.tvm for cell in self.cells}
        entries = {name: lock.source(name, self.matrix.sources[name]) for name in used}
        stale = [
            name for name, entry in entries.items() if entry and not self.trees.is_current(entry)
        ]
        return Planner(self.matrix, lock, stale)

    def plan(self) -> list[Planned]:
        """Plan the selected cells, and lock nothing."""
        return [self.planner.plan(cell) for cell in self.cells]

    def lock(
        self,
        *,
        update_sources: Collection[str] = (),
        update_packages: bool = False,
        frozen: bool = False,
    ) -> tuple[list[Planned], dict[str, Error]]:
        """Lock the selected cells. Returns their plans, and the errors of those that failed."""
        # A release of upstream whose tag rules out all its cells is not worth a download.
        early, sources = Planner(self.matrix, lockfile.Lock()), self.matrix.sources
        known = lockfile.read(self.matrix.lock_path).sources
        needed = {
            cell.tvm
            for cell in self.cells
            if cell.tvm in known or sources[cell.tvm].git != UPSTREAM or not early.plan(cell).skip
        }
        wanted = [cell for cell in self.cells if cell.tvm in needed]
        locker = Locker(self.matrix, self.trees, self._pin, self.progress)
        errors = locker.ensure(
            wanted, update_sources=update_sources, update_packages=update_packages, frozen=frozen
        )
        planner = Planner(self.matrix, locker.lock)
        return [planner.plan(cell) for cell in self.cells], errors

    def _pin(self, image: str, pull: bool) -> str:
        return execute.pin(self.engine, image, pull)

    def refuse_skipped(self, planned: Sequence[Planned]) -> None:
        """Fail for a skipped cell that was named in full. A glob may pass over one."""
        named = {glob.lower() for glob in self._only}
        for each in planned:
            if each.cell.id.lower() in named:
                each.refuse_if_skipped()


def store_without_matrix(path: Path) -> Path | None:
    """The store that `build --tvm` has left in the working directory, if no matrix is there."""
    store = Path(Options().store).absolute()
    is_absent = path == DEFAULT_MATRIX and not path.exists()
    return store if is_absent and (store / CATALOGUE).is_file() else None


def store_of(path: Path, store: str | Path | None) -> Store:
    """The store that was named, which needs no matrix, or else the matrix's."""
    store = store or store_without_matrix(path)
    if store is None:
        return Workspace(path, Progress()).store
    store = str(store)
    if "://" not in store and not Path(store).exists():
        raise InputError(f"There is no store at {store}.", "Check the folder's name.")
    with suppress(InputError):
        return open_store(store, read(path).url_of(store))
    return open_store(store)
