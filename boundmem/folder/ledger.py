"""Caches that spare a write from reading the history, so that costs stay flat as it grows.

- The mark says how long the history was when the last write finished, and which files a write in
  progress is touching. A mark that disagrees with the history calls for recovery.
- The known copy of a file is the content that its last revision left. It shows an outside edit at a
  glance. When a store changes, its known copy becomes its `.bak`.

Both are caches: lost or torn, they are rebuilt from the history.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from boundmem import places
from boundmem.disk.atomic import overwrite, read_if_present, rename
from boundmem.places import Home
from boundmem.store.encoding import Content, decode
from boundmem.store.entry import STORE_OF_FILE


class Mark(NamedTuple):
    size: int = 0
    number: int = 0
    # The memory directory of the last revision, or of the write in progress.
    directory: str = ""
    writing: tuple[str, ...] = ()
    # An earlier directory whose files `init` has yet to bring along.
    left: str = ""


class Ledger:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._mark_file = home.path(places.HISTORY_MARK)
        self._known = home.folder(places.KNOWN_VERSIONS)
        self._known_stores = {name: self._known / name for name in STORE_OF_FILE}

    def mark(self) -> Mark | None:
        """Return None if the file is torn."""
        data = read_if_present(self._mark_file)
        try:
            saved = json.loads(data) if data is not None else None
            return (
                Mark(
                    saved["size"],
                    saved["number"],
                    saved["directory"],
                    tuple(saved["writing"]),
                    saved.get("left", ""),
                )
                if saved
                else Mark()
            )
        except (ValueError, KeyError, TypeError):
            return None

    def settled_mark(self) -> Mark | None:
        """Return the mark if no write is in progress or was cut short."""
        mark = self.mark()
        try:
            size = os.stat(self._home.history_file).st_size
        except FileNotFoundError:
            size = 0
        return mark if mark and not mark.writing and mark.size == size else None

    def set_mark(self, mark: Mark) -> None:
        saved = {
            "v": 1,
            "size": mark.size,
            "number": mark.number,
            "directory": mark.directory,
            "writing": mark.writing,
            "left": mark.left,
        }
        # Padded, so that it is nearly always one write over the same bytes.
        overwrite(self._mark_file, json.dumps(saved).ljust(1024).encode())

    def known(self, name: str) -> Content | None:
        data = read_if_present(self._known_file(name))
        return None if data is None else decode(data)

    def set_known(self, name: str, content: Content | None, *, back_up: bool = False) -> None:
        path = self._known_file(name)
        with suppress(FileNotFoundError):
            if back_up and name in STORE_OF_FILE:
                rename(path, self.backup_file(name))
            elif content is None:
                path.unlink()
        if content is not None:
            overwrite(path, content.encode())

    def drop_known(self) -> None:
        with suppress(FileNotFoundError):
            for path in self._known.iterdir():
                path.unlink()

    def backup_file(self, name: str) -> Path:
        return self._home.path(places.STORE_BACKUPS, name)

    def _known_file(self, name: str) -> Path:
        return (
            self._known_stores.get(name) or self._known / hashlib.sha256(os.fsencode(name)).hexdigest()[:24]
        )
