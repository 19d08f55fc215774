"""What is known not to work."""

from typing import Literal

from orchestrator.base.model import Model
from orchestrator.knowledge import data

Need = Literal["python", "llvm", "preinstalled", "cuda", "option", "library", "cross"]


class Condition(Model):
    before: str | None = None
    python: str = ""
    backend: str = "llvm"
    lacks: str | None = None
    runtime_only: bool = False
    unmet: Need | None = None


class Rule(Model):
    when: Condition
    why: str
    nearest: str


rules = data.loader("rules.yaml", dict[str, Rule])
