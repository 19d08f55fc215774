"""The Colab notebooks, and their cells run in a container that has only Colab's Python."""

import ast
import io
import json
import os
import ssl
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from support import entries
from support.planning import image_of, locked_build
from support.project import Project
from support.servers import serving

from orchestrator.base.files import RECIPES
from orchestrator.base.model import sha256_of
from orchestrator.execute import owners
from orchestrator.execute.archives import Item, packed
from orchestrator.execute.client import OWNER_LABEL
from orchestrator.execute.containers import Container
from orchestrator.knowledge.targets import targets
from orchestrator.plan.images import USER
from orchestrator.site import front
from orchestrator.store.model import Wheel
from orchestrator.store.store import open_store

COLAB = targets()["colab"]
# What TVM 0.7 offers for a vector add, and as there, only on a Python before 3.9.
OLD_TVM = """
import ast, numpy
from types import SimpleNamespace
from unittest.mock import MagicMock
assert isinstance(ast.parse("a[0]").body[0].value.slice, ast.Index)
__version__, te = "0.7.0", MagicMock()
context = lambda kind, index: SimpleNamespace(exist=kind == "cpu")
nd = SimpleNamespace(array=lambda values, device: SimpleNamespace(asnumpy=lambda: values))
add = lambda *arrays: numpy.add(*(array.asnumpy() for array in arrays))
build = lambda schedule, arguments, target, name: {name: add}
"""
# As on Colab, settings that only the first Python can follow.
SETTINGS = "c.IPKernelApp.kernel_class = 'only_colab.Kernel'\n"
KERNEL = "from ipykernel.ipkernel import IPythonKernel as Kernel\n"
RUN = """
set -e
export PATH=/opt/python/bin:$PATH
python -m venv /work/colab && . /work/colab/bin/activate
pip install --quiet --no-compile nbclient ipykernel "$@"
PYTHONPATH=/inputs/colab jupyter execute --allow-errors --inplace /inputs/run.ipynb
"""


def notebooks_of(store):
    pages = front.pages(store, store.catalogue())
    return {Path(key).stem: nbformat.reads(pages[key], 4) for key in pages if key != front.PAGE}


def test_each_tvm_and_backend_gets_the_notebook_that_it_needs(tmp_path):
    store = open_store(str(tmp_path), "https://example.org/it's")
    nasty = ("x'''\"\u2028# %% x",)
    for arguments, options in [
        (("stable", "llvm", COLAB.python), {"target": "colab", "also_install": nasty}),
        (("stable", "llvm", "3.12"), {}),
        (("stable", "cuda", "3.12"), {"target": "colab-2026.01"}),
        (("relay", "cuda", "3.9"), {}),
        (("relay", "cuda", "3.11"), {}),
        (("broken",), {"error": "no"}),
        (("arm",), {"platform": "linux-aarch64"}),
    ]:
        store.list_entry(entries.add_build(store, *arguments, **options))
    books = notebooks_of(store)
    assert set(books) == {"stable-llvm-colab", "stable-cuda-colab-2026.01", "relay-cuda-colab"}
    cells = {}
    for name, book in books.items():
        nbformat.validate(book)
        assert ("accelerator" in book.metadata) == ("cuda" in name)
        cells[name] = {cell.id: cell.source for cell in book.cells if cell.cell_type == "code"}
        assert cells[name]["check"].startswith("%%tvm\n") == ("relay" in name)
        for source in cells[name].values():
            ast.parse(source.removeprefix("%%tvm"))
    assert "bring_python(PREFIX, '3.11'," in cells["relay-cuda-colab"]["install"]
    exec(cells["stable-llvm-colab"]["files"], variables := {})
    entry = store.catalogue().current()["stable-llvm-colab", "linux-64", "release"]
    address = f"{store.address(entry.wheels[0].key)}#sha256={entry.wheels[0].sha256}"
    assert variables["REQUIREMENTS"] == [address, *nasty]


def test_the_check_is_for_the_oldest_python_too():
    ast.parse((RECIPES / "scripts/notebook/check_tvm.py").read_text(), feature_version=(3, 6))


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    """Runs a notebook, with more cells after its own. Returns what each cell showed, by id."""
    project = Project(tmp_path_factory.mktemp("colab"))
    project.write(python=[COLAB.python])
    worker, build = locked_build(project)
    api, image = worker.engine.api, image_of(worker, build, "requirements")
    # Unlike a build's containers, it has the host's way to the package indexes.
    authorities = Path(os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile)
    trust = dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT"), "/inputs/authorities.pem")
    passed = ("pip_index_url", "https_proxy", "no_proxy")
    env = {name: value for name, value in os.environ.items() if name.lower() in passed}

    def run(book, **more):
        book.cells += [nbformat.v4.new_code_cell(source, id=id_) for id_, source in more.items()]
        files = {
            "inputs/run.ipynb": nbformat.writes(book).encode(),
            "inputs/authorities.pem": authorities.read_bytes(),
            "inputs/colab/only_colab.py": KERNEL.encode(),
            "etc/ipython/ipython_config.py": SETTINGS.encode(),
        }
        id_ = api.create_container(
            image,
            ["/bin/bash", "-c", RUN, "run", f"numpy=={COLAB.preinstalled['numpy']}"],
            user=f"{USER}:{USER}",
            working_dir="/work",
            environment={**env, **trust, "HOME": "/work"},
            volumes=["/work", "/tmp"],
            labels={OWNER_LABEL: owners.this_process()},
            host_config=api.create_host_config(network_mode="host"),
        )["Id"]
        try:
            with packed({name: Item(content) for name, content in files.items()}, USER) as archive:
                api.put_archive(id_, "/", archive)
            api.start(id_)
            assert api.wait(id_, timeout=900)["StatusCode"] == 0, api.logs(id_).decode()
            (result,) = Container(worker.engine, id_).get("/inputs/run.ipynb", project.folder)
        finally:
            api.remove_container(id_, v=True, force=True)
        cells = nbformat.read(result, 4).cells
        return {cell.id: json.dumps(cell.outputs) for cell in cells if cell.cell_type == "code"}

    return run


def add_wheel_file(store, name, content):
    project, version = name.split("-")[:2]
    stored = store.add_file(name, content)
    return Wheel(**dict(stored), project=project, version=version, metadata_sha256=sha256_of(b""))


def failed(shown):
    return {id_: text for id_, text in shown.items() if '"output_type": "error"' in text}


@pytest.mark.slow
@pytest.mark.engine
def test_an_old_tvm_runs_under_the_python_that_its_notebook_brings(colab, tmp_path):
    with serving(tmp_path) as url:
        store = open_store(str(tmp_path), url)
        empty = entries.add_wheel(
            store, "0.7.0", module="empty", requires_python="<3.9", requires=["numpy<1.20"]
        )
        with zipfile.ZipFile(
            buffer := io.BytesIO((tmp_path / empty.key).read_bytes()), "a"
        ) as file:
            file.writestr("tvm/__init__.py", OLD_TVM)
        wheel = add_wheel_file(store, empty.name, buffer.getvalue())
        store.list_entry(entries.add_build(store, "book", python="3.7", wheels=[wheel]))
        shown = colab(
            notebooks_of(store)["book-llvm-colab"],
            keep="%%tvm\nanswer = 42\nopen('mine.py', 'w').write('print(answer, tvm.__version__)')",
            script="%%tvm\n%run -i mine.py",
            rich="%%tvm\nfrom IPython.display import HTML\nHTML('<b>bold</b>')",
            raises="%%tvm\n1 / 0",
            gpu="%%tvm\ncheck('cuda')",
            crashes="%%tvm\nimport os\nos.abort()",
            after="%%tvm\nimport tvm, numpy\nprint(numpy.__version__, 'answer' in dir())",
            own="import sys, numpy\nprint(sys.version, numpy.__version__, open('mine.py').read())",
        )
    assert set(failed(shown)) == {"raises", "gpu", "crashes"}, failed(shown)
    assert "TVM 0.7.0 compiled and ran a kernel with llvm" in shown["check"]
    assert "on Python 3.7." in shown["code"]
    assert "42 0.7.0" in shown["script"]
    assert '"text/html": "<b>bold</b>"' in shown["rich"]
    assert "ZeroDivisionError" in shown["raises"]
    assert "Change runtime type" in shown["gpu"]
    assert "crashed" in shown["crashes"]
    assert "1.19.5 False" in shown["after"]
    assert COLAB.python in shown["own"] and COLAB.preinstalled["numpy"] in shown["own"]


@pytest.mark.slow
@pytest.mark.engine
def test_a_colab_builds_notebook_installs_and_checks_real_tvm(colab, tmp_path):
    download = ["pip", "download", "--no-deps", "--dest", tmp_path, "apache-tvm==0.26.0"]
    subprocess.run([sys.executable, "-m", *download], check=True)
    (official,) = tmp_path.glob("*.whl")
    with serving(tmp_path) as url:
        store = open_store(str(tmp_path), url)
        wheels = [add_wheel_file(store, official.name, official)]
        store.list_entry(
            entries.add_build(store, python=COLAB.python, target="colab", wheels=wheels)
        )
        shown = colab(notebooks_of(store)["stable-llvm-colab"])
    assert not failed(shown)
    assert "TVM 0.26.0 compiled and ran a kernel with llvm" in shown["check"]
