import re
import shutil
import time
from collections import Counter

import pytest
from support.cluster import dask_cluster
from support.entries import add_wheel
from support.nightlies import HOST, pip_takes
from support.planning import made_up_lock
from support.project import Project

import tvm_matrix
from orchestrator.lock import file as lockfile
from orchestrator.matrix.read import read
from orchestrator.plan.planner import Planner
from orchestrator.store.model import StepOutput
from orchestrator.store.store import open_store

LLVM, OPENCL = f"tiny-llvm-py{HOST}", f"tiny-opencl-py{HOST}"
STEP = re.compile(r"(?m)^((?:compile|package|bindings|smoke) .*) on (\w+): started$")


@pytest.fixture
def cluster(tmp_path):
    with dask_cluster(tmp_path / "cluster") as running:
        yield running


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("local"))
    project.write(python=HOST, backend=["llvm", "opencl"])
    project.result = project.build()
    return project


def hashes(result):
    return {id_: [w["sha256"] for w in cell["wheels"]] for id_, cell in result.cells.items()}


def two_workers(project, cluster, local):
    project.write(python=HOST, backend=["llvm", "opencl"])
    shutil.copy(local.lock, project.lock)
    cluster.add("one")
    cluster.add("two")
    cluster.wait()


def locked_without_network(project):
    matrix = read(project.matrix)
    lock = made_up_lock(matrix, project.cache)
    lockfile.write(project.lock, lock)
    return {cell.id: Planner(matrix, lock).plan(cell).build for cell in matrix.cells}


@pytest.mark.engine
@pytest.mark.slow
def test_no_step_runs_twice_and_the_wheels_are_a_local_runs(project, cluster, local):
    two_workers(project, cluster, local)
    no_engine = {"DOCKER_HOST": f"unix://{project.folder}/none.sock"}
    result = project.build("--scheduler", cluster.address, env=no_engine)
    assert result.states == {LLVM: "built", OPENCL: "built"}
    assert hashes(result) == hashes(local.result)
    steps = STEP.findall(result.err)
    assert Counter(title.split()[0] for title, _ in steps) == Counter(
        compile=2, package=2, bindings=1, smoke=2
    )
    assert {worker for _, worker in steps} == {"one", "two"}
    assert not any(project.cache.glob("objects/*/*"))
    again = project.build("--scheduler", cluster.address)
    assert (set(again.states.values()), STEP.findall(again.err)) == ({"cached"}, [])


@pytest.mark.engine
@pytest.mark.slow
def test_a_worker_killed_in_mid_step_loses_nothing(project, cluster, local):
    two_workers(project, cluster, local)
    with project.start("build", "--scheduler", cluster.address, "--only", LLVM) as process:
        started = (STEP.match(line) for line in process.stderr if line.startswith("compile"))
        victim = next(filter(None, started))[2]
        cluster.workers[victim].kill()
        rest = process.stderr.read()
        assert process.wait() == 0, rest
    (survivor,) = cluster.workers.keys() - {victim}
    assert re.search(f"compile .* on {survivor}: done", rest)
    after = project.build("--only", LLVM)
    assert after.states == {LLVM: "cached"}
    assert hashes(after)[LLVM] == hashes(local.result)[LLVM]
    assert pip_takes(project.store / "whl/tiny/llvm") == after.cells[LLVM]["version"]
    project.run("check")


@pytest.mark.engine
@pytest.mark.slow
def test_a_new_worker_gains_from_the_objects_of_one_that_is_gone(project, cluster, local):
    project.write(python=HOST, backend=["llvm", "opencl"], cache="store")
    shutil.copy(local.lock, project.lock)
    for name, cell in ("one", LLVM), ("two", OPENCL):
        cluster.add(name)
        result = project.build("--scheduler", cluster.address, "--only", cell)
        assert hashes(result)[cell] == hashes(local.result)[cell]
        cluster.workers[name].terminate()
        cluster.workers[name].wait()
    (log,) = cluster.folder.glob("two/logs/*/compile.log")
    done, total = re.search(r"(\d+) of (\d+) files are cached", log.read_text()).groups()
    assert int(total) - int(done) == 1


def test_a_gpu_worker_is_tried_first_and_one_that_cannot_build_is_passed_over(project, cluster):
    """No worker has an engine, so the errors show where each cell's smoke test was sent."""
    project.write(python=["3.10", "3.11", "3.12", "3.13"], backend="cuda")
    store = open_store(str(project.store))
    builds = locked_without_network(project)
    for step in (step for build in builds.values() for step in build.wheel_steps):
        store.add_output(StepOutput(key=step.key, wheels=(add_wheel(store, "0.25"),), logs=()))
    no_engine = {"DOCKER_HOST": f"unix://{project.folder}/none.sock"}
    cluster.add("plain", env=no_engine)
    cluster.add("graphic", "--resources=GPU=1", env=no_engine)
    cluster.wait()
    result = project.build("--scheduler", cluster.address, status=3)
    for id_ in builds:
        assert f"{id_} goes to another worker. On graphic: Cannot reach the Docker" in result.err
        assert result.cells[id_]["reason"].startswith("On plain: Cannot reach the Docker engine")
    assert "Traceback" not in cluster.logs()
    assert not any(project.store.glob("leases/*"))


def test_a_lost_scheduler_and_a_wrong_address_are_explained(project, cluster):
    locked_without_network(project)
    cluster.wait()
    impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
    with project.start("build", "--scheduler", cluster.address, env=impatient) as process:
        assert "has 0 worker(s)" in process.stderr.readline()
        cluster.scheduler.kill()
        out, err = process.communicate()
    assert (process.returncode, "Traceback" in err) == (3, False), err
    assert "Cannot reach the scheduler" in out
    assert "tcp://HOST:PORT" in project.run("build", "--scheduler", "somewhere", status=2).err
    assert (
        "Cannot connect"
        in project.run("build", "--scheduler", "tcp://127.0.0.1:port", status=2).err
    )


def test_with_no_worker_all_cells_wait_together(project, cluster, monkeypatch):
    project.write(python=["3.10", "3.11", "3.12", "3.13"])
    locked_without_network(project)
    cluster.wait()
    monkeypatch.setenv("TVM_MATRIX_CACHE", str(project.cache))
    monkeypatch.setattr("orchestrator.run.cluster.PATIENCE_SECONDS", 1)
    waits = []
    monkeypatch.setattr("distributed.wait", lambda *_: waits.append(time.sleep(1.1)))
    built = tvm_matrix.build(project.matrix, scheduler=cluster.address, quiet=True)
    assert {cell.reason.splitlines()[0] for cell in built.cells} == {"No worker is left to run it."}
    assert len(waits) <= 1
