"""What a user should know of a cell that will be built all the same."""

import platform
from collections.abc import Iterator

from orchestrator.knowledge.checks import optional_checks, untried_checks
from orchestrator.knowledge.options import turned_on
from orchestrator.knowledge.system import host_platform, system
from orchestrator.matrix.cells import Cell
from orchestrator.matrix.profile import Profile


def notes_on(profile: Profile) -> Iterator[str]:
    cell = profile.cell
    for name, option in turned_on(cell.settings.cmake).items():
        if option.backend not in cell.backends:
            yield (
                f"{name} does nothing without the {option.backend} backend. "
                f"Give its override `match: {{backend: {option.backend}}}`."
            )
    for name, library in profile.libraries_not_supplied.items():
        yield f"{name} needs {library}, which the base image or `packages` has to supply."
    if cell.optimize == "debug":
        yield "A debug build keeps its symbols. It is a trial, and is in no index."
    for name in sorted(untried_checks()):
        if str(optional_checks()[name]) in cell.checks:
            yield f"The check {name} is untried: it has run on no real TVM."
    if cell.runtime_only:
        yield from _of_runtime_only(profile)
    yield from _of_engine(cell)


def _of_runtime_only(profile: Profile) -> Iterator[str]:
    cell = profile.cell
    yield (
        f"Its test needs the full {cell.engine_platform} wheel of its source, backend and Python. "
        "That is compiled once, whether or not it is a cell too."
    )
    if cell.is_cross:
        yield "It is cross-compiled, and its test is emulated with QEMU. No real board runs it."
    if profile.era.name not in system().runtime_only.shown_for:
        yield f"A runtime-only wheel is untried with a real tree of the {profile.era.name} era."


def _of_engine(cell: Cell) -> Iterator[str]:
    is_foreign = cell.engine_platform != host_platform()
    if cell.engine_platform == "linux-aarch64":
        yield "Building on an Arm engine is untried: no wheel has been built on one."
        if is_foreign:
            yield (
                "A full wheel for linux-aarch64 needs an Arm engine, and this machine is x86-64. "
                "Point DOCKER_HOST at one, or give the cell `runtime_only: true` to cross-compile."
            )
    elif is_foreign and platform.system() == "Darwin":
        yield (
            "It needs x86-64 containers, so this Mac's engine will emulate all of it: the compile, "
            "the packaging and the smoke tests. That is untried. Expect it to be about 2 times as "
            "slow with Rosetta and 10 times with QEMU, where half an hour's compile takes 5 hours. "
            "To avoid it, point DOCKER_HOST at an x86-64 engine."
        )
    elif is_foreign:
        yield "It needs an x86-64 engine, and this machine is Arm. Point DOCKER_HOST at one."
