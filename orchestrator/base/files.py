"""Where this tool keeps things on disk, and how it writes them."""

import io
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

import platformdirs
from filelock import FileLock, Timeout

_PACKAGE = Path(__file__).parents[1]
# An installed package holds these folders; in a checkout they lie beside it.
_RESOURCES = _PACKAGE if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent
RECIPES = _RESOURCES / "recipes"
TEMPLATES = _RESOURCES / "templates"

LOCKS = "locks"
PARTIALS = f".{'[0-9a-f]' * 16}.partial"
ABANDONED_SECONDS = 3600  # far longer than any transfer is allowed to stall

_unfinished: set[Path] = set()


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A hidden file, which takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    _unfinished.add(partial)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
        _unfinished.discard(partial)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file so that readers, and the next run after a crash, see all of it or none."""
    with naming_in_errors(path), staged(path) as partial, partial.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def naming_in_errors(place: Path | str) -> Iterator[None]:
    """Name `place` in an OSError that names no file, so the user knows which disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(place)
        raise


def drop_unfinished() -> None:
    """Remove half-written files, in a process that is about to end without its threads."""
    for partial in list(_unfinished):
        with suppress(OSError):
            partial.unlink()


def drop_abandoned(partials: Iterable[Path]) -> None:
    """Remove those of these halves of files that killed commands left."""
    for partial in partials:
        with suppress(OSError):
            if time.time() - partial.lstat().st_mtime > ABANDONED_SECONDS:
                partial.unlink()


def is_locked(path: Path) -> bool:
    """Whether a live process holds the lock. The system releases it however its holder ends."""
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True


def remove_lock(path: Path) -> bool:
    """Remove a lock's file, unless it is held.

    The lock is held meanwhile, or two commands could hold it at once: one on the old file and one
    on a new. Whoever has opened the old file finds it unlinked, and FileLock then starts again.
    """
    try:
        with FileLock(path, blocking=False):
            path.unlink(missing_ok=True)
    except (Timeout, PermissionError):  # Windows removes no open file, and leaves no lock's behind
        return False
    return True


def write(path: Path, content: bytes | Path | IO[bytes] | io.BufferedIOBase) -> None:
    """Write a whole file from bytes, another file, or a stream, which is then closed."""
    with reading(content) as source, replacing(path) as file:
        shutil.copyfileobj(source, file)


def reading(content: bytes | Path | IO[bytes] | io.BufferedIOBase) -> IO[bytes] | io.BufferedIOBase:
    if isinstance(content, bytes):
        return io.BytesIO(content)
    return content.open("rb") if isinstance(content, Path) else content


class Cache:
    """A folder of things that can all be made again."""

    def __init__(self, root: Path | None = None) -> None:
        chosen = root or os.environ.get("TVM_MATRIX_CACHE")
        self.root = Path(chosen or platformdirs.user_cache_dir("tvm-matrix")).absolute()

    def folder(self, *parts: str) -> Path:
        path = self.root.joinpath(*parts)
        path.mkdir(parents=True, exist_ok=True)
        return path

    def exclusive(self, name: str) -> FileLock:
        """A lock that keeps other threads and processes from doing the same work meanwhile."""
        return FileLock(self.folder(LOCKS) / name)


def local_path(url_path: str) -> Path:
    """The file that the path of a file:// URL names."""
    from urllib.request import url2pathname  # which brings in HTTP and TLS

    return Path(url2pathname(url_path))
