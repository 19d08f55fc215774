from .client import Engine
from .containers import has_gpu
from .context import write_context, write_rendered
from .environments import REPOSITORY, make_image, tag_of
from .images import image_id, list_images, load, remove_image, saved, tag, tagged_at
from .objects import Carrier
from .registry import digest_in_registry, pin, pull, push
from .smoke import SmokeReport, run_smoke
from .steps import StepRunner, Surroundings

__all__ = [  # noqa: RUF022
    "Engine", "has_gpu",
    "REPOSITORY", "make_image", "tag_of", "write_context", "write_rendered",
    "StepRunner", "Surroundings", "Carrier", "SmokeReport", "run_smoke",
    "image_id", "list_images", "load", "remove_image", "saved", "tag", "tagged_at",
    "digest_in_registry", "pin", "pull", "push",
]  # fmt: skip
