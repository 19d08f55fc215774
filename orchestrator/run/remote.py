"""What runs on a cluster's workers. Each has its own engine and cache, and the store in common."""

import gzip
import threading
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from orchestrator.base import busy, files
from orchestrator.base.errors import Error, HostError, StepFailedError, as_error
from orchestrator.base.progress import Progress
from orchestrator.lock.file import LockedSource
from orchestrator.plan.graph import Node, WheelStep
from orchestrator.run.scheduler import Outputs, obtain
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.store import leases
from orchestrator.store.model import Stored
from orchestrator.store.store import open_store

_compiling = threading.Lock()  # a compile fills the cores, however many threads the worker has
_open_store = cache(open_store)


@dataclass(frozen=True)
class Order:
    """A portable node, and what a worker has to know in order to do it."""

    node: Node
    known: Outputs
    snapshots: list[tuple[LockedSource, Stored]]
    """The trees that only the client's machine has."""
    store: str
    store_url: str | None
    topic: str
    jobs: int | None
    shares_objects: bool
    other_store: str | None


@dataclass(frozen=True)
class Reply:
    worker: str
    output: Any
    """Or an Error, since dask would log the arguments of a task that raises."""
    log: Stored | None = None
    """Of a step that failed by the build's own fault."""
    compile_failed: bool = False
    """Whether that step is one that other nodes share."""


def compile_under(node: Node) -> str | None:
    """The key of the costly work that is done along with the node, and stays on its machine."""
    return next((need.key for need in node.needs if need.lane == "compile"), None)


def carry_out(order: Order) -> Reply:
    """Walk the part of the graph that leads to the node and is not portable."""
    from distributed import get_worker

    address, tell_client = get_worker().address, partial(get_worker().log_event, order.topic)
    progress = Progress(lambda line: tell_client({"text": line}), f" on {get_worker().name}")
    try:
        store = _open_store(order.store, order.store_url)
        if not any(store.storage.list(leases.FOLDER)):  # the client holds one
            raise HostError(
                f"The store {order.store} is not the one that the client sees.",
                "Use an s3:// store, or mount the folder at that path on every worker.",
            )
        worker = replace(
            Worker.of(store, progress),
            jobs=order.jobs,
            shares_objects=order.shares_objects,
            other_store=order.other_store,
        )
        node = order.node
        compiles = isinstance(node, WheelStep) and node.libraries
        with busy.using(worker.cache), _compiling if compiles else nullcontext():
            for source, snapshot in order.snapshots:
                if not worker.trees.has(source):
                    with gzip.open(store.fetch(worker.cache, snapshot)) as tree:
                        files.write(worker.trees.path_of(source), tree)
            try:
                return Reply(address, obtain(node, Threads(worker), order.known))
            except StepFailedError as error:
                log = store.add_file(error.log.name, error.log)
                return Reply(address, error, log, error.step == compile_under(node))
    except (Error, OSError) as error:
        return Reply(address, as_error(error))
