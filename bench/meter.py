"""Measures work that is spread over this process, its children and their containers."""

import os
import re
import resource
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.results import Usage
from orchestrator.base.errors import HostError
from orchestrator.execute import owners
from orchestrator.execute.client import OWNER_LABEL, Engine, translated

INTERVAL = 0.25  # seconds; a container's last moments before it ends go uncounted
IDLE_CORES = 0.1
IDLE_TRIES = 30
TICKS = os.sysconf("SC_CLK_TCK")


class Meter:
    usage: Usage
    """Once the measurement has ended."""

    def __init__(self) -> None:
        self.peak_kib = 0
        self._ours: dict[str, bool] = {}
        self._ticks: Counter[str] = Counter()

    @contextmanager
    def running(self, engine: Engine | None = None) -> Iterator["Meter"]:
        """With an engine, its containers count too: those of this benchmark, and no others."""
        ended = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            started, own, machine = time.monotonic(), _own_cpu(), _machine_cpu()
            watching = pool.submit(self._watch, engine, ended) if engine else None
            try:
                yield self
            finally:
                wall = time.monotonic() - started
                ended.set()
            overhead = watching.result() if watching else 0
        if engine and not self._ticks:
            raise HostError(
                "The benchmark saw none of its containers' processes.",
                "Run it on the Linux machine that runs the Docker engine, outside any container.",
            )
        cpu = _own_cpu() - own - overhead + self._ticks.total() / TICKS
        self.usage = Usage(
            wall_seconds=round(wall, 2),
            cpu_seconds=round(cpu, 2),
            other_cpu_seconds=round(max(0, _machine_cpu() - machine - cpu), 2),
            peak_mb=round(self.peak_kib * 1024 / 1e6),
        )

    def _watch(self, engine: Engine, ended: threading.Event) -> float:
        """Returns the CPU seconds that watching took."""
        started = time.thread_time()
        while not ended.wait(INTERVAL):
            ticks: Counter[str] = Counter()
            for process in Path("/proc").glob("[0-9]*"):
                with suppress(OSError):  # it has just ended
                    found = re.search(r"[0-9a-f]{64}", (process / "cgroup").read_text())
                    if found and self._is_ours(engine, found[0]):
                        # Its own time, and that of the children that it has waited for.
                        fields = (process / "stat").read_text().rpartition(")")[2].split()
                        ticks[found[0]] += sum(map(int, fields[11:15]))
                        peak = re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())
                        self.peak_kib = max(self.peak_kib, int(peak[1]) if peak else 0)
            self._ticks |= ticks
        return time.thread_time() - started

    def _is_ours(self, engine: Engine, container: str) -> bool:
        if container not in self._ours:
            with translated():
                listed = engine.api.containers(all=True, filters={"id": container})
            # Owners that share a state folder share this prefix, and the benchmark has its own.
            prefix = owners.this_process().partition("-")[0]
            labels = (each["Labels"].get(OWNER_LABEL, "") for each in listed)
            self._ours[container] = any(label.startswith(prefix) for label in labels)
        return self._ours[container]


def require_idle() -> None:
    """Wait a little for the engine to finish its own work, and fail if the machine stays busy."""
    for _ in range(IDLE_TRIES):
        before = _machine_cpu()
        time.sleep(1)
        if _machine_cpu() - before < IDLE_CORES:
            return
    raise HostError("This machine is busy.", "Stop its other work, or pass --rough.")


def _own_cpu() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _machine_cpu() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / TICKS
