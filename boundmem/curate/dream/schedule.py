"""When the last dream was, and when this device joined. A damaged or future date counts as no dream.

Hooks import this file, so it imports little.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from boundmem import places
from boundmem.disk.atomic import open_private
from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.folder.history import JOIN, OUTSIDE, SWITCHED, History
from boundmem.folder.removals import is_shared
from boundmem.store.entry import Store

# The stores that a dream makes room in.
SOURCES: tuple[Store, ...] = ("memory", "user")
_SETTLING_IN = timedelta(days=7)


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


def has_just_joined(folder: Folder) -> bool:
    """True for a week after a move to a memory directory, or after starting out in one that others fill."""
    now, has_arrivals = datetime.now(UTC), False
    with suppress(StorageError, OSError):
        for revision in History(folder.home).newest_first():
            if now - revision.at > _SETTLING_IN:
                return False
            if revision.summary in (JOIN, SWITCHED):
                return True
            has_arrivals |= revision.author == OUTSIDE
    return has_arrivals and is_shared(folder.files)


def first_to_ask(folder: Folder, session: str) -> bool:
    """True only for the first call in a session, whichever process makes it."""
    try:
        os.close(
            open_private(folder.home.session_file(places.DREAM_ADVICE, session), os.O_WRONLY | os.O_EXCL)
        )
    except OSError:
        # Also if the home cannot be written: better no advice than advice on every turn.
        return False
    return True
