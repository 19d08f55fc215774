"""Finds an earlier pass of a cell's smoke test, so that it is not run again."""

from contextlib import suppress
from functools import reduce
from pathlib import Path

from orchestrator.base import files
from orchestrator.base.model import DamagedError, Model, dump, load
from orchestrator.execute import SmokeReport
from orchestrator.plan.graph import CellTest
from orchestrator.run.worker import Worker
from orchestrator.store.model import Entry


class _Kept(Model):
    """A pass that stays in the cache until its image is published, which can fail."""

    image: str
    report: SmokeReport


def published(worker: Worker, step: CellTest) -> Entry | None:
    """A pass in the store: under another cell's id, or one that the catalogue has not heard of."""
    store = worker.store
    results = list(store.results(step.key))
    if not results:
        return None
    entry = reduce(Entry.merged, results)
    run = entry.runs.get(worker.device(step))
    if not run or not run.passed or entry.wheels != store.wheels_of(step.tested):
        return None
    return entry if store.intact_record(step.key) and worker.publisher.holds(entry.image) else None


def unpublished(worker: Worker, step: CellTest, image: str | None) -> SmokeReport | None:
    """A pass in the cache. It stands only for the very image and device that it ran on."""
    with suppress(FileNotFoundError, DamagedError):
        kept = load(_Kept, _path(worker, step).read_bytes(), "a pass", "")
        if (kept.image, kept.report.device) == (image, worker.device(step)):
            return kept.report
    return None


def keep(worker: Worker, step: CellTest, image: str | None, report: SmokeReport) -> None:
    files.write(_path(worker, step), dump(_Kept(image=image or "", report=report)))


def forget(worker: Worker, step: CellTest) -> None:
    _path(worker, step).unlink(missing_ok=True)


def _path(worker: Worker, step: CellTest) -> Path:
    return worker.cache.folder("passed") / step.key
