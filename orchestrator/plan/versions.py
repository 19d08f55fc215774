"""Names wheels so that two different builds never share a file name."""

import re
from functools import cache

from packaging.version import InvalidVersion, Version

from orchestrator.lock.file import LockedSource


def public_version(source: LockedSource) -> str:
    """The tree's own version; unless its commit is a release, with that commit's date as dev."""
    own = Version(source.tree.version)
    if source.release and Version(source.release).release[:2] == own.release[:2]:
        return source.release
    return f"{own.base_version}.dev{source.date}" if source.date else str(own)


def wheel_version(public: str, post: str | None, label: str) -> str:
    """The whole version, which with a `post` number is higher than any build's without one.

    Nothing may follow `.dev` or `.post`. There the number begins the label instead, where pip
    ranks a number above any word.
    """
    if post is None:
        return f"{public}+{label}"
    if ".dev" in public or ".post" in public:
        return f"{public}+{post}.{label}"
    return f"{public}.post{post}+{label}"


def without_post(version: str) -> str:
    """The version as it would be with no post-release number, in either place."""
    return re.sub(r"\.post\d+|(?<=\+)\d+\.(?=[a-z])", "", version)


def without_hashes(version: str) -> str:
    """The part of a version whose order means something: the public part, and a `post` number."""
    return re.sub(r"(?:(\+\d+)\.|\+)[a-z].*", r"\1", version)


def is_upgrade(old: str, new: str) -> bool:
    """Whether pip prefers `new`, and not merely by the luck of a hash."""
    return number(without_hashes(new)) > number(without_hashes(old))


@cache
def number(text: str | None) -> Version:
    """Parse a version. A store's text need not be one; what is not counts as the oldest."""
    try:
        return Version(text or "")
    except InvalidVersion:
        return Version("0")


def local_label(backend: str, optimize: str, identity: str, key: str) -> str:
    parts = [re.sub(r"[^a-z0-9]", "", backend), short(identity), short(key)]
    return ".".join(parts if optimize == "release" else [*parts, optimize])


def short(hexadecimal: str) -> str:
    """Shorten a hash to eight digits, or to its first letter: pip strips a number's zeros."""
    digits = len(hexadecimal) - len(hexadecimal.lstrip("0123456789"))
    return hexadecimal[: max(8, digits + 1)]
