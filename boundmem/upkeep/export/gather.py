"""What goes into an export: all of our files in plain text, and the home's logs.

A file that cannot be read stops the export, so that an incomplete one is never trusted as a backup.
The lock is held only for the files between which entries move; the rest is read as it is written out.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from boundmem import places
from boundmem.errors import StorageError, storage_errors
from boundmem.folder.files import Found, usable_name
from boundmem.folder.folder import Folder
from boundmem.folder.pending import pending_log
from boundmem.folder.removals import DEVICES
from boundmem.folder.seal.envelope import holds_entries, original_name
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.identity import Identity
from boundmem.logs.observations.store import Observations
from boundmem.logs.turns import TurnLog
from boundmem.store.copies import TOP_FILES, is_ours
from boundmem.store.snapshot import counted
from boundmem.upkeep.attachments import attachment_notices
from boundmem.upkeep.export.format import File, Record
from boundmem.upkeep.forgotten import Forgotten

_NOT_WHOLE = "Nothing was exported, because it would not be whole."
# For each exported log: its field in a record, and how it is read.
LOGS: dict[places.Place, tuple[str, Callable[[Folder], Iterable[Any]]]] = {
    places.PENDING: ("pending", lambda folder: pending_log(folder.home)),
    places.NAMES: ("name", lambda folder: Identity(folder.home)),
    places.OBSERVATIONS: ("observation", lambda folder: Observations(folder.home)),
    places.FORGOTTEN: ("forgotten", lambda folder: Forgotten(folder.home).fingerprints),
    places.TURNS: ("turn", lambda folder: TurnLog(folder.home, folder.config.capture)),
    places.CHECKPOINTS: ("checkpoint", lambda folder: Checkpoints(folder.home)),
}


def is_exported(name: str) -> bool:
    return is_ours(original_name(name)) and not name.startswith(DEVICES)


class Gathering:
    """The records of an export. The constructor raises if a file cannot be read, so nothing is written."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        # How many records of each kind were yielded.
        self.counts: Counter[str] = Counter()
        tree = folder.files.tree()
        if tree.unreadable:
            raise StorageError("\n".join([_NOT_WHOLE, *tree.unreadable.values()]))
        names = [*tree.names, *tree.placeholders, *tree.odd]
        self._names = list(filter(is_exported, dict.fromkeys([*TOP_FILES, *names])))
        with folder.locked("read the memory directory"):
            self._stores = {name: self._read(name) for name in self._names if holds_entries(name)}
        self.notices = [notice for _, found in self._files() for notice in found.notices]
        self.notices += [
            f"A file's name cannot be used everywhere, so it is exported as {usable_name(name)}."
            for name in filter(is_exported, tree.odd)
        ]
        if others := [name for name in names if not is_ours(original_name(name))]:
            self.notices.append(
                f"Left out, as not boundmem's: {counted(len(others), 'other file', 'other files')} in the "
                f"memory directory, such as {usable_name(others[0])}."
            )
        self.notices += attachment_notices(folder.files)

    def __iter__(self) -> Iterator[Record]:
        for name, found in self._files():
            if found.content:
                self.counts["file"] += 1
                yield Record(1, file=File(usable_name(name), found.content.text, found.content.encoding))
        for kind, read in LOGS.values():
            with storage_errors("read the logs for the export"):
                for record in read(self._folder):
                    self.counts[kind] += 1
                    yield Record(1, **{kind: record})

    def _files(self) -> Iterator[tuple[str, Found]]:
        return ((name, self._stores.get(name) or self._read(name)) for name in self._names)

    def _read(self, name: str) -> Found:
        try:
            return self._folder.files.read(name)
        except StorageError as error:
            raise StorageError(f"{_NOT_WHOLE} {error}") from error
