"""Trades a step's compiled objects with other machines, through the store.

All of it happens in threads that the step waits for only while they make headway, so a cache that
is damaged, slow or out of reach costs time and nothing else.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from orchestrator.base import files
from orchestrator.base.errors import Error, attempt, printable
from orchestrator.base.progress import Progress
from orchestrator.base.retries import stall_seconds
from orchestrator.execute import Carrier
from orchestrator.plan.graph import TreeStep
from orchestrator.plan.objects import is_for_any_machine, shelves_of, variant_of
from orchestrator.store.objects import Compile, Shelf
from orchestrator.store.store import Store, open_store

TRADE_SECONDS = 5  # between two looks at what this step, and other machines, have compiled
SILENCE_SECONDS = 15
LONGEST_WAIT_SECONDS = 120
TRANSFERS = 8


@contextmanager
def sharing(
    store: Store, other_store: str | None, progress: Progress, step: TreeStep, objects: Carrier
) -> Iterator[None]:
    """Fetch the objects that the step is likely to use, and while it runs, store those it uses."""
    if not is_for_any_machine(step):
        yield
        return
    trade = _Trade(store, progress, step, objects)
    _start(trade.take, other_store)
    giving = _start(trade.give)
    try:
        trade.wait_until(trade.stocked.is_set, "the compile starts without them")
        yield
        trade.succeeded = True
    finally:  # what a failed step compiled is worth keeping too
        trade.ended.set()
        trade.wait_until(lambda: not giving.is_alive(), "not all are stored")
        trade.abandoned = True


class _Trade:
    def __init__(self, store: Store, progress: Progress, step: TreeStep, objects: Carrier) -> None:
        self.stocked = threading.Event()
        self.ended = threading.Event()
        self.succeeded = self.abandoned = False
        self._names = shelves_of(step)
        self._shelf = Shelf(store, self._names[0])
        self._mine = _as_compile(step)
        self._objects = objects
        self._progress, self._title = progress, f"{step.name} {step.title}"
        self._silence = stall_seconds(SILENCE_SECONDS)
        self._last_answer = time.monotonic()
        self._told_fault = False
        self._on_shelf: dict[str, bool] = {}
        """For each key that was asked of the step's own shelf, whether it is whole there."""
        self._listed: set[str] = set()
        self._earlier: set[Compile] = set()
        """The compiles that had finished before this one began."""

    def wait_until(self, is_done: Callable[[], bool], otherwise: str) -> None:
        started = self._last_answer = time.monotonic()
        while not is_done():
            deadline = min(self._last_answer + self._silence, started + LONGEST_WAIT_SECONDS)
            if time.monotonic() > deadline:
                self._note(f"shared objects are slow to transfer, so {otherwise}")
                return
            time.sleep(0.02)

    def take(self, other_store: str | None) -> None:
        self._try(self._stock_from, self._shelf.store)
        if other_store:
            self._try(lambda: self._stock_from(open_store(other_store)))
        self.stocked.set()
        while not self.ended.wait(TRADE_SECONDS):
            self._try(self._take_from_peers)

    def give(self) -> None:
        while not self.ended.wait(TRADE_SECONDS):
            self._try(self._store_used, False)
        self._try(self._store_used, self.succeeded)

    def _stock_from(self, store: Store) -> None:
        for name in self._names:
            if any(each.step == self._mine.step for each in self._earlier):
                return
            shelf = Shelf(store, name)
            compiles = shelf.compiles()
            self._last_answer = time.monotonic()
            wanted = shelf.likely_keys(self._mine, compiles) - self._objects.held
            fetched = self._fetch(shelf, wanted)
            if wanted:
                size = sum(path.stat().st_size for path in fetched) / 1e6
                lost = len(wanted) - len(fetched)
                self._note(
                    f"fetched {len(fetched)} shared object(s), {size:.1f} MB"
                    + (f"; {lost} could not be had whole" if lost else "")
                )
            if len(fetched) == len(wanted):
                self._earlier.update(each for each in compiles if each.finished)

    def _take_from_peers(self) -> None:
        news = [each for each in self._shelf.compiles() if each not in self._earlier]
        keys = self._shelf.keys_of(*(each for each in news if each.tree == self._mine.tree))
        if self._fetch(self._shelf, keys.difference(self._objects.held, self._on_shelf)):
            self._objects.announce_peers()

    def _fetch(self, shelf: Shelf, keys: set[str]) -> list[Path]:
        fetched = []

        def fetch(key: str) -> None:
            if self.ended.is_set():
                return
            content = shelf.read(key)
            if shelf == self._shelf:
                self._on_shelf[key] = content is not None
            if content is not None:
                files.write(self._objects.folder / key, content)
                fetched.append(self._objects.folder / key)

        self._for_each(keys, fetch)
        if fetched:
            self._objects.send(fetched)
        return fetched

    def _store_used(self, finished: bool) -> None:
        """Write objects, then their list, then the index: nothing names what is not there yet."""
        used = self._objects.used.copy()
        pending = used.keys() - self._listed
        if not pending and not (finished and used):
            return
        self._shelf.compiles()  # which refuses a shelf of a newer format
        stored = set()

        def store(key: str) -> None:
            if key not in self._on_shelf and not used[key]:
                self._on_shelf[key] = self._shelf.has(key)
            if used[key] or not self._on_shelf[key]:
                self._shelf.write(key, (self._objects.folder / key).read_bytes())
            stored.add(key)

        self._for_each(pending, store)
        if stored:
            self._shelf.add_keys(self._mine.step, stored)
        is_whole = finished and stored == pending
        if is_whole or (stored and not self._listed):
            self._shelf.enter(self._mine.model_copy(update={"finished": is_whole}))
        self._listed |= stored

    def _for_each(self, keys: Iterable[str], transfer: Callable[[str], None]) -> None:
        """Transfer several at once. Each thread stops at its first fault."""
        remaining = iter(sorted(keys))

        def work() -> None:
            for key in remaining:
                if self.abandoned:
                    return
                transfer(key)
                self._last_answer = time.monotonic()

        for thread in [_start(self._try, work) for _ in range(TRANSFERS)]:
            thread.join()

    def _try(self, work: Callable[..., None], *arguments: object) -> None:
        """Do the work. Only the step's first fault is told, as the rest mostly follow from it."""
        outcome = attempt(work, *arguments)
        if isinstance(outcome, Error) and not (self._told_fault or self.abandoned):
            self._told_fault = True
            self._note(f"going on without some shared objects. {printable(outcome.message)}")

    def _note(self, text: str) -> None:
        self._progress.note(f"{self._title}: {text}")


def _as_compile(step: TreeStep) -> Compile:
    source, day = step.source, None
    assert source
    with suppress(ValueError):
        day = date.fromisoformat(source.date or "")
    return Compile(
        step=step.key,
        tree=step.code,
        variant=variant_of(step),
        ref=source.spec.ref,
        version=source.tree.version,
        date=day,
    )


def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
    """A thread that the command does not wait for when it ends, as it would for a pool's."""
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
