"""What a session's model already has before it, kept in the home because a hook is a new process each time.

It holds ids and short digests, never text. If it is lost, the worst is that a line is given twice.
"""

from contextlib import suppress
from typing import Literal

import msgspec

from boundmem import places
from boundmem.disk.atomic import write_atomic
from boundmem.places import Home


class Seen(msgspec.Struct, frozen=True):
    v: Literal[1]
    # The session and those that it was forked from, each with its last turn that compaction took away.
    sessions: dict[str, str | None]
    # For each line given since then, its passage's digest and where in the passage it started.
    lines: list[tuple[int, int]] = []


def load_seen(home: Home, session: str) -> Seen | None:
    try:
        return msgspec.json.decode(home.session_file(places.GIVEN_LINES, session).read_bytes(), type=Seen)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def save_seen(home: Home, session: str, seen: Seen) -> None:
    with suppress(OSError):
        write_atomic(home.session_file(places.GIVEN_LINES, session), msgspec.json.encode(seen), durable=False)
