"""Puts together what a log shows and what a store knows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from orchestrator.base.errors import InputError
from orchestrator.doctor.gaps import known_gap
from orchestrator.doctor.installed import InstalledCheck
from orchestrator.doctor.python import Installation, environment, interpreter
from orchestrator.doctor.remedy import Remedy, command_for, remedy
from orchestrator.knowledge.faults import Finding, Reading
from orchestrator.match.choose import Chooser
from orchestrator.match.placing import span
from orchestrator.match.probe import this_host
from orchestrator.match.releases import near_miss, releases_with

_NO_ERROR = "Give the whole output of the command that failed, with its standard error (2>&1)."


@dataclass(frozen=True)
class FoundFault:
    kind: str
    origin: str
    cause: str
    fix: str
    evidence: str
    build: Remedy | None
    command: str | None
    """The line that makes a build without the fault, if none is at hand."""


@dataclass(frozen=True)
class Diagnosis:
    """The last four are of the installed TVM, and are empty for a log."""

    findings: Sequence[FoundFault]
    error: str | None
    next: Sequence[str]
    interpreter: str | None = None
    python: str | None = None
    checks: Sequence[InstalledCheck] = ()
    works: bool | None = None


def explain(reading: Reading, chooser: Chooser | None, python: str | None) -> Diagnosis:
    findings, failures = reading.findings, reading.failures
    builds, commands = {}, {}
    if (chooser and failures) or any(chooser or finding.avoid for finding in findings):
        user = _installation(python)
        entries = list(chooser.catalogue.entries.values()) if chooser else []
        own = [entry for entry in entries if entry.info.version in user.versions]
        if gap := known_gap(own or entries, reading, installed=bool(own)):
            findings = [gap, *(each for each in findings if each.evidence != gap.evidence)]
        host = replace(this_host(), python=user.python)
        for finding in findings:
            if finding.avoid and chooser:
                builds[finding.kind] = remedy(chooser, host, finding.avoid, own, failures)
            if finding.avoid and not builds.get(finding.kind, Remedy()).id:
                commands[finding.kind] = command_for(chooser, host, finding.avoid)
    findings, doubts = _with_names_checked(findings, builds)
    error = failures[0].line if failures else None
    if findings:
        found = [
            FoundFault(
                f.kind,
                f.origin,
                f.cause,
                f.fix,
                f.evidence,
                builds.get(f.kind),
                commands.get(f.kind),
            )
            for f in findings
        ]
        return Diagnosis(found, error, [])
    advice = failures[0].try_next if failures else _NO_ERROR
    return Diagnosis([], error, [*doubts, *reading.leads, advice])


def _with_names_checked(
    findings: list[Finding], builds: dict[str, Remedy]
) -> tuple[list[Finding], list[str]]:
    """Drops each version mismatch that neither a release nor a build at hand would cure."""
    kept, doubts = [], []
    for finding in findings:
        name = finding.avoid.needs if finding.avoid else None
        if finding.kind == "api-version-mismatch" and name:
            doubt = _doubt(name)
            if doubt and not builds.get(finding.kind, Remedy()).id:
                doubts.append(doubt)
                continue
            if releases := [release for release, has in releases_with(name).items() if has]:
                cause = f"{finding.cause} It is known to be in TVM {span(releases)}."
                finding = finding.model_copy(update={"cause": cause})
        kept.append(finding)
    return kept, doubts


def _doubt(name: str) -> str | None:
    """What to try, if the table of names does not bear out that another release is the cure."""
    has = list(releases_with(name).values())
    if not any(has):
        if close := near_miss(name):
            return f"No release is known to have {name}. See whether {close} was meant."
        return f"No release is known to have {name}. See whether the code is for a fork of TVM."
    if has[0] and False not in has:
        return f"Every release has {name}. See in `tvm.__file__` what was imported as tvm."
    return None


def _installation(named: str | None) -> Installation:
    """The user's installation. A bare version need not be here: a log may be from elsewhere."""
    if named and not re.fullmatch(r"\d\.\d+", named):
        return environment(interpreter(named))
    with suppress(InputError):
        here = environment(interpreter(None))
        if named in (None, here.python):
            return here
    return Installation(named)
