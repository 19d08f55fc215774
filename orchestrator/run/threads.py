"""The pool that runs nodes on this machine."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

from orchestrator.base.errors import Error, HostError, attempt
from orchestrator.plan.graph import Lane, Node, SmokeStep
from orchestrator.run.scheduler import Outputs
from orchestrator.run.worker import Worker


class Threads:
    lanes: Mapping[Lane, int] = {"compile": 1, "bindings": 1, "other": 2}  # one fills the cores

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    @contextmanager
    def opened(self, platforms: Iterable[str]) -> Iterator[None]:
        """Check the engine, so that a lack of one is told once and not for each cell.

        If it runs only some of the platforms, the cells of the others fail one by one.
        """
        refusals = [attempt(self._worker.engine.require, platform) for platform in platforms]
        if refusals and all(refusals):
            raise cast(Error, refusals[0])
        if refusals:
            self.lanes = {**self.lanes, "other": self._worker.engine.room_for_tests}
        yield

    def device(self, smoke: SmokeStep) -> str:
        try:
            return self._worker.device(smoke)
        except HostError:  # no engine, so no GPU either
            return "cpu"

    def needs(self, node: Node) -> Sequence[Node]:
        return node.needs

    def recall(self, node: Node) -> Any:
        from orchestrator.run import steps

        return steps.recall(node, self._worker)

    def perform(self, node: Node, outputs: Outputs) -> Any:
        from orchestrator.run import steps

        return steps.perform(node, self._worker, outputs)

    def stop(self) -> None:
        self._worker.engine.stop()
