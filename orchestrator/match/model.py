"""What a choice depends on: the machine, what the user asks for, and recipes/matching.yaml."""

from dataclasses import dataclass, field

from orchestrator.base.model import Model
from orchestrator.base.templates import comment_text
from orchestrator.knowledge import data
from orchestrator.knowledge.targets import targets


@dataclass(frozen=True)
class Driver:
    device: str = ""
    is_gpu: bool = False
    version: str | None = None
    """For CUDA, the newest that the driver supports."""
    capability: str | None = None
    """For CUDA, the GPU's compute capability."""


@dataclass(frozen=True)
class Host:
    """Where the build is to run. What is None is not known, and rules nothing out."""

    system: str = "Linux"
    platform: str | None = None
    """As a matrix spells it, or the CPU's name if no matrix can."""
    python: str | None = None
    glibc: str | None = None
    no_wheels: str | None = None
    """Why no wheel of ours loads here, such as `Windows` or `PyPy`."""
    drivers: dict[str, Driver] = field(default_factory=dict)
    """By backend."""
    target: str | None = None
    is_elsewhere: bool = False
    """Whether it is a board of which only the user's word is known."""

    @classmethod
    def of_target(cls, name: str) -> "Host":
        """A target's machine. Only some have a GPU, so CUDA is allowed but not preferred."""
        target = targets()[name]
        return cls(
            platform=target.platform,
            python=target.python,
            glibc=target.glibc,
            drivers={"cuda": Driver(version=target.cuda)},
            target=name,
        )

    def describe(self) -> str:
        cpu = "x86_64" if self.platform == "linux-64" else self.platform or ""
        parts = [self.target or self.system, cpu.removeprefix("linux-")]
        if self.glibc:
            parts.append(f"glibc {self.glibc}")
        if self.python:
            parts.append(f"Python {self.python}")
        for name, driver in self.drivers.items():
            if driver.device:
                parts.append(" ".join(filter(None, [name, driver.version, "on", driver.device])))
        is_probed = not self.target and not self.is_elsewhere
        if is_probed and not any(driver.is_gpu for driver in self.drivers.values()):
            parts.append("no GPU")
        return comment_text(", ".join(filter(None, parts)))


@dataclass(frozen=True)
class Criteria:
    """What the user asks for. Each field replaces what the host says."""

    tvm: str | None = None
    """A source's name, a version, a range of versions, a commit, or `released`."""
    backend: str | None = None
    python: str | None = None
    needs: tuple[str, ...] = ()
    """Dotted names, such as tvm.relay.ir_pass."""
    image: bool = False
    """Whether an image is wanted. It brings its own Python and C library."""
    runtime_only: bool = False


class Facts(Model):
    preference: tuple[str, ...]
    needed_to_load: dict[str, str]
    oldest_gpu: dict[str, str]
    oldest_cuda: dict[str, str]
    python: tuple[str, ...]
    cuda: tuple[str, ...]
    releases: dict[str, str]
    needs_option: dict[str, str]
    wants_option: dict[str, str]
    fail_with: dict[str, tuple[str, ...]]


facts = data.loader("matching.yaml", Facts)
