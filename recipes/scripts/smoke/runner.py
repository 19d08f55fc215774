"""Runs each smoke check in a process of its own, so that a crash or a hang fails only that check.

A check passes by ending with status 0, which rules out a crash as the interpreter exits. Status 77
means that it could not be run here. Its last line of output is its detail.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Dict, Iterator, List, NoReturn

HERE = Path(__file__).parent
NOT_RUN = 77
GAPS = "SMOKE_GAPS"  # the variable that names the file in which a check lists its gaps
LONGEST = "smoke/imports.py"  # it takes as long as all the checks before it
DRIVER = "libcuda.so.1"
STUBS = ("opt/*/targets/*/lib/stubs/libcuda.so", "usr/local/cuda/lib64/stubs/libcuda.so")
# Wheels from elsewhere are not in the image. They are installed first, as a check of its own.
WHEELS = [str(path) for path in sorted(HERE.parent.glob("wheels/*.whl"))]


def read_settings() -> Any:
    return json.loads((HERE.parent / "smoke.json").read_text(encoding="utf-8"))


def not_run(reason: str) -> NoReturn:
    """Ends a check that has nothing to try here."""
    print(reason)
    sys.exit(NOT_RUN)


def record_gap(name: str, why: str) -> None:
    """Says that the tree itself is broken there, whatever the check's result."""
    with Path(os.environ[GAPS]).open("a", encoding="utf-8") as gaps:
        gaps.write(json.dumps({"name": _line(name), "why": _line(why)}) + "\n")


def _line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def environment(backends: List[str]) -> Dict[str, str]:
    found = {name: value for name, value in os.environ.items() if not name.startswith("TVM_")}
    found.update(PYTHONPATH=str(HERE), PYTHONFAULTHANDLER="1", PYTHONUNBUFFERED="1")
    found.update(TOPHUB_LOCATION="NONE")
    libraries = found.get("LD_LIBRARY_PATH", "").split(":")
    if WHEELS:  # they expect a system that has the backends' libraries, and libstdc++
        libraries += [f"/opt/{backend}-runtime/lib" for backend in backends]
        libraries.append(f"{sys.prefix}/lib")
    if "cuda" in backends:
        try:
            ctypes.CDLL(DRIVER)
        except OSError:
            # Only with no driver, and only here: on a driver's path the stub would hide it.
            folder = Path(tempfile.mkdtemp())
            for stub in [path for pattern in STUBS for path in Path("/").glob(pattern)][:1]:
                (folder / DRIVER).symlink_to(stub)
            libraries.append(str(folder))
    found.update(LD_LIBRARY_PATH=":".join(filter(None, libraries)))
    return found


@contextmanager
def display(backends: List[str]) -> Iterator[Dict[str, str]]:
    """OpenGL has no context without a window, so it gets a virtual screen."""
    if "opengl" not in backends:
        yield {}
        return
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield {"DISPLAY": ":" + server.stdout.readline().decode().strip()}
        finally:
            server.terminate()


def run(name: str, script: List[str], env: Dict[str, str], seconds: int) -> Dict[str, Any]:
    started = time.monotonic()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as folder:
        gaps = Path(folder, ".gaps")
        process = subprocess.Popen(
            [sys.executable, *script],
            env={**env, GAPS: str(gaps)},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            problem = _problem(process.wait(seconds))
        except subprocess.TimeoutExpired:
            problem = f"no answer within the time limit of {seconds} s. "
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # with any server or worker that it left
        process.wait()
        recorded = gaps.read_text("utf-8").splitlines() if gaps.exists() else []
        output.seek(0)
        text = output.read().decode(errors="replace").strip()
    result = {0: "passed", NOT_RUN: "not-run"}.get(process.returncode, "failed")
    print(f"--- {name}: {result}\n{text}\n", end="", flush=True)  # one write: two may end at once
    detail = problem + _last_words(text) if result == "failed" else text.rpartition("\n")[2]
    return {
        "name": name,
        "result": result,
        "detail": detail[:2000].strip(),
        "seconds": round(time.monotonic() - started, 2),
        "gaps": [json.loads(line) for line in recorded],
    }


def run_all(scripts: List[List[str]], env: Dict[str, str], seconds: int) -> List[Dict[str, Any]]:
    """In order, but that the longest begins at once. It has ended before a user's check begins."""

    def check(name: str, script: str, *arguments: str) -> Dict[str, Any]:
        return run(name, [str(HERE.parent / script), *arguments], env, seconds)

    with ThreadPoolExecutor(1) as pool:
        begun = {each[1]: pool.submit(check, *each) for each in scripts if each[1] == LONGEST}
        return [begun[each[1]].result() if each[1] in begun else check(*each) for each in scripts]


def _problem(status: int) -> str:
    return f"crashed with {signal.Signals(-status).name}. " if status < 0 else ""


def _last_words(text: str) -> str:
    """The exception, which may span lines, or else the last line before any crash report."""
    text = text.partition("Fatal Python error")[0].strip()
    _, traceback, rest = text.rpartition("Traceback (most recent call last):\n")
    if traceback:
        return "\n".join(line for line in rest.splitlines() if not line.startswith(" "))
    return text.rpartition("\n")[2]


def main() -> None:
    settings, seconds = read_settings(), int(sys.argv[1])
    env = environment(settings["backends"])
    install = ["-m", "pip", "install", "--no-index", "--no-compile", "--no-cache-dir"]
    results = [run("install", [*install, *WHEELS], env, seconds)] if WHEELS else []
    if all(result["result"] == "passed" for result in results):
        with display(settings["backends"]) as screen:
            results += run_all(settings["scripts"], {**env, **screen}, seconds)
    Path("/out/smoke.json").write_text(json.dumps(results), encoding="utf-8")


if __name__ == "__main__":
    main()
