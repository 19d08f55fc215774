"""Keeps the pages of a store in step with its catalogue, its channel and its address."""

from collections.abc import Collection
from dataclasses import replace

from orchestrator.base.model import DamagedError
from orchestrator.site import feed, front, indexes
from orchestrator.store import address, channels
from orchestrator.store.model import Catalogue, Entry
from orchestrator.store.store import CATALOGUE, Store

IndexName = tuple[str, str]
"""A source and a backend, which together have one pip index."""


def index_name(entry: Entry) -> IndexName:
    return entry.source, entry.info.backend


def all_index_names(store: Store, catalogue: Catalogue) -> set[IndexName]:
    """The indexes that have entries, and those that may have outlived theirs."""
    paths = (listed.key.split("/") for listed in store.storage.list("whl"))
    found = {(parts[1], parts[2]) for parts in paths if len(parts) > 3}
    return found | {index_name(entry) for entry in catalogue.entries.values()}


def publish(store: Store, entry: Entry) -> Entry:
    """Add a result and refresh its pages. Returns the entry with all its runs so far."""
    store.add_result(entry)
    merged = store.list_entry(entry).entries[entry.key]
    refresh(store, [index_name(entry)])
    return merged


def refresh(store: Store, names: Collection[IndexName]) -> None:
    """Write the pages that differ, again until their inputs hold still: others may write too."""
    inputs = (CATALOGUE, channels.KEY, address.KEY)
    seen = [store.storage.read(key) for key in inputs]
    while seen[inputs.index(CATALOGUE)]:
        reopened = Store(store.storage, store.given_url)  # which reads its address anew
        for key, text in pages(reopened, store.catalogue(), names).items():
            store.keep_current(key, text.encode())
        before, seen = seen, [store.storage.read(key) for key in inputs]
        if seen == before:
            return


def pages(store: Store, catalogue: Catalogue, names: Collection[IndexName]) -> dict[str, str]:
    """The address, the pages of these indexes and of their releases, the front page and feed."""
    listed_in: dict[IndexName, list[Entry]] = {n: [] for n in names if n[0] != channels.RELEASED}
    for entry in catalogue.entries.values():
        listed_in.get(index_name(entry), []).append(entry)
    linked = {name: indexes.links(entries) for name, entries in listed_in.items()}
    found = address.to_write(store.storage, store.given_url)
    for name, links in (linked | _released(store, catalogue, names)).items():
        folder = indexes.folder_of(*name)
        keys = [listed.key.removeprefix(f"{folder}/") for listed in store.storage.list(folder)]
        if links or keys:
            found |= indexes.pages(folder, links, (k.partition("/")[0] for k in keys if "/" in k))
    return found | front.pages(store, catalogue) | feed.pages(store)


def _released(
    store: Store, catalogue: Catalogue, names: Collection[IndexName]
) -> dict[IndexName, list[indexes.Link]]:
    """The channel's links. Earlier releases are yanked, so pip takes them only by an exact pin."""
    try:
        channel = channels.read(store)
    except DamagedError:  # no reason to hold up a build, or to take the release from its users
        return {}
    named = {backend for source, backend in names if source == channels.RELEASED}
    found = {}
    for backend in named | (channel.backends & {backend for _, backend in names}):
        present, remembered = (
            indexes.links(entry for entry in entries if entry.info.backend == backend)
            for entries in (channel.present(catalogue), channel.remembered(catalogue))
        )
        live = {link.wheel: link for link in present}
        found[channels.RELEASED, backend] = [
            live.get(link.wheel) or replace(link, yanked=True) for link in remembered
        ]
    return found
