"""Builds, names, saves and loads the engine's own images."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tarfile import TarFile
from typing import Any

from orchestrator.base.errors import HostError, raise_if_disk_full
from orchestrator.base.lazy import requests
from orchestrator.execute.archives import Item, Items, opened, packed, streamed
from orchestrator.execute.client import ENGINE_DISK, Engine, StreamError, translated
from orchestrator.execute.lazy import docker

PARENT_LABEL = "org.tvm-matrix.parent"  # an engine knows the parents of only the images it builds

# Podman reads Docker's `networkmode=none` as "the default", and wants its own words for it.
PODMAN_OFFLINE = {
    "networkmode": "NetworkDisabled",
    "nsoptions": json.dumps([{"Name": "network", "Host": False, "Path": ""}]),
    "httpproxy": "false",
}


def image_id(engine: Engine, reference: str) -> str | None:
    """The image's id, or None if the engine lacks it."""
    with translated():
        try:
            return str(engine.api.inspect_image(reference)["Id"])
        except docker.errors.NotFound:
            return None


def build(
    engine: Engine, tag: str, dockerfile: str, context: Items, log: Callable[[str], None]
) -> None:
    """Build an image with no network. Raises StreamError if an instruction fails.

    It is not docker-py's `build`, which runs every credential helper that the user has, and sends
    the engine every login. The base image must be in the engine already.
    """
    # No cache, as the tag already names every input.
    options = {"t": tag, "networkmode": "none", "rm": "1", "forcerm": "1", "nocache": "1"}
    if engine.is_podman:
        options |= PODMAN_OFFLINE
    api = engine.api
    with (
        packed({**context, "Dockerfile": Item(dockerfile.encode())}) as archive,
        translated(),
        api.post(
            f"{api.base_url}/v{api.api_version}/build",
            params=options,
            data=archive,
            headers={"Content-Type": "application/x-tar"},
            stream=True,
            timeout=None,
        ) as answer,
    ):
        try:
            answer.raise_for_status()
        except requests.HTTPError as error:
            docker.errors.create_api_error_from_http_exception(error)
        chunks = docker.utils.json_stream.json_stream(answer.iter_content(None))
        for chunk in engine.checked(chunks):
            if text := chunk.get("stream", "").rstrip():
                log(text)
    if not image_id(engine, tag):
        raise HostError("The Docker engine stopped in the middle of an image.", "Run again.")


def tag(engine: Engine, image: str, reference: str) -> None:
    repository, _, name = reference.rpartition(":")
    with translated():
        engine.api.tag(image, repository, name, force=True)


@contextmanager
def saved(engine: Engine, image: str, scratch: Path) -> Iterator[TarFile]:
    """The image as an archive, which is written to the file `scratch`."""
    with scratch.open("w+b") as file:
        with translated():
            for chunk in engine.api.get_image(image):
                engine.raise_if_stopped()
                file.write(chunk)
        with opened(file) as archive:
            yield archive


def load(engine: Engine, files: Mapping[str, bytes | Path]) -> None:
    """Add an image, from the files of an archive such as `saved` gives."""
    try:
        with translated():
            list(engine.checked(engine.api.load_image(streamed(files)) or ()))
    except StreamError as error:
        raise_if_disk_full(error.message, ENGINE_DISK)
        raise HostError(f"The Docker engine cannot load the image: {error.message}") from None


def list_images(engine: Engine) -> tuple[dict[str, dict[str, Any]], set[str]]:
    """Every image by its id, and the ids of those that have a container."""
    with translated():
        images = {_whole(image["Id"]): image for image in engine.api.images(all=True)}
        used = {_whole(each["ImageID"]) for each in engine.api.containers(all=True)}
    by_tag = {
        tag.rpartition("/")[2]: id_ for id_ in images for tag in images[id_]["RepoTags"] or ()
    }
    for image in images.values():
        named = (image.get("Labels") or {}).get(PARENT_LABEL, "")
        image["ParentId"] = _whole(image["ParentId"]) or by_tag.get(named, "")
    return images, used


def _whole(id_: str) -> str:
    """Podman lists some ids without their algorithm."""
    return id_ and f"sha256:{id_.removeprefix('sha256:')}"


def tagged_at(engine: Engine, reference: str) -> str:
    """When it last got a name, as text that sorts. Our images all claim one time of creation."""
    with translated():
        return str(engine.api.inspect_image(reference).get("Metadata", {}).get("LastTagTime", ""))


def remove_image(engine: Engine, reference: str) -> None:
    with translated():
        engine.api.remove_image(reference)
