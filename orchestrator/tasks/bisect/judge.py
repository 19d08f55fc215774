"""Builds one commit, and runs the question there. Nothing is published."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from orchestrator import execute
from orchestrator.base.errors import Error, HostError, InputError, StepFailedError, printable
from orchestrator.base.model import Commit, Model
from orchestrator.base.progress import Progress
from orchestrator.execute import SmokeReport
from orchestrator.matrix.arguments import Axes
from orchestrator.matrix.schema import Source
from orchestrator.plan.graph import Build, Environment, Node, SmokeStep
from orchestrator.plan.planner import Planned
from orchestrator.run.scheduler import Outputs, walk
from orchestrator.run.threads import Threads
from orchestrator.run.unsaved import unsaved_matrix
from orchestrator.run.workspace import Workspace
from orchestrator.store import leases
from orchestrator.store.model import Entry, now
from orchestrator.tasks.bisect.question import CHECK, Question
from orchestrator.tasks.bisect.search import Verdict

MOST_OUTPUT = 20_000
_VERDICTS: dict[str, Verdict] = {"passed": "good", "failed": "bad", "not-run": "skipped"}


class BisectStep(Model):
    commit: Commit
    subject: str
    result: Verdict
    seconds: float
    output: str
    """The end of what the script printed, or else why it could not be run."""
    install: str | None = None


class _Pool(Threads):
    def perform(self, node: Node, outputs: Outputs) -> Any:
        """An image that holds nothing of the commit cannot fail by the commit's fault."""
        try:
            return super().perform(node, outputs)
        except StepFailedError as error:
            if isinstance(node, Environment) and not node.wheel_steps:
                hint = f"Log: {error.log}\nRun again; finished steps are kept."
                raise HostError(error.message, hint) from None
            raise


class Judge:
    def __init__(
        self,
        source: Source,
        axes: Axes,
        question: Question,
        store: str,
        progress: Progress,
        jobs: int | None,
    ) -> None:
        keys = axes.keys() | {"optimize": "quick"}
        if question.path:  # so that its packages are locked and installed
            keys["overrides"] = [{"smoke": [str(question.path)]}]
        matrix = unsaved_matrix(Path.cwd(), {"bisect": source}, keys)
        (self.cell,) = matrix.cells
        self._source, self._question = source, question
        self._store, self._progress = store, progress
        # It grows, so that its one lock keeps the packages of every era that has been met.
        self._matrix = replace(matrix, sources={}, cells=())
        self._worker = Workspace(matrix, progress, store=store).worker(jobs)

    def plan(self, commit: str) -> Planned:
        """Lock the commit, and plan its build."""
        cell, matrix = replace(self.cell, tvm=commit[:12]), self._matrix
        if cell.tvm not in matrix.sources:
            sources = matrix.sources | {cell.tvm: self._source.model_copy(update={"ref": commit})}
            self._matrix = replace(matrix, sources=sources, cells=(*matrix.cells, cell))
        workspace = Workspace(self._matrix, self._progress, [cell.id], self._store)
        (planned,), errors = workspace.lock()
        if errors:
            raise errors[cell.id]
        return planned

    def step(self, commit: str, subject: str) -> BisectStep:
        """A commit that cannot be built is skipped. A fault of this machine is raised."""
        started, install = time.monotonic(), None
        result: Verdict = "skipped"
        try:
            planned = self.plan(commit)
            planned.refuse_if_skipped()
            assert planned.build
            result, output = _read(self._run(planned.cell.id, planned.build))
            install = self._install_line(planned.cell.id, planned.build)
        except StepFailedError as error:
            output = f"It does not build. {error.message}\nLog: {error.log}"
        except InputError as error:
            output = f"It cannot be built. {error.message}"
        return BisectStep(
            commit=commit,
            subject=subject,
            result=result,
            seconds=round(time.monotonic() - started, 1),
            output=printable(output)[-MOST_OUTPUT:],
            install=install,
        )

    def _run(self, title: str, build: Build) -> SmokeReport:
        asked = SmokeStep(
            title=title,
            environment=build.smoke.environment,
            files=self._question.files(build.smoke.files),
            wants_gpu=build.smoke.wants_gpu,
        )
        own_images = [n for n in asked.graph if isinstance(n, Environment) and n.wheel_steps]
        goals: list[Node] = [*own_images, asked]
        worker, outputs = self._worker, dict[Node, Any]()
        lease = leases.Lease(steps=tuple(step.key for step in build.wheel_steps))
        with leases.publishing(worker.store, lease, worker.progress):
            outputs.update(walk(goals, _Pool(worker)))
        # They hold this commit's wheels, and would fill the engine's disk step by step.
        for image in reversed(own_images):
            if not isinstance(outputs[image], Error):
                with suppress(HostError):
                    execute.remove_image(worker.engine, outputs[image])
        report: SmokeReport | Error = outputs[asked]
        if isinstance(report, Error):
            raise report
        return report

    def _install_line(self, id_: str, build: Build) -> str:
        store = self._worker.store
        wheels = store.wheels_of(build.wheel_steps)
        return store.install_line(
            Entry(
                id=id_,
                source=self.cell.tvm,
                build=build.key,
                info=build.info,
                listed=now(),
                wheels=wheels,
                runs={},
            )
        )


def _read(report: SmokeReport) -> tuple[Verdict, str]:
    *_, check = report.checks
    if check.name != CHECK:
        return "skipped", f"The script could not be run. {check.detail}"
    output = report.output.partition(f"--- {CHECK}: {check.result}\n")[2].strip()
    if (said := check.detail.partition("\n")[0]) not in printable(output):  # as of a time limit
        output = f"{output}\n{said}".strip()
    return _VERDICTS[check.result], output
