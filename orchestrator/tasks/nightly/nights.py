"""Judges a night: each cell's state, beside its state the night before."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from orchestrator.base.errors import Error, HostError, worst
from orchestrator.base.model import Line, Model, Word
from orchestrator.lock import file as lockfile
from orchestrator.lock.trees import Trees
from orchestrator.matrix.cells import Cell, Matrix
from orchestrator.plan.model import Slot
from orchestrator.plan.planner import Planned
from orchestrator.run.outcomes import Outcome, outcome_of
from orchestrator.run.worker import Worker
from orchestrator.smoke.model import Gap
from orchestrator.store.model import Entry, now
from orchestrator.store.store import Store
from orchestrator.tasks.nightly.fresh import FreshInstaller, FreshTest

STATE = "nightly/state.json"

Change = Literal["broke", "still broken", "recovered", "advanced", "unchanged", "not-run"]


class CellState(Model):
    passed: bool
    build: Word | None = None
    commit: Word | None = None
    fresh: FreshTest | None = None
    gaps: tuple[Line, ...] = ()
    """The names of the known gaps of the build that users got."""


class NightlyState(Model):
    format: Literal[1] = 1
    cells: dict[str, CellState] = {}
    """By id and platform, and for a trial its kind."""


@dataclass(frozen=True)
class CellNight:
    planned: Planned
    outcome: Outcome
    before: CellState | None
    current: Entry | None
    """What users get: tonight's build, or the last good one."""
    fresh: FreshTest | None

    @property
    def commit(self) -> str | None:
        return self.outcome.entry.info.commit if self.outcome.entry else None

    @property
    def since(self) -> str | None:
        """The commit at which the night's range starts: for a broken cell, the last good one."""
        if self.outcome.status:
            return self.current.info.commit if self.current else None
        return self.before.commit if self.before else None

    @property
    def change(self) -> Change:
        if self.outcome.status == HostError.status:
            return "not-run"
        was_good = self.before is None or self.before.passed
        if change := _health_change(was_good, not self.outcome.status):
            return change
        same = self.before and self.outcome.entry and self.before.build == self.outcome.entry.build
        return "unchanged" if same else "advanced"

    @property
    def fresh_change(self) -> Change:
        if self.fresh is None:
            return "unchanged"
        if self.fresh.result == "not-run":
            return "not-run"
        earlier = self.before.fresh if self.before else None
        was = earlier is None or earlier.result == "passed"
        return _health_change(was, self.fresh.result == "passed") or "unchanged"

    @property
    def new_gaps(self) -> list[Gap]:
        known = self.before.gaps if self.before else ()
        gaps = {gap.name: gap for gap in self.current.gaps} if self.current else {}
        return [gaps[name] for name in self._gaps if name not in known]

    @property
    def closed_gaps(self) -> list[str]:
        return [name for name in self.before.gaps if name not in self._gaps] if self.before else []

    @property
    def _gaps(self) -> tuple[str, ...]:
        """The known gaps' names. A night without a passing build tells nothing new of them."""
        if self.outcome.status or self.current is None:
            return self.before.gaps if self.before else ()
        return tuple(sorted({gap.name for gap in self.current.gaps}))

    @property
    def state(self) -> CellState | None:
        """What to remember for the next night. A fault of the machine leaves it as it was."""
        fresh = self.before.fresh if self.before else None
        if self.fresh and self.fresh.result != "not-run":
            fresh = self.fresh
        if self.change == "not-run":
            return self.before.model_copy(update={"fresh": fresh}) if self.before else None
        return CellState(
            passed=not self.outcome.status,
            build=self.outcome.entry.build if self.outcome.entry else None,
            commit=self.commit,
            fresh=fresh,
            gaps=self._gaps,
        )


def moved(matrix: Matrix, cells: Iterable[Cell], trees: Trees) -> set[str]:
    lock = lockfile.read(matrix.lock_path)
    specs = {cell.tvm: matrix.sources[cell.tvm] for cell in cells}
    return {
        name
        for name, spec in specs.items()
        if (locked := lock.source(name, spec)) and trees.has_moved(locked, spec)
    }


def outcomes_in(store: Store, planned: Iterable[Planned]) -> list[Outcome]:
    """How the cells ended that other machines were to build."""
    catalogue, outcomes = store.catalogue(), []
    entries, earlier = dict(catalogue.entries), catalogue.run_times()
    for entry in catalogue.entries.values():
        if entry.instead_of and entry.passed:
            entries[f"{entry.id}/{entry.instead_of}"] = entry
    for each in planned:
        id_ = each.cell.id
        if each.skip:
            outcomes.append(Outcome(id_, "skipped", reason=each.skip.reason))
            continue
        result = entries.get(f"{id_}/{each.build.key}") if each.build else None
        absent = "The store has no result for it." if each.build else "It is not locked."
        fault = HostError(absent, "See the log of the job that was to do that.")
        outcomes.append(outcome_of(id_, result or fault, earlier))
    return outcomes


def outcomes_after(fault: HostError, store: Store, planned: Iterable[Planned]) -> list[Outcome]:
    """How the cells ended on a night that the machine cut short, as when it has no engine."""
    return [
        outcome_of(outcome.id, fault) if outcome.status else outcome
        for outcome in outcomes_in(store, planned)
    ]


def judge(
    worker: Worker, planned: Sequence[Planned], outcomes: Sequence[Outcome], afresh: bool
) -> list[CellNight]:
    store, installer = worker.store, FreshInstaller(worker)
    before, current = _state(store).cells, store.catalogue().current()
    cell_nights = []
    for each, outcome in zip(planned, outcomes, strict=True):
        if not each.skip:
            old = before.get(_key(each.slot))
            entry = current.get(each.slot)
            last = old.fresh if old else None
            fresh = installer.test(entry, last) if entry and afresh else None
            cell_nights.append(CellNight(each, outcome, old, entry, fresh))
    return cell_nights


def record(store: Store, cell_nights: Sequence[CellNight], summary: str) -> str | None:
    """Store the summary and the state; return the key. A good night with no change leaves none."""
    changed = {
        _key(night.planned.slot): night.state
        for night in cell_nights
        if night.state and night.state != night.before
    }
    if not changed and not exit_status(cell_nights):
        return None
    suffix = "-trial" if _is_beside_releases(store, cell_nights) else ""
    key = f"nightly/{now():%Y%m%dT%H%M%S}{suffix}.md"
    for name in key, f"nightly/latest{suffix}.md":
        store.storage.write(name, summary.encode())
    store.update(
        NightlyState,
        STATE,
        lambda old: NightlyState(cells={**(old or NightlyState()).cells, **changed}),
    )
    return key


def exit_status(cell_nights: Iterable[CellNight]) -> int:
    of_fresh = {"passed": 0, "failed": Error.status, "not-run": HostError.status}
    statuses = []
    for night in cell_nights:
        statuses += [night.outcome.status, of_fresh[night.fresh.result] if night.fresh else 0]
    return worst(statuses)


def _is_beside_releases(store: Store, cell_nights: Sequence[CellNight]) -> bool:
    """Whether this is a night of trials, in a store whose summaries tell of release builds."""
    if any(night.planned.slot.optimize == "release" for night in cell_nights):
        return False
    return any(key.count("/") == 1 for key in _state(store).cells)


def _health_change(was_good: bool, is_good: bool) -> Change | None:
    if is_good:
        return None if was_good else "recovered"
    return "broke" if was_good else "still broken"


def _state(store: Store) -> NightlyState:
    return store.read_intact(NightlyState, STATE) or NightlyState()


def _key(slot: Slot) -> str:
    return "/".join(slot).removesuffix("/release")
