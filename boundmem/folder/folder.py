"""A home and its memory directory: what every layer above reads from and commits to.

Reading takes no lock and imports little, unless there is something to catch up with: a write that is
under way or was cut short, or an outside edit, which then becomes a revision.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from boundmem.config import Config, load_config
from boundmem.errors import StorageError, storage_errors
from boundmem.folder.files import Files, Found, checked_name
from boundmem.places import Home
from boundmem.store.entry import STORE_FILES, Store

if TYPE_CHECKING:
    from boundmem.folder.commit import Committed
    from boundmem.folder.draft import Draft
    from boundmem.store.snapshot import StoreState

Value = TypeVar("Value")
RULES_CAP = 4000
_READER_PATIENCE_SECONDS = 2.0


class Folder:
    def __init__(self, home: Home, config: Config) -> None:
        self.home = home
        self.config = config
        self.directory = Path(config.directory) if config.directory else home.default_directory
        self.files = Files(home, self.directory)

    @classmethod
    def open(cls, home: str | os.PathLike[str] | None = None) -> Folder:
        located = Home.locate(home)
        return cls(located, load_config(located.config_file))

    def cap(self, store: Store) -> int:
        caps = {
            "memory": self.config.memory_char_limit,
            "user": self.config.user_char_limit,
            "rules": RULES_CAP,
        }
        return caps[store]

    def read_stores(self) -> dict[Store, StoreState]:
        """All stores at one moment. It never raises: a store that cannot be read has a `problem`."""
        from boundmem.folder.states import store_state

        seen = self._read_if_current() or self._catch_up()
        return {
            store: store_state(self.files, store, self.cap(store), seen[name])
            for store, name in STORE_FILES.items()
        }

    def read_text(self, name: str | Path) -> str | None:
        """A file's text with its own line ends, or None if there is no such file."""
        return self.files.read(checked_name(name)).text(str(name))

    def names(self, prefix: str = "") -> list[str]:
        return self.files.names(prefix)

    def commit(
        self, author: str, summary: str, change: Callable[[Draft], Value], *, undoes: int | None = None
    ) -> Committed[Value]:
        """Make one revision of all that `change` does to the draft, or raise and make none.

        `change` may run again, if someone saves a file meanwhile. The summary holds no users' text.
        """
        from boundmem.folder.commit import commit
        from boundmem.folder.journal import Heading

        return commit(self.files, self.cap, Heading(author, summary, undoes), change)

    @contextmanager
    def locked(self, doing: str) -> Iterator[None]:
        """Keep all writers out, for work on the home's own files. No commit can be made inside."""
        from boundmem.folder.locks import exclusive

        with storage_errors(doing), exclusive(self.files):
            yield

    def _read(self) -> dict[str, Found | StorageError]:
        seen: dict[str, Found | StorageError] = {}
        for name in STORE_FILES.values():
            try:
                seen[name] = self.files.read(name)
            except StorageError as error:
                seen[name] = error
        return seen

    def _read_if_current(self) -> dict[str, Found | StorageError] | None:
        from boundmem.folder.ledger import Ledger

        ledger = Ledger(self.home)
        with suppress(OSError):
            mark, seen = ledger.settled_mark(), self._read()
            known = all(
                ledger.known(name) == found.content
                for name, found in seen.items()
                if isinstance(found, Found)
            )
            if mark and known and mark == ledger.settled_mark():
                return seen
        return None

    def _catch_up(self) -> dict[str, Found | StorageError]:
        from boundmem.folder.locks import exclusive

        # A read-only home or a stuck writer is no reason to withhold what is on disk.
        with suppress(OSError, StorageError), exclusive(self.files, _READER_PATIENCE_SECONDS) as journal:
            seen = self._read()
            journal.record_outside({name: found for name, found in seen.items() if isinstance(found, Found)})
            return seen
        return self._read()
