"""Runs, on this machine's devices, the checks that a published build could not run before."""

from collections.abc import Sequence

from orchestrator.base.errors import Error, HostError, as_error
from orchestrator.base.lists import grouped
from orchestrator.plan.checks import OF_FEATURES
from orchestrator.run.again import run_again, smoke_of
from orchestrator.run.outcomes import Outcome
from orchestrator.run.worker import Worker
from orchestrator.store import channels, leases
from orchestrator.store.model import Entry, Run
from orchestrator.store.store import Store
from orchestrator.tasks.promote import matching

_OF_EVERY_BACKEND = {"onnx-model", "torch-model"}  # which wait for a GPU along with the kernel


def waiting(store: Store, globs: Sequence[str], older_too: bool) -> list[Entry]:
    """The entries with a check that has not run: the current and released ones, or all."""
    catalogue = store.catalogue()
    offered = [*catalogue.current().values(), *channels.read(store).present(catalogue)]
    keys = {entry.key for entry in offered}
    return [
        entry
        for entry in matching(catalogue.entries.values(), globs)
        if entry.passed and _not_run(entry) and (older_too or entry.key in keys)
        if not entry.info.runtime_only  # which has no image to test again
    ]


def retest_builds(worker: Worker, entries: Sequence[Entry]) -> list[Outcome]:
    if not entries:
        return []
    builds = grouped(entries, lambda entry: entry.build)
    lease = leases.Lease(builds=tuple(builds))
    with leases.publishing(worker.store, lease, worker.progress):
        return [each for named in builds.values() for each in _retest(worker, named)]


def _retest(worker: Worker, named: list[Entry]) -> list[Outcome]:
    """Test one build, and publish the run under each of the names that matrices gave it."""
    try:
        run = _run(worker, named[0])
        # `listed` stays as it was: a later test does not make an old build the current one.
        update = {"runs": {run.device: run}}
        merged = [worker.publisher.publish(entry.model_copy(update=update)) for entry in named]
    except (Error, OSError) as raised:
        error = as_error(raised)
        return [Outcome(entry.id, "not-run", entry, str(error), error.status) for entry in named]
    if run.passed:
        return [Outcome(entry.id, "passed", entry) for entry in merged]
    return [Outcome(entry.id, "failed", entry, run.error or "", 1) for entry in merged]


def _run(worker: Worker, entry: Entry) -> Run:
    worker.engine.require(entry.info.platform)
    needs_gpu = _not_run(entry) - _OF_EVERY_BACKEND == {"kernel-cuda"}
    no_gpu = HostError(
        "This machine's engine cannot give a container a GPU.",
        "Run this where `docker run --gpus all` works.",
    )
    if needs_gpu and not worker.engine.may_have_gpu:
        raise no_gpu
    smoke = smoke_of(worker, entry)
    if needs_gpu and worker.device(smoke) != "gpu":
        raise no_gpu
    run = run_again(worker, smoke, entry)
    ran = {check.name for check in run.smoke if check.result != "not-run"}
    if run.passed and not ran & _not_run(entry):
        names = ", ".join(sorted(_not_run(entry)))
        raise HostError(f"{names} could not run here either.", "Try a machine that has the device.")
    return run


def _not_run(entry: Entry) -> set[str]:
    return {check.name for check in entry.smoke if check.result == "not-run"} - OF_FEATURES
