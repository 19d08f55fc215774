"""The news of the `released` channel, as the front page and the Atom feed tell it."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from orchestrator.base import templates
from orchestrator.base.lists import grouped
from orchestrator.plan.versions import without_hashes
from orchestrator.store import address, alterations, channels
from orchestrator.store.channels import Announcement, Channel, Release
from orchestrator.store.store import Store

KEY = "releases.xml"
MOST_BULLETINS = 50


@dataclass(frozen=True)
class Passage:
    """What is said of the backends that changed in the same way."""

    summary: str
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Bulletin:
    """The announcements of one command."""

    announcements: list[Announcement]
    was_undone: bool = False
    """Whether all that it released has been withdrawn since."""

    @property
    def time(self) -> datetime:
        return self.announcements[0].time

    @property
    def updated(self) -> datetime:
        return max(each.edited or each.time for each in self.announcements)

    @property
    def note(self) -> str | None:
        return self.announcements[0].note

    @property
    def withdrawn(self) -> bool:
        return self.announcements[0].withdrawn

    @property
    def verb(self) -> str:
        return "Withdrawn" if self.withdrawn else "Released"

    @property
    def releases(self) -> list[Release]:
        """What it is about: the releases that were made, or those that were withdrawn."""
        found = (each.before if each.withdrawn else each.after for each in self.announcements)
        return [release for release in found if release]

    @property
    def versions(self) -> list[str]:
        return [version for release in self.releases for version in release.versions]

    @property
    def subject(self) -> str:
        names = ", ".join(dict.fromkeys(map(_name, self.releases)))
        return f"{names} for {_backends(self.announcements)}"

    @property
    def parts(self) -> list[Passage]:
        alike = grouped(self.announcements, lambda each: (_summary(each), each.changes))
        return [
            Passage(
                f"{_backends(same)}: {summary}" if len(alike) > 1 else summary,
                tuple(alterations.sentences(same[0])),
            )
            for (summary, _), same in alike.items()
        ]

    @property
    def id(self) -> uuid.UUID:
        return _id(self.time, self.announcements[0].slot)

    @property
    def anchor(self) -> str:
        return f"release-{self.id.hex[:12]}"


def bulletins(channel: Channel) -> list[Bulletin]:
    """The newest first."""
    undone = {(each.slot, each.before) for each in channel.announcements if each.withdrawn}
    found = []
    for bulletin in grouped_by_command(channel.announcements)[:MOST_BULLETINS]:
        released = {(each.slot, each.after) for each in bulletin.announcements}
        found.append(replace(bulletin, was_undone=not bulletin.withdrawn and released <= undone))
    return found


def grouped_by_command(announcements: Iterable[Announcement]) -> list[Bulletin]:
    commands = grouped(announcements, lambda each: (each.time, each.note))
    return [Bulletin(sorted(same, key=lambda each: each.slot)) for same in commands.values()]


def pages(store: Store) -> dict[str, str]:
    """The feed by its key, once there is an announcement."""
    channel = channels.read_intact(store)
    news = bulletins(channel)
    if not news:
        return {}
    # A store in a folder may not know its URL. A reader resolves these against the feed's own.
    is_online = "://" in store.address("")
    text = templates.render(
        "pages/feed.xml.j2",
        id=_id(channel.since or news[-1].time, KEY),
        page=store.address(address.FRONT_PAGE) if is_online else address.FRONT_PAGE,
        itself=store.address(KEY) if is_online else KEY,
        bulletins=news,
    )
    return {KEY: text}


def _summary(announcement: Announcement) -> str:
    before, origin = announcement.before, templates.comment_text(announcement.origin)
    if announcement.withdrawn:
        return f"The release is {_name(announcement.after)} again, built from {origin}."
    if before is None:
        return f"This first release is built from {origin}."
    return f"It replaces {_name(before)}, and is built from {origin}."


def _name(release: Release) -> str:
    return f"{release.source} {' and '.join(dict.fromkeys(map(without_hashes, release.versions)))}"


def _backends(announcements: Iterable[Announcement]) -> str:
    slots = (each.slot.removesuffix("/linux-64").replace("/", " on ") for each in announcements)
    return templates.comment_text(", ".join(slots))


def _id(time: datetime, name: str) -> uuid.UUID:
    """An identity that stays the same when the store moves, or a note is edited."""
    return uuid.uuid5(uuid.NAMESPACE_URL, f"tvm-matrix:{time.astimezone(UTC).isoformat()}:{name}")
