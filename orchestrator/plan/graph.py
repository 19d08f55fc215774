"""The graph of a build: environments, and the steps that run in them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from orchestrator.base.model import digest
from orchestrator.lock.file import CondaPackage, LockedSource, PipPackage
from orchestrator.plan.images import UNPACKER, Assembly, Packing
from orchestrator.plan.model import BuildInfo, File
from orchestrator.plan.settings import StepSettings

Lane = Literal["compile", "bindings", "other"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Node:
    """A piece of work. Two nodes with one key are the same work, and it is done once."""

    name: str
    title: str = ""
    """What progress and errors call it."""
    lane: Lane = "other"
    """The nodes of a lane share a limit on how many run at once."""
    portable: bool = False
    """Whether its output is of use on another machine, as a wheel in the store is."""
    perishable: bool = False
    """Whether others may remove its output while a long compile runs, as they may an image."""
    wants_gpu: bool = False

    @property
    def inputs(self) -> object:
        """All that its output depends on, beside its needs."""
        return ()

    @property
    def needs(self) -> tuple["Node", ...]:
        return ()

    @cached_property
    def key(self) -> str:
        return digest(self.name, self.inputs, [need.key for need in self.needs])

    @cached_property
    def graph(self) -> tuple["Node", ...]:
        """Itself and all that it takes to make it, each after its own needs."""
        earlier = {node.key: node for need in self.needs for node in need.graph}
        return *earlier.values(), self


@dataclass(frozen=True, kw_only=True, eq=False)
class Environment(Node):
    """An image. Its `text` is what the Dockerfile adds to its parents to get it."""

    perishable: bool = True
    platform: str
    text: str = field(repr=False)
    parents: tuple["Environment", ...] = field(default=(), repr=False)
    """The image that it starts from, and the layers that it adds."""
    base: str | None = None
    assembly: Assembly | None = None
    """With one it is put together on the host, byte for byte. Without, the engine runs `text`."""
    files: tuple[File, ...] = ()
    unpacked: Mapping[str, CondaPackage] = field(default_factory=dict)
    """Only in the records of the first releases, whose stages installed their own packages."""
    conda: tuple[CondaPackage, ...] = ()
    pip: tuple[PipPackage, ...] = ()
    installs: tuple["WheelStep", ...] = ()
    """The steps whose wheels it installs."""

    @property
    def inputs(self) -> object:
        return self.text, self.base, self.assembly, self.files, self.unpacked, self.conda, self.pip

    @property
    def needs(self) -> tuple[Node, ...]:
        return *self.installs, *self.parents

    @property
    def layers(self) -> list["Layer"]:
        return [parent for parent in self.parents if isinstance(parent, Layer)]

    @cached_property
    def lineage(self) -> dict[str, "Environment"]:
        """The environments that it is made from, and last itself, by name."""
        found: dict[str, Environment] = {}
        for parent in self.parents:
            found |= parent.lineage
        return found | {self.name: self}

    @cached_property
    def wheel_steps(self) -> tuple["WheelStep", ...]:
        """The steps whose wheels it holds, by its own doing or a parent's."""
        return tuple(step for each in self.lineage.values() for step in each.installs)


@dataclass(frozen=True, kw_only=True, eq=False)
class Layer(Environment):
    """Locked packages, unpacked on the host into one tar file that any image can add."""

    packing: Packing

    @property
    def inputs(self) -> object:
        return UNPACKER, self.packing, self.conda, self.pip


@dataclass(frozen=True, kw_only=True, eq=False)
class Step(Node):
    """One run of a script in a container."""

    environment: Environment
    files: tuple[File, ...]

    @property
    def inputs(self) -> object:
        return [(file.path, file.sha256) for file in self.files]

    @property
    def needs(self) -> tuple[Node, ...]:
        return (self.environment,)


@dataclass(frozen=True, kw_only=True, eq=False)
class TreeStep(Step):
    """A step that works on the source tree. Its output is files in the cache folder."""

    source: LockedSource | None
    """None in a preview."""
    code: str
    """The hash of the part of the tree that it reads."""
    settings: StepSettings | None = None
    """What its JSON file and config.cmake were rendered from. A record keeps only those files."""

    @property
    def inputs(self) -> object:
        return super().inputs, self.code


@dataclass(frozen=True, kw_only=True, eq=False)
class WheelStep(TreeStep):
    """A step whose output is wheels in the store."""

    portable: bool = True
    libraries: TreeStep | None = None
    """The step whose output it packs."""

    @property
    def needs(self) -> tuple[Node, ...]:
        return (self.environment, self.libraries) if self.libraries else (self.environment,)

    @property
    def chain(self) -> tuple[TreeStep, ...]:
        """The steps that it takes to make its wheels."""
        return (self.libraries, self) if self.libraries else (self,)


@dataclass(frozen=True, kw_only=True, eq=False)
class SmokeStep(Step):
    """A smoke test of the wheels in its environment."""

    name: str = "smoke"
    for_board: tuple[WheelStep, ...] = ()
    """The steps of runtime-only wheels, which it tests with those in its environment."""
    emulated: bool = False

    @property
    def needs(self) -> tuple[Node, ...]:
        return *self.for_board, self.environment

    @property
    def tested(self) -> tuple[WheelStep, ...]:
        return self.for_board or self.environment.wheel_steps


@dataclass(frozen=True, kw_only=True, eq=False)
class CellTest(SmokeStep):
    """A cell's own smoke test. Its key is the build's, so its pass is looked for in the store."""

    target: str | None
    registry: str | None

    @property
    def inputs(self) -> object:
        return super().inputs, self.target, self.registry


@dataclass(frozen=True)
class Build:
    """A cell's graph. No key holds a name from the matrix, so renaming builds nothing again."""

    info: BuildInfo
    compile: TreeStep
    wheel_steps: tuple[WheelStep, ...]
    smoke: CellTest
    desktop: "Build | None" = None
    """Of a runtime-only build: the full one in whose image it is tested."""

    @property
    def key(self) -> str:
        return self.smoke.key

    @property
    def source(self) -> LockedSource | None:
        """The locked source. None in a preview, which can be rendered but not run."""
        return self.compile.source

    @property
    def steps(self) -> dict[str, TreeStep]:
        return {step.name: step for step in (self.compile, *self.wheel_steps)}

    @property
    def environments(self) -> dict[str, Environment]:
        """Its own, by name. A runtime-only build has only those that make its wheels."""
        goals = self.wheel_steps if self.desktop else (self.smoke,)
        nodes = (node for goal in goals for node in goal.graph)
        return {node.name: node for node in nodes if isinstance(node, Environment)}

    def files(self) -> dict[str, File]:
        """The build context, less the source tree and the packages."""
        found = {file.path: file for each in self.environments.values() for file in each.files}
        for step in *self.steps.values(), self.smoke:
            found |= {f"inputs/{file.path}": file for file in step.files}
        return found
