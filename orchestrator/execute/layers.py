"""Unpacks locked packages into a layer: a tar file whose bytes depend on nothing else."""

import fnmatch
import re
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from orchestrator.base.files import Cache, naming_in_errors
from orchestrator.base.model import sha256_of
from orchestrator.base.progress import Progress
from orchestrator.execute.archives import CHUNK
from orchestrator.execute.downloads import fetch_all
from orchestrator.execute.packages import Member, OpenPackage
from orchestrator.plan.graph import Layer
from orchestrator.plan.images import Packing

EPOCH = 315532800  # 1980, before which Python's zipfile takes no file


def kept_layer(cache: Cache, key: str, write: Callable[[Path], None]) -> Path:
    """The layer with that key in the cache, written if need be. The file is named by its hash."""
    with cache.exclusive(key):
        folder = cache.folder("layers", key)
        for path in folder.glob("*.tar"):
            if sha256_of(path) == path.stem:
                path.touch()
                return path
        shutil.rmtree(folder)
        with naming_in_errors(folder):
            write(unfinished := cache.folder("layers", key) / "unfinished")
            return unfinished.rename(folder / f"{sha256_of(unfinished)}.tar")


def layer_file(cache: Cache, progress: Progress, layer: Layer) -> Path:
    def unpack(path: Path) -> None:
        with progress.task(f"unpack {layer.name}") as task:
            task.phase("download")
            downloads = fetch_all(cache, layer)
            task.phase("unpack")
            with path.open("wb", CHUNK) as file, ExitStack() as stack:
                conda = _installed(layer, [downloads[each] for each in layer.conda], stack)
                wheels = _unzipped(downloads[each] for each in layer.pip)
                _write(file, layer.packing, conda, wheels)

    return kept_layer(cache, layer.key, unpack)


def _installed(layer: Layer, paths: Sequence[Path], stack: ExitStack) -> Iterator[Member]:
    packing, versions = layer.packing, {each.name: each.version for each in layer.conda}
    python = ".".join(versions.get("python", "").split(".")[:2])
    opened = [OpenPackage(*pair, python, stack) for pair in zip(layer.conda, paths, strict=True)]
    # Where two packages have one path, the later one's file is installed.
    owners = {path: package for package in opened for path in package.paths}
    left_out, kept = _matcher(packing.trim.leave_out), _matcher(packing.trim.keep)
    for package in opened:
        for member in package.members(packing.folder):
            name = member.info.name
            if packing.only:
                if name.startswith(f"{packing.only}/"):
                    member.info.name = name.removeprefix(f"{packing.only}/")
                    member.info.linkname = member.info.linkname.removeprefix(f"{packing.only}/")
                    yield member
            elif owners.get(name, package) is package and (kept(name) or not left_out(name)):
                yield member
        if not packing.only:
            yield from package.additions(packing.folder)


def _matcher(globs: Sequence[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)").match


def _unzipped(wheels: Iterable[Path]) -> Iterator[Member]:
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            for entry in archive.infolist():
                if not entry.is_dir():
                    yield Member.of(entry.filename, archive.read(entry))


def _write(file: IO[bytes], packing: Packing, *sources: Iterable[Member]) -> None:
    with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT, copybufsize=CHUNK) as tar:  # type: ignore[call-overload]
        writer = _Writer(tar, packing)
        for source in sources:
            for member in source:
                member.info.name = f"{packing.folder}/{member.info.name}"
                if member.info.islnk():
                    member.info.linkname = f"{packing.folder}/{member.info.linkname}".lstrip("/")
                writer.add(member)
        for folder in packing.shared_folders:
            writer.add(_entry(folder, tarfile.DIRTYPE, 0o1777))
        for link, target in packing.links.items():
            writer.add(_entry(link, tarfile.SYMTYPE, 0o777, target))
        for name, text in packing.texts.items():
            writer.add(Member.of(name, text.encode()))


def _entry(name: str, kind: bytes, mode: int, target: str = "") -> Member:
    info = tarfile.TarInfo(name)
    info.type, info.mode, info.linkname = kind, mode, target
    return Member(info)


class _Writer:
    """Writes each path once, as engines demand, and after its folders."""

    def __init__(self, tar: tarfile.TarFile, packing: Packing) -> None:
        self._tar, self._packing = tar, packing
        self._written = {""}

    def add(self, member: Member) -> None:
        info, path = member.info, member.info.name
        if path in self._written:
            return
        self._written.add(path)
        if (parent := path.rpartition("/")[0]) not in self._written:
            self.add(_entry(parent, tarfile.DIRTYPE, 0o755))
        is_inside = f"{path}/".startswith(f"{self._packing.folder}/")
        info.uid = info.gid = self._packing.owner if is_inside else 0
        info.name, info.uname, info.gname = path.lstrip("/"), "", ""
        # A package's own times stay, as its bytecode names them.
        info.mtime = max(int(info.mtime), EPOCH)
        if info.isreg():
            info.mode = 0o755 if info.mode & 0o100 else 0o644
        self._tar.addfile(info, member.data)
