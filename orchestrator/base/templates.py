"""Renders the files in templates/, with filters that keep users' text from becoming code."""

import posixpath
import re
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from orchestrator.base.files import TEMPLATES, Cache, write
from orchestrator.base.model import digest, sha256_of


def render(name: str, /, **values: object) -> str:
    return _environment().get_template(name).render(values)


def cmake_text(value: str) -> str:
    """Quote `value` as exactly one CMake argument."""
    keyword = value.upper() in ("CACHE", "PARENT_SCOPE", "FORCE")
    if re.fullmatch(r"[A-Za-z0-9_./+-]+", value) and not keyword:
        return value
    escaped = re.sub(r'[\\"$@]', r"\\\g<0>", value)
    return '"' + escaped.replace("\n", r"\n").replace("\r", r"\r") + '"'


def docker_text(value: str) -> str:
    """Quote `value` for a LABEL or ENV instruction."""
    return '"' + re.sub(r'[\\"$]', r"\\\g<0>", comment_text(value)) + '"'


def comment_text(value: str) -> str:
    return "".join(character if character.isprintable() else " " for character in value)


class _Compiled(jinja2.BytecodeCache):
    """Keeps compiled templates, as compiling them is a quarter of a command with nothing to do.

    Jinja's own cache would run a damaged file, and fail on a folder that cannot be written.
    """

    def __init__(self) -> None:
        self._compiler = jinja2.__version__, sha256_of(Path(__file__))  # which sets its options

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        return digest(name, self._compiler)

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, zlib.error):
            bucket.bytecode_from_string(zlib.decompress(self._path(bucket).read_bytes()))

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            write(self._path(bucket), zlib.compress(bucket.bytecode_to_string()))

    def _path(self, bucket: Bucket) -> Path:
        return Cache().root / "templates" / bucket.key


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=jinja2.select_autoescape(["html.j2", "xml.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=_Compiled(),
    )
    environment.filters.update(
        cmake=cmake_text, docker=docker_text, comment=comment_text, dirname=posixpath.dirname
    )
    return environment
