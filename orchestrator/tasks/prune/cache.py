"""Trims the cache folder to a size, touching only what this tool made."""

import re
import shutil
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ByteSize, TypeAdapter, ValidationError

from orchestrator.base import busy
from orchestrator.base.errors import InputError
from orchestrator.base.files import LOCKS, Cache, remove_lock

_HASH = r"[0-9a-f]{16,64}"
# Each kind, by what it costs to get back, and then the longest unused first.
KINDS = (
    (
        f"(logs|files|steps|passed|templates|layers|bisect)/{_HASH}",
        rf"(downloads|trees|templates|objects/{_HASH})/\.[0-9a-f]{{16}}\.partial",
        r"verify/tmp\w+",
        "oci",
    ),
    (rf"(downloads|trees|git)/{_HASH}(\.tar)?", "uv", "repodata"),
    (f"objects/{_HASH}/{_HASH}",),
    (f"unsaved/{_HASH}",),  # small, and with a lock whose loss may move the pins
)
_LOCK = re.compile(rf"{_HASH}(\.tar)?|oci|tag-.+")


@dataclass(frozen=True)
class Trimmed:
    removed: list[str]
    before: int
    after: int


def size_of(text: str) -> int:
    size = text.strip().lower()
    if size.endswith("i"):  # as Kubernetes writes it
        size += "b"
    # pydantic ignores what follows a size, and would read 1,5GB as one byte.
    if ByteSize.byte_string_re.fullmatch(size):
        with suppress(ValidationError):
            return int(TypeAdapter(ByteSize).validate_python(size))
    raise InputError(f"{text!r} is not a size.", "Give one such as 500MB or 20GB.")


def trim_cache(cache: Cache, limit: int, dry_run: bool = False) -> Trimmed:
    with nullcontext() if dry_run else busy.alone_in(cache):
        items = sorted(_items(cache.root))
        before = after = sum(size for _, _, size, _ in items)
        removed = []
        for _, _, size, path in items:
            if after <= limit:
                break
            if not dry_run and path.is_dir():
                shutil.rmtree(path)
            elif not dry_run:
                path.unlink(missing_ok=True)
            removed.append(str(path))
            after -= size
        removed += [str(path) for path in _locks(cache) if dry_run or remove_lock(path)]
    return Trimmed(removed, before, after)


def _locks(cache: Cache) -> Iterator[Path]:
    """The lock files. They are empty, so no limit would ever reach them."""
    folder = cache.root / LOCKS
    if folder.is_symlink():
        return
    for path in sorted(folder.glob("*")):
        is_ours = _LOCK.fullmatch(path.name) and path.is_file() and not path.is_symlink()
        if is_ours and path.stat().st_size == 0:
            yield path


def _items(root: Path, prefix: str = "") -> Iterator[tuple[int, float, int, Path]]:
    """Each removable item, as its kind's rank, last use, size and path. No link is followed."""
    for path in root.iterdir() if root.is_dir() else ():
        name = prefix + path.name
        if path.is_symlink():
            continue
        ranks = [i for i, kind in enumerate(KINDS) if re.fullmatch("|".join(kind), name)]
        if ranks:
            found = [each.lstat() for each in _files(path)]
            used = max((status.st_mtime for status in found), default=0)
            yield ranks[0], used, sum(status.st_size for status in found), path
        elif name.count("/") < 2:
            yield from _items(path, f"{name}/")


def _files(path: Path) -> Iterator[Path]:
    if path.is_dir() and not path.is_symlink():
        for child in path.iterdir():
            yield from _files(child)
    else:
        yield path
