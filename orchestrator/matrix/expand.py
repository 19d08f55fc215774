"""Multiplies the axes into cells, then applies exclude, include and overrides."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from orchestrator.base.errors import suggest
from orchestrator.base.model import M, Model
from orchestrator.knowledge.system import host_platform
from orchestrator.knowledge.targets import targets
from orchestrator.matrix.cells import Cell, Optimize
from orchestrator.matrix.document import Document, Location
from orchestrator.matrix.schema import Inclusion, Options, Override, Selector, Settings

MAX_CELLS = 50_000
AXES = ("tvm", "backend", "python", "platform")
DESKTOP = "linux-64"
_DEBUG_FLAG = re.compile(r"-g(gdb|dwarf-?)?[1-5]?")


class Point(NamedTuple):
    """A place in the matrix. Overrides pick by it, so a full and a runtime-only cell share them."""

    tvm: str
    backend: str
    python: str
    platform: str


def expand(
    document: Document,
    axes: dict[str, list[str]],
    options: Options,
    exclude: Mapping[Location, Selector],
    include: Mapping[Location, Inclusion],
    overrides: Mapping[Location, Override],
) -> tuple[Cell, ...]:
    listed = _product(document, ("tvm",), [axes[axis] for axis in AXES], 0)
    index = _index(listed)
    excluded: set[Point] = set()
    for location, selector in exclude.items():
        excluded |= _matches(document, location, selector, index, unions=False)
    # Each point, with whether it is listed as runtime-only.
    wanted = [(point, False) for point in listed if point not in excluded]
    for location, inclusion in include.items():
        points = _included(document, axes, location, inclusion, len(set(wanted)))
        wanted += [(point, inclusion.runtime_only) for point in points]
    if not wanted and not document.mistakes:
        document.mistake(("exclude",), "every cell is excluded. Exclude fewer.")

    platforms = {*axes["platform"], *(name for each in include.values() for name in each.platform)}
    # One matrix gives the same builds everywhere, unless it leaves the choice to the machine.
    desktop = DESKTOP if DESKTOP in platforms else host_platform()
    desktops = {
        point: point if point.platform == DESKTOP else point._replace(platform=desktop)
        for point, _ in wanted
    }
    applying = _applying(document, overrides, desktops)
    defaults = Settings(distribution=options.distribution, batching=options.batching)
    merged = {
        locations: _merge(Settings, [defaults, *(overrides[location] for location in locations)])
        for locations in set(applying.values())
    }

    def cell(point: Point, runtime_only: bool) -> Cell:
        settings = merged[applying[point]]
        is_beside_others = runtime_only or len(platforms) > 1
        return Cell(
            *point,
            optimize=_optimize(settings, options.optimize),
            settings=settings,
            desktop=cell(desktops[point], False) if runtime_only else None,
            names_platform=point.platform != DESKTOP and is_beside_others,
        )

    kinds = []
    for point, runtime_only in wanted:
        said = [runtime_only, *(overrides[location].runtime_only for location in applying[point])]
        kinds.append((point, [each for each in said if each is not None][-1]))
    return tuple(itertools.starmap(cell, dict.fromkeys(kinds)))


def _applying(
    document: Document, overrides: Mapping[Location, Override], desktops: Mapping[Point, Point]
) -> dict[Point, tuple[Location, ...]]:
    """The overrides of each point, and of each point's desktop, which may be no cell itself."""
    applying: dict[Point, tuple[Location, ...]] = dict.fromkeys([*desktops, *desktops.values()], ())
    index = _index(applying)
    for location, override in overrides.items():
        for point in _matches(document, location, override.match, index, unions=True):
            applying[point] += (location,)
    return applying


def _product(
    document: Document, at: Location, values: Sequence[Sequence[str]], so_far: int
) -> list[Point]:
    if so_far + math.prod(map(len, values)) > MAX_CELLS:
        document.mistake(at, f"this makes more than {MAX_CELLS} cells. Split the matrix.")
        raise document.error()
    points = []
    for tvm, backend, python, platform in itertools.product(*values):
        target = targets().get(python)
        points.append(Point(tvm, backend, python, target.platform if target else platform))
    return points


def _included(
    document: Document, axes: dict[str, list[str]], at: Location, inclusion: Inclusion, so_far: int
) -> list[Point]:
    sources: list[str] = []
    for pattern in inclusion.tvm or ["*"]:
        found = [name for name in axes["tvm"] if fnmatchcase(name, pattern)]
        if not found and "tvm" not in document.doubtful:
            hint = suggest(pattern, axes["tvm"])
            document.mistake((*at, "tvm"), f"no source is named {pattern!r}. {hint}")
        sources += found
    others = [getattr(inclusion, axis) or axes[axis] for axis in AXES[1:]]
    points = _product(document, at, [sources, *others], so_far)
    if not inclusion.platform:
        return points
    kept = [point for point in points if point.platform in inclusion.platform]
    if points and not kept:
        problem = f"{points[0].python} is always {points[0].platform}."
        document.mistake((*at, "platform"), f"{problem} Give this entry a `python` such as 3.12.")
    return kept


def _matches(
    document: Document,
    at: Location,
    selector: Selector,
    index: Sequence[dict[str, set[Point]]],
    unions: bool,
) -> set[Point]:
    picks, hint = [], "No cell has these values together."
    for axis, points in zip(AXES, index, strict=True):
        patterns = getattr(selector, axis)
        if not patterns:
            continue
        values = [value for value in points if _is_picked(axis, value, patterns, unions)]
        if not values and axis in document.doubtful:
            return set()
        if not values:
            hint = f"No cell has {axis} {patterns[0]!r}. {suggest(patterns[0], points)}"
        picks.append(set().union(*(points[value] for value in values)))
    matched = set.intersection(*picks) if picks else set().union(*index[0].values())
    if not matched and index[0]:
        document.mistake(at, f"this entry of {at[0]} matches nothing. {hint}")
    return matched


def _optimize(settings: Settings, asked: Optimize) -> Optimize:
    """Tell how a cell is optimised: CMake options can make it a trial, whatever was asked."""
    if not settings.cmake:
        return asked
    flags = " ".join(value for name, value in settings.cmake.items() if "CXX_FLAGS" in name).split()
    build_type = settings.cmake.get("CMAKE_BUILD_TYPE", "Release").lower()
    if build_type in ("debug", "relwithdebinfo") or any(map(_DEBUG_FLAG.fullmatch, flags)):
        return "debug"
    if "-O0" in flags or build_type not in ("release", "minsizerel"):
        return "quick"
    return asked


def _index(points: Iterable[Point]) -> list[dict[str, set[Point]]]:
    index: list[dict[str, set[Point]]] = [defaultdict(set) for _ in AXES]
    for point in points:
        for by_value, value in zip(index, point, strict=True):
            by_value[value].add(point)
    return index


def _is_picked(axis: str, value: str, patterns: Sequence[str], unions: bool) -> bool:
    """Match a value. cuda picks any version; with `unions`, a backend picks each union with it."""
    names = [value]
    if axis == "backend":
        names.append(re.sub(r"cuda-[\d.]+", "cuda", value))
        if unions:
            names += "+".join(names).split("+")
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _merge(kind: type[M], layers: Sequence[M]) -> M:
    merged = dict(kind())
    for layer in layers:
        for name, old in merged.items():
            new = getattr(layer, name)
            if isinstance(old, tuple):
                merged[name] = tuple(dict.fromkeys(old + new))
            elif isinstance(old, dict):
                merged[name] = old | new
            elif isinstance(old, Model):
                merged[name] = _merge(type(old), [old, new])
            elif new is not None:
                merged[name] = new
    return kind().model_copy(update=merged)
