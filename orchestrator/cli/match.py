"""The `match` command. `pull` shares its options, and what it prints when nothing fits."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from orchestrator.api import matching
from orchestrator.api.matching import Match
from orchestrator.base.templates import comment_text
from orchestrator.cli.options import JSON, MATRIX, STORE, flag, option
from orchestrator.cli.output import print_json, smoke_summary
from orchestrator.match.names import outermost
from orchestrator.plan.versions import without_hashes
from orchestrator.site import lines
from orchestrator.store import origins
from orchestrator.store.model import Entry

NEAREST_SHOWN = 5
GAPS_SHOWN = 8

OPTIONS = {
    "tvm": option("--tvm TVM", "A source's name, a version or range, a commit, or `released`."),
    "backend": option("--backend BACKEND", "Default: the best that has a GPU here, or llvm."),
    "python": option("--python VERSION", "Default: that of python3 on the PATH."),
    "target": option("--target TARGET", "Choose for colab, not for this machine."),
    "platform": option("--platform PLATFORM", "linux-64 or linux-aarch64. Default: this one."),
    "glibc": option("--glibc VERSION", "Default: this machine's."),
    "needs": option("--needs NAME", "A name that TVM must have, such as tvm.relay; repeatable."),
    "files": option("--for FILE", "A .py or .ipynb whose TVM names are needed; repeatable."),
}
_REPEATABLE = {"needs": list[str] | None, "files": list[Path] | None}


def with_options(command: Callable[..., int]) -> Callable[..., int]:
    """Give a command `OPTIONS`, which it gets as its first argument. typer has no groups."""

    @wraps(command)
    def gathering(**given: Any) -> int:
        options = {name: given.pop(name) for name in OPTIONS}
        return command({k: v for k, v in options.items() if v is not None}, **given)

    _, store, *rest = inspect.signature(command).parameters.values()
    added = [
        store.replace(name=name, default=declared, annotation=_REPEATABLE.get(name, str | None))
        for name, declared in OPTIONS.items()
    ]
    vars(gathering)["__signature__"] = inspect.Signature([store, *added, *rest])
    return gathering


@with_options
def match(
    options: dict[str, Any],
    store: str | None = STORE,
    image: bool = flag("--image", "Choose an image, as on Windows and macOS."),
    runtime_only: bool = flag(
        "--runtime-only", "Choose a board's wheel, and the desktop's for it."
    ),
    file: Path = MATRIX,
    as_json: bool = JSON,
) -> int:
    """Print the install line and image of the build that fits, or why none does."""
    found = ask(file, store, options | {"runtime_only": runtime_only}, image or None)
    if as_json:
        print_json(found)
    elif found._entry:
        _print_offer(found, found._entry)
    else:
        print_nothing_fits(found)
    return 0 if found.id else 1


def ask(file: Path, store: str | None, options: dict[str, Any], image: bool | None) -> Match:
    found = matching.match(store, matrix=file, **options, image=image)
    for warning in found.warnings:
        print(f"warning: {comment_text(warning)}", file=sys.stderr)
    return found


def title_of(entry: Entry) -> str:
    """A build's name in messages. A trial shares its id with the release, so it is marked."""
    return f"{entry.id} ({entry.info.optimize})" if entry.info.is_trial else entry.id


def notes_on(entry: Entry) -> list[str]:
    """Shell comments on how the build differs from a plain one, and on what is broken in it."""
    info = entry.info
    notes = [f"# Origin: {origins.describe(info)}"]
    if info.options:
        notes.append(f"# Options: {' '.join(info.options)}")
    if info.patches:
        notes.append(f"# Patches: {' '.join(info.patches)}")
    if info.requires:
        notes.append(f"# Added requirements: {', '.join(info.requires)}")
    gaps = {gap.name: gap.why for gap in entry.gaps}
    shown = outermost(gaps)
    notes += [f"# Known gap: {name} ({gaps[name]})" for name in shown[:GAPS_SHOWN]]
    if (more := len(shown) - GAPS_SHOWN) > 0:
        notes.append(f"# And {more} more known gaps, which --json lists")
    return [comment_text(note) for note in notes]


def print_nothing_fits(matched: Match) -> None:
    store, found = matched._store, matched._answer
    print(f"No build fits ({matched.machine}).")
    print("\nThe nearest:" if found.rejected else "\nThe store is empty.")
    for assessment in found.rejected[:NEAREST_SHOWN]:
        print(f"  {title_of(assessment.entry)}: {comment_text(assessment.reason)}")
    if (more := len(found.rejected) - NEAREST_SHOWN) > 0:
        print(f"  and {more} more, which --json lists")
    if found.image and (line := lines.pull_line(store, found.image)):
        print(f"\nThe image of {title_of(found.image)} would run here:\n  {comment_text(line)}")
    if book := found.notebook:
        python = book.entry.info.python
        print(f"\nThis notebook runs {title_of(book.entry)} there, under Python {python}:")
        print(f"  {store.address(book.key)}")
    if found.proposal and found.proposal.command:
        print(f"\nThis would build one here:\n  {comment_text(found.proposal.command)}")
    if found.proposal and found.proposal.matrix:
        print("\nThis, added to the matrix, would build one:")
        print("".join(f"  {line}\n" for line in found.proposal.matrix.splitlines()), end="")
    if found.proposal and found.proposal.remark:
        print(f"\n{found.proposal.remark}")


def _print_offer(found: Match, entry: Entry) -> None:
    """Print the build that fits, as comments and lines to run that can be pasted into a shell."""
    info = entry.info
    commit = f", commit {info.commit[:10]}" if info.commit else ""
    text = [
        f"# For {found.machine}",
        f"# {title_of(entry)}: TVM {without_hashes(info.version)}{commit}",
    ]
    for device, run in sorted(entry.runs.items()):
        how = "on an emulated board" if device == "emulated" else f"on {device}"
        text.append(f"# Tested {how}, {run.time:%Y-%m-%d}: {smoke_summary(run.smoke)}")
    text += notes_on(entry)
    if (desktop := found.desktop) and found.install:
        text += ["", f"# On the board, {info.platform} with Python {info.python}:", found.install]
        text += ["", f"# On the desktop, {desktop.platform} with Python {desktop.python}:"]
        text.append(desktop.install)
    elif found.install:
        text += ["", found.install]
    if found.run:
        where = "" if found.pull else ", which is only in the engine that built it"
        text += ["", f"# {'Or its' if found.install else 'Its'} image{where}:"]
        text += filter(None, [found.pull, found.run])
    if found.notebook and found.install:
        text += ["", f"# Or a notebook that installs and checks it: {found.notebook}"]
    elif found.notebook:
        text += ["", f"# This TVM needs Python {info.python}. This notebook sets that up:"]
        text.append(f"# {found.notebook}")
    print("\n".join(map(comment_text, text)))
