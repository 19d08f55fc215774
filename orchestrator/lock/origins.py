"""Names whose code a source is, so that one party's build scripts cannot feed another's wheels."""

import posixpath
import re
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from orchestrator.lock.file import public
from orchestrator.matrix.schema import Source, is_local

_PROPOSAL = re.compile(r"\b(pull|pull-requests|merge-requests|pr)/\d+")
_URL = re.compile(r"[\w+]+://(?:[^/@]*@)?([^/]*?)(?::(?:22|80|443))?(/.*|$)")


def origins_of(spec: Source) -> list[str]:
    """The source's own origin, and then any other whose compiled objects it may use.

    Anyone may open a pull request, so each is an origin of its own, which only reads its target's.
    """
    place = _place(public(spec))
    proposal = _PROPOSAL.search(spec.ref or "")
    return [f"{place} {proposal[0]}", place] if proposal else [place]


def _place(spec: Source) -> str:
    """The same text however an address is spelt, and whichever machine or user reads it."""
    if spec.pypi:
        return canonicalize_name(Requirement(spec.pypi).name)
    address = spec.git or spec.url or spec.path or ""
    if spec.path or is_local(address):
        folder = unquote(address[7:]) if address.startswith("file://") else address
        return f"folder:{posixpath.normpath(folder)}"
    if url := _URL.fullmatch(address):
        host, path = url.groups()
    else:  # git's user@host:path, in which any other user's path starts at their own home
        host, _, path = address.removeprefix("git@").partition(":")
    return f"{host.lower()}/{path.strip('/').removesuffix('.git')}"
