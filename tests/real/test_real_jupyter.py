"""examples/jupyter.yaml, with a fork in place of upstream, used through a browser."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
import yaml
from support.browser import chromium
from support.project import ROOT
from support.real import build, real_project
from support.services import free_port

pytestmark = [pytest.mark.real, pytest.mark.engine]

EXAMPLE = ROOT / "examples/jupyter.yaml"
USER = 4242 if os.geteuid() == 0 else os.geteuid()


@contextmanager
def served(folder):
    """Runs the line in the example's comment, at a free port. Yields the address that it prints."""
    port, name = free_port(), f"tvm-matrix-test-lab-{os.getpid()}"
    line = re.search(r"docker run .*\n.*", EXAMPLE.read_text())[0].replace("\n#", "\n")
    line = line.replace("-it", f"--name {name}").replace("1:8888:", f"1:{port}:")
    command = ["sh", "-c", f"id() {{ echo {USER}; }}; {line}"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            tokens = (re.search(r"127\.0\.0\.1:8888/lab(\?token=\w+)", x) for x in process.stderr)
            token = next(filter(None, tokens))[1]
            yield f"http://127.0.0.1:{port}/lab/tree/first-model.ipynb{token}"
        finally:
            subprocess.run(["docker", "rm", "--force", name], check=True)


def wait_for(find, seconds=600):
    for _ in range(seconds):
        if found := find():
            return found
        time.sleep(1)
    raise AssertionError("It did not come.")


def choose(page, menu, command):
    """As with a mouse, which JupyterLab's menus need."""
    for selector, text in (".lm-MenuBar-itemLabel", menu), (".lm-Menu-itemLabel", command):
        place = (
            f"(e => e && (r => [r.x + r.width / 2, r.y + r.height / 2])(e.getBoundingClientRect()))"
            f"([...document.querySelectorAll('{selector}')].find(e => e.innerText == '{text}'))"
        )
        x, y = wait_for(lambda place=place: page.value(place), 30)
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            page.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)


def test_its_notebook_compiles_a_model_and_is_saved_as_the_user(tmp_path):
    project = real_project(tmp_path)
    fork = yaml.safe_load(project.matrix.read_text())["tvm"]["fork-0.25"]
    project.write(**yaml.safe_load(EXAMPLE.read_text()) | {"tvm": {"lab": fork}})
    build(project)
    notebook = shutil.copytree(ROOT / "examples/notebooks", tmp_path / "notebooks")
    notebook /= "first-model.ipynb"
    for path in notebook, notebook.parent:
        os.chown(path, USER, -1)

    with served(tmp_path) as address, chromium() as page:
        page.open(address, 1200, 2400)
        wait_for(lambda: any("| Idle" in text for text in page.texts("#jp-main-statusbar")))
        choose(page, "Run", "Run All Cells")
        ended = re.compile("agree on class|Error")
        wait_for(lambda: any(map(ended.search, page.texts(".jp-OutputArea-output"))))
        shown = page.texts(".jp-OutputArea-output")
        assert "+llvm." in shown[0]
        assert shown[-1].startswith("TVM and numpy agree on class"), shown
        choose(page, "File", "Save Notebook")
        wait_for(
            lambda: json.loads(notebook.read_text() or "{}").get("cells", [{}])[-1].get("outputs")
        )
    assert {path.stat().st_uid for path in notebook.parent.rglob("*")} == {USER}
