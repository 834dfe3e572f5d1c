"""The one write path: under the lock, read what is on disk now, apply a function, check, record, write."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from boundmem.errors import StorageError
from boundmem.folder.draft import Draft
from boundmem.folder.files import Files, Found
from boundmem.folder.history import Revision
from boundmem.folder.journal import Heading, Journal, OutsideSave
from boundmem.folder.pending import settle_pending
from boundmem.folder.removals import record_removals
from boundmem.store.entry import STORE_OF_FILE, Store, without

Value = TypeVar("Value")
_ATTEMPTS = 8


@dataclass(frozen=True)
class Committed(Generic[Value]):
    """What the change returned, and its revision: None if it changed no file."""

    value: Value
    revision: Revision | None
    # The stores, and any other file that the change read, as they were before it.
    found: Mapping[str, Found]


def commit(
    journal: Journal,
    files: Files,
    cap: Callable[[Store], int],
    heading: Heading,
    change: Callable[[Draft], Value],
) -> Committed[Value]:
    for _ in range(_ATTEMPTS):
        draft = Draft(files, cap)
        for name in STORE_OF_FILE:
            # A store that cannot be read blocks only a change that asks for it.
            with suppress(StorageError):
                draft.content(name)
        journal.record_outside(draft.found)
        value = change(draft)
        draft.check()
        record_removals(draft, heading)
        contents = draft.changed()
        if not contents:
            return Committed(value, None, draft.found)
        journal.record_outside({name: draft.found[name] for name in contents if name not in STORE_OF_FILE})
        try:
            revision = journal.write(heading, draft.found, contents)
        except OutsideSave:
            continue
        with suppress(OSError):
            for before, after in draft.changed_stores().values():
                settle_pending(files.home, without(after, before))
        return Committed(value, revision, draft.found)
    raise StorageError(
        f"Another program keeps saving {', '.join(contents)}. Nothing was changed. Try again in a moment."
    )
