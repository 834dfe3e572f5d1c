"""Claims against the stores: an entry that corrects a claim, and was saved after it, retires that claim.

So does an entry that the person kept against the claim in a review.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property

from boundmem.claims.mentions import noted_at
from boundmem.errors import BoundmemError
from boundmem.folder.authorship import origins
from boundmem.folder.folder import Folder
from boundmem.folder.history import OUTSIDE
from boundmem.folder.settled import Settled
from boundmem.language.compare import compare, surely_corrects
from boundmem.notes.files import modified_at
from boundmem.notes.index import Summary
from boundmem.store.entry import Entry, Store
from boundmem.store.screen import objection


class Entries:
    """The entries of every store, read once."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def corrected_at(self, claim: str) -> datetime | None:
        """Return when the newest entry that corrects the claim was saved, or None."""
        correcting = (entry for entry in self._entries if surely_corrects(entry.text, claim))
        times = [self._saved_at(entry) for entry in correcting if not objection(entry.text)]
        times += [at for entry, at in self._kept if compare(claim, entry.text).sentence]
        return max(filter(None, times), default=None)

    def without_retired(self, topic: Summary) -> Summary:
        """Take the retired claims out of a topic's line in the overview."""
        if not topic.days:
            return topic
        kept = [
            (text, day)
            for text, day in zip(topic.gist, topic.days, strict=False)
            if not (day and self._retires(text, topic.name, date.fromisoformat(day)))
        ]
        return replace(topic, gist=tuple(text for text, _ in kept), days=tuple(day for _, day in kept))

    def _retires(self, claim: str, topic: str, day: date) -> bool:
        with suppress(OSError):
            if corrected := self.corrected_at(claim):
                return corrected >= noted_at(day, modified_at(self._folder, topic))
        return False

    @cached_property
    def _entries(self) -> dict[Entry, list[Store]]:
        """Each entry, with the stores that hold it."""
        held: dict[Entry, list[Store]] = {}
        for store, state in self._folder.read_stores().items():
            for entry in state.entries:
                held.setdefault(entry, []).append(store)
        return held

    @cached_property
    def _kept(self) -> list[tuple[Entry, datetime]]:
        settled = Settled(self._folder.files)
        return [(entry, at) for entry in self._entries if (at := settled.at("kept", entry))]

    def _saved_at(self, entry: Entry) -> datetime | None:
        """None for an edit by hand or by sync: the history knows only when that was noticed."""
        with suppress(OSError, BoundmemError):
            found = origins(self._folder.home, [(store, entry.id) for store in self._entries[entry]])
            if last := next(iter(found.values()), None):
                return None if last.author == OUTSIDE else last.at
        return None
