"""The compile step: configures the tree, compiles it in batches, and lays out its wheels.

With --dry-run it stops before the compile.
"""

import json
import os
import re
import shlex
import shutil
import sys
import tarfile
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import batches
import configure
import projects
import rehearsal
import toolchain
from batches import Savings
from compilers import Compilers
from configure import Target
from link import link
from objects import Command
from step import BUILD, OUT, SOURCE, Settings, lap, main, output_of, report, run
from unity import Unity

LICENCES = ("LICENSE*", "NOTICE*", "licenses/*", "3rdparty/*/LICENSE*")
OPTIMISED = "-O2"  # our own level. A level that the matrix names is left as it is


def compile_tree(settings: Settings) -> None:
    toolchain.activate(settings)
    if settings["strip"]:
        os.environ["LDFLAGS"] += " -Wl,--strip-all"
    report("phase", name="configure")
    defines = projects.cmake_defines(settings["projects"], settings["version"])
    targets = configure.configure(settings, defines)
    lap("configure")
    packaged = rehearsal.rehearse(settings, targets)
    lap("rehearse")
    if "--dry-run" in sys.argv:
        return
    # Programs that an option adds, such as tvm_rpc, are in no tree's packaging.
    wanted = configure.built_by_default().difference(packaged)
    programs = [target.file for target in targets if target.is_program and target.file in wanted]
    files = [str(file).removeprefix(f"{BUILD}/") for file in (*packaged, *programs)]

    bindings = SOURCE / (settings["bindings"] or "no bindings")
    of_bindings = [target for target in targets if target.folder.is_relative_to(bindings)]

    report("phase", name="compile")
    speed_ups = settings["speed_ups"] or {}
    compilers = Compilers(BUILD, toolchain.jobs(), speed_ups.get("allocator", {}))
    unity = Unity(BUILD, compilers, settings["level"])
    if commands := _commands_for(files):
        # At every level, so that a quick build tries the batches of an optimised one.
        savings = Savings(cold_folders=speed_ups.get("cold_folders", ()))
        if speed_ups and settings["level"] == OPTIMISED:
            savings = replace(
                savings,
                flags=speed_ups["flags"],
                cold_flags=speed_ups["cold_flags"],
                unshipped=_only_linked_against(files, commands, targets, of_bindings),
            )
        planned = batches.plan(commands, settings["batch_size"], settings["prelude"], savings)
        lap("plan")
        unity.compile(planned)
        lap("compile")
    report("phase", name="link")
    link(files, unity, toolchain.jobs())
    lap("link")

    facts = {
        "dropped": [asdict(dropped) for dropped in sorted(unity.dropped)],
        "of_bindings": [target.file.name for target in of_bindings],
        "static": _static_archives(files),
    }
    _hand_on(rehearsal.lay_out(settings), programs, facts)


def _commands_for(files: Sequence[str]) -> list[Command]:
    """The C++ compiles that they need, with generated headers and sources already in place."""
    listed = output_of("ninja", "-t", "compdb-targets", *files, cwd=BUILD)
    launcher = os.environ["CMAKE_CXX_COMPILER_LAUNCHER"]
    lines = {entry["command"] for entry in json.loads(listed)}
    commands = [
        Command.parse(shlex.split(line)[1:], BUILD) for line in lines if line.startswith(launcher)
    ]
    if owners := sorted({command.target for command in commands}):
        run("ninja", *(f"cmake_object_order_depends_target_{name}" for name in owners), cwd=BUILD)
    return commands


def _only_linked_against(
    files: Sequence[str],
    commands: Sequence[Command],
    targets: Sequence[Target],
    of_bindings: Sequence[Target],
) -> set[Path]:
    """Objects that go only into the bindings' shared libraries, which another step builds."""
    needed = output_of("ninja", "-t", "inputs", "--no-shell-escape", *files, cwd=BUILD)
    shipped = {BUILD / name for name in files}
    built = shipped | {BUILD / line for line in needed.splitlines()}
    theirs = {each.file for each in of_bindings if each.file.suffix == ".so"} - shipped
    ours = {each.file for each in targets if each.file in built} - theirs
    objects = {command.output for command in commands}
    return (objects & _linked_into(theirs & built)) - _linked_into(ours)


def _linked_into(files: Collection[Path]) -> set[Path]:
    names = [os.path.relpath(file, BUILD) for file in files]
    listed = output_of("ninja", "-t", "query", *names, cwd=BUILD) if names else ""
    return {BUILD / line.strip(" |") for line in listed.splitlines()}


def _static_archives(files: Sequence[str]) -> list[str]:
    commands = output_of("ninja", "-t", "commands", *files, cwd=BUILD)
    archives = {*re.findall(r"/opt/\S+\.a\b", commands), toolchain.static_libstdcxx()}
    return sorted(str(Path(archive).resolve()) for archive in archives)


def _hand_on(wheels: Sequence[Path], programs: Sequence[Path], facts: Settings) -> None:
    """One archive with a folder for each wheel, the programs, and the tree's licences."""
    destination = OUT / "libraries"
    shutil.rmtree(destination, ignore_errors=True)
    destination.mkdir()
    with tarfile.open(destination / "layout.tar", "w", dereference=True) as archive:
        for wheel in wheels:
            archive.add(wheel, wheel.name)
        for program in programs:
            archive.add(program, f"programs/{program.name}")
        for text in (text for pattern in LICENCES for text in SOURCE.glob(pattern)):
            if text.is_file():
                archive.add(text, f"licenses/{text.relative_to(SOURCE)}")
    (destination / "facts.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main("compile", compile_tree)
