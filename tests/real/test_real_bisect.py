"""`bisect` on a git history that is made of the real trees, with tvm-ffi as a submodule."""

import json
import shutil
import tarfile

import pytest
from support.project import git, venv_with
from support.real import HOST, real_project

from orchestrator.base.files import Cache
from orchestrator.lock.trees import Trees
from orchestrator.matrix.schema import Source

pytestmark = [pytest.mark.real, pytest.mark.engine]

FFI = "3rdparty/tvm-ffi"
CODEGEN = "src/target/source/codegen_c.cc"
# This looks for a fix, so it passes where TVM is wrong: the remainder can be as low as 63.
WRONG_BOUND = """\
import sys, tvm
from tvm.arith import Analyzer, ConstIntBound

x, analyzer = tvm.tirx.Var("x", "int64"), Analyzer()
analyzer.update(x, ConstIntBound(0, 8))
lowest = analyzer.const_int_bound((x * 192 + 127) % 128).min_value
print("lowest:", lowest)
sys.exit(lowest <= 63)
"""


def unpack(release, folder):
    trees = Trees(Cache(), folder)
    locked = trees.lock(Source(pypi=f"tilelang=={release}", subdir="3rdparty/tvm"))
    with tarfile.open(trees.supply(locked)) as archive:
        archive.extractall(folder / release, filter="tar")
    return folder / release


def commit(project, subject, files):
    """Commit the tree in the folder `files`, and tag it with the first word of the subject."""
    ffi = project.folder / "tvm-ffi"
    if (files / FFI).exists():
        git(ffi, f"--work-tree={files / FFI}", "add", "--all", "--force")
        git(ffi, "commit", "--allow-empty", f"--message={subject}")
        shutil.rmtree(files / FFI)
        (files / ".gitmodules").write_text(f'[submodule "ffi"]\npath = {FFI}\nurl = ../tvm-ffi\n')
    git(project.tree, f"--work-tree={files}", "add", "--all", "--force")
    link = f"160000,{git(ffi, 'rev-parse', 'HEAD')},{FFI}"
    git(project.tree, "update-index", "--add", "--cacheinfo", link)
    git(project.tree, "commit", f"--message={subject}")
    git(project.tree, "tag", subject.split()[0].lower())


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project, unpacked = real_project(tmp_path_factory.mktemp("real")), tmp_path_factory.mktemp("x")
    shutil.rmtree(project.tree)
    git(project.folder, "init", "tvm")
    git(project.folder, "init", "tvm-ffi")
    for release in "0.1.7", "0.1.14":  # 0.1.10 includes a header that it lacks
        commit(project, f"fork-{release}", files := unpack(release, unpacked))
    last = unpack("0.1.16", unpacked)
    shutil.copy(last / "src/arith/analyzer.cc", files / "src/arith")
    commit(project, "Take the later analyzer", files)
    (files / CODEGEN).write_text("#error half done\n")
    commit(project, "Break the build", files)
    shutil.copy(last / CODEGEN, files / CODEGEN)
    commit(project, "Mend the build", files)
    commit(project, "fork-0.1.16", last)
    (last / "NEWS.txt").write_text("No code differs.\n")
    commit(project, "Add news", last)
    return project


def bisect(project, *arguments):
    """Progress goes to the terminal, with the time of each step."""
    ends = ("--tvm", "tvm", "--bad", "main", "--python", HOST)
    with project.start("bisect", "--json", *ends, *arguments, stderr=None) as process:
        return json.loads(process.communicate()[0])


def test_a_change_in_cpp_is_found_past_a_commit_that_does_not_build(project, tmp_path):
    (project.folder / "script.py").write_text(WRONG_BOUND)
    found = bisect(project, "script.py", "--good", "fork-0.1.14")
    assert found["first_bad"] == git(project.tree, "rev-parse", "fork-0.1.16")
    assert [(step["subject"], step["result"]) for step in found["steps"]] == [
        ("fork-0.1.14", "good"),
        ("Add news", "bad"),
        ("Break the build", "skipped"),
        ("Mend the build", "good"),
        ("fork-0.1.16", "bad"),
    ]
    assert found["steps"][-1]["output"].startswith("lowest: 63\n")
    assert venv_with(tmp_path, found["install"])(WRONG_BOUND) == "lowest: 127"


def test_a_name_is_followed_across_eras(project):
    found = bisect(project, "--needs", "tvm.tir", "--good", "fork-0.1.7")
    removal = ("--diff-filter=D", "--no-renames", "--", "python/tvm/tir/__init__.py")
    assert found["first_bad"] == git(project.tree, "log", "--format=%H", *removal)
