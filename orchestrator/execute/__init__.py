"""Makes environments and runs steps in them. No other package talks to Docker or Podman.

The names below are all that the other packages use.
"""

from orchestrator.execute.client import Engine
from orchestrator.execute.containers import has_gpu
from orchestrator.execute.context import write_context, write_rendered
from orchestrator.execute.environments import REPOSITORY, make_image, tag_of
from orchestrator.execute.images import (
    image_id,
    list_images,
    load,
    remove_image,
    saved,
    tag,
    tagged_at,
)
from orchestrator.execute.objects import Carrier
from orchestrator.execute.registry import digest_in_registry, pin, pull, push
from orchestrator.execute.smoke import SmokeReport, run_smoke
from orchestrator.execute.steps import StepRunner, Surroundings

__all__ = [  # noqa: RUF022
    "Engine", "has_gpu",
    "REPOSITORY", "make_image", "tag_of", "write_context", "write_rendered",
    "StepRunner", "Surroundings", "Carrier", "SmokeReport", "run_smoke",
    "image_id", "list_images", "load", "remove_image", "saved", "tag", "tagged_at",
    "digest_in_registry", "pin", "pull", "push",
]  # fmt: skip
