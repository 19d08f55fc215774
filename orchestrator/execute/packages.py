"""Reads conda packages as the files that installing them would leave. Nothing in them is run.

The files never touch this machine's file system, which may lack links or ignore case.
"""

import bz2
import json
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from orchestrator.base.errors import InputError
from orchestrator.lock.file import CondaPackage

LICENCES = "info/licenses/"
LAUNCHER = """#!{prefix}/bin/python
import sys

from {module} import {name}

if __name__ == "__main__":
    sys.exit({call}())
"""


@dataclass(frozen=True)
class Member:
    """A file or a link, named by its path in the prefix."""

    info: tarfile.TarInfo
    data: IO[bytes] | None = None

    @classmethod
    def of(cls, name: str, content: bytes, mode: int = 0o644) -> "Member":
        info = tarfile.TarInfo(name)
        info.size, info.mode = len(content), mode
        return cls(info, BytesIO(content))


class OpenPackage:
    def __init__(self, package: CondaPackage, path: Path, python: str, stack: ExitStack) -> None:
        """`python` is the prefix's own, such as 3.12. `stack` closes the package."""
        self.package = package
        self._path, self._python, self._stack = path, python, stack
        self._plain: IO[bytes] | None = None
        self._about: dict[str, bytes] = {}
        with self._archive("info") as archive:
            for member in archive:
                if member.isreg() and re.match(r"info/(\w+\.json$|licenses/)", member.name):
                    self._about[member.name] = _data(archive, member).read()
        if "info/paths.json" not in self._about:
            raise InputError(f"{package.file} does not list its files.", "Choose a later version.")
        self._listed = {each["_path"]: each for each in self._json("paths")["paths"]}
        self._noarch = self._json("link").get("noarch", {})

    @property
    def paths(self) -> list[str]:
        return [self._place(path) for path in self._listed]

    def members(self, prefix: str) -> Iterator[Member]:
        """Its own files. Each one's data must be read before the next is asked for."""
        with self._archive("pkg") as archive:
            for info in archive:
                listed = self._listed.get(info.name, {})
                # Some packages keep their licences in this part, and some in the other.
                if info.isdir() or not (listed or info.name.startswith(LICENCES)):
                    continue
                data = _data(archive, info) if info.isreg() else None
                if data and listed.get("prefix_placeholder"):
                    content = relocated(data.read(), listed, prefix)
                    data, info.size = BytesIO(content), len(content)
                info.name = self._place(info.name)
                if info.islnk():
                    info.linkname = self._place(info.linkname)
                yield Member(info, data)

    def additions(self, prefix: str) -> Iterator[Member]:
        """Its commands, its licences, and the note of its files that the wheels' audit reads."""
        for point in self._noarch.get("entry_points", ()):
            command, module, call = (part.strip() for part in re.split("[=:]", point, maxsplit=2))
            text = LAUNCHER.format(prefix=prefix, module=module, name=call.split(".")[0], call=call)
            yield Member.of(f"bin/{command}", text.encode(), 0o755)
        for name, content in self._about.items():
            if name.startswith(LICENCES):
                yield Member.of(self._place(name), content)
        note = json.dumps(self._json("index") | {"files": self.paths})
        yield Member.of(f"conda-meta/{self.package.name}.json", note.encode())

    def _place(self, path: str) -> str:
        if path.startswith(LICENCES):
            return f"share/licenses/{self.package.name}/{path.removeprefix(LICENCES)}"
        if self._noarch.get("type") != "python":
            return path
        path = re.sub("^python-scripts/", "bin/", path)
        return re.sub("^site-packages/", rf"lib/python{self._python}/\g<0>", path)

    def _json(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self._about.get(f"info/{name}.json", b"{}")))

    def _archive(self, part: str) -> tarfile.TarFile:
        """A .conda file has an archive for each part. The older kind has one for both."""
        import zstandard

        if self.package.file.endswith(".conda"):
            outer = self._stack.enter_context(zipfile.ZipFile(self._path))
            (inner,) = (name for name in outer.namelist() if name.startswith(f"{part}-"))
            reader = zstandard.ZstdDecompressor().stream_reader
            return tarfile.open(
                fileobj=reader(outer.open(inner), read_across_frames=True), mode="r:"
            )
        if self._plain is None:
            self._plain = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            with bz2.open(self._path) as packed:
                shutil.copyfileobj(packed, self._plain)
        self._plain.seek(0)
        return tarfile.open(fileobj=self._plain, mode="r:")


def relocated(content: bytes, listed: dict[str, Any], prefix: str) -> bytes:
    """Put the prefix in place of the folder that the package was built in."""
    old, new = listed["prefix_placeholder"].encode(), prefix.encode()
    if listed.get("file_mode") != "binary":
        return content.replace(old, new)
    # Each C string keeps its length, so that nothing after it moves.
    string = re.escape(old) + rb"[^\0]*"
    return re.sub(string, lambda it: it[0].replace(old, new).ljust(len(it[0]), b"\0"), content)


def _data(archive: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    data = archive.extractfile(info)
    assert data
    return data
