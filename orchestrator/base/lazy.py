"""Libraries that are slow to import, and that many commands never use. Each loads on first use."""

from typing import TYPE_CHECKING, Any

__all__ = ["Lazy", "boto3", "botocore", "pypi_simple", "rattler", "requests", "tenacity", "urllib3"]


class Lazy:
    """Stands for the top package that `import name` gives. Unlike LazyLoader, it is thread-safe."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(__import__(self._name), attribute)


if TYPE_CHECKING:
    import boto3.s3.transfer
    import botocore.session
    import pypi_simple
    import rattler.exceptions
    import requests
    import tenacity
    import urllib3
else:
    boto3, botocore = Lazy("boto3.s3.transfer"), Lazy("botocore.session")
    pypi_simple, rattler = Lazy("pypi_simple"), Lazy("rattler.exceptions")
    requests, urllib3 = Lazy("requests"), Lazy("urllib3")
    tenacity = Lazy("tenacity")
