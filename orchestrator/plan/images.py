"""How layers and images are made without a Dockerfile. Records hold these, as part of a stage."""

from orchestrator.base.model import Line, Model
from orchestrator.knowledge.images import Trim

USER = 1000
UNPACKER = 1
"""Part of each layer's key. Raise it whenever the same packages would give other bytes."""


class Packing(Model):
    """Where a layer puts the files of its packages, and what it adds to them."""

    folder: Line
    only: Line = ""
    """A folder inside the packages, which is then all that is taken, and becomes `folder`."""
    trim: Trim = Trim()
    owner: int = 0
    shared_folders: tuple[Line, ...] = ()
    links: dict[Line, Line] = {}
    texts: dict[Line, str] = {}


class Assembly(Model):
    """What an image changes in its parent's settings."""

    env: dict[Line, Line] = {}
    labels: dict[Line, Line] = {}
    user: Line | None = None
    workdir: Line | None = None
    command: tuple[Line, ...] = ()
