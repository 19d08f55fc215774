"""The `released` channel: which wheels it points to, which it pointed to before, and why.

pip tells builds apart by their wheels, and one wheel serves several Pythons. So the channel holds
the versions of wheels, for each backend and platform, and not cells.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from pydantic import AwareDatetime, StringConstraints

from orchestrator.base.model import Line, Model, Word
from orchestrator.store.model import Catalogue, Entry
from orchestrator.store.store import Store

RELEASED = "released"
KEY = f"channels/{RELEASED}.json"
REMEMBERED = 5  # releases, the present one included
MOST_ANNOUNCEMENTS = 200
LONGEST_NOTE = 4000
_FIX = "Restore it, or delete it and run `tvm-matrix promote` again."

# Lines of text, with nothing that XML forbids or that a terminal would obey.
Note = Annotated[
    str,
    StringConstraints(
        pattern=r"^[^\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]+$", max_length=LONGEST_NOTE
    ),
]


class Release(Model):
    source: Word
    versions: tuple[Word, ...]
    """More than one where a target or an override gives some cells a wheel of their own."""
    time: AwareDatetime

    def is_same(self, other: "Release") -> bool:
        return (self.source, self.versions) == (other.source, other.versions)


class Alteration(Model):
    """One way in which a release differs from the one that it replaces."""

    what: Word
    """origin, commit, tree, patches, options, packages, requirements, LLVM, CUDA or Python."""
    removed: tuple[Line, ...] = ()
    added: tuple[Line, ...] = ()


class Announcement(Model):
    """One move of one backend. It holds all that is said of it, and so outlives the builds."""

    time: AwareDatetime
    edited: AwareDatetime | None = None
    slot: Line
    before: Release | None = None
    after: Release
    withdrawn: bool = False
    """Whether `before` was withdrawn, and `after` put back."""
    origin: Line
    note: Note | None = None
    changes: tuple[Alteration, ...] | None = None
    """None if the store had lost what it takes to compare the two."""


class Channel(Model):
    format: Literal[1] = 1
    releases: dict[str, tuple[Release, ...]] = {}
    """By backend and platform, the present one first."""
    announcements: tuple[Announcement, ...] = ()
    """The newest first."""
    since: AwareDatetime | None = None
    """The time of the first announcement ever, which gives the feed its identity."""

    @property
    def backends(self) -> set[str]:
        return {slot.partition("/")[0] for slot in self.releases}

    def present(self, catalogue: Catalogue) -> list[Entry]:
        return entries_of((r for each in self.releases.values() for r in each[:1]), catalogue)

    def remembered(self, catalogue: Catalogue) -> list[Entry]:
        """The entries of the present releases, and of those that can be put back."""
        return entries_of((r for each in self.releases.values() for r in each), catalogue)

    def withdrawal_of(self, entry: Entry) -> Announcement | None:
        """The announcement that withdrew this build, unless it has been released since."""
        for each in self.announcements:
            if each.slot == slot_of(entry):
                if entry.info.version in each.after.versions:
                    return None
                if each.withdrawn and each.before and entry.info.version in each.before.versions:
                    return each
        return None


def slot_of(entry: Entry) -> str:
    return f"{entry.info.backend}/{entry.info.platform}"


def entries_of(releases: Iterable[Release], catalogue: Catalogue) -> list[Entry]:
    """The entries of these releases; failed ones too, as an index must leave out their Pythons."""
    named = {(release.source, version) for release in releases for version in release.versions}
    return [e for e in catalogue.entries.values() if (e.source, e.info.version) in named]


def read(store: Store) -> Channel:
    return store.read(Channel, KEY, _FIX) or Channel()


def read_intact(store: Store) -> Channel:
    """Read the channel, taking a damaged one for empty: that is no reason to offer nothing else."""
    return store.read_intact(Channel, KEY) or Channel()


def update(store: Store, change: Callable[[Channel], Channel]) -> Channel:
    return store.update(Channel, KEY, lambda old: change(old or Channel()), _FIX)
