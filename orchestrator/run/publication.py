"""The last node of a cell: puts its result in the store, and for a pass its record and image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from orchestrator.base.errors import StepFailedError
from orchestrator.plan.graph import Build, Node, SmokeStep
from orchestrator.publish.records import add_record, add_rendered, add_run
from orchestrator.run import passes
from orchestrator.run.scheduler import Outputs
from orchestrator.run.steps import perform, wheels_of
from orchestrator.run.worker import Worker
from orchestrator.store.model import Dropped, Entry, Run, Wheel, now
from orchestrator.store.store import Store


@dataclass(frozen=True, kw_only=True, eq=False)
class Publication(Node):
    """The goal of building a cell, whose id is its `title`."""

    name: str = "publish"
    portable: bool = True
    source_name: str
    build: Build
    instead_of: str | None = None
    """The key of the build that this plain one replaces, for the reason in `dropped`."""
    dropped: tuple[Dropped, ...] = ()

    @property
    def inputs(self) -> object:
        return self.title

    @property
    def needs(self) -> tuple[Node, ...]:
        of_desktop = self.build.desktop.wheel_steps if self.build.desktop else ()
        return *self.build.wheel_steps, *of_desktop, self.build.smoke

    def entry(self, store: Store, run: Run, wheels: Sequence[Wheel]) -> Entry:
        build = self.build
        return Entry(
            id=self.title,
            source=self.source_name,
            build=build.key,
            info=build.info,
            date=build.source.date if build.source else None,
            listed=run.time,
            wheels=tuple(wheels),
            attachments=add_rendered(store, build),
            runs={run.device: run},
            instead_of=self.instead_of,
        )


@perform.register
def _publish(cell: Publication, worker: Worker, outputs: Outputs) -> Entry:
    build, store, publisher = cell.build, worker.store, worker.publisher
    tested = outputs[build.smoke.key]
    if isinstance(tested, Entry):  # the build passed before, and has only to be listed
        renamed = {"id": cell.title, "source": cell.source_name, "listed": now()}
        return publisher.publish(tested.model_copy(update=renamed))
    entry = cell.entry(store, add_run(store, tested), wheels_of(build.wheel_steps, outputs))
    if build.desktop:
        desktop_wheels = wheels_of(build.desktop.wheel_steps, outputs)
        entry = entry.model_copy(update={"desktop_wheels": desktop_wheels})
    if not entry.passed:
        return publisher.publish(entry)
    steps = [outputs[step.key] for step in build.wheel_steps]
    tree = worker.tree(build.source) if build.source and build.source.spec.path else None
    with worker.cache.exclusive(build.key):
        record = add_record(publisher, cell.title, build, steps, tested, cell.dropped, tree)
        recorded = {name: getattr(record, name) for name in ("image", "attachments", "dropped")}
        published = publisher.publish(entry.model_copy(update=recorded))
        passes.forget(worker, build.smoke)
    return published


def publish_failure(
    cell: Publication, worker: Worker, error: StepFailedError, device: Callable[[SmokeStep], str]
) -> Entry:
    """List a cell that did not get as far as its smoke test."""
    store = worker.store
    log = store.add_file(error.log.name, error.log)
    run = Run(time=now(), device=device(cell.build.smoke), error=error.message, log=log)
    return worker.publisher.publish(cell.entry(store, run, store.wheels_of(cell.build.wheel_steps)))
