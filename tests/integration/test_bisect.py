"""`bisect`, on histories of the fixture."""

import signal
import sys

import pytest
from support.eras import lay_out
from support.project import commit_all, git, make_repository, venv_with

pytestmark = pytest.mark.engine

RUNNING = f"3.{sys.version_info.minor}"
SCRIPT = """\
# /// script
# dependencies = ["six"]
# ///
import os, socket, sys
import six, tvm, tvm_ffi
assert os.getuid() and [name for _, name in socket.if_nameindex()] == ["lo"]
print("answer:", getattr(tvm_ffi, "answer", 42))
sys.exit(3 if hasattr(tvm_ffi, "answer") else getattr(tvm, "status", 0))
"""


def commit(tree, subject, **appended):
    for path, text in appended.items():
        with (tree / path).open("a") as file:
            file.write(f"{text}\n")
    git(tree, "add", "--all")
    git(tree, "commit", "--allow-empty", f"--message={subject}")
    return git(tree, "rev-parse", "HEAD")


def results(found):
    return [(step["subject"], step["result"]) for step in found["steps"]]


def state_of(tree):
    return {path: path.lstat().st_mtime_ns for path in tree.rglob("*")}


def test_a_name_that_went_away_is_found_and_the_checkout_is_left_alone(project):
    good = make_repository(project.tree)
    project.edit("python/tvm/__init__.py", "IRModule = dict", "")
    bad = commit(project.tree, "Remove IRModule")
    project.edit("python/tvm/__init__.py", "te = ", "IRModule = te = ")  # and not committed
    project.folder, before = project.tree, state_of(project.tree)
    ends = ("--good", "HEAD~", "--bad", "HEAD")
    out = project.run("bisect", "--needs", "IRModule", "--tvm", ".", *ends, "--python", "3.12").out
    assert f"Good: {good[:10]} change\n    tvm.IRModule is there.\n" in out
    assert f"Bad: {bad[:10]} Remove IRModule\n    There is no tvm.IRModule.\n" in out
    assert f"The first bad commit is {bad}\n    Remove IRModule\n" in out
    assert out.splitlines()[-1].startswith("pip install ")
    assert good[:8] in out.splitlines()[-1]
    assert state_of(project.tree) == before


@pytest.mark.slow
def test_a_search_through_a_merge_a_submodule_a_broken_commit_and_an_interruption(project):
    tree, ffi = project.tree, project.tree / "3rdparty/tvm-ffi"
    (project.folder / "script.py").write_text(SCRIPT)
    make_repository(tree)
    project.edit("python/tvm/__init__.py", "def compile(", "def lost(")  # fails built-in checks
    good = commit(tree, "Start")
    git(tree, "switch", "--create", "side")
    last_good = commit(tree, "Prepare", **{"README.md": "Soon."})
    commit(ffi, "Answer", **{"python/tvm_ffi/__init__.py": "answer = 41"})
    first_bad = commit(tree, "Update tvm-ffi")
    commit(tree, "Break the build", **{"src/ir/a_first.cc": "#error half done"})
    git(tree, "revert", "--no-edit", "HEAD")
    git(tree, "switch", "main")
    git(tree, "submodule", "update")
    commit(tree, "Unrelated", LICENSE="")
    git(tree, "merge", "--message=Merge", "side")

    command = ("bisect", "script.py", "--tvm", "tvm", "--good", good, "--bad", "main", "--json")
    command += ("--store", "artifacts")
    with project.start(*command) as first:
        next(line for line in first.stderr if line.startswith("Step 4:"))
        first.send_signal(signal.SIGINT)
        assert "Interrupted" in first.stderr.read()
    assert first.returncode == 130

    result = project.run(*command)
    found = result.json
    assert result.err.count("as an earlier run found") == 3
    assert "min left" in result.err
    assert (found["first_bad"], found["subject"]) == (first_bad, "Update tvm-ffi")
    assert results(found)[:3] == [
        ("Start", "good"),
        ("Merge", "bad"),
        ("Break the build", "skipped"),
    ]
    outputs = {step["commit"]: step["output"] for step in found["steps"]}
    assert "half done" in found["steps"][2]["output"]
    assert (found["last_good"], outputs[last_good]) == (last_good, "answer: 42")
    assert outputs[first_bad] == "answer: 41\n(exit status 3)"
    assert {path.name for path in project.store.glob("[!.]*")} == {"builds", "leases"}
    run = venv_with(project.folder / "venv", found["install"])
    assert last_good[:8] in run("import importlib.metadata as m; print(m.version('apache-tvm'))")


@pytest.mark.slow
def test_ends_are_checked_and_a_skip_beside_the_fault_leaves_two_suspects(project):
    tree, init = project.tree, "python/tvm/__init__.py"
    (project.folder / "script.py").write_text("import sys, tvm; print('ran'); sys.exit(tvm.status)")
    make_repository(tree)
    good, unsure, bad = (commit(tree, f"Say {n}", **{init: f"status = {n}"}) for n in (0, 125, 1))
    command = ("bisect", "script.py", "--tvm", "tvm", "--json")
    said = project.run(*command, "--good", unsure, "--bad", bad, status=2).err
    assert f"--good is skipped: {unsure[:10]} Say 125\n    ran\n" in said
    found = project.run(*command, "--good", good, "--bad", bad, status=1).json
    assert (found["first_bad"], found["suspects"]) == (None, [unsure, bad])
    assert (found["last_good"], found["python"]) == (good, RUNNING)


@pytest.mark.slow
def test_it_crosses_eras_from_a_release_that_is_on_a_branch_of_its_own(project):
    tree, laid = project.tree, project.folder / "laid"
    commit_all(tree)
    for era in "0.16", "0.20":
        lay_out(laid, era)
        git(tree, f"--work-tree={laid}", "add", "--all")
        git(tree, "commit", f"--message=Era {era}")
    release = git(tree, "commit-tree", "-p", "HEAD~", "-m", "Release", "HEAD~^{tree}")
    git(tree, "tag", "v0.19.0", release)
    ends = ("--good", "v0.19.0", "--bad", "main", "--python", "3.12")
    found = project.run("bisect", "--needs", "tvm.relay", "--tvm", "tvm", *ends, "--json").json
    assert results(found) == [("Release", "good"), ("Era 0.20", "bad"), ("Era 0.16", "good")]
    assert found["first_bad"] == git(tree, "rev-parse", "main")
