"""The index that pip would use is used, and as pip would use it."""

import os
import subprocess
import sys
import zipfile

import pytest
from support.index import PASSWORD, private
from support.project import FIXTURE

from orchestrator.base import http
from orchestrator.base.errors import HostError, InputError
from orchestrator.base.files import Cache
from orchestrator.lock import index, pypi
from orchestrator.lock.needs import PipNeed
from orchestrator.lock.trees import Trees
from orchestrator.matrix.schema import Source


@pytest.fixture(autouse=True)
def unconfigured(tmp_path, monkeypatch):
    for variable in "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "PIP_CONFIG_FILE", "PIP_FIND_LINKS":
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "system"))
    index.configured.cache_clear()
    yield
    index.configured.cache_clear()


@pytest.fixture
def server(tmp_path, monkeypatch):
    with private(tmp_path / "index") as server:
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.with_login()}/simple")
        yield server


@pytest.fixture
def trees(tmp_path):
    return Trees(Cache(tmp_path / "cache"), tmp_path)


def add_wheel(server, version="1.0"):
    path, info = server.folder / f"dep-{version}-py3-none-any.whl", f"dep-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: dep\nVersion: {version}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    server.link("dep", path)
    return path


def test_a_preferred_version_is_kept_unless_it_is_ruled_out(server, trees):
    def resolve(spec, preferred=()):
        return pypi.resolve(trees.cache, PipNeed("linux-64", "2.28", "3.12", (spec,)), preferred)

    for version in "1.0", "2.0":
        add_wheel(server, version)
    old, new = resolve("dep<2"), resolve("dep")
    assert [package.version for package in old + new] == ["1.0", "2.0"]
    assert (resolve("dep", old), resolve("dep>1", old)) == (old, new)


@pytest.mark.skipif(sys.platform != "linux", reason="pip's files are elsewhere on other systems")
@pytest.mark.parametrize(
    ("right", "overruled"),
    [
        ("user global", None),
        ("named global", None),
        ("named global", "user global"),
        ("user install", "system global"),
        ("system install", "user global"),
    ],
)
def test_pips_configuration_names_the_index(server, trees, tmp_path, monkeypatch, right, overruled):
    monkeypatch.delenv("PIP_INDEX_URL")
    for place, path in (right, "simple"), (overruled, "other"):
        if place:
            owner, section = place.split()
            file = tmp_path / owner / "pip/pip.conf"
            file.parent.mkdir(parents=True)
            file.write_text(f"[{section}]\nindex-url = {server.with_login()}/{path}\n")
            if owner == "named":
                monkeypatch.setenv("PIP_CONFIG_FILE", str(file))
    server.add_sdist(FIXTURE, "1.0")
    assert index.configured() == f"{server.with_login()}/simple"
    assert trees.lock(Source(pypi="bundle")).file == "bundle-1.0.tar.gz"
    add_wheel(server)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--dry-run",
        "--disable-pip-version-check",
        "dep",
    ]
    assert "Would install dep-1.0" in subprocess.check_output(pip, env=os.environ, text=True)


def test_a_broken_configuration_is_not_passed_over(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(f"index-url = http://me:{PASSWORD}@127.0.0.1/simple\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    with pytest.raises(HostError, match=r"pip\.conf") as raised:
        index.configured()
    assert PASSWORD not in str(raised.value)


@pytest.mark.parametrize(
    ("typed", "login"),
    [("me:p%40ss%2F", "me:p@ss/"), ("token", "token:"), ("me:f%C3%BCnf", "me:fünf")],
)
def test_credentials_follow_a_link_to_the_same_host(tmp_path, monkeypatch, trees, typed, login):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login stale password stale")
    with private(tmp_path / "index", login) as server:
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.with_login(typed)}/simple/")
        server.add_sdist(FIXTURE, "1.0")
        assert trees.lock(Source(pypi="bundle")).file == "bundle-1.0.tar.gz"
    assert server.logins == [login, login]


def test_wheels_are_resolved_and_fetched_with_the_credentials(server, trees):
    wheel = add_wheel(server)
    need = PipNeed(specs=("dep",), python="3.12", glibc="2.28", platform="linux-64")
    (found,) = pypi.resolve(trees.cache, need)
    fetched = pypi.fetch(trees.cache, found.name, found.file, found.sha256)
    assert fetched.read_bytes() == wheel.read_bytes()


def test_credentials_do_not_follow_a_link_to_another_server(server, trees):
    with private(server.folder, login=None) as other:
        server.add_sdist(FIXTURE, "1.0", base=other.url)
        trees.lock(Source(pypi="bundle"))
    assert other.logins == [None]


@pytest.mark.parametrize(
    ("link", "gets_them"),
    [
        ("https://EXAMPLE.org:443/a", True),
        ("http://example.org/a", False),
        ("https://files.example.org/a", False),
        ("https://example.org:8443/a", False),
        ("https://you:own@example.org/a", False),
        ("https://example.org:port/a", False),
    ],
)
def test_the_same_host_is_that_name_and_port_with_no_less_encryption(link, gets_them):
    expected = link.replace("://", "://me:pw@") if gets_them else link
    assert http.with_credentials_of("https://me:pw@example.org/simple", link) == expected


@pytest.fixture
def releases(server):
    for version, yanked in ("1.0", None), ("1.1", ""), ("2.0", "miscompiles"):
        server.add_sdist(FIXTURE, version, yanked=yanked)


@pytest.mark.parametrize(
    ("asked", "version"),
    [("", "1.0"), (">=1", "1.0"), ("==1.*", "1.0"), ("==1.1", "1.1"), ("===2.0", "2.0")],
)
def test_a_yanked_release_is_chosen_only_when_pinned(releases, caplog, asked, version):
    assert pypi.find_sdist(f"bundle{asked}")[0] == f"bundle-{version}.tar.gz"
    assert ("has been yanked" in caplog.text) == (version != "1.0")


@pytest.mark.parametrize("asked", [">1.0", "==2.*"])
def test_a_range_with_only_yanked_releases_is_explained(releases, asked):
    with pytest.raises(InputError, match=r"(?s)yanked \('miscompiles'\).*bundle==2\.0"):
        pypi.find_sdist(f"bundle{asked}")


def test_a_release_that_is_yanked_once_locked_is_still_supplied(server, trees, tmp_path):
    server.add_sdist(FIXTURE, "1.0")
    locked = trees.lock(Source(pypi="bundle"))
    (server.folder / "simple/bundle/index.html").unlink()
    server.link("bundle", server.folder / locked.file, yanked="too late")
    cold = Trees(Cache(tmp_path / "cold"), tmp_path)
    cold.supply(locked)
    assert cold.has(locked)


def test_an_address_that_is_no_index_is_explained(server, monkeypatch):
    (server.folder / "simple").mkdir()
    (server.folder / "notes.txt").touch()
    with pytest.raises(InputError, match="index has no bundle"):
        pypi.find_sdist("bundle")
    for address, error, said in [
        (f"{server.url}/notes.txt?token={PASSWORD}#", HostError, "not a page of a package index"),
        (f"{server.url}/simple", HostError, r"refused \(HTTP 401\)"),
        ("mirror/simple", InputError, r"not an http\(s\) URL"),
    ]:
        monkeypatch.setenv("PIP_INDEX_URL", address)
        index.configured.cache_clear()
        with pytest.raises(error, match=said):
            pypi.find_sdist("bundle")
