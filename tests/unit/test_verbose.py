"""--version and --verbose."""

import base64
import logging
import shutil
import tomllib

import pytest
from support.entries import add_build
from support.index import PASSWORD, private
from support.project import ROOT, git, make_repository
from typer.testing import CliRunner

from orchestrator.base import logs
from orchestrator.cli import COMMANDS, app
from orchestrator.store.store import open_store

TOO_OLD = "3.8"  # for the fixture, so that a cell is skipped before any package is locked


def assert_no_credentials(result):
    for secret in PASSWORD, base64.b64encode(f"me:{PASSWORD}".encode()).decode():
        assert secret not in result.out + result.err


def test_the_version_is_the_projects(project):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert project.run("--version").out == f"tvm-matrix {version}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_verbose(command):
    result = CliRunner().invoke(app, [command, "--verbose", "--help"])
    assert result.exit_code == 0
    assert "-v, --verbose" in result.output


def test_it_may_stand_before_or_after_the_command_and_leaves_the_output_alone(project):
    quiet = project.run("plan", "--json")
    assert quiet.err == ""
    for words in ("--verbose", "plan"), ("plan", "--verbose"), ("-v", "plan", "-v"):
        result = project.run(*words, "--json")
        assert result.json == quiet.json
        assert f"read {project.store}/catalogue.json" in result.err


@pytest.mark.parametrize(("password", "status"), [(PASSWORD, 0), (f"{PASSWORD}-expired", 3)])
def test_git_the_index_and_downloads_are_shown_without_credentials(project, password, status):
    with private(project.folder / "served") as server:
        server.add_sdist(project.tree, "1.0")
        shutil.make_archive(server.folder / "tvm", "tar", project.folder, "tvm")
        shutil.make_archive(server.folder / "other", "zip", project.folder, "tvm")
        make_repository(project.tree)
        for name in "tvm", "tvm-ffi":
            git(project.folder / name, "update-server-info")
            shutil.copytree(project.folder / name / ".git", server.folder / name)
        signed = server.with_login(f"me:{password}")
        sources = {
            "git": {"git": f"{signed}/tvm"},
            "url": {"url": f"{signed}/tvm.tar"},
            "token": {"url": f"{server.url}/other.zip?token={password}"},
            "sdist": {"pypi": "bundle"},
        }
        project.write(tvm=sources, python=TOO_OLD)
        env = {"PIP_INDEX_URL": f"{signed}/simple", "GIT_ASKPASS": ""}
        result = project.run("lock", "--verbose", env=env, status=status)
    asked = [
        "git ls-remote -- {}/tvm",
        "GET {}/tvm.tar",
        "GET {}/other.zip",
        "GET {}/simple/bundle/",
    ]
    if status == 0:
        asked += ["-- {}/tvm-ffi", "GET {}/bundle-1.0.tar.gz"]
    for line in asked:
        assert line.format(server.url) in result.err
    assert_no_credentials(result)


@pytest.mark.parametrize("form", ["{signed}", "{plain}/t/" + f"tk-{PASSWORD}-0000"])
def test_conda_is_shown_without_credentials(project, form):
    with private(project.folder / "served") as server:
        alias = form.format(signed=server.with_login(), plain=server.url)
        result = project.run("-v", "lock", env={"CONDA_CHANNEL_ALIAS": alias}, status=3)
    assert server.logins
    assert f"for linux-64 from {server.url}/" in result.err
    assert_no_credentials(result)


def test_a_store_behind_a_password_is_shown_without_it(project):
    store = open_store(str(project.store))
    store.list_entry(add_build(store))
    with private(project.store) as server:
        result = project.run("list", "--json", "--store", server.with_login(), "--verbose")
    assert len(result.cells) == 1
    assert f"GET {server.url}/catalogue.json" in result.err
    assert_no_credentials(result)


def test_the_handler_conceals_for_every_module_and_no_library_is_turned_on():
    lines = []
    address = f"https://me:{PASSWORD}@example.org/a?signature={PASSWORD}"
    logs.show(lines.append, verbose=True)
    try:
        logging.getLogger("orchestrator.any").debug("ask %s", address, exc_info=OSError(address))
        assert not logging.getLogger("botocore.auth").isEnabledFor(logging.INFO)
    finally:
        logs.show(lambda _: None, verbose=False)
    (line,) = lines
    assert line.endswith("any: ask https://example.org/a\nOSError: https://example.org/a")
