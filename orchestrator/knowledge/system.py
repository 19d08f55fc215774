"""What every build and image has, whatever its era: the base system, the tools, the platforms."""

import platform

from orchestrator.base.model import Model
from orchestrator.knowledge import data


class Platform(Model):
    machine: str
    docker: str
    cuda_target: str
    runner: str

    @property
    def triple(self) -> str:
        return f"{self.machine}-conda-linux-gnu"


class RuntimeOnly(Model):
    leave_out: tuple[str, ...]
    shown_for: tuple[str, ...]


class Cross(Model):
    compiler_of: str
    packages: tuple[str, ...]
    emulator: tuple[str, ...]
    cpu: str
    backends: tuple[str, ...]


class System(Model):
    glibc: str
    sysroots: tuple[str, ...]
    platforms: dict[str, Platform]
    base: tuple[str, ...]
    tools: tuple[str, ...]
    cc: tuple[str, ...]
    interpreter: tuple[str, ...]
    runtime_only: RuntimeOnly
    cross: Cross
    use_llvm: str
    libxml2_devel_since: int
    plain_cuda_wheels_since: int
    cuda_architectures: tuple[int, ...]
    batch_size: int
    unused_folders: tuple[str, ...]
    kept_folders: tuple[str, ...]


system = data.loader("system.yaml", System)


def platform_of(machine: str) -> str | None:
    """Find a platform by any name that a system or the engine has for its CPU."""
    for name, known in system().platforms.items():
        if machine.lower() in (known.machine, known.docker):
            return name
    return None


def host_platform() -> str:
    """The platform of the containers that this machine runs without emulation."""
    return platform_of(platform.machine()) or "linux-64"
