"""Makes an environment's image, on top of its parent's, so that cells share what they can."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from orchestrator.base.files import Cache
from orchestrator.base.model import digest, sha256_of
from orchestrator.base.progress import Progress
from orchestrator.execute import images, registry
from orchestrator.execute.archives import Item
from orchestrator.execute.assembly import assemble
from orchestrator.execute.client import Engine, StreamError
from orchestrator.execute.containers import container
from orchestrator.execute.context import context_of, items_of
from orchestrator.execute.downloads import fetch_all
from orchestrator.execute.layers import kept_layer, layer_file
from orchestrator.execute.logs import Log
from orchestrator.plan.graph import Environment, Layer

# In the rendered Dockerfile this stage compiles. Here the wheels are ready, and are handed in.
READY_WHEELS = "FROM scratch AS wheels\nCOPY built /out/wheels\n"
REPOSITORY = "tvm-matrix-stage"


def tag_of(environment: Environment, wheel_hashes: Sequence[str] = ()) -> str:
    """Its image's name. One with wheels is named by their bytes, so no other is tested for them."""
    key = environment.key
    if environment.wheel_steps:
        parents = [tag_of(parent, wheel_hashes) for parent in environment.parents]
        key = digest(environment.inputs, parents, sorted(wheel_hashes))
    return f"{REPOSITORY}:{environment.name}-{key[:20]}"


def make_image(
    engine: Engine,
    cache: Cache,
    progress: Progress,
    environment: Environment,
    wheels: Sequence[Path] = (),
) -> str:
    """Make the image, if it is not there, and return its tag. Its parent's must be there.

    A layer is no image: it is made in the cache, and this returns its path.
    """
    if isinstance(environment, Layer):
        return str(layer_file(cache, progress, environment))
    hashes = [sha256_of(wheel) for wheel in wheels]
    tag = tag_of(environment, hashes)
    with cache.exclusive(environment.key):
        if images.image_id(engine, tag):
            return tag
        log_path = cache.folder("logs", environment.key[:20]) / "image.log"
        with progress.task(f"image {environment.name}"), Log(log_path) as log:
            maker = _Maker(engine, cache, progress, environment, log)
            parents = {
                parent.name: tag_of(parent, hashes)
                for parent in environment.parents
                if not isinstance(parent, Layer)
            }
            make = maker.assemble if environment.assembly else maker.build
            make(tag, parents, wheels if environment.installs else ())
    return tag


@dataclass(frozen=True)
class _Maker:
    """The two ways to make an image. `parents` has the tag of each parent's, by its name."""

    engine: Engine
    cache: Cache
    progress: Progress
    environment: Environment
    log: Log

    def assemble(self, tag: str, parents: Mapping[str, str], wheels: Sequence[Path]) -> None:
        """Put it together on the host, from layers."""
        environment, parent = self.environment, next(iter(parents.values()), None)
        assert environment.assembly
        layers = [layer_file(self.cache, self.progress, each) for each in environment.layers]
        with tempfile.TemporaryDirectory() as scratch:
            if parent and (wheels or environment.pip):
                layers.append(self._pip_layer(parent, wheels, Path(scratch)))
            assemble(self.engine, tag, environment.platform, parent, layers, environment.assembly)

    def build(self, tag: str, parents: Mapping[str, str], wheels: Sequence[Path]) -> None:
        """Have the engine run its text: on a base image, and for the first releases' records."""
        engine, environment = self.engine, self.environment
        context = context_of(self.cache, self.progress, environment)
        context |= {f"built/{wheel.name}": Item(wheel) for wheel in wheels}
        if environment.base and not images.image_id(engine, environment.base):
            registry.pull(engine, environment.base)
        dockerfile = READY_WHEELS if wheels else ""
        dockerfile += "".join(f"FROM {image} AS {name}\n" for name, image in parents.items())
        try:
            images.build(engine, tag, dockerfile + environment.text, context, self.log.write)
        except StreamError as error:
            self.log.write(error.message)
            raise self.log.failure(f"The {environment.name} image") from None

    def _pip_layer(self, parent: str, wheels: Sequence[Path], folder: Path) -> Path:
        environment = self.environment
        install = partial(self._install, parent, wheels)
        if wheels or not (below := environment.parents[0].layers):
            install(made := folder / "layer.tar")
            return made.rename(made.with_stem(sha256_of(made)))
        # pip changes only Python's own layer, which is on top. So every backend can share this one.
        key = digest(below[-1].key, environment.pip, environment.files)
        return kept_layer(self.cache, key, install)

    def _install(self, parent: str, wheels: Sequence[Path], layer: Path) -> None:
        locked = fetch_all(self.cache, self.environment)
        files = items_of(self.environment.files)
        files |= {f"wheels/{package.file}": Item(path) for package, path in locked.items()}
        files |= {f"wheels/{wheel.name}": Item(wheel) for wheel in wheels}
        # Our own wheels must find their requirements met. The locked ones are complete.
        command = ["python", "-B", "/inputs/pip_layer.py", *([] if wheels else ["--no-deps"])]
        with container(self.engine, parent, command) as pip:
            pip.put("/inputs", files)
            for line in pip.run():
                self.log.write(line)
            made = [] if pip.status() else pip.get("/out/layer.tar", layer.parent)
        if not made:
            raise self.log.failure(f"The {self.environment.name} image")
        made[0].rename(layer)
