"""Read `bisect` and `_Session.run` to see a search from top to bottom."""

import statistics
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from orchestrator.base.errors import InputError, printable, redact
from orchestrator.base.files import Cache
from orchestrator.base.model import digest
from orchestrator.base.progress import Progress, duration
from orchestrator.lock.sources.git import history, revisions
from orchestrator.lock.sources.git.history import Span
from orchestrator.lock.trees import Trees
from orchestrator.match.model import facts
from orchestrator.matrix import arguments, refs, spelling
from orchestrator.matrix.arguments import Axes
from orchestrator.matrix.schema import Source
from orchestrator.tasks.bisect.journal import Journal
from orchestrator.tasks.bisect.judge import BisectStep, Judge
from orchestrator.tasks.bisect.question import Question
from orchestrator.tasks.bisect.search import Search

LINES_SHOWN = 25


@dataclass(frozen=True)
class Bisection:
    first_bad: str | None
    """None if skipped commits leave several suspects."""
    subject: str | None
    suspects: list[str]
    """The commits that may be the first bad one, oldest first. The last is known to be bad."""
    last_good: str
    install: str | None
    """For the last good commit."""
    python: str
    backend: str
    steps: list[BisectStep]


def bisect(
    question: Question,
    tvm: str,
    good: str,
    bad: str,
    axes: Axes,
    store: str | None,
    progress: Progress,
    jobs: int | None = None,
) -> Bisection:
    source, cache = _repository(tvm), Cache()
    assert source.git
    axes.keys()  # a mistyped option is told before anything is fetched
    good, bad = (
        spelling.of_option(option, refs.checked, ref)
        for option, ref in (("--good", good), ("--bad", bad))
    )
    repository = Trees(cache, Path.cwd()).repository(source.git)
    with progress.task(f"read the history of {redact(source.git)}"):
        old, new = (revisions.resolve(repository, ref).commit for ref in (good, bad))
        span = history.between(repository, old, new)
    _refuse_unless_ordered(span, good, bad)

    # Not the working directory, which may be the user's checkout.
    folder = cache.folder("bisect", digest(redact(repository.address))[:20])
    store = store or str(folder / "store")
    make = partial(Judge, source, question=question, store=store, progress=progress, jobs=jobs)
    judge = _judge_of_both_ends(make, axes, {f"--good {good}": old, f"--bad {bad}": new})
    question.refuse_bad_syntax(judge.cell.python_version)
    asked = digest(question.script, question.arguments, judge.cell.id, redact(store))
    journal = Journal(folder / f"{asked[:20]}.json")
    try:
        found = _Session(judge, span, journal, progress).run(old, new)
    except InputError:  # no reason to hold the user to a verdict that may have been chance
        journal.discard()
        raise
    journal.discard()
    return found


def _repository(tvm: str) -> Source:
    source = arguments.source(tvm, Path.cwd())
    if source.ref:
        raise InputError(
            f"--tvm: {tvm} is no folder, and no repository's address without a ref.",
            "Name the repository alone, and its commits with --good and --bad.",
        )
    return Source(git=source.git or source.path)


def _refuse_unless_ordered(span: Span, good: str, bad: str) -> None:
    if not span.bases:
        raise InputError(
            f"{good} and {bad} have no history in common.",
            "If the clone is shallow, run `git fetch --unshallow` there.",
        )
    if not span.parents:
        raise InputError(
            f"--bad {bad} has no commit that --good {good} lacks.",
            "Give the older commit as --good. To find a fix, have the script pass where TVM fails.",
        )


def _judge_of_both_ends(make: "partial[Judge]", axes: Axes, ends: dict[str, str]) -> Judge:
    """Lock both ends before either is compiled, for the first Python that suits them."""
    refusals = []
    for pythons in [axes.python] if axes.python else [(), *([each] for each in facts().python)]:
        judge = make(Axes(python=pythons, backend=axes.backend))
        skips = ((end, judge.plan(commit).skip) for end, commit in ends.items())
        refusal = next((f"{end} cannot be built: {skip.reason}" for end, skip in skips if skip), "")
        if not refusal:
            return judge
        refusals.append(refusal)
    raise InputError(refusals[0], "Choose another --python or --backend, or a shorter range.")


class _Session:
    def __init__(self, judge: Judge, span: Span, journal: Journal, progress: Progress) -> None:
        self._judge, self._span, self._journal, self._note = judge, span, journal, progress.note
        self._search = Search(span.parents)
        self._steps: dict[str, BisectStep] = {}

    def run(self, good: str, bad: str) -> Bisection:
        search, cell = self._search, self._judge.cell
        self._note(f"Bisecting with quick builds for {cell.backend} and Python {cell.python}.")
        self._check_ends(good, bad)
        while untried := search.untried:
            # What an earlier run found comes first, even if a branch has moved since.
            known = [commit for commit in self._journal.steps if commit in untried]
            step = self._try(known[0] if known else search.choose(), search.steps_left)
            search.record(step.commit, step.result)
        suspects = search.suspects
        last_good = self._good_before(suspects[0])
        is_sure = len(suspects) == 1
        return Bisection(
            first_bad=search.bad if is_sure else None,
            subject=self._steps[search.bad].subject if is_sure else None,
            suspects=suspects,
            last_good=last_good.commit,
            install=last_good.install,
            python=cell.python_version,
            backend=cell.backend,
            steps=list(self._steps.values()),
        )

    def _check_ends(self, good: str, bad: str) -> None:
        # A release's tag is often on a branch of its own, so the place where it forked counts too.
        bases = [base for base in self._span.bases if base != good]
        after = len(bases) + self._search.steps_left
        for commit, wanted, left in (good, "good", after + 2), (bad, "bad", after + 1):
            if (step := self._try(commit, left)).result != wanted:
                raise InputError(
                    f"--{wanted} is {step.result}: {title(step)}\n{excerpt(step)}",
                    f"Mend the script, or give another --{wanted}.",
                )
        for index, base in enumerate(bases):
            if (step := self._try(base, after - index)).result == "bad":
                raise InputError(
                    f"The script fails already where --good and --bad part: {title(step)}\n"
                    + excerpt(step),
                    "So it was mended on the way to --good. Give an older --good.",
                )

    def _good_before(self, commit: str) -> BisectStep:
        """The commit's good parent. After a merge, it may be known only by a good descendant."""
        parents = self._span.parents[commit]
        if parents and not self._good_among(parents):
            if (step := self._try(parents[0], 1)).result == "bad":
                raise InputError(
                    f"The script fails at {title(step)}\nIt passes at a later commit.",
                    "If it does not fail by chance, give this commit as --bad.",
                )
        return (self._good_among(parents) or self._good_among(list(self._steps)))[-1]

    def _good_among(self, commits: Sequence[str]) -> list[BisectStep]:
        steps = (self._steps[commit] for commit in commits if commit in self._steps)
        return [step for step in steps if step.result == "good"]

    def _try(self, commit: str, steps_left: int) -> BisectStep:
        if commit in self._steps:
            return self._steps[commit]
        name = f"Step {len(self._steps) + 1}"
        if step := self._journal.steps.get(commit):
            self._note(f"{name}: {step.result}, as an earlier run found: {title(step)}")
        else:
            subject = printable(self._span.subjects[commit].encode(errors="replace").decode())
            self._note(f"{name}: {self._forecast(steps_left)} Trying {commit[:10]} {subject}")
            step = self._judge.step(commit, subject)
            self._journal.add(step)
            why = f"\n{excerpt(step)}" if step.result == "skipped" else ""
            self._note(f"{name}: {step.result}, in {duration(step.seconds)}.{why}")
        self._steps[commit] = step
        return step

    def _forecast(self, steps_left: int) -> str:
        said = f"{len(self._search.suspects)} suspect(s), about {steps_left} step(s)"
        times = [step.seconds for step in self._steps.values()]
        if not times:
            return f"{said} left; this one will show how long they take."
        # The first step fills the cache, so it says little about the others.
        minutes = steps_left * statistics.mean(times[1:] or times) / 60
        return f"{said} and {'' if times[1:] else 'at most '}{max(1, round(minutes))} min left."


def title(step: BisectStep) -> str:
    return f"{step.commit[:10]} {step.subject}"


def excerpt(step: BisectStep) -> str:
    """The end of a step's output, indented."""
    lines = step.output.splitlines() or ["(no output)"]
    if len(lines) > LINES_SHOWN:
        lines = ["...", *lines[-LINES_SHOWN:]]
    return textwrap.indent("\n".join(lines), "    ")
