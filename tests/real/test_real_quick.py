"""One unoptimised cell of real TVM. It is quick enough for `.ci/run` to build it each time."""

import json
import zipfile

import pytest
import yaml
from support.project import venv_with
from support.real import HOST, build, real_project

pytestmark = [pytest.mark.real, pytest.mark.engine]

FOLDERS = """
from tvm.contrib.cutlass.build import _get_cutlass_path
from tvm.relax.frontend.nn import SourceModule
from tvm.rpc.minrpc import find_minrpc_server_libpath
import json, tvm
found = [SourceModule.tvm_home(), _get_cutlass_path(), *find_minrpc_server_libpath()]
found += SourceModule.get_includes(tvm_pkg=["cutlass/include"])
print(json.dumps(list(map(str, found))))
"""


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    project = real_project(tmp_path_factory.mktemp("quick"))
    project.store = project.folder / "artifacts"
    source = yaml.safe_load(project.matrix.read_text())["tvm"]["fork-0.25"]
    project.write(tvm={"fork-0.25": source}, python=HOST, optimize="quick")
    (cell,) = build(project).values()
    return cell


def test_it_passes_what_people_do(cell):
    passed = {check["name"] for check in cell["smoke"] if check["result"] == "passed"}
    assert passed >= {"network", "export-tar", "export-c", "extension", "rpc", "imports"}


def test_what_the_fork_itself_breaks_is_a_known_gap(cell):
    assert "tvm.s_tir.tensor_intrin" in {gap["name"] for gap in cell["gaps"]}


def test_the_precompiled_headers_fit_all_but_one_batch(cell):
    """That file says `ExprVisitor` for TIR's class, and its folder's header declares Relax's."""
    assert [
        (dropped["what"], dropped["where"].split()[0])
        for dropped in cell["dropped"]
        if dropped["what"] != "batching"
    ] == [("its folder's precompiled header", "src/relax/analysis/layout_transformation.cc")]


def test_its_extras_are_declared(cell):
    with zipfile.ZipFile(cell["wheels"][0]["path"]) as wheel:
        metadata = wheel.read(f"apache_tvm-{cell['version']}.dist-info/METADATA").decode()
    assert 'Requires-Dist: onnx; extra == "importer-onnx"' in metadata


def test_its_python_code_finds_the_folders_that_it_looks_for(cell, tmp_path):
    found = json.loads(venv_with(tmp_path, cell["install"])(FOLDERS))
    assert [path for path in found if not path.startswith(str(tmp_path))] == []
