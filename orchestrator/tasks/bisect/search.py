"""Chooses the next commit to try, in a history with merges and with commits that tell nothing."""

from collections.abc import Mapping, Sequence
from typing import Literal

Verdict = Literal["good", "bad", "skipped"]


class Search:
    def __init__(self, parents: Mapping[str, Sequence[str]]) -> None:
        """`parents` has the commits in question, each after its parents. The last one is bad."""
        self._bits = {commit: 1 << index for index, commit in enumerate(parents)}
        self._history: dict[str, int] = {}  # a commit and its ancestors, as a set of those bits
        for commit, its_parents in parents.items():
            self._history[commit] = self._bits[commit]
            for parent in its_parents:
                self._history[commit] |= self._history.get(parent, 0)
        self.bad = list(parents)[-1]
        self._suspected = self._history[self.bad]
        self._skipped: set[str] = set()

    @property
    def suspects(self) -> list[str]:
        """The commits that may be the first bad one, each after its parents."""
        return [commit for commit, bit in self._bits.items() if bit & self._suspected]

    @property
    def untried(self) -> list[str]:
        return [each for each in self.suspects if each != self.bad and each not in self._skipped]

    @property
    def steps_left(self) -> int:
        return len(self.untried).bit_length()

    def record(self, commit: str, verdict: Verdict) -> None:
        if verdict == "good":
            self._suspected &= ~self._history[commit]
        elif verdict == "bad":
            self._suspected &= self._history[commit]
            self.bad = commit
        else:
            self._skipped.add(commit)

    def choose(self) -> str:
        """The untried commit that is farthest from both ends, and from every skipped one.

        With nothing skipped, that halves the suspects. A commit's place is the number of suspects
        in its history. Commits that do not build come in runs, so their neighbours are left last.
        """
        suspects = self.suspects
        place = {each: (self._history[each] & self._suspected).bit_count() for each in suspects}
        marks = {0, len(suspects), *(place[each] for each in self._skipped if each in place)}

        def merit(commit: str) -> tuple[int, int]:
            distance = min(abs(place[commit] - mark) for mark in marks)
            return distance, min(place[commit], len(suspects) - place[commit])

        return max(self.untried, key=merit)
