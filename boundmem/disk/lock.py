"""An exclusive lock between processes and threads. The system frees it when its holder dies.

A waiter polls, and touches the lock file each time. A holder that finds it touched pauses after letting go.
Otherwise a writer in a loop would take the lock again before any waiter looked, and starve them all.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from boundmem.disk.atomic import open_private
from boundmem.errors import StorageError

TIMEOUT_SECONDS = 10.0
_POLL_SECONDS = 0.002


class LockedError(StorageError):
    """A lock was not free in time."""


@contextmanager
def locked(path: Path, timeout: float | None = None) -> Iterator[BinaryIO]:
    """Hold the lock on `path`, and yield the open lock file. It is not re-entrant."""
    with open(open_private(path, os.O_RDWR), "r+b", buffering=0) as file:
        _wait_for(file, path, TIMEOUT_SECONDS if timeout is None else timeout)
        touched = os.fstat(file.fileno()).st_mtime_ns
        try:
            yield file
        finally:
            _release(file)
        if os.fstat(file.fileno()).st_mtime_ns != touched:
            time.sleep(2 * _POLL_SECONDS)


def is_held(path: Path) -> bool:
    try:
        with locked(path, 0):
            return False
    except LockedError:
        return True


def _wait_for(file: BinaryIO, path: Path, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while not _take_if_free(file, path):
        if time.monotonic() >= deadline:
            raise LockedError(
                f"Another boundmem process has held the lock {path} for over {timeout:g} seconds. "
                "This step changed nothing. Try again, or end that process; the lock goes with it."
            )
        with suppress(OSError):
            os.utime(path)
        time.sleep(_POLL_SECONDS)


def _cannot_lock(path: Path, error: Exception) -> StorageError:
    return StorageError(
        f"Could not lock {path}: {error}. This step changed nothing. "
        "Set BOUNDMEM_HOME to a folder on a local disk."
    )


if sys.platform == "win32":

    def _take_if_free(file: BinaryIO, path: Path) -> bool:
        import portalocker

        try:
            portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked:
            return False
        except portalocker.LockException as error:
            raise _cannot_lock(path, error) from error
        return True

    def _release(file: BinaryIO) -> None:
        import portalocker

        portalocker.unlock(file)

else:
    import fcntl

    def _take_if_free(file: BinaryIO, path: Path) -> bool:
        # portalocker makes the same call, but importing it would take most of a hook's time.
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        except OSError as error:
            raise _cannot_lock(path, error) from error
        return True

    def _release(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_UN)
