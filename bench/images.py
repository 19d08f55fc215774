"""Empties the engine between rows, of the images that the benchmark made and no others."""

from pathlib import Path

from orchestrator import execute
from orchestrator.base import files
from orchestrator.base.errors import InputError
from orchestrator.store.tags import LOCAL_REPOSITORY
from orchestrator.tasks.prune.images import OwnImages, trim_images

REPOSITORIES = {execute.REPOSITORY, LOCAL_REPOSITORY}


class MadeImages:
    def __init__(self, engine: execute.Engine, listing: Path) -> None:
        """`listing` remembers them from one run of the benchmark to the next."""
        self._engine, self._listing = engine, listing
        made = listing.read_text().split() if listing.exists() else []
        self._others = self._present().difference(made)

    def note(self) -> None:
        files.write(self._listing, "\n".join(self._present() - self._others).encode())

    def clear(self) -> None:
        if not self._others:
            trim_images(self._engine, OwnImages(REPOSITORIES), 0)
        if left := self._present():
            raise InputError(
                f"The engine has {len(left)} image(s) of tvm-matrix, so it is not empty.",
                "Remove them, point DOCKER_HOST at an empty engine, or pass --rough.",
            )

    def _present(self) -> set[str]:
        listed = execute.list_images(self._engine)[0].values()
        tags = (tag for image in listed for tag in image["RepoTags"] or ())
        return {tag for tag in tags if tag.rpartition(":")[0].rpartition("/")[2] in REPOSITORIES}
