"""Trims a store's compiled objects: they stay as long as a build that used them."""

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial

from orchestrator.base.lists import grouped
from orchestrator.base.model import NewerFormatError
from orchestrator.storage.interface import Listed
from orchestrator.store.objects import FOLDER, OWN_FILE, Shelf, ShelfIndex
from orchestrator.store.store import Store


def unused(store: Store, kept: Collection[str], gone: Collection[str], grace: int) -> list[Listed]:
    """The files to remove, given the steps of the builds that stay and of those that go.

    Any other step failed or was interrupted, and keeps its objects for `grace` seconds.
    """
    found = []
    for shelf, files in _shelves(store):
        fresh = {listed.key for listed in files if time.time() - listed.modified < grace}
        with suppress(NewerFormatError):
            compiles = [
                each
                for each in shelf.compiles()
                if each.step in kept
                or (each.step not in gone and shelf.list_key(each.step) in fresh)
            ]
            needed = {shelf.list_key(each.step) for each in compiles}
            needed.update(map(shelf.object_key, shelf.keys_of(*compiles)))
            if compiles:
                needed.add(shelf.index_key)
            found += [listed for listed in files if listed.key not in needed]
    return sorted(found, key=lambda listed: (listed.key.endswith(".bin"), listed.key))


def refresh(store: Store) -> None:
    """Take the compiles whose lists are gone out of the indexes."""
    for shelf, files in _shelves(store):
        keys = {listed.key for listed in files}
        if shelf.index_key in keys:
            with suppress(NewerFormatError):
                store.update(ShelfIndex, shelf.index_key, partial(_with_lists, shelf, keys))


def _with_lists(shelf: Shelf, keys: set[str], index: ShelfIndex | None) -> ShelfIndex:
    compiles = index.compiles if index else ()
    return ShelfIndex(compiles=tuple(e for e in compiles if shelf.list_key(e.step) in keys))


def _shelves(store: Store) -> Iterator[tuple[Shelf, list[Listed]]]:
    own = (listed for listed in store.storage.list(FOLDER) if OWN_FILE.fullmatch(listed.key))
    for name, files in grouped(own, lambda listed: listed.key.split("/")[1]).items():
        yield Shelf(store, name), files
