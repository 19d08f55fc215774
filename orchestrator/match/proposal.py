"""Works out the command and the matrix entry whose build would fit, if the store has none."""

import re
import shlex
from dataclasses import dataclass, field, replace

import yaml

from orchestrator.base.errors import suggest
from orchestrator.knowledge import eras
from orchestrator.knowledge.backends import backends
from orchestrator.knowledge.system import host_platform, system
from orchestrator.knowledge.targets import targets
from orchestrator.match.choose import Choice
from orchestrator.match.fit import cuda_objections, versions_of
from orchestrator.match.model import Criteria, Host, facts
from orchestrator.match.needs import options_for
from orchestrator.match.placing import place
from orchestrator.matrix import spelling
from orchestrator.matrix.cells import Cell
from orchestrator.matrix.profile import Profile
from orchestrator.matrix.rules import skip_of
from orchestrator.matrix.schema import UPSTREAM, Settings
from orchestrator.plan.versions import number
from orchestrator.store.model import Entry


@dataclass(frozen=True)
class Proposal:
    matrix: str | None
    """Keys to add to a matrix.yaml; None if no entry would fit."""
    remark: str = ""
    unplaced: tuple[str, ...] = field(default=(), repr=False)
    command: str | None = None
    """The one line that builds it with no matrix; None if its options cannot say enough."""


def propose(choice: Choice, host: Host, criteria: Criteria) -> Proposal:
    if reason := _why_impossible(host, criteria):
        return Proposal(None, reason)
    failed = [each.entry for each in choice.rejected if each.fails_on == ["tests"]]
    if failed and not criteria.needs:
        return Proposal(None, f"{failed[0].id} is the cell that would fit, once it passes.")
    of_source = {"tvm", "names", "list", "gap", "tests"} if criteria.needs else {"tvm"}
    right_source = [each.entry for each in choice.rejected if of_source.isdisjoint(each.fails_on)]
    if right_source and not re.fullmatch(r"[0-9a-f]{7,}", criteria.tvm or ""):
        like = right_source[0]
        found = _for_ref(f"v{number(like.info.version).base_version}", host, criteria, like)
        if found.matrix and not found.command:
            return replace(found, command=_of_upstream(choice, host, criteria).command)
        return found
    return _of_upstream(choice, host, criteria)


def _of_upstream(choice: Choice, host: Host, criteria: Criteria) -> Proposal:
    if criteria.needs:
        return _for_names(choice, host, criteria)
    if refs := _refs_of(criteria.tvm):
        return _for_ref(next(iter(refs.values())), host, criteria)
    return Proposal(None, _no_such_tvm(choice, criteria.tvm or ""))


def _for_names(choice: Choice, host: Host, criteria: Criteria) -> Proposal:
    refs = _refs_of(criteria.tvm)
    among = [release for release in facts().releases if release in refs]
    if not among:
        if not refs and all(each.fails_on[0] == "tvm" for each in choice.rejected):
            return Proposal(None, _no_such_tvm(choice, criteria.tvm or ""))
        return Proposal(
            None, f"No build of TVM {criteria.tvm} is known to have all of those names."
        )
    placing = place(criteria.needs, among, f" that is {criteria.tvm}" if criteria.tvm else "")
    if not placing.sure:
        return Proposal(None, placing.remark, placing.unplaced)
    disproved = _disproved(choice)
    refused = None
    for release in placing.sure:
        if release not in disproved:
            found = _for_ref(refs[release], host, criteria)
            if found.matrix:
                return replace(found, remark=f"{placing.remark}\n{found.remark}".strip())
            refused = refused or found.remark
    why = refused or "But the store's builds of that show them to be missing or broken."
    return Proposal(None, f"{placing.remark}\n{why}")


def _disproved(choice: Choice) -> set[str]:
    """The releases whose builds lack a name, or have it in a gap. That outweighs the table."""
    found = set()
    for assessment in choice.rejected:
        version = number(assessment.entry.info.version)
        if not version.is_prerelease and {"names", "gap"}.intersection(assessment.fails_on):
            found.add(f"{version.major}.{version.minor}")
    return found


def _for_ref(ref: str, host: Host, criteria: Criteria, like: Entry | None = None) -> Proposal:
    """Proposes a cell of this ref. `like` is a build of a source that the matrix has already."""
    platform = host.platform or "linux-64"
    backend = _backend(host, criteria)
    wanted = criteria.python or host.target or host.python or facts().python[0]
    skips = skip_reasons(ref, backend, [wanted, *facts().python])
    python = next((python for python, skip in skips.items() if not skip), None)
    if python is None:
        return Proposal(None, f"No matrix entry would fit. {skips[wanted]}")

    name = like.source if like else re.sub(r"[^\w.-]", "-", ref)[:60]
    new: dict[str, object] = {} if like else {"tvm": {name: {"git": UPSTREAM, "ref": ref}}}
    if platform != "linux-64" or (like and like.info.platform != platform):
        new["platform"] = platform
    new["include"] = [{"tvm": name, "python": python, "backend": backend}]
    if options := options_for(criteria.needs, facts().needs_option):
        cmake = dict(option.split("=") for option in options.values())
        new["overrides"] = [{"match": {"tvm": name}, "cmake": cmake}]

    remarks = []
    if python != wanted:
        how = "Its image needs no Python here."
        if host.target:
            how = "Its notebook sets that up on Colab."
        remarks.append(f"It is for Python {python}, since {skips[wanted]}. {how}")
    for module, option in options_for(criteria.needs, facts().wants_option).items():
        remarks.append(f"To call {module}, it also needs the CMake option {option}.")
    text = yaml.safe_dump(new, default_flow_style=None, sort_keys=False, width=200)
    tvm, command = _as_option(like) if like else ref, None
    if tvm and not options and (python in targets() or platform == host_platform()):
        words = ["--tvm", tvm, "--python", python, "--backend", backend]
        command = shlex.join(["tvm-matrix", "build", *words])
    return Proposal(text, "\n".join(remarks), command=command)


def _as_option(entry: Entry) -> str | None:
    """What --tvm calls the entry's source, if that is the whole of a repository on a server."""
    info = entry.info
    found = re.fullmatch(r"((?:https://|ssh://|git@)\S+)(?: at (\S+))?", info.origin)
    if not (found and info.commit):
        return None
    ref = found[2] if found[2] == f"v{info.public_version}" else info.commit
    return ref if found[1] == UPSTREAM else f"{found[1]}@{ref}"


def skip_reasons(ref: str, backend: str, pythons: list[str]) -> dict[str, str | None]:
    """What `plan` would say of these cells, by Python."""
    era = eras.guess(ref)
    reasons: dict[str, str | None] = {}
    for python in pythons:
        try:
            cell = Cell("tvm", backend, spelling.python(python), "linux-64", "release", Settings())
            skip = skip_of(Profile(cell, era)) if era else None
            reasons[python] = skip.why if skip else None
        except ValueError as error:
            reasons[python] = str(error)
    return reasons


def _backend(host: Host, criteria: Criteria) -> str:
    """The backend to propose, with the newest CUDA that this driver and GPU can use."""
    driver = host.drivers.get("cuda")
    parts = (criteria.backend or "llvm").split("+")
    if driver and driver.is_gpu and "cuda" in parts:
        for cuda in facts().cuda:
            if not any(cuda_objections(number(cuda), driver, asked=False)):
                parts[parts.index("cuda")] = f"cuda-{cuda}"
                break
    return "+".join(parts)


def _why_impossible(host: Host, criteria: Criteria) -> str | None:
    if host.platform and host.platform not in system().platforms:
        return f"No matrix entry would fit: nothing is built for {host.platform}."
    if criteria.image:
        return None
    if host.no_wheels:
        return f"No wheel can be built for {host.no_wheels}."
    floors = (backends()[name].glibc for name in spelling.backend_names(_backend(host, criteria)))
    floor = max(map(number, [system().glibc, *floors]))
    if host.glibc and number(host.glibc) < floor:
        return f"No wheel can be built for glibc {host.glibc}: the oldest is {floor}."
    return None


def _no_such_tvm(choice: Choice, wanted: str) -> str:
    sources = {assessment.entry.source for assessment in choice.rejected}
    hint = f" {suggest(wanted, sources)}" if sources else ""
    return f"The store has no TVM {wanted!r} to offer.{hint}"


def _refs_of(wanted: str | None) -> dict[str, str]:
    """Upstream's refs that are the wanted TVM, by release: tags before branches, newest first."""
    known = list(reversed(facts().releases.items()))
    known.sort(key=lambda pair: not pair[1].startswith("v"))
    if not wanted:
        return dict(known)
    if exact := re.fullmatch(r"v?(\d+\.\d+)(\.\d+)?", wanted):
        release, tag = exact[1], f"v{exact[1]}{exact[2] or '.0'}"
        return {release: tag if exact[2] else facts().releases.get(release, tag)}
    if versions := versions_of(wanted):
        return {each: ref for each, ref in known if max(number(each), number(ref)) in versions}
    if re.fullmatch(r"[0-9a-f]{7,40}", wanted):
        return {wanted: wanted}
    return {release: ref for release, ref in known if ref == wanted}
