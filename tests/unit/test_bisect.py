"""The parts of `bisect` that need no engine."""

import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import ROOT, commit_all, git

from orchestrator.base.errors import InputError
from orchestrator.base.files import Cache
from orchestrator.base.progress import Progress
from orchestrator.lock.sources.git import history
from orchestrator.lock.sources.git.repository import Repository
from orchestrator.matrix.arguments import Axes
from orchestrator.tasks.bisect.bisection import bisect
from orchestrator.tasks.bisect.question import Question
from orchestrator.tasks.bisect.search import Search


def searched(parents, first_bad, skipped=()):
    """Search to the end. Returns the suspects that are left, and the number of steps."""
    bad = set()
    for commit, its_parents in parents.items():
        if commit == first_bad or bad.intersection(its_parents):
            bad.add(commit)
    search, steps = Search(parents), 0
    while search.untried:
        commit, steps = search.choose(), steps + 1
        verdict = "bad" if commit in bad else "good"
        search.record(commit, "skipped" if commit in skipped else verdict)
    return search.suspects, steps


def line_of(length):
    return {number: [number - 1] for number in range(length)}


@st.composite
def histories(draw):
    """Commits with one parent or several, and a last one that merges them all."""
    parents = {}
    for number in range(draw(st.integers(1, 20))):
        parents[number] = draw(st.lists(st.integers(-1, number - 1), min_size=1, max_size=2))
    return {**parents, len(parents): list(parents)}


@settings(deadline=None, max_examples=60, database=None)
@given(histories(), st.data())
def test_the_first_bad_commit_is_found_or_is_among_the_skipped_suspects(parents, data):
    commits = st.sampled_from(list(parents))
    first_bad, skipped = data.draw(commits), data.draw(st.sets(commits, max_size=4))
    assert searched(parents, first_bad)[0] == [first_bad]
    suspects, _ = searched(parents, first_bad, skipped)
    assert first_bad in suspects
    assert set(suspects[:-1]) <= skipped


def test_the_forecast_holds_wherever_the_fault_is():
    forecast = Search(line_of(100)).steps_left
    assert {searched(line_of(100), first_bad)[1] for first_bad in range(100)} == {6, forecast}


def test_a_run_of_commits_that_do_not_build_costs_few_steps():
    suspects, steps = searched(line_of(1000), 700, skipped=range(400, 600))
    assert suspects == [700]
    assert steps <= 12


@pytest.fixture
def forked(tmp_path, monkeypatch):
    """A main line with a merge, and a release on a branch of its own. Commits are by subject."""
    monkeypatch.setenv("TVM_MATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "tvm").mkdir()
    commits = {"root": commit_all(folder)}
    for subject, parents in {
        "fork": ["root"],
        "release": ["fork"],
        "side": ["root"],
        "next": ["fork"],
        "merge": ["next", "side"],
        "alone": [],
    }.items():
        options = [word for parent in parents for word in ("-p", commits[parent])]
        commits[subject] = git(folder, "commit-tree", *options, "-m", subject, "HEAD^{tree}")
        git(folder, "tag", subject, commits[subject])
    return commits


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_span_has_merges_and_the_place_where_a_release_forked(
    forked, tmp_path, monkeypatch, is_remote
):
    address = str(tmp_path / "tvm")
    if is_remote:
        monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
        monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{(tmp_path / 'tvm').as_uri()}.insteadOf")
        monkeypatch.setenv("GIT_CONFIG_VALUE_0", address := "https://example.invalid/tvm")
    span = history.between(Repository(Cache(), address), forked["release"], forked["merge"])
    assert span.parents == {
        forked["side"]: [forked["root"]],
        forked["next"]: [forked["fork"]],
        forked["merge"]: [forked["next"], forked["side"]],
    }
    assert list(span.parents)[-1] == forked["merge"]
    assert span.bases == [forked["fork"]]
    assert sorted(span.subjects.values()) == ["change", "fork", "merge", "next", "release", "side"]


@pytest.mark.parametrize(
    ("tvm", "good", "bad", "said"),
    [
        ("tvm", "merge", "fork", "Give the older commit as --good"),
        ("tvm", "merge", "merge", "has no commit that --good merge lacks"),
        ("tvm", "alone", "merge", "no history in common"),
        ("tvm", "frok", "merge", "Did you mean 'fork'"),
        ("tvm", "fork", "--all", "--bad: '--all' is not a tag"),
        ("tvm", "fork", "merge", "No recipe recognises"),
        ("tvm@next", "fork", "merge", "Name the repository alone"),
        ("cache", "fork", "merge", "Cannot read the repository"),
    ],
)
def test_bad_ends_are_told_before_anything_is_built(forked, tmp_path, tvm, good, bad, said):
    (tmp_path / "cache").mkdir()
    with pytest.raises(InputError, match=said):
        bisect(Question.of(None, ["relay"]), tvm, good, bad, Axes(), None, Progress())


@pytest.mark.parametrize(
    ("script", "needs", "said"),
    [
        (None, [], "either a script or --needs"),
        ("test.sh", ["tvm.relay"], "either a script or --needs"),
        ("absent.py", [], "There is no file 'absent.py'"),
        (None, ["tvm.relay; rm"], "is not a dotted name"),
        ("test.sh", [], "is not a Python script"),
    ],
)
def test_a_bad_question_is_refused(tmp_path, monkeypatch, script, needs, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test.sh").write_text("#!/bin/sh\npython test.py || exit 1\n")
    with pytest.raises(InputError, match=said):
        Question.of(script, needs).refuse_bad_syntax("3.8")


def verdict_of(folder, question):
    """Run a question as the container does, with the `tvm` in `folder`."""
    shutil.copy(ROOT / "recipes/scripts/bisect/verdict.py", folder)
    (folder / "script.py").write_bytes(question.script.content)
    done = subprocess.run(
        [sys.executable, "-B", folder / "verdict.py", *question.arguments],
        env={**os.environ, "PYTHONPATH": str(ROOT / "recipes/scripts/smoke")},
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        ("print('fine')", 0, "fine"),
        ("os._exit(125)", 77, "status 125"),
        ("os._exit(77)", 77, "status 77"),
        ("os._exit(200)", 1, "status 200"),
        ("os.kill(os.getpid(), 9)", 1, "SIGKILL"),
    ],
)
def test_statuses(tmp_path, code, status, said):
    (tmp_path / "mine.py").write_text(f"import os\n{code}\n")
    found, output = verdict_of(tmp_path, Question.of(str(tmp_path / "mine.py"), []))
    assert (found, said in output) == (status, True)


@pytest.mark.parametrize(
    ("name", "status", "said"),
    [
        ("relay.ir_pass.Pass.run", 0, "tvm.relay.ir_pass.Pass.run is there"),
        ("tvm.relay.ir_pass.gone", 1, "There is no tvm.relay.ir_pass.gone."),
        ("tvm.relax.Function", 1, "There is no tvm.relax."),
        ("nnvm.compiler", 1, "There is no nnvm."),
        ("tvm.relay.frontend", 0, "is there"),
        ("tvm.relay.frontend.load", 77, "An import failed"),
    ],
)
def test_a_name_is_there_or_gone_or_cannot_be_looked_up(tmp_path, name, status, said):
    (tmp_path / "tvm/relay").mkdir(parents=True)
    for path, text in {
        "__init__.py": "",
        "relay/__init__.py": "",
        "relay/ir_pass.py": "class Pass: run = None",
        "relay/frontend.py": "import a_package_that_is_not_installed",
    }.items():
        (tmp_path / "tvm" / path).write_text(text)
    found, output = verdict_of(tmp_path, Question.of(None, [name]))
    assert (found, said in output) == (status, True)
