"""Says what stands between one build and one machine."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from orchestrator.match.model import Criteria, Driver, Host, facts
from orchestrator.matrix.spelling import backend_names
from orchestrator.plan.versions import number, without_hashes, without_post
from orchestrator.site import lines
from orchestrator.store.model import Entry


@dataclass(frozen=True)
class Objection:
    about: str
    """tvm, names, list, gap, options, tests, runtime, backend, driver, python, glibc, platform or
    image."""
    text: str
    waived: bool = False
    """It does not rule the build out, as the user asked for just this or it may well work."""
    unsure: tuple[str, ...] = ()
    """Needed names that the build may have or lack."""


@cache
def versions_of(wanted: str) -> SpecifierSet | None:
    """Reads a range such as >=0.20,<0.24. 0.19 and v0.19.0 stand for all that begins so."""
    text = wanted.removeprefix("v")
    if text[:1].isdigit() and "." in text:
        text = f"=={text}.*" if re.fullmatch(r"[\d.]+", text) else f"=={text}"
    try:
        return SpecifierSet(text, prereleases=True) if text else None
    except InvalidSpecifier:
        return None


def is_tvm(entry: Entry, wanted: str) -> bool:
    info, lowered = entry.info, wanted.lower()
    if lowered == entry.source.lower() or f" at {wanted} " in f"{info.origin} ":
        return True
    if re.fullmatch(r"[0-9a-f]{7,64}", lowered):
        return (info.commit or "").startswith(lowered)
    versions = versions_of(lowered)
    # A rebuild with a `post` number is still that version.
    forms = info.version, without_hashes(info.version), without_post(info.version)
    return versions is not None and any(number(form) in versions for form in forms)


def objections(entry: Entry, host: Host, criteria: Criteria) -> Iterator[Objection]:
    info = entry.info
    if not entry.passed:
        error = next(run.error for run in entry.runs.values() if run.error is not None)
        first_line = error.strip().partition("\n")[0][:200]
        yield Objection("tests", f"it failed ({first_line})")
    if info.runtime_only and not criteria.runtime_only:
        yield Objection("runtime", "it has no compiler, and is offered only with --runtime-only")
    elif criteria.runtime_only and not info.runtime_only:
        yield Objection("runtime", "it is a full build, not a runtime-only one")
    yield from _platform(entry, host, criteria)
    python = criteria.python or (None if criteria.image else host.python)
    if python and python != info.python:
        yield Objection("python", f"it is for Python {info.python}, not {python}")
    yield from _backends(entry, host, criteria)


def _platform(entry: Entry, host: Host, criteria: Criteria) -> Iterator[Objection]:
    info = entry.info
    if host.platform and host.platform != info.platform:
        emulated = criteria.image and host.system != "Linux"  # Docker Desktop can
        how = "so it runs slowly, under emulation" if emulated else f"not {host.platform}"
        yield Objection("platform", f"it is for {info.platform}, {how}", emulated)
    if criteria.image:
        if entry.passed and not info.runtime_only and lines.image_of(entry) is None:
            yield Objection("image", "it has no image")
    elif host.no_wheels:
        yield Objection("glibc", f"its wheels do not load on {host.no_wheels}")
    elif host.glibc and number(host.glibc) < number(info.glibc):
        yield Objection("glibc", f"it needs glibc {info.glibc}, and this is {host.glibc}")


def _backends(entry: Entry, host: Host, criteria: Criteria) -> Iterator[Objection]:
    info = entry.info
    asked = [name for name in backend_names(criteria.backend or "llvm") if name != "llvm"]
    cuda = re.search(r"cuda-([\d.]+)", criteria.backend or "")
    if lacking := [name for name in asked if name not in info.backends]:
        yield Objection("backend", f"it has no {' or '.join(lacking)} backend")
    elif cuda and cuda[1] != info.cuda:
        yield Objection("backend", f"it is for CUDA {info.cuda}, not {cuda[1]}")
    for name in info.backends:
        driver = host.drivers.get(name)
        if name == "llvm" or (criteria.image and name != "cuda"):  # an image has software drivers
            continue
        if host.is_elsewhere:  # its drivers cannot be seen from here
            continue
        if driver is None and name in facts().needed_to_load:
            text = f"it has {name}, and this machine has no {facts().needed_to_load[name]}"
            yield Objection("driver", text, name in asked)
        elif driver is None and name in asked:
            yield Objection("driver", f"this machine has no {name} driver", True)
        elif driver and name == "cuda" and info.cuda:
            yield from cuda_objections(number(info.cuda), driver, name in asked)


def cuda_objections(built: Version, driver: Driver, asked: bool) -> Iterator[Objection]:
    if driver.version and (supported := number(driver.version)) < built:
        text = f"it is for CUDA {built}, and the NVIDIA driver supports up to {supported}"
        if supported.major < built.major:
            yield Objection("driver", text, asked)
        else:
            yield Objection("driver", f"{text}, so kernels compiled to PTX may not load", True)
    if driver.capability:
        gpu = number(driver.capability)
        floors = (cuda for since, cuda in facts().oldest_cuda.items() if gpu >= number(since))
        too_new = any(built < number(floor) for floor in floors)
        if too_new or gpu < number(facts().oldest_gpu.get(str(built.major))):
            text = f"CUDA {built} does not support the {driver.device} (compute capability {gpu})"
            yield Objection("driver", text, asked)
