"""An install's plan, and applying it.

An installer only plans: it reads the host's files and says what each should become. So a dry run prints the
plan, a second install has an empty plan, and a file that cannot be parsed stops it before any is written.
"""

import glob
import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from boundmem import places
from boundmem.config import load_config
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.errors import RefusedError, storage_errors
from boundmem.places import Home

# Folders that are removed with their last file: a plugin's, and a skill's.
_OWN_FOLDERS = ("boundmem", "remember", "dream", "memory-review", "agents")


@dataclass(frozen=True)
class HostFileChange:
    """`before` or `after` is None if the file is not there."""

    path: Path
    before: bytes | None
    after: bytes | None

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"


@dataclass(frozen=True)
class InstallPlan:
    """`approvals` name what the host will run without asking. `steps` are left to the person."""

    changes: Sequence[HostFileChange] = ()
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    approvals: Sequence[str] = ()
    steps: Sequence[str] = ()


def read_host_file(path: Path) -> bytes | None:
    with storage_errors(f"read {path}"):
        return read_if_present(path)


def changes_to(wanted: Mapping[Path, bytes | None]) -> list[HostFileChange]:
    """Return a change for each file that does not hold the wanted bytes. None removes a file."""
    changes = (HostFileChange(path, read_host_file(path), data) for path, data in wanted.items())
    return [change for change in changes if change.before != change.after]


def apply_plan(plan: InstallPlan, home: Home) -> list[Path]:
    """Back up the files, change them, and return the backups."""
    for change in plan.changes:
        if read_host_file(change.path) != change.before:
            raise RefusedError(f"{change.path} has just changed. Nothing was written. Run the command again.")
    backups = [_back_up(each.path, each.before, home) for each in plan.changes if each.before is not None]
    for change in plan.changes:
        with storage_errors(f"{change.verb} {change.path}"):
            if change.after is None:
                _remove(change.path)
            else:
                write_atomic(change.path, change.after)
    return backups


def capture_note(home: Home) -> str:
    if not load_config(home.config_file).capture.enabled:
        return "Capture is off: no conversation is kept. To start: boundmem config unset capture.enabled"
    return (
        f"Capture is on: conversations are captured on this device, in {home.logs}. "
        "To stop it: boundmem config set capture.enabled false"
    )


def backups_of(path: Path, home: Home) -> list[Path]:
    """Return the file's backups, newest first."""
    with storage_errors(f"list the backups of {path}"):
        found = home.folder(places.HOST_BACKUPS).glob(f"{glob.escape(_backup_stem(path))}.*.bak")
        return sorted(found, reverse=True)


def _backup_stem(path: Path) -> str:
    # Two hosts may each have a file of this name.
    return f"{path.name}.{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"


def _back_up(path: Path, data: bytes, home: Home) -> Path:
    backup = home.path(places.HOST_BACKUPS, f"{_backup_stem(path)}.{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
    with storage_errors(f"back up {path}"):
        write_atomic(backup, data)
    return backup


def _remove(path: Path) -> None:
    path.unlink()
    if path.parent.name == "boundmem":
        shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
    with suppress(OSError):
        for folder in takewhile(lambda folder: folder.name in _OWN_FOLDERS, path.parents):
            folder.rmdir()
