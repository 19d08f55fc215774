"""Does the work of each kind of node. A new kind registers a `perform`, and perhaps a `recall`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial, singledispatch
from pathlib import Path
from typing import Any

from filelock import Timeout

from orchestrator import execute
from orchestrator.base.errors import StepFailedError
from orchestrator.execute import SmokeReport
from orchestrator.plan.graph import (
    CellTest,
    Environment,
    Layer,
    Node,
    SmokeStep,
    TreeStep,
    WheelStep,
)
from orchestrator.plan.model import File
from orchestrator.publish.records import add_wheels
from orchestrator.run import cached, passes
from orchestrator.run.scheduler import Outputs
from orchestrator.run.worker import Worker
from orchestrator.store.model import Entry, StepOutput, Wheel


@singledispatch
def perform(node: Node, worker: Worker, outputs: Outputs) -> Any:
    """Do the node's work, and return its output. A StepFailedError is the build's own fault."""
    raise NotImplementedError(type(node))


@singledispatch
def recall(node: Node, worker: Worker) -> Any:
    """The output of an earlier success, or None."""
    return None


def wheels_in(environment: Environment, outputs: Outputs) -> tuple[Wheel, ...]:
    return wheels_of(environment.wheel_steps, outputs)


def wheels_of(steps: Sequence[WheelStep], outputs: Outputs) -> tuple[Wheel, ...]:
    found: list[Wheel] = []
    for step in steps:
        found += outputs[step.key].wheels
    return tuple(dict.fromkeys(found))


@recall.register
def _find_image(environment: Environment, worker: Worker) -> str | None:
    worker.engine.require(environment.platform)
    if environment.wheel_steps or isinstance(environment, Layer):  # `perform` has to find these
        return None
    tag = execute.tag_of(environment)
    return tag if execute.image_id(worker.engine, tag) else None


@perform.register
def _make_image(environment: Environment, worker: Worker, outputs: Outputs) -> str:
    wheels = [worker.store.fetch(worker.cache, wheel) for wheel in wheels_in(environment, outputs)]
    return execute.make_image(worker.engine, worker.cache, worker.progress, environment, wheels)


@recall.register
def _find_files(step: TreeStep, worker: Worker) -> list[Path] | None:
    return cached.files(worker.cache, step) or None


@perform.register
def _make_files(step: TreeStep, worker: Worker, outputs: Outputs) -> list[Path]:
    with _turn(step, worker):
        return _run(step, worker, outputs)


@recall.register
def _find_wheels(step: WheelStep, worker: Worker) -> StepOutput | None:
    return worker.store.output(step.key)


@perform.register
def _make_wheels(step: WheelStep, worker: Worker, outputs: Outputs) -> StepOutput:
    with _turn(step, worker):
        if output := worker.store.output(step.key):
            return output
        files = _run(step, worker, outputs, outputs[step.libraries.key] if step.libraries else ())
        logs = [worker.runner.log_of(each) for each in step.chain]
        try:
            output = add_wheels(worker.store, step, files, logs)
        except StepFailedError:  # after a fault of the store they are kept, for the next try
            cached.forget(worker.cache, step)
            raise
        cached.forget(worker.cache, step)
        return output


@perform.register
def _test(step: SmokeStep, worker: Worker, outputs: Outputs) -> SmokeReport:
    image, device = outputs[step.environment.key], worker.device(step)
    log = worker.runner.log_of(step)
    files = list(step.files)
    for wheel in wheels_of(step.for_board, outputs):
        content = worker.store.fetch(worker.cache, wheel).read_bytes()
        files.append(File.of(f"board/{wheel.name}", content))
    with worker.progress.task(f"smoke {step.title}{' (emulated)' if step.emulated else ''}"):
        return execute.run_smoke(worker.engine, image, files, device, log)


@recall.register
def _find_pass(step: CellTest, worker: Worker) -> Entry | None:
    return passes.published(worker, step)


@perform.register
def _test_cell(step: CellTest, worker: Worker, outputs: Outputs) -> Entry | SmokeReport:
    image = execute.image_id(worker.engine, outputs[step.environment.key])
    with worker.cache.exclusive(step.key):
        if earlier := passes.unpublished(worker, step, image) or passes.published(worker, step):
            return earlier
        report = _test(step, worker, outputs)
        if not report.error:
            passes.keep(worker, step, image, report)
        return report


def _run(
    step: TreeStep, worker: Worker, outputs: Outputs, libraries: Sequence[Path] = ()
) -> list[Path]:
    if found := cached.files(worker.cache, step):
        return found
    image, tree = outputs[step.environment.key], worker.tree(step.source)
    run = partial(worker.runner.run, step, image, tree, libraries=libraries)
    return cached.made(worker.cache, step, run)


def _turn(step: TreeStep, worker: Worker) -> AbstractContextManager[object]:
    """Keeps two commands on this machine from running the step at once."""
    lock = worker.cache.exclusive(step.key)
    with suppress(Timeout):
        return lock.acquire(blocking=False)
    with worker.progress.task(f"wait for another command's {step.name} {step.title}"):
        return lock.acquire()
