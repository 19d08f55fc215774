"""Fetches the packages of an environment, side by side."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from orchestrator.base.files import Cache
from orchestrator.lock import conda, pypi
from orchestrator.lock.file import CondaPackage, PipPackage
from orchestrator.plan.graph import Environment

AT_ONCE = 6


def fetch_all(cache: Cache, environment: Environment) -> dict[CondaPackage | PipPackage, Path]:
    pool = ThreadPoolExecutor(AT_ONCE)
    started: dict[CondaPackage | PipPackage, Future[Path]] = {}
    try:
        for package in environment.conda:
            started[package] = pool.submit(conda.fetch, cache, package)
        for wheel in environment.pip:
            started[wheel] = pool.submit(pypi.fetch, cache, wheel.name, wheel.file, wheel.sha256)
        return {package: download.result() for package, download in started.items()}
    finally:  # neither Ctrl-C nor a failure waits for the other downloads
        pool.shutdown(wait=False, cancel_futures=True)
