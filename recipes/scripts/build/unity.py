"""Compiles batches side by side, and gives up a speed-up wherever it gets in the way."""

import hashlib
import json
import random
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path

import batches
import objects
from batches import Batch
from compilers import Compilers, Job
from objects import Command
from step import DIAGNOSTIC, SOURCE, WORK, StepError, report, say

FAILED = b"failed: "
FOLDER = WORK / "batches"
PEERS = WORK / "peers"  # the host makes it when other machines are compiling this tree too
FIRST_LIGHT = 4  # batches


@dataclass(frozen=True, order=True)
class Dropped:
    """A speed-up that was given up."""

    what: str
    where: str
    why: str


class Unity:
    """Leaves each batch's object in place of its first member's, and empty ones for the rest."""

    def __init__(self, folder: Path, compilers: Compilers, level: str = "") -> None:
        self.level = level
        self.placed: dict[Path, Batch] = {}
        """The batch that each member's object file now belongs to."""
        self.dropped: set[Dropped] = set()
        self._folder = folder
        self._compilers = compilers
        self._keys: dict[Batch, str | None] = {}
        self._failed_before: dict[Batch, Job] = {}
        self._precompiled: dict[Path, Job] = {}
        self._precompiling: dict[Path | None, threading.Lock] = {}
        self._empty: dict[str, bytes] = {}
        self._choosing = threading.Lock()
        self._writing = threading.Lock()

    def compile(self, planned: Sequence[Batch]) -> None:
        FOLDER.mkdir(exist_ok=True)
        for compiler in {batch.members[0].flags[0] for batch in planned}:
            self._empty[compiler] = self._empty_object(compiler)
        total = _files_in(planned)
        report("progress", done=0, total=total, left=None)
        pool = ThreadPoolExecutor(self._compilers.limit)
        try:
            to_compile = self._not_cached(planned, pool)
            done = total - _files_in(to_compile)
            say(f"{done} of {total} files are cached; {len(to_compile)} batches to compile")
            report("progress", done=done, total=total, left=None)
            weight, compiled, started = sum(map(_weight, to_compile)), 0, time.monotonic()
            for batch in self._build_all(to_compile, pool):
                done += len(batch.members)
                compiled += _weight(batch)
                left = round((time.monotonic() - started) * (weight - compiled) / compiled)
                # The first few say too little of the rest.
                report(
                    "progress", done=done, total=total, left=left if compiled > weight / 8 else None
                )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _build_all(self, planned: Sequence[Batch], pool: ThreadPoolExecutor) -> Iterator[Batch]:
        """Yields each batch that is in place. The parts of one that failed run side by side."""
        pending = _in_order(planned)
        running = {pool.submit(self._build_next, pending) for _ in planned}
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for batch, parts in (each.result() for each in finished):
                running |= {pool.submit(self._build_next, pending) for _ in parts}
                if not parts:
                    yield batch

    def _build_next(self, pending: list[Batch]) -> tuple[Batch, list[Batch]]:
        with self._choosing:
            ready = [batch for batch in pending if not self._would_wait(batch)] or pending
            # Machines that share a cache pick at random, so that few batches are compiled twice.
            batch = random.choice(ready) if PEERS.exists() else ready[0]
            pending.remove(batch)
            self._precompiling.setdefault(_header_of(batch), threading.Lock())
        parts = self._from_cache(batch)
        if parts is None:
            parts = self._compile(batch)
        with self._choosing:
            pending[:0] = parts
        return batch, parts

    def _would_wait(self, batch: Batch) -> bool:
        header = _header_of(batch)
        return bool(header) and header in self._precompiling and header not in self._precompiled

    def _not_cached(self, planned: Sequence[Batch], pool: ThreadPoolExecutor) -> list[Batch]:
        """Cached batches are placed first, so that the estimate counts only real work."""
        if objects.is_empty():
            return list(planned)
        pending, unknown = list(planned), []
        while pending:
            results = list(zip(pending, pool.map(self._from_cache, pending), strict=True))
            unknown += [batch for batch, parts in results if parts is None]
            pending = [part for _, parts in results for part in parts or []]
        return unknown

    def _command(self, batch: Batch) -> Command:
        first = batch.members[0]
        if len(batch.members) == 1 and not batch.prelude:
            return replace(first, flags=(*first.flags, *batch.flags))
        text = batches.text_of(batch)
        if batch.prelude:
            text = f'#include "{self._written(batch.prelude, ".h")}"\n{text}'
        return Command((*_quietly(first), *batch.flags), self._written(text, ".cc"), first.output)

    def _written(self, text: str, suffix: str) -> Path:
        path = FOLDER / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}{suffix}"
        with self._writing:  # two targets may compile the same files
            if not path.exists():
                path.write_text(text, encoding="utf-8")
        return path

    def _key(self, batch: Batch) -> str | None:
        if batch not in self._keys:
            self._keys[batch] = self._command(batch).key(self._folder)
        return self._keys[batch]

    def _from_cache(self, batch: Batch) -> list[Batch] | None:
        """The parts still to do: none if the object was cached, None if nothing is known."""
        content = objects.load(self._key(batch))
        if content is None:
            return None
        if content.startswith(FAILED):
            return self._retreat(batch, *json.loads(content.removeprefix(FAILED)))
        self._place(batch, content)
        return []

    def _compile(self, batch: Batch) -> list[Batch]:
        """The parts to compile in its place, if it fails."""
        command = self._command(batch)
        command.output.parent.mkdir(parents=True, exist_ok=True)
        job = self._run(batch, command)
        if job.status == 0:
            content = command.output.read_bytes()
            objects.save(self._key(batch), content)
            self._place(batch, content)
            return []
        failure = batches.culprit(batch, job.messages), _reason(job)
        # A full disk must not change the batches. The host tells it from the tree's own words.
        is_full = "No space left on device" in job.messages
        parts = None if is_full else self._retreat(batch, *failure)
        if parts is None:
            say(job.messages)
            raise StepError(f"{batch.members[0].source} did not compile")
        objects.save(self._key(batch), FAILED + json.dumps(failure).encode())
        self._failed_before |= dict.fromkeys(parts, job)
        return parts

    def _retreat(self, batch: Batch, at: int | None, why: str) -> list[Batch] | None:
        retreat = batches.retreat(batch, at, self.level)
        if retreat is None:
            return None
        where = name_of(batch if not at else Batch((batch.members[at],)))
        say(f"dropped {retreat.dropped} at {where}")
        self.dropped.add(Dropped(retreat.dropped, where, why))
        return retreat.parts

    def _run(self, batch: Batch, command: Command) -> Job:
        after = [self._failed_before[batch]] if batch in self._failed_before else []
        if header := _header_of(batch):
            made = self._precompile(batch, header)
            if made.status:
                return made
            after.append(made)
            command = replace(command, flags=(*command.flags, "-include-pch", str(header)))
        return self._compilers.run(command, name_of(batch), after)

    def _precompile(self, batch: Batch, header: Path) -> Job:
        with self._precompiling[header]:
            if header not in self._precompiled:
                flags = *_quietly(batch.members[0]), "-fpch-instantiate-templates", "-xc++-header"
                command = Command(flags, self._written(batch.prelude, ".h"), header)
                name = f"a header for {batch.members[0].target}"
                self._precompiled[header] = self._compilers.run(command, name)
            return self._precompiled[header]

    def _place(self, batch: Batch, content: bytes) -> None:
        for position, member in enumerate(batch.members):
            member.output.parent.mkdir(parents=True, exist_ok=True)
            member.output.write_bytes(self._empty[member.flags[0]] if position else content)
            Path(f"{member.output}.batched").touch()
            self.placed[member.output] = batch

    def _empty_object(self, compiler: str) -> bytes:
        source = FOLDER / "empty.cc"
        source.touch()
        command = Command((compiler,), source, source.with_suffix(".o"))
        outcome = command.run(self._folder)
        if outcome.status:
            raise StepError(f"the compiler does not work: {outcome.messages}")
        return command.output.read_bytes()


def name_of(batch: Batch) -> str:
    first, more = batch.members[0].source, len(batch.members) - 1
    return str(first).removeprefix(f"{SOURCE}/") + (f" and {more} more" if more else "")


def _header_of(batch: Batch) -> Path | None:
    """Where its prelude is precompiled. Hot and cold batches share one."""
    if not batch.prelude:
        return None
    text = "\0".join([batch.prelude, *batch.members[0].flags])
    return FOLDER / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.pch"


def _quietly(command: Command) -> tuple[str, ...]:
    """Joining files makes warnings of its own, but whoever asks for -Werror wants to hear them."""
    is_strict = any(flag.startswith("-Werror") for flag in command.flags)
    return command.flags if is_strict else (*command.flags, "-w")


def _reason(job: Job) -> str:
    error = DIAGNOSTIC.search(job.messages)
    if error is None:
        return f"the compiler ended with status {job.status}"
    line = error[0].removeprefix(f"{SOURCE}/").replace("fatal error", "error", 1)
    return "".join(filter(str.isprintable, line))[:300]


def _files_in(planned: Sequence[Batch]) -> int:
    return sum(len(batch.members) for batch in planned)


def _in_order(planned: Sequence[Batch]) -> list[Batch]:
    """The heaviest first, so that no core idles at the end; but a few light ones show life."""
    lightest_first = sorted(planned, key=_weight)
    light = FIRST_LIGHT if len(planned) > 4 * FIRST_LIGHT else 0
    return [*lightest_first[:light], *reversed(lightest_first[light:])]


def _weight(batch: Batch) -> int:
    """A guess at compile time: the size of the files, plus a share for the headers of each."""
    return sum(command.source.stat().st_size + 5000 for command in batch.members)
