"""The shell lines that choose a build, and fetch and run its image."""

import re
import shlex
import sys

from orchestrator.knowledge.system import system
from orchestrator.store import tags
from orchestrator.store.model import Entry, Image
from orchestrator.store.store import Store

_REFERENCE = re.compile(r"[A-Za-z0-9][\w.:/-]*:\w[\w.-]{0,127}", re.ASCII)
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")


def image_of(entry: Entry) -> Image | None:
    """An entry's image, unless its name is malformed and so might be an option of docker."""
    image = entry.image
    if image is None or not _REFERENCE.fullmatch(image.reference):
        return None
    return image if image.digest is None or _DIGEST.fullmatch(image.digest) else None


def local_name(image: Image) -> str:
    """The name that `pull` gives an image: whatever a store says, never that of someone else's."""
    return f"{tags.LOCAL_REPOSITORY}:{tags.as_tag(image.reference.rpartition(':')[2])}"


def name_in_engine(image: Image) -> str:
    """The name that an image has after its `pull_line`."""
    return local_name(image) if image.layout else image.pinned


def tool_line(store: Store, command: str, *options: str) -> str:
    return shlex.join(["tvm-matrix", command, "--store", store.address("").rstrip("/"), *options])


def pull_line(store: Store, entry: Entry) -> str | None:
    """The command that fetches an image. None if it is only in the engine that built it."""
    image, info = image_of(entry), entry.info
    if image and image.layout:
        exactly = ("--tvm", info.version, "--backend", info.backend)
        return tool_line(store, "pull", *exactly, "--python", info.python)
    return f"docker pull {image.pinned}" if image and image.digest else None


def run_line(entry: Entry, reference: str, emulated: bool = False) -> str:
    """The command that starts an image in the current folder, where it writes as the user.

    Windows has no user ids, and its mounted folders let anyone write.
    """
    flags = ["--gpus all"] if "cuda" in entry.info.backends else []
    if emulated and (platform := system().platforms.get(entry.info.platform)):
        flags.append(f"--platform linux/{platform.docker}")
    if sys.platform != "win32":
        flags.append('--user "$(id -u):$(id -g)"')
    mount = '-v "${PWD}:/work" -w /work'
    return " ".join(["docker run --rm -it", *flags, mount, shlex.quote(reference), "python"])
