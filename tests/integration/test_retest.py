import pytest
from support.entries import publish
from support.nightlies import HOST

from orchestrator.execute.client import Engine
from orchestrator.site import derived
from orchestrator.smoke.model import Check
from orchestrator.store.model import now
from orchestrator.store.store import open_store
from orchestrator.tasks.retest import waiting

CELL = f"tiny-llvm-py{HOST}"
NO_GPU = [Check(name="kernel-cuda", result="not-run", detail="the engine has no GPU")]


def test_only_builds_on_offer_with_a_check_that_a_device_could_run_are_waiting(project):
    store = open_store(str(project.store))
    old, new = (publish(store, backend="cuda", version=v, smoke=NO_GPU) for v in ("0.1", "0.2"))
    publish(store, backend="cuda", version="0.3", smoke=NO_GPU, error="it crashed")
    publish(store, backend="llvm", smoke=[Check(name="commands", result="not-run")])
    assert waiting(store, [], older_too=False) == [new]
    assert waiting(store, ["stable"], older_too=True) == [old, new]
    assert waiting(store, ["*-llvm-*"], older_too=True) == []


@pytest.mark.engine
def test_a_machine_with_no_gpu_says_so_and_adds_nothing(project):
    store = open_store(str(project.store))
    model = Check(name="onnx-model", result="not-run")
    entry = publish(store, backend="cuda", smoke=[*NO_GPU, model])
    result = project.run("retest", "--json", status=None)
    if not Engine().may_have_gpu:
        assert result.status == 3
        assert "cannot give a container a GPU" in result.cells[entry.id]["reason"]
    assert list(store.results()) == [entry]


@pytest.mark.engine
@pytest.mark.slow
def test_another_machine_adds_its_result_and_the_current_build_stays(project, tmp_path):
    """There is no GPU to use, so a real build's result is replaced by one with a check left out."""
    project.write(python=HOST)
    project.build()
    store = open_store(str(project.store))
    (built,) = store.results()
    run = built.runs["cpu"]
    left_out = Check(name="kernel-llvm", result="not-run", detail="no such device")
    smoke = tuple(left_out if check.name == left_out.name else check for check in run.smoke)
    run = run.model_copy(update={"time": now(), "smoke": smoke})
    derived.publish(store, built.model_copy(update={"runs": {"cpu": run}}))
    newer = publish(store, "tiny", python=HOST, version="0.26")
    assert "no such device" in (project.store / "catalogue.json").read_text()

    project.matrix.unlink()
    project.tree.rename(tmp_path / "out-of-reach")
    result = project.run("retest", "--all", "--json", "--store", project.store)
    assert (result.states, result.ran("smoke"), result.ran("compile")) == ({CELL: "passed"}, 1, 0)
    catalogue = store.catalogue()
    results = {check.name: check.result for check in catalogue.entries[built.key].smoke}
    assert results[left_out.name] == "passed"
    assert list(catalogue.current().values()) == [newer]
    assert len(list(store.results(built.build))) == 3
    assert "No build is waiting" in project.run("retest", "--all", "--store", project.store).out
