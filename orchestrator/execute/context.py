"""Gathers the files that an environment or a step reads, for the engine or for plain Docker."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from orchestrator.base.files import Cache
from orchestrator.base.progress import Progress, watcher
from orchestrator.execute.archives import Item, write_out
from orchestrator.execute.downloads import fetch_all
from orchestrator.execute.layers import layer_file
from orchestrator.lock import conda
from orchestrator.plan import dockerfile
from orchestrator.plan.graph import Build, Environment, Layer
from orchestrator.plan.model import File


def items_of(files: Iterable[File]) -> dict[str, Item]:
    return {file.path: Item(file.content, file.executable) for file in files}


def context_of(cache: Cache, progress: Progress, environment: Environment) -> dict[str, Item]:
    """The files that its text copies. Downloads and unpacks what the cache lacks."""
    items = {} if environment.assembly else items_of(environment.files)
    for layer in environment.layers:
        items[f"layers/{layer.name}.tar"] = Item(layer_file(cache, progress, layer))
    for package, path in fetch_all(cache, environment).items():
        folder = "packages" if package in environment.conda else "wheels"
        items[f"{folder}/{environment.name}/{package.file}"] = Item(path)
    for name, package in environment.unpacked.items():
        items[name] = Item(conda.fetch_as_tar(cache, package))
    return items


def write_rendered(build: Build, folder: Path) -> None:
    texts = dockerfile.rendered(build)
    write_out({name: Item(text.encode()) for name, text in texts.items()}, folder)


def write_context(build: Build, cache: Cache, tree: Path, folder: Path) -> None:
    items = {"inputs/source.tar": Item(tree)}
    for path, file in build.files().items():
        if path.startswith("inputs/"):
            items[path] = Item(file.content, file.executable)
    for environment in build.environments.values():
        if environment.name != "checks" and not isinstance(environment, Layer):
            items |= context_of(cache, watcher(), environment)
    # The Dockerfile copies whole folders, so nothing of an earlier render may stay in them.
    for stale in ("inputs", "layers", "packages", "wheels"):
        shutil.rmtree(folder / stale, ignore_errors=True)
    write_out(items, folder)
