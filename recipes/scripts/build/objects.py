"""A cache of compiler results, keyed by the preprocessed text.

A backend adds -D and -I flags to every command but changes the text of few files, so those flags
stay out of the key. Unlike ccache, this also remembers batches that clash, and announces each entry
so that it can be copied out while the compile goes on. Run as a script, it is a compiler launcher.
"""

import gzip
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from step import WORK, report

CACHE = WORK / "objects"
ALLOCATOR = "COMPILER_ALLOCATOR"  # a variable with the launcher's faster allocator, as JSON
PREPROCESSOR_FLAGS = ("-D", "-U", "-I", "-isystem")


@dataclass(frozen=True)
class Outcome:
    status: int
    messages: str
    cpu_seconds: float


@dataclass(frozen=True)
class Command:
    """One compiler call, taken apart."""

    flags: tuple[str, ...]
    source: Path
    output: Path

    @classmethod
    def parse(cls, words: Sequence[str], folder: Path) -> "Command":
        flags, values = [], {}
        remaining = iter(words)
        for word in remaining:
            if word in ("-o", "-c", "-MT", "-MF"):
                values[word] = next(remaining)
            elif word in PREPROCESSOR_FLAGS:
                flags.append(word + next(remaining))
            elif word != "-MD":
                flags.append(word)
        return cls(tuple(flags), folder / values["-c"], folder / values["-o"])

    @property
    def target(self) -> str:
        folder = next(part for part in self.output.parts if part.endswith(".dir"))
        return folder.removesuffix(".dir")

    def key(self, folder: Path) -> str | None:
        """None where the file cannot even be preprocessed; compiling it will say why."""
        text = subprocess.run(
            [*self.flags, "-E", self.source], cwd=folder, capture_output=True, check=False
        )
        if text.returncode:
            return None
        flags = "\0".join(flag for flag in self.flags if not flag.startswith(PREPROCESSOR_FLAGS))
        return hashlib.sha256(flags.encode() + b"\0" + text.stdout).hexdigest()

    def run(self, folder: Path, variables: Mapping[str, str] | None = None) -> Outcome:
        with subprocess.Popen(
            [*self.flags, "-Wfatal-errors", "-c", self.source, "-o", self.output],
            cwd=folder,
            env={**os.environ, **(variables or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            messages = "".join(process.stdout or ())
            _, status, usage = os.wait4(process.pid, 0)  # only this tells one child's CPU time
            process.returncode = os.waitstatus_to_exitcode(status)
        return Outcome(process.returncode, messages, usage.ru_utime + usage.ru_stime)


def is_empty() -> bool:
    return not any(CACHE.glob("*"))


def load(key: str | None) -> bytes | None:
    """A missing or damaged entry is a miss: gzip checks its own contents."""
    if key is None:
        return None
    try:
        content = gzip.decompress((CACHE / key).read_bytes())
    except (OSError, EOFError, zlib.error):
        return None
    report("object", key=key, new=False)
    return content or None


def save(key: str | None, content: bytes) -> None:
    if key is None:
        return
    CACHE.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=CACHE, delete=False) as entry:
        entry.write(gzip.compress(content, compresslevel=1))
    Path(entry.name).replace(CACHE / key)
    report("object", key=key, new=True)


def launch(words: Sequence[str]) -> int:
    folder = Path.cwd()
    if "-c" not in words or "CMakeScratch" in folder.parts or "CMakeTmp" in folder.parts:
        os.execvp(words[0], list(words))
    command = Command.parse(words, folder)
    key = command.key(folder)
    if content := load(key):
        command.output.write_bytes(content)
        return 0
    allocator = json.loads(os.environ.get(ALLOCATOR, "{}"))
    outcome = command.run(folder, allocator)
    if outcome.status and allocator:  # which does not work on every machine
        outcome = command.run(folder)
    print(outcome.messages, end="")
    if outcome.status == 0:
        save(key, command.output.read_bytes())
    return outcome.status


if __name__ == "__main__":
    sys.exit(launch(sys.argv[1:]))
