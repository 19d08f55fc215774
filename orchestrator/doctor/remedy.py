"""Finds the build in a store that avoids a fault, or else the command that makes one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from orchestrator.doctor.gaps import gap_met
from orchestrator.knowledge.backends import backends
from orchestrator.knowledge.faults import Failure
from orchestrator.knowledge.scan import plain
from orchestrator.knowledge.signs import Avoid
from orchestrator.match.choose import Choice, Chooser
from orchestrator.match.model import Criteria, Host
from orchestrator.match.proposal import propose
from orchestrator.matrix.schema import UPSTREAM
from orchestrator.plan.versions import number
from orchestrator.site import lines
from orchestrator.store.model import Entry


@dataclass(frozen=True)
class Remedy:
    """A build with its install line or its image; or none, and the reason."""

    id: str | None = None
    install: str | None = None
    image: str | None = None
    pull: str | None = None
    notes: tuple[str, ...] = ()


def remedy(
    chooser: Chooser,
    host: Host,
    avoid: Avoid,
    own: Sequence[Entry] = (),
    failures: Sequence[Failure] = (),
) -> Remedy:
    """Finds a wheel that avoids the fault, else an image. `own` is what the user has."""
    if avoid.backend and avoid.backend not in backends():
        return Remedy(notes=(f"tvm-matrix builds no {avoid.backend} backend",))
    host = _as_in_the_log(host, avoid)
    criteria = _criteria(avoid)
    # Where the host lacks a tool, a driver or a glibc, the image around the same wheel brings it.
    image_helps = avoid.image or bool(avoid.glibc_below)
    installed = {entry.info.version for entry in own}
    ruled_out = []
    for image in (True,) if avoid.image or host.no_wheels else (False, True):
        choice = chooser.choose(host, replace(criteria, image=image))
        for assessment in choice.fitting:
            entry, notes = assessment.entry, tuple(map(plain, assessment.warnings))
            if entry.info.version in installed and not (image and image_helps):
                ruled_out.append(f"{entry.id}, but it is the build that is installed")
            elif met := gap_met(entry, failures, avoid.needs):
                ruled_out.append(f"{entry.id}, but {met.name} is a known gap of it")
            elif image and entry.image:
                pull = lines.pull_line(chooser.store, entry)
                return Remedy(entry.id, image=entry.image.reference, pull=pull, notes=notes)
            else:
                return Remedy(entry.id, install=chooser.store.install_line(entry), notes=notes)
        for assessment in choice.rejected[:1]:
            ruled_out.append(f"{assessment.entry.id}, but {assessment.reason}")
    if not ruled_out:
        return Remedy(notes=("the store is empty",))
    return Remedy(notes=(plain(f"the nearest is {ruled_out[0]}"),))


def command_for(chooser: Chooser | None, host: Host, avoid: Avoid) -> str | None:
    """The line that builds a release of upstream that avoids the fault, as the store has none."""
    if avoid.backend and avoid.backend not in backends():
        return None
    if avoid.image and not chooser:  # to install the tool that is lacking is quicker
        return None
    host = _as_in_the_log(host, avoid)
    criteria = replace(_criteria(avoid), image=avoid.image or bool(host.no_wheels))
    choice = chooser.choose(host, criteria) if chooser else Choice([], [])
    # One that fits was ruled out as installed or for a gap, and the line would build it again.
    if any(each.entry.info.origin.startswith(f"{UPSTREAM} ") for each in choice.fitting):
        return None
    return propose(Choice([], []), host, criteria).command


def _criteria(avoid: Avoid) -> Criteria:
    return Criteria(avoid.tvm, avoid.backend, needs=(avoid.needs,) if avoid.needs else ())


def _as_in_the_log(host: Host, avoid: Avoid) -> Host:
    """The host, corrected by what the log shows, since that may come from another machine."""
    drivers = {name: driver for name, driver in host.drivers.items() if name != avoid.no_driver}
    glibc, lacked = host.glibc, number(avoid.glibc_below)
    if lacked.minor and (not glibc or number(glibc) >= lacked):
        glibc = f"{lacked.major}.{lacked.minor - 1}"
    return replace(host, drivers=drivers, glibc=glibc)
