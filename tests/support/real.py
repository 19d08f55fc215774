"""This repository's own matrix, built with the user's cache so that a rerun is quick."""

import json
import shutil
import sys

from orchestrator.base.files import Cache
from support.project import ROOT, Project

HOST = f"3.{sys.version_info.minor}"


def real_project(root):
    project = Project(root)
    project.env = {}
    project.store = Cache().folder("test-real")
    for name in "matrix.yaml", "matrix.lock":
        shutil.copy(ROOT / name, project.folder)
    return project


def cells_of(project, command, *globs):
    """Progress goes to the terminal, as a command can take half an hour."""
    only = [word for glob in globs for word in ("--only", glob)]
    with project.start(command, "--json", "--store", project.store, *only, stderr=None) as process:
        return {cell["id"]: cell for cell in json.loads(process.communicate()[0])["cells"]}


def build(project, *globs):
    cells = cells_of(project, "build", *globs)
    states = {cell["state"] for cell in cells.values()}
    assert states <= {"built", "cached"}, [cell["reason"] for cell in cells.values()]
    return cells
