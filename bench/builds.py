"""The rows that compile. Each sets up anew what it starts from, so any can be cut short."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from bench import scaling
from bench.meter import Meter
from bench.places import Bench, Place, Said
from bench.results import Figure
from orchestrator.base.errors import Error
from orchestrator.lock.trees import Trees
from orchestrator.plan.graph import Environment
from orchestrator.run.scheduler import obtain

# As upstream documents it: CMake's own Release flags, file by file, and no object cache.
STOCK = {
    "batching": False,
    "cmake": {
        "CMAKE_C_FLAGS_RELEASE": "-O3 -DNDEBUG",
        "CMAKE_CXX_FLAGS_RELEASE": "-O3 -DNDEBUG",
        "CMAKE_CXX_COMPILER_LAUNCHER": "",
    },
}
MANY_CORES = (16, 64)


def stock(bench: Bench) -> Figure:
    """Only configuring, compiling and linking. It is spared the tools, packaging and tests."""
    place = bench.place("stock", ids := [bench.first.id], fresh=True, overrides=[STOCK])
    ((_, build),) = place.builds(ids).values()
    assert build.source
    obtain(build.compile.environment, place.pool(bench.engine))
    Trees(place.cache, place.folder).supply(build.source)
    bench.require_idle()
    with Meter().running(bench.engine) as meter:
        obtain(build.compile, place.pool(bench.engine))
    if any(place.cache.folder("objects").glob("*/*")):
        raise Error("The stock build went through the object cache, so it is no fair baseline.")
    return Figure(usage=meter.usage, values={"cores": bench.engine.info["NCPU"]})


def one_cell(bench: Bench) -> Figure:
    place = bench.new_machine("cell", ids := [bench.first.id])
    figure, said = _measure(bench, place, ids)
    (entry,) = place.store.catalogue().current().values()
    assert entry.image
    values = {
        "first_file": _when(said, r"compile .*: [1-9]\d*/\d+ files"),
        "wheel_mb": entry.wheels[0].size / 1e6,
        "image_mb": bench.engine.api.inspect_image(entry.image.reference)["Size"] / 1e6,
    }
    # Only the compile's and the package's own phases are played again. The rest stays as it was.
    assert figure.usage
    played = _when(said, "package .*: done") - _when(said, "compile .*: started")
    logs = [_log(place, step).read_text(encoding="utf-8") for step in ("compile", "package")]
    for cores in MANY_CORES:
        estimate = scaling.estimate(logs, cores)
        values[f"on_{cores}_cores"] = figure.usage.wall_seconds - played + estimate.seconds
    values["critical_path"] = estimate.least_seconds
    return figure.model_copy(update={"values": {k: round(v, 1) for k, v in values.items()}})


def whole_matrix(bench: Bench) -> Figure:
    place = bench.new_machine("matrix", ids := [cell.id for cell in bench.cells])
    backends = len({cell.backend for cell in bench.cells})
    return _measure(bench, place, ids)[0].model_copy(update={"values": {"stocks": backends}})


def one_more(bench: Bench, axis: str) -> Figure:
    """The slowest of the other backends or Pythons, each added to the one cell alone."""
    built, figures = _built(bench), []
    ((_, first),) = built.builds([bench.first.id]).values()
    for id_ in bench.differing_in(axis):
        place = bench.new_machine("more", [id_])
        _copy(built, place, "cache", "artifacts")
        for node in first.smoke.graph:
            if isinstance(node, Environment) and not node.wheel_steps:
                obtain(node, place.pool(bench.engine))
        figures.append(_measure(bench, place, [id_])[0])
    return max(figures, key=lambda figure: figure.usage.wall_seconds if figure.usage else 0)


def nightly_step(bench: Bench) -> Figure:
    """The new machine has only the store, as the night before left it."""
    before = bench.place("before", ids := bench.differing_in("tvm")[:1], fresh=True, cache="store")
    # It borrows objects to save time, and gives the store only those that it uses.
    _copy(_built(bench), before, "cache/objects")
    before.run("build", ids)
    place = bench.new_machine("nightly", ids := [bench.first.id], cache="store")
    _copy(before, place, "artifacts")
    return _measure(bench, place, ids)[0]


def _built(bench: Bench) -> Place:
    place = bench.place("cell", ids := [bench.first.id])
    place.run("build", ids)
    return place


def _copy(source: Place, destination: Place, *names: str) -> None:
    for name in names:
        shutil.rmtree(destination.folder / name, ignore_errors=True)
        shutil.copytree(source.folder / name, destination.folder / name, symlinks=True)


def _measure(bench: Bench, place: Place, ids: Sequence[str]) -> tuple[Figure, Said]:
    bench.require_idle()
    usage, said = place.measure("build", ids, "built", bench.engine)
    return Figure(usage=usage), said


def _when(said: Said, pattern: str) -> float:
    return next(seconds for seconds, line in said if re.match(pattern, line))


def _log(place: Place, step: str) -> Path:
    return max(place.cache.folder("logs").glob(f"*/{step}.log"), key=os.path.getmtime)
