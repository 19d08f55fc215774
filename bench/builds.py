"""The rows that compile. Each starts from a state that it sets up anew, so any can be cut short."""

import os
import shutil
from collections.abc import Sequence

from bench.meter import Meter
from bench.places import Bench, Place
from bench.results import Figure
from orchestrator.base.errors import Error, InputError
from orchestrator.execute import REPOSITORY, images, tag_of
from orchestrator.execute.client import translated
from orchestrator.execute.downloads import fetch_all
from orchestrator.lock.trees import Trees
from orchestrator.plan.graph import Environment
from orchestrator.plan.model import Slot
from orchestrator.run.scheduler import obtain
from orchestrator.store import tags
from orchestrator.store.format1 import recorded
from orchestrator.store.store import Store

# As upstream documents it: CMake's own Release flags, file by file, and no object cache.
STOCK = {
    "batching": False,
    "cmake": {
        "CMAKE_C_FLAGS_RELEASE": "-O3 -DNDEBUG",
        "CMAKE_CXX_FLAGS_RELEASE": "-O3 -DNDEBUG",
        "CMAKE_CXX_COMPILER_LAUNCHER": "",
    },
}


def downloads(bench: Bench) -> Figure:
    place = bench.place("setup", ids := [cell.id for cell in bench.cells])
    stages = _stages(place, ids)
    hashes = {p.sha256 for stage in stages for p in (*stage.conda, *stage.unpacked.values())}
    hashes |= {wheel.sha256 for stage in stages for wheel in stage.pip}
    lacking = sum(not (place.cache.folder("downloads") / each).exists() for each in hashes)
    with Meter().running() as meter:
        for stage in stages:
            fetch_all(place.cache, stage)
    return Figure(usage=meter.usage, note=f"{lacking} of {len(hashes)} packages were not cached")


def image_stages(bench: Bench) -> Figure:
    place = bench.place("setup", ids := [cell.id for cell in bench.cells])
    stages = _stages(place, ids)
    lacking = sum(not images.image_id(bench.engine, tag_of(stage)) for stage in stages)
    with Meter().running() as meter:
        _prepare(bench, place, ids)
    return Figure(usage=meter.usage, note=f"{lacking} of {len(stages)} were not in the engine")


def stock(bench: Bench) -> Figure:
    """Only configuring, compiling and linking: the baseline is spared packaging and tests."""
    place = bench.place("stock", ids := [bench.first.id], fresh=True, overrides=[STOCK])
    ((_, build),) = place.builds(ids).values()
    assert build.source
    _prepare(bench, place, ids)
    Trees(place.cache, place.folder).supply(build.source)
    with Meter().running(bench.engine) as meter:
        obtain(build.compile, place.pool(bench.engine))
    if any(place.cache.folder("objects").glob("*/*")):
        raise Error("The stock build went through the object cache, so it is no fair baseline.")
    return Figure(usage=meter.usage, values={"cores": bench.engine.info["NCPU"]}, note=ids[0])


def one_cell(bench: Bench) -> Figure:
    place = bench.place("cell", ids := [bench.first.id], fresh=True)
    _forget_runtime_images(bench, place, ids)
    return _measure(bench, place, ids)


def whole_matrix(bench: Bench) -> Figure:
    """What is left after `cell`. The table adds the two, which spares a second cold build."""
    built, ids = _built(bench, "cell", bench.first.id), [cell.id for cell in bench.cells]
    place = bench.place("matrix", ids, fresh=True)
    _copy(built, place, "cache", "artifacts")
    _forget_runtime_images(bench, place, ids[1:])
    figure = _measure(bench, place, ids[1:])
    backends = len({cell.backend for cell in bench.cells})
    note = f"the {len(ids) - 1} cells after `cell`"
    return figure.model_copy(update={"note": note, "values": {"stocks": backends}})


def one_more(bench: Bench, axis: str) -> Figure:
    """The slowest of the other backends or Pythons, each added to the one cell alone."""
    built, figures = _built(bench, "cell", bench.first.id), []
    for id_ in bench.differing_in(axis):
        place = bench.place("more", [id_], fresh=True)
        _copy(built, place, "cache", "artifacts")
        figures.append(_measure(bench, place, [id_]))
    return max(figures, key=lambda figure: figure.usage.wall_seconds if figure.usage else 0)


def nightly_step(bench: Bench) -> Figure:
    before = _night_before(bench)
    place = bench.place("nightly", ids := [bench.first.id], fresh=True)
    _copy(before, place, "cache")
    return _measure(bench, place, ids)


def wheel_size(bench: Bench, store: Store | None = None) -> Figure:
    store = store or _built(bench, "cell", bench.first.id).store
    cell = bench.first
    entry = store.catalogue().current().get(Slot(cell.id, cell.platform, cell.optimize))
    if entry is None:
        raise InputError(f"The store has no passing {bench.first.id}.", "Leave out --store.")
    wheel = entry.wheels[0]
    return Figure(values={"mb": round(wheel.size / 1e6, 2)}, note=f"version {wheel.version}")


def _built(bench: Bench, name: str, id_: str) -> Place:
    place = bench.place(name, [id_])
    place.run("build", [id_])
    return place


def _night_before(bench: Bench) -> Place:
    """As a cold build leaves it, in less time: it borrows objects, and keeps those that it used."""
    built = _built(bench, "cell", bench.first.id)
    place = bench.place("before", ids := bench.differing_in("tvm")[:1], fresh=True)
    _copy(built, place, "cache/objects")
    borrowed = list(place.cache.folder("objects").glob("*/*"))
    for path in borrowed:
        os.utime(path, (0, 0))
    place.run("build", ids)
    for path in borrowed:
        if not path.stat().st_mtime:
            path.unlink()
    return place


def _copy(source: Place, destination: Place, *names: str) -> None:
    for name in names:
        shutil.rmtree(destination.folder / name, ignore_errors=True)
        shutil.copytree(source.folder / name, destination.folder / name, symlinks=True)


def _measure(bench: Bench, place: Place, ids: Sequence[str]) -> Figure:
    _prepare(bench, place, ids)
    return Figure(usage=place.measure("build", ids, "built", bench.engine), note=ids[0])


def _forget_runtime_images(bench: Bench, place: Place, ids: Sequence[str]) -> None:
    """An earlier run made the same wheels, and must not have done part of this one's work."""
    api = bench.engine.api
    for _, build in place.builds(ids).values():
        with translated():
            for image in api.images(tags.fixed(recorded(build)), quiet=True):
                # `compare` makes images on top of this one, and the engine keeps a parent.
                for other in api.images(f"{REPOSITORY}:checks-*", quiet=True):
                    if image in (layer["Id"] for layer in api.history(other)):
                        api.remove_image(other, force=True)
                if api.images(tags.fixed(recorded(build))):
                    api.remove_image(image, force=True)


def _prepare(bench: Bench, place: Place, ids: Sequence[str]) -> None:
    """Downloads and images are reported apart, on both sides."""
    for stage in _stages(place, ids):
        obtain(stage, place.pool(bench.engine))


def _stages(place: Place, ids: Sequence[str]) -> list[Environment]:
    """All that hold no wheel of ours."""
    found: dict[str, Environment] = {}
    for _, build in place.builds(ids).values():
        found |= {each.key: each for each in build.environments.values() if not each.wheel_steps}
    return list(found.values())
