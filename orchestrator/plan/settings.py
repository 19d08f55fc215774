"""What each step's script is told. It gets this as JSON, in a file that has the step's name."""

from pydantic import Field

from orchestrator.base.model import Model
from orchestrator.knowledge.eras import Cython, SpeedUps


class CompilerCommands(Model):
    cc: str
    cxx: str
    link_flags: tuple[str, ...]


class WheelSettings(Model):
    file_name: str
    version: str
    platform: str
    build_tag: str = ""
    metadata: str | None = None
    """In place of what the tree's packaging writes."""
    external: tuple[str, ...] = ()
    search: tuple[str, ...] = ()


class StepSettings(Model):
    prefixes: tuple[str, ...]
    """The folders whose programs are on the PATH."""


class CompilerSettings(StepSettings):
    libraries_from: tuple[str, ...]
    compiler: CompilerCommands
    patches: tuple[str, ...]
    cross: str | None
    """The triple of the CPU to compile for, if it is not the engine's."""


class CompileSettings(CompilerSettings):
    config: dict[str, str] = Field(exclude=True)
    """The options that config.cmake sets."""
    version: str
    commit: str
    date: str
    options: dict[str, str]
    """Those that the tree must read, each with what to do if it does not."""
    projects: tuple[str, ...]
    add: dict[str, str]
    leave_out: tuple[str, ...]
    bindings: str
    batch_size: int
    prelude: dict[str, str] | None
    speed_ups: SpeedUps | None
    level: str
    strip: bool


class PackageSettings(StepSettings):
    append: dict[str, str]
    rewrite: dict[str, str]
    move: dict[str, str]
    wheels: tuple[WheelSettings, ...]


class BindingsSettings(CompilerSettings):
    folder: str
    cmake: dict[str, str]
    rewrite: dict[str, str]
    allocator: dict[str, str]
    wheel: WheelSettings
    cython: Cython | None
