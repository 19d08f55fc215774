"""Says what tells two builds of one cell id apart."""

from collections.abc import Iterable

from orchestrator.base.lists import grouped
from orchestrator.base.templates import comment_text
from orchestrator.plan.model import Slot
from orchestrator.plan.versions import without_post
from orchestrator.store.model import Entry


def kind(slot: Slot) -> list[str]:
    """A slot's platform and optimisation, where they are not the usual ones or in its id."""
    unsaid = [] if slot.id.endswith(f"-{slot.platform}") else [slot.platform]
    return [word for word in (*unsaid, slot.optimize) if word not in ("linux-64", "release")]


def titled(name: str, words: list[str]) -> str:
    return f"{name} ({', '.join(words)})" if words else name


def title(entry: Entry) -> str:
    return titled(entry.id, kind(entry.slot))


def additions(entry: Entry) -> list[str]:
    """What the matrix added to the recipe, each as one printable line."""
    info = entry.info
    found = [*info.options]
    found += [f"patch {patch}" for patch in info.patches]
    found += [f"package {package}" for package in info.packages]
    found += [f"requirement {text}" for text in info.requires]
    return [comment_text(text) for text in found]


def differences(entries: Iterable[Entry]) -> dict[str, str]:
    """What sets each entry apart, by its key: its kind, and what another build of its id lacks."""
    found = {}
    for builds in grouped(entries, lambda entry: entry.id).values():
        shared = set.intersection(*(set(_traits(entry)) for entry in builds))
        for entry in builds:
            own = [trait for trait in _traits(entry) if trait not in shared]
            found[entry.key] = ", ".join([*kind(entry.slot), *own])
    return found


def tree_of(entry: Entry) -> str:
    """What the release builds of one source tree share: the version, less `post` and the key."""
    return without_post(entry.info.version).rpartition(".")[0]


def _traits(entry: Entry) -> list[str]:
    info = entry.info
    found = [f"Python {info.python}", f"LLVM {info.llvm}"]
    if info.cuda:
        found.append(f"CUDA {info.cuda}")
    return [*found, *additions(entry)]
