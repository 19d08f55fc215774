"""Plans for tests. To need no network, sources are locked for real and packages are made up."""

import re

from orchestrator.base.files import Cache
from orchestrator.base.model import digest
from orchestrator.base.progress import Progress
from orchestrator.execute import Engine
from orchestrator.knowledge import eras
from orchestrator.lock import file as lockfile
from orchestrator.lock.file import CondaPackage, Lock, LockedEnvironment, PipPackage, Requirements
from orchestrator.lock.needs import base_key, conda_needs, pip_needs
from orchestrator.lock.trees import Trees
from orchestrator.matrix.cells import with_desktops
from orchestrator.matrix.profile import Profile
from orchestrator.matrix.read import read
from orchestrator.plan.planner import Planner
from orchestrator.run.scheduler import obtain
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.store.store import open_store


def made_up_lock(matrix, cache):
    lock, trees = Lock(), Trees.of(matrix, Cache(cache))
    lock.sources.update({name: trees.lock(spec) for name, spec in matrix.sources.items()})
    for cell in with_desktops(matrix.cells):
        source = lock.sources[cell.tvm]
        profile = Profile(cell, eras.named(source.era), source.features)
        for need in conda_needs(profile).values():
            found = {f"{_name(spec)}-1.0-{digest(spec)[:6]}.conda" for spec in need.specs}
            lock.environments[need.key] = LockedEnvironment(
                specs=need.specs, packages=sorted(found)
            )
            for file in found:
                lock.conda[file] = CondaPackage(file=file, subdir="noarch", sha256=digest(file))
        for need in pip_needs(profile, source).values():
            packages = [
                PipPackage(
                    name=name, version="1", file=f"{name}-1-py3-none-any.whl", sha256=digest(spec)
                )
                for spec in need.specs
                for name in [_name(spec)]
            ]
            lock.requirements[need.key] = Requirements(specs=need.specs, packages=packages)
        if key := base_key(cell):
            lock.bases[key] = f"{cell.settings.base.partition(':')[0]}@sha256:{digest(key)}"
    return lock


def builds(project, change_lock=lambda lock: None):
    """The planned build of each cell of the project's matrix, by id."""
    matrix = read(project.matrix)
    lock = made_up_lock(matrix, project.cache)
    change_lock(lock)
    planner = Planner(matrix, lock)
    return {cell.id: planner.plan(cell).build for cell in matrix.cells}


def locked_build(project):
    """The real plan of a one-cell project, and a worker whose store is not the project's."""
    project.run("lock")
    matrix = read(project.matrix)
    (cell,) = matrix.cells
    build = Planner(matrix, lockfile.read(project.lock)).plan(cell).build
    cache = Cache(project.cache)
    store = open_store(str(cache.root.parent / "steps"))
    return Worker(Engine(), cache, Progress(), store, Trees.of(matrix, cache)), build


def image_of(worker, build, name):
    return obtain(build.environments[name], Threads(worker))


def wheels_of(worker, build, steps=None):
    """Runs the build's steps, or these alone, and neither tests nor publishes."""
    outputs = [obtain(step, Threads(worker)) for step in steps or build.wheel_steps]
    return [worker.store.fetch(worker.cache, wheel) for each in outputs for wheel in each.wheels]


def _name(spec):
    return re.split(r"[^\w.+-]", spec)[0]
