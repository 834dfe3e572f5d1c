"""Turning new content into a revision, whole or not at all. The caller holds the locks.

1. The mark names the files, and each file's new content is staged beside it.
2. The revision is appended to the history. From here on it has happened.
3. If no file changed under us meanwhile, the staged files are renamed into place.
4. The known copies and the mark catch up.

After a crash, recovery sweeps the staged files and finishes the last revision, but only where a file
still has its old content: the file on disk wins.

Everything is flushed to the drive, except a revision that only adds entries to one store. The store holds
their text, so a power cut can at worst make them look like an outside edit.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from boundmem.disk.atomic import Staged, Work, delete, sweep_temps, sync, sync_directory
from boundmem.errors import StorageError
from boundmem.folder.files import Files, Found
from boundmem.folder.history import JOIN, OUTSIDE, SWITCHED, Change, History, Revision, describe
from boundmem.folder.ledger import Ledger, Mark
from boundmem.folder.seal.signs import SealError
from boundmem.store.encoding import Content, digest
from boundmem.store.entry import STORE_OF_FILE

# The default directory, as the mark names it. With a path, moving the home would look like a switch.
_DEFAULT_DIRECTORY = "."


class OutsideSave(Exception):
    """Someone saved a file between our read and our rename. Nothing was written."""


@dataclass(frozen=True)
class Heading:
    author: str
    summary: str
    undoes: int | None = None
    session: str | None = None


class Journal:
    def __init__(self, files: Files) -> None:
        """Recovers from a crash, if there was one."""
        self._files = files
        self._ledger = Ledger(files.home)
        self._history = History(files.home)
        self._here = str(files.directory) if files.configured else _DEFAULT_DIRECTORY
        self._mark = self._ledger.settled_mark() or self._recover()

    def record_outside(self, found: Mapping[str, Found]) -> None:
        """Make a revision of whatever differs from what the history last saw."""
        contents = {name: seen.content for name, seen in found.items()}
        if changes := self._differences(contents):
            summary = ", ".join(f"{_verb(change)} {os.path.basename(change.file)}" for change in changes)
            has_switched = self._is_elsewhere(self._mark.directory)
            self._record(Heading(OUTSIDE, SWITCHED if has_switched else summary), changes, contents)

    def left_behind(self) -> Path | None:
        """Return the directory that config.json was pointed away from, if its files were not brought."""
        return self._path_of(left) if (left := self._left()) else None

    def join(
        self, author: str | None, found: Mapping[str, Found], written: Mapping[str, Content | None]
    ) -> None:
        """Write files into a directory that this home moves to, and carry the history over to it.

        The files are written first, with no journal: the old directory still has all of their text.
        Then the move is recorded in the name of `author`, if there is one, and the entries that were
        already there as an outside revision.
        """
        for name, content in written.items():
            file = self._stage(name, content, found[name])
            try:
                if self._files.read_bytes(name) != found[name].data:
                    raise StorageError(f"Another program is saving {name}. Try again in a moment.")
                self._publish(name, file)
            finally:
                if file:
                    file.discard()
            sync_directory(self._files.path(name).parent)
        self._mark = self._mark._replace(directory=self._here, left="")
        self._ledger.set_mark(self._mark)
        contents = {name: seen.content for name, seen in found.items() if name in STORE_OF_FILE}
        contents.update(written)
        if author:
            own = [change for change in self._differences(contents) if not (change.added or change.removed)]
            self._record(Heading(author, JOIN), own, contents)
        self.record_outside({name: Found(content=content) for name, content in contents.items()})

    def write(
        self, heading: Heading, found: Mapping[str, Found], contents: Mapping[str, Content | None]
    ) -> Revision:
        @cache
        def record() -> tuple[Revision, int]:
            """Append the revision, once: while the last file is flushed, or else after it."""
            changes = [describe(name, found[name].content, content) for name, content in contents.items()]
            made = self._next_revision(heading, changes)
            only_adds = len(changes) == 1 and changes[0].added and not changes[0].removed
            return made, self._history.log.append([made], durable=not (only_adds and self._mark.size))

        self._ledger.set_mark(
            self._mark._replace(directory=str(self._files.directory), writing=tuple(contents))
        )
        staged: dict[str, Staged | None] = {}
        published = 0
        try:
            for name, content in contents.items():
                is_last = len(staged) == len(contents) - 1
                staged[name] = self._stage(name, content, found[name], record if is_last else None)
            revision, size = record()
            if any(self._files.read_bytes(name) != found[name].data for name in contents):
                raise OutsideSave
            for name, file in staged.items():
                self._publish(name, file)
                published += 1
        except BaseException as error:
            for file in filter(None, staged.values()):
                file.discard()
            # An interrupt can fall between a rename and its count, so that case is left to recovery.
            if not published and isinstance(error, Exception):
                self._retract()
            elif isinstance(error, OSError):
                raise StorageError(
                    f"Could not finish a change to {', '.join(contents)}: {error.strerror}. It is in the "
                    "history, and is finished when the files can be written again."
                ) from error
            raise
        targets = (file.target if file else self._files.path(name) for name, file in staged.items())
        for parent in set(map(os.path.dirname, targets)):
            sync_directory(parent)
        # The write has happened. If the caches cannot follow, recovery rebuilds them.
        with suppress(OSError):
            self._settle(revision, size, contents)
        return revision

    def _differences(self, contents: Mapping[str, Content | None]) -> list[Change]:
        changes = []
        for name, content in contents.items():
            cached = self._ledger.known(name)
            if cached != content:
                known = self._history.latest_content(name, cached, content)
                if known != cached:
                    self._ledger.set_known(name, known)
                if known != content:
                    changes.append(describe(name, known, content))
        return changes

    def _record(
        self, heading: Heading, changes: list[Change], contents: Mapping[str, Content | None]
    ) -> None:
        """Append a revision of changes that are on disk already."""
        revision = self._next_revision(heading, changes)
        changed = {change.file: contents[change.file] for change in changes}
        self._settle(revision, self._history.log.append([revision]), changed)

    def _path_of(self, directory: str) -> Path:
        return self._files.home.default_directory if directory == _DEFAULT_DIRECTORY else Path(directory)

    def _is_elsewhere(self, directory: str) -> bool:
        return directory not in ("", self._here) and self._path_of(directory) != self._files.directory

    def _left(self) -> str:
        """Return the earlier directory whose files have not been brought along, or ""."""
        return next(filter(self._is_elsewhere, (self._mark.left, self._mark.directory)), "")

    def _next_revision(self, heading: Heading, changes: list[Change]) -> Revision:
        now = datetime.now(UTC)
        number = self._mark.number + 1
        return Revision(
            1, number, now, heading.author, heading.summary, tuple(changes), heading.undoes, heading.session
        )

    def _stage(
        self, name: str, content: Content | None, found: Found, meanwhile: Work = None
    ) -> Staged | None:
        if content:
            return self._files.stage(name, content, found, meanwhile)
        self._files.prepare_deletion(name, found)
        return None

    def _publish(self, name: str, file: Staged | None) -> None:
        if file:
            file.publish()
        else:
            # Delete a link's target and keep the link, so that the next write goes through it.
            delete(Path(os.path.realpath(self._files.path(name))))

    def _settle(self, revision: Revision, size: int, contents: Mapping[str, Content | None]) -> None:
        """Bring the known copies and the mark up to this revision."""
        for name, content in contents.items():
            self._ledger.set_known(name, content, back_up=True)
        self._mark = Mark(size, revision.number, self._here, left=self._left())
        self._ledger.set_mark(self._mark)

    def _retract(self) -> None:
        """Take the unfinished revision off the history again."""
        if self._history.log.size() > self._mark.size:
            with self._history.log.path.open("r+b") as file:
                file.truncate(self._mark.size)
                sync(file.fileno())
        self._ledger.set_mark(self._mark)

    def _recover(self) -> Mark:
        mark, size = self._ledger.mark(), self._history.log.size()
        last = next(self._history.newest_first(), None)
        names = {*(mark.writing if mark else ()), *(change.file for change in (last.changes if last else ()))}
        for name in names:
            sweep_temps(self._files.path(name))
        if last and last.author != OUTSIDE and (mark is None or last.number > mark.number):
            self._finish(last)
        if mark is None or size < mark.size or (last and last.number > mark.number + 1):
            self._ledger.drop_known()
            names |= set(STORE_OF_FILE)
        for name in names:
            self._refresh_known(name)
        # A number is never given twice, even if its revision was torn.
        number = max(last.number if last else 0, mark.number if mark and size else 0)
        settled = (mark or Mark())._replace(size=size, number=number, writing=())
        self._ledger.set_mark(settled)
        return settled

    def _finish(self, revision: Revision) -> None:
        for change in revision.changes:
            # Repairing the seal needs this lock, so its errors must not stop recovery.
            with suppress(SealError):
                found = self._files.read(change.file)
                if digest(found.content) == change.before:
                    content = change.forward(found.content)
                    self._publish(change.file, self._stage(change.file, content, found))
                    sync_directory(self._files.path(change.file).parent)

    def _refresh_known(self, name: str) -> None:
        cached, on_disk = self._ledger.known(name), None
        with suppress(StorageError):
            on_disk = self._files.read(name).content
        known = self._history.latest_content(name, cached, on_disk)
        if known != cached:
            last = next(self._history.newest_first(name), None)
            change = last and last.change_to(name)
            self._ledger.set_known(name, known, back_up=bool(change and change.before == digest(cached)))


def _verb(change: Change) -> str:
    return "found" if change.before is None else "deleted" if change.after is None else "edited"
