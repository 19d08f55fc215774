"""The command line. Each command reads its arguments, calls the packages below, and prints.

This module lists the commands, and imports only the one that is run.
"""

import gc
import os
import signal
import sys
from types import FrameType
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from orchestrator.base.errors import INTERRUPTED, Error, as_error
from orchestrator.base.progress import watcher
from orchestrator.cli.options import VERBOSE

COMMANDS = {
    "init": "Write a commented starter matrix.",
    "plan": "List the cells, and the work that is left.",
    "lock": "Pin the sources and packages that are not pinned yet.",
    "render": "Write each cell's Dockerfile and config.cmake.",
    "build": "Lock, build, test and publish.",
    "shell": "Open a shell in a cell's builder.",
    "smoke": "Test any TVM wheel.",
    "prove": "Prove an era's recipe on upstream's tree.",
    "verify": "Rebuild published cells, and compare the wheels.",
    "list": "Show what the store holds.",
    "check": "Find the damage in a store, and repair it.",
    "match": "Print the install line of the build that fits.",
    "pull": "Fetch the image or wheels of the build that fits.",
    "doctor": "Explain an error log, or examine the installed TVM.",
    "bisect": "Find the first commit at which a script fails.",
    "nightly": "Move branches to their heads, and build what changed.",
    "promote": "Release a tested build, or put the previous one back.",
    "prune": "Remove old nightlies, or trim the cache and images.",
    "retest": "Run the checks that published builds could not run.",
    "refresh-targets": "Update a Colab target from Google's list.",
}


class _LazyGroup(TyperGroup):
    """Holds an empty command of each name, for the help, until one is chosen."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        from orchestrator.cli.loading import load

        return name, load(str(name)), rest


app = typer.Typer(
    cls=_LazyGroup,
    help="Tested, reproducible Apache TVM wheels and images from one matrix file.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _summary in COMMANDS.items():
    app.command(_name, help=_summary)(lambda: None)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print(f"tvm-matrix {metadata.version('tvm-matrix')}")
        raise typer.Exit


@app.callback()
def _before_the_command(
    context: typer.Context,
    verbose: bool = VERBOSE,
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    context.default_map = {str(context.invoked_subcommand): {"verbose": verbose}}


def main() -> None:
    gc.set_threshold(100_000)  # modules and plans are many objects that stay, and little garbage
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        app(prog_name="tvm-matrix")
    except (Error, OSError) as raised:
        error = as_error(raised)
        watcher().close()
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.status)
    except (KeyboardInterrupt, SystemExit) as end:
        if isinstance(end, SystemExit) and end.code != INTERRUPTED:
            raise
        from orchestrator.base import files

        # The containers are gone by now. An orderly exit would wait for each download or lock
        # that another thread is in, and every file is written so that it need not.
        files.drop_unfinished()
        watcher().close()
        print("Interrupted; finished work is kept.", file=sys.stderr)
        sys.stdout.flush()
        os._exit(INTERRUPTED)


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    raise KeyboardInterrupt
