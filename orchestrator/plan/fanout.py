"""Counts the work that is left, and divides it among the jobs of a GitHub Actions matrix."""

from collections.abc import Sequence
from typing import Any

from orchestrator.base.lists import grouped
from orchestrator.knowledge.system import system
from orchestrator.matrix.cells import with_desktops
from orchestrator.plan.planner import Planned

MOST_JOBS = 256

Group = list[Planned]


def github_matrix(todo: Sequence[Planned], limit: int = MOST_JOBS) -> dict[str, Any]:
    return {"include": [_job(group) for group in _at_most(limit, _by_compile(todo))]}


def work_of(todo: Sequence[Planned]) -> dict[str, int]:
    """Count the work, at most: an unlocked cell may turn out to share a compile."""
    compiles = {key for each in todo for key in _compiles(each)}
    for cell in with_desktops([each.cell for each in todo if not each.build]):
        compiles.add(f"{cell.tvm}-{cell.flavour}-{cell.platform}")
    trees = min(len(compiles), len({(each.cell.tvm, each.cell.engine_platform) for each in todo}))
    return {"trees": trees, "compiles": len(compiles), "smoke_tests": len(todo)}


def _compiles(planned: Planned) -> set[str]:
    builds = planned.build, planned.build and planned.build.desktop
    return {build.compile.key for build in builds if build}


def _by_compile(todo: Sequence[Planned]) -> list[Group]:
    """Group the cells that share a compile, or may: those of one source and backend."""
    joined: list[tuple[set[str], Group]] = []
    for _, group in sorted(grouped(todo, _name).items()):
        keys = {key for each in group for key in _compiles(each)}
        for other in [other for other in joined if other[0] & keys]:  # two names for one tree
            joined.remove(other)
            keys, group = keys | other[0], other[1] + group
        joined.append((keys, group))
    return [group for _, group in joined]


def _at_most(limit: int, groups: list[Group]) -> list[Group]:
    """Join neighbouring groups, mostly backends of one tree, until few enough are left."""
    if len(groups) <= limit:
        return groups
    platforms = grouped(sorted(groups, key=_platform), _platform).values()
    jobs: list[Group] = []
    for own in platforms:
        share = min(len(own), 1 + (limit - len(platforms) + 1) * (len(own) - 1) // len(groups))
        parts: list[Group] = [[] for _ in range(share)]
        for index, group in enumerate(own):
            parts[index * share // len(own)] += group
        jobs += parts
    return jobs


def _job(group: Group) -> dict[str, Any]:
    return {
        "name": _name(group[0]),
        "cells": [each.cell.id for each in group],
        "runner": system().platforms[_platform(group)].runner,
    }


def _name(planned: Planned) -> str:
    """A job's name. It is the same each night, so that it can name a compile cache."""
    return f"{planned.cell.tvm}-{planned.cell.backend}-{planned.cell.engine_platform}"


def _platform(group: Group) -> str:
    return group[0].cell.engine_platform
