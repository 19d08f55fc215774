"""The engine's own libraries, which load on first use."""

from typing import TYPE_CHECKING

from orchestrator.base.lazy import Lazy

__all__ = ["docker", "http", "paramiko"]

if TYPE_CHECKING:
    import http.client

    import docker.auth
    import docker.utils.json_stream
    import paramiko
else:
    docker, http, paramiko = Lazy("docker"), Lazy("http.client"), Lazy("paramiko")
