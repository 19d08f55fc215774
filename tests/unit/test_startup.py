"""What is imported before a command starts its work, which is what decides how soon it does."""

import subprocess
import sys

import pytest
from support.project import ROOT
from typer.testing import CliRunner

from orchestrator.base import lazy as base_lazy
from orchestrator.cli import COMMANDS, app
from orchestrator.execute import lazy as engine_lazy

SLOW = {*base_lazy.__all__, *engine_lazy.__all__, "distributed"} - {"http"}


def modules_after(code, *arguments):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    command = [sys.executable, "-c", f"{report}\n{code}", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def modules_of(*arguments):
    return modules_after("from orchestrator.__main__ import main; main()", *arguments)


@pytest.mark.parametrize("option", ["--version", "--help"])
def test_the_version_and_the_help_need_no_library_but_typer(option):
    loaded = modules_of(option)
    assert "typer" in loaded
    assert not loaded & {*SLOW, "filelock", "jinja2", "pydantic", "rich", "tenacity", "yaml"}


def test_a_command_imports_no_other():
    loaded = modules_of("build", "--help")
    assert {name for name in COMMANDS if f"orchestrator.cli.{name}" in loaded} == {"build"}
    assert not loaded & {"orchestrator.tasks", "orchestrator.match", "orchestrator.doctor"}


def test_build_imports_what_builds_only_once_it_has_a_cell_to_build():
    loaded = modules_of("build", "--help")
    ours = ["execute.steps", "execute.environments", "publish", "run.steps", "run.cluster"]
    assert "orchestrator.run.cells" in loaded
    assert not loaded & {"ssl", *(f"orchestrator.{name}" for name in ours)}


def test_no_slow_library_is_imported_until_it_is_used():
    code = "import tvm_matrix; from orchestrator.cli import COMMANDS, loading\n"
    loaded = modules_after(code + "for name in COMMANDS: loading.load(name)")
    assert "orchestrator.cli.prune" in loaded
    assert not loaded & SLOW


def test_the_help_gives_each_command_a_whole_sentence():
    shown = CliRunner().invoke(app, ["--help"], terminal_width=78).output
    assert [name for name, summary in COMMANDS.items() if summary not in shown] == []


def test_a_mistyped_command_gets_a_suggestion():
    result = CliRunner().invoke(app, ["biuld"])
    assert result.exit_code == 2
    assert "No such command 'biuld'" in result.output
    assert "'build'" in result.output
