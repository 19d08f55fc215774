"""The benchmark's command line."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import builds, compare, planning, results, table
from bench.places import Bench
from bench.results import ROOT, Figure
from orchestrator.base.errors import INTERRUPTED, Error, InputError, suggest
from orchestrator.base.files import Cache
from orchestrator.matrix.read import read


def rows(options: argparse.Namespace) -> dict[str, Callable[[Bench], Figure]]:
    """The quick ones first, and each before those that start from what it built."""
    return {
        "help": planning.help_and_version,
        "plan-1000": partial(planning.plan, cells=1000, runs=3),
        "plan-10000": partial(planning.plan, cells=10_000, runs=1),
        "idle": planning.nothing_to_do,
        "cell": builds.one_cell,
        "backend": partial(builds.one_more, axis="backend"),
        "python": partial(builds.one_more, axis="python"),
        "nightly": builds.nightly_step,
        "matrix": builds.whole_matrix,
        "stock": builds.stock,
        "compare": partial(
            compare.compare,
            tests=options.tests or compare.TESTS,
            pairs=max(1, options.pairs),
            passes=options.passes,
        ),
    }


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description="See docs/benchmark.md.")
    add = parser.add_argument
    add(
        "rows", nargs="*", help="Rows to measure anew, or `table`. Default: those not measured yet."
    )
    add("--matrix", type=Path, default=ROOT / "bench/matrix.yaml", help="What to build.")
    add("--lock", type=Path, default=ROOT / "matrix.lock", help="The lock to start from.")
    add("--work", type=Path, default=Cache().root / "bench", help="The folder to build in.")
    add("--results", type=Path, default=ROOT / "bench/results.json", help="The figures.")
    add("--page", type=Path, default=ROOT / "docs/benchmark.md", help="The page of the table.")
    add("--rough", action="store_true", help="Allow a busy machine, and keep its images.")
    add("--tests", action="append", help="For `compare`: a glob under tests/python; repeatable.")
    add("--pairs", type=int, default=compare.PAIRS, help="For `compare`: compiles of the model.")
    add("--passes", type=Path, default=compare.PASSES, help="For `compare`: the work to count.")
    return parser.parse_args()


def run(options: argparse.Namespace) -> int:
    known, named = rows(options), options.rows
    for name in named:
        if name not in (*known, "table"):
            raise InputError(f"There is no row {name!r}.", suggest(name, [*known, "table"]))
    bench = Bench(read(options.matrix), options.work.absolute(), options.lock, options.rough)
    # So that the meter can tell the benchmark's containers from those of other commands.
    os.environ["XDG_STATE_HOME"] = str(bench.work / "state")
    # An installed tvm-matrix does not compile its modules at each start.
    os.environ["PYTHONPYCACHEPREFIX"] = str(bench.work / "bytecode")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    figures = results.read(options.results).figures
    wanted = [name for name in known if (name in named if named else name not in figures)]
    for name in wanted:
        print(f"== {name}", file=sys.stderr)
        images = bench.images
        try:
            figure = known[name](bench)
        finally:
            images.note()
        results.add(options.results, name, figure.model_copy(update={"rough": bench.rough}))
        figures = results.read(options.results).figures
        table.write(options.page, figures)
    table.write(options.page, figures)
    print(table.table(figures))
    if "compare" in wanted and not compare.holds(figures["compare"]):
        print(f"The batched build falls short of the stock one.\n{figures['compare'].note}")
        return 1
    return 0


if __name__ == "__main__":
    try:
        sys.exit(run(_options()))
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.status)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
