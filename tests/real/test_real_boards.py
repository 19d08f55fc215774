"""The real runtime, cross-compiled for Arm, runs what the real compiler makes for it."""

import zipfile
from pathlib import Path

import pytest
import yaml
from support.real import HOST, build, real_project

pytestmark = [pytest.mark.real, pytest.mark.engine]

CELL = f"fork-0.25-llvm-runtime-py{HOST}-linux-aarch64"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The desktop's wheel is that of test_real_quick.py, whose compile the cache may hold."""
    project = real_project(tmp_path_factory.mktemp("boards"))
    project.store = project.folder / "artifacts"
    source = yaml.safe_load(project.matrix.read_text())["tvm"]["fork-0.25"]
    board = {"platform": "linux-aarch64", "runtime_only": True}
    project.write(tvm={"fork-0.25": source}, python=HOST, optimize="quick", include=board)
    return project


@pytest.fixture(scope="module")
def cell(project):
    return build(project, CELL)[CELL]


def test_a_network_equals_numpy_directly_and_over_rpc(cell):
    results = {check["name"]: check["result"] for check in cell["smoke"]}
    assert results == dict.fromkeys(["install", "backends", "network", "rpc", "error"], "passed")
    assert all(check["detail"].startswith("emulated aarch64") for check in cell["smoke"])


def test_the_wheels_are_small_and_for_arm(cell):
    tvm, ffi = (Path(wheel["path"]) for wheel in cell["wheels"])
    assert tvm.name.endswith("-manylinux_2_28_aarch64.whl")
    assert ffi.name.endswith("-manylinux_2_28_aarch64.whl")
    assert tvm.stat().st_size < 8_000_000
    with zipfile.ZipFile(tvm) as wheel:
        assert [n for n in wheel.namelist() if n.endswith(".so")] == ["tvm/lib/libtvm_runtime.so"]


def test_verify_rebuilds_them_bit_for_bit(project, cell):
    wheels = project.run("verify", "--json", "--only", CELL).cells[CELL]["wheels"]
    assert [each["rebuilt"] for each in wheels] == [each["sha256"] for each in cell["wheels"]]
