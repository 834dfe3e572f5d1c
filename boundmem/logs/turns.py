"""The log of captured turns, `logs/turns.jsonl` in the home.

A capture appends one line and never waits for another process. Erasing and retention blank lines in place,
so a follower, such as the search index, learns which turns went and keeps the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import dropwhile, islice
from typing import TYPE_CHECKING, Any

import msgspec

from boundmem import places
from boundmem.config import CaptureConfig
from boundmem.disk.jsonl import STEP, Cursor, JsonLines, News
from boundmem.disk.lock import locked
from boundmem.errors import StorageError, storage_errors
from boundmem.logs.ageing import Clock, read_clock
from boundmem.logs.identity import Identity, namings_in
from boundmem.logs.said import Holds, erase_said
from boundmem.logs.turn import Turn, new_turn
from boundmem.places import Home

if TYPE_CHECKING:
    from boundmem.logs.retention import Retention


class TurnCounts(msgspec.Struct, frozen=True):
    turns: int
    sessions: int
    projects: int
    bytes: int
    oldest: datetime | None
    newest: datetime | None


class TurnLog:
    def __init__(self, home: Home, config: CaptureConfig) -> None:
        self._home = home
        self._config = config
        self._lines = JsonLines(
            home.path(places.TURNS), Turn, home.lock(places.TURNS), key=lambda turn: turn.id
        )

    def capture(self, text: str, **details: Any) -> Turn | None:
        """Keep a finished message, with `new_turn`'s details. None if capture is off or nothing was left."""
        if not self._config.enabled:
            return None
        # Read first, so that a clock that was set back is noticed before this turn is stamped.
        clock = read_clock(self._home)
        turn = new_turn(text, **details)
        if turn is None:
            return None
        if clock.is_future(turn.at.timestamp()):
            clock = read_clock(self._home, [turn.at])
        retention = self._retention(clock)
        if is_kept := not (retention and retention.is_too_old(turn)):
            with storage_errors("capture the turn", "The turn was not saved."):
                # No fsync: a turn survives a kill, and a power cut may cost the last few.
                self._lines.append([turn], durable=False)
        if (namings := namings_in([turn])) and turn.role == "assistant":
            namings = namings_in([*filter(None, [self.request_before(turn)]), turn])
        Identity(self._home).record(namings)
        if retention:
            # The turn is saved, and the next capture or session applies the limits again.
            with suppress(OSError, StorageError):
                retention.apply()
        return turn if is_kept else None

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Keep other imports out between comparing and adding. Captures go on."""
        outcome = "The turns added so far stay, and are not added twice."
        with storage_errors("add the turns", outcome), locked(self._home.path(places.IMPORT_LOCK)):
            yield

    def add(self, turns: Iterable[Turn]) -> None:
        """Append turns as they are, in short steps, then apply retention. Call it inside `importing`."""
        rest = iter(turns)
        while step := list(islice(rest, STEP)):
            read_clock(self._home, (turn.at for turn in step))
            self._lines.append(step)
        self.expire()

    def __iter__(self) -> Iterator[Turn]:
        with storage_errors("read the captured turns"):
            yield from self._lines

    @contextmanager
    def follow(self, cursor: Cursor) -> Iterator[News[Turn]]:
        """Read the turns and the erasures that came after a cursor."""
        with ExitStack() as stack:
            with storage_errors("read the captured turns"):
                news = stack.enter_context(self._lines.follow(cursor))
            yield news

    def recent(self, session: str, limit: int = 200) -> list[Turn]:
        """Return a session's last turns, oldest first."""
        return list(islice(self._newest_first(session), limit))[::-1]

    def back_to(self, session: str, ids: Collection[str], reach: int | None = None) -> list[Turn]:
        """Return a session's turns from the start of the exchange that holds the earliest of these ids."""
        turns, missing = [], set(ids)
        for turn in self._newest_first(session, reach):
            turns.append(turn)
            missing.discard(turn.id)
            if turn.role == "user" and not missing:
                break
        return turns[::-1]

    def latest(self) -> list[Turn]:
        """Return the turns in the log's last megabyte, of any session, oldest first."""
        with storage_errors("read the captured turns"):
            return list(self._lines.newest_first(reach=2**20))[::-1]

    def last_exchange(self, session: str) -> list[Turn]:
        """Return a session's turns from its last request on. This runs at each prompt, so it reads little."""
        return self.back_to(session, (), reach=2**22)

    def request_before(self, turn: Turn) -> Turn | None:
        """Return the request that a logged turn follows."""
        earlier = dropwhile(lambda other: other.id != turn.id, self._newest_first(turn.session))
        return next((one for one in earlier if one.role == "user"), None)

    def counts(self) -> TurnCounts:
        sessions, projects, times = set(), set(), []
        for turn in self:
            sessions.add(turn.session)
            projects.add(turn.project)
            times.append(turn.at)
        oldest, newest = min(times, default=None), max(times, default=None)
        size = self._lines.size()
        return TurnCounts(len(times), len(sessions), len(projects - {None}), size, oldest, newest)

    def expire(self) -> None:
        """Apply retention now. Capture does so too, but turns also age while nothing is said."""
        with storage_errors("drop expired turns"):
            if retention := self._retention():
                retention.apply()

    def clear(self) -> int:
        """Erase every turn, and return how many there were."""
        count = sum(1 for _ in self)
        with storage_errors("clear the captured turns"):
            self._lines.rewrite([])
        return count

    def erase(self, holds: Holds, *, dry_run: bool = False) -> list[str]:
        """Erase each turn, whole, that holds a text, and return the string that matched in each."""
        with storage_errors("erase captured turns"):
            return erase_said(self._lines, holds, dry_run=dry_run)

    def erase_where(self, is_erased: Callable[[Turn], bool]) -> None:
        with storage_errors("erase captured turns"):
            self._lines.erase(lambda line: (turn := self._lines.decode(line)) and is_erased(turn))

    def _newest_first(self, session: str, reach: int | None = None) -> Iterator[Turn]:
        with storage_errors("read the captured turns"):
            found = self._lines.newest_first(msgspec.json.encode(session), reach)
            yield from (turn for turn in found if turn.session == session)

    def _retention(self, clock: Clock | None = None) -> Retention | None:
        if self._config.max_turns is None and self._config.max_age_days is None:
            return None
        from boundmem.logs.retention import Retention

        return Retention(self._home, self._lines, self._config, clock or read_clock(self._home))
