"""Works out from a build's own logs how long its steps would take on more cores.

A step logs its phases, which follow one another, and within them each run of the compiler with the
runs that it had to wait for. Those are played again on the given number of cores.
"""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from orchestrator.base.errors import InputError

_TOOK = r"(?P<wall>[\d.]+) s, (?P<cpu>[\d.]+) s of CPU"
_PHASE = re.compile(rf"phase (?P<name>[\w ]+) took {_TOOK}")
_JOB = re.compile(rf"(?:compiled|tried) (?P<name>.+) in {_TOOK} \((?P<numbers>job .+)\)")


@dataclass(frozen=True)
class Stretch:
    """A phase, or one run of the compiler."""

    name: str
    seconds: float


@dataclass(frozen=True)
class Estimate:
    seconds: float
    """On the cores that were asked about."""
    critical_path: tuple[Stretch, ...]
    """What no number of cores shortens, in order."""

    @property
    def least_seconds(self) -> float:
        return sum(stretch.seconds for stretch in self.critical_path)


@dataclass(frozen=True)
class _Job:
    number: int
    after: frozenset[int]
    name: str
    seconds: float


def estimate(logs: Iterable[str], cores: int) -> Estimate:
    """`logs` are the texts of steps that run one after the other, such as compile and package."""
    seconds, path = 0.0, []
    for log in logs:
        for phase, jobs in _phases(log):
            seconds += _played(jobs, cores) if jobs else phase.seconds
            path += _longest_chain(jobs) if jobs else [phase]
    return Estimate(seconds, tuple(path))


def _phases(log: str) -> Iterator[tuple[Stretch, list[_Job]]]:
    if not _PHASE.search(log):
        raise InputError("The log does not say how long its phases took.", "Build the cell again.")
    jobs: list[_Job] = []
    for line in log.splitlines():
        if job := _JOB.fullmatch(line):
            number, *after = map(int, re.findall(r"\d+", job["numbers"]))
            jobs.append(_Job(number, frozenset(after), job["name"], float(job["cpu"])))
        elif phase := _PHASE.fullmatch(line):
            wall, cpu = float(phase["wall"]), float(phase["cpu"])
            # Its wall time is too long on a busy machine, and its CPU time if it has threads.
            yield Stretch(phase["name"], min(wall, cpu)), _with_shares(jobs, cpu)
            jobs = []


def _with_shares(jobs: Sequence[_Job], cpu_seconds: float) -> list[_Job]:
    """Each also hashes its text and caches its object, which only the phase's total has."""
    share = max(0, cpu_seconds - sum(job.seconds for job in jobs)) / max(1, len(jobs))
    numbers = {job.number for job in jobs}
    return [
        replace(job, seconds=job.seconds + share, after=job.after & numbers)
        for job in sorted(jobs, key=lambda job: job.number)
    ]


def _played(jobs: Sequence[_Job], cores: int) -> float:
    """A free core takes the first job, in the build's own order, that need not wait."""
    pending, now = list(jobs), 0.0
    running: list[tuple[float, int]] = []
    done: set[int] = set()
    while pending or running:
        ready = [job for job in pending if job.after <= done]
        for job in ready[: cores - len(running)]:
            pending.remove(job)
            heapq.heappush(running, (now + job.seconds, job.number))
        now, number = heapq.heappop(running)
        done.add(number)
    return now


def _longest_chain(jobs: Sequence[_Job]) -> list[Stretch]:
    def length(chain: Sequence[Stretch]) -> float:
        return sum(stretch.seconds for stretch in chain)

    chains: dict[int, list[Stretch]] = {}
    for job in jobs:  # a job starts, and so is numbered, after those that it waits for
        before = max((chains[number] for number in job.after), key=length, default=[])
        chains[job.number] = [*before, Stretch(job.name, job.seconds)]
    return max(chains.values(), key=length)
