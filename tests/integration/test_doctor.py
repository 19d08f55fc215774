import gzip
import os
import shutil
import sys
import venv
from pathlib import Path

import pytest
from support.entries import publish

from orchestrator.base.errors import InputError
from orchestrator.doctor.installed import examine, interpreter
from orchestrator.doctor.reading import read_file
from orchestrator.doctor.remedy import remedy
from orchestrator.knowledge.faults import diagnose
from orchestrator.match.choose import Chooser
from orchestrator.match.model import Driver, Host
from orchestrator.store.model import Image
from orchestrator.store.store import open_store

NO_CUDA = "TVMError: Check failed: allow_missing Device API gpu is not enabled.\n"
NO_RELAY = "ImportError: cannot import name 'relay' from 'tvm'\n"
GPU = Host(python="3.12", glibc="2.39", drivers={"cuda": Driver("T4", True, "13.0", "7.5")})


@pytest.fixture
def tvm_that(tmp_path, monkeypatch):
    """Installs a `tvm` with the given code."""

    def install(code):
        (tmp_path / "site/tvm").mkdir(parents=True)
        (tmp_path / "site/tvm/__init__.py").write_text(code)
        root = Path(__file__).parents[2]
        monkeypatch.setenv("PYTHONPATH", f"{tmp_path / 'site'}{os.pathsep}{root}")

    return install


@pytest.fixture
def store(project, monkeypatch):
    monkeypatch.setenv("TVM_MATRIX_CACHE", str(project.cache))
    store = open_store(str(project.store))
    relax, relay = ({"names.txt": f"tvm\ntvm.{name}\n".encode()} for name in ("relax", "relay"))
    publish(store, attachments=relax, glibc="2.34")
    cuda = {"backend": "cuda", "backends": ("llvm", "cuda"), "image": Image(reference="tvm:c")}
    publish(store, attachments=relax, glibc="2.34", **cuda)
    publish(store, "old", version="0.19.0", attachments=relay)
    return store


def test_a_log_on_standard_input(project):
    out = project.run("doctor", stdin=f"\x1b[31m{NO_CUDA}").out
    assert out.startswith(f"1. backend-not-enabled: a fault of the binary\n   Seen:  {NO_CUDA}")


def test_a_store_gives_the_build_that_avoids_the_fault(project, store):
    (project.folder / "log").write_text(NO_RELAY)
    result = project.run("doctor", "log", "--store", project.store, "--python", "3.12", "--json")
    (finding,) = result.json["findings"]
    assert {"kind", "cause", "fix"} < set(finding)
    assert finding["build"]["id"] == "old-llvm-py3.12"
    assert "0.19.0" in finding["build"]["install"]


def test_a_mistyped_store_is_not_taken_for_an_empty_one(project):
    assert "There is no store at" in project.run("doctor", "--store", "artefacts", status=2).err


def test_which_build_avoids_which_fault(store):
    def build_for(log, host=GPU):
        return remedy(Chooser(store), host, diagnose(log)[0].avoid)

    assert build_for(NO_CUDA).id == "stable-cuda-py3.12"
    assert build_for("libcuda.so.1: cannot open shared object file").id == "stable-llvm-py3.12"
    assert build_for("libc.so.6: version `GLIBC_2.34' not found").id == "old-llvm-py3.12"
    assert build_for("sh: nvcc: not found").image == "tvm:c"
    assert build_for(NO_CUDA, Host(system="Windows", no_wheels="Windows")).image == "tvm:c"
    for backend, reason in (("vulkan", "it has no vulkan backend"), ("metal", "builds no metal")):
        nothing = build_for(f"Device API {backend} is not enabled")
        assert (nothing.id, reason in nothing.notes[0]) == (None, True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"PK\x03\x04...", "is an archive"),
        (gzip.compress(b"x" * 99, mtime=0)[:-9], "damaged gzip"),
    ],
)
def test_what_is_not_a_log_is_bad_input(tmp_path, content, message):
    if content:
        (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError, match=message):
        diagnose(read_file(tmp_path / "log"))


def test_with_no_log_a_tvm_that_crashes_is_examined(project, tvm_that):
    tvm_that("import os\nos.write(2, b'free(): invalid size\\n')\nos.kill(os.getpid(), 9)")
    result = project.run("doctor", "--json", "--python", sys.executable, status=1).json
    crash = {"name": "import", "result": "failed", "detail": "crashed with SIGKILL"}
    assert result["checks"] == [crash]
    assert [finding["kind"] for finding in result["findings"]] == ["llvm-symbol-clash"]


@pytest.mark.slow
def test_an_import_that_hangs_is_stopped(tvm_that):
    tvm_that("import time\ntime.sleep(600)")
    (check,) = examine(sys.executable, 5).checks
    assert (check.name, check.detail) == ("import", "no answer within the time limit of 5 s")


def test_a_compiler_library_that_tvm_passed_over_is_loaded_to_learn_why(tmp_path, tvm_that):
    tvm_that("import sys\n_RUNTIME_ONLY = True\nsys.modules['tvm.base'] = sys.modules['tvm']")
    (tmp_path / "site/tvm/lib").mkdir()
    (tmp_path / "site/tvm/lib/libtvm_compiler.so").write_bytes(b"cut short")
    examined = examine(sys.executable, 60)
    assert [check.result for check in examined.checks] == ["passed", "failed"]
    assert [finding.kind for finding in examined.findings] == ["wrong-architecture"]


def test_the_users_python_is_examined_and_not_the_tools(tmp_path, monkeypatch):
    for name in ("active", "first"):
        venv.create(tmp_path / name, symlinks=True)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "active"))
    monkeypatch.setenv("PATH", f"{tmp_path}/active/bin{os.pathsep}{tmp_path}/first/bin")
    assert interpreter(None) == f"{tmp_path}/first/bin/python"
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert interpreter(None) == f"{tmp_path}/active/bin/python"
    (finding,) = examine(interpreter(str(tmp_path / "first")), 60).findings
    assert finding.kind == "tvm-not-installed"
    with pytest.raises(InputError, match="There is no Python at"):
        interpreter("3.99")


def test_a_program_that_is_not_python_is_bad_input():
    with pytest.raises(InputError, match="does not run as Python"):
        examine(shutil.which("false"), 60)
