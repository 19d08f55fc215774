"""`match`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.api.fields import BuildFields, listed, own_errors
from orchestrator.base.errors import InputError
from orchestrator.match.answer import Answer, answer
from orchestrator.match.choose import Chooser
from orchestrator.match.probe import this_host
from orchestrator.match.proposal import Proposal
from orchestrator.match.request import Request, request_of
from orchestrator.run.workspace import store_of, store_without_matrix
from orchestrator.site import lines
from orchestrator.store.model import Run
from orchestrator.store.store import Store


@dataclass(frozen=True)
class Rejected:
    id: str
    reason: str
    version: str
    platform: str
    optimize: str


@dataclass(frozen=True)
class Desktop:
    """The full wheel that compiles models for a runtime-only one."""

    version: str
    commit: str | None
    platform: str
    python: str
    install: str


@dataclass(frozen=True, kw_only=True)
class Match(BuildFields):
    """`id` is None if no build fits. Of the lines to run, only those that work here are given."""

    id: str | None = None
    pull: str | None = None
    run: str | None = None
    desktop: Desktop | None = None
    notebook: str | None
    runs: dict[str, Run] = field(default_factory=dict)
    machine: str
    needs: Sequence[str]
    unplaced: Sequence[str]
    warnings: Sequence[str]
    rejected: Sequence[Rejected]
    proposal: Proposal | None
    _store: Store = field(repr=False)
    _request: Request = field(repr=False)
    _answer: Answer = field(repr=False)


@own_errors()
def match(
    store: str | Path | None = None,
    *,
    matrix: str | Path = "matrix.yaml",
    tvm: str | None = None,
    backend: str | None = None,
    python: str | None = None,
    target: str | None = None,
    platform: str | None = None,
    glibc: str | None = None,
    needs: Iterable[str] | str = (),
    files: Iterable[str | Path] | str | Path = (),
    image: bool | None = None,
    runtime_only: bool = False,
) -> Match:
    """Choose the build that fits this machine, or say why none does."""
    store = store or store_without_matrix(Path(matrix))
    if store is None and not Path(matrix).exists():
        raise InputError(
            f"No store is named, and there is no {matrix} to name one.",
            "Add --store with a folder, s3://bucket/prefix or an https URL. "
            "To make one, run `tvm-matrix build --tvm v0.27.0`.",
        )
    # As text, so that the number 3.10 is refused as 3.1, with a hint.
    typed = [value and str(value) for value in (tvm, backend, python, target, platform, glibc)]
    request = request_of(this_host, typed, listed(needs), listed(files), image, runtime_only)
    opened = store_of(Path(matrix), store)
    found = answer(Chooser(opened), request)
    rejected = []
    for each in found.rejected:
        info = each.entry.info
        rejected.append(
            Rejected(each.entry.id, each.reason, info.version, info.platform, info.optimize)
        )
    return Match.of(
        opened,
        found.entry,
        **_offer(opened, request, found),
        notebook=opened.address(found.notebook.key) if found.notebook else None,
        machine=request.host.describe(),
        needs=request.criteria.needs,
        unplaced=found.unplaced,
        warnings=found.warnings,
        rejected=rejected,
        proposal=found.proposal,
        _store=opened,
        _request=request,
        _answer=found,
    )


def _offer(store: Store, request: Request, found: Answer) -> dict[str, object]:
    entry, book, host = found.entry, found.notebook, request.host
    if entry is None:
        return {}
    offer: dict[str, object] = {"id": entry.id, "runs": entry.runs}
    if found.desktop:
        info, line = found.desktop.info, store.install_line(found.desktop)
        offer["desktop"] = Desktop(info.version, info.commit, info.platform, info.python, line)
    if request.criteria.image or (book and book.brings_python):
        offer["install"] = None
    if not host.target and (image := lines.image_of(entry)):
        emulated = host.platform != entry.info.platform
        offer["pull"] = lines.pull_line(store, entry)
        offer["run"] = lines.run_line(entry, lines.name_in_engine(image), emulated)
    return offer
