"""Which release has which name, and what `match` proposes from that."""

import subprocess
import sys

import pytest
import yaml
from packaging.specifiers import SpecifierSet
from support.matching import Shop, linux
from support.project import ROOT

from orchestrator.lock.file import Lock
from orchestrator.match.model import facts
from orchestrator.match.placing import span
from orchestrator.match.releases import history, releases_with
from orchestrator.match.table import LETTERS, TABLE, samples, table
from orchestrator.matrix.read import read
from orchestrator.plan.planner import Planner

OLD_RELAY = """
import tvm
from tvm import relay
with relay.build_config():
    built = relay.build(relay.frontend.from_mxnet(None))
tvm.contrib.graph_runtime.create(built, tvm.module.load("a.tar"), tvm.context("llvm"))
tvm.nd.array([])
"""
EXECUTOR = """
import tvm
from tvm.contrib import graph_executor
graph_executor.create("", tvm.runtime.load_module("a.so"), tvm.cpu())
"""
MICRO = """
import tvm
from tvm.relay.backend import Executor, Runtime
tvm.target.target.micro("host")
tvm.micro.generate_project(tvm.micro.get_microtvm_template_projects("crt"))
"""


@pytest.fixture
def shop(tmp_path, monkeypatch, capsys):
    return Shop(tmp_path, monkeypatch, capsys)


def nothing_fits(shop, *arguments):
    return shop.match(*arguments, host=linux(python="3.11"), status=1)


@pytest.mark.parametrize(
    ("name", "has", "may_have"),
    [
        ("tvm.contrib.graph_executor.create", "0.8 to 0.19", ""),
        ("tvm.context", "0.5 to 0.7", ""),
        ("tvm.relay.Module.from_expr", "0.5 to 0.6", ""),
        ("tvm.te.placeholder", "0.7 to 0.27", "main"),
        ("tvm.micro.generate_project", "0.8 to 0.16", "0.17 to 0.18"),
        ("tvm.script.relax.nn.conv2d", "0.16 to 0.27", "0.9 to 0.15, main"),
        ("tvm.tir.Schedule", "0.8 to 0.22", "0.23"),
        ("tvm.tirx.cuda.op", "0.25 to 0.27", "main"),
        ("tvm_tirx.tirx", "main", ""),
        ("tvm.relay.qnn.op.csi_conv2d", "", "0.5 to 0.6, 0.8 to 0.16"),  # one third party's
    ],
)
def test_the_releases_that_have_a_name(name, has, may_have):
    found = releases_with(name)
    assert span(release for release in found if found[release]) == has
    assert span(release for release in found if found[release] is None) == may_have


@pytest.mark.parametrize(
    ("script", "ref", "cmake"),
    [(OLD_RELAY, "v0.6.1", {}), (EXECUTOR, "v0.19.0", {}), (MICRO, "v0.16.0", {"USE_MICRO": "ON"})],
    ids=["old-relay", "executor", "micro"],
)
def test_a_script_gets_a_cell_whose_release_has_its_names(shop, tmp_path, script, ref, cmake):
    (tmp_path / "script.py").write_text(script)
    found = nothing_fits(shop, "--for", "script.py")
    assert found["unplaced"] == []
    added = yaml.safe_load(found["proposal"]["matrix"])
    keys = {"version": 1, "python": [added["include"][0]["python"]], **added}
    (tmp_path / "matrix.yaml").write_text(yaml.safe_dump(keys))
    matrix = read(tmp_path / "matrix.yaml")
    (cell,) = matrix.cells
    assert (added["tvm"][ref]["ref"], cell.settings.cmake) == (ref, cmake)
    assert Planner(matrix, Lock()).plan(cell).skip is None


@pytest.mark.parametrize(
    ("needs", "unplaced", "remark"),
    [
        ("relay.bulid", "tvm.relay.bulid", "A misspelling of tvm.relay.build?"),
        ("rellay.build", "tvm.rellay.build", "A misspelling of tvm.relay.build?"),
        ("relay.build,my_own_pass", "tvm.my_own_pass", "other names are all in TVM 0.5 to 0.19"),
        ("relay.qnn.op.csi_conv2d", "tvm.relay.qnn.op.csi_conv2d", "only from hhb-tvm 2.0.20"),
        ("relay.ir_pass.infer_type", "tvm.relay.ir_pass.infer_type", "known only in part"),
        ("nnvm.compiler.builds", "nnvm.compiler.builds", "known only in part"),
        ("topi.cpp.add,tvm.topi.cpp.nn.x", "topi.cpp.add tvm.topi.cpp.nn.x", "as it is imported"),
        ("placeholder,relay.qnn", "tvm.relay.qnn", "To find out, build v0.6.1"),
        ("sparse", "tvm.sparse", "It may be a fork's"),  # and no misspelling of tvm.parser
        ("vta.get_env", "vta.get_env", "no release is known to have it"),
    ],
)
def test_nothing_is_promised_for_a_name_that_cannot_be_placed(shop, needs, unplaced, remark):
    found = nothing_fits(shop, "--needs", needs)
    said = found["proposal"]["remark"]
    assert (found["proposal"]["matrix"], found["unplaced"]) == (None, unplaced.split())
    assert all(name in said for name in unplaced.split())
    assert remark in said
    assert ("spelling" in said) == ("spelling" in remark)


def test_names_that_no_release_has_together_are_named(shop):
    found = nothing_fits(shop, "--needs", "cpu,relay.build,te.var,compile")
    assert found["proposal"] == {
        "command": None,
        "matrix": None,
        "remark": "No release of TVM has all of those names: "
        "tvm.compile is in 0.20 to 0.27; tvm.relay.build is in 0.5 to 0.19.",
    }


@pytest.mark.parametrize(
    ("wish", "ref", "remark"),
    [
        ("<0.13", "v0.12.0", "0.8 to 0.12"),
        ("0.11.1", "v0.11.1", "in TVM 0.11."),
        ("0.20", None, "that is 0.20 has all of those names: tvm.contrib.graph_executor is in"),
        ("0.99", None, "No build of TVM 0.99 is known"),
        ("abcdef1", None, "No build of TVM abcdef1 is known"),
    ],
)
def test_the_wanted_tvm_must_have_the_names_too(shop, wish, ref, remark):
    proposal = nothing_fits(shop, "--needs", "contrib.graph_executor", "--tvm", wish)["proposal"]
    assert remark in proposal["remark"]
    assert (proposal["matrix"] and yaml.safe_load(proposal["matrix"])["tvm"][ref]["ref"]) == ref


def test_a_build_outweighs_the_table(shop):
    shop.add(version="0.19.0", names=["tvm", "tvm.cpu"])
    assert "v0.18.0" in nothing_fits(shop, "--needs", "relay.build")["proposal"]["matrix"]
    proposal = nothing_fits(shop, "--needs", "relay.build", "--tvm", "0.19")["proposal"]
    assert proposal["matrix"] is None
    assert "missing or broken" in proposal["remark"]


def test_the_table_is_of_the_listed_packages():
    legend = [line for line in TABLE.read_text().splitlines() if line.startswith("# ")][3:]
    assert legend == [f"# {LETTERS[place]}: {each.label}" for place, each in enumerate(samples())]


def test_the_history_agrees_with_every_package_of_a_release():
    compared = 0
    for letter, sample in zip(LETTERS, samples(), strict=False):
        if "dev" in sample.tvm:
            continue
        for note in history():
            for releases, expected in (note.has, True), (note.lacks, False):
                if releases and sample.tvm in SpecifierSet(releases):
                    for name in note.dotted:
                        assert table().has(name, letter) is expected, (name, sample.label)
                        compared += 1
    assert compared > 50


def test_every_name_of_the_recipe_is_in_some_release():
    names = [*facts().needs_option, *facts().wants_option]
    for broken in facts().fail_with.values():
        names += broken
    assert [name for name in names if not any(releases_with(name).values())] == []


def test_the_table_is_read_only_when_names_are_to_be_placed(shop):
    code = """
import sys
sys.addaudithook(lambda event, to: event == "open" and "names/" in str(to[0]) and print("read"))
from orchestrator.cli import main
main()
"""
    command = [sys.executable, "-c", code, "match", "--store", shop.folder]
    for arguments, is_read in ([], False), (["--needs", "tvm.relay"], True):
        done = subprocess.run([*command, *arguments], cwd=ROOT, capture_output=True, text=True)
        assert "No build fits" in done.stdout, done.stderr
        assert ("read" in done.stdout.splitlines()) is is_read
