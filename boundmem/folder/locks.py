"""The locks that a write holds: the home's, then one for each real folder that the stores lie in.

The second kind makes two homes on one machine exclude each other, by whatever links they reach the
files. Its file names the last home that wrote, so that the next writer can finish that home's
revision if it was killed halfway.
"""

import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from boundmem import places
from boundmem.disk.lock import locked
from boundmem.errors import BoundmemError, StorageError
from boundmem.folder.files import Files
from boundmem.folder.journal import Journal
from boundmem.folder.ledger import Ledger
from boundmem.places import Home
from boundmem.store.entry import STORE_OF_FILE


@contextmanager
def exclusive(files: Files, timeout: float | None = None) -> Iterator[Journal]:
    with ExitStack() as held:
        held.enter_context(locked(files.home.lock(places.HISTORY), timeout))
        for path in _machine_locks(files):
            _recover_last_writer(held.enter_context(locked(path, timeout)), files)
        yield Journal(files)


def _machine_locks(files: Files) -> list[Path]:
    links = [path for name in STORE_OF_FILE if os.path.islink(path := files.path(name))]
    folders = {
        os.path.realpath(files.directory),
        *(os.path.dirname(os.path.realpath(link)) for link in links),
    }
    return _lock_files(_lock_folder(), *folders)


@lru_cache(maxsize=8)
def _lock_files(root: str, *folders: str) -> list[Path]:
    # Folded, because most desktops ignore letter case in paths. Sorted, so that no two writers deadlock.
    keys = sorted({hashlib.sha256(os.fsencode(folder.lower())).hexdigest()[:24] for folder in folders})
    return [Path(root, f"{key}.lock") for key in keys]


def _lock_folder() -> str:
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~"), "boundmem", "locks")
    # Not $TMPDIR or $HOME: hosts start their children with different ones, and all must meet here.
    base = "/tmp" if os.path.isdir("/tmp") else os.environ.get("TMPDIR", "/tmp")
    folder = f"{base}/boundmem-{os.getuid()}"
    with suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    facts = os.lstat(folder)
    if not stat.S_ISDIR(facts.st_mode) or facts.st_uid != os.getuid() or facts.st_mode & 0o022:
        raise StorageError(
            f"{folder} is for your locks, but is not yours alone. Nothing was changed. Remove it."
        )
    return folder


def _recover_last_writer(lock: BinaryIO, files: Files) -> None:
    """Finish the revision of another home that was killed holding this lock, then sign the lock."""
    ours = os.fsencode(f"{files.home.root}\0{files.directory}")
    theirs = lock.read()
    if theirs == ours:
        return
    root, _, directory = os.fsdecode(theirs).partition("\0")
    if directory and root != str(files.home.root):
        other = Home(Path(root))
        # An error in the other home must not block this write. That home reports it on its own next write.
        with suppress(BoundmemError, OSError):
            mark = Ledger(other).mark()
            if mark and mark.writing and mark.directory == directory:
                Journal(Files(other, Path(directory)))
    lock.seek(0)
    lock.write(ours)
    lock.truncate()
