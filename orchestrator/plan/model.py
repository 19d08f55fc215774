"""The parts of a plan that records hold too, so they are part of the store's format."""

from typing import Literal, NamedTuple

from pydantic import Field

from orchestrator.base.model import Line, Model, PipSpec, RelativePath, Sha256, Word, sha256_of


class File(Model):
    """A script, patch or rendered file. The store keeps its content apart, under its hash."""

    path: RelativePath
    sha256: Sha256
    executable: bool = False
    content: bytes = Field(default=b"", exclude=True, repr=False)

    @classmethod
    def of(cls, path: str, content: bytes | str) -> "File":
        data = content.encode() if isinstance(content, str) else content
        return cls(path=path, sha256=sha256_of(data), executable=path.endswith(".sh"), content=data)


class Slot(NamedTuple):
    """The builds that replace each other. A trial has its own, and never displaces a release."""

    id: str
    platform: str
    optimize: str = "release"


class BuildInfo(Model):
    """What is built, in the terms in which users choose."""

    version: Word
    origin: Line
    commit: Word | None = None
    era: Word
    backend: Word
    """As ids and indexes name it: that of a runtime-only build ends with -runtime."""
    backends: tuple[Word, ...]
    python: Word
    target: Word | None = None
    platform: Word
    optimize: Literal["release", "quick", "debug"]
    glibc: Word
    llvm: Word
    cuda: Word | None = None
    also_install: tuple[PipSpec, ...] = ()
    options: tuple[str, ...] = ()
    """The matrix's own CMake options, each as NAME=value."""
    patches: tuple[str, ...] = ()
    """Each as its file's name, @ and the start of its hash."""
    packages: tuple[str, ...] = ()
    """What the matrix added to the builder."""
    requires: tuple[str, ...] = ()
    """What the matrix added to the wheel's requirements."""
    desktop: "BuildInfo | None" = None
    """Of a runtime-only build: the full one that compiled the models of its test."""

    @property
    def runtime_only(self) -> bool:
        return self.desktop is not None

    @property
    def engine_platform(self) -> str:
        """The platform of the containers that build and test it."""
        return (self.desktop or self).platform

    @property
    def is_trial(self) -> bool:
        return self.optimize != "release"

    @property
    def public_version(self) -> str:
        return self.version.partition("+")[0]
