"""What the installers of all hosts share.

An installer only plans: it reads the host's files and says what each should become. So a dry run is the
plan, printed; a second install has an empty plan; and a file that cannot be parsed stops it (a
BoundmemError) before anything is written. Applying a plan first backs up each file that it will change.
"""

import glob
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from boundmem import places
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.errors import RefusedError, storage_errors
from boundmem.places import Home

if TYPE_CHECKING:
    from boundmem.folder.folder import Folder
    from boundmem.upkeep.importers import ImportPlan

# Folders that are removed with their last file: a plugin's, and a skill's.
_OWN_FOLDERS = ("boundmem", "remember", "dream", "memory-review", "agents")


@dataclass(frozen=True)
class FileChange:
    """None stands for a file that is not there."""

    path: Path
    before: bytes | None
    after: bytes | None

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"


@dataclass(frozen=True)
class InstallPlan:
    """`approvals` name what the host will run without asking. `steps` are left to the person."""

    changes: Sequence[FileChange] = ()
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    approvals: Sequence[str] = ()
    steps: Sequence[str] = ()


@dataclass(frozen=True)
class HostMemory:
    """A host's own memory. `plan_import` returns None if it holds nothing."""

    name: str
    plan_import: "Callable[[Folder], ImportPlan | None]"


@dataclass(frozen=True)
class Health:
    """Each problem is a sentence that names its fix."""

    installed: bool
    problems: Sequence[str] = ()


class Installer(Protocol):
    """A module with these functions.

    Where the host has a memory of its own, the module also has `host_memory(home) -> HostMemory | None`,
    which is None once there is nothing left to take over. Its `plan_install` then switches that memory off,
    unless it is called with `keep_host_memory=True`.
    """

    def plan_install(self, home: Home) -> InstallPlan: ...
    def plan_uninstall(self, home: Home) -> InstallPlan: ...
    def check(self, home: Home) -> Health: ...


def read_host_file(path: Path) -> bytes | None:
    with storage_errors(f"read {path}"):
        return read_if_present(path)


def changes_to(path: Path, before: bytes | None, after: bytes | None) -> list[FileChange]:
    """One change, or none if the file is as wanted."""
    return [] if before == after else [FileChange(path, before, after)]


def apply_plan(plan: InstallPlan, home: Home) -> list[Path]:
    """Make the changes, and return the backups."""
    for change in plan.changes:
        if read_host_file(change.path) != change.before:
            raise RefusedError(f"{change.path} has just changed. Nothing was written. Run the command again.")
    backups = [
        _back_up(change.path, change.before, home) for change in plan.changes if change.before is not None
    ]
    for change in plan.changes:
        with storage_errors(f"{change.verb} {change.path}"):
            if change.after is None:
                _remove(change.path)
            else:
                write_atomic(change.path, change.after)
    return backups


def boundmem_command(*arguments: str) -> list[str]:
    """By this Python, whatever the host's PATH. -P keeps the project's own files from being imported."""
    # One environment has several names for its Python, and a health check must not tell them apart.
    plain = Path(sys.executable).with_name("python")
    is_same = os.path.realpath(plain) == os.path.realpath(sys.executable)
    return [str(plain) if is_same else sys.executable, "-P", "-m", "boundmem", *arguments]


def refuse_cached_environment() -> None:
    """uvx and `pipx run` keep their environments in a cache, and a host would be left with a dead path."""
    prefix = Path(sys.prefix)
    if any((folder / "CACHEDIR.TAG").is_file() for folder in prefix.parents[:3]):
        raise RefusedError(
            f"This boundmem runs from a cache ({prefix}), and a host would lose it when that is cleaned. "
            "Nothing was changed. Install it for good, with `uv tool install` or `pipx install`, "
            "and run that one."
        )


def chosen_home(home: Home) -> dict[str, str]:
    """The variable that a host must pass on, when the home was chosen by it and not by default."""
    return {"BOUNDMEM_HOME": str(home.root)} if os.environ.get("BOUNDMEM_HOME") else {}


def capture_note(home: Home) -> str:
    from boundmem.config import load_config

    if not load_config(home.config_file).capture.enabled:
        return "Capture is off: no conversation is kept. To start: boundmem config unset capture.enabled"
    return (
        f"Capture is on: conversations are captured on this device, in {home.logs}. "
        "To stop it: boundmem config set capture.enabled false"
    )


def backups_of(path: Path, home: Home) -> list[Path]:
    """The file's backups, newest first."""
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
