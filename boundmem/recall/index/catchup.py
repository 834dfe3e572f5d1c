"""Bringing the index up to date, in short transactions, for as long as the caller can wait.

What a turn cannot wait for is left to a background process, which ends when it is done. A mark beside
the index says that one is at work; it stops when the mark goes, so removing the index also stops it.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path

from boundmem import places
from boundmem.disk.atomic import overwrite
from boundmem.disk.clock import Stamp
from boundmem.disk.sqlite import BusyError, StalledError, index_folder
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.places import Home
from boundmem.recall.index.file_feed import feed_files, looks_current, survey
from boundmem.recall.index.tables import Index, with_index
from boundmem.recall.index.turn_feed import drop_erased, feed_turns, page_follower, turn_backlog, turn_cursor

# Told what is being done, and how much of how much is done.
Progress = Callable[[str, int, int], None]

_BYTES_PER_SECOND = 2_000_000
_BYTES_PER_FILE = 1_000
_STEP_SECONDS = 0.25
_BRIEF_SECONDS = 0.1
_MARK_SECONDS = 60


def no_progress(task: str, done: int, total: int) -> None:
    """For callers that show none."""


def catch_up(
    index: Index,
    folder: Folder,
    *,
    patience: float = inf,
    glance: bool = False,
    progress: Progress = no_progress,
) -> bool:
    """Index what is new, for about `patience` seconds at most, and say whether that was all of it."""
    deadline = time.monotonic() + patience
    step = int(min(patience, _STEP_SECONDS) * _BYTES_PER_SECOND)
    while True:
        try:
            # Turns first: a rewritten log empties the index, files and all.
            if not _catch_up_turns(index, folder, deadline, step, progress):
                return False
            is_current = glance and looks_current(index, folder)
            if not (is_current or _catch_up_files(index, folder, deadline, step, progress)):
                return False
            pages = page_follower(index, folder)
            return not pages or pages.catch_up(deadline, thorough=not glance, progress=progress)
        except BusyError as error:
            if isinstance(error, StalledError) or time.monotonic() > deadline:
                # An index that lacks some turns may be searched, but not one that holds erased turns.
                if turn_backlog(index, folder, thorough=True) == "removals":
                    raise
                return False


def _catch_up_turns(index: Index, folder: Folder, deadline: float, step: int, progress: Progress) -> bool:
    overdue = False
    while turn_backlog(index, folder):
        if overdue:
            drop_erased(index, folder)
            return False
        feed_turns(index, folder, step)
        with suppress(OSError):
            progress(
                "Indexing turns", turn_cursor(index).end, os.stat(folder.home.path(places.TURNS)).st_size
            )
        overdue = time.monotonic() > deadline
    return True


def _catch_up_files(index: Index, folder: Folder, deadline: float, step: int, progress: Progress) -> bool:
    changes = survey(index, folder)
    batch: dict[str, Stamp | None] = {}
    cost = 0
    for done, (name, stamp) in enumerate(changes.items(), 1):
        batch[name] = stamp
        cost += _BYTES_PER_FILE + (stamp.size if stamp else 0)
        if cost >= step or done == len(changes):
            if cost > max(deadline - time.monotonic(), 0) * _BYTES_PER_SECOND + 2 * step:
                return False
            feed_files(index, folder, batch)
            progress("Indexing files", done, len(changes))
            batch, cost = {}, 0
            if done < len(changes) and time.monotonic() > deadline:
                return False
    return True


def worker_mark(home: Home) -> Path:
    return index_folder(home) / "working"


def worker_is_busy(home: Home) -> bool:
    try:
        return abs(time.time() - worker_mark(home).stat().st_mtime) < _MARK_SECONDS
    except OSError:
        return False


def catch_up_briefly(folder: Folder) -> None:
    """Index what is new, if that is quick. The next search does the rest, and reports any failure."""
    if not worker_is_busy(folder.home):
        with suppress(OSError, BoundmemError):
            work = partial(catch_up, folder=folder, patience=_BRIEF_SECONDS, glance=True)
            with_index(folder.home, work, wait=_BRIEF_SECONDS)


def catch_up_later(folder: Folder, mode: str | None = None) -> None:
    """Start the background process, unless one is at work. In a mode other than keyword it also embeds."""
    if worker_is_busy(folder.home):
        return

    import threading

    from boundmem.disk.background import start_in_background

    # Without it the next search still catches up.
    with suppress(OSError):
        overwrite(worker_mark(folder.home), b"working\n")
        mode = mode or folder.config.recall.mode
        process = start_in_background("boundmem.recall.worker", folder.home.root, mode)
        threading.Thread(target=process.wait, daemon=True).start()
