"""Has pip install /inputs/wheels, and writes what that changed as a layer: /out/layer.tar.

The layer holds no time and no order of this machine's, so the same wheels give the same bytes.
The arguments go to pip. It runs on the image's own Python, which may be as old as 3.6.
"""

import os
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path
from typing import Dict, Iterable, Set, Tuple

PREFIX = Path(sys.prefix)
EPOCH = 315532800
REPEATABLY = dict(os.environ, PYTHONHASHSEED="0", PYTHONDONTWRITEBYTECODE="1")


def survey() -> Dict[Path, Tuple[int, int]]:
    found = {}
    for folder, folders, files in os.walk(str(PREFIX)):
        for name in folders + files:
            status = Path(folder, name).lstat()
            found[Path(folder, name)] = status.st_size, status.st_mtime_ns
    return found


def changed_since(before: Dict[Path, Tuple[int, int]]) -> Set[Path]:
    return {path for path, status in survey().items() if before.get(path) != status}


def python(*arguments: str) -> int:
    return subprocess.call([sys.executable, *arguments], env=REPEATABLY)


def write_layer(changed: Iterable[Path], removed: Iterable[Path]) -> None:
    marks = {path.with_name(".wh." + path.name) for path in removed if path.parent.is_dir()}
    files = {path for path in changed if path.is_symlink() or not path.is_dir()} | marks
    folders = {folder for path in files for folder in path.parents} - set(PREFIX.parents)
    with tarfile.open("/out/layer.tar", "w", format=tarfile.GNU_FORMAT) as layer:
        for path in sorted(files | folders):
            name = str(path).lstrip("/")
            if path in marks:
                layer.addfile(tarfile.TarInfo(name))
            else:
                layer.add(str(path), name, recursive=False, filter=plainly)


def plainly(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mtime, member.uname, member.gname = EPOCH, "", ""
    return member


def main() -> int:
    os.umask(0o022)
    before = survey()
    wheels = sorted(map(str, Path("/inputs/wheels").iterdir()))
    options = "--no-index", "--no-cache-dir", "--no-compile", "--disable-pip-version-check"
    if python("-m", "pip", "install", *options, *sys.argv[1:], *wheels):
        return 1
    # Listed now: with its time set, a file of a newer version can look just like the old one.
    installed = changed_since(before)
    # Bytecode names the time of its source, so that is set first.
    for path in installed:
        os.utime(str(path), (EPOCH, EPOCH), follow_symlinks=False)
    python("-m", "compileall", "-qq", sysconfig.get_path("stdlib"))
    removed = [path for path in before if not os.path.lexists(str(path))]
    write_layer(installed | changed_since(before), removed)
    return 0


if __name__ == "__main__":
    sys.exit(main())
