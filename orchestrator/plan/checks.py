"""The files of a smoke test."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from orchestrator.knowledge.system import system
from orchestrator.knowledge.targets import Target
from orchestrator.matrix.profile import Profile
from orchestrator.plan import scripts
from orchestrator.plan.model import File

OF_FEATURES = frozenset({"rpc", "export-c", "extension", "tune", "commands"})
"""Where one of these is not run, the build lacks the feature, and no other machine would help."""


def smoke_files(
    backends: Sequence[str],
    extra: Sequence[str] = (),
    target: Target | None = None,
    exact: bool = True,
) -> tuple[File, ...]:
    """The files of a smoke step. `extra` are more checks. Unless `exact`, other backends pass."""
    preinstalled = target.preinstalled if target else {}
    own = scripts.of_user("checks", ".py", extra)
    listed = _built_in(backends, bool(preinstalled), exact)
    listed += [[_name_of(path), file.path] for path, file in zip(extra, own, strict=True)]
    settings = {
        "backends": backends,
        "exact": exact,
        "preinstalled": preinstalled,
        "scripts": listed,  # each check's name, its script, and the script's arguments
    }
    return (
        *scripts.of_smoke(),
        scripts.script("smoke/extension.cc", "smoke/extension.cc"),
        *own,
        File.of("smoke.json", json.dumps(settings, indent=2) + "\n"),
    )


def board_files(profile: Profile) -> tuple[File, ...]:
    """The files of a runtime-only cell's test, in which one TVM compiles and another runs."""
    cell, script = profile.cell, "smoke/board/desktop.py"
    own = scripts.of_user("checks", ".py", cell.checks)
    listed = [[name, script, name] for name in ("install", "backends", "network", "rpc", "error")]
    listed += [[f"kernel-{name}", script, "kernel", name] for name in cell.backends[1:]]
    for path, file in zip(cell.checks, own, strict=True):
        listed.append([_name_of(path), script, "script", file.path])
    settings = {
        "backends": cell.backends,
        "machine": profile.platform.machine,
        "triple": profile.platform.triple if cell.is_cross else None,
        "cpu": system().cross.cpu,
        "scripts": listed,
    }
    text = json.dumps(settings, indent=2) + "\n"
    return *scripts.of_board(), *own, File.of("smoke.json", text)


def _name_of(script: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", Path(script).stem)


def _built_in(backends: Sequence[str], has_target: bool, is_ours: bool) -> list[list[str]]:
    listed = [_function("backends")]
    for backend in backends:
        listed.append([f"kernel-{backend}", "smoke/checks.py", "kernel", backend])
    if "cuda" in backends:
        listed.append(_function("compile-cuda"))
    if "opengl" in backends:
        listed.append(_function("source-opengl"))
    listed += map(_function, ("network", "export", "export-tar", "error", "rpc"))
    listed += [_function(name, "headers") for name in ("export-c", "extension")]
    listed += [[name, f"smoke/{name}.py"] for name in ("tune", "commands", "imports")]
    if has_target:
        listed.append(["preinstalled", "smoke/preinstalled.py"])
    if is_ours:
        listed.append(["names", "smoke/names.py"])
    return listed


def _function(name: str, script: str = "checks") -> list[str]:
    return [name, f"smoke/{script}.py", name.replace("-", "_")]
