"""A long text, cut into parts that one hook each may print.

Claude Code takes 10,000 UTF-16 units from a hook. It runs an event's hooks at once, and gives the model
their texts in the order in which they end. So each hook works out the same cuts, and waits for the one before
it. Cuts fall between sections, such as stores. A section too long for one part is cut between entries, and
the next part names it.
"""

import json
import os
import re
import time
from bisect import bisect_right
from contextlib import suppress

from boundmem import places
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.logs.injected import injected
from boundmem.places import Home
from boundmem.store.entry import SEPARATOR
from boundmem.store.snapshot import FRAME

# What is left of the 10,000 after the part's label and the JSON round it.
_ROOM = 9_600
_TITLE = re.compile(rf"(?m)^(?:{FRAME}\n([^\n\[]{{1,80}})[^\n]*\n{FRAME}|## ([^\n]{{1,80}}))")
# The last two lie between the stores, and between the entries, in the one line of JSON that a task holds.
_SEAMS = (SEPARATOR, "\n\n", "\n", "}], ", "}, ")


def parts_needed(characters: int) -> int:
    """Return enough parts for any text of that length. A character costs at most two units."""
    return -(-characters * 2 // _ROOM)


def in_parts(text: str, most: int) -> tuple[list[str], int]:
    """Return (at most `most` parts, marked as ours; the number of characters that did not fit)."""
    tries = (_cut(text, _sections(text), _SEAMS), _cut(text, [], _SEAMS), _cut(text, [], ()))
    pieces = next((pieces for pieces in tries if len(pieces) <= most), tries[1])
    pieces, left_out = pieces[:most], sum(map(len, pieces[most:]))
    if left_out:
        pieces[-1] += f"\n[Warning: {left_out:,} more characters are in the resource boundmem://snapshot.]"
    if len(pieces) > 1:
        pieces = [f"{_label(pieces, index)}\n{piece}" for index, piece in enumerate(pieces)]
    return [injected(piece) for piece in pieces], left_out


def wait_for_turn(home: Home, conversation: str, number: int, count: int, seconds: float) -> None:
    """Wait until the previous part's hook has exited, or the time is up. Then signal the next part."""
    baton = home.session_file(places.PART_BATONS, conversation)
    deadline = time.monotonic() + seconds
    with suppress(OSError):
        while number > 1 and time.monotonic() < deadline:
            earlier, _, process = (read_if_present(baton) or b"").partition(b" ")
            if earlier == b"%d" % (number - 1) and process.isdigit():
                _wait_for_exit(int(process), deadline)
                break
            time.sleep(0.005)
        if number < count:
            write_atomic(baton, b"%d %d" % (number, os.getpid()), durable=False)
        else:
            baton.unlink(missing_ok=True)


def _wait_for_exit(process: int, deadline: float) -> None:
    if os.name == "nt":
        # There, signal 0 is Ctrl-C.
        time.sleep(0.1)
        return
    with suppress(OSError):
        while time.monotonic() < deadline:
            os.kill(process, 0)
            time.sleep(0.005)
    time.sleep(0.01)


def _sections(text: str) -> list[int]:
    """Return the offset of each store and section of notes. A heading inside an entry is not one."""
    notes = text.rfind(SEPARATOR)
    return [title.start() for title in _TITLE.finditer(text) if title[1] or title.start() > notes]


def _label(pieces: list[str], index: int) -> str:
    text, start = "".join(pieces), sum(map(len, pieces[:index]))
    section = max((at for at in _sections(text) if at <= start), default=start)
    title = _TITLE.match(text, section) if section < start else None
    continued = f": {(title[1] or title[2]).strip()}, continued" if title else ""
    return f"[Part {index + 1} of {len(pieces)}{continued}]"


def _cut(text: str, sections: list[int], seams: tuple[str, ...]) -> list[str]:
    pieces, start = [], 0
    while start < len(text):
        end = start + _fitting(text[start:])
        if end < len(text):
            cuts = [at for at in reversed(sections) if start < at <= end]
            cuts += [at + len(seam) for seam in seams if (at := text.rfind(seam, start, end)) > start]
            end = next(iter(cuts), end)
        pieces.append(text[start:end])
        start = end
    return pieces


def _fitting(text: str) -> int:
    return bisect_right(range(1, min(len(text), _ROOM) + 1), _ROOM, key=lambda end: _printed(text[:end]))


def _printed(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode("utf-16-le", "replace")) // 2
