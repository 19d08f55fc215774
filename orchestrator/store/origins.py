"""Says where a build's source came from, so that a fork is not taken for upstream."""

import re

from orchestrator.base.templates import comment_text
from orchestrator.plan.model import BuildInfo

# The repository under each name that it has had, and the Foundation's source archives.
_UPSTREAM = re.compile(
    r"((https://|ssh://git@)github\.com/|git@github\.com:)"
    r"(apache/tvm|apache/incubator-tvm|dmlc/tvm)(\.git)?/?"
    r"|https://(archive|dlcdn|downloads)\.apache\.org/(dist/)?(incubator/)?tvm(/\w[\w.-]*)+",
    re.ASCII | re.IGNORECASE,
)
_PULL_REQUEST = re.compile(r"at (refs/)?pull/")


def is_upstream(info: BuildInfo) -> bool:
    """Whether upstream itself supplied the source. A mirror cannot be told from a fork."""
    place, _, rest = info.origin.partition(" ")
    return bool(_UPSTREAM.fullmatch(place)) and not _PULL_REQUEST.match(rest)


def label(info: BuildInfo) -> str:
    if not is_upstream(info):
        return "not from upstream"
    return "upstream, patched" if info.patches else "upstream"


def describe(info: BuildInfo) -> str:
    return comment_text(f"{info.origin} ({label(info)})")
