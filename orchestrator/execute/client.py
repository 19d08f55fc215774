"""Connects to the engine, and turns its failures into errors that a user can act on."""

import shutil
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from orchestrator.base.errors import Error, HostError, raise_if_disk_full
from orchestrator.base.lazy import requests, urllib3
from orchestrator.execute import owners
from orchestrator.execute.connection import connect, is_surely_local
from orchestrator.execute.lazy import docker, http, paramiko
from orchestrator.knowledge.system import platform_of, system

TIMEOUT = 1800  # seconds of silence; committing a large layer takes minutes on a slow disk
ORPHANS_TIMEOUT = 20
MOST_TESTS = 8
MEMORY_PER_TEST = 4 << 30
OWNER_LABEL = "org.tvm-matrix.owner"
ENGINE_DISK = "The Docker engine's disk"
NVIDIA_DRIVER = Path("/proc/driver/nvidia")


class StreamError(Error):
    """A failure that the engine reported inside a successful response."""


def connection_lost() -> HostError:
    return HostError(
        "The connection to the Docker engine was lost.", "Run again; finished work is kept."
    )


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except docker.errors.APIError as error:
        raise_if_disk_full(str(error.explanation), ENGINE_DISK)
        raise HostError(f"The Docker engine refused: {error.explanation}") from None
    except (paramiko.SSHException, EOFError) as error:
        raise HostError(
            f"The SSH connection to the Docker engine failed ({type(error).__name__}).",
            "Check the server, and that its MaxSessions is 10 or more. Run again; finished work "
            "is kept.",
        ) from None
    except (
        docker.errors.DockerException,
        requests.RequestException,
        urllib3.exceptions.HTTPError,
        http.client.HTTPException,
        ConnectionError,
    ) as error:
        raise HostError(
            f"Cannot reach the Docker engine ({type(error).__name__}).",
            "Start Docker or Podman's socket, or set DOCKER_HOST; check that `docker info` works, "
            "and run again.",
        ) from None


class Engine:
    """Docker or Podman. It connects on first use, so a command with no work needs neither."""

    def __init__(self) -> None:
        self._stopped = threading.Event()
        self._connecting = threading.Lock()
        self._api: docker.APIClient | None = None

    @property
    def api(self) -> "docker.APIClient":
        with self._connecting, translated():
            if self._api is None:
                self._api = connect(TIMEOUT)
                self._remove_containers(self._api, owners.is_gone)
            return self._api

    @cached_property
    def info(self) -> dict[str, Any]:
        with translated():
            return self.api.info()

    @cached_property
    def is_podman(self) -> bool:
        with translated():
            parts = self.api.version().get("Components") or ()
        return any(part["Name"].startswith("Podman") for part in parts)

    @property
    def capacity(self) -> tuple[int, int]:
        """Its cores, and its bytes of memory."""
        return int(self.info["NCPU"]), int(self.info["MemTotal"])

    @property
    def room_for_tests(self) -> int:
        """How many images and tests to run at once. SSH allows too few sessions for more than 2."""
        cores, memory = self.capacity
        most = 2 if self.api.base_url.endswith("://ssh") else MOST_TESTS
        return max(2, min(cores // 2, memory // MEMORY_PER_TEST, most))

    def require(self, platform: str) -> None:
        """Fail early unless the engine runs Linux containers for this CPU.

        The engines for Apple silicon come with an emulator for x86-64, of which `plan` warns.
        """
        found, machine = self.info["Architecture"], system().platforms[platform].machine
        runs = {platform_of(found), *(["linux-64"] if sys.platform == "darwin" else [])}
        if self.info["OSType"] != "linux" or platform not in runs:
            raise HostError(
                f"The Docker engine runs {self.info['OSType']} on {found}, not linux on {machine}.",
                "Point DOCKER_HOST at such an engine, or change `platform` in the matrix. "
                "Only a cell with `runtime_only: true` is cross-compiled.",
            )

    @property
    def may_have_gpu(self) -> bool:
        if shutil.which("nvidia-smi"):
            return True
        if is_surely_local() and not NVIDIA_DRIVER.exists():  # known without waking the engine
            return False
        return "nvidia" in self.info.get("Runtimes", {})

    def remove_orphans(self) -> None:
        """Remove what a killed command left behind, if there is an engine to ask."""
        if owners.all_gone():
            # The command may have no other need of the engine, and must not hang on it.
            with suppress(HostError), translated():
                self._remove_containers(connect(ORPHANS_TIMEOUT), owners.is_gone)

    def stop(self) -> None:
        """End all of this process's work, from any thread."""
        self._stopped.set()
        if self._api:
            with suppress(HostError):
                self._remove_containers(self._api, lambda owner: owner == owners.this_process())

    def raise_if_stopped(self) -> None:
        if self._stopped.is_set():
            raise Error("Interrupted.")

    def checked(self, chunks: Iterable[Any]) -> Iterator[dict[str, Any]]:
        """Raise the errors in a stream: builds, pushes and pulls all answer HTTP 200."""
        for chunk in chunks:
            self.raise_if_stopped()
            if "error" in chunk:
                raise StreamError(str(chunk["error"]).strip())
            yield chunk

    @staticmethod
    def _remove_containers(api: "docker.APIClient", chosen: Callable[[str], bool]) -> None:
        gone = owners.all_gone()
        with translated():
            for container in api.containers(all=True, filters={"label": OWNER_LABEL}):
                if chosen(container["Labels"][OWNER_LABEL]):
                    with suppress(docker.errors.APIError):  # another command is removing it too
                        api.remove_container(container["Id"], v=True, force=True)
        owners.forget(gone)
