import sys
from pathlib import Path
from typing import Any

from orchestrator.base.errors import InputError
from orchestrator.base.progress import watcher
from orchestrator.base.templates import comment_text
from orchestrator.cli.options import JSON, MATRIX, ONLY, STORE, argument, flag, option
from orchestrator.cli.output import entry_json, print_json, print_table
from orchestrator.run.workspace import store_of
from orchestrator.site import feed, indexes
from orchestrator.store import channels, variants
from orchestrator.store.store import Store
from orchestrator.tasks import promote as task


def promote(
    what: list[str] | None = argument("WHAT", "Sources or cells; globs are allowed.", None),
    build: str | None = option("--build ID", "A version, commit or key. Default: the newest."),
    back: bool = flag("--back", "Put the previous release back."),
    note: str = option("--note TEXT", "What the release changes, or why it is withdrawn.", ""),
    dry_run: bool = flag("--dry-run", "Say what would be announced, and change nothing."),
    file: Path = MATRIX,
    only: list[str] | None = ONLY,
    store: str | None = STORE,
    as_json: bool = JSON,
) -> None:
    """Put a tested build on the released channel, or the previous one back."""
    if back and build:
        raise InputError("--back and --build do not go together.", "Leave one out.")
    opened, globs = store_of(file, store), [*(what or ()), *(only or ())]
    if back:
        moves = task.put_back(opened, globs, watcher(), note, dry_run)
    else:
        moves = task.promote(opened, globs, build, watcher(), note, dry_run)
    for warning in (warning for move in moves for warning in move.warnings):
        print(f"warning: {warning}", file=sys.stderr)
    releases = [_move_json(opened, move) for move in moves]
    entries = [entry for move in moves for entry in move.entries]
    is_announced = any(move.announcement for move in moves)
    address = opened.address(feed.KEY) if is_announced else None
    if as_json:
        cells = [{"id": e.id, "platform": e.info.platform} | entry_json(opened, e) for e in entries]
        print_json({"releases": releases, "cells": cells, "feed": address, "dry_run": dry_run})
        return
    rows = (
        [r["backend"], r["platform"], " ".join(r["versions"]), " ".join(r["before"]), r["index"]]
        for r in releases
    )
    released = "Would release" if dry_run else "Released"
    print_table(["Backend", "Platform", released, "Before", "Index"], rows)
    for entry in entries:
        if added := variants.additions(entry):
            print(f"{variants.title(entry)} was built with {', '.join(added)}.")
    for bulletin in feed.grouped_by_command(m.announcement for m in moves if m.announcement):
        _print_bulletin(bulletin)
    if dry_run:
        print("\nThis was a dry run, so nothing has changed.")
    elif is_announced:
        print(f"\nIt is announced on the store's page and in {address}")
    else:
        print("\nIt was released already, so nothing has changed.")


def _print_bulletin(bulletin: feed.Bulletin) -> None:
    lines = (bulletin.note or "").splitlines()
    for part in bulletin.parts:
        lines.append(part.summary)
        lines += (f"- {sentence}" for sentence in part.sentences)
    print(f"\n{bulletin.verb} {bulletin.subject}")
    print("\n".join(f"  {comment_text(line)}".rstrip() for line in lines))


def _move_json(store: Store, move: task.Move) -> dict[str, Any]:
    said = move.announcement
    return {
        "backend": move.backend,
        "platform": move.platform,
        "tvm": move.after.source,
        "versions": move.after.versions,
        "before": move.before.versions if move.before else (),
        "index": store.address(indexes.folder_of(channels.RELEASED, move.backend)),
        "note": said and said.note,
        "changes": said.changes if said else (),
        "warnings": move.warnings,
    }
