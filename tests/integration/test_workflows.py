import re
import subprocess

import pytest
from support.nightlies import HOST, pip_takes
from support.project import ROOT
from support.services import s3_server, tool
from support.workflows import WORKFLOWS, Actions, collected_tests, load, scheduled_jobs

from orchestrator.matrix.read import read

FILES = sorted(WORKFLOWS.glob("*.yml"))


@pytest.fixture(scope="module")
def s3():
    with s3_server() as server:
        yield server


def test_the_workflows_pass_actionlint():
    assert FILES
    done = subprocess.run([tool("actionlint"), *FILES], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["nightly.yml", "colab.yml", "build.yml"])
def test_a_workflow_only_calls_the_tool_and_needs_no_secret(name):
    steps = [step for job in load(name)["jobs"].values() for step in job.get("steps", [])]
    for line in (line for step in steps for line in step.get("run", "").splitlines()):
        assert re.match(r'(jobs=\$\()?tvm-matrix |echo "jobs=|pip install \.$', line), line
        assert not re.search(r"\$\{\{|[;|&]", line), line
    assert "secrets." not in (WORKFLOWS / name).read_text()


def test_the_starter_and_the_workflows_matrices_share_their_objects():
    for name in "templates/starter.yaml", "matrix.yaml", "examples/colab.yaml":
        assert read(ROOT / name).options.cache == "store", name


@pytest.mark.parametrize("name", [path.name for path in FILES])
def test_a_job_may_push_images_if_and_only_if_it_builds(name):
    for id_, job in load(name)["jobs"].items():
        called = load(job["uses"].rpartition("/")[2]) if "uses" in job else {"jobs": {id_: job}}
        steps = [step for each in called["jobs"].values() for step in each["steps"]]
        builds = any("tvm-matrix build" in step.get("run", "") for step in steps)
        granted = job.get("permissions", load(name)["permissions"])
        assert (granted.get("packages") == "write") == builds, id_
        # GitHub does not start a workflow that asks for more than its caller has.
        assert called.get("permissions", {}).items() <= granted.items(), id_


def test_every_test_is_run_by_a_workflow(tmp_path):
    assert {"run": ".ci/run"} in load("tests.yml")["jobs"]["tests"]["steps"]
    jobs = scheduled_jobs(tmp_path)
    tests = collected_tests(tmp_path)
    on_disk = {str(path.relative_to(ROOT)) for path in ROOT.glob("tests/**/test_*.py")}
    unseen = on_disk - {test["file"] for test in tests}
    assert not [file for file in unseen if not file.startswith(("tests/data", "tests/fixtures"))]

    busy = set()
    for test in tests:
        own = jobs & {(marker, test["file"]) for marker in test["markers"]}
        assert own or test["default"], f"No workflow runs {test['id']}."
        busy |= own
    assert busy == jobs  # pytest fails a job that selects nothing
    assert len(jobs) <= 256


@pytest.mark.engine
def test_the_nightly_workflow_fills_one_store_from_separate_jobs(project, s3, tmp_path):
    project.write(python=HOST, backend=["llvm", "opencl"], cache="store")
    store = s3.bucket()
    actions = Actions(tmp_path / "github", project.folder, store, s3.env)
    logs = actions.run("nightly.yml")
    assert [name.partition("-linux")[0] for name in logs] == [
        "plan",
        "tiny-llvm",
        "tiny-opencl",
        "report",
    ]
    assert "Cells: 2 advanced." in logs["report"]
    listed = project.run("list", "--json", "--store", store, env=s3.env).cells
    for backend in "llvm", "opencl":
        index = f"{s3.http(store)}/whl/tiny/{backend}"
        assert pip_takes(index) == listed[f"tiny-{backend}-py{HOST}"]["version"]
    objects = s3.client.list_objects_v2(Bucket=store.split("/")[2], Prefix="tvm/objects/")
    assert [each for each in objects["Contents"] if each["Key"].endswith(".bin")]

    again = actions.run("nightly.yml")
    assert list(again) == ["plan", "report"]
    assert "Nothing broke, and nothing changed." in again["report"]


@pytest.mark.engine
@pytest.mark.slow
def test_the_colab_workflows_jobs_gain_from_each_others_objects(project, s3, tmp_path):
    keys = {"python": HOST, "backend": ["llvm", "opencl"], "cache": "store"}
    project.write(tvm={"tiny": {"path": "../tvm"}}, **keys)
    (project.folder / "examples").mkdir()
    project.matrix.rename(project.folder / "examples/colab.yaml")
    actions = Actions(tmp_path / "github", project.folder, s3.bucket(), s3.env)
    compiled = []
    for backend in "llvm", "opencl":
        assert len(actions.run("colab.yml", only=f"*-{backend}-*")) == 2
        (log,) = actions.root.glob(f"{actions.runs}-*/.cache/tvm-matrix/logs/*/compile.log")
        done, total = re.search(r"(\d+) of (\d+) files are cached", log.read_text()).groups()
        compiled.append(int(total) - int(done) if int(done) else "all")
    assert compiled == ["all", 1]
