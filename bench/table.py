"""Writes the figures as the table of docs/benchmark.md."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.compare import MORE_INSTRUCTIONS_AT_MOST, SLOWER_AT_MOST
from bench.results import Figure
from orchestrator.base import files
from orchestrator.base.errors import InputError

START, END = "<!-- written by `python -m bench table` -->", "<!-- end of the written part -->"

Figures = Mapping[str, Figure]


@dataclass(frozen=True)
class Line:
    work: str
    target: str
    row: str
    judge: Callable[[Figure], tuple[str, bool | None]]
    """Gives what was measured, and whether that meets the target, if that can be told."""
    is_whole_command: bool = True


def _lines(figures: Figures) -> Iterator[Line]:
    def against_stock(
        work: str, target: str, row: str, judge: Callable[[float], tuple[str, bool]]
    ) -> Line:
        def of(figure: Figure) -> tuple[str, bool | None]:
            share = _share_of(figures.get("stock"), figure)
            return judge(share) if share else ("no stock build of that machine and day", None)

        return Line(work, target, row, of)

    def faster(work: str, row: str, times: int, than: str) -> Line:
        target = f"{times} times as fast as {than}"
        return against_stock(work, target, row, lambda it: (f"{1 / it:.1f} times", it <= 1 / times))

    def share(work: str, row: str, most: float) -> Line:
        target = f"{most:.0%} of a stock build"
        return against_stock(work, target, row, lambda it: (f"{it:.1%}", it <= most))

    yield Line("A stock build at `-O3`", "", "stock", lambda _: ("", None))
    yield faster("One cell, cold", "cell", 4, "a stock build")
    yield faster("4 backends by 4 Pythons, cold", "matrix", 12, "four")
    yield share("A small nightly step on a new machine", "nightly", 0.08)
    yield share("One more backend", "backend", 0.04)
    yield share("One more Python", "python", 0.02)
    yield _of_cell("From `build` to the first compiled file, cold", "first_file", "s", 90)
    yield _of_cell("One cell on 16 cores, computed", "on_16_cores", "s")
    yield _of_cell("One cell on 64 cores, computed", "on_64_cores", "s", 240)
    yield _of_cell("The critical path of its compile and packaging", "critical_path", "s")
    yield _quick("16 cells, nothing to do", "idle", 0.5)
    yield _quick("`--version`, `--help`", "help", 0.25)
    yield _quick("`plan`, 1,000 cells", "plan-1000", 2)
    yield _quick("`plan`, 10,000 cells", "plan-10000", 20)
    yield _of_cell("The llvm wheel", "wheel_mb", "MB", 65)
    yield _of_cell("Its image", "image_mb", "MB", 1290)
    for work, what in ("Global functions", "functions"), ("Outcomes of TVM's tests", "tests"):
        yield Line(work, "as in a stock build", "compare", partial(_same, what), False)
    yield Line("Compiling a model", "at most 5% slower than stock", "compare", _model, False)
    yield Line("TVM's own passes", "at most 3% more instructions", "compare", _passes, False)


def _share_of(stock: Figure | None, own: Figure) -> float | None:
    """Its wall time, as a share of the least that its stock builds could take."""
    if not (stock and stock.usage and own.usage):
        return None
    if stock.machine != own.machine or stock.day != own.day:
        return None
    least = min(stock.usage.wall_seconds, stock.usage.cpu_seconds / stock.values["cores"])
    return own.usage.wall_seconds / (least * own.values.get("stocks", 1))


def _of_cell(work: str, value: str, unit: str, most: int | None = None) -> Line:
    def judge(figure: Figure) -> tuple[str, bool | None]:
        found = figure.values[value]
        return f"{found:,.0f} {unit}", None if most is None else found <= most

    return Line(work, f"{most:,} {unit}" if most else "", "cell", judge, False)


def _quick(work: str, row: str, most: float) -> Line:
    def judge(figure: Figure) -> tuple[str, bool]:
        assert figure.usage
        return f"{figure.usage.wall_seconds:.2f} s", figure.usage.wall_seconds <= most

    return Line(work, f"{most} s", row, judge)


def _same(what: str, figure: Figure) -> tuple[str, bool]:
    values = figure.values
    differing = values[f"{what}_differing"]
    passed = f"; {values['tests_passed']:,.0f} pass" if what == "tests" else ""
    return f"{differing:,.0f} of {values[what]:,.0f} differ{passed}", not differing


def _model(figure: Figure) -> tuple[str, bool]:
    values = figure.values
    ratio = values["batched_seconds"] / values["stock_seconds"]
    pairs = f"{values['least_ratio'] - 1:+.1%} to {values['greatest_ratio'] - 1:+.1%}"
    return f"{ratio - 1:+.1%} of CPU time; single pairs {pairs}", ratio <= SLOWER_AT_MOST


def _passes(figure: Figure) -> tuple[str, bool]:
    least, most = (figure.values[f"{end}_instructions_ratio"] for end in ("least", "greatest"))
    return f"{least - 1:+.1%} to {most - 1:+.1%}", most <= MORE_INSTRUCTIONS_AT_MOST


def _cells(line: Line, figure: Figure | None) -> list[str]:
    if figure is None:
        return ["not measured", "", "", "", "", ""]
    measured, met = line.judge(figure)
    verdict = "rough" if figure.rough else {True: "yes", False: "no", None: ""}[met]
    numbers = ["", "", ""]
    if line.is_whole_command and (usage := figure.usage):
        cpu = usage.cpu_seconds + usage.other_cpu_seconds
        numbers = [f"{n:,.{0 if n > 20 else 2}f}" for n in (usage.wall_seconds, cpu, usage.peak_mb)]
    return [measured, verdict, *numbers, f"{figure.day}, {figure.revision}"]


def table(figures: Figures) -> str:
    rows = [["Work", "Target", "Measured", "Met", "Wall s", "CPU s", "Peak MB", "Date, revision"]]
    rows.append(["---"] * len(rows[0]))
    rows += [[it.work, it.target, *_cells(it, figures.get(it.row))] for it in _lines(figures)]
    machines = "; ".join(sorted({figure.machine for figure in figures.values()}))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\nMachine: {machines}.\n"


def write(page: Path, figures: Figures) -> None:
    text = page.read_text(encoding="utf-8") if page.exists() else f"{START}\n{END}\n"
    written = re.search(f"(?s){re.escape(START)}\n(.*){re.escape(END)}", text)
    if not written:
        raise InputError(f"{page} has no place for the table.", f"Add the lines {START} and {END}.")
    files.write(page, (text[: written.start(1)] + table(figures) + text[written.end(1) :]).encode())
