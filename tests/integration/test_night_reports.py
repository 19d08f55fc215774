"""The first and the last job of a night in CI, with made-up results in place of the builds."""

import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from support.entries import add_build
from support.planning import made_up_lock
from support.project import commit_all, make_repository

from orchestrator.base.errors import HostError, TransientError
from orchestrator.base.files import Cache
from orchestrator.base.progress import Progress
from orchestrator.execute.client import Engine
from orchestrator.lock import file as lockfile
from orchestrator.lock.trees import Trees
from orchestrator.matrix.read import read
from orchestrator.matrix.schema import Source
from orchestrator.plan.planner import Planner
from orchestrator.run.outcomes import outcome_of
from orchestrator.run.worker import Worker
from orchestrator.site import derived
from orchestrator.smoke.model import Check, Gap
from orchestrator.store.store import open_store, record_key
from orchestrator.tasks.nightly import nights
from orchestrator.tasks.nightly.summary import summary

CELL = "branch-llvm-py3.12"


class Branch:
    def __init__(self, project):
        self.project = project
        self.commit = make_repository(project.tree)
        self.store = open_store(str(project.store))
        self.write()
        cache = Cache(project.cache)
        self.worker = Worker(Engine(), cache, Progress(), self.store, Trees(cache, cache.root))

    def write(self, **keys):
        self.project.write(tvm={"branch": {"git": "tvm", "ref": "main"}}, **keys)
        self.matrix = read(self.project.matrix)
        self.lock()

    def lock(self):
        lock = made_up_lock(self.matrix, self.project.cache)
        lockfile.write(self.project.lock, lock)
        self.planned = Planner(self.matrix, lock).plan(self.matrix.cells[0])

    def push(self):
        self.project.edit("src/runtime/add.cc", "extern", "\nextern")
        self.commit = commit_all(self.project.tree)
        self.lock()
        return self.commit[:10]

    def built(self, error=None, gaps=()):
        smoke = gaps and [Check(name="modules", result="passed", gaps=gaps)]
        optimize = self.planned.slot.optimize
        entry = add_build(
            self.store, "branch", commit=self.commit, error=error, smoke=smoke, optimize=optimize
        )
        derived.publish(self.store, entry.model_copy(update={"build": self.planned.build.key}))

    def report(self, outcomes=None):
        outcomes = outcomes or nights.outcomes_in(self.store, [self.planned])
        (self.verdict,) = verdicts = nights.judge(self.worker, [self.planned], outcomes, False)
        text = summary(self.store, verdicts)
        nights.record(self.store, verdicts, text)
        return text


@pytest.fixture
def branch(project):
    return Branch(project)


def test_only_branches_move_and_a_missing_result_is_no_pass(project, branch):
    first = branch.commit
    project.write(
        tvm={"branch": {"git": "tvm", "ref": "main"}, "pin": {"git": "tvm", "ref": first}}
    )
    second = commit_all(project.tree)
    moved = project.run("nightly", "--heads-only", "--json").json
    assert moved["commits"] == {"branch": second, "pin": first}
    trees = Trees.of(branch.matrix, branch.worker.cache)
    assert not nights.moved(branch.matrix, branch.matrix.cells, trees)
    report = project.run("nightly", "--report-only", status=3).out
    assert "The store has no result for it." in report.partition("## Could not be run")[2]


def test_the_summary_follows_a_cell_from_night_to_night(branch):
    good = branch.commit[:10]
    branch.built()
    assert f"## Advanced\n\n`{CELL}` at `{good}`." in branch.report()
    assert "Nothing broke" in branch.report()

    for title in "Broke", "Still broken":
        broken = branch.push()
        branch.built(error="it crashed")
        assert f"## {title}\n\n`{CELL}` at `{good}..{broken}`." in branch.report()
        assert nights.exit_status([branch.verdict]) == 1

    assert "## Could not be run" in branch.report([outcome_of(CELL, HostError("No disk."))])
    mended = branch.push()
    branch.built()
    assert f"## Recovered\n\n`{CELL}` at `{broken}..{mended}`." in branch.report()
    assert nights.exit_status([branch.verdict]) == 0


def test_a_cell_that_passed_without_its_speed_ups_has_not_broken(branch):
    branch.built(error="it crashed")
    plain = add_build(branch.store, "branch", commit=branch.commit, version="0.30")
    derived.publish(branch.store, plain.model_copy(update={"instead_of": branch.planned.build.key}))
    assert re.findall("## (.*)", branch.report()) == ["Advanced"]


@pytest.mark.parametrize("fault", [HostError("Out of memory."), TransientError("No route.")])
def test_the_machines_trouble_is_never_called_broke(branch, fault):
    for _ in "with no night before", "after a good night":
        text = branch.report([outcome_of(CELL, fault)])
        assert re.findall("## (.*)", text) == ["Could not be run"]
        assert nights.exit_status([branch.verdict]) == 3
        branch.built()
        assert re.findall("## (.*)", branch.report()) == ["Advanced"]
        branch.push()


def test_a_night_with_no_engine_leaves_a_summary_that_says_so(project, branch):
    branch.built(error="it crashed")
    no_engine = {"DOCKER_HOST": f"unix://{project.folder}/none.sock"}
    result = project.run("nightly", "--json", env=no_engine, status=3)
    assert result.cells[CELL]["change"] == "not-run"
    told = (project.store / "nightly/latest.md").read_text()
    assert re.findall("## (.*)", told) == ["Could not be run"]
    assert "Docker" in told


def test_damage_to_the_store_is_not_blamed_on_todays_dependencies(project, branch):
    branch.built()
    branch.store.storage.delete(record_key(branch.planned.build.key))
    told = project.run("nightly", "--report-only", status=3).out
    assert re.findall("## (.*)", told) == ["Could not be run", "Advanced"]
    assert "check --repair" in told


def test_a_night_of_trials_has_a_standing_and_a_summary_of_its_own(project, branch):
    branch.built()
    of_release = branch.report()
    branch.write(optimize="quick")
    branch.built(error="it crashed")
    of_trial = branch.report()
    assert f"## Broke\n\n`{CELL}` (quick) at" in of_trial
    assert "last good build" not in of_trial
    assert (project.store / "nightly/latest.md").read_text() == of_release
    assert (project.store / "nightly/latest-trial.md").read_text() == of_trial
    branch.write()
    assert "Nothing broke, and nothing changed." in branch.report()


def test_known_gaps_are_told_when_they_change(branch):
    def changes(**result):
        branch.push()
        branch.built(**result)
        told = branch.report().partition("## Known gaps changed")[2]
        assert "<img" not in MarkdownIt().render(told)
        return re.findall(r"(?m)^    (.*)", told)

    first, second = Gap(name="tvm.a", why="<img src=x> `"), Gap(name="tvm.b", why="no such name")
    assert changes(gaps=[first]) == ["new: tvm.a: <img src=x> `"]
    assert changes(gaps=[first]) == []
    assert changes(error="it crashed") == []
    assert changes(gaps=[second]) == ["new: tvm.b: no such name", "closed: tvm.a"]
    many = changes(gaps=[second, *(Gap(name=f"tvm.c{n}", why="") for n in range(30))])
    assert (len(many), many[-1]) == (20, "and 11 more, which --json lists")


def test_an_error_stays_text_and_a_range_on_github_is_a_link(branch):
    good = branch.commit
    branch.built()
    branch.push()
    branch.built(error="```\n# title\r<img src=x>\n\n[a](b) https://me:hunter2@example.org/x")
    branch.report()
    build = branch.planned.build
    source = build.source.model_copy(update={"spec": Source(git="https://github.com/a/tvm.git")})
    planned = replace(
        branch.planned, build=replace(build, compile=replace(build.compile, source=source))
    )
    text = summary(branch.store, [replace(branch.verdict, planned=planned)])
    html = MarkdownIt().render(text)
    assert "&lt;img src=x&gt;" in html.partition("<pre>")[2]
    assert (html.count("<h1>"), html.count("<a "), html.count("<pre>")) == (1, 2, 1)
    assert f'href="https://github.com/a/tvm/compare/{good}...{branch.commit}"' in html
    assert "hunter2" not in text
