"""Turns what the user says into criteria and a host, probing for whatever is left unsaid."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.base.errors import InputError, suggest
from orchestrator.knowledge.system import system
from orchestrator.knowledge.targets import targets
from orchestrator.match import fit, reading
from orchestrator.match.model import Criteria, Host
from orchestrator.match.names import ROOTS
from orchestrator.matrix import spelling


@dataclass(frozen=True)
class Request:
    host: Host
    criteria: Criteria
    warnings: list[str]
    desktop: Host | None = None
    """This machine, where the host is a board that it will compile for."""


def request_of(
    probe: Callable[[], Host],
    typed: Sequence[str | None],
    names: Sequence[str],
    files: Sequence[str],
    image: bool | None,
    runtime_only: bool = False,
) -> Request:
    """`typed` has the six options below. With no word on `image`, one is wanted outside Linux."""
    tvm, backend, python, target, platform, glibc = typed
    python = _spelled("--python", spelling.python, python)
    backend = _spelled("--backend", spelling.backend, backend)
    target = _one_of("--target", target, list(targets()))
    if python in targets():
        python, target = None, target or python
    platform = _one_of("--platform", platform, list(system().platforms))
    if glibc and not re.fullmatch(r"2\.[0-9]{1,3}", glibc):
        raise InputError(f"--glibc: {glibc!r} is not a version of glibc.", "Write it as 2.31.")
    needs, warnings = _needs(names, files)
    tvm = _tvm(tvm)

    here = probe()
    if runtime_only:
        _refuse_for_runtime({"--image": image, "--needs": names, "--for": files})
        image = False
        if not target and (here.system != "Linux" or platform not in (None, here.platform)):
            board = Host(platform=platform, python=python, glibc=glibc, is_elsewhere=True)
            criteria = Criteria(tvm, backend, python, runtime_only=True)
            return Request(board, criteria, warnings, desktop=here)
    host = _as_target(here, target) if target else here
    if target and here.target is None:
        warnings.append(f"this is for {target}, not for this machine")
    if platform or glibc:
        host = replace(host, system="Linux", no_wheels=None)
    image = host.system != "Linux" if image is None else image
    if image and target:
        raise InputError(f"{target} cannot run images.", "Ask for the wheel.")
    if python and host.glibc:  # it is another Python, so what is odd about this one is moot
        host = replace(host, no_wheels=None)
    asked = Host(platform=platform, python=None if image else python, glibc=glibc)
    warnings += _differences(asked, host, here, target or "this machine")
    host = replace(
        host,
        platform=platform or host.platform,
        python=python or host.python,
        glibc=glibc or host.glibc,
    )
    return Request(host, Criteria(tvm, backend, python, needs, image, runtime_only), warnings)


def _differences(asked: Host, host: Host, here: Host, name: str) -> Iterator[str]:
    for title, said, found in (
        ("Python", asked.python, host.python),
        ("platform", asked.platform, host.platform if here.system == "Linux" else here.system),
        ("glibc", asked.glibc, host.glibc),
    ):
        if said and found and said != found:
            yield f"you asked for {title} {said}, but {name} has {found}"


def _refuse_for_runtime(options: Mapping[str, object]) -> None:
    for option in (option for option, value in options.items() if value):
        raise InputError(
            f"{option} does not go with --runtime-only: such a build has no image, and no compiler "
            "whose names could be looked up.",
            f"Ask with {option} for the desktop's build, and give its version to --tvm here.",
        )


def _as_target(here: Host, target: str) -> Host:
    """The target as a host. On the target itself, whether there is a GPU can be seen."""
    host = Host.of_target(target)
    return replace(host, drivers=here.drivers) if here.target else host


def _spelled(option: str, spell: Callable[[str], str], text: str | None) -> str | None:
    return None if text is None else spelling.of_option(option, spell, text)


def _one_of(option: str, text: str | None, choices: list[str]) -> str | None:
    if text is not None and text.lower() not in choices:
        raise InputError(f"{option}: {text!r} is not known.", suggest(text, choices))
    return text and text.lower()


def _tvm(text: str | None) -> str | None:
    if text is None or re.fullmatch(r"\w[\w./+@-]*", text, re.ASCII) or fit.versions_of(text):
        return text
    raise InputError(
        f"--tvm: {text!r} does not name a TVM.",
        "Give a source of the store, a version such as 0.19, a range such as '<0.20', or a commit.",
    )


def _needs(given: Sequence[str], files: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    names, warnings = [], []
    for name in (part.strip() for text in given for part in text.split(",")):
        if not all(part.isidentifier() for part in name.split(".")):
            hint = "Write it as in Python, such as tvm.relay.ir_pass."
            raise InputError(f"--needs: {name!r} is not a dotted name.", hint)
        full = name if name.partition(".")[0] in ROOTS else f"tvm.{name}"
        names.append(full.partition(".__")[0])
    for path in map(Path, files):
        found, unread = reading.names_in(path)
        names += found
        warnings += unread if found else [*unread, f"{path} uses no name of TVM's"]
    return tuple(dict.fromkeys(names)), warnings
