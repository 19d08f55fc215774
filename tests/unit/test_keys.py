"""An input changes the keys of exactly the steps that it affects, and `plan` names it."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.planning import made_up_lock
from support.project import Project, commit_all, make_repository
from support.records import recorded

from orchestrator.base import templates
from orchestrator.base.files import RECIPES, TEMPLATES
from orchestrator.base.model import digest
from orchestrator.lock import file as lockfile
from orchestrator.matrix.read import read
from orchestrator.plan import scripts
from orchestrator.plan.planner import Planner
from orchestrator.run.status import Statuses
from orchestrator.store.model import Entry, Run, now

ALL = {"compile", "package", "bindings", "smoke"}
TVM = {"compile", "package", "smoke"}
PACKAGE, BINDINGS, SMOKE = {"package", "smoke"}, {"bindings", "smoke"}, {"smoke"}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=25)


@dataclass(frozen=True)
class Change:
    kind: str
    what: Any
    steps: set
    reason: str


CHANGES = [
    Change("tree", "src/ir/a_first.cc", TVM, "source "),
    Change("tree", "3rdparty/tvm-ffi/src/version.cc", ALL, "source "),
    Change("patch", "src/ir/a_first.cc", TVM, "patches"),
    Change("patch", "3rdparty/tvm-ffi/src/version.cc", ALL, "patches"),
    Change("override", {"cmake": {"USE_SORT": "OFF"}}, TVM, "config.cmake (USE_SORT)"),
    Change("override", {"batching": False}, TVM, "settings (batching prelude speed_ups)"),
    Change("override", {"distribution": "other"}, PACKAGE, "settings (distribution)"),
    Change("override", {"llvm": "18"}, TVM, "the llvm packages (llvmdev)"),
    Change("override", {"packages": "openblas"}, TVM, "the sdk stage"),
    Change("override", {"base": "ubuntu:24.04"}, ALL, "the base image"),
    Change("check", "mine.py", SMOKE, "smoke scripts"),
    Change("conda", "bash", ALL, "the shell packages (bash)"),
    Change("conda", "clangxx", ALL, "the compiler packages (clangxx)"),
    Change("conda", "llvmdev", TVM, "the llvm packages (llvmdev)"),
    Change("conda", "cython", BINDINGS, "the bindings packages (cython)"),
    Change("conda", "pocl-cpu", SMOKE, "the opencl-runtime packages (pocl-cpu)"),
    Change("pip", "numpy", SMOKE, "the python packages (numpy)"),
    Change("templates", "config.cmake.j2", TVM, "config.cmake"),
    Change("templates", "METADATA.j2", PACKAGE, "settings (metadata)"),
    Change("templates", "stages/image.j2", ALL, "the base stage"),
    Change("templates", "stages/pip.j2", SMOKE, "the requirements stage"),
    Change("templates", "stages/runtime.j2", SMOKE, "the runtime stage"),
    Change("scripts", "image/pip_layer.py", SMOKE, "pip_layer.py"),
    Change("scripts", "build/step.py", ALL, "scripts/step.py"),
    Change("scripts", "build/toolchain.py", ALL, "scripts/toolchain.py"),
    Change("scripts", "build/batches.py", TVM, "scripts/batches.py"),
    Change("scripts", "build/package.py", PACKAGE, "scripts/package.py"),
    Change("scripts", "build/wheels.py", PACKAGE | BINDINGS, "scripts/wheels.py"),
    Change("scripts", "build/bindings.py", BINDINGS, "scripts/bindings.py"),
    Change("scripts", "smoke/checks.py", SMOKE, "smoke/checks.py"),
]
NOT_INPUTS = [
    Change("tree", "3rdparty/cutlass/unused.h", set(), ""),
    Change("tree", "python/tvm/__pycache__/base.pyc", set(), ""),
    Change("times", "src/ir/a_first.cc", set(), ""),
    Change("folder", "elsewhere", set(), ""),
    Change("matrix", {"store": "s3://bucket/prefix"}, set(), ""),
    Change("matrix", {"store_url": "https://example.org"}, set(), ""),
    Change("matrix", {"python": ["3.10", "cp312"]}, set(), ""),
    Change("matrix", {"backend": ["cuda", "OpenCL"]}, set(), ""),
    Change("name", "renamed", set(), ""),
    Change("override", {"cmake": {"LAST": "2", "FIRST": "1"}}, set(), ""),
    Change("override", {"allow": "python-floor"}, set(), ""),
    Change("environment", {"TZ": "LINT-14", "CXXFLAGS": "-O1", "JOBS": "7"}, set(), ""),
    Change("environment", {"SOURCE_DATE_EPOCH": "1", "LANG": "tr_TR"}, set(), ""),
    Change("templates", "pages/wheels.html.j2", set(), ""),
    Change("templates", "Dockerfile.j2", set(), ""),
]


class World:
    """A project, with copies of the templates and scripts that a change can edit."""

    def __init__(self, root):
        self.project = Project(root)
        self.folders = {
            "tree": self.project.tree,
            "templates": shutil.copytree(TEMPLATES, root / "templates"),
            "scripts": shutil.copytree(RECIPES / "scripts", root / "scripts"),
        }
        self.root = root

    def plan(self, changes=(), salt="x"):
        """The one cell that is watched."""
        name, folder, overrides = "tiny", "tvm", [{"cmake": {"FIRST": "1", "LAST": "2"}}]
        keys = {"backend": "opencl"}
        with self._edited(changes, salt), pytest.MonkeyPatch.context() as patch:
            patch.setattr(templates, "TEMPLATES", self.folders["templates"])
            patch.setattr(scripts, "RECIPES", self.root)
            for change in changes:
                overrides += self._overrides(change, salt)
                if change.kind == "matrix":
                    keys |= change.what
                elif change.kind == "name":
                    name = change.what
                elif change.kind == "folder":
                    shutil.rmtree(folder := str(self.root / change.what), ignore_errors=True)
                    shutil.copytree(self.project.tree, folder)
                elif change.kind == "environment":
                    patch.setattr(os, "environ", os.environ | change.what)
            self.project.write(tvm={name: {"path": folder}}, overrides=overrides, **keys)
            matrix = read(self.project.matrix)
            lock = made_up_lock(matrix, self.project.cache)
            _change_packages(lock, changes, salt)
            planner = Planner(matrix, lock)
            planned = {cell.id: planner.plan(cell) for cell in matrix.cells}
            return planned[f"{name}-opencl-py3.12"]

    def _overrides(self, change, salt):
        if change.kind == "patch":
            path = self.project.folder / f"{digest(change.what)}.patch"
            path.write_text(f"--- a/{change.what}\n+++ b/{change.what}\n@@ -0,0 +1 @@\n+//{salt}\n")
            return [{"patches": path.name}]
        if change.kind == "check":
            (self.project.folder / change.what).write_text(f"# {salt}\n")
            return [{"smoke": change.what}]
        return [change.what] if change.kind == "override" else []

    @contextmanager
    def _edited(self, changes, salt):
        paths = {self.folders[c.kind] / c.what for c in changes if c.kind in self.folders}
        originals = {path: path.read_bytes() if path.exists() else b"" for path in paths}
        for path, content in originals.items():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content + f"# {salt}\n".encode())
        for path in (self.project.tree / c.what for c in changes if c.kind == "times"):
            os.utime(path, (len(salt), len(salt)))
            path.chmod(0o600)
        try:
            _forget_files()
            yield
        finally:
            _forget_files()
            for path, content in originals.items():
                path.write_bytes(content)


def _forget_files():
    for remembering in templates._environment, scripts.script, scripts.of_smoke:
        remembering.cache_clear()


def _change_packages(lock, changes, salt):
    def changed(kind, package):
        named = any((change.kind, change.what) == (kind, package.name) for change in changes)
        return package.model_copy(update={"sha256": digest(salt)}) if named else package

    lock.conda.update({file: changed("conda", package) for file, package in lock.conda.items()})
    for key, entry in lock.requirements.items():
        packages = tuple(changed("pip", package) for package in entry.packages)
        lock.requirements[key] = entry.model_copy(update={"packages": packages})


def keys_of(planned):
    steps = {name: step.key for name, step in planned.build.steps.items()}
    return steps | {"smoke": planned.build.key}


def differing(old, new):
    return {name for name, _ in keys_of(old).items() ^ keys_of(new).items()}


def listed(project, planned):
    store, record = recorded(project, planned.build)
    store.add_record(record)
    entry = Entry(
        id=planned.cell.id,
        source=planned.cell.tvm,
        build=planned.build.key,
        info=planned.build.info,
        listed=now(),
        runs={"cpu": Run(time=now(), device="cpu")},
    )
    store.list_entry(entry)
    return store


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("keys"))
    world.first = world.plan()
    world.store = listed(world.project, world.first)
    return world


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: f"{change.kind} {change.what}")
def test_an_input_changes_just_its_steps_and_is_given_as_the_reason(world, change):
    planned = world.plan([change])
    assert differing(world.first, planned) == change.steps
    state, reason = Statuses(world.store).of(planned)
    assert state == "todo"
    assert reason.startswith(f"changed: {change.reason}")
    alter_several = {"base": "ubuntu:24.04"}, {"packages": "openblas"}, "stages/image.j2"
    assert "," not in reason or change.what in alter_several


def test_nothing_else_changes_a_key(world):
    assert keys_of(world.plan(NOT_INPUTS)) == keys_of(world.first)
    assert Statuses(world.store).of(world.plan(NOT_INPUTS[:3])) == ("done", "")


@seeded
@given(
    st.lists(st.sampled_from(CHANGES), max_size=3, unique_by=id),
    st.lists(st.sampled_from(NOT_INPUTS), max_size=4, unique_by=id),
    st.text("abc 123", min_size=1),
)
def test_any_mix_of_changes_affects_the_steps_of_its_inputs(world, inputs, others, salt):
    affected = set().union(*(change.steps for change in inputs))
    assert differing(world.first, world.plan([*inputs, *others], salt)) == affected


def test_a_new_commit_of_the_same_tree_is_built_again_as_libinfo_names_it(project):
    def plan():
        matrix = read(project.matrix)
        return Planner(matrix, made_up_lock(matrix, project.cache)).plan(matrix.cells[0])

    before = make_repository(project.tree)
    project.write(tvm={"tiny": {"git": "tvm"}})
    first = plan()
    store = listed(project, first)
    after = commit_all(project.tree, date="2026-03-05T00:00:00Z")
    assert differing(first, second := plan()) == PACKAGE | {"compile"}
    assert Statuses(store).of(second)[1] == f"changed: source {before[:8]} -> {after[:8]}"


def test_a_change_that_is_not_locked_yet_is_named_too(project):
    def reason():
        return project.plan().cells["tiny-llvm-py3.12"]["reason"]

    matrix = read(project.matrix)
    lockfile.write(project.lock, lock := made_up_lock(matrix, project.cache))
    listed(project, Planner(matrix, lock).plan(matrix.cells[0]))
    project.write(overrides=[{"llvm": "18"}])
    assert reason() == "changed, and not locked yet: the llvm packages"
    project.edit("src/ir/a_first.cc", "100", "101")
    assert reason() == "changed, and not locked yet: the files of its source"
