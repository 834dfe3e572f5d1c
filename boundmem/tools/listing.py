"""Entries inside a tool's result: screened, and bounded however large the store is."""

from collections.abc import Sequence

from boundmem.store.entry import Entry
from boundmem.store.screen import preview
from boundmem.store.snapshot import for_model
from boundmem.tools.call import Result

_ROW_CHARS = 45
_PREVIEW_CHARS = 100


def room_for(cap: int) -> int:
    """Return enough characters to list a full store whole."""
    return cap * 3 // 2 + 2000


def listing(key: str, entries: Sequence[Entry], room: int, *, previews: bool = False) -> Result:
    """List ids, sizes and whole texts if they fit the room; else previews, and count what is left out."""
    whole = not previews and sum(len(entry.text) + _ROW_CHARS for entry in entries) <= room
    rows: list[Result] = []
    for entry in entries:
        text = for_model(entry) if whole else preview(for_model(entry), _PREVIEW_CHARS)
        room -= len(text) + _ROW_CHARS
        if room < 0 and not whole:
            return {key: rows, "entries_not_shown": len(entries) - len(rows)}
        rows.append({"id": entry.id, "size": len(entry.text), "preview" if previews else "text": text})
    return {key: rows}
