"""Runs one step in a container."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.base.errors import HostError, StepFailedError, printable
from orchestrator.base.files import Cache
from orchestrator.base.progress import Progress, Task
from orchestrator.execute.archives import Item
from orchestrator.execute.client import Engine
from orchestrator.execute.connection import engine_variables
from orchestrator.execute.containers import Container, container
from orchestrator.execute.context import items_of
from orchestrator.execute.logs import Log
from orchestrator.execute.objects import Carrier, ObjectCache
from orchestrator.plan.graph import Step, TreeStep

PYTHON = "/opt/tools/bin/python"
OUT_OF_MEMORY = 75  # a step's exit status
LEFT_IN = {"configure": "/out/rehearsal", "compile": "/out/libraries"}


@dataclass(frozen=True)
class Surroundings:
    """What a step starts in when it is run again to show that its output does not depend on it."""

    umask: int
    time_zone: str


@dataclass(frozen=True)
class StepRunner:
    engine: Engine
    cache: Cache
    progress: Progress
    jobs: int | None = None
    surroundings: Surroundings | None = None
    sharing: Callable[[TreeStep, Carrier], AbstractContextManager[None]] | None = None
    """What trades a step's objects with other machines while it runs."""

    def run(
        self, step: TreeStep, image: str, tree: Path, out: Path, libraries: Sequence[Path] = ()
    ) -> list[Path]:
        """Run the step, and return the files that it made, which it leaves in `out`."""
        command = [PYTHON, f"/inputs/scripts/{step.name}.py"]
        if step.name == "configure":
            command = [PYTHON, "/inputs/scripts/compile.py", "--dry-run"]
        title = f"{step.name} {step.title}"
        with (
            self._prepared(step, image, tree, command, libraries) as running,
            self.progress.task(title) as task,
            Log(self.log_of(step)) as log,
            self._with_objects(step, running) as objects,
        ):
            for line in running.run():
                if line.startswith('::{"event"'):
                    self._on_event(line[2:], title, task, objects)
                else:
                    log.write(line)
            status = running.status()
            if status == OUT_OF_MEMORY:
                raise HostError(
                    f"The {step.name} step ran out of memory. Log: {log.path}",
                    "Give the Docker engine more memory, 3 GB at least, and run again; "
                    "finished work is kept.",
                )
            if status:
                failure = log.failure(f"The {step.name} step")
                failure.step = step.key
                raise failure
            made = running.get(LEFT_IN.get(step.name, "/out/wheels"), out)
            if not made:
                raise StepFailedError(f"The {step.name} step made nothing.", log.path)
            return made

    def shell(self, step: TreeStep, image: str, tree: Path, libraries: Sequence[Path]) -> int:
        """Attach this terminal to a shell that has the step's inputs. Returns its exit status."""
        programs = ["docker", "podman"] if self.engine.is_podman else ["docker"]
        program = next(filter(shutil.which, programs), None)
        if not program:
            raise HostError(f"`shell` needs the {programs[-1]} command.", "Install it.")
        script = f"{PYTHON} /inputs/scripts/{step.name}.py"
        self.progress.note(f"Run its {step.name} step with: {script}")
        command = [PYTHON, "/inputs/scripts/step.py", step.name]
        modes = {"interactive": True, "terminal": sys.stdin.isatty()}
        with self._prepared(step, image, tree, command, libraries, **modes) as builder:
            self._send_objects(step, builder)
            attach = [program, "start", "--attach", "--interactive", builder.id]
            return subprocess.run(attach, env=engine_variables()).returncode

    def log_of(self, step: Step) -> Path:
        return self.cache.folder("logs", step.key[:20]) / f"{step.name}.log"

    @contextmanager
    def _prepared(
        self,
        step: TreeStep,
        image: str,
        tree: Path,
        command: Sequence[str],
        libraries: Sequence[Path],
        **modes: bool,
    ) -> Iterator[Container]:
        """A container with the step's inputs in place, not yet started."""
        environment = {"JOBS": str(self.jobs)} if self.jobs else {}
        if self.surroundings:
            environment["TZ"] = self.surroundings.time_zone
            umask = f"{self.surroundings.umask:03o}"
            command = ["/bin/sh", "-c", 'umask "$0" && exec "$@"', umask, *command]
        with container(self.engine, image, command, environment=environment, **modes) as created:
            created.put("/inputs", {**items_of(step.files), "source.tar": Item(tree)})
            if step.name == "package":
                created.put("/out", {f"libraries/{path.name}": Item(path) for path in libraries})
            yield created

    def _on_event(self, text: str, title: str, task: Task, objects: Carrier | None) -> None:
        with suppress(ValueError, KeyError, TypeError):  # the tree's own scripts can print anything
            event = json.loads(text)
            if event["event"] == "object" and objects:
                objects.on_use(event["key"], bool(event["new"]))
            elif event["event"] == "note":
                self.progress.note(f"{title}: {printable(str(event['text']))[:500]}")
            elif event["event"] == "phase":
                task.phase(printable(str(event["name"]))[:20])
            elif event["event"] == "progress":
                left = event["left"]
                task.advance(int(event["done"]), int(event["total"]), left and int(left))

    @contextmanager
    def _with_objects(self, step: TreeStep, running: Container) -> Iterator[Carrier | None]:
        objects = self._send_objects(step, running)
        with self.sharing(step, objects) if self.sharing and objects else nullcontext():
            yield objects

    def _send_objects(self, step: TreeStep, created: Container) -> Carrier | None:
        """Send this machine's objects. In other surroundings, everything is compiled anew."""
        if self.surroundings or step.name in ("configure", "package"):
            return None
        cache = ObjectCache.of(self.cache, step)
        objects = Carrier(cache.folder, created)
        objects.send(cache.recent())
        return objects
