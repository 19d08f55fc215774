"""Works out how one release differs from another, and puts it in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from packaging.utils import canonicalize_name

from orchestrator.base.metadata import requirements_of
from orchestrator.base.model import sha256_of
from orchestrator.base.templates import comment_text
from orchestrator.store.channels import Alteration, Announcement
from orchestrator.store.model import Entry
from orchestrator.store.store import Store
from orchestrator.store.variants import tree_of

_OF_THE_MATRIX = ("patches", "options", "packages")
_ORDER = ("origin", "commit", "tree", *_OF_THE_MATRIX, "requirements", "LLVM", "CUDA", "Python")
_SINGLE = ("origin", "commit", "tree", "LLVM", "CUDA")


def between(
    store: Store, old: Sequence[Entry], new: Sequence[Entry]
) -> tuple[Alteration, ...] | None:
    """Compare the entries of two releases. A first release differs by what its matrix added."""
    try:
        before, after = _traits(store, old), _traits(store, new)
    except ValueError:  # a damaged store must not keep a bad release from being withdrawn
        return None
    found = []
    for what in _ORDER if old else _OF_THE_MATRIX:
        had, has = before.get(what, []), after.get(what, [])
        removed = tuple(value for value in had if value not in has)
        added = tuple(value for value in has if value not in had)
        if removed or added:
            found.append(Alteration(what=what, removed=removed, added=added))
    return tuple(found)


def sentences(announcement: Announcement) -> list[str]:
    if announcement.changes is None:
        return ["What differs is not known, as the store had lost files of these builds."]
    if announcement.before and not announcement.changes:
        return ["The commit, patches, options and requirements are the same."]
    return [_sentence(change) for change in announcement.changes]


def _sentence(change: Alteration) -> str:
    removed, added = ", ".join(change.removed), ", ".join(change.added)
    if change.what in _SINGLE and removed and added:
        parts = [f"from {removed} to {added}"]
    else:
        parts = [added and f"added {added}", removed and f"removed {removed}"]
    title = change.what[0].upper() + change.what[1:]
    return comment_text(f"{title}: {'; '.join(filter(None, parts))}")


def _traits(store: Store, entries: Sequence[Entry]) -> dict[str, list[str]]:
    """What a release is made of. Where only some of its cells have a thing, it says which."""
    users: dict[tuple[str, str], set[str]] = defaultdict(set)
    pythons = set()
    for entry in [entry for entry in entries if entry.passed] or entries:
        pythons.add(python := entry.info.target or entry.info.python)
        for trait in _of_wheels(store, entry):
            users[trait].add(python)
    found = defaultdict(list, Python=sorted(pythons))
    for (what, value), some in users.items():
        only = "" if some == pythons else f" (for {' and '.join(sorted(some))})"
        found[what].append(comment_text(value + only))
    return found


def _of_wheels(store: Store, entry: Entry) -> Iterator[tuple[str, str]]:
    info = entry.info
    yield "origin", info.origin
    yield ("commit", info.commit[:10]) if info.commit else ("tree", tree_of(entry).split(".")[-1])
    for what in _OF_THE_MATRIX:
        yield from ((what, value) for value in getattr(info, what))
    yield from (("requirements", text) for text in _requirements(store, entry))
    yield "LLVM", info.llvm
    if info.cuda:
        yield "CUDA", info.cuda


def _requirements(store: Store, entry: Entry) -> Iterator[str]:
    """What the wheels themselves say that they require, apart from one another."""
    own = {wheel.project for wheel in entry.wheels}
    for wheel in entry.wheels:
        found = store.storage.read(wheel.metadata_key)
        if found is None or sha256_of(found.content) != wheel.metadata_sha256:
            raise ValueError(f"{wheel.metadata_key} is missing or damaged")
        listed = requirements_of(found.content)
        yield from (str(each) for each in listed if canonicalize_name(each.name) not in own)
