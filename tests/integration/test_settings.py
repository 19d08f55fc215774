"""The keys of the matrix that change what the containers are made of."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.planning import image_of, locked_build

from orchestrator.base.errors import StepFailedError

pytestmark = pytest.mark.engine

HOST = f"3.{sys.version_info.minor}"
USE_LZ4 = """--- a/CMakeLists.txt
+++ b/CMakeLists.txt
@@ -1,3 +1,5 @@
 cmake_minimum_required(VERSION 3.18)
 project(tvm C CXX)
+find_library(LZ4 lz4 REQUIRED)
+link_libraries(-Wl,--no-as-needed ${LZ4} -Wl,--as-needed)
 if(EXISTS ${CMAKE_BINARY_DIR}/config.cmake)
"""


def test_packages_patches_distribution_optimize_batching_and_store(project):
    (project.folder / "lz4.patch").write_text(USE_LZ4)
    project.write(
        python=HOST,
        distribution="my.TVM",
        optimize="quick",
        batching=False,
        store="else where",
        overrides=[{"packages": "lz4-c", "patches": "lz4.patch"}],
    )
    (cell,) = project.build().cells.values()
    wheel, store = Path(cell["wheels"][0]["path"]), project.folder / "else where"
    assert wheel.name.startswith("my_tvm-0.25.dev0+llvm.")
    assert store in wheel.parents
    assert ".quick-" in cell["install"]
    assert not (store / "whl").exists()
    names = zipfile.ZipFile(wheel).namelist()
    assert any(name.startswith("my_tvm.libs/liblz4-") for name in names)
    assert any("/licenses/lz4-c/" in name for name in names)
    (log,) = store.glob("builds/files/*/compile.log")
    assert "9 batches to compile" in log.read_text()


@pytest.mark.slow
def test_llvm_replaces_the_recipes_choice(project):
    project.write(python=HOST, overrides=[{"llvm": "18"}])
    (cell,) = project.build().cells.values()
    record = json.loads((project.store / f"builds/records/{cell['build']}.json").read_text())
    (components,) = record["made"][0]["components"].values()
    assert components["llvmdev"]["version"].startswith("18.")


def test_base_puts_the_packages_on_another_image_pinned_by_digest(project):
    worker, build = locked_build(project)
    name = "tvm-matrix-test-base:1"
    dockerfile = f"FROM {image_of(worker, build, 'base')}\n"
    dockerfile += "RUN echo mine >/marker && rm -r /opt/base\n"
    subprocess.run(["docker", "build", "-qt", name, "-"], input=dockerfile.encode(), check=True)
    project.write(overrides=[{"base": name}])
    worker, build = locked_build(project)
    (pinned,) = json.loads(project.lock.read_text())["bases"].values()
    assert f"FROM {pinned} AS base" in build.environments["base"].text
    assert "sha256:" in pinned
    tag = image_of(worker, build, "base")
    try:
        shown = subprocess.check_output(["docker", "run", "--rm", tag, "cat", "/marker"], text=True)
        assert shown == "mine\n"
    finally:
        subprocess.run(["docker", "rmi", tag, name], check=True)


def test_a_base_whose_glibc_is_too_old_is_refused(project):
    worker, build = locked_build(project)
    name = "tvm-matrix-test-old-base:1"
    dockerfile = f"FROM {image_of(worker, build, 'base')}\n"
    dockerfile += "RUN echo 'echo glibc 2.17' >/bin/getconf"
    dockerfile += " && chmod +x /bin/getconf && rm -r /opt/base\n"
    subprocess.run(["docker", "build", "-qt", name, "-"], input=dockerfile.encode(), check=True)
    project.write(overrides=[{"base": name}])
    worker, build = locked_build(project)
    try:
        with pytest.raises(StepFailedError, match=r"has glibc 2\.17, and this cell needs 2\.28"):
            image_of(worker, build, "base")
    finally:
        subprocess.run(["docker", "rmi", name], check=True)


@pytest.mark.slow
def test_a_backend_that_the_tree_would_ignore_fails_the_build(project):
    project.write(python=HOST, backend="vulkan")
    (cell,) = project.build(status=1).cells.values()
    assert "this tree would ignore USE_VULKAN" in cell["reason"]
