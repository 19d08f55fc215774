"""The rows that compile nothing: `--help`, `plan` of many cells, `build` with nothing to do."""

import math

from bench.meter import Meter
from bench.places import Bench, Place
from bench.results import Figure, Usage
from orchestrator.base.model import digest, dump
from orchestrator.lock import file as lockfile
from orchestrator.lock.file import LockedSource
from orchestrator.matrix.schema import UPSTREAM, Source
from orchestrator.smoke.model import Check
from orchestrator.store.model import Catalogue, Entry, Run, Wheel, now
from orchestrator.store.store import CATALOGUE

SMOKE = tuple(Check(name=f"check-{n}", result="passed", detail="equals numpy") for n in range(8))


def plan(bench: Bench, cells: int, runs: int) -> Figure:
    """Every cell is locked and is looked up in the store, which is the most that `plan` does."""
    ids = [cell.id for cell in bench.cells]
    count = math.ceil(cells / len(ids))
    lock = lockfile.read(bench.place("plan", ids).lock)
    sources = {f"s{n}": _variant(lock.sources[bench.first.tvm], n) for n in range(count)}
    specs = {name: each.spec.model_dump(exclude_defaults=True) for name, each in sources.items()}
    place = bench.place("plan", ids, fresh=True, tvm=specs)
    lockfile.write(place.lock, lock.model_copy(update={"sources": sources}))
    _list_as_built(place, [])
    bench.require_idle()
    usage = _least([place.measure("plan", [], "done", None)[0] for _ in range(runs)])
    total = count * len(ids)
    return Figure(usage=usage, values={"cells": total})


def nothing_to_do(bench: Bench) -> Figure:
    place = bench.place("idle", ids := [cell.id for cell in bench.cells], fresh=True)
    _list_as_built(place, ids)
    place.run("build", ids)  # writes the store's pages
    bench.require_idle()
    return Figure(usage=_least([place.measure("build", ids, "cached", None)[0] for _ in range(3)]))


def help_and_version(bench: Bench) -> Figure:
    """The slower of the two."""
    place = bench.place("idle", [])
    bench.require_idle()

    def once(option: str) -> Usage:
        with Meter().running() as meter:
            place.run_words([option], meter)
        return meter.usage

    usages = (_least([once(option) for _ in range(3)]) for option in ("--help", "--version"))
    return Figure(usage=max(usages, key=lambda usage: usage.wall_seconds))


def _least(usages: list[Usage]) -> Usage:
    return min(usages, key=lambda usage: usage.wall_seconds)


def _variant(source: LockedSource, number: int) -> LockedSource:
    """Another commit of the same project, which shares no step that reads the tree."""
    commit = digest(number)[:40]
    update = {
        "spec": Source(git=UPSTREAM, ref=commit),
        "commit": commit,
        "date": "20260101",
        "tree": source.tree.model_copy(update={"hash": digest(commit)}),
    }
    return source.model_copy(update=update)


def _list_as_built(place: Place, ids: list[str]) -> None:
    """With stand-ins for the wheels: neither command reads more of a wheel than its size."""
    store, entries = place.store, {}
    for cell, build in place.builds(ids).values():
        wheels = [
            Wheel(
                **dict(store.add_file(f"{step.name}-1-py3-none-any.whl", step.key.encode())),
                project=step.name,
                version=build.info.version,
                metadata_sha256=step.key,
            )
            for step in build.wheel_steps
        ]
        entry = Entry(
            id=cell.id,
            source=cell.tvm,
            build=build.key,
            info=build.info,
            listed=now(),
            wheels=tuple(wheels),
            runs={"cpu": Run(time=now(), device="cpu", smoke=SMOKE)},
        )
        entries[entry.key] = entry
    store.storage.write(CATALOGUE, dump(Catalogue(entries=entries), None))
