"""Reading on from a hit in a file, in bounded pages: an entry, a section of a note or an observation.

The text comes from the index, so it has passed the screen, and no id opens a file that a search leaves out.
A place in a file is `FILE#OFFSET`, where the offset is counted in addresses.
"""

import re
from typing import NamedTuple

from boundmem.folder.folder import Folder
from boundmem.logs.sessions.paging import PAGE_CHARS
from boundmem.recall.index.catchup import catch_up
from boundmem.recall.index.passage import THREAD_SHIFT, Passage, span_of
from boundmem.recall.index.tables import TURN_LOG, Index, with_index
from boundmem.store.screen import defused

_PAGE_PASSAGES = 200


class FilePage(NamedTuple):
    text: str
    next: str | None


def place_in(file: str, address: int) -> str:
    return f"{file}#{address % (1 << THREAD_SHIFT)}"


def read_page(folder: Folder, id: str, patience: float) -> FilePage | None:
    """`id` is an entry's, a file's name, or a place in a file. Return None if the index has no such thing."""

    def work(index: Index) -> FilePage | None:
        catch_up(index, folder, patience=patience)
        index.database.execute("BEGIN")
        if (start := _address_of(index, id)) is None or (file := index.thread_at(start).source) == TURN_LOG:
            return None
        statement = "SELECT address FROM passages WHERE address BETWEEN ? AND ? ORDER BY address LIMIT ?"
        rows = index.database.execute(
            statement, (start, span_of(start, THREAD_SHIFT)[-1], _PAGE_PASSAGES + 1)
        )
        return _filled(file, index.passages(address for (address,) in rows))

    return with_index(folder.home, work, wait=patience)


def _address_of(index: Index, id: str) -> int | None:
    place = re.fullmatch(r"(.+)#(\d{1,9})", id)
    for thread in index.threads("source = ? ORDER BY number DESC", place[1] if place else id):
        if index.last_address(thread):
            return min(thread.start + int(place[2] if place else 0), thread[-1])
    return index.value("SELECT min(address) FROM passages WHERE key = ?", id)  # type: ignore[no-any-return]


def _filled(file: str, passages: list[Passage]) -> FilePage | None:
    text = ""
    for count, one in enumerate(passages):
        more = one.text if one.piece or not text else f"\n\n{one.text}"
        if len(text) + len(more) > PAGE_CHARS or count == _PAGE_PASSAGES:
            return FilePage(defused(text), defused(place_in(file, one.address)))
        text += more
    return FilePage(defused(text), None) if text else None
