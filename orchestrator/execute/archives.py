"""Files travel to and from the engine as tar archives, as bind mounts fail on remote engines."""

import io
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from orchestrator.base.files import naming_in_errors, reading, write
from orchestrator.execute.client import connection_lost

CHUNK = 1 << 20


@dataclass(frozen=True)
class Item:
    content: bytes | Path
    executable: bool = False


Items = Mapping[str, Item]


@contextmanager
def _spool() -> Iterator[IO[bytes]]:
    with naming_in_errors(tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        yield file


@contextmanager
def opened(file: IO[bytes]) -> Iterator[tarfile.TarFile]:
    """Open an archive from the engine, and fail if it was cut between two members."""
    file.seek(0)
    try:
        with tarfile.open(fileobj=file, mode="r:") as archive:
            archive.getmembers()
            file.seek(archive.offset)
            if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise connection_lost()
            yield archive
    except tarfile.TarError:
        raise connection_lost() from None


@contextmanager
def packed(items: Items, owner: int = 0) -> Iterator[IO[bytes]]:
    """An archive that holds nothing of this machine: no times, users or umask."""
    folders = {str(parent) for name in items for parent in PurePosixPath(name).parents} - {"."}
    with _spool() as file:
        with tarfile.open(fileobj=file, mode="w", copybufsize=CHUNK) as archive:  # type: ignore[call-overload]
            for name in sorted({*folders, *items}):
                member = tarfile.TarInfo(name)
                member.uid = member.gid = owner
                member.mode = 0o755 if name in folders or items[name].executable else 0o644
                if name in folders:
                    member.type = tarfile.DIRTYPE
                    archive.addfile(member)
                    continue
                with reading(items[name].content) as data:
                    member.size = data.seek(0, io.SEEK_END)
                    data.seek(0)
                    archive.addfile(member, data)
        file.truncate(archive.offset)  # Podman may fail on the padding after an archive's end
        file.seek(0)
        yield file


def streamed(files: Mapping[str, bytes | Path]) -> Iterator[bytes]:
    """An archive of files that are too large to be copied once more on their way to the engine."""
    for name, content in files.items():
        with reading(content) as data:
            member = tarfile.TarInfo(name)
            member.size = data.seek(0, io.SEEK_END)
            data.seek(0)
            yield member.tobuf()
            while chunk := data.read(CHUNK):
                yield chunk
        if padding := -member.size % tarfile.BLOCKSIZE:
            yield bytes(padding)
    yield bytes(2 * tarfile.BLOCKSIZE)


def unpack_flat(chunks: Iterable[bytes], folder: Path) -> list[Path]:
    """Unpack a container's output, which is not trusted: only regular files, by last name."""
    written = []
    with _spool() as file:
        file.writelines(chunks)
        with opened(file) as archive:
            for member in archive:
                name = member.name.replace("\\", "/").replace(":", "/").rpartition("/")[2]
                data = archive.extractfile(member) if member.isreg() else None
                if data and name.strip("."):
                    write(folder / name, data)
                    written.append(folder / name)
    return written


def write_out(items: Items, folder: Path) -> None:
    """The same files in a folder, for a plain `docker build`."""
    for name, item in items.items():
        write(folder / name, item.content)
        (folder / name).chmod(0o755 if item.executable else 0o644)
        for parent in PurePosixPath(name).parents:
            (folder / parent).chmod(0o755)
