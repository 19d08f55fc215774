"""Only on a cache and on images that are made here."""

import fcntl
import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from types import SimpleNamespace

import pytest

from orchestrator.base import busy
from orchestrator.base.errors import InputError
from orchestrator.base.files import Cache, is_locked, remove_lock
from orchestrator.base.model import digest
from orchestrator.execute import images
from orchestrator.execute.archives import Item
from orchestrator.execute.client import Engine
from orchestrator.execute.environments import REPOSITORY
from orchestrator.tasks.prune.cache import size_of, trim_cache
from orchestrator.tasks.prune.images import OwnImages, trim_images

OURS = [  # in the order in which they should go
    f"logs/{digest(1)[:20]}/compile.log",
    f"downloads/{digest(2)}",
    f"trees/{digest(3)}.tar",
    f"objects/{digest(4)[:20]}/{digest(5)}",
]
FOREIGN = ["thesis.pdf", "downloads/holiday.jpg", f"photos/{digest(6)}"]


@pytest.fixture
def cache(tmp_path):
    for name, used in zip([*OURS, *FOREIGN], [9, 5, 6, 1, 0, 0, 0], strict=True):
        path = tmp_path / "own" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(1000))
        os.utime(path, (used, used))
    return Cache(tmp_path / "own")


def left(cache):
    return [name for name in [*OURS, *FOREIGN] if (cache.root / name).exists()]


def test_the_cheapest_and_oldest_go_first(project, cache):
    def prune(*options):
        env = {"TVM_MATRIX_CACHE": str(cache.root)}
        return project.run("prune", "--json", "--cache-size", *options, env=env).json

    dry = prune("2kB", "--dry-run")
    assert left(cache) == OURS + FOREIGN
    assert prune("2kB") == dry | {"dry_run": False}
    assert (dry["cache"]["before"], dry["cache"]["after"]) == (4000, 2000)
    assert left(cache) == OURS[2:] + FOREIGN
    assert not project.store.exists()


@pytest.mark.parametrize(
    "name", ["templates/{}", "layers/{}/layer.tar", "bisect/{}/journal", "unsaved/{}/matrix.lock"]
)
def test_each_kind_of_folder_is_trimmed(cache, name):
    path = cache.root / name.format(digest(9))
    path.parent.mkdir(parents=True)
    path.write_text("made here")
    trim_cache(cache, 0)
    assert not path.exists()


def test_no_link_is_followed_and_no_other_file_touched(cache, tmp_path):
    outside = tmp_path / "outside" / digest(7)
    outside.parent.mkdir()
    outside.write_text("precious")
    for link in "git", "uv", f"downloads/{digest(8)}", f"logs/{digest(1)[:20]}/link":
        (cache.root / link).symlink_to(outside.parent)
    assert trim_cache(cache, 0).after == 0
    assert left(cache) == FOREIGN
    assert outside.exists()


def test_a_cache_in_use_is_left_alone(project, cache):
    with busy.using(cache):
        env = {"TVM_MATRIX_CACHE": str(cache.root)}
        assert (
            "Another command is using"
            in project.run("prune", "--cache-size=0", env=env, status=3).err
        )
    assert left(cache) == OURS + FOREIGN


def test_lock_files_go_unless_they_are_held_or_not_ours(cache):
    names = [digest(1), f"{digest(2)}.tar", "oci", "tag-stable-llvm-py3.12"]
    for name in names:
        with cache.exclusive(name):
            pass
    folder = cache.root / "locks"
    (folder / "front-door").touch()
    (folder / digest(3)).write_text("precious")
    dry = trim_cache(cache, 10**9, dry_run=True)
    assert dry.removed == sorted(str(folder / name) for name in names)
    with cache.exclusive("oci"):
        assert len(trim_cache(cache, 10**9).removed) == 3
    assert {path.name for path in folder.iterdir()} == {"oci", "front-door", digest(3)}
    assert left(cache) == OURS + FOREIGN


def test_a_lock_removed_as_a_command_takes_it_still_keeps_others_out(cache, monkeypatch):
    """The removal comes between the command's opening of the file and its locking of it."""
    path, flock, removals = cache.folder("locks") / "oci", fcntl.flock, []
    path.touch()

    def remove_first(descriptor, operation):
        if os.path.samestat(os.fstat(descriptor), path.stat()):
            monkeypatch.undo()
            with ThreadPoolExecutor(1) as other:
                removals.append(other.submit(remove_lock, path).result(timeout=30))
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", remove_first)
    with cache.exclusive("oci"):
        assert removals == [True]
        assert is_locked(path)


def test_every_spelling_of_a_size_has_its_value():
    units = {"": 1}
    for power, letter in enumerate("kmgt", 1):
        units |= {letter: 1000**power, f"{letter}i": 1024**power}
    for number, space, unit, b in product(["0", "007", "1.5"], ["", " "], units, ["", "b"]):
        text = f" {number}{space}{unit}{b} "
        assert size_of(text) == size_of(text.upper()) == int(float(number) * units[unit]), text


def test_what_is_not_wholly_a_size_is_refused():
    for text in (
        "",
        "-1",
        "-1GB",
        "lots",
        "5iB",
        "1,5GB",
        "1.2.3GB",
        "5 GB or so",
        "1e9",
        "9" * 400 + "g",
    ):
        with pytest.raises(InputError, match="not a size"):
            size_of(text)


def test_own_images_are_known_as_podman_and_containerd_list_them():
    listed = [f"docker.io/library/{REPOSITORY}:base", f"{REPOSITORY}@sha256:{digest(1)}"]
    image = {"Id": "a", "ParentId": "", "RepoTags": listed, "Size": 1000, "Created": 0}
    api = SimpleNamespace(
        images=lambda all: [image], containers=lambda all: [], inspect_image=lambda _: {}
    )
    trimmed = trim_images(SimpleNamespace(api=api), OwnImages.of(None), 0, dry_run=True)
    assert trimmed.removed == [f"{REPOSITORY}:base"]


@pytest.mark.engine
def test_only_own_images_that_nothing_needs_go():
    engine, own = Engine(), f"trim-test-{secrets.token_hex(4)}"
    tags = {name: f"{own}:{name}" for name in ("base", "runtime-1", "toolchain", "borrowed")}
    other = f"{own}-of-the-user:latest"

    def present():
        return [name for name, tag in tags.items() if images.image_id(engine, tag)]

    try:
        for name, tag in tags.items():
            text = f"FROM {'scratch' if name == 'base' else tags['base']}\nCOPY file /{name}\n"
            images.build(engine, tag, text, {"file": Item(secrets.token_bytes(1000))}, print)
        images.tag(engine, tags["borrowed"], other)
        dry = trim_images(engine, OwnImages({own}), 3000, dry_run=True)
        assert (dry.before, dry.removed, dry.after) == (4000, [tags["runtime-1"]], 3000)
        assert present() == list(tags)

        trim_images(engine, OwnImages({own}, spared={tags["toolchain"]}), 0)
        assert present() == ["base", "toolchain", "borrowed"]
        trim_images(engine, OwnImages({own}, pushed_to={f"{own}-of-the-user"}), 0)
        assert present() == []
    finally:
        for tag in other, *reversed(tags.values()):
            if images.image_id(engine, tag):
                engine.api.remove_image(tag)
