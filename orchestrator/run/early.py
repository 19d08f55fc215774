"""Finds, in a tree that is configured but not compiled, what would make a cell fail afterwards."""

import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pydantic import AfterValidator, BaseModel

from orchestrator.base.errors import StepFailedError
from orchestrator.base.model import Line
from orchestrator.lock.file import LockedSource
from orchestrator.plan.graph import Build, Node, TreeStep
from orchestrator.plan.steps import configure_step
from orchestrator.run import cached
from orchestrator.run.scheduler import Outputs
from orchestrator.run.steps import perform, recall
from orchestrator.run.worker import Worker
from orchestrator.smoke.needs import missing_names


@dataclass(frozen=True, kw_only=True, eq=False)
class TreeFetch(Node):
    """Gets a locked tree into the cache, so that this overlaps the making of the builder."""

    name: str = "tree"
    source: LockedSource

    @property
    def inputs(self) -> object:
        return self.source


@perform.register
def _fetch(fetch: TreeFetch, worker: Worker, outputs: Outputs) -> Path:
    return worker.tree(fetch.source)


@dataclass(frozen=True, kw_only=True, eq=False)
class EarlyCheck(Node):
    """Configures a cell's tree, and looks it over. Its `title` is the cell's id."""

    name: str = "early-check"
    portable: bool = True
    build: Build

    @property
    def inputs(self) -> object:
        return self.title, self.build.key

    @cached_property
    def needs(self) -> tuple[TreeFetch, TreeStep]:
        assert self.build.source, "a preview cannot be run"
        return TreeFetch(source=self.build.source), configure_step(self.build.compile)


class CheckBeforeCompile(EarlyCheck):
    """An early check that is left out where the compile is, as its wheels are in the store."""


@recall.register
def _is_packaged(check: CheckBeforeCompile, worker: Worker) -> bool | None:
    return True if worker.store.output(check.build.steps["package"].key) else None


class _Declared(BaseModel):
    """What a project of the patched tree says of its wheel."""

    name: Line
    requires_python: Annotated[str, AfterValidator(lambda text: str(SpecifierSet(text)))]
    python_api: str


class _Packaging(BaseModel):
    wheels: list[_Declared]
    bindings: _Declared | None


@perform.register
def _check(check: EarlyCheck, worker: Worker, outputs: Outputs) -> None:
    _, configure = check.needs
    left = {path.name: path for path in outputs[configure.key]}
    log = worker.runner.log_of(configure)
    log.touch()
    try:
        with zipfile.ZipFile(left["python.zip"]) as archive:
            sources = {name: archive.read(name) for name in archive.namelist()}
        packaging = _Packaging(**json.loads(left["wheels.json"].read_bytes()))
    except (KeyError, ValueError, TypeError, zipfile.BadZipFile, FileNotFoundError) as error:
        cached.forget(worker.cache, configure)
        raise StepFailedError(f"The tree's packaging cannot be read: {error!a}", log) from None
    problems = list(_python_problems(packaging, check.build))
    problems += missing_names(sources, check.build.smoke.files)
    if problems:
        raise StepFailedError("\n".join(problems), log)


def _python_problems(packaging: _Packaging, build: Build) -> Iterator[str]:
    python, bindings = build.info.python, packaging.bindings
    for wheel in filter(None, [*packaging.wheels, bindings]):
        if Version(f"{python}.99") not in SpecifierSet(wheel.requires_python):
            yield (
                f"The wheel of {wheel.name} could not be installed on Python {python}: the "
                f"tree requires {wheel.requires_python}. Choose another Python."
            )
    if bindings and (built_for := _bindings_python(build)) != python:
        if bindings.python_api != "cp" + built_for.replace(".", ""):
            yield (
                f"The wheel of {bindings.name} could not be installed on Python {python}: it "
                f"is built once for {built_for} and later, and a patch takes it off that "
                "stable ABI. Make that change in the source itself."
            )


def _bindings_python(build: Build) -> str:
    (python,) = (each for each in build.environments["bindings"].conda if each.name == "python")
    return ".".join(python.version.split(".")[:2])
