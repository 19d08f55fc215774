"""The contents of matrix.lock. It names no package host, so it works through any mirror."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import StringConstraints

from orchestrator.base import files
from orchestrator.base.errors import redact
from orchestrator.base.model import Commit, Line, Model, PipSpec, Sha256, Word, digest, dump, load
from orchestrator.matrix.schema import Source

PinnedImage = Annotated[str, StringConstraints(pattern=r"^([\w.:/-]+@)?sha256:[0-9a-f]{64}$")]


class PythonProject(Model):
    """What a tree, or tvm-ffi inside it, says about itself."""

    hash: Sha256
    version: Word
    requires: tuple[PipSpec, ...] = ()
    requires_python: Line | None = None


class LockedSource(Model):
    spec: Source
    """As the matrix gave it, less any credentials."""
    commit: Commit | None = None
    date: Word | None = None
    """The commit's, as YYYYMMDD in UTC."""
    follows_branch: bool = False
    release: Word | None = None
    """The release whose tag is on the commit."""
    file: Word | None = None
    sha256: Sha256 | None = None
    kept: tuple[Line, ...] = ()
    """Folders that the tree has beside those of `spec.keep`."""
    era: Word
    features: tuple[Word, ...] = ()
    tree: PythonProject
    bindings: PythonProject | None = None

    @property
    def identity(self) -> str:
        return self.commit or self.tree.hash


class CondaPackage(Model):
    file: Word
    subdir: Word
    sha256: Sha256

    @property
    def name(self) -> str:
        return self.file.rsplit("-", 2)[0]

    @property
    def version(self) -> str:
        return self.file.rsplit("-", 2)[1]


class PipPackage(Model):
    name: Word
    version: Word
    file: Word
    sha256: Sha256


class LockedEnvironment(Model):
    specs: tuple[Line, ...]
    packages: tuple[Word, ...]
    """File names, in the order of installation."""


class Requirements(Model):
    specs: tuple[Line, ...]
    packages: tuple[PipPackage, ...]


class Lock(Model):
    format: Literal[1] = 1
    sources: dict[str, LockedSource] = {}
    bases: dict[str, PinnedImage] = {}
    environments: dict[str, LockedEnvironment] = {}
    conda: dict[str, CondaPackage] = {}
    requirements: dict[str, Requirements] = {}

    def source(self, name: str, spec: Source) -> LockedSource | None:
        """The entry for this source, under whatever name it was locked."""
        wanted = public(spec)
        for entry in self.sources.get(name), *self.sources.values():
            if entry and entry.spec == wanted:
                return entry
        return None

    def environment(self, key: str) -> tuple[CondaPackage, ...] | None:
        entry = self.environments.get(key)
        if entry is None or not all(file in self.conda for file in entry.packages):
            return None
        return tuple(self.conda[file] for file in entry.packages)

    def add_environment(
        self, key: str, specs: tuple[str, ...], packages: Sequence[CondaPackage]
    ) -> None:
        by_file = {}
        for package in packages:
            # Two platforms can have different packages of one file name.
            is_taken = self.conda.get(package.file, package).subdir != package.subdir
            by_file[f"{package.subdir}.{package.file}" if is_taken else package.file] = package
        self.conda.update(by_file)
        self.environments[key] = LockedEnvironment(specs=specs, packages=tuple(by_file))


def public(spec: Source) -> Source:
    """Strip a source of credentials, and of its URL's query, which often is one."""
    url, _, query = (spec.url or "").partition("?")
    if query and not spec.sha256:  # then only the query may tell two archives apart
        url += f"#{digest(query)[:8]}"
    git = redact(spec.git) if spec.git else None
    return spec.model_copy(update={"git": git, "url": redact(url) or None})


def describe(spec: Source) -> str:
    """Where a source comes from, for people."""
    spec = public(spec)
    place = spec.git or spec.url or spec.pypi or spec.path or ""
    if spec.ref:
        place += f" at {spec.ref}"
    return f"{place} ({spec.subdir})" if spec.subdir else place


def read(path: Path) -> Lock:
    if not path.exists():
        return Lock()
    fix = "Restore it from version control, or delete it and run `tvm-matrix lock`."
    return load(Lock, path.read_bytes(), str(path), fix)


def write(path: Path, lock: Lock) -> None:
    tables = {name: dict(sorted(table.items())) for name, table in lock if isinstance(table, dict)}
    files.write(path, dump(lock.model_copy(update=tables)))
