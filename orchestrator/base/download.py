"""Fetches files into the cache, and trusts none that does not match its hash."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from orchestrator.base import http
from orchestrator.base.errors import InputError, TransientError
from orchestrator.base.files import Cache, local_path, replacing
from orchestrator.base.model import sha256_of
from orchestrator.base.retries import retrying

log = logging.getLogger(__name__)


def cached(cache: Cache, sha256: str, url: Callable[[], str]) -> Path:
    """Get a file by its hash. `url` is asked only when the cache has no whole copy."""
    path = cache.folder("downloads") / sha256
    with cache.exclusive(sha256):
        if path.exists() and sha256_of(path) == sha256:
            log.debug("the cache has %s", sha256)
        else:
            fetch(url(), path, sha256)
        path.touch()
    return path


@retrying
def fetch(url: str, destination: Path, sha256: str | None) -> str:
    """Download `url`, and return its hash."""
    hasher = hashlib.sha256()
    with replacing(destination) as file:
        for chunk in _chunks(url):
            hasher.update(chunk)
            file.write(chunk)
        found = hasher.hexdigest()
        if sha256 and found != sha256:
            raise TransientError(
                f"{url} has sha256 {found}, not {sha256}.",
                "The download is damaged, or the file is not the one that was locked.",
            )
    return found


def _chunks(url: str) -> Iterator[bytes]:
    if not url.startswith("file:"):
        with http.request("GET", url) as response:
            yield from response.iter_content(http.CHUNK)
        return
    local = local_path(urlsplit(url).path)
    if not local.is_file():
        raise InputError(f"There is no file at {url}.", "Check the address.")
    log.debug("read %s", local)
    with local.open("rb") as file:
        while chunk := file.read(http.CHUNK):
            yield chunk
