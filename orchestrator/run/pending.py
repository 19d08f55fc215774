"""Builds the cells that the store lacks. Read `build` to see a build from top to bottom."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from orchestrator.base.errors import Error, StepFailedError, attempt
from orchestrator.plan.graph import WheelStep
from orchestrator.plan.planner import Planned
from orchestrator.run.cluster import Cluster
from orchestrator.run.early import CheckBeforeCompile, EarlyCheck
from orchestrator.run.outcomes import Outcome, outcome_of
from orchestrator.run.publication import Publication, publish_failure
from orchestrator.run.scheduler import walk
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.smoke.model import Check
from orchestrator.store import leases
from orchestrator.store.model import Dropped, Entry

# A speed-up changes only machine code, so it explains none of these.
_NO_MACHINE_CODE = ("runner", "install", "preinstalled")
_PYTHONS_OWN = re.compile(
    r"(?m)^(ModuleNotFound|Import|Attribute|Name|Syntax|Indentation|FileNotFound)Error\b"
)
_ABSENT_HEADER = re.compile(r"fatal error: \S+: No such file or directory")
_LOST_IN_CPP = re.compile(r"undefined symbol|_ffi_\w*api")


def build(
    planned: Sequence[Planned], worker: Worker, pool: Threads | Cluster
) -> dict[str, Outcome]:
    by_id, outcomes, plain_cells = {each.cell.id: each for each in planned}, {}, []
    for cell, outcome in _build([_goal(each) for each in planned], worker, pool):
        outcomes[outcome.id] = outcome
        if outcome.entry and (plain := _plain(cell, by_id[outcome.id], outcome.entry)):
            worker.progress.note(
                f"{outcome.reason}\n{outcome.id}: a speed-up may be to blame, so it will be built "
                "again with none. That takes several times as long."
            )
            plain_cells.append(plain)
    for _, outcome in _build(plain_cells, worker, pool):
        # If the plain build fails too, the first failure is the tree's own, and is the one to tell.
        if outcome.state != "failed" or outcome.entry is None:
            outcomes[outcome.id] = outcome
    return outcomes


def check(planned: Sequence[Planned], worker: Worker) -> dict[str, Outcome]:
    """Take the cells as far as their early checks."""
    cells, pool, outcomes = [_goal(each) for each in planned], Threads(worker), {}
    with pool.opened({cell.build.info.engine_platform for cell in cells}):
        checks = [EarlyCheck(title=cell.title, build=cell.build) for cell in cells]
        for early, error in list(walk(checks, pool)):
            id_ = early.title
            if isinstance(error, StepFailedError):
                error = Error(error.message, f"Log: {error.log}")
            outcomes[id_] = outcome_of(id_, error) if error else Outcome(id_, "ready")
    return outcomes


def _goal(planned: Planned) -> Publication:
    cell, build = planned.cell, planned.build
    assert build
    gpu = build.smoke.wants_gpu
    return Publication(title=cell.id, source_name=cell.tvm, build=build, wants_gpu=gpu)


def _build(
    cells: Sequence[Publication], worker: Worker, pool: Threads | Cluster
) -> Iterator[tuple[Publication, Outcome]]:
    """Walk two graphs, so that every early check is made before any long compile starts."""
    if not cells:
        return
    store, earlier = worker.store, worker.store.catalogue().run_times()
    steps = {need.key for cell in cells for need in cell.needs if isinstance(need, WheelStep)}
    lease = leases.Lease(builds=tuple(cell.build.key for cell in cells), steps=tuple(steps))

    def conclude(cell: Publication, ended: Entry | Error) -> tuple[Publication, Outcome]:
        if isinstance(ended, StepFailedError):
            ended = attempt(publish_failure, cell, worker, ended, pool.device)
        outcome = outcome_of(cell.title, ended, earlier)
        worker.progress.note(f"{outcome.id}: {outcome.state}")
        return cell, outcome

    platforms = {cell.build.info.engine_platform for cell in cells}
    with leases.publishing(store, lease, worker.progress), pool.opened(platforms):
        ready = {cell.title: cell for cell in cells}
        early = [CheckBeforeCompile(title=cell.title, build=cell.build) for cell in cells]
        with closing(walk(early, pool)) as checks:
            for check, error in checks:
                if isinstance(error, Error):
                    yield conclude(ready.pop(check.title), error)
        with closing(walk(list(ready.values()), pool)) as publications:
            for cell, ended in publications:
                yield conclude(cell, ended)


def _plain(cell: Publication, planned: Planned, failed: Entry) -> Publication | None:
    """The cell with no speed-up; or None, where the failure is surely the tree's own."""
    suspect = next(filter(_may_be_ours, failed.smoke), None)
    if suspect is None or planned.plain is None:
        return None
    why = suspect.detail.partition("\n")[0][:300]
    dropped = Dropped(what="every speed-up", where=f"the {suspect.name} check", why=why)
    return replace(cell, build=planned.plain(), instead_of=cell.build.key, dropped=(dropped,))


def _may_be_ours(check: Check) -> bool:
    if check.result != "failed" or check.name in _NO_MACHINE_CODE:
        return False
    if _ABSENT_HEADER.search(check.detail):
        return False
    return not _PYTHONS_OWN.search(check.detail) or bool(_LOST_IN_CPP.search(check.detail))
