"""Runs in a cell's image. Writes one thing about the installed TVM to /out/seen.json."""

import ctypes
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tarfile
import time
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

LAYERS = 48
COMPILES = 3  # so that the two builds overlap, though they do not start at the same instant


def functions() -> list[str]:
    import tvm  # noqa: F401
    from tvm_ffi.registry import list_global_func_names

    return sorted(map(str, list_global_func_names()))


def tests(*patterns: str) -> dict[str, str]:
    """Only the tests are unpacked, so that they can import no TVM but the installed one."""
    with tarfile.open("/inputs/source.tar") as archive:
        members = [each for each in archive if each.name.startswith(("tests/", "conftest.py"))]
        archive.extractall(".", members, filter="data")
    outcomes = {}
    # A process for each pattern's match, so that a crash loses little and is itself an outcome.
    for path in sorted(path for pattern in patterns for path in Path("tests/python").glob(pattern)):
        report = Path("report.xml")
        report.unlink(missing_ok=True)
        options = ["-q", "--tb=no", "--continue-on-collection-errors", f"--junitxml={report}"]
        status = subprocess.run([sys.executable, "-m", "pytest", *options, path]).returncode
        if not report.exists():
            outcomes[str(path)] = f"crashed with status {status}"
            continue
        for case in ElementTree.parse(report).iter("testcase"):
            marks = sorted({child.tag for child in case} & {"failure", "error", "skipped"})
            name = f"{path}:{case.get('classname')}::{case.get('name')}"
            outcomes[name] = "+".join(marks) or "passed"
    return outcomes


def model() -> float:
    """CPU seconds to compile a network whose layers all differ, so that none is compiled once."""
    # The other build runs now too. Taking turns on one core, both meet the same noise.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    import numpy as np
    import tvm
    from tvm import relax

    widths = [16 + 4 * layer for layer in range(LAYERS + 1)]
    builder = relax.BlockBuilder()
    tensor_type = getattr(relax, "TensorStructInfo", None) or relax.TensorType
    value = data = relax.Var("x", tensor_type((8, widths[0]), "float32"))
    with builder.function("main", [data]):
        for shape in pairwise(widths):
            value = relax.op.nn.relu(relax.op.matmul(value, relax.const(np.ones(shape, "float32"))))
        builder.emit_func_output(value)
    started = time.process_time()
    for _ in range(COMPILES):
        tvm.compile(builder.get(), "llvm")
    return (time.process_time() - started) / COMPILES


def instructions() -> dict[str, int]:
    """For each part of passes.py. A container may not read the processor's own counters."""
    headers = Path(shutil.which("valgrind") or "").resolve().parents[1] / "include"
    source = Path(__file__).with_name("count.c")
    subprocess.run(["gcc", "-shared", "-fPIC", f"-I{headers}", source, "-ocount.so"], check=True)
    callgrind = "valgrind", "--tool=callgrind", "--instr-atstart=no", "--callgrind-out-file=counts"
    python = Path(sys.executable).resolve()  # behind a link, valgrind gives it the wrong $ORIGIN
    subprocess.run([*callgrind, python, __file__, "counted"], check=True)
    dumps = "".join(path.read_text(errors="replace") for path in sorted(Path().glob("counts.*")))
    names = re.findall(r"(?m)^desc: Trigger: Client Request: (\w+)", dumps)
    return dict(zip(names, map(int, re.findall(r"(?m)^totals: (\d+)", dumps)), strict=True))


def counted() -> None:
    counter = ctypes.CDLL("./count.so")
    for prepare in runpy.run_path(str(Path(__file__).with_name("passes.py")))["PARTS"]:
        part = prepare()
        counter.start()
        part()
        counter.stop(prepare.__name__.encode())


if __name__ == "__main__":
    seen = globals()[sys.argv[1]](*sys.argv[2:])
    Path("/out/seen.json").write_text(json.dumps(seen), encoding="utf-8")
