"""The store's own files. Each has a format version, and is checked whenever it is read."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, StringConstraints

from orchestrator.base.model import Line, Model, RelativePath, Sha256, Word, sha256_of
from orchestrator.lock.file import CondaPackage, LockedSource, PinnedImage, PipPackage
from orchestrator.plan.images import Assembly, Packing
from orchestrator.plan.model import BuildInfo, File, Slot
from orchestrator.smoke.model import Check, Gap

SNAPSHOT = "source.tar.gz"
"""Among a record's inputs: a tree that nothing else could bring back."""

Digest = Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")]


class Stored(Model):
    """A file under builds/files. Its place follows from its contents, so it never changes."""

    name: Word
    sha256: Sha256
    size: int

    @classmethod
    def of(cls, name: str, content: bytes | Path) -> "Stored":
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        return cls(name=name, sha256=sha256_of(content), size=size)

    @property
    def key(self) -> str:
        return f"builds/files/{self.sha256[:16]}/{self.name}"


class Component(Model):
    """Someone else's code inside a wheel."""

    version: Line
    license: Line
    linking: Literal["static", "bundled"]


class Wheel(Stored):
    project: Word
    version: Word
    requires_python: Line | None = None
    metadata_sha256: Sha256

    @property
    def metadata_key(self) -> str:
        return f"{self.key}.metadata"


class Dropped(Model):
    """A speed-up that a build went on without."""

    what: Line
    where: Line
    why: Line


class StepOutput(Model):
    """The output of a step that succeeded in making wheels."""

    format: Literal[1] = 1
    key: Sha256
    wheels: tuple[Wheel, ...] = Field(min_length=1)
    components: dict[Word, dict[Word, Component]] = {}
    """By the name of the wheel that carries them."""
    logs: tuple[Stored, ...]
    dropped: tuple[Dropped, ...] = ()


class Blob(Model):
    """A part of an image in the store's OCI layout."""

    digest: Digest
    size: int

    @property
    def sha256(self) -> str:
        return self.digest.removeprefix("sha256:")


class Image(Model):
    reference: Line
    digest: Line | None = None
    """Of its manifest in the registry. None if the image went to no registry."""
    id: Digest | None = None
    """What the engine that built it calls it."""
    layout: Blob | None = None
    """Its manifest, if the image is in the store's OCI layout."""

    @property
    def repository(self) -> str:
        return self.reference.rpartition(":")[0]

    @property
    def pinned(self) -> str:
        return f"{self.repository}@{self.digest}" if self.digest else self.reference


class RecordedStage(Model):
    """An environment, as its stage of the Dockerfile and the part of the context that it reads."""

    name: Word
    key: Sha256
    text: str
    after: tuple[Word, ...] = ()
    base: PinnedImage | None = None
    assembly: Assembly | None = None
    packing: Packing | None = None
    files: tuple[File, ...] = ()
    unpacked: dict[RelativePath, CondaPackage] = {}
    conda: tuple[CondaPackage, ...] = ()
    pip: tuple[PipPackage, ...] = ()


class RecordedStep(Model):
    name: Word
    key: Sha256
    stage: Word
    files: tuple[File, ...]


class RecordedBuild(Model):
    """A build's graph, with names for its edges."""

    key: Sha256
    info: BuildInfo = Field(validation_alias="subject", serialization_alias="subject")
    source: LockedSource | None = None
    stages: dict[Word, RecordedStage]
    steps: dict[Word, RecordedStep]
    checks: tuple[File, ...]
    registry: Line | None = None

    @property
    def requirements(self) -> tuple[PipPackage, ...]:
        """What the image has from PyPI. The first releases installed that along with Python."""
        return (self.stages.get("requirements") or self.stages["python"]).pip


class Record(Model):
    """A build that passed, with all that it takes to build it again. It is written last."""

    format: Literal[1] = 1
    build: RecordedBuild
    outputs: tuple[StepOutput, ...] = Field(validation_alias="made", serialization_alias="made")
    inputs: tuple[Stored, ...]
    """The scripts, patches and rendered files, and the tree of a `path` source."""
    attachments: tuple[Stored, ...] = ()
    """Files that describe the build."""
    image: Image | None = None
    dropped: tuple[Dropped, ...] = ()

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        return tuple(wheel for output in self.outputs for wheel in output.wheels)


class Run(Model):
    """One attempt at a build: its smoke test, or the failure that kept it from one."""

    time: AwareDatetime
    device: Word
    """The kind of device that was at hand: cpu, gpu, or emulated for QEMU."""
    error: str | None = None
    smoke: tuple[Check, ...] = ()
    log: Stored | None = None

    @property
    def passed(self) -> bool:
        return self.error is None


class Entry(Model):
    """A build under the names that a matrix gave it, and its latest run on each kind of device.

    Each run adds one of these to results/; the catalogue is what they add up to.
    """

    format: Literal[1] = 1
    id: Word
    source: Word
    build: Sha256
    info: BuildInfo = Field(validation_alias="subject", serialization_alias="subject")
    date: Word | None = None
    """The commit's."""
    listed: AwareDatetime
    """When the build last became the cell's current one."""
    wheels: tuple[Wheel, ...] = ()
    attachments: tuple[Stored, ...] = ()
    image: Image | None = None
    runs: dict[Word, Run]
    dropped: tuple[Dropped, ...] = ()
    instead_of: Sha256 | None = None
    """The build, with speed-ups, whose smoke tests failed where this one's passed."""
    desktop_wheels: tuple[Wheel, ...] | None = None
    """Of a runtime-only build: the full wheels that it was tested with."""

    @property
    def offered_wheels(self) -> tuple[Wheel, ...]:
        """All that its install lines name."""
        return *self.wheels, *(self.desktop_wheels or ())

    @property
    def desktop(self) -> "Entry | None":
        """Those wheels as an entry, though the store may list them under no cell."""
        if self.info.desktop is None:
            return None
        own = {"info": self.info.desktop, "wheels": self.desktop_wheels or ()}
        return self.model_copy(update=own | {"desktop_wheels": None})

    def stands_for(self, build: str) -> bool:
        return build in (self.build, self.instead_of)

    @property
    def key(self) -> str:
        return f"{self.id}/{self.build}"

    @property
    def slot(self) -> Slot:
        return Slot(self.id, self.info.platform, self.info.optimize)

    @property
    def passed(self) -> bool:
        """Whether each device's run passed. A failure to build is outweighed by any later run."""
        last = max(self.runs.values(), key=lambda run: run.time, default=None)
        return all(run.passed for run in self.runs.values() if run.smoke or run is last)

    @property
    def smoke(self) -> tuple[Check, ...]:
        """Each check's most telling result: on any device, a failure, else a pass."""
        weight = {"not-run": 0, "passed": 1, "failed": 2}
        best: dict[str, Check] = {}
        for check in (check for run in self.runs.values() for check in run.smoke):
            if check.name not in best or weight[check.result] > weight[best[check.name].result]:
                best[check.name] = check
        return tuple(best.values())

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return tuple(gap for check in self.smoke for gap in check.gaps)

    def merged(self, other: "Entry") -> "Entry":
        """Add up two results of one build. Their order makes no difference."""
        older, newer = sorted([self, other], key=lambda e: max(run.time for run in e.runs.values()))
        runs = sorted([*older.runs.values(), *newer.runs.values()], key=lambda run: run.time)
        kept = ("wheels", "attachments", "image", "dropped", "instead_of", "desktop_wheels")
        return newer.model_copy(
            update={
                **{name: getattr(newer, name) or getattr(older, name) for name in kept},
                "listed": max(older.listed, newer.listed),
                "runs": {run.device: run for run in runs},
            }
        )


class Catalogue(Model):
    format: Literal[1] = 1
    entries: dict[str, Entry] = {}

    def current(self) -> dict[Slot, Entry]:
        """The newest passing entry in each slot: a cell's release, and beside it its trials."""
        passing = sorted((e for e in self.entries.values() if e.passed), key=lambda e: e.listed)
        return {entry.slot: entry for entry in passing}

    def run_times(self) -> set[datetime]:
        """The times of all runs. Clocks differ, so a new run is known by its absence from these."""
        return {run.time for entry in self.entries.values() for run in entry.runs.values()}


def now() -> datetime:
    return datetime.now(UTC)
