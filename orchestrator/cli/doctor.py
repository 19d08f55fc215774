import io
import sys
import textwrap
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import cast

import typer

from orchestrator.api import diagnosing
from orchestrator.base.errors import printable
from orchestrator.cli.options import JSON, argument, flag, option
from orchestrator.cli.output import print_json, print_table
from orchestrator.doctor.explain import Diagnosis
from orchestrator.doctor.reading import read_file, read_stream

_ORIGINS = {
    "host": "a fault of the host",
    "binary": "a fault of the binary",
    "source": "a fault of the source tree",
    "code": "a fault of the calling code",
}


def doctor(
    log: Path | None = argument("LOG", "A log, or - for standard input.", None, readable=False),
    store: str | None = option("--store STORE", "Name the build there that avoids each fault."),
    file: Path | None = option("-f --file MATRIX", "Use this matrix's store."),
    python: str | None = option("--python PYTHON", "The interpreter, its venv or its version."),
    installed: bool = flag("--installed", "Examine the installed TVM; read no input."),
    seconds: int = option("--timeout SECONDS", "Allowed for examining it.", 120, min=1, max=86400),
    as_json: bool = JSON,
) -> int:
    """Explain an error log, or examine the TVM that is installed here."""
    if log and installed:
        raise typer.BadParameter("give either LOG or --installed, not both.")
    text = None if installed else _log(log)
    found = diagnosing.doctor(text, store=store, matrix=file, python=python, timeout=seconds)
    if as_json:
        print_json(found)
    else:
        _print(found)
    return 1 if found.works is False else 0


def _log(path: Path | None) -> Iterator[str] | None:
    """Read the named log or standard input. None if neither is given."""
    if path and str(path) != "-":
        return read_file(path)
    if not sys.stdin or (not path and sys.stdin.isatty()):
        return None
    pieces = read_stream(cast(io.BufferedReader, sys.stdin.buffer), "Standard input")
    first = next(pieces, "")
    return chain([first], pieces) if first or path else None


def _print(found: Diagnosis) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log may be in a script that the console lacks
        sys.stdout.reconfigure(errors="replace")
    if found.interpreter:
        print(f"Python {found.python} at {found.interpreter}\n")
        rows = ([check.name, check.result, check.detail] for check in found.checks)
        print_table(["Check", "Result", "Detail"], rows)
        print()
    for number, finding in enumerate(found.findings, 1):
        title = f"{number}. {finding.kind}: {_ORIGINS[finding.origin]}"
        typer.secho(title if number == 1 else f"\n{title}", bold=True)
        print(f"   Seen:  {finding.evidence}")
        _print_wrapped("Cause:", finding.cause)
        _print_wrapped("Fix:", finding.fix)
        if build := finding.build:
            lines = [build.id or "none in the store", *build.notes]
            lines += filter(None, [build.install or build.pull or build.image])
            print("   Build: " + "\n          ".join(map(printable, lines)))
        if finding.command:
            print(f"   Make:  {printable(finding.command)}")
    if found.works:
        print("This TVM works.")
    elif not found.findings:
        typer.secho("No known fault shows here: doctor does not know the cause.", bold=True)
        print(f"   Error: {found.error or 'no line reads as one'}")
        for step in found.next:
            _print_wrapped("Try:", step)


def _print_wrapped(label: str, text: str) -> None:
    lines = textwrap.wrap(text, 88, break_long_words=False, break_on_hyphens=False)
    print(f"   {label:<7}" + "\n          ".join(lines))
