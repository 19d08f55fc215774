"""Removes old nightlies from a store, and then whatever nothing refers to.

It works from the outside in: results, catalogue, indexes, records, files. So it can be killed at
any point without leaving a link to nothing, and the next prune finishes the job.
"""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from orchestrator.base.lists import grouped
from orchestrator.base.model import Model
from orchestrator.site import derived, notebooks
from orchestrator.site.notebooks import Notebook
from orchestrator.storage.interface import Listed
from orchestrator.store import channels, leases, oci, variants
from orchestrator.store.model import Catalogue, Entry, Record, StepOutput, Stored, Wheel
from orchestrator.store.store import CATALOGUE, Store, record_key, with_entries
from orchestrator.tasks.prune import objects

RESUME_SECONDS = 7 * 86400  # for which an unfinished build's wheels and objects wait for it
SUMMARY = re.compile(r"nightly/\d{8}T\d{6}(-trial)?\.md")


@dataclass(frozen=True)
class Pruning:
    entries: list[Entry]
    results: list[Listed]
    files: list[Listed]
    """In the order of their removal."""
    publishing: bool
    """Whether a publish was running, for whose sake the files that builds share were left."""

    @property
    def size(self) -> int:
        return sum(listed.size for listed in (*self.results, *self.files))


def prune(store: Store, keep: int, every_source: bool = False, dry_run: bool = False) -> Pruning:
    if dry_run:
        return _plan_pruning(store, keep, every_source, leases.live(store).values())
    with leases.holding(store, leases.Lease(purpose="prune")) as held:

        def delete(files: Iterable[Listed]) -> None:
            for listed in files:
                held.confirm("prune")
                store.storage.delete(listed.key)

        def remaining(old: Catalogue | None) -> Catalogue:
            # With the results that a killed publish left unlisted, whose files are spared too.
            whole = with_entries(old or Catalogue(), store.results())
            kept = {key: entry for key, entry in whole.entries.items() if key not in gone}
            return whole.model_copy(update={"entries": kept})

        pruning = _plan_pruning(store, keep, every_source, leases.live(store, held).values())
        gone = {entry.key for entry in pruning.entries}
        delete(pruning.results)
        catalogue = store.update(Catalogue, CATALOGUE, remaining) if gone else store.catalogue()
        derived.refresh(store, derived.all_index_names(store, catalogue))
        if not pruning.publishing:  # which tags an image before it lists it
            oci.refresh(store)
        delete(pruning.files)
        if not pruning.publishing:
            objects.refresh(store)
        leases.forget_dead(store, held)
        store.storage.tidy()
        return pruning


def _plan_pruning(
    store: Store, keep: int, every_source: bool, running: Iterable[leases.Lease]
) -> Pruning:
    """Work out what goes. A damaged record or channel stops it: it might refer to anything."""
    publishes = [lease for lease in running if lease.purpose == "publish"]
    spared = {key for lease in publishes for key in (*lease.builds, *lease.steps)}
    channel = channels.read(store)
    results = _results(store)
    catalogue = with_entries(store.catalogue(), (entry for _, entry in results))
    if not catalogue.entries:  # not a store, or one that has lost more than prune should add to
        return Pruning([], [], [], False)
    spared |= {entry.build for entry in channel.remembered(catalogue)}
    records = {listed: store.read(Record, listed.key) for listed in _documents(store, "records")}
    by_key = {listed.key: record for listed, record in records.items()}
    permanent = {
        entry.key
        for entry in catalogue.entries.values()
        if not every_source and not _is_nightly(entry, by_key.get(record_key(entry.build)))
    }
    expired = _expired(catalogue, keep, permanent, spared)
    gone = {entry.key for entry in expired}
    kept = [entry for entry in catalogue.entries.values() if entry.key not in gone]
    builds = spared | {entry.build for entry in kept}

    old_records = [listed for listed in records if _stem(listed) not in builds]
    live: list[Entry | Record | None] = [*kept]
    live += [entry for _, entry in results if entry.key not in gone]
    live += [record for listed, record in records.items() if _stem(listed) in builds]
    needed = _keys_in(live)
    dropped = _keys_in([*expired, *(records[listed] for listed in old_records)]) - needed
    old_steps = []
    for listed in _documents(store, "steps"):
        output = store.read(StepOutput, listed.key)
        wheels = {wheel.key for wheel in output.wheels} if output else set()
        waiting = not wheels & dropped and time.time() - listed.modified < RESUME_SECONDS
        if _stem(listed) in spared or wheels <= needed or waiting:
            needed |= _keys_in([output])
        else:
            old_steps.append(listed)

    files = [listed for listed in store.storage.list("builds/files") if listed.key not in needed]
    if publishes:
        # A wheel's name is its step's alone. Any other file may be one that a publish has just
        # found in the store, and so not written again.
        files = [listed for listed in files if listed.key in dropped and ".whl" in listed.key]
    else:
        files = [*_unused_beside(store, kept, expired, live), *files]
        ended = _steps_of(records[listed] for listed in old_records)
        files += objects.unused(store, _steps_of(live), ended, RESUME_SECONDS)
    stems = {listed.key.removesuffix(".json") for listed, entry in results if entry.key in gone}
    old = [r for r in store.storage.list("results") if r.key.rpartition(".")[0] in stems]
    old.sort(key=lambda listed: listed.key.endswith(".json"))  # which tells whose the rest is
    summaries = _old_summaries(store, keep)
    return Pruning(expired, old, [*summaries, *old_steps, *old_records, *files], bool(publishes))


def _steps_of(documents: Iterable[Entry | Record | None]) -> set[str]:
    records = (each for each in documents if isinstance(each, Record))
    return {step.key for record in records for step in record.build.steps.values()}


def _old_summaries(store: Store, keep: int) -> list[Listed]:
    found = [listed for listed in store.storage.list("nightly") if SUMMARY.fullmatch(listed.key)]
    kinds = grouped(sorted(found, key=_stem), lambda listed: "-trial" in listed.key)
    return [listed for oldest_first in kinds.values() for listed in oldest_first[:-keep]]


def _unused_beside(
    store: Store, kept: list[Entry], expired: list[Entry], live: list[Entry | Record | None]
) -> list[Listed]:
    """Notebooks that are no longer kept up, and the layers that no image has any more."""
    catalogue = Catalogue(entries={entry.key: entry for entry in kept})
    books = {notebook.key for notebook in notebooks.notebooks(catalogue)}
    ever = {Notebook(e, e.info.target or notebooks.COLAB).key for e in (*kept, *expired)}
    unused = set(oci.unused(store, (each.image for each in live if each and each.image)))
    return [
        *(listed for listed in store.storage.list("notebooks") if listed.key in ever - books),
        *(listed for listed in store.storage.list(oci.FOLDER) if listed.key in unused),
    ]


def _expired(catalogue: Catalogue, keep: int, permanent: set[str], spared: set[str]) -> list[Entry]:
    """The entries to remove. A slot keeps `keep` passing builds, and as many failures since."""
    newest_first = sorted(catalogue.entries.values(), key=lambda entry: entry.listed, reverse=True)
    cells = grouped((e for e in newest_first if e.key not in permanent), lambda entry: entry.slot)
    old = []
    for entries in cells.values():
        newer = {True: 0, False: 0}
        beside = _variants_in_use([entry for entry in entries if entry.passed], keep)
        for entry in entries:
            is_spared = entry.build in spared or entry.key in beside
            if max(newer[True], newer[entry.passed]) >= keep and not is_spared:
                old.append(entry)
            newer[entry.passed] += 1
    # A failure is what keeps a wheel that passed on one Python away from another.
    keys = {entry.key for entry in old}
    indexed = {
        (entry.source, entry.info.version)
        for entry in catalogue.entries.values()
        if entry.passed and entry.key not in keys
    }
    return [e for e in old if e.passed or (e.source, e.info.version) not in indexed]


def _variants_in_use(newest_first: list[Entry], keep: int) -> set[str]:
    """The newest build of each set of options and patches, which stays as long as its commit."""
    trees = {variants.tree_of(entry) for entry in newest_first[:keep]}
    newest: dict[tuple[str, ...], str] = {}
    for entry in newest_first:
        if variants.tree_of(entry) in trees:
            newest.setdefault(tuple(variants.additions(entry)), entry.key)
    return set(newest.values())


def _is_nightly(entry: Entry, record: Record | None) -> bool:
    """Whether it follows a branch. One that never passed counts too: it has no record or user."""
    if record is None:
        return not entry.passed
    return record.build.source is not None and record.build.source.follows_branch


def _results(store: Store) -> list[tuple[Listed, Entry]]:
    files = (listed for listed in store.storage.list("results") if listed.key.endswith(".json"))
    return [(listed, entry) for listed in files if (entry := store.read(Entry, listed.key))]


def _documents(store: Store, kind: str) -> Iterator[Listed]:
    return (each for each in store.storage.list(f"builds/{kind}") if each.key.endswith(".json"))


def _stem(listed: Listed) -> str:
    return listed.key.rpartition("/")[2].removesuffix(".json")


def _keys_in(values: Iterable[object]) -> set[str]:
    """Every stored file that these refer to, at any depth."""
    found = set()
    for value in values:
        if isinstance(value, Stored):
            found |= {value.key, value.metadata_key} if isinstance(value, Wheel) else {value.key}
        elif isinstance(value, Model):
            found |= _keys_in(field for name, field in value if name != "build")
        elif isinstance(value, dict | tuple):
            found |= _keys_in(value.values() if isinstance(value, dict) else value)
    return found
