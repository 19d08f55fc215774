"""Decides which steps may use each other's compiled objects, and which are likely to."""

from orchestrator.base.model import digest
from orchestrator.lock.origins import origins_of
from orchestrator.plan.graph import TreeStep
from orchestrator.plan.settings import CompilerSettings, CompileSettings


def pools_of(step: TreeStep) -> list[str]:
    """A name for each origin whose objects the step may use. It adds only to the first."""
    assert step.source
    compiler = step.environment.lineage["compiler"].conda
    return [digest(origin, compiler)[:20] for origin in origins_of(step.source.spec)]


def shelves_of(step: TreeStep) -> list[str]:
    """Its pools, narrowed to steps that compile as it does: a trial has nothing for a release."""
    settings = step.settings
    manner: object = step.name
    if isinstance(settings, CompileSettings):
        manner = settings.level, settings.strip, settings.batch_size
    return [digest(pool, manner)[:20] for pool in pools_of(step)]


def variant_of(step: TreeStep) -> str:
    """What sets it apart from other steps on its tree, and stays the same from night to night."""
    patches = step.settings.patches if isinstance(step.settings, CompilerSettings) else ()
    return digest(step.environment.key, _config(step), patches)[:20]


def is_for_any_machine(step: TreeStep) -> bool:
    """With -march=native, one command gives other code on each kind of processor."""
    return not any("=native" in value for value in _config(step).values())


def _config(step: TreeStep) -> dict[str, str]:
    return step.settings.config if isinstance(step.settings, CompileSettings) else {}
