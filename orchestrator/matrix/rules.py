"""Applies the named rules that skip a cell known not to work."""

from dataclasses import dataclass
from functools import cache

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from orchestrator.knowledge.eras import eras
from orchestrator.knowledge.rules import Condition, rules
from orchestrator.knowledge.system import system
from orchestrator.matrix.profile import Profile


@dataclass(frozen=True)
class Skip:
    rule: str
    why: str
    nearest: str

    @property
    def reason(self) -> str:
        return f"{self.why}. Nearest: {self.nearest} (`allow: [{self.rule}]` builds it anyway)"


def skip_of(profile: Profile) -> Skip | None:
    for name, rule in rules().items():
        if name not in profile.cell.settings.allow and _holds(rule.when, profile):
            names = _placeholders(profile)
            return Skip(name, rule.why.format_map(names), rule.nearest.format_map(names))
    return skip_of(profile.desktop) if profile.desktop else None


def _holds(when: Condition, profile: Profile) -> bool:
    return (
        when.backend in profile.cell.backends
        and (profile.cell.runtime_only or not when.runtime_only)
        and (when.lacks is None or not profile.has(when.lacks))
        and (when.before is None or profile.era.order < eras()[when.before].order)
        and (not when.python or _within(profile.cell.python_version, when.python))
        and (when.unmet is None or _is_unmet(when.unmet, profile))
    )


def _is_unmet(need: str, profile: Profile) -> bool:
    if need == "python":
        return not _within(profile.cell.python_version, f">={profile.python_floor}")
    if need == "llvm":
        # A bare major version stands for its last release.
        version = profile.llvm if "." in profile.llvm else f"{profile.llvm}.99"
        return not _within(version, profile.era.llvm.supported)
    if need == "cuda":
        return profile.cuda_is_from_base and profile.cell.settings.base in (None, "scratch")
    if need == "cross":
        return profile.cell.is_cross and not {*profile.backends} <= {*system().cross.backends}
    if need == "option":
        return bool(_refused(profile))
    if need == "library":
        settings = profile.cell.settings
        could_have_it = settings.base not in (None, "scratch") or settings.packages
        return bool(profile.libraries_not_supplied) and not could_have_it
    return bool(_conflicts(profile))


def _refused(profile: Profile) -> list[str]:
    options = profile.options.items()
    return [f"{name}, as {option.refused}" for name, option in options if option.refused]


@cache
def _within(version: str, specifiers: str) -> bool:
    return Version(version) in SpecifierSet(specifiers)


def _conflicts(profile: Profile) -> list[str]:
    """The era's bounds that rule out a version that the target has installed."""
    target = profile.cell.target
    if target is None:
        return []
    return [
        f"{bound.name}{bound.specifier}"
        for bound in map(Requirement, profile.era.requires)
        if bound.name in target.preinstalled
        and target.preinstalled[bound.name] not in bound.specifier
        and (not bound.marker or bound.marker.evaluate({"python_version": target.python}))
    ]


def _placeholders(profile: Profile) -> dict[str, str]:
    era = profile.era
    return {
        "era": era.name,
        "example_python": era.example.python,
        "python_floor": profile.python_floor,
        "llvm": profile.llvm,
        "llvm_default": era.llvm.default,
        "llvm_supported": era.llvm.supported,
        "cuda": profile.cuda or "",
        "target": profile.cell.python,
        "refused": "; nor ".join(_refused(profile)),
        "options": " and ".join(profile.libraries_not_supplied),
        "libraries": " and ".join(profile.libraries_not_supplied.values()),
        "conflicts": " and ".join(_conflicts(profile)),
    }
