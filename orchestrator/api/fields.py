"""What the results of the functions share. Their attributes are the fields of `--json`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from orchestrator.base.errors import as_error
from orchestrator.smoke.model import Check, Gap
from orchestrator.store import origins
from orchestrator.store.model import Dropped, Entry, Image
from orchestrator.store.store import Store


@dataclass(frozen=True)
class WheelFile:
    path: str
    sha256: str


@dataclass(frozen=True, kw_only=True)
class BuildFields:
    """What every command says of a build. All are empty where there is none."""

    version: str | None = None
    commit: str | None = None
    origin: str | None = None
    upstream: bool | None = None
    build: str | None = None
    platform: str | None = None
    optimize: str | None = None
    options: Sequence[str] = ()
    patches: Sequence[str] = ()
    packages: Sequence[str] = ()
    requires: Sequence[str] = ()
    gaps: Sequence[Gap] = ()
    dropped: Sequence[Dropped] = ()
    wheels: Sequence[WheelFile] = ()
    install: str | None = None
    image: Image | None = None
    smoke: Sequence[Check] = ()
    log: str | None = None
    _entry: Entry | None = field(default=None, repr=False)

    @classmethod
    def of(cls, store: Store, entry: Entry | None, **more: Any) -> Self:
        if entry is None:
            return cls(**more)
        last = max(entry.runs.values(), key=lambda run: (not run.passed, run.time))
        named = ("version", "commit", "origin", "platform", "optimize")
        added = ("options", "patches", "packages", "requires")
        fields = {name: getattr(entry.info, name) for name in (*named, *added)}
        fields |= {name: getattr(entry, name) for name in ("build", "gaps", "dropped", "image")}
        fields |= {
            "upstream": origins.is_upstream(entry.info),
            "wheels": [WheelFile(store.address(wheel.key), wheel.sha256) for wheel in entry.wheels],
            "install": store.install_line(entry) if entry.passed else None,
            "log": store.address(last.log.key) if last.log else None,
        }
        return cls(**fields | more, smoke=entry.smoke, _entry=entry)


def listed(given: Iterable[str | Path] | str | Path) -> list[str]:
    """An argument that takes several values takes a single one too."""
    return [str(given)] if isinstance(given, str | Path) else [str(each) for each in given]


@contextmanager
def own_errors() -> Iterator[None]:
    """Callers have only `Error` to catch."""
    try:
        yield
    except OSError as error:
        raise as_error(error) from error
