"""The figures, as they are kept in results.json."""

import os
import re
import subprocess
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import Field

from orchestrator.base import files
from orchestrator.base.model import Model, dump, load

ROOT = Path(__file__).parents[1]


def processor_of(cpuinfo: str) -> str:
    """A virtual machine gives many generations of a processor one name, so the numbers count."""
    fields: dict[str, str] = dict(
        re.findall(r"(?m)^(model name|cpu family|model)\s*: (.*)", cpuinfo)
    )
    name = fields.get("model name", os.uname().machine)
    if "cpu family" in fields:
        name += f" (family {fields['cpu family']}, model {fields['model']})"
    return name


def _machine() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    processor = processor_of(Path("/proc/cpuinfo").read_text())
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB"


def _revision() -> str:
    command = ["git", "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()


class Usage(Model):
    wall_seconds: float
    cpu_seconds: float
    """Of the command and its containers."""
    other_cpu_seconds: float
    """Of all else on the machine, the engine included."""
    peak_mb: float
    """Of the largest single process."""


class Figure(Model):
    usage: Usage | None = None
    values: dict[str, float] = {}
    note: str = ""
    rough: bool = False
    """Whether the machine may have been busy, or have had images and downloads."""
    machine: str = Field(default_factory=_machine)
    day: date = Field(default_factory=date.today)
    revision: str = Field(default_factory=_revision)


class Results(Model):
    format: Literal[1] = 1
    figures: dict[str, Figure] = {}


def read(path: Path) -> Results:
    if not path.exists():
        return Results()
    return load(Results, path.read_bytes(), str(path), "Restore it from version control.")


def add(path: Path, row: str, figure: Figure) -> None:
    files.write(path, dump(Results(figures={**read(path).figures, row: figure})))
