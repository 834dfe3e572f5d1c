"""When the last dream was, and whether another is due.

One is due when memory is not empty and: none is recorded; or the last was over 30 days ago; or a store
is at least 70% full and the last was at least 7 days ago. A damaged or future date counts as none.
Per-turn hooks import this file, so it imports little.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from boundmem import places
from boundmem.disk.atomic import open_private
from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.store.entry import STORE_FILES, Store
from boundmem.store.snapshot import StoreState, is_filling_up

# The stores that a dream makes room in.
SOURCES: tuple[Store, ...] = ("memory", "user")
_OVERDUE = timedelta(days=30)
_RESTED = timedelta(days=7)


@dataclass(frozen=True)
class LastDream:
    at: datetime | None = None
    warning: str | None = None


def dream_record(at: datetime) -> str:
    moment = at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return json.dumps({"lastDreamAt": moment}) + "\n"


def last_dream(folder: Folder, now: datetime | None = None) -> LastDream:
    path = folder.home.dream_file
    try:
        text = folder.read_text(path)
        if text is None:
            return LastDream()
        at = datetime.fromisoformat(json.loads(text)["lastDreamAt"].strip()).astimezone(UTC)
    except (StorageError, ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        cause = 'is damaged (it should hold {"lastDreamAt": an ISO time})'
    else:
        if at <= (now or datetime.now(UTC)):
            return LastDream(at)
        cause = f"holds a date in the future ({at:%Y-%m-%d %H:%M} UTC)"
    return LastDream(warning=f"{path} {cause}, so it counts as no dream. The next dream rewrites it.")


def why_due(states: Mapping[Store, StoreState], last: datetime | None, now: datetime) -> str | None:
    stores = [states[store] for store in SOURCES if states[store].entries]
    if not stores:
        return None
    if last is None:
        return "none is recorded"
    if now - last > _OVERDUE:
        return f"the last was {(now - last).days} days ago"
    for state in stores:
        if is_filling_up(state.size, state.cap) and now - last >= _RESTED:
            return f"{STORE_FILES[state.store]} is {state.size * 100 // state.cap}% full"
    return None


def recommendation(folder: Folder, command: str = "`boundmem dream run`") -> str:
    """A line for the person, or "" if no dream is due."""
    reason = why_due(folder.read_stores(), last_dream(folder).at, datetime.now(UTC))
    return f"A memory dream is recommended ({reason}): {command} tidies memory." if reason else ""


def recommend_once(folder: Folder, session: str, command: str = "`boundmem dream run`") -> str:
    """The recommendation, for the first of a session's processes that asks."""
    try:
        os.close(
            open_private(folder.home.session_file(places.DREAM_ADVICE, session), os.O_WRONLY | os.O_EXCL)
        )
    except OSError:
        # Also where the home cannot be written: never is better than every turn.
        return ""
    return recommendation(folder, command)
