"""Whole-file writes that a crash cannot tear: temp file, fsync, rename.

A write goes through a symlink and keeps the file's mode. New files are 0600, new folders 0700.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from boundmem.errors import FileHeldError

TEMP_SUFFIX = ".boundmem-tmp"
BINARY = getattr(os, "O_BINARY", 0)
# On Windows a sync client or a virus scanner holds a file open for a moment, and the rename fails.
_RENAME_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5, 1.0) if sys.platform == "win32" else ()
# On macOS, fsync may leave the data in the drive's cache. This is fcntl.F_FULLFSYNC, which does not.
_FULL_SYNC = 51 if sys.platform == "darwin" else None

Work = Callable[[], object] | None


class Staged(NamedTuple):
    """New content that is safely on disk, beside the file that it will replace."""

    temp: Path
    target: Path

    def publish(self) -> None:
        rename(self.temp, self.target)

    def discard(self) -> None:
        with suppress(OSError):
            self.temp.unlink()


def rename(source: Path, target: Path) -> None:
    """Rename a file or folder over `target`."""
    _when_released(lambda: os.replace(source, target), target, source)


def delete(path: Path) -> None:
    """Delete a file that others may be reading. One that is not there is no error."""
    with suppress(FileNotFoundError):
        _when_released(lambda: os.unlink(path), path)


def _when_released(change: Callable[[], None], *paths: Path) -> None:
    """Make a change that Windows refuses while a file is open. There, try for about two seconds."""
    for pause in _RENAME_PAUSES:
        try:
            return change()
        except PermissionError:
            time.sleep(pause)
    try:
        return change()
    except PermissionError as error:
        held = next(filter(os.path.exists, paths), paths[-1])
        if not _RENAME_PAUSES or not os.access(held, os.W_OK):
            raise
        cause = "another program, such as an editor, a sync client or a virus scanner, holds the file open"
        raise FileHeldError(errno.EACCES, cause, os.fspath(held)) from error


def sync(descriptor: int) -> None:
    """Flush an open file to the drive."""
    if _FULL_SYNC is not None:
        import fcntl

        # Not every file system supports it.
        with suppress(OSError):
            fcntl.fcntl(descriptor, _FULL_SYNC)
            return
    os.fsync(descriptor)


def stage(
    path: Path, data: bytes | Iterable[bytes], *, durable: bool = True, meanwhile: Work = None
) -> Staged:
    """`meanwhile` runs while the drive takes the data."""
    target = _link_target(path)
    temp = target.with_name(f"{_temp_prefix(target)}{os.urandom(4).hex()}{TEMP_SUFFIX}")
    staged = Staged(temp, target)
    descriptor = open_private(temp, os.O_WRONLY | os.O_EXCL)
    try:
        try:
            with suppress(FileNotFoundError, PermissionError):
                os.chmod(temp, stat.S_IMODE(target.stat().st_mode))
            for part in [data] if isinstance(data, bytes) else data:
                write_all(descriptor, part)
            if meanwhile:
                _start_flush(descriptor)
                meanwhile()
            if durable:
                sync(descriptor)
        finally:
            os.close(descriptor)
    except BaseException:
        staged.discard()
        raise
    return staged


def write_atomic(path: Path, data: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    """Replace the file whole. Without `durable` it survives a kill, but perhaps not a power cut."""
    staged = stage(path, data, durable=durable)
    try:
        staged.publish()
    except BaseException:
        staged.discard()
        raise
    if durable:
        sync_directory(staged.target.parent)


def overwrite(path: Path, data: bytes) -> None:
    """Write in place. It is far cheaper than a rename, but a reader may see a torn file."""
    descriptor = open_private(path, os.O_WRONLY)
    try:
        write_all(descriptor, data)
        os.ftruncate(descriptor, len(data))
    finally:
        os.close(descriptor)


def read_if_present(path: Path) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except FileNotFoundError:
        return None


def sweep_temps(path: Path) -> None:
    """Delete the temp files that a killed writer of this file left. The caller holds the file's lock."""
    target = _link_target(path)
    with suppress(OSError):
        for name in os.listdir(target.parent):
            if name.startswith(_temp_prefix(target)) and name.endswith(TEMP_SUFFIX):
                os.unlink(target.parent / name)


def open_private(path: Path, flags: int) -> int:
    """Open a file, creating it and its folders for this user alone."""
    try:
        return os.open(path, flags | os.O_CREAT | BINARY, 0o600)
    except FileNotFoundError:
        make_private_directory(path.parent)
        return os.open(path, flags | os.O_CREAT | BINARY, 0o600)


def make_private_directory(path: Path) -> None:
    if not path.parent.exists():
        make_private_directory(path.parent)
    path.mkdir(mode=0o700, exist_ok=True)


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def sync_directory(path: str | Path) -> None:
    # Windows and some network file systems cannot sync a folder; the rename itself has happened.
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def _start_flush(descriptor: int) -> None:
    if sys.platform == "linux":
        # This advice makes Linux start to write the file out, without waiting for it.
        with suppress(OSError):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def _link_target(path: Path) -> Path:
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _temp_prefix(target: Path) -> str:
    return f".{target.name[:40]}."
