"""Files of format 1, as a real build of the fixture wrote them. The store lacks only its blobs."""

import json
import shutil

import pytest
from support.project import ROOT

from orchestrator.base.files import Cache
from orchestrator.base.model import NewerFormatError, dump
from orchestrator.base.progress import Progress
from orchestrator.lock import file as lockfile
from orchestrator.lock.locker import Locker
from orchestrator.lock.trees import Trees
from orchestrator.matrix.read import read
from orchestrator.plan.planner import Planner
from orchestrator.store.model import StepOutput
from orchestrator.store.store import CATALOGUE, open_store, output_key, record_key

DATA = ROOT / "tests/data/format-1"


def holds(new, old):
    """Whether all of `old` is in `new`, which may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def opens_whole(model, path):
    return holds(json.loads(dump(model)), json.loads(path.read_bytes()))


def test_the_matrix_and_its_lock_open_whole():
    matrix = read(DATA / "matrix.yaml")
    ids = ["tiny-llvm-py3.11", "tiny-llvm-py3.12", "tiny-opencl-py3.11"]
    assert [cell.id for cell in matrix.cells] == ids
    lock = lockfile.read(matrix.lock_path)
    assert opens_whole(lock, matrix.lock_path)
    assert lock.source("tiny", matrix.sources["tiny"]).era == "0.24"


def test_a_lock_from_before_the_allocator_serves_a_command_that_may_not_change_it(tmp_path):
    matrix, said = read(shutil.copy(ROOT / "matrix.yaml", tmp_path / "matrix.yaml")), []
    lock = lockfile.read(ROOT / "matrix.lock")
    (key,) = (key for key in lock.environments if "/allocator/" in key)
    del lock.environments[key]
    lockfile.write(matrix.lock_path, lock)
    cells = matrix.select(["fork-0.25-llvm-*"])
    locker = Locker(matrix, Trees.of(matrix, Cache(tmp_path)), None, Progress(said.append))
    assert locker.ensure(cells, frozen=True) == {}
    assert said == ["The lock lacks the allocator packages, so compiles will be slower."]
    assert lockfile.read(matrix.lock_path) == lock
    assert "allocator" not in Planner(matrix, lock).plan(cells[0]).build.environments


def test_the_store_opens_whole():
    folder = DATA / "artifacts"
    store = open_store(str(folder))
    assert opens_whole(store.catalogue(), folder / CATALOGUE)
    assert store.derive_catalogue() == store.catalogue()
    (entry,) = store.catalogue().entries.values()
    record = store.record(entry.build)
    assert opens_whole(record, folder / record_key(entry.build))
    assert [store.read(StepOutput, output_key(made.key)) for made in record.outputs] == list(
        record.outputs
    )


def test_a_newer_lock_is_refused_and_left_alone(tmp_path):
    path = shutil.copy(DATA / "matrix.lock", tmp_path / "matrix.lock")
    path.write_text(path.read_text().replace('"format": 1', '"format": 2, "more": []'))
    with pytest.raises(NewerFormatError, match="Upgrade"):
        lockfile.read(path)
