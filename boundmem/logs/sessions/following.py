"""Keeping an SQLite index in step with the pages that other devices wrote. This is a hot path.

A quick check stats the folders and the newest pages. If a folder has changed, it is listed, and only pages
with a new name or inode are checked: a sync client replaces files. A thorough check stats every page, and so
also finds an old one that was edited in place.
"""

import os
import sqlite3
import time
from binascii import crc32
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from boundmem import places
from boundmem.disk.clock import Stamp, is_settling, stamp_of
from boundmem.disk.sqlite import writing
from boundmem.errors import BoundmemError
from boundmem.folder.files import usable_name
from boundmem.folder.folder import Folder
from boundmem.logs.turn import Turn

# `session` is NULL for a folder, for this device's own page and for any other file; "" if it is unreadable.
TABLES = (
    "TABLE pages (name TEXT PRIMARY KEY, mark INTEGER, stamp TEXT, changed INTEGER, session TEXT)",
    "INDEX pages_by_change ON pages (changed, mark)",
    "INDEX pages_by_session ON pages (session)",
)
# As store.copies.PAGES, which a hook does not load.
_TOP = "sessions/"
# The seal's key is watched like a folder: with it, what can be read changes.
_KEY = "/key/"
# A folder's row has this in `changed`.
_FOLDER = 2**63 - 1
_NEWEST_CHECKED = 50
_STEP_SECONDS = 0.2


class Follower(NamedTuple):
    database: sqlite3.Connection
    folder: Folder
    # Replaces what the index holds of one page.
    put: Callable[[str, list[Turn]], None]
    # The texts that the log has of a session. A page's turn that is among them does not come twice.
    logged: Callable[[str], Iterable[str]]

    def catch_up(
        self, deadline: float, *, thorough: bool, progress: Callable[[str, int, int], None] | None = None
    ) -> bool:
        """Read the pages that changed, the latest first, and return whether that was all of them."""
        stale, folders = self._survey(thorough)
        total = len(stale)
        while stale or folders:
            with writing(self.database):
                pause = min(deadline, time.monotonic() + _STEP_SECONDS)
                while stale:
                    self._index_page(stale.pop())
                    if time.monotonic() > pause:
                        break
                # Last, so that an interrupted run is noticed by the next check.
                while folders and not stale:
                    self._save_stamp(*folders.popitem())
            if progress:
                progress("Reading session pages", total - len(stale), total)
            if time.monotonic() > deadline:
                break
        return not stale

    def drop_changed(self) -> None:
        """Drop the pages that changed, and the others of their sessions. The next check reads them."""
        statement = """DELETE FROM pages WHERE name = ?1 OR changed = ?2
            OR session = (SELECT session FROM pages WHERE name = ?1) RETURNING name"""
        with writing(self.database):
            for stale in self._survey(thorough=True)[0]:
                for (name,) in self.database.execute(statement, (stale, _FOLDER)).fetchall():
                    self.put(name, [])

    def _survey(self, thorough: bool) -> tuple[list[str], dict[str, Stamp]]:
        """Return the pages to read, and the new stamps of the folders."""
        known = dict(self.database.execute("SELECT name, stamp FROM pages WHERE changed = ?", [_FOLDER]))
        folders = {name: _stamp(self.folder, name) for name in {_TOP, _KEY, *known}}
        moved = {name for name, stamp in folders.items() if stamp.text != known.get(name, "")}
        if thorough or _KEY in moved:
            statement = "SELECT name, iif(session = '' OR ?, '?', stamp) FROM pages WHERE changed < ?"
            rows = self.database.execute(statement, (_KEY in moved, _FOLDER))
        else:
            statement = "SELECT name, stamp FROM pages WHERE changed < ? ORDER BY changed DESC LIMIT ?"
            rows = self.database.execute(statement, (_FOLDER, _NEWEST_CHECKED))
        stale = {name for name, stamp in rows if stamp != _stamp(self.folder, name).text}
        if thorough or moved:
            statement = "SELECT json_group_array(mark) FROM pages WHERE changed < ?"
            held = set(msgspec.json.decode(self.database.execute(statement, [_FOLDER]).fetchone()[0]))
            stale.update(filter(self._differs, self._new_pages(_TOP, held, folders)))
            if held:
                statement = (
                    "SELECT name FROM pages WHERE changed < ? AND mark IN (SELECT value FROM json_each(?))"
                )
                gone = self.database.execute(statement, (_FOLDER, str(list(held))))
                stale.update(filter(self._differs, (name for (name,) in gone.fetchall())))
        changed = {name: stamp for name, stamp in folders.items() if stamp.text != known.get(name, "")}
        return sorted(stale), changed

    def _new_pages(self, prefix: str, held: set[int], folders: dict[str, Stamp]) -> list[str]:
        """Return the pages whose marks `held` lacks, and leave in `held` only the marks that are gone.

        It does as little as it can for each of thousands of files, so it does not use `disk.walk`.
        """
        folders.setdefault(prefix, _stamp(self.folder, prefix))
        listed, names, start = {}, [], os.fsencode(prefix)
        with suppress(OSError), os.scandir(os.fsencode(_path(self.folder, prefix))) as entries:
            listed = {_mark(start + one.name, one.inode()): one.name for one in entries}
        new = [os.fsdecode(listed[mark]) for mark in listed.keys() - held]
        held.difference_update(listed)
        for name in (prefix + each for each in new if each[0] != "." and usable_name(each) == each):
            if name.endswith(".md"):
                names.append(name)
            elif os.path.isdir(path := _path(self.folder, name)) and not os.path.islink(path):
                names += self._new_pages(f"{name}/", held, folders)
        return names

    def _differs(self, name: str) -> bool:
        """True if the page's stamp changed. A new inode is no proof: some file systems list another."""
        row = self.database.execute("SELECT stamp FROM pages WHERE name = ?", [name]).fetchone()
        return bool(row != (_stamp(self.folder, name).text,))

    def _index_page(self, name: str) -> None:
        from boundmem.logs.sessions.reading import foreign_page, turns_by_page

        before = self.database.execute("SELECT session FROM pages WHERE name = ?", [name]).fetchone()
        stamp, session, pages = _stamp(self.folder, name), None, {}
        try:
            if found := foreign_page(self.folder, name):
                session, pages = found.head.session, {name: found}
        except BoundmemError:
            session = ""
        self._save_stamp(name, stamp, session)
        if before and before[0] and before[0] != session:
            self.put(name, [])
        for each in filter(None, {session, before and before[0]}):
            names = pages_of(self.database, each)
            for one, turns in turns_by_page(self.folder, names, self.logged(each), pages).items():
                self.put(one, turns)

    def _save_stamp(self, name: str, stamp: Stamp, session: str | None = None) -> None:
        try:
            inode = os.lstat(_path(self.folder, name)).st_ino
        except OSError:
            self.database.execute("DELETE FROM pages WHERE name = ?", [name])
        else:
            # A file this new may change again and keep its stamp, so it is read once more.
            text = "?" if is_settling(stamp.changed) else stamp.text
            changed = _FOLDER if name[-1] == "/" else min(stamp.changed, _FOLDER - 1)
            row = (name, _mark(os.fsencode(name), inode), text, changed, session)
            self.database.execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", row)


def pages_of(database: sqlite3.Connection, session: str) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM pages WHERE session = ?", [session])]


def unreadable(database: sqlite3.Connection) -> str | None:
    """Name the pages that could not be read, if there are any."""
    count, name = database.execute("SELECT count(*), min(name) FROM pages WHERE session = ''").fetchone()
    more = f" and {count - 1:,} more" * (count > 1)
    return f"{name}{more} cannot be read. See why with: boundmem doctor" if count else None


def look_again(database: sqlite3.Connection, sessions: Iterable[str]) -> None:
    """Make the next check read these sessions' pages again, because the log has new turns of them."""
    statement = "UPDATE pages SET stamp = '?', changed = ? WHERE session = ?"
    database.executemany(statement, [(_FOLDER - 1, session) for session in sessions])


def is_unchanged(database: sqlite3.Connection, folder: Folder, name: str) -> bool:
    stamp = _stamp(folder, name)
    row = database.execute("SELECT stamp, changed FROM pages WHERE name = ?", [name]).fetchone()
    return bool(row) and (row[0] == stamp.text or row == ("?", stamp.changed))


def _mark(name: bytes, inode: int) -> int:
    """A checksum of a page's name and inode. Thousands of those compare faster than as many names."""
    return crc32(name) << 31 ^ inode % _FOLDER


def _stamp(folder: Folder, name: str) -> Stamp:
    return stamp_of(_path(folder, name))


def _path(folder: Folder, name: str) -> str:
    return str(folder.home.path(places.SEAL_KEY)) if name == _KEY else f"{folder.directory}/{name}"
