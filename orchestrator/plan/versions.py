"""Names wheels so that two different builds never share a file name."""

import re

from packaging.version import Version

from orchestrator.lock.file import LockedSource


def public_version(source: LockedSource) -> str:
    """The tree's own version; unless its commit is a release, with that commit's date as dev."""
    own = Version(source.tree.version)
    if source.release and Version(source.release).release[:2] == own.release[:2]:
        return source.release
    return f"{own.base_version}.dev{source.date}" if source.date else str(own)


def wheel_version(public: str, post: str | None, label: str) -> str:
    """The whole version. A development version can have no `.post`, so its label has the number."""
    if post is None:
        return f"{public}+{label}"
    return f"{public}+{post}.{label}" if ".dev" in public else f"{public}.post{post}+{label}"


def local_label(backend: str, optimize: str, identity: str, key: str) -> str:
    parts = [re.sub(r"[^a-z0-9]", "", backend), short(identity), short(key)]
    return ".".join(parts if optimize == "release" else [*parts, optimize])


def short(hexadecimal: str) -> str:
    """Shorten a hash to eight digits, or to its first letter: pip strips a number's zeros."""
    digits = len(hexadecimal) - len(hexadecimal.lstrip("0123456789"))
    return hexadecimal[: max(8, digits + 1)]
