"""The index's SQLite file. All in it can be rebuilt, so a damaged one is deleted.

A connection lasts for one operation. No process keeps the file open between turns, so deleting it is
safe at any time. Any number of processes may read it while one writes.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from boundmem import places
from boundmem.disk.atomic import open_private, rename
from boundmem.errors import StorageError, storage_errors
from boundmem.places import Home

Value = TypeVar("Value")

_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_INACCESSIBLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
_ATTEMPTS = 4
_PURGE_WAIT_SECONDS = 2
_STALLED = (
    "Another process holds the search index and is not getting on; it may be stopped. "
    "Resume or end it, or run: boundmem index rebuild"
)


class BusyError(StorageError):
    """Another process is writing to the index."""


class StalledError(BusyError):
    """The writing process committed nothing during the whole wait, so it may be stopped. Do not retry."""


class Schema(msgspec.Struct, frozen=True):
    """A database in the index's folder. The name of its file ends in ".sqlite"."""

    file: str
    version: int
    # Makes the tables, and sets `user_version`.
    create: Callable[[sqlite3.Connection], None]

    @classmethod
    def of(cls, file: str, version: int, definitions: tuple[str, ...]) -> "Schema":
        """Each definition is a statement without its CREATE."""

        def create(database: sqlite3.Connection) -> None:
            for definition in definitions:
                database.execute(f"CREATE {definition}")
            database.execute(f"PRAGMA user_version = {version}")

        return cls(file, version, create)


def index_folder(home: Home) -> Path:
    return home.path(places.SEARCH_INDEX)


def with_database(
    home: Home,
    work: Callable[[sqlite3.Connection], Value],
    *,
    wait: float = 10.0,
    schema: Schema,
) -> Value:
    """Run `work` on the database. If that is damaged or deleted meanwhile, run it again on a new one."""
    path = index_folder(home) / schema.file
    deadline = time.monotonic() + max(wait, 1)
    for attempt in range(_ATTEMPTS):
        try:
            with storage_errors("open the search index"), closing(_connect(path, wait)) as database:
                _prepare(database, schema)
                return work(database)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            failure, code = error, _code(error)
        if code in _BUSY and time.monotonic() > deadline:
            break
        if code in _BUSY or code in _INACCESSIBLE:
            time.sleep(min(wait, 0.02) * attempt)
        else:
            remove_index(home)
    if code in _BUSY:
        raise StalledError(_STALLED)
    raise StorageError(
        f"Could not use the search index {path}: {failure}. It holds only copies. Check the free space and "
        "the permissions there, then try again, or run: boundmem index rebuild"
    )


@contextmanager
def writing(database: sqlite3.Connection) -> Iterator[None]:
    """One transaction, which no other writer can enter."""
    commits = database.execute("PRAGMA data_version").fetchone()
    try:
        database.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if _code(error) not in _BUSY:
            raise
        if database.execute("PRAGMA data_version").fetchone() == commits:
            raise StalledError(_STALLED) from error
        raise BusyError("Another process is writing to the search index. Try again.") from error
    with database:
        yield


def purge(home: Home, cleaners: Mapping[Schema, Callable[[sqlite3.Connection], None]]) -> None:
    """Let each cleaner delete rows of its database, empty all other databases, and leave no old byte.

    If that fails, or another process is in the way, the whole index is deleted.
    """
    known = {(schema.file, schema.version): clean for schema, clean in cleaners.items()}
    try:
        for path in (path for path in home.files(places.SEARCH_INDEX) if path.suffix == ".sqlite"):
            with closing(_connect(path, _PURGE_WAIT_SECONDS)) as database:
                known.get((path.name, _version(database)), _empty)(database)
                # Even with secure_delete, a page that was rearranged can keep old bytes in its unused part.
                database.execute("VACUUM")
                if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise BusyError("Another process is reading the search index.")
        _delete_removed(home)
    except (sqlite3.Error, ValueError, StorageError, OSError):
        remove_index(home)


def remove_index(home: Home) -> None:
    """Delete the index, with its write-ahead log and the vectors. The next search builds it again."""
    with storage_errors("remove the search index"):
        # Moved aside first, so that nobody opens the database of one index with the log of another.
        with suppress(FileNotFoundError):
            rename(index_folder(home), home.path(places.REMOVED_INDEXES, os.urandom(4).hex()))
        _delete_removed(home)


def _empty(database: sqlite3.Connection) -> None:
    # A virtual table comes before the tables that it owns, and takes them along.
    tables = (
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rootpage"
    )
    with writing(database):
        for (name,) in database.execute(tables).fetchall():
            database.execute(f'DROP TABLE IF EXISTS "{name}"')
        database.execute("PRAGMA user_version = 0")


def _delete_removed(home: Home) -> None:
    import shutil

    for removed in home.files(places.REMOVED_INDEXES):
        with suppress(FileNotFoundError):
            shutil.rmtree(removed) if removed.is_dir() else removed.unlink()


def _connect(path: Path, wait: float) -> sqlite3.Connection:
    # Only if missing: closing any descriptor of the file would drop the locks of this process's threads.
    if not path.exists():
        with suppress(FileExistsError):
            os.close(open_private(path, os.O_RDWR | os.O_EXCL))
    return sqlite3.connect(path, timeout=wait, isolation_level=None)


def _prepare(database: sqlite3.Connection, schema: Schema) -> None:
    database.execute("PRAGMA synchronous = OFF")
    database.execute("PRAGMA secure_delete = ON")
    if _version(database) == 0:
        database.execute("PRAGMA journal_mode = WAL")
        with writing(database):
            if _version(database) == 0:
                schema.create(database)
    if _version(database) != schema.version:
        raise sqlite3.DatabaseError("it was made by another release")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
