"""A draft: the files as one change sees them. They are read under the lock, and written at the commit.

`check` applies the screen and the caps to the final state, whoever made the change.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from boundmem.errors import StorageError
from boundmem.folder.device import device_name
from boundmem.folder.files import Files, Found, checked_name
from boundmem.store.admission import admit, refuse_overflow, refuse_screened
from boundmem.store.conflict import conflict_problem
from boundmem.store.encoding import Content
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE, Entry, Store, distinct, without
from boundmem.store.format import parse, render, unix_lines
from boundmem.store.splices import splices


def readable_entries(content: Content | None) -> tuple[Entry, ...]:
    return () if content is None or not content.is_text else parse(content.text).entries


class Draft:
    def __init__(self, files: Files, cap: Callable[[Store], int]) -> None:
        self.cap = cap
        self.found: dict[str, Found] = {}
        self.files = files
        self._contents: dict[str, Content | None] = {}
        self._verbatim: dict[str, Content | None] = {}

    @cached_property
    def device(self) -> str:
        return device_name(self.files.home)

    def content(self, name: str | Path) -> Content | None:
        """Return the file with this draft's changes, even if it is not text."""
        key = checked_name(name)
        if key not in self.found:
            self.found[key] = self.files.read(key)
        return self._contents.get(key, self.found[key].content)

    def text(self, name: str | Path) -> str | None:
        """Return the file's text with its own line ends, or None if there is no file."""
        return Found(content=self.content(name)).text(str(name))

    def put(self, name: str | Path, text: str | None) -> None:
        """Set a file's text, in the encoding that it has. None deletes it."""
        self.text(name)
        self._contents[checked_name(name)] = None if text is None else self._encoded(name, text)

    def put_verbatim(self, name: str | Path, content: Content | None) -> None:
        """Set content that was on disk before, for an undo, a move or a conversion.

        The screen and the cap are skipped, since a refusal would lose it. The snapshot still applies both.
        """
        self.content(name)
        self._contents[checked_name(name)] = self._verbatim[checked_name(name)] = content

    def put_text_verbatim(self, name: str | Path, text: str) -> None:
        """Like `put_verbatim`, in the encoding that the file has."""
        self.put_verbatim(name, self._encoded(name, text))

    def entries(self, store: Store) -> tuple[Entry, ...]:
        document = parse(self.text(STORE_FILES[store]) or "")
        if document.conflicted:
            raise StorageError(conflict_problem(STORE_FILES[store]))
        return document.entries

    def set_entries(self, store: Store, entries: Sequence[Entry]) -> None:
        """An unchanged store is not rewritten, and none is created before its first entry."""
        if distinct(entries) != self.entries(store):
            name = STORE_FILES[store]
            self.put(name, render(self.text(name) or "", entries))

    def archive(self, entries: Sequence[Entry]) -> str:
        """Add entries to this device's archive for the year, and return its name."""
        name = f"archive/{time.localtime().tm_year}-{self.device}.md"
        previous = self.text(name) or ""
        if new := without(entries, parse(previous).entries):
            self.put_text_verbatim(name, render(previous, [*parse(previous).entries, *new]))
        return name

    def changed(self) -> dict[str, Content | None]:
        return {name: new for name, new in self._contents.items() if new != self.found[name].content}

    def changed_stores(self) -> dict[Store, tuple[tuple[Entry, ...], tuple[Entry, ...]]]:
        """Return the entries before and after, for each store whose file changes."""
        return {
            STORE_OF_FILE[name]: (
                readable_entries(self.found[name].content),
                readable_entries(new),
            )
            for name, new in self.changed().items()
            if name in STORE_OF_FILE
        }

    def check(self) -> None:
        for name, old, new in self._changes_to_check():
            if name in STORE_OF_FILE:
                for entry in without(parse(new.text).entries, readable_entries(old)):
                    admit(entry.text)
            else:
                for _, gone, came in splices(unix_lines(old.text if old else ""), unix_lines(new.text)):
                    had = set(gone.split("\n"))
                    refuse_screened("\n".join(line for line in came.split("\n") if line not in had))
        self.check_caps()

    def check_caps(self) -> None:
        for name, old, new in self._changes_to_check():
            if store := STORE_OF_FILE.get(name):
                refuse_overflow(store, readable_entries(old), parse(new.text).entries, self.cap(store))

    def _encoded(self, name: str | Path, text: str) -> Content:
        return Content(text, (self.content(name) or Content("")).encoding)

    def _changes_to_check(self) -> Iterator[tuple[str, Content | None, Content]]:
        for name, new in self.changed().items():
            old = self._verbatim.get(name, self.found[name].content)
            if new is not None and new != old:
                yield name, old, new
