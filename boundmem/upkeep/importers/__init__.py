"""Importing what other tools remember.

An importer is a function `plan(folder, path) -> ImportPlan`; with no path it looks in its tool's usual place.
Planning writes no memory, and the source is only read. Applying checks again what is already here, so an
import can be repeated. Every imported text first passes a `Sieve`.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from boundmem.disk.walk import walk
from boundmem.errors import StorageError
from boundmem.folder.draft import Draft, readable_entries
from boundmem.folder.folder import Folder
from boundmem.store.entry import Entry


@dataclass(frozen=True, kw_only=True)
class ImportPlan:
    path: Path
    # A line for each thing or group that would be added. With none, there is nothing to apply.
    preview: tuple[str, ...]
    new: int
    already_here: int
    forgotten: int
    # New turns that retention would drop at once.
    expired: int = 0
    # Messages of sessions for which capture is off.
    excluded: int = 0
    # What is skipped, each with its file and cause.
    problems: tuple[str, ...]
    apply: Callable[[], object]


@dataclass
class Tally:
    """The counts of an import, gathered while it is tried out."""

    preview: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    new: int = 0
    already_here: int = 0
    expired: int = 0

    def count(self, new: int, offered: int, *lines: str) -> None:
        self.new += new
        self.already_here += offered - new
        self.preview += lines if new else ()

    def plan(self, path: Path, forgotten: int, apply: Callable[[], object], excluded: int = 0) -> ImportPlan:
        return ImportPlan(
            path=path,
            preview=tuple(self.preview),
            new=self.new,
            already_here=self.already_here,
            forgotten=forgotten,
            expired=self.expired,
            excluded=excluded,
            problems=tuple(self.problems),
            apply=apply,
        )


def trial_draft(folder: Folder) -> Draft:
    """Return a draft to try an import on. It is never committed."""
    trial = Draft(folder.files, folder.cap)
    # Choosing this device's name would be a write.
    trial.device = "this-device"
    return trial


def archived_entries(draft: Draft) -> Iterator[Entry]:
    """Yield the archive's entries. A file that cannot be read is passed over; `doctor` reports it."""
    for name in draft.files.names("archive"):
        with suppress(StorageError):
            yield from readable_entries(draft.content(name))


def require_access(path: Path) -> None:
    """Raise if the folder, or one above it, cannot be entered. The error names that folder."""
    nearest = next(each for each in (path, *path.absolute().parents) if os.path.exists(each))
    if not os.access(nearest, os.X_OK) and (problem := next(walk(nearest)).problem):
        raise StorageError(problem)
