"""What the person settled in a review without changing a text, so that no device asks again.

Each device writes its own `archive/settled/<device>.md`. A record is an entry, so undo, merge, sealing and
export treat it as they treat the archive. It holds entry ids and times, never text or a digest of what was
said. The records:

    both ID ID      the two entries both stay
    both ID TIME    the entry stays, and so does all that the person said until then
    kept ID TIME    the entry wins over all that the person said until then
    inbox KEY       an item of pi-memory's inbox is dealt with
"""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from boundmem.errors import BoundmemError
from boundmem.folder.files import Files
from boundmem.store.encoding import Content
from boundmem.store.entry import STORE_FILES, Entry
from boundmem.store.format import parse, render

if TYPE_CHECKING:
    from boundmem.folder.draft import Draft

SETTLED = "archive/settled/"
Verdict = Literal["both", "kept"]

_HEAD = "---\nv: 1\n---\n\n# What was settled in `boundmem review`\n\n"
_ID = re.compile(r"(?<= )[0-9a-f]{8}\b")
_DATED = re.compile(r"(both|kept) ([0-9a-f]{8}) (\d{4}-\S+[+-]\d\d:\d\d)")


def pair_record(one: Entry, other: Entry) -> str:
    return " ".join(["both", *sorted([one.id, other.id])])


def dated_record(verdict: Verdict, entry: Entry, at: datetime) -> str:
    return f"{verdict} {entry.id} {at.astimezone(UTC).isoformat()}"


class Settled:
    """The records of all devices. If one cannot be read, its item is only listed again."""

    def __init__(self, files: Files) -> None:
        self._records: set[str] = set()
        for name in _names(files):
            with suppress(BoundmemError):
                self._records.update(entry.text for entry in parse(files.read(name).text(name) or "").entries)
        self._times: dict[tuple[str, str], datetime] = {}
        for match in filter(None, map(_DATED.fullmatch, sorted(self._records))):
            with suppress(ValueError):
                self._times[match[1], match[2]] = datetime.fromisoformat(match[3])

    def __contains__(self, record: str) -> bool:
        return record in self._records

    def __len__(self) -> int:
        return len(self._records)

    def at(self, verdict: Verdict, entry: Entry) -> datetime | None:
        """Return when the entry last got this verdict."""
        return self._times.get((verdict, entry.id)) if self._times else None


def record_settled(draft: Draft, *records: str) -> None:
    name = f"{SETTLED}{draft.device}.md"
    text = draft.text(name) or _HEAD
    draft.put_verbatim(name, Content(render(text, [*parse(text).entries, *map(Entry, records)])))


def drop_stale_records(draft: Draft) -> None:
    """For `forget`: drop every device's records of entries that are gone. An id could confirm a guess."""
    if not (names := _names(draft.files)):
        return
    held: set[str] = set()
    for store in STORE_FILES.values():
        with suppress(BoundmemError):
            held.update(entry.id for entry in parse(draft.text(store) or "").entries)
    for name in names:
        with suppress(BoundmemError):
            records = parse(text := draft.text(name) or "").entries
            kept = [record for record in records if held.issuperset(_ID.findall(record.text))]
            if len(kept) < len(records):
                draft.put_verbatim(name, Content(render(text, kept)))


def _names(files: Files) -> list[str]:
    with suppress(BoundmemError):
        if files.path(SETTLED).is_dir():
            return files.names(SETTLED)
    return []
