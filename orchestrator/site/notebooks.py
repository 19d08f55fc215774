"""A Colab notebook for each TVM and backend, which installs the build and checks it.

Colab cannot run images. Where no build is for its Python, the notebook brings the build's own.
"""

import json
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

from orchestrator.base import templates
from orchestrator.base.files import RECIPES
from orchestrator.knowledge.targets import targets
from orchestrator.store.model import Catalogue, Entry
from orchestrator.store.store import Store

COLAB = "colab"
# Each is compared with the stored one whenever a build is published, so they have to be few.
MOST_OF_TARGETS = 100
MOST_OTHERS = 24
CELL_BREAK = "\n# %%"


@dataclass(frozen=True)
class Notebook:
    entry: Entry
    target: str

    @property
    def key(self) -> str:
        return f"notebooks/{self.entry.source}-{self.entry.info.backend}-{self.target}.ipynb"

    @property
    def brings_python(self) -> bool:
        return self.entry.info.python != targets()[self.target].python


def notebooks(catalogue: Catalogue) -> list[Notebook]:
    possible = []
    for entry in catalogue.current().values():
        target = entry.info.target or COLAB
        fits = target in targets() and entry.info.platform == targets()[target].platform
        if fits and not entry.info.runtime_only:
            possible.append(Notebook(entry, target))
    best = {notebook.key: notebook for notebook in sorted(possible, key=_merit)}
    newest = sorted(best.values(), key=lambda n: (n.entry.listed, n.key), reverse=True)
    own = [notebook for notebook in newest if notebook.entry.info.target]
    others = [notebook for notebook in newest if not notebook.entry.info.target]
    return own[:MOST_OF_TARGETS] + others[:MOST_OTHERS]


def render(store: Store, notebook: Notebook) -> str:
    entry = notebook.entry
    text = templates.render(
        "notebooks/colab.py.j2",
        notebook=notebook,
        entry=entry,
        info=entry.info,
        target=targets()[notebook.target],
        store=store.address("").rstrip("/"),
        wheels=[f"{quote(wheel.key)}#sha256={wheel.sha256}" for wheel in entry.wheels],
        script=_script,
        literal=ascii,
    )
    parts = f"\n{text}".split(CELL_BREAK)[1:]
    document = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            **({"accelerator": "GPU"} if "cuda" in entry.info.backends else {}),
        },
        "cells": [_notebook_cell(part) for part in parts],
    }
    return json.dumps(document, indent=1) + "\n"


def _merit(notebook: Notebook) -> tuple[object, ...]:
    info = notebook.entry.info
    return (
        not info.is_trial,
        not notebook.brings_python,
        info.target is not None,
        (len(info.python), info.python),  # 3.10 after 3.9
        notebook.entry.key,
    )


def _notebook_cell(part: str) -> dict[str, object]:
    """Parse a notebook's cell: `# %% name` starts code, and `# %% name markdown` text."""
    head, _, source = part.partition("\n")
    name, *markdown = head.split()
    code: dict[str, object] = {"cell_type": "code", "execution_count": None, "outputs": []}
    kind = {"cell_type": "markdown"} if markdown else code
    return {"id": name, **kind, "metadata": {}, "source": source.strip()}


@cache
def _script(name: str) -> str:
    """A cell's code, less the docstring that is for whoever maintains it."""
    text = (RECIPES / "scripts/notebook" / name).read_text(encoding="utf-8")
    return text.split('"""', 2)[2].strip()
