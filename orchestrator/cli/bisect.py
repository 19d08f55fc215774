from orchestrator.base.progress import duration, watcher
from orchestrator.cli.options import JOBS, JSON, argument, option
from orchestrator.cli.output import print_json, print_table
from orchestrator.matrix.arguments import Axes
from orchestrator.matrix.schema import UPSTREAM
from orchestrator.tasks.bisect import bisection
from orchestrator.tasks.bisect.bisection import Bisection, excerpt, title
from orchestrator.tasks.bisect.question import Question


def bisect(
    script: str | None = argument(
        "[SCRIPT]", "A Python script. Status 0 is good, 77 or 125 skips, any other is bad.", None
    ),
    tvm: str = option("--tvm GIT", "A repository's URL or folder.", UPSTREAM),
    good: str = option("--good REF", "A commit at which the script passes.", ...),
    bad: str = option("--bad REF", "A later one at which it fails.", ...),
    needs: list[str] | None = option(
        "--needs NAME", "In place of a script: a name that went away; repeatable."
    ),
    python: str | None = option("--python PYTHON", "Default: the running one, if both ends allow."),
    backend: str = option("--backend BACKEND", "The backend to build.", "llvm"),
    jobs: int | None = JOBS,
    store: str | None = option("--store STORE", "Where wheels are kept. Default: in the cache."),
    as_json: bool = JSON,
) -> int:
    """Find the first commit at which a script fails, or a name is gone."""
    question = Question.of(script, needs or ())
    axes = Axes(python=[] if python is None else [python], backend=[backend])
    found = bisection.bisect(question, tvm, good, bad, axes, store, watcher(), jobs)
    if as_json:
        print_json(found)
    else:
        _print(found)
    return 0 if found.first_bad else 1


def _print(found: Bisection) -> None:
    print()
    rows = ([s.commit[:10], s.result, duration(s.seconds), s.subject] for s in found.steps)
    print_table(["Commit", "Result", "Time", "Subject"], rows)
    steps = {step.commit: step for step in found.steps}
    good, bad = steps[found.last_good], steps[found.suspects[-1]]
    print(f"\nGood: {title(good)}\n{excerpt(good)}\n\nBad: {title(bad)}\n{excerpt(bad)}\n")
    if found.first_bad:
        print(f"The first bad commit is {found.first_bad}\n    {found.subject}")
    else:
        print("Some commits were skipped, so the first bad commit may be any of these:")
        for commit in found.suspects:
            print(f"    {commit} {steps[commit].subject}")
    print(f"\n# The last good one, unoptimised, for Python {found.python}:\n{found.install}")
