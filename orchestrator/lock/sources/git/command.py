"""Runs git, which may never prompt, nor reach a repository by running a program."""

import logging
import os
import shlex
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from orchestrator.base.errors import HostError, conceal, raise_if_disk_full
from orchestrator.base.files import local_path
from orchestrator.matrix.schema import is_folder, is_local

log = logging.getLogger(__name__)


def run(git_dir: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Run git to its end. The `stderr` that comes back is fit for a message."""
    with start(git_dir, *arguments, errors_to=subprocess.PIPE) as process:
        try:
            stdout, stderr = process.communicate()
        except BaseException:
            process.kill()
            raise
    output, errors = (part.decode(errors="surrogateescape") for part in (stdout, stderr))
    raise_if_disk_full(errors, f"The disk that holds {git_dir}")
    said = conceal(errors.strip())[:300]
    if process.returncode and said:
        log.debug("git exited with %d: %s", process.returncode, said)
    return subprocess.CompletedProcess(arguments, process.returncode, output, said)


def start(
    git_dir: Path, *arguments: str, errors_to: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    log.debug("git %s (in %s)", shlex.join(map(conceal, arguments)), git_dir)
    environment = {
        "GIT_HTTP_LOW_SPEED_LIMIT": "1",
        "GIT_HTTP_LOW_SPEED_TIME": "120",
        **os.environ,
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
        "LC_ALL": "C",
    }
    # Names of refs are UTF-8 whatever the locale is.
    words = [word.encode(errors="surrogateescape") for word in arguments]
    try:
        return subprocess.Popen(
            ["git", f"--git-dir={git_dir}", "-c", "gc.auto=0", *words],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors_to,
        )
    except FileNotFoundError:
        raise HostError("A git source needs git, which is not installed.", "Install it.") from None


def answer(git_dir: Path, *arguments: str) -> str | None:
    """What git prints for a question that may have no answer."""
    process = run(git_dir, *arguments)
    return None if process.returncode else process.stdout.removesuffix("\n")


def git_dir_at(address: str) -> Path | None:
    """Find the git folder of a repository on this machine; never that of one around it."""
    if not is_local(address):
        return None
    folder = Path(address) if is_folder(address) else local_path(urlsplit(address).path)
    if (folder / ".git").exists():
        return folder / ".git"
    return folder if (folder / "HEAD").is_file() else None
