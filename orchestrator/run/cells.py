"""Builds the selected cells of a matrix. Read `build_cells` to see a build from top to bottom."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from orchestrator.base.errors import Error, StepFailedError, attempt
from orchestrator.plan.graph import WheelStep
from orchestrator.plan.planner import Planned
from orchestrator.run.cluster import Cluster
from orchestrator.run.early import CheckBeforeCompile, EarlyCheck
from orchestrator.run.publication import Publication, publish_failure
from orchestrator.run.scheduler import walk
from orchestrator.run.status import Statuses
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.site import derived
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


@dataclass(frozen=True)
class Outcome:
    """How a cell ended in this command."""

    id: str
    state: Literal["built", "cached", "failed", "skipped", "ready", "passed", "not-run"]
    entry: Entry | None = None
    reason: str = ""
    status: int = 0
    """The exit status that this cell calls for."""


def build_cells(
    planned: Sequence[Planned],
    lock_errors: Mapping[str, Error],
    worker: Worker,
    pool: Threads | Cluster,
) -> list[Outcome]:
    """Build, test and publish. `lock_errors` are those of the cells that could not be locked."""
    outcomes, todo = _sort_out(planned, lock_errors, worker, pool)
    # A command that was killed may have listed a cell and not got as far as its index.
    derived.refresh(worker.store, {(each.cell.tvm, each.cell.flavour) for each in planned})

    by_id, plain_cells = {each.cell.id: each for each in planned}, []
    for cell, outcome in _build(todo, worker, pool):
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
    return [outcomes[each.cell.id] for each in planned]


def dry_run(
    planned: Sequence[Planned], lock_errors: Mapping[str, Error], worker: Worker
) -> list[Outcome]:
    """Take the cells as far as their early checks, and publish nothing."""
    outcomes, todo = _sort_out(planned, lock_errors, worker, None)
    pool = Threads(worker)
    with pool.opened({cell.build.info.engine_platform for cell in todo}):
        checks = [EarlyCheck(title=cell.title, build=cell.build) for cell in todo]
        for check, error in list(walk(checks, pool)):
            id_ = check.title
            if isinstance(error, StepFailedError):
                error = Error(error.message, f"Log: {error.log}")
            outcomes[id_] = outcome_of(id_, error) if error else Outcome(id_, "ready")
    return [outcomes[each.cell.id] for each in planned]


def outcome_of(id_: str, ended: Entry | Error, earlier: Collection[datetime] = ()) -> Outcome:
    """Say how a cell ended. `earlier` has the times of the runs that were there beforehand."""
    if isinstance(ended, Error):
        return Outcome(id_, "failed", reason=str(ended), status=ended.status)
    if not ended.passed:
        errors = (run.error for run in ended.runs.values() if run.error)
        return Outcome(id_, "failed", ended, next(errors), status=1)
    tested_now = any(run.time not in earlier for run in ended.runs.values())
    return Outcome(id_, "built" if tested_now else "cached", ended)


def _sort_out(
    planned: Sequence[Planned],
    lock_errors: Mapping[str, Error],
    worker: Worker,
    pool: Threads | Cluster | None,
) -> tuple[dict[str, Outcome], list[Publication]]:
    """The outcomes of the cells that need no work, and the goals of those that do."""
    statuses = Statuses(worker.store, pool.device if pool else None)
    outcomes, todo = {}, []
    for each in planned:
        id_, build = each.cell.id, each.build
        if each.skip:
            outcomes[id_] = Outcome(id_, "skipped", reason=each.skip.reason)
        elif id_ in lock_errors or build is None:
            outcomes[id_] = outcome_of(id_, lock_errors[id_])
        elif entry := statuses.done(each):
            outcomes[id_] = Outcome(id_, "cached", entry)
        else:
            gpu = build.smoke.wants_gpu
            todo.append(
                Publication(title=id_, source_name=each.cell.tvm, build=build, wants_gpu=gpu)
            )
    return outcomes, todo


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
