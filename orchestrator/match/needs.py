"""Says what stands between one build and the names that a user's code needs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from orchestrator.base.errors import Error
from orchestrator.base.files import Cache
from orchestrator.base.lists import abridged
from orchestrator.knowledge.options import is_on
from orchestrator.match.fit import Objection
from orchestrator.match.model import facts
from orchestrator.match.names import FILE, Names, is_within
from orchestrator.match.releases import is_in_version
from orchestrator.plan.versions import number
from orchestrator.store.model import Entry, Stored
from orchestrator.store.store import Store


class NeededNames:
    """Checks builds for names. Builds of one tree share a list, which is read only once."""

    def __init__(self, store: Store, names: Sequence[str]) -> None:
        self._store = store
        self._names = names
        self._look_up = cache(self._read_list)

    def objections(self, entry: Entry) -> Iterator[Objection]:
        stored = next((each for each in entry.attachments if each.name == FILE), None)
        answers, spellings = self._look_up(stored) if stored else ({}, {})
        if not answers:
            yield Objection("list", "the store has no list of its names")
            return
        in_gaps: set[str] = set()
        for gap in {gap.name: gap for gap in entry.gaps}.values():
            broken = sorted(_broken_by(gap.name, spellings) - in_gaps)
            in_gaps.update(broken)
            if gap.name in broken:
                yield Objection("gap", f"{gap.name} is a known gap of it ({gap.why})")
            elif broken:
                text = f"its known gap {gap.name} breaks {abridged(broken)} ({gap.why})"
                yield Objection("gap", text)
        rest = [name for name in self._names if name not in in_gaps]
        if missing := [name for name in rest if answers[name] is False]:
            yield Objection("names", f"it has no {abridged(missing)}")
            return
        unlisted = [name for name in rest if answers[name] is None]
        version = number(entry.info.version)
        if unsure := tuple(name for name in unlisted if not is_in_version(name, version)):
            text = f"it is not known whether it has {', '.join(unsure)}"
            yield Objection("names", text, waived=True, unsure=unsure)
        yield from _option_objections(entry, self._names)

    def _read_list(self, stored: Stored) -> tuple[dict[str, bool | None], dict[str, set[str]]]:
        """Whether the build has each name, and each name's spellings. Empty if the list is lost."""
        try:
            of_build = Names(self._store.fetch(Cache(), stored).read_text("utf-8", "replace"))
        except Error as error:
            if type(error) is not Error:  # the network's fault, not this build's
                raise
            return {}, {}
        answers = {name: of_build.has(name) for name in self._names}
        return answers, {name: of_build.spellings(name) for name in self._names}


def options_for(names: Sequence[str], options: Mapping[str, str]) -> dict[str, str]:
    """Those of `options`, which are by module, whose module has a member among the names."""
    found = {}
    for module, option in options.items():
        if any(name.startswith(f"{module}.") for name in names):
            found[module] = option
    return found


def _broken_by(gap: str, spellings: Mapping[str, set[str]]) -> set[str]:
    broken = set()
    for module in (gap, *facts().fail_with.get(gap, ())):
        for name, others in spellings.items():
            if any(is_within(other, module) for other in others):
                broken.add(name)
    return broken


def _option_objections(entry: Entry, names: Sequence[str]) -> Iterator[Objection]:
    given = (option.partition("=") for option in entry.info.options)
    built_with = {key for key, _, value in given if is_on(value)}
    for options, waived in (facts().needs_option, False), (facts().wants_option, True):
        for module, option in options_for(names, options).items():
            key = option.partition("=")[0]
            if key not in built_with:
                text = f"the matrix did not give it {key}, which {module} needs"
                yield Objection("options", text, waived)
