"""Runs untrusted code: no network, no root, no capabilities, and nothing from the host's setup."""

import logging
import re
import shlex
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from orchestrator.base.errors import HostError
from orchestrator.base.lazy import requests
from orchestrator.execute import owners
from orchestrator.execute.archives import Items, packed, unpack_flat
from orchestrator.execute.client import OWNER_LABEL, Engine, connection_lost, translated
from orchestrator.execute.lazy import docker
from orchestrator.plan.images import USER

log = logging.getLogger(__name__)

# Volumes, because the image's own file system can be many times slower.
VOLUMES = ["/inputs", "/work", "/out", "/tmp"]
MAX_LINE = 1 << 20
SIGNALLED = (128 + 9, 128 + 15)  # which says nothing of the build, and so must not be published


class Container:
    def __init__(self, engine: Engine, id_: str) -> None:
        self._engine = engine
        self.id = id_
        self.timed_out = False

    def put(self, folder: str, items: Items) -> None:
        with packed(items, USER) as archive, translated():
            self._engine.api.put_archive(self.id, folder, archive)

    def get(self, path: str, folder: Path) -> list[Path]:
        """Copy the files at or under `path` into `folder`; there may be none."""
        with translated():
            try:
                chunks, _ = self._archive(path)
            except docker.errors.NotFound:
                self._engine.api.inspect_container(self.id)  # it may be the container that is gone
                return []
            return unpack_flat(chunks, folder)

    def _archive(self, path: str) -> Any:
        api = self._engine.api
        try:
            return api.get_archive(self.id, path)
        except docker.errors.APIError as error:
            # Podman reads through the container's process until it has noticed that one's end.
            if not re.search(r"/proc/\d+/", str(error.explanation)):
                raise
        api.wait(self.id, timeout=60)
        return api.get_archive(self.id, path)

    def run(self, time_limit: float | None = None) -> Iterator[str]:
        """Start the container, and yield the lines that it prints until it ends."""
        timer = threading.Timer(time_limit or threading.TIMEOUT_MAX, self._time_out)
        timer.daemon = True
        with translated():
            chunks = self._engine.api.attach(self.id, stream=True, logs=True)
            self._engine.api.start(self.id)
            timer.start()
            try:
                rest = b""
                for chunk in chunks:
                    *lines, rest = (rest[-MAX_LINE:] + chunk).split(b"\n")
                    yield from (line.decode(errors="replace") for line in lines)
                if rest:
                    yield rest.decode(errors="replace")
            finally:
                timer.cancel()
                # docker-py cannot close a stream over SSH, which then ends with its container.
                with suppress(OSError, AttributeError, docker.errors.DockerException):
                    chunks.close()
        self._engine.raise_if_stopped()

    def status(self) -> int:
        """The exit status, once `run` has ended."""
        with translated():
            try:
                status = int(self._engine.api.wait(self.id, timeout=60)["StatusCode"])
            except requests.ConnectionError:
                raise connection_lost() from None
        if status in SIGNALLED and not self.timed_out:
            raise HostError(
                "A container was stopped from outside: by hand, by the engine, or for memory.",
                "Run again; finished work is kept.",
            )
        return status

    def _time_out(self) -> None:
        self.timed_out = True
        with suppress(HostError), translated():
            self._engine.api.kill(self.id)


@contextmanager
def container(
    engine: Engine,
    image: str,
    command: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    gpu: bool = False,
    interactive: bool = False,
    terminal: bool = False,
) -> Iterator[Container]:
    engine.raise_if_stopped()
    log.debug("engine: run %s in %s", shlex.join(command), image)
    owners.unremoved.add(token := object())
    with translated():
        host = engine.api.create_host_config(
            network_mode="none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            device_requests=[docker.types.DeviceRequest(count=-1, capabilities=[["gpu"]])]
            if gpu
            else None,
        )
        created = engine.api.create_container(
            image,
            list(command),
            entrypoint=[],
            user=f"{USER}:{USER}",
            hostname="builder",
            working_dir="/work",
            environment=dict(environment or {}),
            volumes=VOLUMES,
            labels={OWNER_LABEL: owners.this_process()},
            host_config=host,
            stdin_open=interactive,
            tty=terminal,
            use_config_proxy=False,
        )
    try:
        yield Container(engine, created["Id"])
    finally:
        # If the engine is out of reach, the next command removes it.
        with suppress(HostError), translated():
            engine.api.remove_container(created["Id"], v=True, force=True)
            owners.unremoved.discard(token)


def has_gpu(engine: Engine, image: str) -> bool:
    """Whether the engine can really start a container with a GPU."""
    if not engine.may_have_gpu:
        return False
    try:
        with container(engine, image, ["/bin/sh", "-c", ":"], gpu=True) as probe:
            list(probe.run(60))
            return probe.status() == 0
    except HostError:
        return False
