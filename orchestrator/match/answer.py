"""The best build for a request, or else the ways around there being none."""

from dataclasses import dataclass, replace

import yaml

from orchestrator.match.choose import Assessment, Choice, Chooser
from orchestrator.match.fit import objections
from orchestrator.match.model import Criteria, Host
from orchestrator.match.proposal import Proposal, propose, skip_reasons
from orchestrator.match.request import Request
from orchestrator.plan.versions import number
from orchestrator.site.notebooks import Notebook, notebooks
from orchestrator.store.model import Entry


@dataclass(frozen=True)
class Answer:
    entry: Entry | None
    rejected: list[Assessment]
    warnings: list[str]
    notebook: Notebook | None = None
    """The notebook for Colab. With no entry, one that would do for now."""
    image: Entry | None = None
    """A build whose image would run though its wheels would not, if there is no entry."""
    proposal: Proposal | None = None
    unplaced: tuple[str, ...] = ()
    """The needed names of which it cannot be said whether the build, or a release, has them."""
    desktop: Entry | None = None
    """For a runtime-only entry: the full build to compile with."""


def answer(chooser: Chooser, request: Request) -> Answer:
    host, criteria = request.host, request.criteria
    choice = chooser.choose(host, criteria)
    books = notebooks(chooser.catalogue) if host.target else []
    by_entry = {book.entry.key: book for book in books if book.target == host.target}
    if choice.fitting:
        found = _found(choice.fitting[0], choice, request, by_entry)
        if criteria.runtime_only:
            return _with_desktop(found, choice.fitting[0].entry, chooser, request.desktop)
        return found
    proposal = propose(choice, host, criteria)
    if criteria.runtime_only:
        proposal = _as_runtime_only(proposal, host)
        return Answer(None, choice.rejected, request.warnings, proposal=proposal)
    nothing = Answer(
        None, choice.rejected, request.warnings, proposal=proposal, unplaced=proposal.unplaced
    )
    if host.target:
        for other in chooser.choose(replace(host, python=None), criteria).fitting:
            if other.entry.key in by_entry:
                if _is_too_old(other.entry, host.target):
                    return _found(other, choice, request, by_entry)
                return replace(nothing, notebook=by_entry[other.entry.key])
    elif not criteria.image:
        for other in chooser.choose(host, replace(criteria, image=True)).fitting:
            return replace(nothing, image=other.entry)
    return nothing


def _found(
    best: Assessment, choice: Choice, request: Request, books: dict[str, Notebook]
) -> Answer:
    entry, host = best.entry, request.host
    book = books.get(entry.key)
    warnings = [*request.warnings, *best.warnings]
    if entry.info.is_trial:
        warnings.append(f"it is a {entry.info.optimize} build: TVM itself is not optimised")
    if host.target and entry.info.target != host.target and not (book and book.brings_python):
        warnings.append(f"it was not tested beside the packages that {host.target} has")
    cuda = host.drivers.get("cuda")
    if cuda and not cuda.is_gpu and "cuda" in entry.info.backends:
        warnings.append("it loads only on a runtime that has a GPU")
    rejected = [assessment for assessment in choice.rejected if assessment.entry is not entry]
    unsure = tuple(name for objection in best.objections for name in objection.unsure)
    return Answer(entry, rejected, warnings, book, unplaced=unsure)


def _with_desktop(found: Answer, board: Entry, chooser: Chooser, here: Host | None) -> Answer:
    """Add the wheels that the board's were tested with, or the same for this machine's Python."""
    tested = board.desktop
    assert tested
    if here is None:
        return replace(found, desktop=tested)
    wanted = Criteria(tvm=f"=={tested.info.version}")
    if fitting := chooser.choose(here, wanted).fitting:
        return replace(found, desktop=fitting[0].entry)
    against = [each.text for each in objections(tested, here, wanted) if not each.waived]
    warnings = [f"the desktop's wheel does not fit this machine: {text}" for text in against]
    return replace(found, desktop=tested, warnings=[*found.warnings, *warnings])


def _as_runtime_only(full: Proposal, host: Host) -> Proposal:
    if full.matrix is None:
        return full
    keys = yaml.safe_load(full.matrix)
    keys.pop("platform", None)  # which would move the desktop's cells too
    keys["include"][0] |= {"platform": host.platform or "linux-aarch64", "runtime_only": True}
    text = yaml.safe_dump(keys, default_flow_style=None, sort_keys=False, width=200)
    return Proposal(text, full.remark)


def _is_too_old(entry: Entry, target: str) -> bool:
    """Whether this TVM can never be built for the target's Python."""
    ref = f"v{number(entry.info.version).base_version}"
    return skip_reasons(ref, "llvm", [target])[target] is not None
