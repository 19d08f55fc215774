"""Says how a cell ended."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from orchestrator.base.errors import Error
from orchestrator.store.model import Entry


@dataclass(frozen=True)
class Outcome:
    """How a cell ended in this command."""

    id: str
    state: Literal["built", "cached", "failed", "skipped", "ready", "passed", "not-run"]
    entry: Entry | None = None
    reason: str = ""
    status: int = 0
    """The exit status that this cell calls for."""


def outcome_of(id_: str, ended: Entry | Error, earlier: Collection[datetime] = ()) -> Outcome:
    """Say how a cell ended. `earlier` has the times of the runs that were there beforehand."""
    if isinstance(ended, Error):
        return Outcome(id_, "failed", reason=str(ended), status=ended.status)
    if not ended.passed:
        errors = (run.error for run in ended.runs.values() if run.error)
        return Outcome(id_, "failed", ended, next(errors), status=1)
    tested_now = any(run.time not in earlier for run in ended.runs.values())
    return Outcome(id_, "built" if tested_now else "cached", ended)
