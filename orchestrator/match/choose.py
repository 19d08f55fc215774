"""Ranks a catalogue's builds. It probes nothing, so it can choose for any machine."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from orchestrator.base.lists import grouped
from orchestrator.match import fit
from orchestrator.match.fit import Objection
from orchestrator.match.model import Criteria, Host, facts
from orchestrator.match.needs import NeededNames
from orchestrator.matrix.spelling import backend_names
from orchestrator.plan.versions import number, without_post
from orchestrator.site.front import released_keys
from orchestrator.store import channels
from orchestrator.store.channels import RELEASED
from orchestrator.store.model import Entry
from orchestrator.store.store import Store

# Another Python is a small change; another TVM means changing one's code.
DISTANCE = {
    "runtime": 5,
    "tvm": 4,
    "names": 4,
    "list": 4,
    "gap": 3,
    "options": 2,
    "backend": 2,
    "platform": 2,
}


@dataclass(frozen=True)
class Assessment:
    entry: Entry
    objections: tuple[Objection, ...]

    @property
    def against(self) -> list[Objection]:
        return [objection for objection in self.objections if not objection.waived]

    @property
    def fails_on(self) -> list[str]:
        return [objection.about for objection in self.against]

    @property
    def reason(self) -> str:
        return "; ".join(objection.text for objection in self.against)

    @property
    def warnings(self) -> list[str]:
        return [objection.text for objection in self.objections if objection.waived]


@dataclass(frozen=True)
class Choice:
    fitting: list[Assessment]
    """The best first."""
    rejected: list[Assessment]
    """The nearest first."""


class Chooser:
    """Ranks a store's builds for a host and criteria."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.catalogue = store.catalogue()
        self._released = released_keys(store, self.catalogue)
        self._channel = channels.read_intact(store)
        self._sources = {entry.source.lower() for entry in self.catalogue.entries.values()}
        self._needed_names = cache(partial(NeededNames, store))

    def choose(self, host: Host, criteria: Criteria) -> Choice:
        promoted = () if criteria.tvm else self._released
        histories = grouped(self.catalogue.entries.values(), lambda e: (e.slot, e.key in promoted))
        assessments = [self._best_of(history, host, criteria) for history in histories.values()]
        assessments.sort(key=lambda each: _rank(each, host, criteria, promoted), reverse=True)
        fitting = [each for each in assessments if not each.against]
        rejected = [each for each in assessments if each.against]
        rejected.sort(key=lambda each: sum(DISTANCE.get(about, 1) for about in each.fails_on))
        return Choice(fitting, rejected)

    def _best_of(self, history: list[Entry], host: Host, criteria: Criteria) -> Assessment:
        """The newest passing build of the wanted TVM, or an earlier one of its tree that fits."""
        history.sort(key=lambda e: (self._is_wanted(e, criteria), e.passed, e.listed))
        newest = self._assess(history[-1], host, criteria)
        if not newest.against or not newest.entry.passed:
            return newest
        # Builds of one tree differ only in what the matrix gave them, or in their toolchain.
        for entry in reversed(history[:-1]):
            if entry.passed and _tree(entry) == _tree(newest.entry):
                earlier = self._assess(entry, host, criteria)
                if not earlier.against:
                    text = f"its cell has a newer build, but {newest.reason}"
                    return Assessment(entry, (*earlier.objections, Objection("tvm", text, True)))
        return newest

    def _assess(self, entry: Entry, host: Host, criteria: Criteria) -> Assessment:
        found = []
        if not self._is_wanted(entry, criteria):
            version = number(entry.info.version).public
            found.append(Objection("tvm", f"it is {entry.source} ({version}), not {criteria.tvm}"))
        elif criteria.needs and entry.passed:
            found += self._needed_names(criteria.needs).objections(entry)
        if withdrawal := self._channel.withdrawal_of(entry):
            why = f": {withdrawal.note}" if withdrawal.note else ""
            text = f"it was withdrawn on {withdrawal.time:%Y-%m-%d}{why}"
            found.append(Objection("tests", text, waived=True))
        return Assessment(entry, (*found, *fit.objections(entry, host, criteria)))

    def _is_wanted(self, entry: Entry, criteria: Criteria) -> bool:
        wanted = (criteria.tvm or "").lower()
        if wanted == RELEASED:
            return entry.key in self._released
        if wanted in self._sources:
            return wanted == entry.source.lower()
        return not wanted or fit.is_tvm(entry, wanted)


def _tree(entry: Entry) -> tuple[str | None, str]:
    return entry.info.commit, without_post(entry.info.public_version)


def _rank(
    assessment: Assessment, host: Host, criteria: Criteria, released: Collection[str]
) -> tuple[Any, ...]:
    """The key by which builds are sorted, the weightiest part first. Greater is better."""
    entry, info = assessment.entry, assessment.entry.info
    version = number(info.version)
    asked = backend_names(criteria.backend or "llvm")
    candidates = () if criteria.backend else facts().preference
    if criteria.image and not criteria.backend:
        candidates = ("cuda",)  # `docker run --gpus` passes on only NVIDIA's GPUs, only for CUDA
    gpus = [name for name in candidates if name in host.drivers and host.drivers[name].is_gpu]
    on_gpu = [name for name in gpus if name in info.backends][:1]
    return (
        not info.is_trial,
        -len(assessment.warnings),
        bool(criteria.image and entry.image and (entry.image.digest or entry.image.layout)),
        info.optimize != "debug",
        entry.key in released,
        not version.is_prerelease,
        version.release,
        [name in on_gpu for name in gpus],
        -len(set(info.backends) - {*asked, *on_gpu}),
        info.target == host.target,
        info.python == host.python,
        number(version.public),
        number(info.cuda),
        number(info.python),
        entry.listed,
        entry.id,
    )
