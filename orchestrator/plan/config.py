"""Writes a cell's config.cmake."""

import re

from orchestrator.base import templates
from orchestrator.knowledge.backends import backends
from orchestrator.knowledge.system import system
from orchestrator.matrix.profile import Profile
from orchestrator.plan.model import File

LEVELS = {"release": "-O2", "quick": "-O0", "debug": "-O2"}
CMAKES_LEVEL = "-O3"
FLAGS = re.compile(r"CMAKE_\w+_FLAGS(_\w+)?")
LINKER_FLAGS = re.compile(r"CMAKE_(SHARED|MODULE|EXE)_LINKER_FLAGS")


def our_level(profile: Profile) -> str:
    """The optimisation flag that stands in for CMake's slower one; empty if there is none."""
    if profile.cell.plain or _has_level(profile, "CXX"):
        return ""
    return LEVELS[profile.cell.optimize]


def sections_of(profile: Profile, has_sdk: bool) -> dict[str, dict[str, str]]:
    """The options, under their headings."""
    era = profile.era
    sections = {"Backends": _backends(profile), "Build": _build(profile, has_sdk)}
    own = {era.option(name): value for name, value in sorted(profile.cell.settings.cmake.items())}
    for options in sections.values():
        for name in own.keys() & options.keys():
            ours = options.pop(name)
            if FLAGS.fullmatch(name):
                own[name] = f"{ours} {own[name]}"
    return sections | {"From the matrix": own}


def file_of(sections: dict[str, dict[str, str]]) -> File:
    # Ours are in the environment, which CMake reads only as a default.
    after_ours = [name for name in sections["From the matrix"] if LINKER_FLAGS.fullmatch(name)]
    text = templates.render("config.cmake.j2", sections=sections, after_ours=after_ours)
    return File.of("config.cmake", text)


def _backends(profile: Profile) -> dict[str, str]:
    switches = {}
    for name, backend in backends().items():
        if name in profile.backends:
            switches[backend.option] = "ON"
        elif not backend.feature or profile.has(backend.feature):
            switches[backend.option] = "OFF"
    switches["USE_LLVM"] = profile.era.llvm.command or system().use_llvm
    if profile.cell.runtime_only:
        switches["USE_LLVM"] = "OFF"
    for need in profile.needs:
        switches |= {name: profile.fill(value) for name, value in need.cmake.items()}
    return {profile.era.option(name): value for name, value in switches.items()}


def _build(profile: Profile, has_sdk: bool) -> dict[str, str]:
    level = CMAKES_LEVEL if profile.cell.plain else LEVELS[profile.cell.optimize]
    options = {"CMAKE_BUILD_TYPE": "Release"}
    for language in "C", "CXX":
        # These come last on the command line, where they would overrule the matrix's own level.
        flags = "-DNDEBUG" if _has_level(profile, language) else f"{level} -DNDEBUG"
        options[f"CMAKE_{language}_FLAGS_RELEASE"] = flags
    if has_sdk:  # TVM finds a library, and takes for granted that its headers are on the path
        for language in ("C", "CXX", "CUDA") if profile.cuda else ("C", "CXX"):
            options[f"CMAKE_{language}_STANDARD_INCLUDE_DIRECTORIES"] = "/opt/sdk/include"
    return options | {profile.era.option(name): value for name, value in profile.era.cmake.items()}


def _has_level(profile: Profile, language: str) -> bool:
    cmake, name = profile.cell.settings.cmake, f"CMAKE_{language}_FLAGS"
    flags = f"{cmake.get(name, '')} {cmake.get(f'{name}_RELEASE', '')}"
    return any(flag.startswith("-O") for flag in flags.split())
