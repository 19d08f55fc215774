"""Works out the matrix entry whose build would fit, for when the store has none."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml
from packaging.specifiers import SpecifierSet

from orchestrator.base.errors import InputError, suggest
from orchestrator.knowledge.backends import backends
from orchestrator.knowledge.system import system
from orchestrator.lock.file import Lock
from orchestrator.match.choose import Choice
from orchestrator.match.facts import facts
from orchestrator.match.fit import cuda_objections, number, versions_of
from orchestrator.match.model import Host, Wishes
from orchestrator.matrix import spelling
from orchestrator.matrix.read import read
from orchestrator.matrix.schema import UPSTREAM
from orchestrator.plan.planner import Planner


@dataclass(frozen=True)
class Proposal:
    matrix: str | None
    """Keys to add to a matrix.yaml; None if no entry would fit."""
    remark: str = ""


def propose(choice: Choice, host: Host, wishes: Wishes) -> Proposal:
    platform = host.platform or "linux-64"
    backend = _backend(host, wishes)
    if hopeless := _hopeless(host, wishes, platform, backend):
        return Proposal(None, hopeless)
    if failed := [v for v in choice.rejected if [o.about for o in v.against] == ["tests"]]:
        if not wishes.needs:
            return Proposal(
                None, f"{failed[0].entry.id} is the cell that would fit, once it passes."
            )
    unlike = ("tvm", "names", "tests") if wishes.needs else ("tvm",)
    kin = [v for v in choice.rejected if not any(o.about in unlike for o in v.against)]
    new: dict[str, object] = {}
    if kin and not (wishes.tvm and re.fullmatch(r"[0-9a-f]{7,}", wishes.tvm)):
        name, ref = kin[0].entry.source, f"v{number(kin[0].entry.subject.version).base_version}"
    elif found := _ref(choice, wishes):
        name, ref = re.sub(r"[^\w.-]", "-", found)[:60], found
        new = {"tvm": {name: {"git": UPSTREAM, "ref": ref}}}
    else:
        return Proposal(None, _unknown(choice, wishes))
    wanted = wishes.python or host.target or host.python or facts().python[0]
    skips = skip_reasons(ref, backend, [wanted, *facts().python])
    python = next((python for python, skip in skips.items() if not skip), None)
    if python is None:
        return Proposal(None, f"No matrix entry would fit. {skips[wanted]}")
    if platform != "linux-64" or (kin and kin[0].entry.subject.platform != platform):
        new["platform"] = platform
    new["include"] = [{"tvm": name, "python": python, "backend": backend}]
    text = yaml.safe_dump(new, default_flow_style=None, sort_keys=False, width=200)
    if python == wanted:
        return Proposal(text)
    how = (
        "Its notebook sets that up on Colab." if host.target else "Its image needs no Python here."
    )
    return Proposal(text, f"It is for Python {python}, since {skips[wanted]}. {how}")


def skip_reasons(ref: str, backend: str, pythons: list[str]) -> dict[str, str | None]:
    """What `plan` would say of these cells, by Python."""
    keys = {"tvm": {"tvm": ref}, "python": list(dict.fromkeys(pythons)), "backend": [backend]}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix.yaml")
        path.write_text(yaml.safe_dump({"version": 1, **keys}), encoding="utf-8")
        try:
            matrix = read(path)
        except InputError as error:
            return dict.fromkeys(pythons, error.message.replace(str(path), path.name))
    planner = Planner(matrix, Lock())
    skips = {cell.python: planner.plan(cell).skip for cell in matrix.cells}
    return {python: skip.why if (skip := skips[python]) else None for python in pythons}


def _backend(host: Host, wishes: Wishes) -> str:
    """With the newest CUDA that this driver and GPU can use."""
    driver = host.drivers.get("cuda")
    parts = (wishes.backend or "llvm").split("+")
    if driver and driver.is_gpu and "cuda" in parts:
        usable = (c for c in facts().cuda if not any(cuda_objections(number(c), driver, False)))
        if cuda := next(usable, None):
            parts[parts.index("cuda")] = f"cuda-{cuda}"
    return "+".join(parts)


def _hopeless(host: Host, wishes: Wishes, platform: str, backend: str) -> str | None:
    if platform not in system().platforms:
        return f"No matrix entry would fit: nothing is built for {platform}."
    if wishes.image:
        return None
    if host.no_wheels:
        return f"No wheel can be built for {host.no_wheels}."
    floors = (backends()[name].glibc for name in spelling.backend_names(backend))
    floor = max(map(number, [system().glibc, *floors]))
    if host.glibc and number(host.glibc) < floor:
        return f"No wheel can be built for glibc {host.glibc}: the oldest is {floor}."
    return None


def _unknown(choice: Choice, wishes: Wishes) -> str:
    if wishes.tvm and all(v.against[0].about == "tvm" for v in choice.rejected):
        sources = {verdict.entry.source for verdict in choice.rejected}
        hint = f" {suggest(wishes.tvm, sources)}" if sources else ""
        return f"The store has no TVM {wishes.tvm!r} to offer.{hint}"
    which = f" that is {wishes.tvm}" if wishes.tvm else ""
    return f"No release of TVM{which} is known to have all of those names. Check their spelling."


def _ref(choice: Choice, wishes: Wishes) -> str | None:
    """A ref of upstream that is the wanted TVM and has the needed names, as far as is known."""
    wish = wishes.tvm or ""
    allowed = [
        SpecifierSet(versions)
        for name, versions in facts().names.items()
        if any(f"{need}.".startswith(f"{name}.") for need in wishes.needs)
    ]
    refs = list(facts().releases)
    if exact := re.fullmatch(r"v?(\d+\.\d+)(\.\d+)?", wish):
        tags = [ref for ref in refs if f"{ref}.".startswith(f"v{exact[1]}{exact[2] or ''}.")]
        refs = tags or [f"v{exact[1]}{exact[2] or '.0'}"]
    elif versions := versions_of(wish):
        allowed.append(versions)
    elif wish:
        is_ref = re.fullmatch(r"main|[0-9a-f]{7,40}", wish) and not wishes.needs
        return wish if is_ref else None
    if wishes.needs and not allowed and not wish:
        return None
    # A release that is in the store has shown for itself that it lacks the names.
    lacking = {
        number(verdict.entry.subject.version).release[:2]
        for verdict in choice.rejected
        if any(objection.about == "names" for objection in verdict.against)
    }
    untried = (ref for ref in refs if number(ref).release[:2] not in lacking)
    return next((ref for ref in untried if all(number(ref) in each for each in allowed)), None)
