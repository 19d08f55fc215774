"""An image as a place to work in, started as a user would start it."""

import json
import os
import secrets
import subprocess
import tarfile
import zipfile
from dataclasses import replace

import pytest
from support.project import Project, new_cache

from orchestrator import execute
from orchestrator.base.files import RECIPES, Cache
from orchestrator.base.progress import Progress
from orchestrator.execute.archives import Item
from orchestrator.execute.containers import container
from orchestrator.lock import file as lockfile
from orchestrator.matrix.read import read
from orchestrator.plan.planner import Planner
from orchestrator.publish import layout
from orchestrator.run.again import record_of
from orchestrator.run.scheduler import obtain
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.site.lines import run_line
from orchestrator.store.format1 import restore_build
from orchestrator.store.model import StepOutput
from orchestrator.store.store import open_store

pytestmark = [pytest.mark.engine, pytest.mark.slow]

STRANGER = 4242 if os.geteuid() == 0 else os.geteuid()  # a user whom the image does not know
WORK = """
import getpass, pathlib, subprocess, sys, six, tvm
pathlib.Path("made.txt").write_text(getpass.getuser())
subprocess.run(["pip", "install", "--no-index", "extra-1-py3-none-any.whl"], check=True)
subprocess.run(["extra"], check=True)
subprocess.run(["jq", "--null-input", "6 * 7"], check=True)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("workplace"))
    (project.tree / "python/tvm/own.py").write_text(f"# {secrets.token_hex()}\n")
    project.write(registry="store", overrides=[{"image": {"packages": "jq", "pip": "six"}}])
    (project.cell,) = project.build().cells.values()
    project.opened = open_store(str(project.store))
    (project.entry,) = project.opened.catalogue().entries.values()
    return project


def add_wheel(folder, project="extra", code="def main(): print('installed')"):
    with zipfile.ZipFile(folder / f"{project}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{project}.py", code)
        for name, text in {
            "METADATA": f"Metadata-Version: 2.1\nName: {project}\nVersion: 1\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nextra = extra:main\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"{project}-1.dist-info/{name}", text)


def test_the_printed_line_writes_as_the_user_who_can_install_more(project, tmp_path):
    add_wheel(tmp_path)
    os.chown(tmp_path, STRANGER, -1)
    line = run_line(project.entry, project.entry.image.reference).replace(" -it ", " -i ")
    script = f"id() {{ echo {STRANGER}; }}; {line}"  # the stranger cannot reach the engine
    done = subprocess.run(
        ["sh", "-c", script], cwd=tmp_path, input=WORK, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-2:] == ["installed", "42"]
    assert "WARNING" not in done.stderr
    assert (tmp_path / "made.txt").stat().st_uid == STRANGER


def test_a_layer_has_the_file_of_another_version_though_its_size_is_the_same(project, tmp_path):
    image, six = project.entry.image.reference, "opt/python/lib/python3.12/site-packages/six.py"
    size = len(subprocess.check_output(["docker", "run", "--rm", image, "cat", f"/{six}"]))
    add_wheel(tmp_path, "six", "#" * size)
    inputs = {f"wheels/{wheel.name}": Item(wheel) for wheel in tmp_path.glob("*.whl")}
    inputs["pip_layer.py"] = Item(RECIPES / "scripts/image/pip_layer.py")
    with container(execute.Engine(), image, ["python", "/inputs/pip_layer.py"]) as pip:
        pip.put("/inputs", inputs)
        assert "Successfully installed six-1" in "".join(pip.run())
        (layer,) = pip.get("/out/layer.tar", tmp_path)
    with tarfile.open(layer) as archive:
        assert archive.extractfile(six).read() == b"#" * size


def test_what_the_image_gains_is_locked_and_changes_no_wheel(project):
    assert all(name in project.lock.read_text() for name in ('"jq-', '"six-'))
    other = project.folder / "other.yaml"
    other.write_text("tvm: {tiny: {path: tvm}}\npython: 3.12\n")
    other.with_suffix(".lock").write_bytes(project.lock.read_bytes())
    project.run("lock", "-f", other)
    (plain,), (added,) = (project.plan("-f", f).cells.values() for f in (other, project.matrix))
    assert {step for step, _ in plain["keys"].items() ^ added["keys"].items()} == {"smoke"}


def test_the_record_gives_the_same_digest_from_an_empty_cache(project, tmp_path):
    store, entry = project.opened, project.entry
    worker = replace(Worker.of(store, Progress()), cache=Cache(new_cache(tmp_path / "cache")))
    runtime = restore_build(store, worker.cache, record_of(store, entry)).environments["runtime"]
    worker.engine.api.remove_image(entry.image.id, force=True)
    for name in "requirements", "with-python":  # which no other test's matrix shares
        execute.remove_image(worker.engine, execute.tag_of(runtime.lineage[name]))
    wheels = StepOutput(key=entry.build, wheels=entry.wheels, logs=())
    tag = obtain(runtime, Threads(worker), {step.key: wheels for step in runtime.installs})
    assert execute.image_id(worker.engine, tag) == entry.image.id
    elsewhere = open_store(str(tmp_path / "store"))
    assert layout.add(elsewhere, worker.engine, worker.cache, tag) == entry.image.layout


def test_a_second_backend_shares_what_pip_installed_for_the_first(project, tmp_path):
    other = project.folder / "backends.yaml"
    extra = "overrides: [{image: {pip: [six, idna]}}]\n"  # which no other test's matrix has
    other.write_text("tvm: {tiny: {path: tvm}}\npython: 3.12\nbackend: [llvm, opencl]\n" + extra)
    project.run("lock", "-f", other)
    matrix = read(other)
    planner = Planner(matrix, lockfile.read(matrix.lock_path))
    first, second = (planner.plan(cell).build.environments["requirements"] for cell in matrix.cells)
    worker = Worker.of(project.opened, Progress())

    def make(environment, cache):
        """Returns the layer on top, and what pip said."""
        cache = Cache(new_cache(tmp_path / cache))
        tag = obtain(environment, Threads(replace(worker, cache=cache)))
        top = worker.engine.api.inspect_image(tag)["RootFS"]["Layers"][-1]
        execute.remove_image(worker.engine, tag)
        return top, (cache.folder("logs", environment.key[:20]) / "image.log").read_text()

    layer, said = make(first, "shared")
    assert "Successfully installed" in said
    assert make(second, "shared") == (layer, "")
    assert make(second, "apart")[0] == layer


def test_a_check_that_is_added_later_gets_the_versions_that_the_image_has(tmp_path):
    project, image = Project(tmp_path), {"image": {"pip": "six"}}
    project.write(overrides=[image])
    project.run("lock")
    locked = json.loads(project.lock.read_text())
    for each in locked["requirements"].values():
        for package in each["packages"]:
            if package["name"] == "six":
                package["version"] = "1.15.0"  # as if it had been locked long ago
    project.lock.write_text(json.dumps(locked))
    (project.folder / "check.py").write_text('# /// script\n# dependencies = ["idna"]\n# ///\n')
    project.write(overrides=[image, {"smoke": "check.py"}])
    project.run("lock")
    needs = lockfile.read(project.lock).requirements.values()
    (of_checks,) = (each.packages for each in needs if "idna" in each.specs)
    assert [package.version for package in of_checks if package.name == "six"] == ["1.15.0"]
