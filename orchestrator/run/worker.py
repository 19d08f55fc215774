"""What a machine has at hand to do a node's work. Its tools are imported on first use."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator import execute
from orchestrator.base.files import Cache
from orchestrator.base.progress import Progress
from orchestrator.execute import Engine
from orchestrator.lock.file import LockedSource
from orchestrator.lock.trees import Trees
from orchestrator.matrix.cells import Matrix
from orchestrator.plan.graph import SmokeStep
from orchestrator.store.store import Store

if TYPE_CHECKING:
    from orchestrator.publish.publisher import Publisher


@dataclass(frozen=True)
class Worker:
    engine: Engine
    cache: Cache
    progress: Progress
    store: Store
    trees: Trees
    jobs: int | None = None
    surroundings: "execute.Surroundings | None" = None
    shares_objects: bool = False
    """Whether compiled objects are looked for in the store, and put there."""
    other_store: str | None = None
    """The address of a further store whose objects are read."""

    @classmethod
    def of(cls, store: Store, progress: Progress) -> "Worker":
        """A worker for a store alone, with no matrix."""
        return cls(Engine(), Cache(), progress, store, Trees(Cache(), Path.cwd()))

    def sharing_as(self, matrix: Matrix) -> "Worker":
        """This worker, sharing objects as the matrix says."""
        cache, url = matrix.options.cache, matrix.options.store_url
        if cache == "local":
            return self
        if cache != "store":
            return replace(self, shares_objects=True, other_store=cache)
        is_matrix_store = self.store.given_url == url
        return replace(self, shares_objects=True, other_store=None if is_matrix_store else url)

    @property
    def runner(self) -> "execute.StepRunner":
        from orchestrator.run.sharing import sharing

        trade = partial(sharing, self.store, self.other_store, self.progress)
        parts = self.engine, self.cache, self.progress, self.jobs, self.surroundings
        return execute.StepRunner(*parts, trade if self.shares_objects else None)

    @property
    def publisher(self) -> "Publisher":
        from orchestrator.publish.publisher import Publisher

        return Publisher(self.engine, self.cache, self.progress, self.store)

    def tree(self, source: LockedSource | None) -> Path:
        assert source, "a preview cannot be run"
        return self.trees.supply(source)

    def device(self, smoke: SmokeStep) -> str:
        """What the test would run on here. A GPU counts only for a build that could use it."""
        if smoke.emulated:
            return "emulated"
        if not smoke.wants_gpu or not self.engine.may_have_gpu:
            return "cpu"
        for environment in smoke.environment.lineage["base"].lineage.values():
            image = execute.make_image(self.engine, self.cache, self.progress, environment)
        return "gpu" if execute.has_gpu(self.engine, image) else "cpu"
