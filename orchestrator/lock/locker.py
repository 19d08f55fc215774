"""Adds to the lock what some cells need and it lacks. One failure holds up only its own cells."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property, partial

from orchestrator.base.errors import Error, InputError, attempt
from orchestrator.base.model import digest
from orchestrator.base.progress import Progress
from orchestrator.knowledge import eras
from orchestrator.lock import conda, pypi
from orchestrator.lock import file as lockfile
from orchestrator.lock.file import Lock, LockedSource, Requirements, describe
from orchestrator.lock.needs import CondaNeed, PipNeed, base_key, conda_needs, pip_needs
from orchestrator.lock.trees import Trees
from orchestrator.matrix.cells import Cell, Matrix, with_desktops
from orchestrator.matrix.profile import Profile
from orchestrator.matrix.rules import skip_of

PinImage = Callable[[str, bool], str]
"""Names an image by digest, on request after a pull."""


class StaleLockError(InputError):
    """The lock would have to change, and may not."""


class Locker:
    def __init__(self, matrix: Matrix, trees: Trees, pin: PinImage, progress: Progress) -> None:
        self._matrix = matrix
        self._pin_image = pin
        self._progress = progress
        self._trees = trees
        self._attempts: dict[str, Error | None] = {}
        self._frozen = False
        self.lock = Lock()

    def ensure(
        self,
        cells: Sequence[Cell],
        *,
        update_sources: Collection[str] = (),
        update_packages: bool = False,
        frozen: bool = False,
    ) -> dict[str, Error]:
        """Lock these cells, and return the error of each one that could not be."""
        path = self._matrix.lock_path
        self._frozen, self._attempts, errors = frozen, {}, {}
        with self._trees.cache.exclusive(digest(str(path))):
            self.lock = lockfile.read(path)
            before = self.lock.model_dump()
            try:
                for cell in cells:
                    try:
                        source = self._lock_source(cell.tvm, cell.tvm in update_sources)
                        self._lock_packages(cell, source, update_packages)
                    except StaleLockError:
                        raise
                    except Error as error:
                        errors[cell.id] = error
                if update_packages or self.lock.model_dump() != before:
                    with suppress(InputError):  # what another cell needs cannot be told
                        self._drop_unused()
            finally:
                if not frozen and self.lock.model_dump() != before:
                    lockfile.write(path, self.lock)
        return errors

    def _lock_source(self, name: str, update: bool) -> LockedSource:
        spec = self._matrix.sources[name]

        def resolve() -> None:
            self.lock.sources[name] = self._trees.lock(spec)

        known = self.lock.source(name, spec)
        if known:
            self.lock.sources[name] = known
        checked = f"source {name}" in self._attempts
        current = known is not None and not update and (checked or self._trees.is_current(known))
        self._once(f"source {name}", f"{name}: {describe(spec)}", current, resolve)
        return self.lock.sources[name]

    def _lock_packages(self, cell: Cell, source: LockedSource, update: bool) -> None:
        profile = Profile(cell, eras.named(source.era), source.features)
        if skip_of(profile):
            return
        if cell.desktop:
            self._lock_packages(cell.desktop, source, update)
        for need in conda_needs(profile).values():
            current = not update and self.lock.environment(need.key) is not None
            title = f"the {need.name} packages"
            if need.is_optional and self._frozen and not current:
                if need.key not in self._attempts:
                    self._progress.note(f"The lock lacks {title}, so compiles will be slower.")
                current = True
            self._once(need.key, title, current, partial(self._lock_conda, need))
        needs = pip_needs(profile, source)
        for name, pip in needs.items():
            image_has = needs["runtime"] if name == "checks" else None
            current = not update and pip.key in self.lock.requirements
            title = f"the requirements for Python {pip.python}"
            self._once(pip.key, title, current, partial(self._lock_pip, pip, image_has))
        image, key = cell.settings.base, base_key(cell)
        if image and key:
            current = not update and key in self.lock.bases
            self._once(key, image, current, partial(self._lock_base, key, image, update))

    def _once(self, key: str, title: str, current: bool, resolve: Callable[[], None]) -> None:
        """Call `resolve` unless the entry is current. Later cells get the same outcome."""
        if key not in self._attempts:
            self._attempts[key] = None
            if not current and self._frozen:
                raise StaleLockError(
                    f"{self._matrix.lock_path} lacks, or is out of date for, {title}.",
                    "Run `tvm-matrix lock`, or leave out --locked.",
                )
            if not current:
                self._attempts[key] = attempt(self._progress.task(f"lock {title}")(resolve))
        if failure := self._attempts[key]:
            raise failure

    @cached_property
    def _solver(self) -> conda.Solver:
        return conda.Solver(self._trees.cache)

    def _lock_conda(self, need: CondaNeed) -> None:
        self.lock.add_environment(need.key, need.specs, self._solver.solve(need))

    def _lock_pip(self, need: PipNeed, image_has: PipNeed | None) -> None:
        """Checks keep the image's versions where they can, so that they test what users get."""
        preferred = self.lock.requirements[image_has.key].packages if image_has else ()
        packages = pypi.resolve(self._trees.cache, need, preferred)
        self.lock.requirements[need.key] = Requirements(specs=need.specs, packages=packages)

    def _lock_base(self, key: str, image: str, update: bool) -> None:
        is_from_registry = "@" in self.lock.bases.get(key, "")
        self.lock.bases[key] = self._pin_image(image, update and is_from_registry)

    def _drop_unused(self) -> None:
        """Drop what no cell of the whole matrix needs, whichever cells were selected."""
        lock, sources = self.lock, self._matrix.sources
        entries = {name: lock.source(name, spec) for name, spec in sources.items()}
        lock.sources.clear()
        lock.sources.update({name: entry for name, entry in entries.items() if entry})
        used: set[str] = set()
        for cell in with_desktops(self._matrix.cells):
            if source := lock.sources.get(cell.tvm):
                profile = Profile(cell, eras.named(source.era), source.features)
                used.update(need.key for need in conda_needs(profile).values())
                used.update(need.key for need in pip_needs(profile, source).values())
                used.add(base_key(cell) or "")
        for key in used & lock.environments.keys():
            used.update(lock.environments[key].packages)
        for table in lock.bases, lock.environments, lock.conda, lock.requirements:
            for key in table.keys() - used:
                del table[key]
