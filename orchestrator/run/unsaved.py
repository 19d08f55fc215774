"""The workspace of --tvm. Its matrix and lock are in the cache, until --save copies them out."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from orchestrator.base import files
from orchestrator.base.errors import Error, HostError, InputError
from orchestrator.base.files import Cache
from orchestrator.base.model import digest
from orchestrator.base.progress import Progress
from orchestrator.lock import file as lockfile
from orchestrator.matrix.arguments import Axes, path_from
from orchestrator.matrix.cells import Matrix
from orchestrator.matrix.read import read
from orchestrator.matrix.schema import Source
from orchestrator.plan.planner import Planned
from orchestrator.run.workspace import DEFAULT_MATRIX, Workspace

log = logging.getLogger(__name__)


def open_workspace(
    file: str | Path | None,
    axes: Axes,
    progress: Progress,
    only: Sequence[str] | None = None,
    store: str | Path | None = None,
    output: Path | None = None,
    save: bool = False,
) -> Workspace:
    """The workspace of --tvm, or else of the matrix file."""
    path = Path(file or DEFAULT_MATRIX)
    if not axes.tvm:
        given = [name for name, value in {**vars(axes), "save": save}.items() if value]
        if given:
            raise InputError(
                f"--{given[0]} goes with --tvm, which takes the place of a matrix.",
                "Add one such as `--tvm v0.19.0`, or pick cells of the matrix with --only.",
            )
        return Workspace(path, progress, only, store, output)
    if file and not save:
        raise InputError(
            f"--tvm takes the place of a matrix, so it cannot go with -f {file}.",
            "Leave one out. Pick cells of the matrix with --only, or have `build --save` write it.",
        )
    if path.exists() and not save:
        log.warning("%s is not used, since --tvm is given.", path)
    return UnsavedWorkspace(path, axes, progress, only, store, output, save)


@dataclass(frozen=True)
class UnsavedMatrix(Matrix):
    home: Path
    """Where it would be saved, and so where its relative paths start."""

    @property
    def folder(self) -> Path:
        return self.home


def unsaved_matrix(
    home: Path, sources: dict[str, Source], keys: Mapping[str, object]
) -> UnsavedMatrix:
    """Write a matrix into the cache. The file has no credentials; the sources in memory do."""
    listed = {
        name: lockfile.public(spec).model_dump(exclude_defaults=True)
        for name, spec in sources.items()
    }
    document = {"version": 1, "tvm": listed, **keys}
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True)
    folder = Cache().folder("unsaved", digest(str(home), listed)[:20])
    path = folder / f"{digest(text)[:20]}.yaml"
    files.write(path, text.encode())
    matrix = UnsavedMatrix(**{**vars(read(path)), "sources": sources}, home=home)
    # With the same pins, one more backend or Python shares what the last command compiled.
    if not matrix.lock_path.exists() and (earlier := list(folder.glob("*.lock"))):
        files.write(matrix.lock_path, max(earlier, key=lambda lock: lock.stat().st_mtime))
    return matrix


class UnsavedWorkspace(Workspace):
    def __init__(
        self,
        path: Path,
        axes: Axes,
        progress: Progress,
        only: Sequence[str] | None,
        store: str | Path | None,
        output: Path | None,
        save: bool,
    ) -> None:
        """`path` is where the matrix is to be saved, or would be."""
        home, keys = path.absolute().parent, axes.keys()
        if store and save:
            keys["store"] = store if "://" in str(store) else path_from(home, str(store))
        matrix = unsaved_matrix(home, axes.sources(home), keys)
        super().__init__(matrix, progress, only, store, output)
        self._saved = replace(matrix, path=path) if save else None
        # A folder's tree must be the same before and after a matrix is saved in it.
        beside = {path.resolve(), path.with_suffix(".lock").resolve()}
        self.trees = replace(self.trees, ignore={*self.trees.ignore, *beside})
        if self._saved:
            self._refuse_to_overwrite(self._saved)
            if self._saved.lock_path.exists():
                lockfile.write(matrix.lock_path, lockfile.read(self._saved.lock_path))
        try:
            lockfile.read(matrix.lock_path)
        except InputError:  # damage to the cache costs only time
            matrix.lock_path.unlink()

    def plan(self) -> list[Planned]:
        planned = super().plan()
        for index, each in enumerate(planned):
            if each.build and (source := each.build.source) and source.follows_branch:
                note = f"The branch was last seen at {source.identity[:10]}; `build` follows it."
                planned[index] = replace(each, notes=(*each.notes, note))
        return planned

    def lock(
        self,
        *,
        update_sources: Collection[str] = (),
        update_packages: bool = False,
        frozen: bool = False,
    ) -> tuple[list[Planned], dict[str, Error]]:
        """Lock, with each branch at its head: the user has no lock in which to see an old one."""
        if frozen:
            raise InputError(
                "--locked needs a matrix and its lock, so it cannot go with --tvm.",
                "Write them with --save, and then run `tvm-matrix build --locked`.",
            )
        moved = [name for name in self.matrix.sources if self._has_moved(name)]
        planned, errors = super().lock(
            update_sources={*update_sources, *moved}, update_packages=update_packages
        )
        if not errors and all(each.skip for each in planned):
            planned[0].refuse_if_skipped()
        if self._saved and errors:
            log.warning("%s is not written, since not every cell is locked.", self._saved.path)
        elif self._saved:
            self._save(self._saved)
        return planned, errors

    def _has_moved(self, name: str) -> bool:
        spec = self.matrix.sources[name]
        locked = lockfile.read(self.matrix.lock_path).source(name, spec)
        if not (locked and spec.git and (locked.follows_branch or spec.is_on_this_machine)):
            return False
        try:
            return not self.trees.is_at_ref(locked, spec)
        except HostError as error:
            log.warning("%s stays at %s. %s", name, locked.identity[:10], error.message)
            return False
        except Error:  # locking meets it again, and lays it to the source's cells
            return True

    def _refuse_to_overwrite(self, saved: Matrix) -> None:
        if saved.path == saved.lock_path:
            raise InputError(f"{saved.path} is a name for a lock.", "Name the matrix with .yaml.")
        if saved.path.is_file() and saved.path.read_bytes() == self.matrix.path.read_bytes():
            return
        for path in saved.path, saved.lock_path:
            if path.exists() or path.is_symlink():
                raise InputError(
                    f"{path} exists already, and --save would change it.",
                    "Name a new file with -f, or leave out --save.",
                )

    def _save(self, saved: Matrix) -> None:
        self._refuse_to_overwrite(saved)  # again, as locking can take minutes
        for own, path in (self.matrix.path, saved.path), (self.matrix.lock_path, saved.lock_path):
            if not path.exists() or path.read_bytes() != own.read_bytes():
                files.write(path, own)
                self.progress.note(f"Wrote {path}.")
        if any(lockfile.public(spec) != spec for spec in saved.sources.values()):
            log.warning("%s has no credentials. Give them to git's credential helper.", saved.path)
