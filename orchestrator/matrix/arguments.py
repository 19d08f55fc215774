"""The matrix that --tvm, --python, --backend and --optimize stand for."""

import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from orchestrator.base.errors import InputError, redact
from orchestrator.base.model import digest
from orchestrator.matrix import refs, spelling
from orchestrator.matrix.cells import resolve
from orchestrator.matrix.schema import UPSTREAM, Source, is_folder

_SERVER = re.compile(r"\w[\w+]*://[^/]*|[^/]{2,}?:")  # with its user, whose @ starts no ref
_BEFORE_REF = re.compile(r"@(?!\{)")


@dataclass(frozen=True)
class Axes:
    """The options as they were typed."""

    tvm: Sequence[str] = ()
    python: Sequence[str] = ()
    backend: Sequence[str] = ()
    optimize: str | None = None

    def sources(self, folder: Path) -> dict[str, Source]:
        """The sources by name, with relative paths that start at `folder`."""
        names = {spec: _name(spec, folder) for spec in (source(text, folder) for text in self.tvm)}
        uses = Counter(name.lower() for name in names.values())
        return {
            name if uses[name.lower()] == 1 else f"{name[:50]}-{digest(_told(spec))[:6]}": spec
            for spec, name in names.items()
        }

    def keys(self) -> dict[str, object]:
        """The matrix's keys, apart from `tvm`."""
        pythons = self.python or [f"3.{sys.version_info.minor}"]
        backends = self.backend or ["llvm"]
        found: dict[str, object] = {
            "python": [spelling.of_option("--python", spelling.python, each) for each in pythons],
            "backend": [spelling.of_option("--backend", spelling.backend, b) for b in backends],
        }
        if self.optimize is not None:
            found["optimize"] = spelling.of_option("--optimize", _optimize, self.optimize)
        return found


def source(text: str, folder: Path) -> Source:
    """Read a value of --tvm: a folder, a repository with @REF after it, or a ref of upstream."""
    try:
        return Source.model_validate(_keys_of(text, folder))
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"--tvm: {problem}") from None


def path_from(folder: Path, typed: str) -> str:
    """A path that was typed in the working directory, as a matrix in `folder` has to give it."""
    path = resolve(Path.cwd(), typed)
    if not (Path(typed).is_absolute() or typed.startswith("~/")):
        path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()


def _keys_of(text: str, folder: Path) -> dict[str, str]:
    if not text:
        raise InputError("--tvm is empty.", "Give a ref such as v0.19.0, a folder, or GIT_URL@REF.")
    if _is_here(text):
        is_bare = _is_here(f"{text}/objects") and _is_here(f"{text}/refs")
        return {"git" if is_bare else "path": path_from(folder, text)}
    server = _SERVER.match(text)
    for at in reversed(list(_BEFORE_REF.finditer(text, server.end() if server else 1))):
        place, ref = text[: at.start()], text[at.end() :]
        if server:
            return {"git": place, "ref": ref}
        if _is_here(place):
            return {"git": path_from(folder, place), "ref": ref}
    if server:
        return {"git": text}
    if text.startswith(("/", ".", "~")) or text.endswith("/") or _BEFORE_REF.search(text, 1):
        raise InputError(
            f"--tvm: there is no folder {_BEFORE_REF.split(text)[0]}.",
            "Give a folder, a ref of upstream such as v0.19.0, or GIT_URL@REF, "
            "as in https://github.com/me/tvm@my-branch.",
        )
    return {"git": UPSTREAM, "ref": text}


def _is_here(typed: str) -> bool:
    # Path.is_dir would raise for a URL that is too long to be a file's name.
    return os.path.isdir(resolve(Path.cwd(), typed))  # noqa: PTH112


def _name(spec: Source, folder: Path) -> str:
    """Name a source. Only upstream's is named by the ref alone, so no fork is taken for it."""
    place = spec.git or spec.path or ""
    if place == UPSTREAM:
        words = [spec.ref or "HEAD"]
    elif is_folder(place):
        words = [(folder / place).resolve().name.removesuffix(".git"), spec.ref or ""]
    else:
        owner_and_name = re.split("[/:@]", redact(place).rstrip("/").removesuffix(".git"))[-2:]
        words = [*owner_and_name, spec.ref or ""]
    return refs.source_name("-".join(filter(None, words)))


def _told(spec: Source) -> list[str | None]:
    return [redact(spec.git or ""), spec.ref, spec.path]


def _optimize(text: str) -> str:
    if text.lower() not in ("release", "quick"):
        raise ValueError(f"it must be release or quick, not {text!r}.")
    return text.lower()
