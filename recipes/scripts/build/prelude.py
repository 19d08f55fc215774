"""Chooses the headers to precompile: those that most files of a target include anyway."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from objects import Command

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n]+)', re.MULTILINE)
SHARE = 0.4  # of the files. A header that fewer need would slow all the others' batches
FOLDER_SHARE = 0.1  # of a folder's files, which is about one in each of its batches


def text_of(macros: Mapping[str, str], headers: Sequence[str]) -> str:
    lines = [f"#define {name} {value}" for name, value in macros.items()]
    lines += [f"#include <{name}>" for name in headers]
    return "\n".join(["#ifndef BATCH_PRELUDE", "#define BATCH_PRELUDE", *lines, "#endif", ""])


def common_headers(commands: Sequence[Command], tree: Path, share: float = SHARE) -> list[str]:
    """Those of files that are compiled alike, by their public names."""
    roots = _include_folders(commands[0], tree)
    reached: Counter[str] = Counter()
    names: dict[str, str] = {}
    for source in (str(command.source) for command in commands):
        reached.update(headers := _reached_from(source, roots))
        # One that the tree's private code includes by its public name is known to stand alone.
        for file in source, *(each for each in headers if not each.startswith(roots)):
            for name, header in _included_by(file, roots).items():
                if any(header == f"{root}/{name}" for root in roots):
                    names[header] = name
    return sorted(names[each] for each in names if reached[each] >= share * len(commands))


def further_headers(commands: Sequence[Command], tree: Path, common: Sequence[str]) -> list[str]:
    """Those that one folder's files need beside the `common` ones."""
    return [name for name in common_headers(commands, tree, FOLDER_SHARE) if name not in common]


def _include_folders(command: Command, tree: Path) -> tuple[str, ...]:
    found = (re.fullmatch(r"(?:-I|-isystem)(.+)", flag) for flag in command.flags)
    folders = (Path(match[1]).resolve() for match in found if match)
    return tuple(str(folder) for folder in folders if folder.is_relative_to(tree))


@cache
def _included_by(file: str, roots: tuple[str, ...]) -> dict[str, str]:
    """The tree's own headers. An #if is not looked at, so that every backend chooses the same."""
    headers, path = {}, Path(file)
    for quote, name in INCLUDE.findall(path.read_text(encoding="utf-8", errors="replace")):
        if header := _found(name, (str(path.parent), *roots) if quote == '"' else roots):
            headers[name] = header
    return headers


@cache
def _found(name: str, folders: tuple[str, ...]) -> str | None:
    """As text, which is several times as quick to look up as a Path."""
    paths = (Path(folder, name) for folder in folders)
    return next((os.path.realpath(path) for path in paths if path.is_file()), None)


def _reached_from(source: str, roots: tuple[str, ...]) -> set[str]:
    reached, pending = set(), [source]
    while pending:
        for header in _included_by(pending.pop(), roots).values():
            if header not in reached:
                reached.add(header)
                pending.append(header)
    return reached
