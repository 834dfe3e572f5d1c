"""The turns that wait for a checkpoint, or for their page: a small file of turn ids for each such session.

Only a capture makes a turn due, so imported history costs a start nothing. The files hold no users' text.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from boundmem import places
from boundmem.disk.atomic import delete
from boundmem.disk.jsonl import JsonLines
from boundmem.places import Home


class DueTurn(msgspec.Struct, frozen=True, omit_defaults=True):
    v: Literal[1]
    session: str
    turn: str
    # When it became due, in Unix seconds.
    since: int = 0


class Due:
    def __init__(self, home: Home, place: places.Place = places.DUE_TURNS) -> None:
        self._home = home
        self._place = place
        self._folder = home.folder(place)

    def add(self, session: str, turn: str, since: int = 0) -> int:
        """Mark a turn as due, and return the session's count. All its records have the same length."""
        record = DueTurn(1, session, turn, since)
        size = self._of(session).append([record], durable=False)
        return size // (len(msgspec.json.encode(record)) + 1)

    def turns(self, session: str) -> list[str]:
        return [record.turn for record in self._of(session)]

    def since(self, session: str) -> int:
        """Return when the session's oldest due turn became due."""
        return next((record.since for record in self._of(session)), 0)

    def settle(self, session: str, turns: Collection[str]) -> None:
        lines = self._of(session)
        with lines.locked():
            if rest := [record for record in lines if record.turn not in turns]:
                lines.rewrite(rest, durable=False)
            else:
                delete(lines.path)

    def count(self) -> int:
        """Return how many sessions have turns due."""
        return len(self._files())

    def sessions(self, limit: int = 0) -> list[str]:
        """Return the sessions with turns due, or the most recent `limit` of them, oldest first."""
        records = (next(iter(JsonLines(path, DueTurn)), None) for path in self._files()[-limit:])
        return [record.session for record in records if record]

    def _files(self) -> list[Path]:
        found = []
        with suppress(FileNotFoundError), os.scandir(self._folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    found.append((entry.stat().st_mtime_ns, entry.name))
        return [self._folder / name for _, name in sorted(found) if name.endswith(".jsonl")]

    def _of(self, session: str) -> JsonLines[DueTurn]:
        path = self._home.session_file(self._place, session)
        return JsonLines(path, DueTurn, self._home.lock(self._place))
