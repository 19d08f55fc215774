"""The pool that runs nodes on a dask.distributed cluster.

Only portable nodes are sent, and a worker makes whatever else they need. Dask places them, and runs
again those of a worker that dies. It knows nothing of a worker that lives but cannot build, with no
engine or a full disk, so such a node is handed in again without that worker.
"""

import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from orchestrator.base.errors import Error, HostError, InputError, StepFailedError
from orchestrator.plan.graph import Lane, Node, SmokeStep, TreeStep
from orchestrator.publish.records import add_snapshot
from orchestrator.run import remote, steps
from orchestrator.run.remote import Order, Reply
from orchestrator.run.scheduler import Outputs
from orchestrator.run.worker import Worker

GPU = "GPU"  # the resource that a worker declares
PATIENCE_SECONDS = 60  # for a worker to appear, or to come back

Workers = dict[str, dict[str, Any]]
"""What dask's scheduler knows of each, by address."""


class Cluster:
    lanes: Mapping[Lane, int] = {"compile": 1, "bindings": 64, "other": 192}

    def __init__(self, address: str, store: str, here: Worker) -> None:
        """`store` is the location of the store of `here`, which only sends trees and listens."""
        if not address.startswith(("tcp://", "tls://")):
            raise InputError(
                f"{address!r} is not a scheduler's address.", "Give tcp://HOST:PORT or tls://..."
            )
        self._address = address
        self._store = store if "://" in store else str(Path(store).absolute())
        self._here = here
        self._topic = f"tvm-matrix-{secrets.token_hex(8)}"
        self._snapshot = cache(lambda source: add_snapshot(here.store, here.tree(source)))
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._last_replies: dict[str, Reply] = {}
        self._last_had_workers = time.monotonic()
        self._stopped = False

    @contextmanager
    def opened(self, platforms: Iterable[str]) -> Iterator[None]:
        client, note = self._client, self._here.progress.note
        self._last_had_workers = time.monotonic()
        try:
            with self._translated():
                client.subscribe_topic(self._topic, lambda event: note(event[1]["text"]))
                note(f"{self._address} has {len(self._workers())} worker(s).")
            yield
        finally:
            client.close()
            vars(self).pop("_client")  # the next use connects again

    def device(self, smoke: SmokeStep) -> str:
        with self._translated():
            return "gpu" if smoke.wants_gpu and _with_gpu(self._workers()) else "cpu"

    def needs(self, node: Node) -> Sequence[Node]:
        return [earlier for earlier in node.graph[:-1] if earlier.portable]

    def recall(self, node: Node) -> Any:
        return steps.recall(node, self._here)

    def perform(self, node: Node, outputs: Outputs) -> Any:
        """Have a worker do the node. Those that share a compile take turns on one worker."""
        order, shared = self._order(node, outputs), remote.compile_under(node) or node.key
        with self._turns[shared], self._translated():
            reply = self._last_replies.get(shared)
            if not (reply and reply.compile_failed):
                home = reply.worker if reply else None
                reply = self._last_replies[shared] = self._place(order, home)
        if reply.log:
            log = self._here.store.fetch(self._here.cache, reply.log)
            raise StepFailedError(reply.output.message, log)
        return reply.output

    def stop(self) -> None:
        """Hand in no more. Dask cannot interrupt a task: what has started runs on, and is kept."""
        self._stopped = True

    def _order(self, node: Node, outputs: Outputs) -> Order:
        sources = {each.source for each in node.graph if isinstance(each, TreeStep)}
        with self._turns["snapshots"]:
            local = [(s, self._snapshot(s)) for s in sources if s and s.spec.is_on_this_machine]
        known = {need.key: outputs[need.key] for need in self.needs(node)}
        here = self._here
        store, sharing = (
            (self._store, here.store.given_url),
            (here.shares_objects, here.other_store),
        )
        return Order(node, known, local, *store, self._topic, here.jobs, *sharing)

    def _place(self, order: Order, home: str | None) -> Reply:
        """Try workers until one does the node, or finds it to be the build's own fault."""
        unfit: set[str] = set()
        while True:
            reply = self._attempt(order, unfit, home)
            if reply.log or not isinstance(reply.output, Error):
                return reply
            error, workers = reply.output, self._workers()
            if reply.worker:
                name = workers.get(reply.worker, {}).get("name", reply.worker)
                error = type(error)(f"On {name}: {error.message}", error.hint)
            unfit.add(reply.worker)
            if not isinstance(error, HostError) or not workers.keys() - unfit:
                raise error
            self._here.progress.note(f"{order.node.title} goes to another worker. {error.message}")

    def _attempt(self, order: Order, unfit: set[str], home: str | None) -> Reply:
        workers = self._workers()
        fit = workers.keys() - unfit
        gpu = order.node.wants_gpu and bool(_with_gpu(workers) & fit)
        allowed = sorted(fit) if unfit else None
        if home and home in fit:
            allowed = [home]
        future = self._client.submit(
            remote.carry_out,
            order,
            key=f"{order.node.name}-{secrets.token_hex(10)}",
            workers=allowed,
            resources={GPU: 1} if gpu else None,
        )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not future.done():
            workers = self._workers()
            able = _with_gpu(workers) if gpu else set(workers)
            if able.intersection(allowed or able):
                deadline = time.monotonic() + PATIENCE_SECONDS
            elif not workers:  # the nodes that wait for their turn have waited too
                deadline = self._last_had_workers + PATIENCE_SECONDS
            if time.monotonic() > deadline:
                future.cancel()
                hint = "Start one with `dask worker`."
                return Reply("", HostError("No worker is left to run it.", hint))
            with suppress(TimeoutError):
                _dask().wait(future, 2)
        return _reply_of(future)

    @cached_property
    def _client(self) -> Any:
        try:
            with self._translated():
                return _dask().Client(self._address)
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"Cannot connect to {self._address}: {error}",
                "Check the address, and for tls:// the certificates in dask's configuration.",
            ) from None

    def _workers(self) -> Workers:
        if self._stopped:
            raise Error("Interrupted.")
        # With the scheduler out of reach, dask answers from memory, which may be empty.
        info = self._client.scheduler_info(n_workers=-1)
        if "workers" not in info:
            raise ConnectionError
        if info["workers"]:
            self._last_had_workers = time.monotonic()
        return dict(info["workers"])

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # A client that has lost its scheduler raises whatever its next call trips over.
            lost = "_client" in vars(self) and self._client.status != "running"
            if not (lost or isinstance(error, OSError | CancelledError)):
                raise
            raise HostError(
                f"Cannot reach the scheduler at {self._address}.",
                "Check that `dask scheduler` runs there, and run again; finished work is kept.",
            ) from None


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise HostError(
            "--scheduler needs dask.distributed.", "Install tvm-matrix with its `cluster` extra."
        ) from None
    # It logs tracebacks for a lost scheduler, which is reported here in words.
    for name in "distributed", "distributed.client", "tornado.application":
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return distributed


def _with_gpu(workers: Workers) -> set[str]:
    return {address for address, each in workers.items() if each["resources"].get(GPU, 0) >= 1}


def _reply_of(future: Any) -> Reply:
    try:
        reply: Reply = future.result()
    except (OSError, CancelledError):
        raise
    except Exception as error:  # whatever dask or a worker's Python raised
        raise HostError(
            f"The cluster could not run it: {type(error).__name__}: {str(error)[:300]}",
            "See the workers' logs. The scheduler and each worker need this version of tvm-matrix.",
        ) from None
    return reply
