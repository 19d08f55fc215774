"""Reads and writes a store, wherever it is kept."""

import random
import secrets
import shlex
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import quote

from orchestrator.base import templates
from orchestrator.base.errors import Error, InputError
from orchestrator.base.files import Cache, local_path, staged
from orchestrator.base.model import DamagedError, M, dump, load, sha256_of
from orchestrator.plan.graph import WheelStep
from orchestrator.storage.folder import FolderStorage
from orchestrator.storage.http import HttpStorage
from orchestrator.storage.interface import ReadOnlyError, Storage
from orchestrator.storage.s3 import S3Storage
from orchestrator.store.address import recorded
from orchestrator.store.model import Catalogue, Entry, Record, StepOutput, Stored, Wheel, now

CATALOGUE = "catalogue.json"
REPAIR = "Run `tvm-matrix check --repair`."


def open_store(location: str, public_url: str | None = None) -> "Store":
    scheme, is_url, rest = location.partition("://")
    if not is_url:
        return Store(FolderStorage(Path(location)), public_url)
    match scheme.lower():
        case "s3":
            return Store(S3Storage(rest, CATALOGUE), public_url)
        case "http" | "https":
            return Store(HttpStorage(location, CATALOGUE), public_url)
        case "file":
            folder = local_path(rest.removeprefix("localhost"))
            return Store(FolderStorage(folder), public_url)
    raise InputError(
        f"{location} is not a kind of store.", "Name a folder, s3://bucket/prefix or an https URL."
    )


class Store:
    def __init__(self, storage: Storage, public_url: str | None = None) -> None:
        """`public_url` takes the place of the one that the store remembers; "" stands for none."""
        self.storage = storage
        self.given_url = public_url
        self._texts: dict[str, str] = {}

    @cached_property
    def public_url(self) -> str | None:
        """Where users read the store, if that is not where it is kept."""
        if self.given_url is not None:
            return self.given_url or None
        if isinstance(self.storage, HttpStorage):  # it may be a mirror, and is known to be in reach
            return None
        return recorded(self.storage)

    def address(self, key: str) -> str:
        if self.public_url:
            return f"{self.public_url.rstrip('/')}/{quote(key)}"
        return self.storage.address(key)

    def install_line(self, entry: Entry) -> str:
        """The pip command. It names files, as pip would prefer a higher version from any index."""
        addresses = ((self.address(wheel.key), wheel.sha256) for wheel in entry.wheels)
        wheels = [f"{at}#sha256={sha256}" if "://" in at else at for at, sha256 in addresses]
        return shlex.join(["pip", "install", *wheels, *entry.info.also_install])

    def read(self, model: type[M], key: str, fix: str = REPAIR) -> M | None:
        found = self.storage.read(key)
        return load(model, found.content, self.storage.address(key), fix) if found else None

    def read_intact(self, model: type[M], key: str) -> M | None:
        """Read a file, taking a damaged one for absent."""
        with suppress(DamagedError):
            return self.read(model, key)
        return None

    def update(self, model: type[M], key: str, change: Callable[[M | None], M], fix: str = "") -> M:
        """Read, change and write a file, again if someone else wrote in between.

        A damaged file counts as absent, unless it cannot be made again and so has a `fix`.
        """
        while True:
            found = self.storage.read(key)
            try:
                old = load(model, found.content, self.storage.address(key), fix) if found else None
            except DamagedError:
                if fix:
                    raise
                old = None
            new = change(old)
            version = found.version if found else None
            if new == old or self.storage.swap(key, dump(new, 1 if fix else None), version):
                return new
            time.sleep(random.uniform(0, 0.2))

    def keep_current(self, key: str, content: bytes) -> None:
        """Write a derived file, unless it has that content already."""
        old = self.storage.read(key)
        if old is None or old.content != content:
            self.storage.write(key, content)

    def add_file(self, name: str, content: bytes | Path) -> Stored:
        stored = Stored.of(name, content)
        if self.storage.size(stored.key) != stored.size:
            self.storage.write(stored.key, content)
        return stored

    def fetch(self, cache: Cache, stored: Stored) -> Path:
        """A checked copy of the file, under its own name."""
        path = cache.folder("files", stored.sha256[:16]) / stored.name
        if not path.exists() or sha256_of(path) != stored.sha256:
            self.download(stored.key, stored.sha256, path)
        return path

    def text(self, stored: Stored) -> str:
        """A file's text, or "" if it is gone. Cells share their inputs, so each is fetched once."""
        if stored.key not in self._texts:
            found = self.storage.read(stored.key)
            self._texts[stored.key] = found.content.decode(errors="replace") if found else ""
        return self._texts[stored.key]

    def download(self, key: str, sha256: str, path: Path, hint: str = REPAIR) -> None:
        """Download a file. It takes the place of `path` only if it has that hash."""
        address = self.storage.address(key)
        with staged(path) as unchecked:
            if not self.storage.download(key, unchecked):
                raise Error(f"{address} is missing.", hint)
            if (found := sha256_of(unchecked)) != sha256:
                raise Error(f"{address} is damaged: it has sha256 {found}, not {sha256}.", hint)

    def output(self, key: str) -> StepOutput | None:
        """What the step made, if all of that is still here."""
        output = self.read_intact(StepOutput, output_key(key))
        return output if output and self.holds(output.wheels) else None

    def wheels_of(self, steps: Iterable[WheelStep]) -> tuple[Wheel, ...]:
        """The wheels of all these steps, or none if one step's are not here."""
        wheels: list[Wheel] = []
        for step in steps:
            output = self.output(step.key)
            if output is None:
                return ()
            wheels += output.wheels
        return tuple(wheels)

    def holds(self, files: Iterable[Stored]) -> bool:
        return all(self.storage.size(file.key) == file.size for file in files)

    def add_output(self, output: StepOutput) -> StepOutput:
        """Keep a step's output. If two machines ran it, both go on with the wheels of the first."""

        def keep_if_whole(old: StepOutput | None) -> StepOutput:
            return old if old and self.holds(old.wheels) else output

        return self.update(StepOutput, output_key(output.key), keep_if_whole)

    def record(self, build: str) -> Record | None:
        return self.read(Record, record_key(build))

    def intact_record(self, build: str) -> Record | None:
        return self.read_intact(Record, record_key(build))

    def add_record(self, record: Record, stale: Record | None = None) -> Record:
        """Keep a record. An earlier one stays, unless it has lost its wheels or is `stale`."""

        def keep_if_whole(old: Record | None) -> Record:
            return old if old and old != stale and self.holds(old.wheels) else record

        return self.update(Record, record_key(record.build.key), keep_if_whole)

    def results(self, build: str = "") -> Iterator[Entry]:
        """The results of one build, or of all. Damaged ones are left for `check` to report."""
        for listed in self.storage.list(f"results/{build}".rstrip("/")):
            if listed.key.endswith(".json") and (entry := self.read_intact(Entry, listed.key)):
                yield entry

    def add_result(self, entry: Entry) -> None:
        stem = f"results/{entry.build}/{now():%Y%m%dT%H%M%S}-{secrets.token_hex(4)}"
        self.storage.write(f"{stem}.xml", junit(entry))
        self.storage.write(f"{stem}.json", dump(entry))

    def catalogue(self) -> Catalogue:
        with suppress(DamagedError):
            if found := self.storage.read(CATALOGUE):
                return _parse_catalogue(found.content, self.storage.address(CATALOGUE))
        try:
            return self.derive_catalogue()
        except ReadOnlyError:
            raise InputError(
                f"{self.storage.address(CATALOGUE)} is missing or damaged.",
                "Check the store's address. Its owner can mend it: `tvm-matrix check --repair`.",
            ) from None

    def derive_catalogue(self) -> Catalogue:
        return with_entries(Catalogue(), self.results())

    def list_entry(self, entry: Entry) -> Catalogue:
        return self.update(
            Catalogue, CATALOGUE, lambda old: with_entries(old or self.derive_catalogue(), [entry])
        )


@lru_cache(maxsize=1)
def _parse_catalogue(content: bytes, name: str) -> Catalogue:
    """Parse it once: a publish reads the catalogue several times, and a large one is slow."""
    return load(Catalogue, content, name, REPAIR)


def with_entries(catalogue: Catalogue, added: Iterable[Entry]) -> Catalogue:
    entries = dict(catalogue.entries)
    for entry in added:
        entries[entry.key] = entries[entry.key].merged(entry) if entry.key in entries else entry
    return catalogue.model_copy(update={"entries": entries})


def junit(entry: Entry) -> bytes:
    return templates.render("junit.xml.j2", entry=entry).encode()


def output_key(step: str) -> str:
    return f"builds/steps/{step}.json"


def record_key(build: str) -> str:
    return f"builds/records/{build}.json"
