"""--tvm and its fellows, as far as they go without an engine; and the line that others print."""

import shlex
import sys
from dataclasses import replace

import pytest
from support.matching import Shop, linux

import tvm_matrix
from orchestrator.base.errors import InputError
from orchestrator.knowledge.system import host_platform
from orchestrator.matrix.arguments import Axes, source
from orchestrator.matrix.schema import UPSTREAM, Source

RUNNING = f"3.{sys.version_info.minor}"
HERE = linux(platform=host_platform(), python="3.11")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, which is empty."""
    monkeypatch.setenv("TVM_MATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", "")  # with no git, nothing can be fetched
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


@pytest.fixture
def shop(tmp_path, monkeypatch, capsys):
    return Shop(tmp_path, monkeypatch, capsys)


@pytest.mark.parametrize(
    ("text", "git", "ref", "name"),
    [
        ("v0.19.0", UPSTREAM, "v0.19.0", "v0.19.0"),
        ("pull/12/head", UPSTREAM, "pull/12/head", "pull-12-head"),
        (f"{UPSTREAM}@main", UPSTREAM, "main", "main"),
        ("https://a.org/me/tvm.git@fix/a", "https://a.org/me/tvm.git", "fix/a", "me-tvm-fix-a"),
        ("https://me:pw@a.org/tvm@v1", "https://me:pw@a.org/tvm", "v1", "a.org-tvm-v1"),
        ("https://me:pw@a.org/me/tvm", "https://me:pw@a.org/me/tvm", None, "me-tvm"),
        ("ssh://git@a.org:22/me/tvm@main", "ssh://git@a.org:22/me/tvm", "main", "me-tvm-main"),
        ("git@a.org:me/tvm.git@main", "git@a.org:me/tvm.git", "main", "me-tvm-main"),
        ("git@a.org:me/tvm.git", "git@a.org:me/tvm.git", None, "me-tvm"),
        ("file:///srv/me/tvm@main", "file:///srv/me/tvm", "main", "me-tvm-main"),
    ],
)
def test_a_repository_and_its_ref_are_told_apart(folder, text, git, ref, name):
    assert Axes([text]).sources(folder) == {name: Source(git=git, ref=ref)}


def test_a_folder_is_its_files_or_with_a_ref_its_repository(folder):
    (folder / "a@b").mkdir()
    assert source("a@b", folder) == Source(path="a@b")
    assert source("./a@b/@main@{1}", folder) == Source(git="a@b", ref="main@{1}")
    assert source("a@b", folder / "not" / "made") == Source(path="../../a@b")
    assert source(str(folder), folder) == Source(path=str(folder))


def test_sources_of_one_name_are_kept_apart_and_one_given_twice_counts_once(folder):
    for path in "a/tvm", "b/tvm":
        (folder / path).mkdir(parents=True)
    found = Axes(["a/tvm", "b/tvm", "./a/tvm/"]).sources(folder)
    assert [spec.path for spec in found.values()] == ["a/tvm", "b/tvm"]


def test_the_options_multiply_and_have_defaults(folder):
    assert [cell.id for cell in tvm_matrix.plan(tvm="main").cells] == [f"main-llvm-py{RUNNING}"]
    plan = tvm_matrix.plan(tvm=["main", "v0.19.0"], python=["cp310", "3.11"], backend="CUDA")
    assert {cell.id: cell.state for cell in plan.cells} == {
        f"{tvm}-cuda-py{python}": "todo"
        for tvm in ("main", "v0.19.0")
        for python in ("3.10", "3.11")
    }
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"tvm": "./tmv"}, "there is no folder ./tmv"),
        ({"tvm": "github.com/me/tvm@main"}, "GIT_URL@REF"),
        ({"tvm": ""}, "--tvm is empty"),
        ({"tvm": "two words"}, "not a tag, branch or commit"),
        ({"tvm": "https://a.org/tvm@"}, "not a tag, branch or commit"),
        ({"tvm": "main", "python": 3.10}, "Did you mean 3.10"),
        ({"tvm": "main", "backend": "cdua"}, "--backend: .* 'cuda'"),
        ({"tvm": "main", "optimize": "fast"}, "--optimize: it must be release or quick"),
        ({"python": "3.12"}, "--python goes with --tvm"),
        ({"save": True}, "--save goes with --tvm"),
        ({"tvm": "main", "matrix": "m.yaml"}, "cannot go with -f m.yaml"),
        ({"tvm": "main", "matrix": "m.lock", "save": True}, "a name for a lock"),
        ({"tvm": "main", "locked": True}, "--locked needs a matrix"),
        ({"tvm": "v0.7.0", "python": "3.12", "save": True}, "is skipped: .*Python 3.8"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(folder, given, said):
    with pytest.raises(InputError, match=said):
        tvm_matrix.build(**given)
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("name", ["matrix.yaml", "matrix.lock"])
def test_save_replaces_no_file(folder, name):
    (folder / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} exists already"):
        tvm_matrix.build(tvm="main", save=True)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {name: "mine"}


def test_a_matrix_that_is_there_is_not_read_and_the_user_is_told(project):
    project.matrix.write_text("not: [a matrix")
    result = project.run("render", "--tvm", "v0.19.0", "--backend", "cuda", "--python", "3.11")
    assert "matrix.yaml is not used" in result.err
    assert "USE_CUDA" in (project.folder / "rendered/v0.19.0-cuda-py3.11/config.cmake").read_text()


def test_no_password_is_written_to_the_cache(folder):
    tvm_matrix.plan(tvm="https://me:hunter2@a.org/tvm@main")
    (written,) = (folder.parent / "cache").glob("unsaved/*/*")
    assert "git: 'https://a.org/tvm'" in written.read_text()


def cells_of(command):
    """What `plan` makes of a line for `build`."""
    words = shlex.split(command)
    assert words[:2] == ["tvm-matrix", "build"]
    given = dict(zip((word.removeprefix("--") for word in words[2::2]), words[3::2], strict=True))
    return {cell.id: cell.state for cell in tvm_matrix.plan(**given).cells}


@pytest.mark.parametrize(
    ("arguments", "cell"),
    [
        (["--tvm", "0.19", "--backend", "cuda"], "v0.19.0-cuda-py3.11"),
        (["--needs", "tvm.context,tvm.te"], "v0.7.0-llvm-py3.8"),
        (["--target", "colab", "--tvm", "main"], "main-llvm-colab"),
    ],
)
def test_match_prints_a_line_that_plan_accepts(shop, arguments, cell):
    command = shop.match(*arguments, host=HERE, status=1)["proposal"]["command"]
    assert cells_of(command) == {cell: "todo"}
    assert f"\n  {command}\n" in shop.run("match", *arguments, host=HERE, status=1).out


@pytest.mark.parametrize(
    ("origin", "tvm"),
    [
        (f"{UPSTREAM} at v0.27.0", "v0.27.0"),
        (f"{UPSTREAM} at main", "1234567"),
        ("https://a.org/me/tvm at main", "https://a.org/me/tvm@1234567"),
        ("/home/me/tvm at main", None),
        ("https://a.org/me/big at main (3rdparty/tvm)", None),
    ],
)
def test_the_line_builds_the_source_that_was_asked_for_or_is_left_out(shop, origin, tvm):
    entry = shop.add("mine", version="0.27.0")
    info = entry.info.model_copy(update={"origin": origin, "commit": "1234567"})
    shop.list(entry.model_copy(update={"id": "own-llvm-py3.12", "source": "own", "info": info}))
    command = shop.match("--tvm", "own", host=HERE, status=1)["proposal"]["command"]
    assert command == (tvm and f"tvm-matrix build --tvm {tvm} --python 3.11 --backend llvm")


def test_no_line_is_printed_for_another_platform(shop):
    (other,) = {"linux-64", "linux-aarch64"} - {host_platform()}
    proposal = shop.match(host=replace(HERE, platform=other), status=1)["proposal"]
    assert (bool(proposal["matrix"]), proposal["command"]) == (True, None)


def test_doctor_prints_the_line_until_the_store_has_a_build(shop):
    log = shop.folder.parent / "log"
    log.write_text("ImportError: cannot import name 'relay' from 'tvm'\n")
    line = "tvm-matrix build --tvm v0.19.0 --python 3.11 --backend llvm"
    assert tvm_matrix.doctor(log.read_text(), python="3.11").findings[0].command == line
    assert f"Make:  {line}\n" in shop.run("doctor", log, "--python", "3.11").out
    shop.add("old", python="3.11", version="0.19.0", names=["tvm", "tvm.relay"])
    assert "Make:" not in shop.run("doctor", log, "--python", "3.11").out
