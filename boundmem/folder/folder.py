"""A home and its memory directory: every layer above reads and writes through this.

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
from boundmem.disk.clock import Stamp, stamp_of
from boundmem.errors import ConfigError, StorageError, storage_errors
from boundmem.folder.files import Files, Found, checked_name
from boundmem.places import Home, session_name
from boundmem.store.entry import STORE_FILES, Store

if TYPE_CHECKING:
    from boundmem.folder.commit import Committed
    from boundmem.folder.draft import Draft
    from boundmem.folder.journal import Journal
    from boundmem.store.snapshot import StoreState

Value = TypeVar("Value")
RULES_CAP = 4000
_READER_PATIENCE_SECONDS = 2.0


class Folder:
    def __init__(self, home: Home, config: Config) -> None:
        self.home = home
        self._use(config)
        # Set by `open`. With it, a running process follows `init` to another directory.
        self._config_stamp: Stamp | None = None
        self._session: str | None = None

    @classmethod
    def open(cls, home: str | os.PathLike[str] | None = None) -> Folder:
        located = Home.locate(home)
        stamp = stamp_of(located.config_file)
        folder = cls(located, load_config(located.config_file))
        folder._config_stamp = stamp
        return folder

    def in_session(self, session: str) -> Folder:
        """Return the same folder, whose revisions name the session."""
        folder = Folder(self.home, self.config)
        folder._config_stamp, folder._session = self._config_stamp, session_name(session)
        return folder

    def cap(self, store: Store) -> int:
        caps = {"memory": self.config.memory_char_limit, "user": self.config.user_char_limit}
        return caps.get(store, RULES_CAP)

    def read_stores(self) -> dict[Store, StoreState]:
        """Read all stores at one moment. It never raises: a store that cannot be read has a `problem`."""
        from boundmem.folder.states import store_state

        self._follow_config()
        seen = self._read_if_current() or self._catch_up()
        return {
            store: store_state(self.files, store, self.cap(store), seen[name])
            for store, name in STORE_FILES.items()
        }

    def read_text(self, name: str | Path) -> str | None:
        """Return a file's text with its own line ends, or None if there is no such file."""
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

        with storage_errors("save the change"), self._exclusive() as journal:
            heading = Heading(author, summary, undoes, self._session)
            return commit(journal, self.files, self.cap, heading, change)

    @contextmanager
    def locked(self, doing: str, timeout: float | None = None) -> Iterator[None]:
        """Keep all writers out, for work on the home's own files. No commit can be made inside."""
        with storage_errors(doing), self._exclusive(timeout):
            yield

    def _use(self, config: Config) -> None:
        self.config = config
        self.directory = Path(config.directory) if config.directory else self.home.default_directory
        self.files = Files(self.home, self.directory)

    def _follow_config(self) -> bool:
        """Take over a changed `directory` from config.json. Return True if there was one."""
        if self._config_stamp is None or self._config_stamp == (stamp := stamp_of(self.home.config_file)):
            return False
        self._config_stamp = stamp
        with suppress(ConfigError):
            if (directory := load_config(self.home.config_file).directory) != self.config.directory:
                self._use(self.config.changed(directory=directory))
                return True
        return False

    @contextmanager
    def _exclusive(self, timeout: float | None = None) -> Iterator[Journal]:
        from boundmem.folder.locks import exclusive

        self._follow_config()
        while True:
            with exclusive(self.files, timeout) as journal:
                # `init` may have moved the directory while this process waited for the lock.
                if not self._follow_config():
                    yield journal
                    return

    def _read(self) -> dict[str, Found | StorageError]:
        seen: dict[str, Found | StorageError] = {}
        for name in STORE_FILES.values():
            try:
                seen[name] = self.files.read(name)
            except StorageError as error:
                seen[name] = error
        return seen

    def _read_if_current(self) -> dict[str, Found | StorageError] | None:
        """Read the stores without a lock. Return None if the history has to catch up with them first."""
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
        # A read-only home or a stuck writer is no reason to withhold what is on disk.
        with suppress(OSError, StorageError), self._exclusive(_READER_PATIENCE_SECONDS) as journal:
            seen = self._read()
            journal.record_outside({name: found for name, found in seen.items() if isinstance(found, Found)})
            return seen
        return self._read()
