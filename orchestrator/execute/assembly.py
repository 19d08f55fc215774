"""Puts an image together from its parent and some layers, so that its digest follows from them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orchestrator.base.model import sha256_of
from orchestrator.execute import images
from orchestrator.execute.client import Engine, translated
from orchestrator.knowledge.system import system
from orchestrator.plan.images import Assembly

CREATED = "1980-01-01T00:00:00Z"
MEDIA = "application/vnd.oci.image"


def assemble(
    engine: Engine,
    tag: str,
    platform: str,
    parent: str | None,
    layers: Sequence[Path],
    assembly: Assembly,
) -> None:
    """Each of the `layers` is named by its hash. The parent's own are not sent again."""
    with translated():
        below = engine.api.inspect_image(parent) if parent else {}
    hashes = [each.removeprefix("sha256:") for each in below.get("RootFS", {}).get("Layers", ())]
    hashes += [layer.stem for layer in layers]
    config = {
        "architecture": system().platforms[platform].docker,
        "os": "linux",
        "created": CREATED,
        "config": _settings(below.get("Config", {}), assembly, parent),
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{each}" for each in hashes]},
        "history": [{"created": CREATED} for _ in hashes],
    }
    content = _json(config)
    listing = {
        "Config": _blob(sha256_of(content)),
        "Layers": [_blob(each) for each in hashes],
        "RepoTags": [tag],
    }
    files: dict[str, bytes | Path] = {_blob(each): b"" for each in hashes}
    files |= {_blob(layer.stem): layer for layer in layers}
    files |= {_blob(sha256_of(content)): content, "manifest.json": _json([listing])}
    images.load(engine, files)


def _settings(below: dict[str, Any], assembly: Assembly, parent: str | None) -> dict[str, Any]:
    env = dict(each.split("=", 1) for each in below.get("Env") or ()) | assembly.env
    labels = (below.get("Labels") or {}) | assembly.labels
    if parent:
        labels[images.PARENT_LABEL] = parent
    settings = {
        "Env": [f"{name}={value}" for name, value in env.items()],
        "Labels": labels,
        "User": assembly.user or below.get("User"),
        "WorkingDir": assembly.workdir or below.get("WorkingDir"),
        "Cmd": assembly.command or below.get("Cmd"),
    }
    return {name: value for name, value in settings.items() if value}


def _blob(sha256: str) -> str:
    return f"blobs/sha256/{sha256}"


def _json(document: object) -> bytes:
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()
