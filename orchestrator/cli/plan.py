import json
from pathlib import Path

from orchestrator.api import building
from orchestrator.base.lists import abridged
from orchestrator.cli import options
from orchestrator.cli.options import JSON, ONLY, STORE, flag
from orchestrator.cli.output import by_message, print_json, print_table, tally
from orchestrator.plan.fanout import github_matrix


def plan(
    file: Path | None = options.MATRIX_OR_TVM,
    tvm: list[str] | None = options.TVM,
    python: list[str] | None = options.PYTHONS,
    backend: list[str] | None = options.BACKENDS,
    optimize: str | None = options.OPTIMIZE,
    only: list[str] | None = ONLY,
    offline: bool = flag("--offline", "Do not ask a remote store."),
    github: bool = flag("--github", "Print the work left as a GitHub Actions matrix."),
    store: str | None = STORE,
    as_json: bool = JSON,
) -> None:
    """List the cells, what is skipped and why, and the work that is left."""
    found = building.plan(
        file,
        tvm=tvm or (),
        python=python or (),
        backend=backend or (),
        optimize=optimize,
        only=only or (),
        store=store,
        offline=offline,
    )
    if github:  # on one line, as a step's output has to be
        print(json.dumps(github_matrix([c._planned for c in found.cells if c.state == "todo"])))
    elif as_json:
        print_json(found)
    else:
        _print(found)


def _print(found: building.Plan) -> None:
    cells, work = found.cells, found.work
    rows = ([cell.id, cell.era or "?", cell.state, cell.reason] for cell in cells)
    print_table(["Cell", "Era", "State", "Reason"], rows)
    print(f"\n{len(cells)} cell(s): {tally(cell.state for cell in cells)}.")
    if work["smoke_tests"]:
        print(
            f"They share at most {work['trees']} full compile(s); "
            f"{work['compiles'] - work['trees']} more recompile only what a backend changes."
        )
    noted = by_message((cell.id, note) for cell in cells for note in cell.notes)
    for note, ids in noted.items():
        print(f"{abridged(ids, 1)}: {note}")
    for era in filter(None, {cell.era: cell._planned.era for cell in cells}.values()):
        print(f"Recipe {era.name}: {era.proven} ({era.evidence}).")
