"""Keeps the steps of a search in the cache until it has ended, so that it can be resumed."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from orchestrator.base import files
from orchestrator.base.errors import InputError
from orchestrator.base.model import Model, dump, load
from orchestrator.tasks.bisect.judge import BisectStep


class _Steps(Model):
    format: Literal[1] = 1
    steps: dict[str, BisectStep]


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.steps: dict[str, BisectStep] = {}
        """By commit, in the order in which they were taken."""
        with suppress(FileNotFoundError, InputError):
            self.steps = load(_Steps, path.read_bytes(), str(path), "").steps

    def add(self, step: BisectStep) -> None:
        self.steps[step.commit] = step
        files.write(self._path, dump(_Steps(steps=self.steps)))

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
