"""Text that was refused for space, kept in the home until it is saved or the person drops it.

The functions that write expect the home's lock to be held.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec

from boundmem import places
from boundmem.disk.jsonl import JsonLines
from boundmem.language.likeness import carries
from boundmem.places import Home
from boundmem.store.edits import Step
from boundmem.store.entry import Entry, Store


class Pending(msgspec.Struct, frozen=True, omit_defaults=True):
    v: int
    target: Store
    text: str
    at: datetime
    author: str
    # The id of the entry that it was meant to replace.
    replaces: str | None = None

    @property
    def id(self) -> str:
        return Entry(self.text).id


def pending_log(home: Home) -> JsonLines[Pending]:
    return JsonLines(home.pending_file, Pending)


def shortened_log(home: Home) -> JsonLines[Pending]:
    """Pending text that was then saved in other words. It is kept, since the match is only a guess."""
    return JsonLines(home.path(places.SHORTENED), Pending)


def settling_summary(target: Store, *, is_saved: bool) -> str:
    """The summary of a review's revision. `undo` knows it, and makes the text pending again."""
    return f"review: {'save' if is_saved else 'archive'} pending text for {target}"


def keep_pending(home: Home, steps: Iterable[Step], author: str) -> None:
    log, now = pending_log(home), datetime.now(UTC).replace(microsecond=0)
    kept = {item.text for item in log}
    fresh = {
        step.new.text: Pending(
            1, step.operation.target, step.new.text, now, author, step.old.id if step.old else None
        )
        for step in steps
        if step.new and step.new != step.old and step.new.text not in kept
    }
    if fresh:
        log.append(fresh.values())


def drop_pending(home: Home, items: Sequence[Pending]) -> None:
    log = pending_log(home)
    if items:
        log.rewrite([item for item in log if item not in items])


def settle_pending(home: Home, saved: Sequence[Entry]) -> None:
    """Drop what these new entries have saved, whole or in a shorter form."""
    log = pending_log(home)
    if saved and log.size():
        settled = [item for item in log if any(carries(entry.text, item.text) for entry in saved)]
        if reworded := [item for item in settled if Entry(item.text) not in saved]:
            shortened_log(home).append(reworded)
        drop_pending(home, settled)
