"""Says of a planned cell whether the store has it, and if not, what changed since it did."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, Literal

from orchestrator.base.templates import cmake_text
from orchestrator.plan.graph import Build, SmokeStep
from orchestrator.plan.model import BuildInfo
from orchestrator.plan.planner import Planned
from orchestrator.plan.settings import CompileSettings
from orchestrator.plan.versions import without_hashes, without_post
from orchestrator.store import format1
from orchestrator.store.model import Catalogue, Entry, Record, RecordedBuild, RecordedStage
from orchestrator.store.store import Store

MOST_NAMED = 3
_FOLDERS = {"patches": "patches", "checks": "smoke scripts"}
_SETTINGS = {"batch_size": "batching", "file_name": "distribution"}
# These change whenever something that is named elsewhere does.
_FOLLOWING = {"patches", "version", "build_tag", "scripts", "prefixes", "libraries_from"}
_FOLLOWING |= {"commit", "date", "level", "strip"}


class Statuses:
    def __init__(
        self, store: Store | None, device: Callable[[SmokeStep], str] | None = None
    ) -> None:
        """With no store to ask, nothing is done. `device` says what a test would now run on."""
        self._store = store
        self._device = device
        self._catalogue = store.catalogue() if store else Catalogue()
        self._current = self._catalogue.current()
        self._passed = {e.build: e for e in self._catalogue.entries.values() if e.passed}
        # Cells share wheels, and each look at a remote store is a request.
        self._holds = cache(lambda wheel: bool(store and store.holds([wheel])))

    def done(self, planned: Planned) -> Entry | None:
        """The cell's current entry, if that is the planned build and nothing is left to do."""
        build, entry = planned.build, self._current.get(planned.slot)
        if not (build and entry and entry.stands_for(build.key)):
            return None
        if not all(map(self._holds, entry.offered_wheels)):
            return None
        if self._device and "gpu" not in entry.runs and self._device(build.smoke) not in entry.runs:
            return None
        return entry

    def of(self, planned: Planned) -> tuple[Literal["todo", "done", "skipped"], str]:
        """The cell's state, and the reason for it."""
        cell, build = planned.cell, planned.build
        if planned.skip:
            return "skipped", planned.skip.reason
        current = self._current.get(planned.slot)
        if build is None:
            changed = f"changed, and not locked yet: {planned.lock_lacks}"
            return "todo", changed if current else "not locked yet"
        if self._store is None:
            return "todo", "the store was not asked"
        if self.done(planned):
            return "done", ""
        if current and current.stands_for(build.key):
            return "todo", "its wheels are missing from the store"
        if f"{cell.id}/{build.key}" in self._catalogue.entries and build.key not in self._passed:
            return "todo", "it failed last time"
        if build.key in self._passed:
            return "todo", "it is built already, and needs only to be listed"
        if current is None:
            return "todo", "not built yet"
        record = self._store.intact_record(current.build)
        found = _changes(self._store, record, build) if record else []
        return "todo", "changed: " + (", ".join(found) or "its inputs")


def _changes(store: Store, record: Record, build: Build) -> list[str]:
    """Why the planned build is not the recorded one, leaving out what follows from other causes."""
    old, new = record.build, format1.recorded(build)
    found = [*_source(old, new), *_stages(old, new), *_additions(old.info, new.info)]
    before, after = _hashes(old), _hashes(new)
    settings: set[str] = set()
    for path in sorted({path for path, _ in before.items() ^ after.items()}):
        step = build.steps.get(path.removesuffix(".json"))
        if path == "config.cmake" and "compile" in old.steps:
            options = _options(build).items() ^ format1.cmake_options(store, record).items()
            found.append(_with(path, (option for option, _ in options)))
        elif step and step.settings and step.name in old.steps:
            planned = _leaves("", step.settings.model_dump(mode="json"))
            differing = set(planned) ^ set(
                _leaves("", format1.settings_of(store, record, step.name))
            )
            settings |= {_SETTINGS.get(key, key) for key, _ in differing} - _FOLLOWING
        elif path != "smoke.json" and not path.endswith("explicit.txt"):
            found.append(_FOLDERS.get(path.rpartition("/")[0], path))
    if old.registry != new.registry:
        found.append("registry")
    # The metadata holds the version, so it is the cause only if nothing else is.
    if found or len(settings) > 1:
        settings.discard("metadata")
    if settings:
        found.append(_with("settings", settings))
    if not found and old.info.desktop != new.info.desktop:
        found.append("the full wheel of its test")
    if not found and _text(old, "runtime") != _text(new, "runtime"):
        found.append("the runtime stage")
    return list(dict.fromkeys(found))


def _text(build: RecordedBuild, stage: str) -> str:
    return build.stages[stage].text if stage in build.stages else ""


def _additions(old: BuildInfo, new: BuildInfo) -> Iterator[str]:
    if old.requires != new.requires:
        yield "requires"
    is_same_tvm = without_post(old.public_version) == without_post(new.public_version)
    if is_same_tvm and without_hashes(old.version) != without_hashes(new.version):
        yield "post"


def _source(old: RecordedBuild, new: RecordedBuild) -> Iterator[str]:
    if not (old.source and new.source):
        return
    if old.source.identity != new.source.identity:
        yield f"source {old.source.identity[:8]} -> {new.source.identity[:8]}"
    elif old.source.tree != new.source.tree:
        yield "the part of the source that is used"
    elif old.source.release != new.source.release:
        yield "the commit's release tag"


def _stages(old: RecordedBuild, new: RecordedBuild) -> Iterator[str]:
    for name in sorted(old.stages.keys() | new.stages.keys()):
        before, after = old.stages.get(name), new.stages.get(name)
        if before is None or after is None:
            yield f"the {name} stage"
        elif before.base != after.base:
            yield "the base image"
        elif differing := _packages(before) ^ _packages(after):
            title = "python" if name == "requirements" else name
            yield _with(f"the {title} packages", (package for package, _ in differing))
        elif before.text != after.text and name != "runtime":
            yield f"the {name} stage"


def _packages(stage: RecordedStage) -> set[tuple[str, str]]:
    conda = {(p.name, p.sha256) for p in (*stage.conda, *stage.unpacked.values())}
    return conda | {(p.name, p.sha256) for p in stage.pip}


def _hashes(build: RecordedBuild) -> dict[str, str]:
    files = list(build.checks)
    for stage in build.stages.values():
        files += stage.files
    for step in build.steps.values():
        files += step.files
    return {file.path: file.sha256 for file in files}


def _options(build: Build) -> dict[str, str]:
    settings = build.compile.settings
    assert isinstance(settings, CompileSettings)
    return {name: cmake_text(value) for name, value in settings.config.items()}


def _leaves(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Each value that the settings give, under its nearest key."""
    if key == "options" or value is None:  # config.cmake names the options
        return
    if isinstance(value, dict) and key not in ("prelude", "speed_ups"):  # told as wholes
        for pair in value.items():
            yield from _leaves(*pair)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(key, item)
    elif key.isprintable():
        yield key, repr(value)


def _with(title: str, names: Iterable[str]) -> str:
    listed = sorted(set(names))
    shown = listed[:MOST_NAMED] + ["..."] * (len(listed) > MOST_NAMED)
    return f"{title} ({' '.join(shown)})" if shown else title
