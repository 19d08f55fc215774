"""Opens a connection to the engine: the one that the user has named, else Docker, else Podman."""

import logging
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from orchestrator.base.errors import HostError, redact
from orchestrator.base.lazy import requests
from orchestrator.execute.lazy import docker, paramiko

log = logging.getLogger(__name__)

DEFAULT_ADDRESS = "unix:///var/run/docker.sock"
DOCKERS_SOCKET = Path("/var/run/docker.sock")
ROOTS_PODMAN_SOCKET = Path("/run/podman/podman.sock")


def connect(timeout: int, version: str = "auto", *, always: bool = False) -> "docker.APIClient":
    """Connect. With `always`, the time limit holds even where docker-py would lift it."""
    api = _open(timeout, version)
    if api.base_url == "http+docker://ssh":
        _share_ssh_sessions(api)
    send = api.send

    def logged(request: "requests.PreparedRequest", **options: Any) -> "requests.Response":
        # Logins travel in headers, and containers' settings in the body.
        log.debug("engine: %s %s", request.method, unquote(request.path_url))
        if always:
            options["timeout"] = timeout
        return _understood(send(request, **options))

    vars(api)["send"] = logged
    return api


def _understood(answer: "requests.Response") -> "requests.Response":
    """Raise an error that has no `message`, as Podman 5's failed push: docker-py would crash."""
    if answer.ok:
        return answer
    try:
        said = answer.json()
    except ValueError:
        return answer
    if isinstance(said, dict) and "message" in said:
        return answer
    explanation = said.get("error", said) if isinstance(said, dict) else said
    raise docker.errors.APIError(answer.reason, answer, str(explanation))


def _open(timeout: int, version: str) -> "docker.APIClient":
    variables = engine_variables()
    address = redact(_named(variables))
    log.debug("engine: connect to %s", address or "the default socket")
    try:
        return docker.from_env(version=version, timeout=timeout, environment=variables).api
    except (docker.errors.InvalidConfigFile, ValueError):
        raise HostError(
            "Docker's config.json, or DOCKER_HOST, cannot be understood.",
            "Check that `docker info` works; `docker logout` removes a damaged login.",
        ) from None
    except (docker.errors.DockerException, paramiko.SSHException, OSError, EOFError) as error:
        if not address.startswith("ssh://"):
            raise
        cause = error.__cause__ or error
        raise HostError(
            f"Cannot reach the Docker engine at {address}: {str(cause) or type(cause).__name__}",
            f"Check that `ssh {address} docker info` works with no prompt: the host must be in "
            "~/.ssh/known_hosts, and a key with a passphrase in the agent.",
        ) from None


def engine_variables() -> dict[str, str]:
    """The environment, with Podman's socket as DOCKER_HOST if no other engine is named or there."""
    variables = dict(os.environ)
    is_default = "DOCKER_HOST" not in variables and _named(variables) == DEFAULT_ADDRESS
    if is_default and not DOCKERS_SOCKET.exists():
        own = Path(variables.get("XDG_RUNTIME_DIR", f"/run/user/{os.getuid()}"))
        for path in own / "podman/podman.sock", ROOTS_PODMAN_SOCKET:
            if os.access(path, os.W_OK):
                return variables | {"DOCKER_HOST": f"unix://{path}"}
    return variables


def is_surely_local() -> bool:
    """Whether the engine shares this machine's kernel. Any context is taken to lead elsewhere."""
    if sys.platform != "linux":
        return False
    if address := os.environ.get("DOCKER_HOST"):
        return address.startswith("unix://")
    settings = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker")
    return not (settings / "contexts").exists()


def _named(variables: dict[str, str]) -> str:
    return variables.get("DOCKER_HOST") or docker.context.ContextAPI.kwargs_from_context().get(
        "base_url", ""
    )


def _share_ssh_sessions(api: "docker.APIClient") -> None:
    """Use one pool of sessions. docker-py keeps one for each of 9 URLs; OpenSSH allows 10."""
    adapter: Any = api.get_adapter(api.base_url)
    pool_for = adapter.get_connection
    adapter.get_connection = lambda url, proxies=None: pool_for(api.base_url)
