"""The recalled lines that a turn was given: noting them without their text, and reading them back.

A line is noted as its source and a short checksum of each sentence. So erasing the source erases the line.
"""

from __future__ import annotations

import re
from binascii import crc32
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.logs.turn import Recalled, Turn
from boundmem.store.screen import defused

if TYPE_CHECKING:
    from boundmem.logs.sessions.catalog import Catalog
    from boundmem.recall.hits import Hit

# Enough to find a sentence in its source, and too few to confirm a guess at an erased one.
_CHECKSUMS = 2**24
_CUT = "…"


def noted(quote: str, hit: Hit) -> Recalled:
    # Part of the stored format: the pieces are read back joined by spaces, so only a space may part them.
    sentences = re.split(r"(?<=[.!?]) ", quote.strip(_CUT))
    return Recalled(
        turn=hit.turn,
        file=None if hit.turn or not hit.ref else _checksum(hit.ref),
        sentences=tuple((len(sentence), _checksum(sentence)) for sentence in sentences),
        cuts=(quote.startswith(_CUT), quote.endswith(_CUT)),
    )


def recalled_lines(folder: Folder, catalog: Catalog, turns: Sequence[Turn]) -> dict[str, list[str]]:
    """Return the lines by the id of the turn that has them."""
    return {
        turn.id: [_line(each, *_source(folder, catalog, each)) for each in turn.recalled]
        for turn in turns
        if turn.recalled
    }


def _source(folder: Folder, catalog: Catalog, recalled: Recalled) -> tuple[str, str]:
    """Return the source's label and its text, or "" for both if it is gone."""
    from boundmem.notes.outline import without_comments

    if session := recalled.turn and catalog.session_of(recalled.turn):
        for turn in catalog.turns(session):
            if turn.id == recalled.turn:
                who = turn.speaker or (turn.origin if turn.origin in ("script", "guest") else turn.role)
                label = f"{turn.at.date()} {who}, session {catalog.short_id(session)}"
                return label, f"{turn.argument or ''} {turn.text}"
    with suppress(BoundmemError):
        for name in folder.names() if recalled.file is not None else ():
            if _checksum(defused(name)) == recalled.file:
                return name, without_comments(folder.read_text(name) or "")
    return "", ""


def _line(recalled: Recalled, label: str, text: str) -> str:
    if not label:
        return "a line that is no longer kept"
    text = " ".join(defused(text).split())
    found = [_find(text, *sentence) for sentence in recalled.sentences]
    if not any(found):
        return f"{label}: a line that has changed since"
    opening, ending = (_CUT * is_cut for is_cut in recalled.cuts)
    quote = " ".join(sentence or "[…]" for sentence in found)
    return f'{label}: "{opening}{quote}{ending}"'


def _find(text: str, length: int, checksum: int) -> str:
    spans = (text[start : start + length] for start in range(len(text) - length + 1))
    return next((span for span in spans if _checksum(span) == checksum), "")


def _checksum(text: str) -> int:
    return crc32(text.encode("utf-8", "replace")) % _CHECKSUMS
