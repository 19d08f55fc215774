"""Turns a build's graph into a record of format 1, and back.

Such a record holds its Dockerfile and settings as rendered text, and this is the one place that
reads such text. Whoever wrote the store may not be a friend.
"""

import json
import re
from collections.abc import Iterable
from functools import cache as memoised
from functools import partial
from pathlib import Path
from typing import Any

from orchestrator.base.errors import Error, InputError
from orchestrator.base.files import Cache
from orchestrator.knowledge.system import system
from orchestrator.lock.file import describe
from orchestrator.lock.sources import archive
from orchestrator.lock.trees import Trees
from orchestrator.plan.graph import Build, CellTest, Environment, Layer, TreeStep, WheelStep
from orchestrator.plan.model import File
from orchestrator.store.model import SNAPSHOT, Record, RecordedBuild, RecordedStage, RecordedStep
from orchestrator.store.store import REPAIR, Store

_STAGE_FIELDS = ("name", "text", "base", "assembly", "unpacked", "conda", "pip")


def recorded(build: Build) -> RecordedBuild:
    stages, steps = {}, {}
    for name, environment in build.environments.items():
        stages[name] = RecordedStage(
            **{field: getattr(environment, field) for field in _STAGE_FIELDS},
            key=environment.key,
            after=tuple(parent.name for parent in environment.parents),
            files=environment.files,
            packing=environment.packing if isinstance(environment, Layer) else None,
        )
    for name, step in build.steps.items():
        stage = step.environment.name
        steps[name] = RecordedStep(name=name, key=step.key, stage=stage, files=step.files)
    return RecordedBuild(
        key=build.key,
        info=build.info,
        source=build.source,
        stages=stages,
        steps=steps,
        checks=build.smoke.files,
        registry=build.smoke.registry,
    )


def restore_steps(store: Store, cache: Cache, record: Record) -> tuple[WheelStep, ...]:
    """The steps that made the record's wheels."""
    return _Restored(store, cache, record).wheel_steps


def restore_build(store: Store, cache: Cache, record: Record) -> Build:
    """The whole graph of a record that has an image."""
    build, info = record.build, record.build.info
    if info.runtime_only:
        raise Error("A runtime-only build has no image in which it could be tested again.")
    restored = _Restored(store, cache, record)
    smoke = CellTest(
        environment=restored.environment("checks" if "checks" in build.stages else "runtime"),
        files=restored.files(build.checks),
        wants_gpu="cuda" in info.backends,
        target=info.target,
        registry=build.registry,
    )
    if not {"base", "runtime"} <= smoke.environment.lineage.keys():
        raise _damaged(build, "would test an image that is not its own")
    return Build(info, restored.compile, restored.wheel_steps, smoke)


class _Restored:
    """The nodes of a record, with every file checked against its hash.

    A key names an image that later builds reuse, so each is worked out and none is believed.
    """

    def __init__(self, store: Store, cache: Cache, record: Record) -> None:
        self._build, info = record.build, record.build.info
        _check_shape(self._build)
        self._fetch = partial(store.fetch, cache)
        self._inputs = {stored.sha256: stored for stored in record.inputs}
        self.environment = memoised(self._environment)
        self.compile = TreeStep(**self._step("compile", info.backend), lane="compile")
        steps = [WheelStep(**self._step("package", info.backend), libraries=self.compile)]
        if "bindings" in self._build.steps:
            steps.append(WheelStep(**self._step("bindings", f"py{info.python}"), lane="bindings"))
        self.wheel_steps = tuple(steps)

    def files(self, files: Iterable[File]) -> tuple[File, ...]:
        restored = []
        for file in files:
            if file.sha256 not in self._inputs:
                raise _damaged(self._build, f"lacks {file.path}")
            content = self._fetch(self._inputs[file.sha256]).read_bytes()
            restored.append(file.model_copy(update={"content": content}))
        return tuple(restored)

    def _environment(self, name: str) -> Environment:
        stage = self._build.stages[name]
        kind = partial(Layer, packing=stage.packing) if stage.packing else Environment
        return kind(
            **{field: getattr(stage, field) for field in _STAGE_FIELDS},
            platform=self._build.info.engine_platform,
            parents=tuple(map(self.environment, stage.after)),
            files=self.files(stage.files),
            installs=self.wheel_steps if name == "runtime" else (),
        )

    def _step(self, name: str, detail: str) -> dict[str, Any]:
        build = self._build
        return {
            "name": name,
            "title": f"{build.info.public_version} {detail}",
            "environment": self.environment(build.steps[name].stage),
            "files": self.files(build.steps[name].files),
            "source": build.source,
            "code": build.source and build.source.tree.hash,
        }


def restore_tree(store: Store, trees: Trees, record: Record) -> Path:
    """The record's source tree as a tar file, checked against its hash."""
    source = record.build.source
    if source is None:
        raise _damaged(record.build, "names no source")
    spec, path = source.spec, trees.path_of(source)
    snapshot = next((stored for stored in record.inputs if stored.name == SNAPSHOT), None)
    if snapshot:
        tree = archive.read_snapshot(store.fetch(trees.cache, snapshot), spec)
        if tree.hash() != source.tree.hash:
            raise _damaged(record.build, "holds another tree than the one it names")
        tree.save(path)
        return path
    if spec.path:
        raise _damaged(record.build, "lacks its source tree")
    is_remote = "://" in store.storage.address("builds")
    if is_remote and spec.is_on_this_machine and not trees.own_spec(source):
        raise InputError(
            f"A record in a remote store asks for {describe(spec)}, a place on this machine.",
            "If that source is yours, pass a matrix that names it with -f.",
        )
    return trees.supply(source)


def cmake_options(store: Store, record: Record) -> dict[str, str]:
    """What its config.cmake sets, with each value as it is written there."""
    text = _text_of(store, record, "compile", "config.cmake")
    option = r'(?m)^(?:set\(|string\(JOIN " " )(\w+) (?:\$ENV\{LDFLAGS\} )?(.*)\)$'
    return dict(re.findall(option, text, re.ASCII))


def settings_of(store: Store, record: Record, step: str) -> Any:
    """What the step was told. Empty if the store has lost the file."""
    try:
        return json.loads(_text_of(store, record, step, f"{step}.json"))
    except (ValueError, RecursionError):
        return {}


def compile_jobs(store: Store, record: Record) -> list[int]:
    """The numbers of jobs that its compile ran with, which only the log tells."""
    counts = []
    for output in record.outputs:
        for log in output.logs:
            if log.name == "compile.log" and (found := store.storage.read(log.key)):
                counts += re.findall(rb"(?m)^\$ ninja -j (\d{1,4}) ", found.content)
    return [int(count) for count in counts]


def _text_of(store: Store, record: Record, step: str, path: str) -> str:
    hashes = {file.sha256 for file in record.build.steps[step].files if file.path == path}
    stored = next((each for each in record.inputs if each.sha256 in hashes), None)
    return store.text(stored) if stored else ""


def _check_shape(build: RecordedBuild) -> None:
    for platform in build.info.platform, build.info.engine_platform:
        if platform not in system().platforms:
            raise _damaged(build, f"is for {platform}, which is no known platform")
    builders: set[str] = set()  # the stages that hold no wheel
    seen: set[str] = set()
    for name, stage in build.stages.items():
        if stage.name != name or not seen >= {*stage.after}:
            raise _damaged(build, f"has a {name} stage that is out of place")
        if line := _reaching_out(stage):
            raise _damaged(build, f"would have the engine fetch something, with {line[:80]!r}")
        seen.add(name)
        if name != "runtime" and builders >= {*stage.after}:
            builders.add(name)
    for name, step in build.steps.items():
        if step.name != name or step.stage not in builders or build.stages[step.stage].packing:
            raise _damaged(build, f"has a {name} step that is out of place")
    images = set() if build.info.runtime_only else {"runtime"}
    if missing := (images - seen) | ({"compile", "package"} - build.steps.keys()):
        raise _damaged(build, f"lacks {', '.join(sorted(missing))}")


def _reaching_out(stage: RecordedStage) -> str | None:
    """RUN has no network, but the engine itself would follow an address in FROM, ADD or COPY.

    Podman also obeys RUN's own options, such as `--network=host` and `--mount=from=IMAGE`.
    """
    known = [*stage.after, *(["wheels"] if stage.name == "runtime" else [])]
    images = "|".join(map(re.escape, [*known, stage.base or "scratch"]))
    allowed = (
        rf"FROM ({images}) AS {re.escape(stage.name)}",
        rf"COPY( --from=({images}))?( --chown=\d+:\d+)?( [\w/][\w/.*+-]*)+",
        r"ADD( [\w/][\w/.+-]*)+",
        r"RUN [\w/\[](.*[^\\\s]|.* \\)",
    )
    # The last two could hide one of the others: a split word, and another escape character.
    suspect = re.compile(r"(?i)^\W*(FROM|COPY|ADD|RUN|ONBUILD)\b|(?<! )\\\s*$|^\W*escape\s*=")
    for line in stage.text.split("\n"):
        is_comment = line.startswith("#") and "=" not in line
        if not is_comment and suspect.search(line):
            if not any(re.fullmatch(form, line, re.ASCII) for form in allowed):
                return line
    return None


def _damaged(build: RecordedBuild, what: str) -> Error:
    return Error(f"The record of build {build.key[:12]} {what}.", REPAIR)
