"""Runs compilers side by side, as many as the memory allows, and logs what each run took."""

import itertools
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from objects import Command, Outcome
from step import DIAGNOSTIC, OutOfMemoryError, duration, ran_out_of_memory, say


@dataclass(frozen=True)
class Job:
    """One finished run of the compiler."""

    number: int
    status: int
    messages: str


class Compilers:
    def __init__(self, folder: Path, limit: int, allocator: Mapping[str, str]) -> None:
        self.limit = limit
        self._folder = folder
        self._allocator = allocator
        self._numbers = itertools.count(1)
        self._running = 0
        self._changed = threading.Condition()

    def run(self, command: Command, name: str, after: Sequence[Job] = ()) -> Job:
        """`after` are the jobs that this one had to wait for, which the log names."""
        number, started = next(self._numbers), time.monotonic()
        outcome = self._with_enough_memory(command)
        took = duration(time.monotonic() - started, outcome.cpu_seconds)
        waited = "".join(f", after {job.number}" for job in after)
        say(f"{'tried' if outcome.status else 'compiled'} {name} in {took} (job {number}{waited})")
        return Job(number, outcome.status, outcome.messages)

    def _with_enough_memory(self, command: Command) -> Outcome:
        """Running out of memory means fewer jobs, never other batches: the bytes must not vary."""
        while True:
            with self._slot() as limit:
                outcome = self._with_an_allocator_that_works(command, alone=limit == 1)
            if not ran_out_of_memory(outcome.status, outcome.messages):
                return outcome
            if limit == 1:
                say(outcome.messages)
                raise OutOfMemoryError("the compiler, even with one job,")
            self.limit = min(self.limit, limit // 2)
            say(f"a compiler was stopped for lack of memory; going on with {limit // 2} job(s)")

    def _with_an_allocator_that_works(self, command: Command, alone: bool) -> Outcome:
        """Whether it does is up to the machine, so a failure of its own must change no batch."""
        allocator = self._allocator
        outcome = command.run(self._folder, allocator)
        if not allocator or outcome.status == 0 or DIAGNOSTIC.search(outcome.messages):
            return outcome
        if ran_out_of_memory(outcome.status, outcome.messages) and not alone:
            return outcome
        plain = command.run(self._folder)
        if plain.status == 0:
            say("the compiler fails with the faster allocator; going on without it")
            self._allocator = {}
        return plain

    @contextmanager
    def _slot(self) -> Iterator[int]:
        """Yields the limit under which it was taken, which may be lowered meanwhile."""
        with self._changed:
            self._changed.wait_for(lambda: self._running < self.limit)
            self._running += 1
            limit = self.limit
        try:
            yield limit
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()
