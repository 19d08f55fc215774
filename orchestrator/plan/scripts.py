"""The scripts that each step runs. A step's key covers these and no others."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from orchestrator.base.files import RECIPES
from orchestrator.plan.model import File

_COMPILER = (
    "toolchain.py",
    "objects.py",
    "launcher.sh",
    "cross.sh",
    "cross.cmake",
    "private.map",
    "exceptions.c",
    "exceptions.map",
)
STEP_SCRIPTS = {
    "compile": (
        *("step.py", "compile.py", "configure.py", "initial-cache.cmake", "git.sh"),
        "llvm-config.sh",
        *("projects.py", "run_setup.py", "rehearsal.py"),
        *("batches.py", "prelude.py", "unity.py", "compilers.py", "link.py"),
        *_COMPILER,
    ),
    "package": ("step.py", "package.py", "wheels.py", "audit.py"),
    "bindings": ("step.py", "bindings.py", "wheels.py", "audit.py", *_COMPILER),
}


@cache
def script(name: str, path: str) -> File:
    # A checkout on Windows may have changed the line ends.
    return File.of(path, (RECIPES / "scripts" / name).read_bytes().replace(b"\r\n", b"\n"))


def of_step(step: str) -> tuple[File, ...]:
    return tuple(script(f"build/{name}", f"scripts/{name}") for name in STEP_SCRIPTS[step])


@cache
def of_smoke() -> tuple[File, ...]:
    names = sorted(path.name for path in (RECIPES / "scripts/smoke").glob("*.py"))
    return tuple(script(f"smoke/{name}", f"smoke/{name}") for name in names)


def of_board() -> tuple[File, ...]:
    names = ("runner.py", "api.py", "board/desktop.py", "board/board.py")
    return tuple(script(f"smoke/{name}", f"smoke/{name}") for name in names)


def of_user(folder: str, suffix: str, paths: Iterable[str]) -> tuple[File, ...]:
    """A user's files, named by their contents: what a file is called is not an input."""
    files = (File.of("unnamed", Path(path).read_bytes()) for path in paths)
    return tuple(
        file.model_copy(update={"path": f"{folder}/{file.sha256[:16]}{suffix}"}) for file in files
    )
