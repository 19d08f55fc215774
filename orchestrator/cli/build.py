import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from orchestrator.api import building
from orchestrator.api.building import BuiltCell
from orchestrator.base.errors import InputError
from orchestrator.base.progress import duration
from orchestrator.cli import options
from orchestrator.cli.options import JOBS, JSON, ONLY, SCHEDULER, STORE, flag, option
from orchestrator.cli.output import by_message, print_json, print_table, smoke_summary, tally


def build(
    file: Path | None = options.MATRIX_OR_TVM,
    tvm: list[str] | None = options.TVM,
    python: list[str] | None = options.PYTHONS,
    backend: list[str] | None = options.BACKENDS,
    optimize: str | None = options.OPTIMIZE,
    save: bool = flag("--save", "With --tvm: write the matrix and lock that repeat this build."),
    only: list[str] | None = ONLY,
    cells: str | None = option("--cells IDS", "Only these cells, with spaces between them."),
    locked: bool = flag("--locked", "Refuse to change the lock."),
    dry: bool = flag("--dry-run", "Configure and check each cell; compile nothing."),
    jobs: int | None = JOBS,
    scheduler: str | None = SCHEDULER,
    store: str | None = STORE,
    as_json: bool = JSON,
) -> int:
    """Lock, build, test and publish."""
    started = time.monotonic()
    if cells is not None and not cells.split():
        raise InputError("--cells names no cell.", "Leave it out to build them all.")
    built = building.build(
        file,
        tvm=tvm or (),
        python=python or (),
        backend=backend or (),
        optimize=optimize,
        save=save,
        only=[*(only or ()), *(cells or "").split()],
        store=store,
        locked=locked,
        dry_run=dry,
        jobs=jobs,
        scheduler=scheduler,
    )
    if as_json:
        print_json(built)
    else:
        show = print_dry_run if dry else print_built
        show(built.cells, time.monotonic() - started)
    return built.status


def print_built(cells: Sequence[BuiltCell], seconds: float) -> None:
    print()
    print_table(["Cell", "State", "Version", "Size", "SHA-256", "Smoke tests"], map(_row, cells))
    print(f"\n{tally(cell.state for cell in cells)} in {duration(seconds)}.")
    good = [cell for cell in cells if not cell.reason]
    for text, ids in by_message((cell.id, "".join(_caveats(cell))) for cell in good).items():
        print(f"\n{', '.join(ids)}:{text}")
    _print_problems(cells)
    for line, ids in by_message((cell.id, cell.install) for cell in good).items():
        print(f"\n# {', '.join(ids)}\n{line}")


def print_dry_run(cells: Sequence[BuiltCell], seconds: float) -> None:
    print()
    print_table(["Cell", "State"], ([cell.id, cell.state] for cell in cells))
    print(f"\n{tally(cell.state for cell in cells)} in {duration(seconds)}. Nothing was compiled.")
    _print_problems(cells)


def _print_problems(cells: Sequence[BuiltCell]) -> None:
    def problem(cell: BuiltCell) -> str:
        log = f"\nLog: {cell.log}" if cell.log else ""
        return f"{cell.state}: {cell.reason}{log}"

    for text, ids in by_message((cell.id, problem(cell)) for cell in cells if cell.reason).items():
        print(f"\n{', '.join(ids)} {text}")


def _caveats(cell: BuiltCell) -> Iterator[str]:
    for what in dict.fromkeys(dropped.what for dropped in cell.dropped):
        first, *more = (dropped for dropped in cell.dropped if dropped.what == what)
        others = f" (and {len(more)} more; --json lists them)" if more else ""
        yield f"\n  dropped {what} at {first.where}: {first.why}{others}"
    for gap in cell.gaps:
        yield f"\n  known gap of this tree, {gap.name}: {gap.why}"


def _row(cell: BuiltCell) -> list[str]:
    if cell._entry is None or not cell._entry.wheels:
        return [cell.id, cell.state, "", "", "", ""]
    wheel = cell._entry.wheels[0]
    size = f"{wheel.size / 1e6:.1f} MB"
    return [cell.id, cell.state, wheel.version, size, wheel.sha256[:12], smoke_summary(cell.smoke)]
