"""Looks a store over, and mends it on request.

A repair restores what has a whole copy, sets aside the rest, and derives all anew. Nothing is
deleted, and at any point it leaves a store from which the next repair can go on.
"""

import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from orchestrator import execute
from orchestrator.base.files import Cache
from orchestrator.base.metadata import metadata_of
from orchestrator.base.model import sha256_of
from orchestrator.publish.publisher import tested_tag
from orchestrator.run.again import run_again, smoke_of
from orchestrator.run.worker import Worker
from orchestrator.site import derived, feed, front
from orchestrator.store import leases, oci, tags
from orchestrator.store.model import Catalogue, Entry, Image
from orchestrator.store.store import CATALOGUE, Store, output_key, with_entries
from orchestrator.tasks.check.survey import ASIDE, Problem, Survey, problems, reports, survey


@dataclass(frozen=True)
class Report:
    survey: Survey
    outcomes: dict[Problem, str]
    """What became of each: found, repaired or lost."""
    withdrawn: list[Entry]


def inspect(worker: Worker, *, mend: bool, quick: bool, images: bool) -> Report:
    store = worker.store
    withdrawn: list[Entry] = []
    # The lease keeps a prune from running beside a repair.
    lease = leases.publishing(store, leases.Lease(), worker.progress)
    with lease if mend else nullcontext():
        found = survey(store, quick)
        seen = problems(store, found)
        if mend and seen:
            withdrawn = repair(store, worker.cache, found)
        elif front.is_of_another_release(store):  # its pages differ from ours, and are no worse
            pages = (front.PAGE, feed.KEY, "notebooks/")
            seen = [each for each in seen if each.kind != "stale" or not each.key.startswith(pages)]
        if images and (wrong := _image_problems(worker)):
            seen += wrong
            if mend:
                _repair_images(worker)
    outcomes = dict.fromkeys(seen, "found")
    if mend and seen:
        after = survey(store, quick=True)
        left = problems(store, after) + (_image_problems(worker) if images else [])
        # A result that was written again from the catalogue has a new name in the same folder.
        rewritten = tuple(f"results/{entry.build}/" for entry in found.unrecorded())
        lost = {k for k in found.broken if k not in after.sizes and not k.startswith(rewritten)}
        outcomes = {each: "lost" if each.key in lost else "repaired" for each in seen}
        outcomes |= dict.fromkeys(left, "found")
    return Report(found, outcomes, withdrawn)


def repair(store: Store, cache: Cache, found: Survey) -> list[Entry]:
    """Mend the store; return the entries withdrawn. `found.broken` is left with what is lost."""
    _restore(store, cache, found)
    _forget_losses(store, found)
    withdrawn = {key: entry for key, entry in found.entries.items() if not found.is_whole(entry)}
    for entry in found.unrecorded():
        if entry.key not in withdrawn:
            store.add_result(entry)
    for key, report in reports(found).items():
        store.keep_current(key, report)
    for key, result in found.results.items():
        if result.key in withdrawn:
            _set_aside(store, key)
            _set_aside(store, f"{key.removesuffix('.json')}.xml")

    def mended(old: Catalogue | None) -> Catalogue:
        """With whatever has been published since the survey."""
        entries = with_entries(Catalogue(), old.entries.values() if old else store.results())
        entries = with_entries(entries, found.results.values())
        kept = {key: entry for key, entry in entries.entries.items() if key not in withdrawn}
        return Catalogue(entries=kept)

    catalogue = store.update(Catalogue, CATALOGUE, mended)
    derived.refresh(store, derived.all_index_names(store, catalogue))
    if oci.index_of(catalogue.entries.values()).manifests:
        store.storage.write(oci.MARKER, oci.MARKER_TEXT)
    oci.refresh(store)
    # Only now that no index names them.
    for key in found.broken:
        if not found.is_known_loss(key):
            _set_aside(store, key)
    return list(withdrawn.values())


def _restore(store: Store, cache: Cache, found: Survey) -> None:
    def put(key: str, content: bytes | Path) -> None:
        if sha256_of(content) == found.expected[key].sha256:
            store.storage.write(key, content)
            del found.broken[key]

    for key in found.broken.keys() & found.expected.keys():
        copy = cache.root / key.removeprefix("builds/")  # as `Store.fetch` left it
        if copy.is_file():
            put(key, copy)
    for wheel in {wheel for entry in found.entries.values() for wheel in entry.offered_wheels}:
        if wheel.metadata_key in found.broken and wheel.key not in found.broken:
            put(wheel.metadata_key, metadata_of(store.fetch(cache, wheel)))
    for output in (output for record in found.records.values() for output in record.outputs):
        if found.broken.pop(output_key(output.key), None):
            _set_aside(store, output_key(output.key))
            store.add_output(output)


def _forget_losses(store: Store, found: Survey) -> None:
    """Unmark the files that are back, so that they are missed should they go a second time."""
    for key in found.expected.keys() | found.records.keys():
        if key not in found.broken and f"{ASIDE}/{key}" in found.sizes:
            store.storage.delete(f"{ASIDE}/{key}")


def _set_aside(store: Store, key: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "copy")
        store.storage.write(f"{ASIDE}/{key}", copy if store.storage.download(key, copy) else b"")
    store.storage.delete(key)


def _image_problems(worker: Worker) -> list[Problem]:
    """Check the images that moving tags should point to. A registry may drop older ones at will."""
    found = []
    for tag, image in tags.targets(worker.store.catalogue().entries.values()).items():
        if not worker.publisher.holds(image):
            found.append(Problem(image.reference, "missing"))
        for name in (image.reference, tag) if image.digest else ():
            if (digest := execute.digest_in_registry(worker.engine, name)) != image.digest:
                found.append(Problem(name, "stale" if digest else "missing"))
    return list({problem.key: problem for problem in found}.values())


def _repair_images(worker: Worker) -> None:
    store, publisher = worker.store, worker.publisher
    for tag in tags.targets(store.catalogue().entries.values()):
        image = tags.targets(store.catalogue().entries.values()).get(tag)
        if image and not publisher.holds(image):
            _make_again(worker, image)
        elif image and image.digest:
            publisher.point(image.reference, image)
            publisher.point(tag, image)


def _make_again(worker: Worker, lost: Image) -> None:
    """Make an image from its record, and test it again: it need not be the very same."""
    store = worker.store
    entries = [entry for entry in store.catalogue().entries.values() if entry.image == lost]
    title, record = entries[0].id, store.record(entries[0].build)
    if record is None:
        return
    smoke = smoke_of(worker, entries[0])
    run = run_again(worker, smoke, entries[0])
    image = lost
    if run.passed:
        tested = tested_tag(smoke, entries[0].wheels)
        image = worker.publisher.add_image(title, record.build, tested)
        store.add_record(record.model_copy(update={"image": image}), stale=record)
        worker.publisher.point(image.reference, image)
    for entry in entries:
        update = {"runs": {run.device: run}, "image": image}
        worker.publisher.publish(entry.model_copy(update=update))
