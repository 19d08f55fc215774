"""Transfers that are cut or corrupt, and what killed commands leave behind."""

import hashlib
import io
import os
import tarfile
import zipfile
from types import SimpleNamespace

import pytest
from support.project import make_repository
from support.servers import Quiet, serving

from orchestrator.base import download, files
from orchestrator.base.errors import HostError
from orchestrator.base.files import Cache
from orchestrator.execute.archives import Item, packed, unpack_flat
from orchestrator.lock.trees import Trees
from orchestrator.matrix.schema import Source
from orchestrator.storage.folder import FolderStorage

CONTENT = bytes(range(256)) * 100
SHA256 = hashlib.sha256(CONTENT).hexdigest()
BAD = {"cut": CONTENT[:1000], "corrupt": CONTENT[::-1]}


def answering(*bodies):
    left = list(bodies)

    class Handler(Quiet):
        def do_GET(self):  # noqa: N802
            self.send_response(200)
            self.send_header("Content-Length", len(CONTENT))
            self.end_headers()
            self.wfile.write(left.pop(0) if len(left) > 1 else left[0])

    return serving(".", Handler)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=lambda _: None))
    return Cache(tmp_path / "own-cache")


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_download_is_made_again(cache, fault):
    with answering(BAD[fault], BAD[fault], CONTENT) as url:
        assert download.cached(cache, SHA256, lambda: url).read_bytes() == CONTENT


@pytest.mark.parametrize(("fault", "said"), [("cut", "Cannot fetch"), ("corrupt", "is damaged")])
def test_a_download_that_stays_bad_leaves_nothing(cache, fault, said):
    with answering(BAD[fault]) as url, pytest.raises(HostError, match=said):
        download.cached(cache, SHA256, lambda: url)
    assert not list(cache.folder("downloads").iterdir())


def test_a_cut_download_is_noticed_with_no_hash_to_go_by(cache):
    with answering(BAD["cut"], CONTENT) as url:
        assert download.fetch(url, cache.root / "file", None) == SHA256


def test_a_damaged_download_in_the_cache_is_replaced(cache):
    (cache.folder("downloads") / SHA256).write_bytes(BAD["corrupt"])
    with answering(CONTENT) as url:
        assert download.cached(cache, SHA256, lambda: url).read_bytes() == CONTENT


@pytest.mark.parametrize("length", [0, 300, 700, 2 * tarfile.BLOCKSIZE, 1200, 2048])
def test_an_archive_that_the_engine_cut_short_yields_no_files(tmp_path, length):
    with packed({"a": Item(b"1" * 500), "b": Item(b"2" * 500)}) as archive:
        whole = archive.read()
    with pytest.raises(HostError, match="engine was lost"):
        unpack_flat([whole[:length]], tmp_path)
    assert not list(tmp_path.iterdir())
    assert len(unpack_flat([whole], tmp_path)) == 2


@pytest.mark.parametrize("damage", ["missing", "cut"])
@pytest.mark.parametrize("share", [slice(None), slice(0, None, 7), slice(3, 4)])
def test_a_damaged_copy_of_a_repository_is_fetched_again(project, cache, damage, share):
    make_repository(project.tree)
    trees = Trees(cache, project.folder)
    locked = trees.lock(Source(git="tvm"))
    for path in sorted(cache.root.glob("git/*/objects/??/*"))[share]:
        content = path.read_bytes()
        path.unlink()
        if damage == "cut":
            path.write_bytes(content[: len(content) * 2 // 3])
    trees.path_of(locked).unlink()
    assert trees.lock(Source(git="tvm")) == locked


def test_halves_of_files_go_once_no_writer_can_still_have_them(tmp_path):
    old, new = (tmp_path / f"builds/.{digit * 16}.partial" for digit in "01")
    for path in old, new:
        files.write(path, b"half")
    os.utime(old, (0, 0))
    FolderStorage(tmp_path).tidy()
    assert (old.exists(), new.exists()) == (False, True)


def test_half_a_lock_file_is_no_part_of_a_source(project, cache):
    trees = Trees(cache, project.folder)
    locked = trees.lock(Source(path="tvm"))
    (project.tree / ".0123456789abcdef.partial").touch()
    assert trees.is_current(locked)


def test_a_corrupt_wheel_is_named(project):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.writestr(name := "a-1.dist-info/METADATA", "Name: a\n" * 50)
    content.getbuffer()[30 + len(name)] = 0xFF
    (project.folder / "a-1-py3-none-any.whl").write_bytes(content.getvalue())
    assert "not a usable wheel" in project.run("smoke", "a-1-py3-none-any.whl", status=2).err


@pytest.mark.parametrize("command", ["check", "prune", "retest", "verify", "list", "match"])
def test_a_misspelt_store_is_not_taken_for_an_empty_one(project, command):
    assert "There is no store at" in project.run(command, "--store=artifcts", status=2).err
    assert not (project.folder / "artifcts").exists()


def test_an_archive_for_the_engine_stops_at_its_end_mark():
    """Podman reads no further, and reports a broken pipe if more comes."""
    with packed({"file": Item(b"x" * 512)}) as archive:
        assert archive.read()[512:] == b"x" * 512 + bytes(1024)
