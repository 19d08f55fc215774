"""Trims the engine's images to a size, touching only those that this tool made."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from orchestrator import execute
from orchestrator.execute import Engine
from orchestrator.store import channels, tags
from orchestrator.store.store import Store
from orchestrator.tasks.prune.cache import Trimmed


@dataclass(frozen=True)
class OwnImages:
    """Which images are this tool's to remove."""

    repositories: Collection[str]
    pushed_to: Collection[str] = ()
    """Repositories whose tags count as its own too, on an image that is its own."""
    spared: Collection[str] = ()

    @classmethod
    def of(cls, store: Store | None) -> "OwnImages":
        """Ask the store. It spares an offered image that has no other copy; no store spares all."""
        if store is None:
            return cls({execute.REPOSITORY})
        catalogue = store.catalogue()
        offered = [*catalogue.current().values(), *channels.read(store).remembered(catalogue)]
        images = [entry.image for entry in offered if entry.image]
        return cls(
            {execute.REPOSITORY, tags.LOCAL_REPOSITORY},
            {entry.image.repository for entry in catalogue.entries.values() if entry.image},
            {image.reference for image in images if not image.digest and not image.layout},
        )


def trim_images(engine: Engine, names: OwnImages, limit: int, dry_run: bool = False) -> Trimmed:
    """Remove images down to `limit`, but none that is spared, named by others, used or built on."""
    images, used = execute.list_images(engine)
    layers = _Layers(images, names)
    ours = {id_ for id_ in images if layers.own_tags(id_)}
    held = set(used)
    for id_ in images:
        if layers.other_tags(id_) or set(names.spared) & set(layers.own_tags(id_)):
            held.add(id_)
    under_held = {layer for id_ in held & images.keys() for layer in layers.chain(id_)}
    before, removed = layers.size(ours), []
    tagged_at = cache(partial(execute.tagged_at, engine))
    while layers.size(ours) > limit:
        parents = {layer for id_ in ours for layer in layers.chain(id_)[1:]}
        leaves = ours - parents - under_held
        if not leaves:
            break
        least_useful = min(leaves, key=lambda id_: (layers.serves_many(id_), tagged_at(id_)))
        ours.remove(least_useful)
        for tag in layers.own_tags(least_useful):
            if not dry_run:
                execute.remove_image(engine, tag)
            removed.append(tag)
    return Trimmed(removed, before, layers.size(ours))


@dataclass(frozen=True)
class _Layers:
    images: dict[str, dict[str, Any]]
    names: OwnImages

    def own_tags(self, id_: str) -> list[str]:
        found = {tag: tag.rpartition(":")[0] for tag in self._tags(id_)}
        if not any(repository in self.names.repositories for repository in found.values()):
            return []
        known = {*self.names.repositories, *self.names.pushed_to}
        return [tag for tag, repository in found.items() if repository in known]

    def other_tags(self, id_: str) -> set[str]:
        return set(self._tags(id_)) - set(self.own_tags(id_))

    def chain(self, id_: str) -> list[str]:
        """The image and those that it was built on."""
        found = []
        while id_ in self.images:
            found.append(id_)
            id_ = self.images[id_]["ParentId"]
        return found

    def size(self, ids: Collection[str]) -> int:
        """The size of these images: each layer once, and none of someone else's base image."""
        sizes = {}
        for id_ in ids:
            for layer in self.chain(id_):
                if self.other_tags(layer) and not self.own_tags(layer):
                    break
                parent = self.images.get(self.images[layer]["ParentId"], {"Size": 0})
                sizes[layer] = max(0, self.images[layer]["Size"] - parent["Size"])
        return sum(sizes.values())

    def serves_many(self, id_: str) -> bool:
        """An image with wheels serves one build, and a toolchain later nights too."""
        return not any(re.search(":(runtime|checks)-", tag) for tag in self.own_tags(id_))

    def _tags(self, id_: str) -> list[str]:
        """An image's tags in classic form: other stores add digests or the default registry."""
        return [
            tag.removeprefix("docker.io/library/")
            for tag in self.images[id_]["RepoTags"] or ()
            if tag != "<none>:<none>" and "@" not in tag
        ]
