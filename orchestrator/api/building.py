"""`plan` and `build`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from orchestrator.api.fields import BuildFields, listed, own_errors
from orchestrator.base import busy
from orchestrator.base.errors import InputError, worst
from orchestrator.base.files import Cache
from orchestrator.base.progress import Progress, watcher
from orchestrator.matrix.arguments import Axes
from orchestrator.plan.fanout import work_of
from orchestrator.plan.planner import Planned
from orchestrator.run import cells
from orchestrator.run.outcomes import Outcome
from orchestrator.run.status import Statuses
from orchestrator.run.unsaved import open_workspace
from orchestrator.store.store import Store


@dataclass(frozen=True)
class PlannedCell:
    id: str
    tvm: str
    python: str
    target: str | None
    backend: str
    platform: str
    runtime_only: bool
    state: str
    reason: str
    rule: str | None
    notes: Sequence[str]
    era: str | None
    proven: str | None
    keys: dict[str, str]
    _planned: Planned = field(repr=False)


@dataclass(frozen=True)
class Plan:
    cells: list[PlannedCell]
    work: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class BuiltCell(BuildFields):
    id: str
    state: str
    reason: str


@dataclass(frozen=True)
class BuildResult:
    cells: list[BuiltCell]
    status: int

    @classmethod
    def of(cls, store: Store, outcomes: Sequence[Outcome]) -> Self:
        built = [
            BuiltCell.of(store, o.entry, id=o.id, state=o.state, reason=o.reason) for o in outcomes
        ]
        return cls(built, worst(outcome.status for outcome in outcomes))


@own_errors()
def plan(
    matrix: str | Path | None = None,
    *,
    tvm: Iterable[str | Path] | str | Path = (),
    python: Iterable[str] | str = (),
    backend: Iterable[str] | str = (),
    optimize: str | None = None,
    only: Iterable[str] | str = (),
    store: str | Path | None = None,
    offline: bool = False,
) -> Plan:
    """List the cells, what is skipped and why, and the work that is left."""
    axes = _axes(tvm, python, backend, optimize)
    workspace = open_workspace(matrix, axes, Progress(), listed(only), store)
    is_remote = "://" in workspace.store_location
    statuses = Statuses(None if offline and is_remote else workspace.store)
    found = [_planned_cell(each, *statuses.of(each)) for each in workspace.plan()]
    return Plan(found, work_of([cell._planned for cell in found if cell.state == "todo"]))


@own_errors()
def build(
    matrix: str | Path | None = None,
    *,
    tvm: Iterable[str | Path] | str | Path = (),
    python: Iterable[str] | str = (),
    backend: Iterable[str] | str = (),
    optimize: str | None = None,
    save: bool = False,
    only: Iterable[str] | str = (),
    store: str | Path | None = None,
    locked: bool = False,
    dry_run: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> BuildResult:
    """Lock, build, test and publish. A cell that fails is in the result, and raises nothing."""
    if dry_run and scheduler:
        raise InputError("--dry-run uses this machine's engine.", "Leave out --scheduler.")
    if jobs is not None and jobs < 1:
        raise InputError(f"{jobs} is no number of compile jobs.", "Give 1 or more.")
    axes, progress = _axes(tvm, python, backend, optimize), Progress() if quiet else watcher()
    with busy.using(Cache()):
        workspace = open_workspace(matrix, axes, progress, listed(only), store, save=save)
        planned, errors = workspace.lock(frozen=locked)
        workspace.refuse_skipped(planned)
        worker = workspace.worker(jobs)
        if dry_run:
            outcomes = cells.dry_run(planned, errors, worker)
        else:
            outcomes = cells.build_cells(planned, errors, worker, workspace.pool(worker, scheduler))
    return BuildResult.of(workspace.store, outcomes)


def _axes(tvm: Any, python: Any, backend: Any, optimize: str | None) -> Axes:
    # As text, so that the number 3.10 is refused as 3.1, with a hint.
    pythons = listed(str(python) if isinstance(python, float) else python)
    return Axes(listed(tvm), pythons, listed(backend), optimize)


def _planned_cell(planned: Planned, state: str, reason: str) -> PlannedCell:
    cell, era, keys = planned.cell, planned.era, {}
    if build := planned.build:
        keys = {name: step.key for name, step in build.steps.items()} | {"smoke": build.key}
    return PlannedCell(
        id=cell.id,
        tvm=cell.tvm,
        python=cell.python_version,
        target=cell.python if cell.target else None,
        backend=cell.backend,
        platform=cell.platform,
        runtime_only=cell.runtime_only,
        state=state,
        reason=reason,
        rule=planned.skip.rule if planned.skip else None,
        notes=planned.notes,
        era=era.name if era else None,
        proven=era.proven if era else None,
        keys=keys,
        _planned=planned,
    )
