"""The benchmark, on the fixture. Its figures mean nothing there, so only their making is tested."""

import json
import re
import sys

import pytest
from support.project import ROOT, Project, commit_all, make_repository

from bench.images import MadeImages
from orchestrator.base.errors import InputError
from orchestrator.execute import Engine, list_images

pytestmark = [pytest.mark.engine, pytest.mark.slow]

# Batching changes what this file sees, as it could change an overload in TVM.
SENSITIVE = 'extern "C" const char* TVMUnit() { return __BASE_FILE__; }\n'
TESTS = """
import ctypes
from tvm.base import RUNTIME

def test_both():
    assert RUNTIME.TVMHas(b"target.build.llvm")

def test_alone():
    RUNTIME.TVMUnit.restype = ctypes.c_char_p
    assert RUNTIME.TVMUnit().endswith(b"unit.cc")
"""
PASSES = """
def adding():
    return lambda: sum(range(10**6))

PARTS = [adding]
"""
REGISTRY = """
def list_global_func_names():
    import tvm

    return filter(tvm.get_global_func, ["target.build.llvm", "target.build.opencl"])
"""


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("bench"))
    (project.tree / "src/runtime/unit.cc").write_text(SENSITIVE)
    (project.tree / "3rdparty/tvm-ffi/python/tvm_ffi/registry.py").write_text(REGISTRY)
    (project.tree / "tests/python/ir").mkdir(parents=True)
    (project.tree / "tests/python/ir/test_tiny.py").write_text(TESTS)
    before = make_repository(project.tree)
    project.edit("src/ir/a_first.cc", "100", "101")
    sources = {"tiny": commit_all(project.tree), "before": before}
    project.write(
        tvm={name: {"git": "tvm", "ref": commit} for name, commit in sources.items()},
        python=["3.12", "3.11"],
        backend=["llvm", "opencl"],
    )
    project.command = [sys.executable, "-m", "bench", "--matrix=matrix.yaml", "--lock=matrix.lock"]
    project.command += ["--work=work", "--results=results.json", "--page=page.md", "--pairs=1"]
    (project.folder / "passes.py").write_text(PASSES)
    project.command += ["--passes=passes.py", "--rough"]
    project.env["PYTHONPATH"] = str(ROOT)
    return project


def measured(bench, row, **options):
    result = bench.run(row, **options)
    assert "| rough |" in (bench.folder / "page.md").read_text()
    return json.loads((bench.folder / "results.json").read_text())["figures"][row], result


def compile_logs(bench, place):
    logs = (bench.folder / "work" / place).glob("cache/logs/*/compile.log")
    return "".join(log.read_text() for log in logs)


def test_one_cell_is_cold_and_its_containers_are_counted(bench):
    figure, result = measured(bench, "cell")
    assert "0 of 10 files are cached" in compile_logs(bench, "cell")
    assert result.ran("smoke") == 1
    assert figure["usage"]["peak_mb"] > 100  # only a compiler grows so large
    (wheel,) = (bench.folder / "work/cell").glob("artifacts/builds/files/*/apache_tvm-*.whl")
    values, wall = figure["values"], figure["usage"]["wall_seconds"]
    assert values["wheel_mb"] == round(wheel.stat().st_size / 1e6, 1)
    assert 0 < values["first_file"] < wall
    assert values["critical_path"] < values["on_64_cores"] <= values["on_16_cores"]


def test_the_stock_build_has_no_batches_and_no_launcher(bench):
    _, result = measured(bench, "stock")
    assert (result.ran("compile"), result.ran("package")) == (1, 0)
    assert "files are cached" not in compile_logs(bench, "stock")


def test_the_comparison_finds_what_batching_changed(bench):
    figure, result = measured(bench, "compare", status=1)
    assert figure["note"].endswith("::test_alone: passed -> failure")
    assert figure["note"] in result.out
    counts = {"functions": 1, "functions_differing": 0, "tests": 2, "tests_differing": 1}
    assert counts.items() <= figure["values"].items()
    assert 0.99 < figure["values"]["greatest_instructions_ratio"] < 1.01


@pytest.mark.parametrize(
    ("row", "compiles", "bindings"), [("backend", 1, 0), ("python", 0, 1), ("matrix", 2, 2)]
)
def test_a_row_does_just_the_work_that_it_names(bench, row, compiles, bindings):
    _, result = measured(bench, row)
    assert (result.ran("compile"), result.ran("bindings")) == (compiles, bindings)


def test_the_nightly_step_has_only_the_store_of_the_night_before(bench):
    measured(bench, "nightly")
    (cached,) = re.findall(r"(\d+) of 10 files are cached", compile_logs(bench, "nightly"))
    # The night before must not hand on the object of the batch that has changed since.
    assert 0 < int(cached) < 10


def test_images_that_the_benchmark_did_not_make_are_never_removed(bench):
    engine = Engine()
    before = set(list_images(engine)[0])
    with pytest.raises(InputError, match="is not empty"):
        MadeImages(engine, bench.folder / "none.txt").clear()
    assert set(list_images(engine)[0]) >= before


def test_a_run_goes_on_with_the_rows_that_are_missing(bench):
    path = bench.folder / "results.json"
    results = json.loads(path.read_text())
    for row in "plan-1000", "plan-10000":
        results["figures"][row] = results["figures"]["cell"] | {"values": {"cells": 1}}
    path.write_text(json.dumps(results))
    started = [line for line in bench.run().err.splitlines() if line.startswith("== ")]
    assert started == ["== help", "== idle"]
    assert "Did you mean 'stock'?" in bench.run("stok", status=2).err
