"""Makes a command from its module, which has a function of its name that may return a status."""

import functools
import gc
import importlib
from contextlib import nullcontext
from inspect import Parameter, signature

import typer

from orchestrator.base import busy, files, logs
from orchestrator.base.progress import watcher
from orchestrator.cli.options import VERBOSE
from orchestrator.execute import Engine

# `prune --cache-size` must not take files from under these. `build` sees to that itself.
CACHING = {"lock", "render", "shell", "smoke", "prove", "verify"}
CACHING |= {"check", "match", "pull", "nightly", "retest", "bisect"}


def load(name: str) -> object:
    """The command of that name. It gains --verbose, and tidies up only once that has been read."""
    module = "listing" if name == "list" else name.replace("-", "_")
    function = getattr(importlib.import_module(f"orchestrator.cli.{module}"), module)
    gc.freeze()

    @functools.wraps(function)
    def command(verbose: bool, **arguments: object) -> None:
        logs.show(_note, verbose)
        Engine().remove_orphans()
        with busy.using(files.Cache()) if name in CACHING else nullcontext():
            raise typer.Exit(function(**arguments) or 0)

    own = signature(function, eval_str=True)
    added = Parameter("verbose", Parameter.KEYWORD_ONLY, default=VERBOSE, annotation=bool)
    vars(command)["__signature__"] = own.replace(parameters=[*own.parameters.values(), added])
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name)(command)
    return typer.main.get_command(app)


def _note(text: str) -> None:
    watcher().note(text)
