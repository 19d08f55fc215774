"""Moves the `released` channel, forward to a tested build or back to the one before."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter, ValidationError

from orchestrator.base.errors import Error, InputError
from orchestrator.base.lists import grouped, select
from orchestrator.base.progress import Progress
from orchestrator.plan.versions import is_upgrade, without_hashes
from orchestrator.site import derived
from orchestrator.store import alterations, channels, leases, origins
from orchestrator.store.channels import Announcement, Channel, Note, Release
from orchestrator.store.model import Entry, now
from orchestrator.store.store import REPAIR, Store
from orchestrator.store.variants import tree_of


@dataclass(frozen=True)
class Move:
    backend: str
    platform: str
    before: Release | None
    after: Release
    entries: list[Entry]
    """The cells that passed with the wheels of `after`."""
    announcement: Announcement | None
    """None if `after` was the release already, and there was nothing new to say of it."""
    warnings: list[str]


def matching(entries: Iterable[Entry], globs: Sequence[str]) -> list[Entry]:
    """The entries whose cell id or source's name matches; all, if there is no glob."""
    return select(entries, globs, lambda e: [e.id, e.source], "cell or source in the store")


def promote(
    store: Store,
    globs: Sequence[str],
    build: str | None,
    progress: Progress,
    note: str = "",
    dry_run: bool = False,
) -> list[Move]:
    """Release the newest builds, or those of `build`: a version, or a commit's or key's start."""
    if not globs and not build:
        raise InputError(
            "Say what to promote.", "Name a source or a cell that `tvm-matrix list` shows."
        )
    announcer = _Announcer(store, _checked(note), now())
    entries = matching(store.catalogue().entries.values(), globs)
    if build:
        entries = [entry for entry in entries if _is_named(entry, build)]
        if not entries:
            raise InputError(f"No such build is named {build!r}.", "`tvm-matrix list` shows them.")
    slots = grouped(_without_trials(entries), channels.slot_of)
    chosen = {slot: _newest(each) for slot, each in slots.items()}
    needed = [entry for each in chosen.values() for entry in each]

    def forward(channel: Channel) -> Channel:
        _require_whole(store, needed)
        for slot, each in sorted(chosen.items()):
            versions = tuple(sorted({entry.info.version for entry in each}))
            new = Release(source=each[0].source, versions=versions, time=announcer.time)
            channel = announcer.release(channel, slot, new)
        return channel

    lease = leases.Lease(builds=tuple(entry.build for entry in needed))
    return _move(store, sorted(chosen), forward, None if dry_run else lease, progress)


def put_back(
    store: Store, globs: Sequence[str], progress: Progress, note: str = "", dry_run: bool = False
) -> list[Move]:
    """Return to the previous release, for each backend whose present one has a matching cell."""
    announcer = _Announcer(store, _checked(note), now())
    seen, catalogue = channels.read(store), store.catalogue()
    selected = {entry.key for entry in matching(catalogue.entries.values(), globs)}
    slots = sorted({channels.slot_of(e) for e in seen.present(catalogue) if e.key in selected})
    if not slots:
        raise InputError(
            "Nothing" + (" that matches" if globs else "") + " is on the released channel.",
            "Leave out --back to promote a build.",
        )

    def backward(channel: Channel) -> Channel:
        for slot in slots:
            if channel.releases.get(slot) != seen.releases[slot]:
                raise Error(f"Someone else has just moved {slot}.", "Look, and run again.")
            if len(channel.releases[slot]) == 1:
                raise InputError(
                    f"{slot} has no earlier release to put back.",
                    "Promote another build in its place, or name only cells that have one.",
                )
            passed = _passed(store, slot, channel.releases[slot][1])
            if not passed:
                raise Error(
                    f"The earlier release of {slot} has since failed a test.",
                    "Promote another build, with --build.",
                )
            _require_whole(store, passed)
            channel = announcer.withdraw(channel, slot)
        return channel

    return _move(store, slots, backward, None if dry_run else leases.Lease(), progress)


@dataclass(frozen=True)
class _Announcer:
    """Makes the moves of one command, each with its announcement."""

    store: Store
    note: str | None
    time: datetime

    def release(self, channel: Channel, slot: str, new: Release) -> Channel:
        held = channel.releases.get(slot, ())
        if not held or not held[0].is_same(new):
            releases = (new, *held)[: channels.REMEMBERED]
            return self._announce(channel, slot, releases, held[0] if held else None)
        if self.note is None:
            return channel
        # It is the release already, so only its note changes.
        last = _last_word(channel, slot)
        if last is None or last.withdrawn:
            return self._announce(channel, slot, held, held[1] if held[1:] else None)
        if last.note == self.note:
            return channel
        edited = last.model_copy(update={"note": self.note, "edited": self.time})
        announcements = tuple(edited if each is last else each for each in channel.announcements)
        return channel.model_copy(update={"announcements": announcements})

    def withdraw(self, channel: Channel, slot: str) -> Channel:
        held = channel.releases[slot]
        return self._announce(channel, slot, held[1:], held[0], withdrawn=True)

    def _announce(
        self,
        channel: Channel,
        slot: str,
        releases: tuple[Release, ...],
        before: Release | None,
        withdrawn: bool = False,
    ) -> Channel:
        new = _passed(self.store, slot, releases[0])
        old = _entries(self.store, slot, before) if before else []
        announcement = Announcement(
            time=self.time,
            slot=slot,
            before=before,
            after=releases[0],
            withdrawn=withdrawn,
            origin=origins.describe(new[0].info),
            note=self.note,
            changes=alterations.between(self.store, old, new) if old or not before else None,
        )
        return Channel(
            releases=channel.releases | {slot: releases},
            announcements=(announcement, *channel.announcements)[: channels.MOST_ANNOUNCEMENTS],
            since=channel.since or self.time,
        )


def _move(
    store: Store,
    slots: Sequence[str],
    change: Callable[[Channel], Channel],
    lease: leases.Lease | None,
    progress: Progress,
) -> list[Move]:
    """Change the channel and its pages. With no lease, only work out what that would give."""
    before = channels.read(store)
    if lease is None:
        after = change(before)
    else:
        with leases.publishing(store, lease, progress):
            after = channels.update(store, change)
            derived.refresh(store, {(channels.RELEASED, slot.partition("/")[0]) for slot in slots})
    moves = []
    for slot in slots:
        backend, _, platform = slot.partition("/")
        old, new = next(iter(before.releases.get(slot, ())), None), after.releases[slot][0]
        entries = list({entry.id: entry for entry in _passed(store, slot, new)}.values())
        last = _last_word(after, slot)
        said = last if last != _last_word(before, slot) else None
        warnings = _warnings(before, old, new, entries) if said and not said.withdrawn else []
        moves.append(Move(backend, platform, old, new, entries, said, warnings))
    return moves


def _warnings(
    channel: Channel, old: Release | None, new: Release, entries: Sequence[Entry]
) -> list[str]:
    """Why the release may not be what its maker wants."""
    found = []
    for entry in entries:
        if withdrawal := channel.withdrawal_of(entry):
            found.append(f"{entry.info.version} was withdrawn on {withdrawal.time:%Y-%m-%d}.")
    if old and not old.is_same(new):
        for version in sorted({*new.versions} - {*old.versions}):
            if not any(is_upgrade(each, version) for each in old.versions):
                found.append(
                    f"`pip install -U` may keep {old.versions[0]} in place of {version}. To ship "
                    "a rebuild of one version, give it a higher `post` number in an override."
                )
    return list(dict.fromkeys(found))


def _last_word(channel: Channel, slot: str) -> Announcement | None:
    return next((each for each in channel.announcements if each.slot == slot), None)


def _entries(store: Store, slot: str, release: Release) -> list[Entry]:
    """The entries of a release, the oldest first."""
    found = channels.entries_of([release], store.catalogue())
    return sorted((e for e in found if channels.slot_of(e) == slot), key=lambda e: e.listed)


def _passed(store: Store, slot: str, release: Release) -> list[Entry]:
    return [entry for entry in _entries(store, slot, release) if entry.passed]


def _checked(note: str) -> str | None:
    text = note.replace("\r\n", "\n").strip()
    try:
        return TypeAdapter(Note).validate_python(text) if text else None
    except ValidationError:
        raise InputError(
            "The note is too long, or holds a character that is not text.",
            f"Write at most {channels.LONGEST_NOTE} characters of UTF-8, with no control codes.",
        ) from None


def _newest(entries: list[Entry]) -> list[Entry]:
    """Each cell's build of the newest commit that has passed, on one backend and platform."""
    sources = sorted({entry.source for entry in entries})
    if len(sources) > 1:
        raise InputError(
            f"Both {sources[0]} and {sources[1]} match, and the channel holds one source for "
            f"{entries[0].info.backend}.",
            "Name one of them.",
        )
    passed = sorted((entry for entry in entries if entry.passed), key=lambda entry: entry.listed)
    if not passed:
        raise Error(
            f"No such build of {entries[0].id} has passed its tests.",
            "Only a tested build can be promoted; `tvm-matrix list` shows them.",
        )
    return list({e.id: e for e in passed if tree_of(e) == tree_of(passed[-1])}.values())


def _without_trials(entries: list[Entry]) -> list[Entry]:
    """Leave out the trials, which are never promoted; refuse if there is nothing else."""
    fit = [entry for entry in entries if not entry.info.is_trial]
    if fit or not entries:
        return fit
    trial = entries[0]
    if trial.info.optimize == "quick":
        raise InputError(
            f"{trial.id} was built with `optimize: quick`, which no index holds.",
            "Build it with `optimize: release`.",
        )
    raise InputError(
        f"{trial.id} is a debug build, which no index holds.",
        "Build it without the CMake options that ask for debug symbols.",
    )


def _is_named(entry: Entry, text: str) -> bool:
    version = entry.info.version
    hashes = (entry.build, entry.info.commit or "")
    is_hash = len(text) >= 4 and any(each.startswith(text.lower()) for each in hashes)
    return is_hash or text in (version, without_hashes(version), entry.info.public_version)


def _require_whole(store: Store, entries: Iterable[Entry]) -> None:
    listed = store.catalogue().entries
    for entry in entries:
        if entry.key not in listed or not store.holds(entry.wheels):
            raise Error(f"The store no longer holds the wheels of {entry.info.version}.", REPAIR)
