"""Imports every module. One that the tree itself breaks is a known gap, and fails nothing."""

import gc
import os
import pkgutil
import re
import signal
import sys
import tempfile
import traceback
import warnings
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import Pipe
from pathlib import Path
from typing import Dict, Iterator, List, Set, Tuple

from blame import ROOTS, absent_package, is_left_out, is_of_the_wheel, summary
from runner import record_gap


def modules_in(package: str, folder: Path) -> Iterator[str]:
    """A package comes before its members."""
    yield package
    for _, name, is_package in pkgutil.iter_modules([str(folder)]):
        if is_package:
            yield from modules_in(f"{package}.{name}", folder / name)
        elif name.isidentifier() and name != "__main__" and (folder / f"{name}.py").exists():
            yield f"{package}.{name}"


def error_of(name: str) -> str:
    with tempfile.TemporaryFile() as said:
        os.dup2(said.fileno(), 2)
        try:
            import_module(name)
        except SystemExit:
            pass  # it is a program, and has asked for its arguments
        except BaseException as error:  # pytest's way to skip a module is no Exception
            error.__suppress_context__ = False  # which would hide the package that is absent
            said.seek(0)
            # TVMScript's exception only points to what it has printed.
            printed = re.findall(r"(?m)^error: (.*)\n.*--> .*/(.*)", said.read().decode("latin-1"))
            reasons = [f"{place}: {reason}" for reason, place in printed]
            return traceback.format_exc() + "".join(reasons[:1])
    return ""


def try_all(names: List[str]) -> Dict[str, str]:
    """The error of each name, or "". The members of a package that fails are not tried."""
    errors: Dict[str, str] = {}
    while names:
        for name, error, is_sure in _in_a_child(names, [name for name in errors if errors[name]]):
            found = {name: error} if is_sure else _by_its_cause(name, error, names)
            errors.update(found)
            names = _without(names, found)
    return errors


def _by_its_cause(name: str, error: str, names: List[str]) -> Dict[str, str]:
    """Tries alone a later module that the error came through. If that fails, it explains both."""
    later = [each for each in names if each != name and _came_through(error, each)]
    for cause, its_error, _ in list(_in_a_child(later[:1], [])) if later else []:
        if its_error:
            return {name: error, cause: its_error}
    return {}


def _in_a_child(names: List[str], failed: List[str]) -> Iterator[Tuple[str, str, bool]]:
    """Tries at least the first name. Yields each with its error, and whether that is sure.

    It ends at a later one that fails or crashes, as the imports before it may be the cause.
    """
    reader, writer = Pipe(duplex=False)
    child = os.fork()
    if not child:
        first, is_sure = names[0], True
        while names and is_sure:
            error = error_of(names[0])
            is_sure = not error or names[0] == first or _is_explained(error, failed)
            writer.send((names[0], error, is_sure))
            failed += [names[0]] if error else []
            names = _without(names, {names[0]: error})
        os._exit(0)
    writer.close()
    answers = 0
    with suppress(EOFError):
        while True:
            yield reader.recv()
            answers += 1
    status = os.waitpid(child, 0)[1]
    if not answers and os.WIFSIGNALED(status):
        yield names[0], f"crashed with {signal.Signals(os.WTERMSIG(status)).name}", True
    elif not answers:
        yield names[0], "it ends the process", True


def _is_explained(error: str, failed: List[str]) -> bool:
    """By what is absent, or by a module that has failed already."""
    is_repeat = any(_came_through(error, name) for name in failed)
    return is_repeat or is_left_out(error) or bool(absent_package(error))


def _came_through(error: str, name: str) -> bool:
    path = name.replace(".", "/")
    return f"/{path}.py" in error or f"/{path}/__init__.py" in error


def _without(names: List[str], errors: Dict[str, str]) -> List[str]:
    failed = tuple(f"{name}." for name in errors if errors[name])
    return [name for name in names if name not in errors and not name.startswith(failed)]


def main() -> None:
    gc.disable()  # nothing here is garbage, and looking for some takes time
    warnings.simplefilter("ignore")
    names: List[str] = []
    for root in filter(find_spec, ROOTS):
        names += modules_in(root, Path(import_module(root).__path__[0]))
    errors = try_all(names)
    packages: Set[str] = set()
    imported = optional = left_out = gaps = 0
    faults = []
    for name, error in errors.items():
        package = absent_package(error)
        if not error:
            imported += 1
        elif package:
            optional += 1
            packages.add(package)
        elif is_left_out(error):
            print(f"{name}: {summary(error)}")
            left_out += 1
        elif is_of_the_wheel(error):
            print(error)
            faults.append(f"{name} ({summary(error)})")
        else:
            print(error)
            gaps += 1
            record_gap(name, summary(error))
    if faults:
        sys.exit(f"the wheel or its image keeps these from importing: {'; '.join(faults)}")
    counts = {
        "modules import": imported,
        "broken in the tree": gaps,
        "need a part that was not built": left_out,
        f"need optional packages ({', '.join(sorted(packages))})": optional,
    }
    print("; ".join(f"{count} {what}" for what, count in counts.items() if count))


if __name__ == "__main__":
    main()
