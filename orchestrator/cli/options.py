"""Declares options, each as a parameter's default, and holds those that commands share."""

from pathlib import Path
from typing import Any

import typer


def flag(names: str, text: str) -> Any:
    """Declare an option that takes no value."""
    return typer.Option(False, *names.split(), help=text)


def option(usage: str, text: str, default: object = None, **limits: Any) -> Any:
    """Declare an option as the help shows it, such as `-o --output DIR`."""
    *names, metavar = usage.split()
    return typer.Option(default, *names, metavar=metavar, help=text, **limits)


def argument(metavar: str, text: str, default: object = ..., **limits: Any) -> Any:
    return typer.Argument(default, metavar=metavar, help=text, **limits)


DEFAULT_MATRIX = Path("matrix.yaml")
MATRIX = option("-f --file MATRIX", "The matrix file.", DEFAULT_MATRIX)
MATRIX_OR_TVM = option("-f --file MATRIX", f"The matrix file. Default: {DEFAULT_MATRIX}.")
TVM = option(
    "--tvm TVM", "In place of a matrix: a ref of upstream, a folder or GIT_URL@REF; repeatable."
)
PYTHONS = option("--python PYTHON", "With --tvm. Default: the running one; repeatable.")
BACKENDS = option("--backend BACKEND", "With --tvm. Default: llvm; repeatable.")
OPTIMIZE = option("--optimize LEVEL", "With --tvm: release, which is the default, or quick.")
ONLY = option("--only GLOB", "Only the cells whose id matches; repeatable.")
JSON = flag("--json", "Print one JSON document on standard output.")
VERBOSE = flag("-v --verbose", "Show what is asked of git, the indexes, the engine and the store.")
JOBS = option("-j --jobs N", "Compile jobs. Default: what cores and memory allow.", min=1)
STORE = option("--store STORE", "A folder, s3://bucket/prefix or a URL. Default: the matrix's.")
SCHEDULER = option("--scheduler ADDRESS", "Build on this dask.distributed cluster.")
