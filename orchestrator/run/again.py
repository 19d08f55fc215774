"""Runs the smoke test of a published build again, from its record."""

from orchestrator.base.errors import Error
from orchestrator.plan.graph import SmokeStep
from orchestrator.publish.records import add_run
from orchestrator.run.scheduler import obtain
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.store.format1 import restore_build
from orchestrator.store.model import Entry, Record, Run, StepOutput
from orchestrator.store.store import REPAIR, Store


def record_of(store: Store, entry: Entry) -> Record:
    record = store.record(entry.build)
    if record is None or not entry.wheels or not record.build.stages:
        raise Error(f"The record of {entry.id} is missing or damaged.", REPAIR)
    return record


def smoke_of(worker: Worker, entry: Entry) -> SmokeStep:
    """A plain smoke step, for which no earlier pass counts."""
    own = restore_build(worker.store, worker.cache, record_of(worker.store, entry)).smoke
    return SmokeStep(
        title=entry.id, environment=own.environment, files=own.files, wants_gpu=own.wants_gpu
    )


def run_again(worker: Worker, smoke: SmokeStep, entry: Entry) -> Run:
    """Test the entry's wheels. No step that made them is run."""
    wheels = StepOutput(key=entry.build, wheels=entry.wheels, logs=())
    known = {step.key: wheels for step in smoke.environment.wheel_steps}
    with worker.cache.exclusive(entry.build):
        return add_run(worker.store, obtain(smoke, Threads(worker), known))
