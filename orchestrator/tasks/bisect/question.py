"""What is asked of each commit: a user's script, or whether TVM has some names."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.base import syntax
from orchestrator.base.errors import InputError
from orchestrator.knowledge.checks import optional_checks
from orchestrator.match.names import ROOTS
from orchestrator.plan import scripts
from orchestrator.plan.model import File

CHECK = "bisect"
_SCRIPT = "bisect/script.py"


@dataclass(frozen=True)
class Question:
    script: File
    arguments: tuple[str, ...] = ()
    path: Path | None = None
    """The user's script, which may declare the packages that it needs."""

    @classmethod
    def of(cls, script: str | None, needs: Sequence[str]) -> "Question":
        if (script is None) == (not needs):
            raise InputError(
                "bisect takes either a script or --needs.",
                "Name a Python script that fails at --bad, or a name that is gone there.",
            )
        if script is None:
            return cls(scripts.script("bisect/has_names.py", _SCRIPT), tuple(_full_names(needs)))
        path = Path(script) if Path(script).is_file() else optional_checks().get(script)
        if path is None:
            raise InputError(
                f"There is no file {script!r}.",
                f"Name a Python script, or one of: {', '.join(optional_checks())}.",
            )
        return cls(File.of(_SCRIPT, path.read_bytes()), path=path.absolute())

    def refuse_bad_syntax(self, python: str) -> None:
        """Find out now, and not after a compile, that a script cannot run on that Python."""
        if int(python.partition(".")[2]) > sys.version_info.minor:  # which may have newer syntax
            return
        try:
            syntax.parse(self.script.content, Path(self.path or "").name)
        except (SyntaxError, ValueError) as error:
            raise InputError(
                f"{self.path} is not a Python script: {error}.",
                "Mend it. To run another program, call it with `subprocess`.",
            ) from None

    def files(self, of_smoke: Sequence[File]) -> tuple[File, ...]:
        """The files of a smoke test, changed so that the question is its only check."""
        kept = {file.path: file for file in of_smoke}
        settings = json.loads(kept.pop("smoke.json").content)
        runner = scripts.script("bisect/verdict.py", "bisect/verdict.py")
        settings["scripts"] = [[CHECK, runner.path, *self.arguments]]
        return *kept.values(), runner, self.script, File.of("smoke.json", json.dumps(settings))


def _full_names(needs: Sequence[str]) -> Iterator[str]:
    for name in (part.strip() for text in needs for part in text.split(",")):
        if not all(part.isidentifier() for part in name.split(".")):
            raise InputError(f"--needs: {name!r} is not a dotted name.", "Give one like tvm.relay.")
        yield name if name.partition(".")[0] in ROOTS else f"tvm.{name}"
