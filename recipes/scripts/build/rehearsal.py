"""Packages the tree before it is compiled, with a stand-in for each file that it would build.

That shows what is wrong with the packaging at once, and which files the wheels really need.
"""

import json
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import configure
import projects
from configure import Target
from step import BUILD, OUT, SOURCE, WORK, Settings, StepError

MARK = b"A stand-in for "
LAYOUT = WORK / "layout"


def lay_out(settings: Settings) -> list[Path]:
    """One folder for each of the tree's wheels."""
    shutil.rmtree(LAYOUT, ignore_errors=True)
    folders = [LAYOUT / str(number) for number in range(len(settings["projects"]))]
    # The packaging asks for the libraries that are left out too, though they are never built.
    files = [target.file for target in configure.targets()]
    unbuilt = [file for file in files if any(map(file.match, settings["leave_out"]))]
    with _stand_ins(unbuilt):
        for project, folder in zip(settings["projects"], folders, strict=True):
            folder.mkdir(parents=True)
            projects.lay_out(project, [*settings["projects"], settings["bindings"]], folder)
    for name, destination in settings["add"].items():
        if (SOURCE / name).is_dir() and not (folders[0] / destination).exists():
            shutil.copytree(SOURCE / name, folders[0] / destination)
    for pattern in settings["leave_out"]:
        for path in sorted(LAYOUT.glob(f"*/{pattern}")):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
    return folders


def rehearse(settings: Settings, targets: Sequence[Target]) -> list[Path]:
    """Returns the files to build. What the host judges each cell by is left in /out/rehearsal."""
    files = [target.file for target in targets]
    with _stand_ins([*files, *configure.generated_files()]):
        folders = lay_out(settings)
    needed = set()
    for path in LAYOUT.rglob("*"):
        if path.is_file() and (content := path.read_bytes()).startswith(MARK):
            needed.add(Path(content.removeprefix(MARK).decode()))
    if not needed.intersection(files):
        names = ", ".join(file.name for file in files) or "none"
        raise StepError(f"the tree's packaging takes none of the libraries that it builds: {names}")
    _describe(settings, folders)
    return sorted(needed)


@contextmanager
def _stand_ins(paths: Sequence[Path]) -> Iterator[None]:
    made = []
    for path in sorted(set(paths), reverse=True):  # files before a folder that holds them
        if not path.exists() and path.is_relative_to(BUILD.parent):
            made += [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(MARK + bytes(path))
            made.append(path)
    try:
        yield
    finally:
        for path in sorted(made, reverse=True):
            if path.is_dir():
                path.rmdir()
            else:
                path.unlink()


def _describe(settings: Settings, folders: Sequence[Path]) -> None:
    destination = OUT / "rehearsal"
    destination.mkdir(exist_ok=True)
    wheels = [json.loads((folder / projects.DECLARED).read_bytes()) for folder in folders]
    bindings = asdict(projects.declared(settings["bindings"])) if settings["bindings"] else None
    (destination / "wheels.json").write_text(json.dumps({"wheels": wheels, "bindings": bindings}))
    with zipfile.ZipFile(destination / "python.zip", "w") as archive:
        for folder in folders:
            for path in sorted(folder.rglob("*.py")):
                archive.writestr(str(path.relative_to(folder)), path.read_bytes())
