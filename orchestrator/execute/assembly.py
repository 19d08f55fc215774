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
SIZES_LABEL = "org.tvm-matrix.layer-sizes"  # a manifest needs them, and no engine tells them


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
    inherited = below.get("Config", {})
    hashes = [each.removeprefix("sha256:") for each in below.get("RootFS", {}).get("Layers", ())]
    hashes += [layer.stem for layer in layers]
    sizes = [int(size) for size in (inherited.get("Labels") or {}).get(SIZES_LABEL, "").split()]
    sizes += [layer.stat().st_size for layer in layers]
    labels = {SIZES_LABEL: " ".join(map(str, sizes)), images.PARENT_LABEL: parent or ""}
    config = {
        "architecture": system().platforms[platform].docker,
        "os": "linux",
        "created": CREATED,
        "config": _settings(inherited, assembly, labels),
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{each}" for each in hashes]},
        "history": [{"created": CREATED} for _ in hashes],
    }
    # Podman wants a file for each layer, but no engine reads that of a layer which it has.
    files: dict[str, bytes | Path] = {_blob(each): b"" for each in hashes}
    files |= {_blob(layer.stem): layer for layer in layers}
    images.load(
        engine, files | _listings(tag, _json(config), list(zip(hashes, sizes, strict=True)))
    )


def _settings(below: dict[str, Any], assembly: Assembly, labels: dict[str, str]) -> dict[str, Any]:
    env = dict(each.split("=", 1) for each in below.get("Env") or ()) | assembly.env
    settings = {
        "Env": [f"{name}={value}" for name, value in env.items()],
        "Labels": (below.get("Labels") or {}) | assembly.labels | labels,
        "User": assembly.user or below.get("User"),
        "WorkingDir": assembly.workdir or below.get("WorkingDir"),
        "Cmd": assembly.command or below.get("Cmd"),
    }
    return {name: value for name, value in settings.items() if value}


def _listings(tag: str, config: bytes, layers: list[tuple[str, int]]) -> dict[str, bytes]:
    """The files that describe an image, in Docker's form and in OCI's, which containerd reads."""
    manifest = _json(
        {
            "schemaVersion": 2,
            "mediaType": f"{MEDIA}.manifest.v1+json",
            "config": _descriptor("config.v1+json", sha256_of(config), len(config)),
            "layers": [_descriptor("layer.v1.tar", *layer) for layer in layers],
        }
    )
    named = _descriptor("manifest.v1+json", sha256_of(manifest), len(manifest))
    named["annotations"] = {"io.containerd.image.name": f"docker.io/library/{tag}"}
    dockers = {
        "Config": _blob(sha256_of(config)),
        "Layers": [_blob(sha256) for sha256, _ in layers],
        "RepoTags": [tag],
    }
    return {
        _blob(sha256_of(config)): config,
        _blob(sha256_of(manifest)): manifest,
        "manifest.json": _json([dockers]),
        "index.json": _json({"schemaVersion": 2, "manifests": [named]}),
        "oci-layout": _json({"imageLayoutVersion": "1.0.0"}),
    }


def _descriptor(kind: str, sha256: str, size: int) -> dict[str, object]:
    return {"mediaType": f"{MEDIA}.{kind}", "digest": f"sha256:{sha256}", "size": size}


def _blob(sha256: str) -> str:
    return f"blobs/sha256/{sha256}"


def _json(document: object) -> bytes:
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()
