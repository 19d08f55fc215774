"""Compiled objects in a store, kept so that a reader who cannot list it finds those that fit.

A shelf holds the objects of one origin of sources and one compiler. Each step lists the keys that
it used, and the shelf's index says which tree and variant each list is for.
"""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from orchestrator.base.model import Line, Model, Sha256, Word, sha256_of
from orchestrator.store.store import Store

FOLDER = "objects"
OWN_FILE = re.compile(rf"{FOLDER}/[0-9a-f]{{20}}/(index\.json|[0-9a-f]{{64}}\.(json|bin))")
REMEMBERED = 16  # compiles of one ref and variant, which keeps the index small with no prune
UNFINISHED = 4  # how many compiles that broke off, or still run, are worth reading


class Compile(Model):
    """A step that left its objects on a shelf."""

    step: Sha256
    tree: Sha256
    variant: Word
    ref: Line | None = None
    version: Word
    date: datetime.date | None = None
    """The commit's."""
    finished: bool = False

    def distance_to(self, other: "Compile") -> tuple[int, ...]:
        """A guess at how much their trees differ."""
        if self.tree == other.tree:
            return 0, self.step != other.step
        days = abs(self.date - other.date).days if self.date and other.date else 0
        return 1, self.ref != other.ref, self.version != other.version, days


class ShelfIndex(Model):
    format: Literal[1] = 1
    compiles: tuple[Compile, ...] = ()
    """The newest first."""


class UsedKeys(Model):
    format: Literal[1] = 1
    keys: tuple[Sha256, ...] = ()


@dataclass(frozen=True)
class Shelf:
    store: Store
    name: str

    @property
    def index_key(self) -> str:
        return f"{FOLDER}/{self.name}/index.json"

    def list_key(self, step: str) -> str:
        return f"{FOLDER}/{self.name}/{step}.json"

    def object_key(self, key: str) -> str:
        return f"{FOLDER}/{self.name}/{key}.bin"

    def compiles(self) -> tuple[Compile, ...]:
        return (self.store.read_intact(ShelfIndex, self.index_key) or ShelfIndex()).compiles

    def keys_of(self, *compiles: Compile) -> set[str]:
        lists = (self.store.read_intact(UsedKeys, self.list_key(each.step)) for each in compiles)
        return {key for each in lists if each for key in each.keys}

    def likely_keys(self, mine: Compile, compiles: Iterable[Compile]) -> set[str]:
        """The keys that `mine` is likely to use: about one tree's, however many the shelf has."""
        ranked = sorted(compiles, key=mine.distance_to)
        finished = [each for each in ranked if each.finished]
        nearer = ranked[: ranked.index(finished[0])] if finished else ranked
        keys = self.keys_of(*nearer[:UNFINISHED])
        if not finished:
            return keys
        nearest = finished[0]
        alike = next((each for each in finished if each.variant == mine.variant), nearest)
        if alike.tree == nearest.tree:
            return keys | self.keys_of(alike)
        # Another backend has a nearer tree, so the older tree adds only what this backend adds.
        beside = [e for e in finished if e.tree == alike.tree and e.variant != mine.variant]
        return keys | self.keys_of(nearest) | (self.keys_of(alike) - self.keys_of(*beside[:1]))

    def read(self, key: str) -> bytes | None:
        """The object, unless it is missing, damaged, or was written for another key or shelf."""
        found = self.store.storage.read(self.object_key(key))
        header, _, content = found.content.partition(b"\n") if found else (b"", b"", b"")
        return content if header == self._header(key, content) else None

    def has(self, key: str) -> bool:
        return self.store.storage.size(self.object_key(key)) is not None

    def write(self, key: str, content: bytes) -> None:
        self.store.storage.write(self.object_key(key), self._header(key, content) + b"\n" + content)

    def add_keys(self, step: str, keys: Iterable[str]) -> None:
        added = set(keys)

        def joined(old: UsedKeys | None) -> UsedKeys:
            return UsedKeys(keys=tuple(sorted(added.union(old.keys if old else ()))))

        self.store.update(UsedKeys, self.list_key(step), joined)

    def enter(self, new: Compile) -> None:
        """Put a compile at the head of the index, unless it is there already as a finished one."""

        def entered(old: ShelfIndex | None) -> ShelfIndex:
            compiles = old.compiles if old else ()
            if old and any(each.step == new.step and each.finished for each in compiles):
                return old
            others = [each for each in compiles if each.step != new.step]
            line = [each for each in others if (each.ref, each.variant) == (new.ref, new.variant)]
            forgotten = line[REMEMBERED - 1 :]
            return ShelfIndex(compiles=(new, *(each for each in others if each not in forgotten)))

        self.store.update(ShelfIndex, self.index_key, entered)

    def _header(self, key: str, content: bytes) -> bytes:
        return f"tvm-matrix object 1 {self.name} {key} {sha256_of(content)}".encode()
