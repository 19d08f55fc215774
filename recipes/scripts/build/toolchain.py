"""Sets up the compiler and linker so that the libraries stand alone and share no symbols."""

import os
import shutil
from pathlib import Path

from step import SCRIPTS, WORK, Settings, output_of, run

GIB = 1 << 30
MEMORY_PER_JOB = 2 * GIB


def activate(settings: Settings) -> None:
    compiler = settings["compiler"]
    if triple := settings["cross"]:
        compiler = _cross_compiler(compiler, triple)
    stub = _exception_state_stub(compiler["cc"])
    link = [
        *compiler["link_flags"],
        "-static-libstdc++",
        f"-Wl,--no-as-needed,{stub},--as-needed",
        "-Wl,--exclude-libs,ALL",
        "-Wl,--gc-sections",
        f"-Wl,--version-script={SCRIPTS / 'private.map'}",
        *(f"-L{prefix}/lib" for prefix in settings["libraries_from"]),
    ]
    os.environ.update(
        CC=compiler["cc"],
        CXX=compiler["cxx"],
        LDFLAGS=" ".join(link),
        CMAKE_PREFIX_PATH=os.pathsep.join(settings["libraries_from"]),
        CMAKE_CXX_COMPILER_LAUNCHER=str(SCRIPTS / "launcher.sh"),
        CMAKE_BUILD_PARALLEL_LEVEL=str(jobs()),
    )


def _cross_compiler(compiler: Settings, triple: str) -> Settings:
    """From the triple in the compiler's name, CMake finds `ar` and `strip` for that CPU."""
    folder = WORK / "cross"
    folder.mkdir(exist_ok=True)
    programs = {name: str(folder / f"{triple}-{compiler[name]}") for name in ("cc", "cxx")}
    for program in programs.values():
        shutil.copy(SCRIPTS / "cross.sh", program)
    os.environ.update(CMAKE_TOOLCHAIN_FILE=str(SCRIPTS / "cross.cmake"), CROSS_TRIPLE=triple)
    return compiler | programs


def static_libstdcxx() -> str:
    found = output_of(os.environ["CXX"], "-print-file-name=libstdc++.a")
    return str(Path(found.strip()).resolve())


def _exception_state_stub(cc: str) -> Path:
    stub = WORK / "stub" / "libexceptions.so"
    stub.parent.mkdir(exist_ok=True)
    run(
        cc,
        "-shared",
        "-fPIC",
        "-nostdlib",
        "-Wl,-soname,libstdc++.so.6",
        f"-Wl,--version-script={SCRIPTS / 'exceptions.map'}",
        SCRIPTS / "exceptions.c",
        "-o",
        stub,
    )
    return stub


def jobs() -> int:
    """As many compile jobs as asked for, or else as both the cores and the memory allow."""
    if asked := os.environ.get("JOBS"):
        return int(asked)
    cores = len(os.sched_getaffinity(0))
    quota = _numbers("cpu.max") or _numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    if len(quota) == 2:
        cores = min(cores, -(-quota[0] // quota[1]))
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    memory = min([installed, *_numbers("memory.max", "memory/memory.limit_in_bytes")])
    return max(1, min(cores, memory // MEMORY_PER_JOB))


def _numbers(*cgroup_files: str) -> list[int]:
    paths = (Path("/sys/fs/cgroup", name) for name in cgroup_files)
    words = (word for path in paths if path.exists() for word in path.read_text().split())
    return [int(word) for word in words if word.isdigit()]
