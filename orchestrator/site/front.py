"""The store's front page, worked out from the catalogue."""

import base64
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from urllib.parse import quote

from orchestrator.base import templates
from orchestrator.base.files import RECIPES, TEMPLATES
from orchestrator.base.lists import grouped
from orchestrator.base.model import digest, sha256_of
from orchestrator.matrix.schema import github_page
from orchestrator.plan import versions
from orchestrator.site import feed, lines, notebooks
from orchestrator.site.notebooks import Notebook
from orchestrator.store import address, channels, origins, variants
from orchestrator.store.channels import Channel
from orchestrator.store.model import Catalogue, Entry
from orchestrator.store.store import Store

PAGE = address.FRONT_PAGE
# The page shows the newest, and says how many it leaves to `list` and `match`.
MOST_SOURCES = 24
MOST_CELLS = 240
MOST_NIGHTS = 14


@dataclass(frozen=True)
class Square:
    latest: Entry
    good: Entry | None
    """The one to install: the newest that passed, and if possible was not withdrawn."""
    withdrawn: Entry | None
    """The newest that passed, if it was withdrawn."""
    released: Entry | None
    notebook: Notebook | None

    @property
    def shown(self) -> Entry:
        return self.good or self.latest

    @property
    def python(self) -> str:
        return self.latest.info.target or self.latest.info.python

    @property
    def anchor(self) -> str:
        return ".".join([self.latest.id, *variants.kind(self.latest.slot)])


@dataclass(frozen=True)
class Grid:
    """One source on one platform: its release builds, or its trials of one kind."""

    title: str
    cells: dict[tuple[str, str], Square]
    """By Python and backend."""
    nights: list[list[Entry]]
    """The entries of each commit, the newest first."""

    @property
    def newest(self) -> Entry:
        return self.nights[0][0]

    @property
    def pythons(self) -> list[str]:
        return sorted({python for python, _ in self.cells}, key=_natural)

    @property
    def backends(self) -> list[str]:
        return _llvm_first(backend for _, backend in self.cells)


def pages(store: Store, catalogue: Catalogue) -> dict[str, str]:
    """The page and the notebooks, by key."""
    books = notebooks.notebooks(catalogue)
    by_entry = {book.entry.key: book for book in books}
    channel = channels.read_intact(store)
    grids, left_out = _grids(catalogue, by_entry, channel)
    cells = [cell for grid in grids for cell in grid.cells.values()]
    colab = {cell.notebook.target for cell in cells if cell.notebook}
    page = templates.render(
        "pages/front.html.j2",
        store=store,
        edition=_edition(),
        grids=grids,
        cells=cells,
        left_out=left_out,
        backends=_llvm_first(cell.latest.info.backend for cell in cells),
        pythons=sorted({cell.python for cell in cells} | colab, key=_natural),
        updated=max((r.time for cell in cells for r in cell.latest.runs.values()), default=None),
        channel=channel,
        bulletins=feed.bulletins(channel),
        feed=feed.KEY,
        style=_asset("front.css"),
        script=_asset("front.js"),
        lines=lines,
        variants=variants,
        origins=origins,
        short_version=versions.without_hashes,
        href=quote,
        when=_when,
        date_of=_date_of,
        commit_url=_commit_url,
    )
    return {**{book.key: notebooks.render(store, book) for book in books}, PAGE: page}


def is_of_another_release(store: Store) -> bool:
    """Whether the page is whole, but it and the notebooks were made from other templates."""
    page = store.storage.read(PAGE)
    text = page.content.decode(errors="replace") if page else ""
    return "<h1>Apache TVM" in text and text.endswith("</html>\n") and _edition() not in text


def released_keys(store: Store, catalogue: Catalogue) -> set[str]:
    return {entry.key for entry in channels.read_intact(store).present(catalogue)}


def _grids(
    catalogue: Catalogue, books: dict[str, Notebook], channel: Channel
) -> tuple[list[Grid], int]:
    """Lay out the grids, and count the cells that there was no room for."""
    ranked = sorted(
        catalogue.entries.values(), key=lambda e: (not e.info.is_trial, e.listed, e.key)
    )
    sources = grouped(reversed(ranked), lambda e: (e.source, e.info.platform, e.info.optimize))
    several = len({platform for _, platform, _ in sources}) > 1
    released = {entry.key for entry in channel.present(catalogue)}
    grids = []
    room = MOST_CELLS
    for (source, platform, optimize), entries in list(sources.items())[:MOST_SOURCES]:
        cells = []
        for history in list(grouped(entries, lambda entry: entry.id).values())[:room]:
            cells.append(_square(history, books, channel, released))
        room -= len(cells)
        if cells:
            placed = {(cell.python, cell.latest.info.backend): cell for cell in cells}
            nights = list(grouped(entries, lambda entry: entry.info.commit).values())[:MOST_NIGHTS]
            words = [platform] if several else []
            if entries[0].info.is_trial:
                words.append(optimize)
            grids.append(Grid(variants.titled(source, words), placed, nights))
    total = sum(len({entry.id for entry in entries}) for entries in sources.values())
    return sorted(grids, key=_prominence, reverse=True), total - (MOST_CELLS - room)


def _square(
    history: list[Entry], books: dict[str, Notebook], channel: Channel, released: set[str]
) -> Square:
    """Work out one cell from its entries, the newest first."""
    passed = [entry for entry in history if entry.passed]
    if not passed:
        return Square(history[0], None, None, None, None)
    good = next((entry for entry in passed if not channel.withdrawal_of(entry)), passed[0])
    return Square(
        latest=history[0],
        good=good,
        withdrawn=passed[0] if channel.withdrawal_of(passed[0]) else None,
        released=next((entry for entry in passed if entry.key in released), None),
        notebook=books.get(good.key),
    )


def _prominence(grid: Grid) -> tuple[object, ...]:
    """Rank as `match` would: trials last, a release before a nightly, then the higher version."""
    info = grid.newest.info
    version = versions.number(versions.without_hashes(info.version))
    rank = (not info.is_trial, not version.is_prerelease, version)
    return *rank, info.platform == "linux-64", grid.title


def _natural(text: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", text) if part]


def _llvm_first(backends: Iterable[str]) -> list[str]:
    return sorted(set(backends), key=lambda name: (name != "llvm", "+" in name, name))


def _when(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _date_of(entry: Entry) -> str | None:
    return entry.date and re.sub(r"^(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", entry.date)


def _commit_url(entry: Entry) -> str | None:
    page = github_page(entry.info.origin.partition(" ")[0])
    return page and f"{page}/commit/{entry.info.commit}"


@cache
def _asset(name: str) -> dict[str, str]:
    """A style or script with its hash, without which the page's policy would not let it load."""
    text = (TEMPLATES / "pages" / name).read_text(encoding="utf-8")
    return {"text": text, "hash": base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}


@cache
def _edition() -> str:
    folders = TEMPLATES / "pages", TEMPLATES / "notebooks", RECIPES / "scripts/notebook"
    hashes = sorted(sha256_of(path) for folder in folders for path in folder.glob("*.*"))
    return f"tvm-matrix {digest(hashes)[:12]}"
