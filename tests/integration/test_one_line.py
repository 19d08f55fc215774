"""`build --tvm`, on the real engine."""

import pytest
import yaml
from support.project import commit_all, git, make_repository

from orchestrator.matrix.schema import UPSTREAM

pytestmark = pytest.mark.engine

CELL = "main-llvm-py3.12"
LINE = ("--tvm", "main", "--python", "3.12")


def with_upstream_at(project, address):
    """Has git take upstream's URL for another."""
    project.env |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{address}.insteadOf",
        "GIT_CONFIG_VALUE_0": UPSTREAM,
    }


@pytest.fixture
def empty(project, tmp_path):
    """An empty working directory. The fixture, as a repository, stands in for upstream."""
    make_repository(project.tree, submodules=())
    with_upstream_at(project, project.tree.as_uri())
    project.folder = tmp_path / "empty"
    project.folder.mkdir()
    return project


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_one_line_builds_and_save_repeats_it(empty):
    built = empty.build(*LINE).cells[CELL]
    assert (built["state"], built["commit"]) == ("built", git(empty.tree, "rev-parse", "HEAD"))
    assert names_in(empty.folder) == ["artifacts"]
    assert empty.run("list", "--json").states == {CELL: "passed"}
    assert empty.plan(*LINE).states == {CELL: "done"}

    again = empty.build(*LINE, "--save")
    assert (again.states, ": started" in again.err) == ({CELL: "cached"}, False)
    assert names_in(empty.folder) == ["artifacts", "matrix.lock", "matrix.yaml"]
    repeated = empty.build("--locked").cells[CELL]
    assert (repeated["state"], repeated["build"]) == ("cached", built["build"])


@pytest.mark.slow
def test_a_branch_is_followed_and_out_of_reach_it_stays_where_it_was(empty):
    first = empty.build(*LINE, "--optimize", "quick").cells[CELL]
    assert first["optimize"] == "quick"
    head = commit_all(empty.tree)
    (note,) = empty.plan(*LINE, "--optimize", "quick").cells[CELL]["notes"]
    assert first["commit"][:10] in note
    assert empty.build(*LINE, "--optimize", "quick").cells[CELL]["commit"] == head
    with_upstream_at(empty, (empty.tree / "gone").as_uri())
    result = empty.build(*LINE, "--optimize", "quick")
    assert result.states == {CELL: "cached"}
    assert f"main stays at {head[:10]}" in result.err


@pytest.mark.slow
def test_a_matrix_saved_inside_the_tree_repeats_its_build(project):
    project.folder = project.tree
    line = ("--tvm", ".", "--python", "3.12", "--store", "../store", "--save", "-f", "ci/m.yaml")
    (project.tree / "ci").mkdir()
    (built,) = project.build(*line).cells.values()
    saved = yaml.safe_load((project.tree / "ci/m.yaml").read_text())
    assert (saved["tvm"], saved["store"]) == ({"tvm": {"path": ".."}}, "../../store")
    times = [path.stat().st_mtime_ns for path in sorted(project.tree.glob("ci/*"))]
    for arguments in line, ("-f", "ci/m.yaml", "--locked"):
        (cell,) = project.build(*arguments).cells.values()
        assert (cell["state"], cell["build"]) == ("cached", built["build"])
    assert [path.stat().st_mtime_ns for path in sorted(project.tree.glob("ci/*"))] == times


def test_a_mistyped_ref_is_not_saved(empty):
    result = empty.build("--tvm", "mian", "--save", status=2)
    assert "Did you mean 'main'?" in result.out
    assert names_in(empty.folder) == []
