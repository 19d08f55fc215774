"""Carries compiled objects between the cache folder and a container."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from orchestrator.base.files import Cache
from orchestrator.execute.archives import Item
from orchestrator.execute.containers import Container
from orchestrator.plan.graph import TreeStep
from orchestrator.plan.objects import pools_of

MAX_BYTES = 1 << 30  # the most recently used, which is about twenty whole trees
_KEY = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class ObjectCache:
    folder: Path
    read_only: tuple[Path, ...] = ()

    @classmethod
    def of(cls, cache: Cache, step: TreeStep) -> "ObjectCache":
        own, *others = (cache.folder("objects", pool) for pool in pools_of(step))
        return cls(own, tuple(others))

    def recent(self) -> list[Path]:
        entries = [
            (path.stat(), path)
            for folder in (self.folder, *self.read_only)
            for path in folder.iterdir()
            if _KEY.fullmatch(path.name)
        ]
        paths, size = [], 0
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            size += status.st_size
            if size <= MAX_BYTES:
                paths.append(path)
        return paths


class Carrier:
    """Moves the objects of one container, before it starts and while it runs."""

    def __init__(self, folder: Path, container: Container) -> None:
        self.folder = folder
        self.held: set[str] = set()
        """The keys that the container has."""
        self.used: dict[str, bool] = {}
        """The keys that it has used, each with whether it had to compile that object."""
        self._container = container

    def send(self, paths: Iterable[Path]) -> None:
        items = {path.name: Item(path) for path in paths}
        self._container.put("/work", {f"objects/{key}": item for key, item in items.items()})
        self.held.update(items)

    def announce_peers(self) -> None:
        """Tell the compile that other machines are at work on its tree, so that it spreads out."""
        self._container.put("/work", {"peers": Item(b"")})

    def on_use(self, key: str, new: bool) -> None:
        """Fetch each object as soon as it is made, so that a killed compile loses little."""
        if not _KEY.fullmatch(key):
            return
        path = self.folder / key
        if new or not path.exists():
            self._container.get(f"/work/objects/{key}", self.folder)
        if path.exists():
            path.touch()
            self.held.add(key)
            self.used[key] = new or self.used.get(key, False)
