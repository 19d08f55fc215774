"""Decides which files are compiled together, and how to go on when that fails.

Only paths, file contents and the compiler's errors have a say, so the outcome never varies.
"""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import prelude
from objects import Command
from step import DIAGNOSTIC, SOURCE

# Files that a backend adds or swaps are batched apart, so that the other batches stay cached.
BACKEND_WORD = re.compile(r"cuda|cublas|cudnn|opencl|opengl|vulkan|spirv")
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(include|define|undef)\b[ \t]*(\w*)", re.MULTILINE)
CMAKES_LEVEL = "-O3"
# Of source in a batch. With many cores, the longest batch is the whole wait.
MOST_BYTES = 250_000
MOST_COLD_BYTES = 300_000
LARGE_FOLDER = 4  # full batches. Fewer save less than a prelude of their own takes to compile


@dataclass(frozen=True)
class Batch:
    members: tuple[Command, ...]
    prelude: str = ""
    """The text of the precompiled header that it starts from."""
    flags: tuple[str, ...] = ()
    """What follows the tree's own flags, to save the compiler work."""
    common_prelude: str = ""
    """The one to go back to, if its prelude is the longer one of a folder."""

    def part(self, members: Sequence[Command]) -> "Batch":
        return replace(self, members=tuple(members))


@dataclass(frozen=True)
class Savings:
    """The flags that spare the optimiser work, and the files that may have them."""

    flags: Sequence[str] = ()
    """For every batch that has a prelude."""
    cold_flags: Sequence[str] = ()
    """As well, for those of them that are in one of the `cold_folders`."""
    cold_folders: Sequence[str] = ()
    unshipped: Collection[Path] = field(default_factory=frozenset)
    """Objects whose code is in no wheel, and needs no optimising."""

    def flags_for(self, command: Command, has_prelude: bool) -> tuple[str, ...]:
        if command.output in self.unshipped:
            return ("-O0",)
        if not has_prelude or _of_runtime([command]):
            return ()
        return *self.flags, *(self.cold_flags if self.is_cold(command) else ())

    def is_cold(self, command: Command) -> bool:
        in_folder = any(f"/{folder}/" in str(command.source) for folder in self.cold_folders)
        return in_folder or command.output in self.unshipped


@dataclass(frozen=True)
class Retreat:
    """What to compile in place of a batch that failed, and the speed-up that this gives up."""

    parts: list[Batch]
    dropped: str


def plan(
    commands: Sequence[Command], size: int, macros: Mapping[str, str] | None, savings: Savings
) -> list[Batch]:
    """`macros` start each prelude. With None, no header is precompiled."""
    alike: dict[object, list[Command]] = defaultdict(list)
    for command in sorted(commands, key=lambda command: (command.source, command.output)):
        alike[command.target, command.flags].append(command)
    with_prelude = _targets_with_a_prelude(commands, size, savings.unshipped)
    planned: list[Batch] = []
    for files in alike.values():
        text, of_folders = "", dict[Path, str]()
        if macros is not None and files[0].target in with_prelude and not _of_runtime(files):
            text, of_folders = _preludes_of(files, size, macros)
        groups: dict[tuple[tuple[str, ...], str, bool], list[Command]] = defaultdict(list)
        for command in files:
            if _configures_a_header(command.source):
                planned.append(Batch((command,), flags=savings.flags_for(command, False)))
            else:
                flags = savings.flags_for(command, bool(text))
                groups[flags, _backend_of(command), savings.is_cold(command)].append(command)
        for (flags, _, is_cold), group in groups.items():
            for part in _cut(group, size, MOST_COLD_BYTES if is_cold else MOST_BYTES):
                longer = _for_most(part, of_folders)
                planned.append(Batch(tuple(part), longer or text, flags, longer and text))
    return planned


def _targets_with_a_prelude(
    commands: Sequence[Command], size: int, unshipped: Collection[Path]
) -> set[str]:
    """It pays from two batches on. The runtime, which deployed models run on, has none."""
    targets: dict[str, list[Command]] = defaultdict(list)
    for command in commands:
        if not _backend_of(command) and command.output not in unshipped:
            targets[command.target].append(command)
    return {name for name, files in targets.items() if len(files) > size and not _of_runtime(files)}


def _preludes_of(
    files: Sequence[Command], size: int, macros: Mapping[str, str]
) -> tuple[str, dict[Path, str]]:
    """The prelude of them all, and one for each large folder. One batch gets the macros alone."""
    counted = [command for command in files if not _backend_of(command)]
    if not counted or len(list(_cut(counted, size, MOST_BYTES))) == 1:
        return prelude.text_of(macros, []), {}
    common = prelude.common_headers(counted, SOURCE)
    top = Path(os.path.commonpath([command.source.parent for command in counted]))
    folders: dict[Path, list[Command]] = defaultdict(list)
    for command in counted:
        folders[top / command.source.relative_to(top).parts[0]].append(command)
    # Each stands alone. clang 19 loses macros when it precompiles one header on top of another.
    texts = {}
    for folder, inside in folders.items():
        if len(inside) > LARGE_FOLDER * size:
            if more := prelude.further_headers(inside, SOURCE, common):
                texts[folder] = prelude.text_of(macros, [*common, *more])
    return prelude.text_of(macros, common), texts


def _for_most(files: Sequence[Command], of_folders: Mapping[Path, str]) -> str:
    for folder, text in of_folders.items():
        if sum(folder in command.source.parents for command in files) > len(files) / 2:
            return text
    return ""


def _of_runtime(files: Sequence[Command]) -> bool:
    return sum("runtime" in command.source.parts for command in files) > len(files) / 2


def _backend_of(command: Command) -> str:
    word = BACKEND_WORD.search(str(command.source))
    return word[0] if word else ""


def _cut(files: Sequence[Command], size: int, most_bytes: int) -> Iterator[Sequence[Command]]:
    """Cut where the folder changes most, and among equals by a hash of the name.

    Neither depends on a file's position, so a new file leaves nearly all other batches alone.
    """
    weight = sum(command.source.stat().st_size for command in files)
    if len(files) == 1 or (len(files) <= size and weight <= most_bytes):
        yield files
        return

    def rank(index: int) -> tuple[int, bytes]:
        before, after = files[index - 1].source, files[index].source
        shared = len(Path(os.path.commonpath([before.parent, after.parent])).parts)
        return shared, hashlib.sha256(bytes(after)).digest()

    least = max(1, min(size, len(files)) // 3)
    at = min(range(least, len(files) - least + 1), key=rank)
    yield from _cut(files[:at], size, most_bytes)
    yield from _cut(files[at:], size, most_bytes)


def _directives(source: Path) -> list[tuple[str, str]]:
    return DIRECTIVE.findall(source.read_text(encoding="utf-8", errors="replace"))


def _configures_a_header(source: Path) -> bool:
    """In a batch the header might be included already, and would silently miss the macro."""
    kinds = [kind for kind, _ in _directives(source)]
    return any(kind != "include" and "include" in kinds[i:] for i, kind in enumerate(kinds))


def text_of(batch: Batch) -> str:
    """The batch as one file, in which no member sees the macros of another."""
    lines = []
    for command in batch.members:
        macros = sorted({name for kind, name in _directives(command.source) if kind != "include"})
        lines += [f'#pragma push_macro("{name}")' for name in macros]
        lines.append(f'#include "{command.source}"')
        lines += [f'#pragma pop_macro("{name}")' for name in macros]
    return "\n".join(lines) + "\n"


def culprit(batch: Batch, messages: str) -> int | None:
    """The position of the member that the compiler's first error lies in, if it names one."""
    error = DIAGNOSTIC.search(messages)
    # The include stack, which ends in the error's own line, leads through the member at fault.
    stack = messages[: error.end()] if error else ""
    positions = [stack.rfind(f"{command.source}:") for command in batch.members]
    return positions.index(max(positions)) if max(positions) >= 0 else None


def retreat(batch: Batch, at: int | None, level: str) -> Retreat | None:
    """One step towards the tree's plain build; None if the batch is there already.

    `at` is the culprit, and `level` the optimisation flag that stands in for CMake's.
    """
    members = batch.members
    if batch.common_prelude and not at:
        shorter = Batch(members, batch.common_prelude, batch.flags)
        return Retreat([shorter], "its folder's precompiled header")
    if batch.prelude and not at:  # no other file came before the error
        return Retreat([Batch(members)], "the precompiled header")
    if len(members) > 1:
        cut = len(members) // 2 if at is None else max(1, at)
        first, second = batch.part(members[:cut]), batch.part(members[cut:])
        # The culprit's part first: if the error is the tree's own, it shows without delay.
        return Retreat([second, first] if at else [first, second], "batching")
    if (plain := plainly(members[0], level)) != members[0]:
        return Retreat([Batch((plain,))], f"{level} for {CMAKES_LEVEL}")
    return None


def plainly(command: Command, level: str) -> Command:
    flags = tuple(CMAKES_LEVEL if flag == level else flag for flag in command.flags)
    return replace(command, flags=flags)
