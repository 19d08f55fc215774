"""Locks a source to a commit or a hash, and supplies the tree that was locked."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from orchestrator.base import download
from orchestrator.base.errors import Error, InputError
from orchestrator.base.files import Cache
from orchestrator.knowledge.markers import Marker
from orchestrator.knowledge.system import system
from orchestrator.lock import pypi
from orchestrator.lock.file import LockedSource, describe, public
from orchestrator.lock.sources import archive, folder
from orchestrator.lock.sources.facts import facts_of
from orchestrator.lock.sources.git import revisions, tree
from orchestrator.lock.sources.git.repository import Repository
from orchestrator.lock.sources.snapshot import Snapshot
from orchestrator.matrix.cells import Matrix, resolve
from orchestrator.matrix.schema import Source, is_folder


@dataclass(frozen=True)
class Trees:
    cache: Cache
    folder: Path
    """Where relative paths start."""
    ignore: Collection[Path] = ()
    own: Collection[Source] = ()
    """The sources of the user's matrix, which may have credentials that no lock has."""

    @classmethod
    def of(cls, matrix: Matrix, cache: Cache, *written: Path) -> "Trees":
        own = matrix.path, matrix.lock_path, Path(matrix.store), matrix.folder / "rendered"
        ignore = {path.resolve() for path in (*own, cache.root, *written)}
        return cls(cache, matrix.folder, ignore, list(matrix.sources.values()))

    def lock(self, spec: Source) -> LockedSource:
        pins: dict[str, Any] = {}
        if spec.git:
            repository = self.repository(spec.git)
            revision = revisions.resolve(repository, spec.ref)
            pins = {**vars(revision), "date": repository.date(revision.commit)}
        elif spec.pypi:
            file, url, sha256 = pypi.find_sdist(spec.pypi)
            pins = {"file": file, "sha256": self._download(url, sha256)}
        elif spec.url:
            pins = {"sha256": self._download(spec.url, spec.sha256)}
        kept = system().kept_folders
        pinned = pins.get("commit"), pins.get("file"), pins.get("sha256")
        try:
            snapshot = self._read(_with_kept_folders(spec, kept), *pinned)
        except InputError:  # a mirror need not have the submodule that they are in
            snapshot = self._read(spec, *pinned)
        pins["kept"] = [name for name in kept if Marker(path=f"{name}/*").holds(snapshot.files)]
        locked = LockedSource(spec=public(spec), **pins, **facts_of(snapshot, describe(spec)))
        if not self.path_of(locked).exists():
            snapshot.save(self.path_of(locked))
        return locked

    def is_current(self, locked: LockedSource) -> bool:
        """Whether a source still has the locked tree. Only a folder can change under its lock."""
        spec = _with_kept_folders(locked.spec, locked.kept)
        try:
            return not spec.path or self._read(spec).hash() == locked.tree.hash
        except (InputError, OSError):  # locking it again says why, for its own cells alone
            return False

    def has_moved(self, locked: LockedSource, spec: Source) -> bool:
        """Whether it was locked at the head of a branch, and is no longer there."""
        if not (spec.git and locked.follows_branch):
            return False
        try:
            return not self.is_at_ref(locked, spec)
        except Error:  # locking meets it again, and lays it to the source's cells
            return True

    def is_at_ref(self, locked: LockedSource, spec: Source) -> bool:
        """Whether the ref of a git source still names the commit that was locked."""
        assert spec.git
        head = revisions.resolve(self.repository(spec.git), spec.ref)
        return (head.commit, head.release) == (locked.commit, locked.release)

    def path_of(self, locked: LockedSource) -> Path:
        return self.cache.folder("trees") / f"{locked.tree.hash}.tar"

    def has(self, locked: LockedSource) -> bool:
        return archive.read_snapshot(self.path_of(locked), locked.spec).hash() == locked.tree.hash

    def own_spec(self, locked: LockedSource) -> Source | None:
        return next((spec for spec in self.own if public(spec) == locked.spec), None)

    def supply(self, locked: LockedSource) -> Path:
        """Get the locked tree as a tar file, reading the source again if the cache lacks it."""
        path = self.path_of(locked)
        with self.cache.exclusive(path.name):
            if not self.has(locked):
                spec = _with_kept_folders(self.own_spec(locked) or locked.spec, locked.kept)
                snapshot = self._read(spec, locked.commit, locked.file, locked.sha256)
                if snapshot.hash() != locked.tree.hash:
                    raise InputError(
                        f"{describe(locked.spec)} no longer holds the tree that was locked.",
                        "Run `tvm-matrix lock --update`.",
                    )
                snapshot.save(path)
            path.touch()
        return path

    def _read(
        self,
        spec: Source,
        commit: str | None = None,
        file: str | None = None,
        sha256: str | None = None,
    ) -> Snapshot:
        if spec.path:
            return folder.read(resolve(self.folder, spec.path), spec, self.ignore)
        if spec.git and commit:
            return tree.snapshot(self.repository(spec.git), commit, spec)
        if spec.pypi and file and sha256:
            sdist = pypi.fetch(self.cache, Requirement(spec.pypi).name, file, sha256)
            return archive.read(sdist, spec)
        if (url := spec.url) and sha256:
            return archive.read(download.cached(self.cache, sha256, lambda: url), spec)
        raise InputError(
            f"The lock does not pin {describe(spec)}.", "Run `tvm-matrix lock --update`."
        )

    def repository(self, address: str) -> Repository:
        local = is_folder(address)
        return Repository(self.cache, str(resolve(self.folder, address)) if local else address)

    def _download(self, url: str, sha256: str | None) -> str:
        if sha256:
            download.cached(self.cache, sha256, lambda: url)
            return sha256
        unnamed = self.cache.folder("downloads") / secrets.token_hex(8)
        sha256 = download.fetch(url, unnamed, None)
        unnamed.replace(unnamed.with_name(sha256))
        return sha256


def _with_kept_folders(spec: Source, folders: tuple[str, ...]) -> Source:
    return spec.model_copy(update={"keep": spec.keep + folders})
