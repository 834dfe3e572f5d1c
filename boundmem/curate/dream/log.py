"""What earlier dreams leave for the next: how far their messages reached, and what the person skipped.

The log holds times, digests and positions, never text. An undo leaves it alone, so items stay skipped.
"""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal

import msgspec

from boundmem import places
from boundmem.curate.dream.plan import DreamChange
from boundmem.curate.dream.schedule import last_dream
from boundmem.disk.jsonl import JsonLines
from boundmem.errors import storage_errors
from boundmem.folder.folder import Folder
from boundmem.language.words import words

_Time = Annotated[datetime, msgspec.Meta(tz=True)]
# These only bring the block and RULES.md in line, and are offered for as long as the two differ.
BLOCK_KINDS = frozenset({"retire", "drop", "copy", "adopt"})


class _Record(msgspec.Struct, frozen=True, omit_defaults=True):
    v: Literal[1]
    # The dream's time as dream.json has it, and where the next one's messages start.
    dream: _Time | None
    read_until: _Time | None
    skipped: tuple[str, ...] = ()
    # The evidence of skipped lessons: a turn's id, and where the quotation starts and ends.
    spans: tuple[tuple[str, int, int], ...] = ()


class DreamLog:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._lines = JsonLines(folder.home.path(places.DREAMS), _Record, folder.home.lock(places.DREAMS))

    def record(
        self, read_until: datetime | None, applied: Sequence[DreamChange], skipped: Sequence[DreamChange]
    ) -> None:
        """Call it after the dream's commit."""
        skipped = [item for item in skipped if item.kind not in BLOCK_KINDS]
        spans = tuple(sorted(_spans(skipped) - _spans(applied)))
        record = _Record(1, last_dream(self._folder).at, read_until, tuple(map(digest_of, skipped)), spans)
        with storage_errors("record what was skipped", "The dream itself is applied."):
            self._lines.append([record])

    def since(self) -> datetime | None:
        """Return where the next dream's messages start: when the last plan was made, not applied."""
        last = last_dream(self._folder).at
        read_until = (record.read_until for record in self._records if last and record.dream == last)
        return next(read_until, None) or last

    def was_skipped(self, item: DreamChange) -> bool:
        """True if the person skipped this item, or a lesson with the same evidence."""
        if any(digest_of(item) in record.skipped for record in self._records if record.skipped):
            return True
        spans = [span for record in self._records for span in record.spans]
        return bool(item.evidence) and all(
            any(turn == old and start < old_end and old_start < end for old, old_start, old_end in spans)
            for turn, start, end in _spans([item])
        )

    @cached_property
    def _records(self) -> list[_Record]:
        with storage_errors("read the log of dreams"):
            return list(self._lines)


def digest_of(item: DreamChange) -> str:
    """Identify a lesson by its words, and any other item by the entries and text that it removes."""
    said = [*(operation.content for operation in item.operations), *(note.text for note in item.notes)]
    ids = sorted({operation.id for operation in item.operations})
    parts = words(" ".join(said).casefold()) if item.evidence else []
    return hashlib.sha256(repr(parts or [item.kind, *ids, *item.archived]).encode()).hexdigest()[:16]


def _spans(items: Sequence[DreamChange]) -> set[tuple[str, int, int]]:
    return {(each.turn, *each.span) for item in items for each in item.evidence}
