"""Reads the commits that lie between two."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from orchestrator.base.errors import InputError
from orchestrator.lock.sources.git import command
from orchestrator.lock.sources.git.repository import Repository, retrying_if_damaged


@dataclass(frozen=True)
class Span:
    parents: dict[str, list[str]]
    """For each commit that the new one has and the old one lacks. Parents come first."""
    bases: list[str]
    """The last commits that both have. That is the old one itself, if the new one came from it."""
    subjects: dict[str, str]
    """Of all those commits, and the old one."""


def between(repository: Repository, old: str, new: str) -> Span:
    if git_dir := command.git_dir_at(repository.address):  # whose history is not worth a copy

        def ask(*arguments: str) -> str:
            process = command.run(git_dir, *arguments)
            if process.returncode:
                message = f"Cannot read the history of {repository.address}: {process.stderr}"
                raise InputError(message, "Check that repository with `git fsck`.")
            return process.stdout

        return _span(ask, partial(command.answer, git_dir), old, new)

    def from_copy() -> Span:
        for commit in old, new:  # either may be on no branch
            repository.fetch(commit)
        with repository.history(new):
            return _span(repository.read, partial(command.answer, repository.copy), old, new)

    return retrying_if_damaged(from_copy)


def _span(read: Callable[..., str], answer: Callable[..., str | None], old: str, new: str) -> Span:
    def listed(*arguments: str) -> list[tuple[list[str], str]]:
        lines = read("rev-list", "--parents", "--format=:%s", *arguments, "--").split("\n")
        pairs = zip(lines[:-1:2], lines[1::2], strict=True)
        return [(header.split()[1:], subject[1:]) for header, subject in pairs]

    bases = (answer("merge-base", "--all", old, new) or "").split()
    inside = listed("--topo-order", "--reverse", new, f"^{old}")
    parents = {commit: its_parents for (commit, *its_parents), _ in inside}
    edge = {parent for each in parents.values() for parent in each} - parents.keys()
    around = listed("--no-walk", old, *bases, *sorted(edge))
    return Span(parents, bases, {hashes[0]: subject for hashes, subject in inside + around})
