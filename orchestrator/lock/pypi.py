"""Resolves and fetches Python packages, from the index that pip is set to use."""

import logging
import os
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import uv
from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import InvalidVersion, Version

from orchestrator.base import download
from orchestrator.base.errors import HostError, InputError, conceal, raise_if_disk_full
from orchestrator.base.files import Cache
from orchestrator.base.lazy import pypi_simple
from orchestrator.knowledge.system import system
from orchestrator.lock import index
from orchestrator.lock.file import PipPackage
from orchestrator.lock.needs import PipNeed

_OLD_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_LOOSEN = "Choose another Python, or loosen what `requires`, `image` or `smoke` adds."

log = logging.getLogger(__name__)


def find_sdist(text: str) -> tuple[str, str, str | None]:
    """The file name, URL and hash of the newest source distribution that fits `text`."""
    requirement = Requirement(text)
    offered: dict[str, pypi_simple.DistributionPackage] = {}
    yanked = offered.copy()
    for file in index.files_of(requirement.name):
        if file.package_type == "sdist" and file.version:
            with suppress(InvalidVersion):  # pip passes over these too
                Version(file.version)
                by_version = yanked if file.is_yanked else offered
                by_version[file.version] = file
    if version := max(requirement.specifier.filter(offered), key=Version, default=None):
        file = offered[version]
    elif version := max(requirement.specifier.filter(yanked), key=Version, default=None):
        file = yanked[version]
        reason = f" ({file.yanked_reason!r})" if file.yanked_reason else ""
        if not _is_exact(requirement):
            raise InputError(
                f"Every source distribution of {text} has been yanked{reason}.",
                f"Choose another version, or insist with {requirement.name}=={version}.",
            )
        log.warning("%s has been yanked%s; it is used because it is pinned.", file.filename, reason)
    else:
        known = ", ".join(sorted(offered or yanked, key=Version)[-8:])
        hint = "It has only wheels. Use a git or url source."
        if known:
            hint = f"It has them for: {known}."
        raise InputError(f"The package index has no source distribution of {text}.", hint)
    return file.filename, file.url, file.digests.get("sha256")


def _is_exact(requirement: Requirement) -> bool:
    return any(
        each.operator in ("==", "===") and not each.version.endswith(".*")
        for each in requirement.specifier
    )


def fetch(cache: Cache, project: str, file_name: str, sha256: str) -> Path:
    def url() -> str:
        for file in index.files_of(project):
            if file.filename == file_name:
                return file.url
        raise HostError(
            f"The package index no longer has {file_name}.", "Run `tvm-matrix lock --update`."
        )

    return download.cached(cache, sha256, url)


def resolve(
    cache: Cache, need: PipNeed, preferred: Iterable[PipPackage] = ()
) -> tuple[PipPackage, ...]:
    """Pin what `need` takes, as wheels only, so that no package's code runs on this machine."""
    if not need.specs:
        return ()
    machine = system().platforms[need.platform].machine
    environment = {**os.environ, "UV_NATIVE_TLS": "1", "UV_NO_CONFIG": "1"}
    if url := index.configured():
        environment["UV_DEFAULT_INDEX"] = url
    command = [
        *(uv.find_uv_bin(), "pip", "compile", "-", "--quiet", "--format=pylock.toml"),
        *("--only-binary=:all:", "--no-python-downloads", f"--python={sys.executable}"),
        f"--cache-dir={cache.folder('uv')}",
        f"--python-version={need.python}",
        f"--python-platform={machine}-manylinux_{need.glibc.replace('.', '_')}",
    ]
    log.debug("resolve %s with %s", ", ".join(need.specs), shlex.join(command))
    with tempfile.TemporaryDirectory() as folder:
        # Where it can, uv keeps the versions that its output file has already.
        output = Path(folder, "pylock.toml")
        output.write_text(_as_pylock(preferred), encoding="utf-8")
        process = subprocess.run(
            [*command, f"--output-file={output}"],
            input="\n".join(need.specs),
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        resolved = output.read_text(encoding="utf-8")
    if process.returncode:
        raise_if_disk_full(process.stderr, "The disk that holds the cache")
        unsolvable = "No solution found" in process.stderr
        raise (InputError if unsolvable else HostError)(
            f"Cannot resolve {', '.join(need.specs)} for Python {need.python}:\n"
            + conceal(process.stderr).strip()[:1500],
            _LOOSEN if unsolvable else "Check the network and PIP_INDEX_URL.",
        )
    ranks = {tag: rank for rank, tag in enumerate(supported_tags(need.python, need.glibc, machine))}
    packages = tomllib.loads(resolved).get("packages", [])
    return tuple(_best_wheel(package, ranks) for package in packages)


def _as_pylock(packages: Iterable[PipPackage]) -> str:
    listed = (f'{{name = "{each.name}", version = "{each.version}"}}' for each in packages)
    return f'lock-version = "1.0"\ncreated-by = "tvm-matrix"\npackages = [{", ".join(listed)}]\n'


def supported_tags(python: str, glibc: str, machine: str) -> list[tags.Tag]:
    """The wheel tags that such an interpreter accepts, best first."""
    version = tuple(map(int, python.split(".")))
    platforms = []
    for minor in range(int(glibc.split(".")[1]), 4, -1):
        platforms.append(f"manylinux_2_{minor}_{machine}")
        if minor in _OLD_MANYLINUX:
            platforms.append(f"{_OLD_MANYLINUX[minor]}_{machine}")
    interpreter = "cp" + python.replace(".", "")
    abi = interpreter + ("m" if version < (3, 8) else "")
    return [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]


def _best_wheel(package: dict[str, Any], ranks: dict[tags.Tag, int]) -> PipPackage:
    hashes = {}
    for wheel in package["wheels"]:
        if "url" in wheel and "sha256" in wheel.get("hashes", {}):
            file = unquote(urlsplit(wheel["url"]).path.rpartition("/")[2])
            hashes[file] = wheel["hashes"]["sha256"]
    if not hashes:
        raise HostError(
            f"The package index gives no SHA-256 for {package['name']}, so it cannot be locked.",
            "Set PIP_INDEX_URL to an index that publishes hashes.",
        )

    def rank(file: str) -> int:
        return min(ranks.get(tag, len(ranks)) for tag in parse_wheel_filename(file)[3])

    file = min(sorted(hashes), key=rank)
    return PipPackage(
        name=package["name"], version=package["version"], file=file, sha256=hashes[file]
    )
