import sys
from pathlib import Path

from orchestrator import execute
from orchestrator.base.errors import Error, worst
from orchestrator.base.progress import watcher
from orchestrator.cli import options
from orchestrator.cli.options import JSON, ONLY, flag, option
from orchestrator.cli.output import by_message, print_json
from orchestrator.matrix.arguments import Axes
from orchestrator.run.unsaved import open_workspace


def render(
    file: Path | None = options.MATRIX_OR_TVM,
    tvm: list[str] | None = options.TVM,
    python: list[str] | None = options.PYTHONS,
    backend: list[str] | None = options.BACKENDS,
    optimize: str | None = options.OPTIMIZE,
    only: list[str] | None = ONLY,
    output: Path | None = option("-o --output DIR", "Default: rendered, beside the matrix."),
    context: bool = flag("--context", "Lock, and add all that plain `docker build` needs."),
    as_json: bool = JSON,
) -> int:
    """Write each cell's Dockerfile and config.cmake."""
    axes = Axes(tvm or (), python or (), backend or (), optimize)
    workspace = open_workspace(file, axes, watcher(), only, output=output)
    errors: dict[str, Error] = {}
    if context:
        planned, errors = workspace.lock()
    else:
        planned = workspace.plan()
    workspace.refuse_skipped(planned)
    written = []
    for each in planned:
        folder = (output or workspace.matrix.folder / "rendered") / each.cell.id
        if error := errors.get(each.cell.id):
            print(f"error: {each.cell.id}: {error}", file=sys.stderr)
        elif not each.skip:
            execute.write_rendered(each.build or workspace.planner.preview(each.cell), folder)
            if context and each.build and each.build.source:
                tree = workspace.trees.supply(each.build.source)
                execute.write_context(each.build, workspace.cache, tree, folder)
            written.append({"id": each.cell.id, "path": str(folder), "preview": not each.build})
    if not written:
        print("Nothing was written.", file=sys.stderr)
        skipped = by_message((each.cell.id, each.skip.reason) for each in planned if each.skip)
        for reason, ids in skipped.items():
            print(f"{', '.join(ids)} skipped: {reason}", file=sys.stderr)
    if as_json:
        print_json({"cells": written})
    else:
        for cell in written:
            print(f"{cell['path']}{' (a preview: not locked yet)' if cell['preview'] else ''}")
    return worst(error.status for error in errors.values())
