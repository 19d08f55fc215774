"""Makes an environment's image, on top of its parent's, so that cells share what they can."""

import tempfile
from collections.abc import Sequence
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
from orchestrator.execute.layers import layer_file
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
            parents = {
                parent.name: tag_of(parent, hashes)
                for parent in environment.parents
                if not isinstance(parent, Layer)
            }
            own = wheels if environment.installs else ()
            maker = _assemble if environment.assembly else _build
            maker(engine, cache, progress, environment, tag, parents, own, log)
    return tag


def _assemble(
    engine: Engine,
    cache: Cache,
    progress: Progress,
    environment: Environment,
    tag: str,
    parents: dict[str, str],
    wheels: Sequence[Path],
    log: Log,
) -> None:
    assert environment.assembly
    parent = next(iter(parents.values()), None)
    layers = [layer_file(cache, progress, each) for each in environment.layers]
    downloads = fetch_all(cache, environment)
    to_install = {each.file: downloads[each] for each in environment.pip}
    to_install |= {wheel.name: wheel for wheel in wheels}
    with tempfile.TemporaryDirectory() as scratch:
        if parent and to_install:
            # Our own wheels must find their requirements met. The locked ones are complete.
            command = ["python", "-B", "/inputs/pip_layer.py", *([] if wheels else ["--no-deps"])]
            with container(engine, parent, command) as pip:
                files = {f"wheels/{name}": Item(path) for name, path in to_install.items()}
                pip.put("/inputs", items_of(environment.files) | files)
                for line in pip.run():
                    log.write(line)
                made = [] if pip.status() else pip.get("/out/layer.tar", Path(scratch))
            if not made:
                raise log.failure(f"The {environment.name} image")
            layers.append(made[0].rename(made[0].with_stem(sha256_of(made[0]))))
        assemble(engine, tag, environment.platform, parent, layers, environment.assembly)


def _build(
    engine: Engine,
    cache: Cache,
    progress: Progress,
    environment: Environment,
    tag: str,
    parents: dict[str, str],
    wheels: Sequence[Path],
    log: Log,
) -> None:
    """Have the engine run the text: on a base image, and for the records of the first releases."""
    context = context_of(cache, progress, environment)
    if environment.base and not images.image_id(engine, environment.base):
        registry.pull(engine, environment.base)
    dockerfile = READY_WHEELS if wheels else ""
    dockerfile += "".join(f"FROM {image} AS {name}\n" for name, image in parents.items())
    context |= {f"built/{wheel.name}": Item(wheel) for wheel in wheels}
    try:
        images.build(engine, tag, dockerfile + environment.text, context, log.write)
    except StreamError as error:
        log.write(error.message)
        raise log.failure(f"The {environment.name} image") from None
