"""Configures the tree, and reads CMake's own account of what it would build."""

import difflib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from step import BUILD, INPUTS, SCRIPTS, SOURCE, WORK, Settings, StepError, output_of, run

API = BUILD / ".cmake/api/v1"
LINKED = ("SHARED_LIBRARY", "MODULE_LIBRARY", "STATIC_LIBRARY", "EXECUTABLE")
# CMake itself reads these, though no file spells them out.
BUILT_IN = re.compile(r"CMAKE_\w+|BUILD_SHARED_LIBS|\w+_(DIR|ROOT)")
# Comments, and the lines that only declare an option or copy it into tvm.support.libinfo().
NOT_A_USE = re.compile(r"#(?!cmakedefine).*|\w*option\s*\(\s*\w+|\bTVM_INFO_\w+=.*")


@dataclass(frozen=True)
class Target:
    """A library or program that the tree can link."""

    file: Path
    folder: Path
    """Where its CMakeLists.txt is."""
    is_program: bool


def configure(settings: Settings, defines: Mapping[str, str]) -> list[Target]:
    """`defines` are what the tree's packaging passes to CMake. config.cmake overrules them."""
    _require_read(settings["options"])
    _stand_in_for_git(settings["commit"], settings["date"])
    (API / "query").mkdir(parents=True, exist_ok=True)
    (API / "query/codemodel-v2").touch()
    shutil.copyfile(INPUTS / "config.cmake", BUILD / "config.cmake")
    defaults = WORK / "defaults.cmake"
    lines = [f'set({name} [==[{value}]==] CACHE STRING "")\n' for name, value in defines.items()]
    defaults.write_text("".join(lines), encoding="utf-8")
    run(
        *("cmake", "-G", "Ninja", "-C", SCRIPTS / "initial-cache.cmake", "-C", defaults),
        # So that installing only copies, and works on a rehearsal's stand-ins too.
        "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
        SOURCE,
        cwd=BUILD,
    )
    return list(targets())


def generated_files() -> list[Path]:
    """What the tree's own commands would write, such as microTVM's templates."""
    lines = output_of("ninja", "-t", "targets", "rule", "CUSTOM_COMMAND", cwd=BUILD).splitlines()
    paths = {BUILD / line for line in lines}
    return sorted(path for path in paths if "CMakeFiles" not in path.parts)


def built_by_default() -> set[Path]:
    listed = output_of("ninja", "-t", "inputs", "--no-shell-escape", "all", cwd=BUILD)
    return {BUILD / line for line in listed.splitlines()}


def targets() -> Iterator[Target]:
    for path in sorted(API.glob("reply/target-*.json")):
        target = json.loads(path.read_bytes())
        if target["type"] in LINKED:
            file, folder = BUILD / target["artifacts"][0]["path"], target["paths"]["source"]
            yield Target(file, SOURCE / folder, target["type"] == "EXECUTABLE")


def _stand_in_for_git(commit: str, date: str) -> None:
    folder = WORK / "bin"
    folder.mkdir(exist_ok=True)
    shutil.copy(SCRIPTS / "git.sh", folder / "git")
    os.environ.update(
        PATH=f"{folder}{os.pathsep}{os.environ['PATH']}", TREE_COMMIT=commit, TREE_DATE=date
    )


def _require_read(options: Mapping[str, str]) -> None:
    """CMake accepts any variable without a word. `options` has what to do about each."""
    own = words_used(SOURCE)
    unread = [name for name in options if name not in own and not BUILT_IN.fullmatch(name)]
    if unread:
        cmake = Path(shutil.which("cmake") or "").resolve()
        in_modules = words_used(*cmake.parents[1].glob("share/cmake-*/Modules"))
        unread = [name for name in unread if name not in in_modules]
    if unread:
        raise StepError(" ".join(_ignored(name, options[name], own) for name in unread))


def words_used(*folders: Path) -> set[str]:
    words: set[str] = set()
    for folder in folders:
        for pattern in "CMakeLists.txt", "*.cmake", "*.in":
            for path in folder.rglob(pattern):
                if path.name != "config.cmake" and path.is_file():
                    text = path.read_text(encoding="utf-8", errors="replace")
                    words.update(re.findall(r"\w+", NOT_A_USE.sub("", text)))
    return words


def _ignored(name: str, advice: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name.upper(), sorted(known), n=1, cutoff=0.8)
    guess = f" Did you mean {close[0]}?" if close else ""
    return f"this tree would ignore {name}: none of its CMake files reads it.{guess} {advice}"
