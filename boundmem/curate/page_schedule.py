"""When a session's page is written: at its end, every few minutes while it is open, or at the next start.

Each method returns notices for the person. A hook loads this file, so publishing is imported only to write.
"""

import time
from contextlib import suppress

from boundmem import places
from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.turn import Turn

_EVERY_SECONDS = 300
_SESSIONS_AT_START = 8


class PageSchedule:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._due = Due(folder.home, places.UNPAGED_TURNS)

    def started(self) -> list[str]:
        """Catch up with sessions that were killed, or are still open."""
        return self.write(self._due.sessions(_SESSIONS_AT_START)[::-1])

    def captured(self, turn: Turn, final: bool | None) -> list[str]:
        is_answer = turn.role == "assistant" and final is not False
        if is_answer or turn.by_person or turn.role == "summary":
            with suppress(OSError, StorageError):
                self._due.add(turn.session, turn.id, now := int(time.time()))
                if is_answer and abs(now - self._due.since(turn.session)) >= _EVERY_SECONDS:
                    return self.write([turn.session])
        return []

    def write(self, sessions: list[str]) -> list[str]:
        if not sessions:
            return []
        from boundmem.logs.sessions.publishing import publish

        return publish(self._folder, sessions)
