"""Says which of upstream's releases have a name, for when no store has built them.

Each answer is True, False or None, which is "not known".
"""

import difflib
from functools import cache, cached_property
from itertools import groupby

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from orchestrator.base.model import Model
from orchestrator.knowledge import data
from orchestrator.match.model import facts
from orchestrator.match.names import is_within
from orchestrator.match.table import LETTERS, TOP, Sample, samples, table
from orchestrator.plan.versions import number

Sightings = dict[Sample, bool | None]


class Note(Model):
    """An entry of recipes/names/history.yaml."""

    source: str
    names: dict[str, str]
    has: str | None = None
    lacks: str | None = None

    @cached_property
    def dotted(self) -> frozenset[str]:
        found = set()
        for module, members in self.names.items():
            for member in members.split():
                found.add(member if module == TOP else f"{module}.{member}")
        return frozenset(found)

    def vouches_for(self, name: str) -> bool:
        """Whether the note lists the name, or its class, whose members are checked nowhere."""
        while name not in self.dotted:
            name = name.rpartition(".")[0]
            if not name.rpartition(".")[2][:1].isupper():
                return False
        return True


history = data.loader("names/history.yaml", tuple[Note, ...])


@cache
def releases_with(name: str) -> dict[str, bool | None]:
    """Whether each release has the name, the oldest first."""
    seen = _credited(sightings(name))
    told = _from_history(name)
    is_known = any(seen.values()) or any(told.values())
    found = {}
    for release in facts().releases:
        found[release] = told[release] if release in told else _infer(release, seen, is_known)
    return found


def is_in_version(name: str, version: Version) -> bool:
    """Whether a version has the name. A dev version has what both releases around it have."""
    minors = {version.minor, version.minor - version.is_prerelease}
    found = releases_with(name)
    return all(found.get(f"{version.major}.{minor}") for minor in minors)


def sightings(name: str) -> Sightings:
    """Whether each sample has the name, the oldest first."""
    found = {}
    for letter, sample in zip(LETTERS, samples(), strict=False):
        if sample.only is None or is_within(name, sample.only):
            found[sample] = table().has(name, letter)
    return found


def near_miss(name: str) -> str | None:
    """The known name that this one would be with one part spelt a little differently."""
    parts = name.split(".")
    for end in range(1, len(parts)):
        module = ".".join(parts[:end])
        choices = {member for note in history() for member in note.names.get(module, "").split()}
        for letter in LETTERS[: len(samples())]:
            choices |= table().choices(module, letter)
        if parts[end] not in choices:
            alike = sorted(choice for choice in choices if _is_slip(parts[end], choice))
            for close in difflib.get_close_matches(parts[end], alike, cutoff=0.8):
                mended = ".".join([module, close, *parts[end + 1 :]])
                if any(releases_with(mended).values()):
                    return mended
            break
    return None


def _is_slip(written: str, meant: str) -> bool:
    """Whether one letter is added, dropped or changed, or two are swapped."""
    while written and written[:1] == meant[:1]:
        written, meant = written[1:], meant[1:]
    swapped = written[1:2] + written[:1] + written[2:]
    return meant in (written[1:], swapped) or meant[1:] in (written, written[1:])


def _from_history(name: str) -> dict[str, bool]:
    told: dict[str, bool] = {}
    for note in history():
        if note.has and note.vouches_for(name):
            told |= dict.fromkeys(SpecifierSet(note.has).filter(facts().releases), True)
    for note in history():
        if note.lacks and any(is_within(name, module) for module in note.dotted):
            told |= dict.fromkeys(SpecifierSet(note.lacks).filter(facts().releases), False)
    return told


def _credited(seen: Sightings) -> Sightings:
    """Doubts a name that one third party has and its neighbours lack: it may be its own."""
    credited = dict(seen)
    for has, neighbours in groupby(seen, key=seen.get):
        group = list(neighbours)
        publishers = {sample.publisher for sample in group}
        if has and len(publishers) == 1 and not any(sample.unchanged for sample in group):
            credited |= dict.fromkeys(group, None)
    return credited


def _infer(release: str, seen: Sightings, is_known: bool) -> bool | None:
    """Whether a release has the name, by its own sample or else those around it if they agree."""
    before, after = [], []
    for sample, has in seen.items():
        version = number(sample.stands_for or sample.tvm)
        if version == number(release):
            return has
        if version < number(release):
            before.append(sample)
        else:
            after.append(sample)
    if not before:  # a name that came later was not there at the start...
        return False if seen[after[0]] is False and any(seen.values()) else None
    last = before[-1]
    if not after:  # ...and one that went does not come back
        return False if seen[last] is False and is_known else None
    answers = {seen[last], seen[after[0]]}
    if seen[last] and not last.unchanged:  # a fork may keep what upstream has dropped
        others = [sample for sample in after if sample.publisher != last.publisher]
        answers.update(seen[sample] for sample in others[:1])
    return seen[last] if len(answers) == 1 else None
