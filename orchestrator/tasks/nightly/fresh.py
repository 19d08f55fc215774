"""Tests a published build with the dependencies that pip would give it today."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Literal

from packaging.utils import canonicalize_name

from orchestrator.base.errors import Error, HostError, attempt
from orchestrator.base.metadata import requirements_of
from orchestrator.base.model import Line, Model, Sha256, digest, sha256_of
from orchestrator.knowledge.checks import plain_requirement
from orchestrator.knowledge.system import system
from orchestrator.knowledge.targets import targets
from orchestrator.lock import pypi
from orchestrator.lock.file import Lock, Requirements
from orchestrator.lock.needs import PipNeed
from orchestrator.plan.environments import EnvironmentPlanner
from orchestrator.run.again import record_of, run_again, smoke_of
from orchestrator.run.worker import Worker
from orchestrator.store.model import Entry, Record
from orchestrator.store.store import REPAIR


class FreshTest(Model):
    result: Literal["passed", "failed", "not-run"]
    key: Sha256 | None = None
    """Of the build and today's packages."""
    changes: tuple[Line, ...] = ()
    """How those differ from the packages that it was published with."""
    detail: str = ""


class FreshInstaller:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._resolve = cache(partial(pypi.resolve, worker.cache))

    def test(self, entry: Entry, before: FreshTest | None) -> FreshTest | None:
        """Test a build afresh. No container starts if it has passed with these very packages."""
        if entry.info.runtime_only:  # it has no image to install them into
            return None
        ended = attempt(self._test, entry, before)
        if not isinstance(ended, Error):
            return ended
        # Neither the machine's trouble nor damage to the store says anything of TVM.
        blameless = isinstance(ended, HostError) or ended.hint == REPAIR
        return FreshTest(result="not-run" if blameless else "failed", detail=str(ended))

    def _test(self, entry: Entry, before: FreshTest | None) -> FreshTest:
        worker = self._worker
        record = record_of(worker.store, entry)
        info, stages = entry.info, record.build.stages
        specs = tuple(sorted(set(self._requirements(entry, record))))
        need = PipNeed(info.platform, system().glibc, info.python, specs)
        today = self._resolve(need)
        tested = stages["checks"].pip if "checks" in stages else record.build.requirements
        locked = {p.name: p.version for p in tested}
        changes = tuple(
            f"{p.name} {locked.get(p.name, 'none')} -> {p.version}"
            for p in today
            if locked.get(p.name) != p.version
        )
        passed = FreshTest(result="passed", key=digest(entry.build, today), changes=changes)
        if not changes or passed == before:
            return passed

        smoke = smoke_of(worker, entry)
        lock = Lock(requirements={need.key: Requirements(specs=specs, packages=today)})
        runtime = smoke.environment.lineage["runtime"]
        on_top = EnvironmentPlanner(lock, info.platform).checks(runtime, need)
        smoke = replace(smoke, title=f"{entry.id} afresh", environment=on_top)
        run = run_again(worker, smoke, entry)
        failure = {"result": "failed", "detail": run.error}
        return passed if run.passed else passed.model_copy(update=failure)

    def _requirements(self, entry: Entry, record: Record) -> Iterator[str]:
        store = self._worker.store
        own = {canonicalize_name(wheel.project) for wheel in entry.wheels}
        for wheel in entry.wheels:
            found = store.storage.read(wheel.metadata_key)
            if found is None or sha256_of(found.content) != wheel.metadata_sha256:
                raise Error(f"{store.address(wheel.metadata_key)} is missing or damaged.", REPAIR)
            try:
                for requirement in requirements_of(found.content):
                    if canonicalize_name(requirement.name) not in own:
                        yield plain_requirement(str(requirement))
            except ValueError as error:
                raise Error(f"{wheel.name} cannot be installed: {error}") from None
        if target := targets().get(entry.info.target or ""):
            yield from target.pins
        # What only the further checks need is no dependency of the wheel, and stays as it was.
        stages = record.build.stages
        shipped = {package.name for package in record.build.requirements}
        for package in stages["checks"].pip if "checks" in stages else ():
            if package.name not in shipped:
                yield f"{package.name}=={package.version}"
