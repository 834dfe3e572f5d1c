"""Bringing in what other tools remember.

An importer is a function `plan(folder, path) -> Plan`; with no path it looks where its tool keeps things.
Planning writes no memory. The source is only ever read. Applying looks again at what is already here,
so that an import can be repeated. Every imported text first passes a `Sieve`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder


@dataclass(frozen=True, kw_only=True)
class ImportPlan:
    path: Path
    # A line for each thing or group that would be added. With none, there is nothing to apply.
    preview: tuple[str, ...]
    new: int
    already_here: int
    forgotten: int
    # Turns that are not here, and that retention would drop at once.
    expired: int = 0
    # Messages of sessions for which capture is off.
    excluded: int = 0
    # What cannot be imported, each with its file and cause. The rest still can.
    problems: tuple[str, ...]
    apply: Callable[[], object]


def trial_draft(folder: Folder) -> Draft:
    """For a plan: it is never committed."""
    trial = Draft(folder.files, folder.cap)
    # Choosing this device's name would be a write.
    trial.device = "this-device"
    return trial
