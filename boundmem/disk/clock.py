"""Noticing from a file's stat that it has changed."""

import os
import time
from typing import NamedTuple

_SECOND = 10**9


class Stamp(NamedTuple):
    # Changes whenever the file does. Empty for a missing file.
    text: str = ""
    changed: int = 0
    size: int = 0


def stamp_of(path: str | os.PathLike[str]) -> Stamp:
    try:
        facts = os.stat(path)
    except OSError:
        return Stamp()
    text = f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
    return Stamp(text, max(facts.st_mtime_ns, facts.st_ctime_ns), facts.st_size)


def is_settling(changed_ns: int) -> bool:
    """True if a file is so new that it could change again within one tick of the file system's clock."""
    tick = _SECOND // 50 if changed_ns % (_SECOND // 100) else 2 * _SECOND
    return abs(time.time_ns() - changed_ns) < tick
