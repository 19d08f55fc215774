"""Sets aside the cells that need no work, and has the others built.

What builds is imported only if there are others, so that a command with nothing to do is quick.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from orchestrator.base.errors import Error
from orchestrator.plan.planner import Planned
from orchestrator.run.outcomes import Outcome, outcome_of
from orchestrator.run.status import Statuses
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.site import derived

if TYPE_CHECKING:
    from orchestrator.run.cluster import Cluster


def build_cells(
    planned: Sequence[Planned],
    lock_errors: Mapping[str, Error],
    worker: Worker,
    pool: "Threads | Cluster",
) -> list[Outcome]:
    """Build, test and publish. `lock_errors` are those of the cells that could not be locked."""
    outcomes, todo = _sort_out(planned, lock_errors, Statuses(worker.store, pool.device))
    # A command that was killed may have listed a cell and not got as far as its index.
    derived.refresh(worker.store, {(each.cell.tvm, each.cell.flavour) for each in planned})
    if todo:
        from orchestrator.run import pending

        outcomes |= pending.build(todo, worker, pool)
    return [outcomes[each.cell.id] for each in planned]


def dry_run(
    planned: Sequence[Planned], lock_errors: Mapping[str, Error], worker: Worker
) -> list[Outcome]:
    """Take the cells as far as their early checks, and publish nothing."""
    from orchestrator.run import pending

    outcomes, todo = _sort_out(planned, lock_errors, Statuses(worker.store))
    outcomes |= pending.check(todo, worker)
    return [outcomes[each.cell.id] for each in planned]


def _sort_out(
    planned: Sequence[Planned], lock_errors: Mapping[str, Error], statuses: Statuses
) -> tuple[dict[str, Outcome], list[Planned]]:
    """The outcomes of the cells that need no work, and the cells that do."""
    outcomes, todo = {}, []
    for each in planned:
        id_ = each.cell.id
        if each.skip:
            outcomes[id_] = Outcome(id_, "skipped", reason=each.skip.reason)
        elif id_ in lock_errors or each.build is None:
            outcomes[id_] = outcome_of(id_, lock_errors[id_])
        elif entry := statuses.done(each):
            outcomes[id_] = Outcome(id_, "cached", entry)
        else:
            todo.append(each)
    return outcomes, todo
