"""Finds the damage in a store. It changes nothing."""

import re
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from orchestrator.base.errors import InputError
from orchestrator.base.model import DamagedError, M, sha256_of
from orchestrator.site import derived
from orchestrator.store import channels, leases, objects, oci
from orchestrator.store.model import Catalogue, Entry, Record, StepOutput, Stored, Wheel
from orchestrator.store.store import CATALOGUE, Store, junit, output_key, record_key, with_entries

ASIDE = "damaged"
"""Where a repair puts what it cannot mend. A file there also marks its loss as known."""
_NAMED_BY_HASH = re.compile(
    rf"builds/files/([0-9a-f]{{16}})/[^/]+(?<!\.whl\.metadata)|{oci.FOLDER}/blobs/sha256/(\w{{64}})"
)
_SMALL = 16 << 20

Kind = Literal["missing", "damaged", "stale"]


@dataclass(frozen=True)
class Problem:
    key: str
    """A path in the store, or an image in a registry."""
    kind: Kind


@dataclass(frozen=True)
class Expected:
    sha256: str
    """The hash, or as much of it as is known."""
    size: int | None = None


@dataclass
class Survey:
    """What a store holds of all that cannot be derived."""

    catalogue: Catalogue = field(default_factory=Catalogue)
    results: dict[str, Entry] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    outputs: dict[str, StepOutput] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    expected: dict[str, Expected] = field(default_factory=dict)
    broken: dict[str, Kind] = field(default_factory=dict)

    @property
    def entries(self) -> dict[str, Entry]:
        """The results added up. The catalogue speaks only for runs whose results are gone."""
        return with_entries(self.catalogue, self.results.values()).entries

    def record_of(self, entry: Entry) -> Record | None:
        return self.records.get(record_key(entry.build))

    def is_whole(self, entry: Entry) -> bool:
        """Whether it may be listed: nobody is sent to the wheels of one that failed."""
        keys = [record_key(entry.build), *(wheel.key for wheel in entry.offered_wheels)]
        return not entry.passed or not any(key in self.broken for key in keys)

    def is_known_loss(self, key: str) -> bool:
        return self.broken[key] == "missing" and f"{ASIDE}/{key}" in self.sizes

    def unrecorded(self) -> list[Entry]:
        """The entries that have a run which no result tells of."""
        told = with_entries(Catalogue(), self.results.values()).entries
        return [
            entry
            for key, entry in self.entries.items()
            if key not in told or entry.runs != told[key].runs or entry.listed != told[key].listed
        ]


def survey(store: Store, quick: bool = False) -> Survey:
    """Read and check all that cannot be derived. `quick` believes any file of the right size.

    It reads in the opposite order to a publish's writing, so one under way is not taken for damage.
    """
    found = Survey()
    listed = store.read_intact(Catalogue, CATALOGUE) or Catalogue()  # `problems` reports damage
    found.catalogue = with_entries(Catalogue(), listed.entries.values())
    found.results = _documents(store, Entry, "results", found.broken)
    found.records = _documents(store, Record, "builds/records", found.broken)
    found.outputs = _documents(store, StepOutput, "builds/steps", found.broken)
    for key in [k for k, record in found.records.items() if k != record_key(record.build.key)]:
        found.broken[key] = "damaged"
        del found.records[key]
    for key, output in found.outputs.items():
        if key != output_key(output.key):
            found.broken[key] = "damaged"
    found.sizes = {listed.key: listed.size for listed in store.storage.list("")}
    _require_store(store, found.sizes)

    for entry in found.entries.values():
        found.expected |= dict(_needed(store, entry, found.record_of(entry)))
        if entry.passed and found.record_of(entry) is None:
            found.broken.setdefault(record_key(entry.build), "missing")
    # A later build would take a damaged file that nothing needs now for its own.
    wanted = {}
    for key in found.sizes:
        if named := _NAMED_BY_HASH.fullmatch(key):
            wanted[key] = Expected(named[1] or named[2])
    found.broken |= _broken_files(store, wanted | found.expected, found.sizes, quick)
    return found


def _broken_files(
    store: Store, wanted: dict[str, Expected], sizes: dict[str, int], quick: bool
) -> dict[str, Kind]:
    def state(key: str) -> Kind | None:
        if key not in sizes:
            return "missing"
        if wanted[key].size not in (None, sizes[key]):
            return "damaged"
        sha256 = wanted[key].sha256 if quick else _sha256(store, key, sizes[key])
        if sha256 is None:  # pruned since it was listed
            return None
        return None if sha256.startswith(wanted[key].sha256) else "damaged"

    with ThreadPoolExecutor(4) as pool:
        states = zip(wanted, pool.map(state, wanted), strict=True)
        return {key: kind for key, kind in states if kind}


def _require_store(store: Store, keys: Iterable[str]) -> None:
    """Refuse any other folder, whose files a repair would take for damaged ones."""
    lasting = (key for key in keys if not key.startswith(f"{leases.FOLDER}/"))
    others = [key for key in lasting if not objects.OWN_FILE.fullmatch(key)]
    if others and not any(key.startswith((CATALOGUE, "builds/files/", "whl/")) for key in others):
        raise InputError(f"{store.storage.address('')} is not a store.", "Check --store.")


def problems(store: Store, found: Survey) -> list[Problem]:
    whole = Catalogue(entries={k: e for k, e in found.entries.items() if found.is_whole(e)})
    kinds = {key: kind for key, kind in found.broken.items() if not found.is_known_loss(key)}
    kinds |= {f"results/{entry.build}": "missing" for entry in found.unrecorded()}
    try:
        channels.read(store)
    except DamagedError:
        kinds[channels.KEY] = "damaged"
    in_use = bool(whole.entries) or any(key.startswith((CATALOGUE, "whl/")) for key in found.sizes)
    if kind := _state_of(store, Catalogue, CATALOGUE, whole, needed=in_use):
        kinds[CATALOGUE] = kind
    index = oci.index_of(whole.entries.values())
    if kind := _state_of(store, oci.Index, oci.INDEX, index, needed=bool(index.manifests)):
        kinds[oci.INDEX] = kind
    texts = reports(found) | ({oci.MARKER: oci.MARKER_TEXT} if index.manifests else {})
    if in_use:
        pages = derived.pages(store, whole, derived.all_index_names(store, whole))
        texts |= {key: page.encode() for key, page in pages.items()}
    with ThreadPoolExecutor(4) as pool:
        for key, held in zip(texts, pool.map(store.storage.read, texts), strict=True):
            if held is None or held.content != texts[key]:
                kinds[key] = "stale" if held else "missing"
    return [Problem(key, kind) for key, kind in sorted(kinds.items())]


def reports(found: Survey) -> dict[str, bytes]:
    """The JUnit file that goes with each result."""
    return {f"{key.removesuffix('.json')}.xml": junit(each) for key, each in found.results.items()}


def _state_of(store: Store, model: type[M], key: str, wanted: M, needed: bool) -> Kind | None:
    try:
        held = store.read(model, key)
    except DamagedError:
        return "damaged"
    if held is None:
        return "missing" if needed else None
    return None if held == wanted else "stale"


def _documents(store: Store, model: type[M], folder: str, broken: dict[str, Kind]) -> dict[str, M]:
    def read(key: str) -> M | None:
        try:
            return store.read(model, key)
        except DamagedError:
            broken[key] = "damaged"
            return None

    keys = sorted(each.key for each in store.storage.list(folder) if each.key.endswith(".json"))
    with ThreadPoolExecutor(4) as pool:
        return {key: held for key, held in zip(keys, pool.map(read, keys), strict=True) if held}


def _needed(store: Store, entry: Entry, record: Record | None) -> Iterable[tuple[str, Expected]]:
    files: list[Stored] = [*entry.offered_wheels, *entry.attachments]
    files += (run.log for run in entry.runs.values() if run.log)
    if record:
        files += (*record.inputs, *record.attachments)
        files += (log for output in record.outputs for log in output.logs)
    for file in files:
        yield file.key, Expected(file.sha256, file.size)
        if isinstance(file, Wheel):
            yield file.metadata_key, Expected(file.metadata_sha256)
    if entry.image and entry.image.layout:
        for blob in oci.blobs(store, entry.image.layout):
            yield oci.blob_key(blob), Expected(blob.sha256, blob.size)


def _sha256(store: Store, key: str, size: int) -> str | None:
    if size < _SMALL:
        held = store.storage.read(key)
        return sha256_of(held.content) if held else None
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "copy")
        return sha256_of(copy) if store.storage.download(key, copy) else None
