"""Holds the batched build against the stock one: its functions, TVM's own tests, and its speed."""

import json
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from bench.builds import STOCK
from bench.places import Bench
from bench.results import ROOT, Figure
from orchestrator.base.errors import Error
from orchestrator.execute.archives import Item
from orchestrator.execute.client import Engine
from orchestrator.execute.containers import container
from orchestrator.execute.logs import Log
from orchestrator.lock.trees import Trees
from orchestrator.run.scheduler import obtain

SCRIPTS = ROOT / "bench/scripts"
# Under tests/python, in the layouts before and after TIR was split.
TESTS = ("arith", "ir", "te", "tir-*", "tirx-*", "s_tir/schedule", "relax/test_op_[bc]*.py")
PAIRS = 7
SLOWER_AT_MOST = 1.05
PASSES = SCRIPTS / "passes.py"
MORE_INSTRUCTIONS_AT_MOST = 1.03


@dataclass
class Seen:
    functions: list[str]
    outcomes: dict[str, str]
    seconds: list[float] = field(default_factory=list)
    instructions: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Installed:
    """An image with one of the two builds, pytest and valgrind."""

    engine: Engine
    image: str
    tree: Path
    logs: Path

    @classmethod
    def of(cls, bench: Bench, name: str, *overrides: dict[str, Any]) -> "Installed":
        """In the place of the row that made this wheel, if it ran; or else it is compiled now."""
        tools = {"smoke": str(SCRIPTS / "has_pytest.py"), "image": {"packages": ["valgrind"]}}
        place = bench.place(name, ids := [bench.first.id], overrides=[*overrides, tools])
        place.run("build", ids)
        ((_, build),) = place.builds(ids).values()
        assert build.source
        image = obtain(build.smoke.environment, place.pool(bench.engine))
        tree = Trees(place.cache, place.folder).supply(build.source)
        return cls(bench.engine, image, tree, place.folder)

    def observe(self, what: str, *arguments: str, passes: Path = PASSES) -> Any:
        inputs = {name: Item(SCRIPTS / name) for name in ("observe.py", "count.c")}
        inputs["passes.py"] = Item(passes)
        if what == "tests":
            inputs["source.tar"] = Item(self.tree)
        command = ["python", "/inputs/observe.py", what, *arguments]
        same_names = {"PYTHONHASHSEED": "0"}
        with (
            container(self.engine, self.image, command, environment=same_names) as running,
            Log(self.logs / f"{what}.log") as log,
            tempfile.TemporaryDirectory() as scratch,
        ):
            running.put("/inputs", inputs)
            for line in running.run():
                log.write(line)
            if running.status():
                raise Error(log.failure(f"Observing the {what}").message, f"See {log.path}.")
            (seen,) = running.get("/out/seen.json", Path(scratch))
            return json.loads(seen.read_bytes())


def compare(
    bench: Bench, tests: Sequence[str] = TESTS, pairs: int = PAIRS, passes: Path = PASSES
) -> Figure:
    def look_at(side: Installed) -> Seen:
        functions, outcomes = side.observe("functions"), side.observe("tests", *tests)
        return Seen(functions, outcomes, instructions=side.observe("instructions", passes=passes))

    sides = Installed.of(bench, "stock", STOCK), Installed.of(bench, "cell")
    with ThreadPoolExecutor() as pool:
        seen = list(pool.map(look_at, sides))
        for _ in range(pairs):
            timed = pool.map(lambda side: side.observe("model"), sides)
            for found, seconds in zip(seen, timed, strict=True):
                found.seconds.append(seconds)
    return judge(*seen)


def judge(stock: Seen, batched: Seen) -> Figure:
    """The note lists what differs."""
    if not stock.functions or "passed" not in stock.outcomes.values():
        raise Error(
            "The stock build has no functions or passed no test, so there is nothing to compare.",
            "Name tests that the tree has with --tests.",
        )
    functions = [
        f"{name}: only {'stock' if name in stock.functions else 'batched'}"
        for name in sorted({*stock.functions} ^ {*batched.functions})
    ]
    stock, batched = (replace(side, outcomes=_named(side.outcomes)) for side in (stock, batched))
    outcomes = [
        f"{name}: {before} -> {after}"
        for name in sorted(stock.outcomes | batched.outcomes)
        if (before := stock.outcomes.get(name, "absent"))
        != (after := batched.outcomes.get(name, "absent"))
    ]
    ratios = [own / base for base, own in zip(stock.seconds, batched.seconds, strict=True)]
    counts = [batched.instructions[part] / count for part, count in stock.instructions.items()]
    values = {
        "functions": len(stock.functions),
        "functions_differing": len(functions),
        "tests": len(stock.outcomes),
        "tests_passed": list(stock.outcomes.values()).count("passed"),
        "tests_differing": len(outcomes),
        "stock_seconds": fmean(stock.seconds),
        "batched_seconds": fmean(batched.seconds),
        "least_ratio": min(ratios),
        "greatest_ratio": max(ratios),
        "least_instructions_ratio": min(counts),
        "greatest_instructions_ratio": max(counts),
    }
    return Figure(values=values, note="\n".join(functions + outcomes))


def _named(outcomes: dict[str, str]) -> dict[str, str]:
    """A test's name may hold an object's address, which differs from run to run."""
    return {
        re.sub(r" at 0x[0-9a-f]+", f" number {place}", name): outcome
        for place, (name, outcome) in enumerate(outcomes.items())
    }


def holds(figure: Figure) -> bool:
    values = figure.values
    return (
        not figure.note
        and values["batched_seconds"] <= SLOWER_AT_MOST * values["stock_seconds"]
        and values["greatest_instructions_ratio"] <= MORE_INSTRUCTIONS_AT_MOST
    )
