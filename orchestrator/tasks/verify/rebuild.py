"""Builds a published cell again from its record, in other surroundings, and compares the wheels."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from orchestrator.base.errors import Error, StepFailedError
from orchestrator.base.files import Cache
from orchestrator.base.model import sha256_of
from orchestrator.execute import Surroundings
from orchestrator.lock.trees import Trees
from orchestrator.plan.graph import WheelStep
from orchestrator.run.again import record_of
from orchestrator.run.scheduler import Outputs, walk
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.store import format1
from orchestrator.store.model import Entry, Wheel
from orchestrator.store.store import Store, open_store
from orchestrator.tasks.verify.difference import Difference, differences

# A build's containers start with umask 022 in UTC. This zone needs no database, and is 14 h ahead.
ELSEWHERE = Surroundings(umask=0o077, time_zone="LINT-14")
MEMORY_PER_JOB = 2 << 30

Steps = tuple[WheelStep, ...]
"""Those that make the wheels of one build."""


@dataclass(frozen=True)
class Compared:
    name: str
    published: str | None
    """The hash that the store announces."""
    rebuilt: str | None
    differences: Sequence[Difference] = ()
    kept: Path | None = None
    """The rebuilt wheel, if it differs."""


@dataclass(frozen=True)
class Verification:
    entry: Entry
    wheels: Sequence[Compared] = ()
    jobs: int | None = None
    error: Error | None = None
    """What kept the cell from being rebuilt."""

    @property
    def identical(self) -> bool:
        return bool(self.wheels) and not any(wheel.differences for wheel in self.wheels)

    @property
    def status(self) -> int:
        return self.error.status if self.error else int(not self.identical)


def verify(worker: Worker, entries: Sequence[Entry]) -> list[Verification]:
    """The rebuilt wheels and their logs stay in the cache folder only if a cell fails."""
    folder = Path(tempfile.mkdtemp(dir=worker.cache.folder("verify")))
    scratch, found = Cache(folder), {}
    builds: dict[str, Steps] = {}
    used_jobs: list[int] = []
    try:
        for entry in entries:
            try:
                builds[entry.key] = _restore(worker, entry, scratch, used_jobs)
            except Error as error:
                found[entry.key] = Verification(entry, error=error)
        if builds:
            jobs = worker.jobs or _other_job_count(worker, used_jobs)
            outputs = _rebuild(worker, list(builds.values()), scratch, jobs)
            for entry in entries:
                if build := builds.get(entry.key):
                    found[entry.key] = _judge(worker.store, entry, build, outputs, folder, jobs)
    finally:
        for bulky in "trees", "steps":
            shutil.rmtree(scratch.folder(bulky))
        if not builds or all(each.identical for each in found.values()):
            shutil.rmtree(folder)
    return [found[entry.key] for entry in entries]


def _restore(worker: Worker, entry: Entry, scratch: Cache, used_jobs: list[int]) -> Steps:
    record = record_of(worker.store, entry)
    build = format1.restore_steps(worker.store, worker.cache, record)
    worker.engine.require(record.build.info.engine_platform)
    tree = format1.restore_tree(worker.store, worker.trees, record)
    shutil.copyfile(tree, scratch.folder("trees") / tree.name)
    used_jobs += format1.compile_jobs(worker.store, record)
    return build


def _rebuild(worker: Worker, builds: Sequence[Steps], scratch: Cache, jobs: int) -> Outputs:
    """Run the steps with an empty cache and an empty store, so that nothing can be reused."""
    steps = [step for build in builds for step in build]
    environments = [each.environment for step in steps for each in step.chain]
    images = {each.key: tag for each, tag in walk(environments, Threads(worker))}
    elsewhere = replace(
        worker,
        cache=scratch,
        store=open_store(str(scratch.root / "rebuilt")),
        trees=Trees(scratch, scratch.root),
        jobs=jobs,
        surroundings=ELSEWHERE,
    )
    with _host_in(ELSEWHERE):
        return {step.key: output for step, output in walk(steps, Threads(elsewhere), images)}


def _judge(
    store: Store, entry: Entry, build: Steps, outputs: Outputs, folder: Path, jobs: int
) -> Verification:
    rebuilt: dict[str, Path] = {}
    try:
        for step in build:
            output = outputs[step.key]
            if isinstance(output, Error):
                raise output
            rebuilt |= {wheel.name: folder / "rebuilt" / wheel.key for wheel in output.wheels}
        published = {wheel.name: wheel for wheel in entry.wheels}
        wheels = []
        for name in published | rebuilt:
            wheels.append(_compare(store, name, published.get(name), rebuilt.get(name), folder))
    except StepFailedError as error:
        return Verification(entry, error=Error(error.message, f"Log: {error.log}"))
    except Error as error:
        return Verification(entry, error=error)
    return Verification(entry, wheels, jobs)


def _compare(
    store: Store, name: str, wheel: Wheel | None, path: Path | None, folder: Path
) -> Compared:
    """Compare with the file that users would download, and with the hash announced for it."""
    rebuilt = sha256_of(path) if path else None
    if wheel is None or path is None:
        side = "published" if wheel else "rebuilt"
        alone = [Difference("", f"only among the {side} wheels")]
        return Compared(name, wheel.sha256 if wheel else None, rebuilt, alone, path)
    served = folder / "published" / wheel.sha256[:16] / name
    if not served.exists() and not store.storage.download(wheel.key, served):
        found = [Difference("", "missing from the store")]
    elif sha256_of(served) != rebuilt:
        found = differences(served, path)
    elif wheel.sha256 != rebuilt:
        found = [Difference("", "the store announces another hash for it")]
    else:
        return Compared(name, wheel.sha256, rebuilt)
    return Compared(name, wheel.sha256, rebuilt, found, path)


def _other_job_count(worker: Worker, used: Sequence[int]) -> int:
    """What the engine has room for, or the next number with which no build was compiled."""
    cores, memory = worker.engine.capacity
    usual = max(1, min(cores, memory // MEMORY_PER_JOB))
    return next(jobs for jobs in count(usual) if jobs not in (used or [usual]))


@contextmanager
def _host_in(surroundings: Surroundings) -> Iterator[None]:
    umask, zone = os.umask(surroundings.umask), os.environ.get("TZ")
    try:
        _set_time_zone(surroundings.time_zone)
        yield
    finally:
        os.umask(umask)
        _set_time_zone(zone)


def _set_time_zone(zone: str | None) -> None:
    os.environ.pop("TZ", None)
    os.environ.update({"TZ": zone} if zone else {})
    if hasattr(time, "tzset"):  # not on Windows
        time.tzset()
