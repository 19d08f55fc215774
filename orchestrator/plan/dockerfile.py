"""Renders a build's graph as the Dockerfile that people read and plain `docker build` runs."""

from collections.abc import Iterable

from orchestrator.base import templates
from orchestrator.plan.graph import Build, Environment, Layer

PREVIEW = "PREVIEW: this cell is not locked yet. Run `tvm-matrix lock` to see what will be used."


def rendered(build: Build) -> dict[str, str]:
    config = build.files()["inputs/config.cmake"].content.decode()
    if not build.source:
        config = f"# {PREVIEW}\n{config}"
    return {"Dockerfile": _dockerfile(build), "config.cmake": config}


def _dockerfile(build: Build) -> str:
    return templates.render(
        "Dockerfile.j2",
        build=build,
        preview=None if build.source else PREVIEW,
        builder=_above_base(step.environment for step in build.wheel_steps),
        runtime=[] if build.desktop else _above_base([build.environments["runtime"]]),
    )


def _above_base(goals: Iterable[Environment]) -> list[Environment]:
    """The images whose texts, one after another, make a stage that serves for all the goals."""
    found: dict[str, Environment] = {}
    for goal in goals:
        found |= goal.lineage
    return [each for name, each in found.items() if name != "base" and not isinstance(each, Layer)]
