"""Reading a past session in bounded pages, from its start or from one of its turns.

A page names the next as `TURN:OFFSET`: a paragraph of the story, and how much of it was given already.
"""

import re
from collections.abc import Sequence

import msgspec

from boundmem.logs.sessions.catalog import Catalog, PastSession
from boundmem.logs.sessions.story import Beat, record, story, title
from boundmem.store.screen import defused, preview

PAGE_CHARS = 4000
_REQUEST_CHARS = 300


class StoryPage(msgspec.Struct, frozen=True):
    session: PastSession
    title: str
    text: str
    next: str | None


def open_page(catalog: Catalog, id: str) -> StoryPage:
    """Return a page of a session. `id` is a session's id, a turn's id, or an earlier page's `next`."""
    resumed = re.fullmatch(r"(\w+):(\d{1,9})", id)
    focus = resumed[1] if resumed else id
    owner = catalog.session_of(focus)
    session = catalog.session(owner or id)
    turns = catalog.turns(session.id)
    summary = record(turns)
    beats = story(turns, focus if owner and not (summary and summary.id == focus) else "")
    if summary:
        beats.insert(0, Beat(summary.id, "work", "The host's summary", summary.text))
    lead, start, offset = "", 0, 0
    if owner:
        start = next((number for number, beat in enumerate(beats) if beat.turn == focus), 0)
        if resumed:
            offset = int(resumed[2])
        else:
            lead, start = _start_for_hit(beats, start)
    text, following = _fill(beats[start:], offset, PAGE_CHARS - len(lead))
    return StoryPage(session, defused(title(catalog.opening(session))), defused(lead + text), following)


def _start_for_hit(beats: Sequence[Beat], hit: int) -> tuple[str, int]:
    """Return (lead, first paragraph). Start at the hit's request if near, else quote it as a lead."""
    first = max(
        (number for number, beat in enumerate(beats[: hit + 1]) if beat.kind == "request"), default=hit
    )
    if sum(len(str(beat)) for beat in beats[first:hit]) <= PAGE_CHARS // 3:
        return "", first
    return f"{preview(str(beats[first]), _REQUEST_CHARS)}\n[…]\n", hit


def _fill(beats: Sequence[Beat], offset: int, room: int) -> tuple[str, str | None]:
    """Return the paragraphs that fit, and the next page's id. Only a long one is cut, between words."""
    lines: list[str] = []
    for beat in beats:
        rest = str(beat)[offset:]
        if len(rest) > room:
            words = rest[:room].rpartition(" ")[0]
            taken = "" if room < PAGE_CHARS // 4 else words if len(words) > room // 2 else rest[:room]
            return "\n".join(filter(None, [*lines, taken])), f"{beat.turn}:{offset + len(taken)}"
        lines.append(rest)
        room, offset = room - len(rest) - 1, 0
    return "\n".join(lines), None
