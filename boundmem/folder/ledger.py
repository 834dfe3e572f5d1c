"""Caches that spare a write from reading the history, so that costs stay flat as it grows.

- The mark says how long the history was when the last write finished, and which files a write in
  progress is touching. A mark that disagrees with the history calls for recovery.
- The known copy of a file is the content that its last revision left. Comparing with it shows an
  outside edit. When a store changes, its known copy becomes its `.bak`.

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

    def mark(self) -> Mark | None:
        """Return the mark, or None if its file is torn."""
        if (data := read_if_present(self._mark_file)) is None:
            return Mark()
        with suppress(ValueError, KeyError, TypeError):
            saved = json.loads(data)
            writing = tuple(saved["writing"])
            return Mark(saved["size"], saved["number"], saved["directory"], writing, saved.get("left", ""))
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
        # Padded, so that it is nearly always one write over the same bytes.
        overwrite(self._mark_file, json.dumps({"v": 1, **mark._asdict()}).ljust(1024).encode())

    def known(self, name: str) -> Content | None:
        data = read_if_present(self._known_file(name))
        return None if data is None else decode(data)

    def set_known(self, name: str, content: Content | None, *, back_up: bool = False) -> None:
        path = self._known_file(name)
        if back_up and name in STORE_OF_FILE and os.path.exists(path):
            # The two files swap names. Making and deleting one would take a tenth of a write's time.
            backup, spare = self.backup_file(name), self._home.path(places.KNOWN_VERSIONS, "spare")
            with suppress(FileNotFoundError):
                rename(backup, spare)
            rename(path, backup)
            with suppress(FileNotFoundError):
                rename(spare, path)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            overwrite(path, content.encode())

    def drop_known(self) -> None:
        for path in self._home.files(places.KNOWN_VERSIONS):
            path.unlink(missing_ok=True)

    def backup_file(self, name: str) -> Path:
        return self._home.path(places.STORE_BACKUPS, name)

    def _known_file(self, name: str) -> Path:
        file = name if name in STORE_OF_FILE else hashlib.sha256(os.fsencode(name)).hexdigest()[:24]
        return self._home.path(places.KNOWN_VERSIONS, file)
