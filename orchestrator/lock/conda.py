"""Solves and fetches conda-forge packages."""

import logging
import os
import re
import zipfile
from functools import cache
from pathlib import Path

import yaml

from orchestrator.base import download
from orchestrator.base.errors import HostError, InputError, raise_if_disk_full
from orchestrator.base.files import Cache, write
from orchestrator.base.lazy import rattler
from orchestrator.lock.file import CondaPackage
from orchestrator.lock.needs import CondaNeed

CHANNEL = "conda-forge"

log = logging.getLogger(__name__)


@cache
def _channel_url() -> str:
    """conda-forge's URL, at the mirror that conda or mamba is set to use, if there is one."""
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or os.environ.get("MAMBA_CHANNEL_ALIAS")
    for path in Path.home() / ".mambarc", Path.home() / ".condarc":
        if not alias and path.is_file():
            alias = _alias_in(path)
    config = rattler.ChannelConfig(alias.rstrip("/") + "/") if alias else rattler.ChannelConfig()
    return rattler.Channel(CHANNEL, config).base_url


def _alias_in(settings: Path) -> str | None:
    try:
        alias = (yaml.safe_load(settings.read_bytes()) or {}).get("channel_alias")
    except (yaml.YAMLError, AttributeError):
        raise InputError(
            f"{settings} is not a YAML mapping.", "Mend it, or set CONDA_CHANNEL_ALIAS."
        ) from None
    return str(alias) if alias else None


class Solver:
    def __init__(self, cache: Cache) -> None:
        self._gateway = rattler.Gateway(cache_dir=cache.folder("repodata"))

    def solve(self, need: CondaNeed) -> list[CondaPackage]:
        import asyncio  # which every other command would wait for

        system = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in (("__glibc", need.glibc), ("__unix", "0"), ("__linux", "4.18"))
        ]
        log.debug("solve %s for %s from %s", ", ".join(need.specs), need.platform, _channel_url())
        try:
            solved = asyncio.run(
                rattler.solve(
                    [_channel_url()],
                    need.specs,
                    gateway=self._gateway,
                    platforms=[rattler.Subdir(need.platform), rattler.Subdir("noarch")],
                    virtual_packages=system,
                )
            )
        except (rattler.exceptions.SolverError, rattler.exceptions.InvalidMatchSpecError) as error:
            raise InputError(
                f"{CHANNEL} cannot supply {', '.join(need.specs)} for {need.platform}:\n"
                + str(error).strip()[:1500],
                "Check the cell's python, llvm, packages and CUDA version.",
            ) from None
        except rattler.exceptions.GatewayError as error:
            raise_if_disk_full(str(error), "The disk that holds the cache")
            raise HostError(
                f"Cannot read {CHANNEL}'s index: {error}",
                "Check the network, or set CONDA_CHANNEL_ALIAS to a mirror.",
            ) from None
        by_name = {package.name.normalized: package for package in solved}
        ordered = rattler.PackageRecord.sort_topologically([by_name[n] for n in sorted(by_name)])
        packages = []
        for package in ordered:
            found = by_name[package.name.normalized]
            sha256 = (found.sha256 or b"").hex()
            packages.append(CondaPackage(file=found.file_name, subdir=found.subdir, sha256=sha256))
        return packages


def fetch(cache: Cache, package: CondaPackage) -> Path:
    return download.cached(
        cache, package.sha256, lambda: f"{_channel_url()}{package.subdir}/{package.file}"
    )


def fetch_as_tar(cache: Cache, package: CondaPackage) -> Path:
    """Fetch a package in a form that Dockerfile's ADD unpacks, which .conda is not."""
    import zstandard

    original = fetch(cache, package)
    if not package.file.endswith(".conda"):
        return original
    plain = original.with_suffix(".tar")
    with zipfile.ZipFile(original) as outer:
        (inner,) = (name for name in outer.namelist() if re.fullmatch(r"pkg-.*\.tar\.zst", name))
        write(plain, zstandard.ZstdDecompressor().stream_reader(outer.open(inner)))
    return plain
