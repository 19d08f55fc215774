"""What every build step shares: its folders, its settings, its source tree and its reports."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

# Fixed paths, because compilers write them into the binaries.
INPUTS = Path("/inputs")
WORK = Path("/work")
OUT = Path("/out")
SOURCE = WORK / "tvm"
BUILD = SOURCE / "build"  # where a tree's setup.py looks for the libraries
SCRIPTS = Path(__file__).parent

EPOCH = 315532800  # 1980-01-01, the earliest time that a zip file can hold

OUT_OF_MEMORY = 75  # the exit status that tells the host not to blame the tree

DIAGNOSTIC = re.compile(r"^.+?:\d+:(\d+:)? (fatal )?error: .*", re.MULTILINE)
# Whole lines of the compiler's driver and of the linker. A tree's own text is never at their start.
_NO_MEMORY = re.compile(
    r"^\S+: (fatal )?error: (unable to execute command: Killed|Killed signal|ld .* signal 9)"
    r"|^(LLVM ERROR|cc1\w*|\S*ld\S*): (out of memory|.*[Mm]emory exhausted$)"
    r"|^virtual memory exhausted"
    r"|^FAILED: \[code=137\]",
    re.MULTILINE,
)

Settings = dict[str, Any]

_printing = threading.Lock()
_laps = [(time.monotonic(), 0.0)]


class StepError(Exception):
    """A failure that its message explains in full."""


class CommandError(StepError):
    def __init__(self, program: str, status: int, output: str) -> None:
        super().__init__(f"{program} ended with status {status}")
        self.output = output


class OutOfMemoryError(Exception):
    """The machine's trouble, which says nothing of the tree."""


def ran_out_of_memory(status: int, output: str) -> bool:
    if status == 0 or DIAGNOSTIC.search(output):
        return False
    return status == -signal.SIGKILL or bool(_NO_MEMORY.search(output))


def say(text: str) -> None:
    with _printing:
        print(text, flush=True)


def report(event: str, **fields: object) -> None:
    """Print a line that is meant for the program watching this container."""
    say("::" + json.dumps({"event": event, **fields}))


def duration(seconds: float, cpu_seconds: float) -> str:
    return f"{seconds:.1f} s, {cpu_seconds:.1f} s of CPU"


def lap(name: str) -> None:
    """Log the time since the last lap. The benchmark works out from it what more cores would do."""
    _laps.append((time.monotonic(), sum(os.times()[:4])))
    (before, cpu_before), (now, cpu) = _laps[-2:]
    say(f"phase {name} took {duration(now - before, cpu - cpu_before)}")


def run(*command: str | Path, cwd: Path | None = None) -> None:
    words = [str(word) for word in command]
    say("$ " + shlex.join(words))
    lines = []
    with subprocess.Popen(
        words,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            say(line.removesuffix("\n"))
            lines.append(line)
    if ran_out_of_memory(process.returncode, output := "".join(lines)):
        raise OutOfMemoryError(words[0])
    if process.returncode:
        raise CommandError(words[0], process.returncode, output)


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def unzip(wheel: Path, folder: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            path = Path(archive.extract(member, folder))
            path.chmod(0o755 if member.is_dir() or member.external_attr >> 16 & 0o100 else 0o644)


def unpack_source(patches: Sequence[str]) -> None:
    if SOURCE.exists():
        return
    with tarfile.open(INPUTS / "source.tar") as archive:
        archive.extractall(SOURCE, filter="data")
    for patch in patches:
        run(
            "patch",
            "-p1",
            "--batch",
            "--forward",
            "--no-backup-if-mismatch",
            "-i",
            INPUTS / patch,
            cwd=SOURCE,
        )


def rewrite(paths: Iterable[Path], replacements: Mapping[str, str]) -> None:
    for path in paths if replacements else ():
        text = path.read_bytes()
        for pattern, replacement in replacements.items():
            text = re.sub(pattern.encode(), replacement.encode(), text)
        path.write_bytes(text)


def main(name: str, step: Callable[[Settings], None]) -> None:
    """Run a step with the settings in `<name>.json`, seeing only the prefixes that they list."""
    settings = json.loads((INPUTS / f"{name}.json").read_text(encoding="utf-8"))
    os.umask(0o022)
    os.environ.update(
        PATH=os.pathsep.join([*(f"{prefix}/bin" for prefix in settings["prefixes"]), "/bin"]),
        SOURCE_DATE_EPOCH=str(EPOCH),
        TZ="UTC",
        LC_ALL="C",
        PYTHONHASHSEED="0",
        PYTHONUTF8="1",
    )
    try:
        if "patches" in settings:
            unpack_source(settings["patches"])
            lap("unpack")
        step(settings)
        lap("finish" if name == "compile" else name)
    except OutOfMemoryError as error:
        say(f"error: {error} ran out of memory")
        sys.exit(OUT_OF_MEMORY)
    except (StepError, OSError, subprocess.CalledProcessError) as error:
        say(f"error: {error}")
        sys.exit(1)


if __name__ == "__main__":  # a shell, set up as for the step that is named
    try:
        main(sys.argv[1], lambda _: None)
    finally:  # above all when a patch does not apply
        os.execvp("bash", ["bash"])
