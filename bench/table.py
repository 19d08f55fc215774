"""Writes the figures as the tables of docs/benchmark.md."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from bench.compare import SLOWER_AT_MOST
from bench.results import Figure, Usage
from orchestrator.base import files
from orchestrator.base.errors import InputError

START, END = "<!-- written by `python -m bench table` -->", "<!-- end of the written part -->"
NOT_MEASURED = "not measured"

Figures = Mapping[str, Figure]
Judged = tuple[str, bool] | None
"""What was measured, and whether that meets the target."""


def _usages(figures: Figures, *rows: str) -> list[Usage]:
    """Of all these rows, if they are from one machine; or else none."""
    found = [figures[row] for row in rows if row in figures]
    usages = [figure.usage for figure in found if figure.usage]
    return usages if len(usages) == len(rows) and len({f.machine for f in found}) == 1 else []


def _of_stock(figures: Figures, *rows: str) -> float | None:
    """The rows' wall time, as a share of the least that their stock builds could take.

    So other work on the machine can only ever count against tvm-matrix.
    """
    if not (usages := _usages(figures, "stock", *rows)):
        return None
    stock, *own = usages
    least = min(stock.wall_seconds, stock.cpu_seconds / figures["stock"].values["cores"])
    stocks = figures[rows[-1]].values.get("stocks", 1)
    return sum(usage.wall_seconds for usage in own) / (least * stocks)


def _faster(figures: Figures, times: float, *rows: str) -> Judged:
    share = _of_stock(figures, *rows)
    return (f"{1 / share:.1f} times", 1 / share >= times) if share else None


def _share(figures: Figures, percent: float, row: str) -> Judged:
    share = _of_stock(figures, row)
    return (f"{share:.1%}", 100 * share <= percent) if share else None


def _quick(figures: Figures, row: str, megabytes: float = float("inf")) -> Judged:
    if row not in figures or not (usage := figures[row].usage):
        return None
    return (
        f"{usage.wall_seconds:.2f} s, {usage.peak_mb:.0f} MB",
        usage.wall_seconds < 2 and usage.peak_mb < megabytes,
    )


def _linear(figures: Figures) -> Judged:
    if not (usages := _usages(figures, "plan-10000", "plan-1000")):
        return None
    times = usages[0].wall_seconds / usages[1].wall_seconds
    cells = figures["plan-10000"].values["cells"] / figures["plan-1000"].values["cells"]
    return f"{times:.1f} times as long", times <= cells


def _memory(figures: Figures) -> Judged:
    usages = (figures[row].usage for row in ("cell", "matrix") if row in figures)
    peak = max((usage.peak_mb for usage in usages if usage), default=None)
    return None if peak is None else (f"{peak / 1000:.2f} GB", peak < 3000)


def _valued(figures: Figures, row: str, judge: Callable[[dict[str, float]], Judged]) -> Judged:
    return judge(figures[row].values) if row in figures else None


def _same(values: dict[str, float], what: str) -> Judged:
    differing = values[f"{what}_differing"]
    passed = f"; {values['tests_passed']:,.0f} pass" if what == "tests" else ""
    return f"{differing:,.0f} of {values[what]:,.0f} differ{passed}", not differing


def _model(values: dict[str, float]) -> Judged:
    ratio = values["batched_seconds"] / values["stock_seconds"]
    pairs = f"{values['least_ratio'] - 1:+.1%} to {values['greatest_ratio'] - 1:+.1%}"
    return f"{ratio - 1:+.1%} of CPU time; single pairs {pairs}", ratio <= SLOWER_AT_MOST


def _targets(f: Figures) -> Iterator[tuple[str, str, Judged]]:
    yield "One cell, cold", "3 times as fast as a stock build", _faster(f, 3, "cell")
    yield (
        "4 backends by 4 Pythons, cold",
        "9 times as fast as four",
        _faster(f, 9, "cell", "matrix"),
    )
    yield "One more backend", "4% of a stock build", _share(f, 4, "backend")
    yield "One more Python", "2% of a stock build", _share(f, 2, "python")
    yield "A small nightly step, from the cache", "8% of a stock build", _share(f, 8, "nightly")
    yield "Nothing to do, 16 cells", "under 2 s", _quick(f, "idle")
    yield "`plan`, 1,000 cells", "under 2 s and 200 MB", _quick(f, "plan-1000", 200)
    yield "`plan`, 10,000 cells", "at most 10 times as long", _linear(f)
    yield "Peak memory of a compile job", "under 3 GB", _memory(f)
    size = _valued(f, "size", lambda values: (f"{values['mb']:.1f} MB", values["mb"] < 65))
    yield "The llvm wheel", "under 65 MB", size
    for title, what in ("Global functions", "functions"), ("Outcomes of TVM's tests", "tests"):
        yield (
            title,
            "as in a stock build",
            _same(f["compare"].values, what) if "compare" in f else None,
        )
    yield "Compiling a model", "at most 5% slower than stock", _valued(f, "compare", _model)


def tables(figures: Figures) -> str:
    lines = ["| Work | Target | Measured | Met |", "|---|---|---|---|"]
    for work, target, judged in _targets(figures):
        measured, met = (judged[0], "yes" if judged[1] else "no") if judged else (NOT_MEASURED, "")
        lines.append(f"| {work} | {target} | {measured} | {met} |")
    lines += [
        "",
        "| Row | Wall s | CPU s | Other CPU s | Peak MB | Note | Machine | Date, revision |",
        "|---|---|---|---|---|---|---|---|",
    ]
    for row, figure in figures.items():
        numbers = [f"{value:g}" for _, value in figure.usage] if figure.usage else [""] * 4
        note, when = figure.note.partition("\n")[0], f"{figure.day}, {figure.revision}"
        lines.append("| " + " | ".join([f"`{row}`", *numbers, note, figure.machine, when]) + " |")
    return "\n".join(lines) + "\n"


def write(page: Path, figures: Figures) -> None:
    text = page.read_text(encoding="utf-8") if page.exists() else f"{START}\n{END}\n"
    written = re.search(f"(?s){re.escape(START)}\n(.*){re.escape(END)}", text)
    if not written:
        raise InputError(
            f"{page} has no place for the tables.", f"Add the lines {START} and {END}."
        )
    files.write(
        page, (text[: written.start(1)] + tables(figures) + text[written.end(1) :]).encode()
    )
