"""The most recently changed notes below some folders, found without reading any.

Listing costs one stat for each note. A process that starts session after session does not list a large
folder again for a minute, unless a file in it came, went or was replaced. Only the order of a note that
was edited in place can lag by that much, never its text.
"""

import heapq
import os
import time
from dataclasses import dataclass
from pathlib import Path

from boundmem.disk.clock import is_settling, stamp_of
from boundmem.disk.walk import walk
from boundmem.notes.files import is_note

MAX_NEWEST = 200
_LARGE = 500
_REUSE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Newest:
    names: tuple[str, ...]
    total: int
    # The folders that could not be listed, each with its message.
    unreadable: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class _Scan:
    newest: Newest
    folders: dict[str, str | None]
    at: float


_scans: dict[tuple[Path, tuple[str, ...]], _Scan] = {}


def newest_notes(directory: Path, prefixes: tuple[str, ...]) -> Newest:
    last = _scans.get((directory, prefixes))
    if last and time.monotonic() - last.at < _REUSE_SECONDS and _is_unchanged(last):
        return last.newest
    scan = _scan(directory, prefixes)
    if scan.newest.total > _LARGE:
        _scans[directory, prefixes] = scan
    return scan.newest


def stamp(path: str) -> str | None:
    """Return a text that changes with the file, or None if it is too new for a change to show."""
    found = stamp_of(path)
    return None if is_settling(found.changed) else found.text or "absent"


def _is_unchanged(scan: _Scan) -> bool:
    return all(seen and seen == stamp(path) for path, seen in scan.folders.items())


def _scan(directory: Path, prefixes: tuple[str, ...]) -> _Scan:
    found: list[tuple[int, str]] = []
    folders: dict[str, str | None] = {}
    unreadable = []
    for visit in (visit for prefix in prefixes for visit in walk(directory, prefix)):
        path = f"{directory}/{visit.prefix}"
        folders[path] = stamp(path)
        if visit.problem:
            unreadable.append((visit.prefix, visit.problem))
        for entry in visit.files:
            name = visit.prefix + entry.name
            if name.endswith(".md") and entry.name[0] != "." and is_note(name):
                found.append((-_modified(entry), name))
    names = tuple(name for _, name in heapq.nsmallest(MAX_NEWEST, found))
    return _Scan(Newest(names, len(found), tuple(unreadable)), folders, time.monotonic())


def _modified(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat().st_mtime_ns
    except OSError:
        return 0
