"""The log of captured turns, `logs/turns.jsonl` in the home.

Writers hold the log's own lock, so capture never waits for a store. Readers need no lock.
A capture appends one line; only erasing, clearing and retention read other turns or take any away.
"""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import msgspec

from boundmem import places
from boundmem.config import CaptureConfig
from boundmem.disk.jsonl import JsonLines
from boundmem.disk.lock import locked
from boundmem.errors import storage_errors
from boundmem.logs.cursor import Cursor, read_turns
from boundmem.logs.erasure import Holds, erase_lines
from boundmem.logs.identity import Identity, namings_in
from boundmem.logs.passwords import without_passwords
from boundmem.logs.retention import Retention
from boundmem.logs.turn import Turn, new_turn
from boundmem.places import Home


class News(NamedTuple):
    """What happened in the log since a cursor."""

    # The cursor no longer holds: `turns` is the whole log, and any turn not in it is gone.
    rewritten: bool
    # Retention has dropped each turn whose cursor's `end` is at most this.
    expired_before: int
    turns: Iterator[tuple[Turn, Cursor]]


class TurnCounts(NamedTuple):
    turns: int
    sessions: int
    projects: int
    bytes: int
    oldest: datetime | None
    newest: datetime | None


class Comparison(NamedTuple):
    """Earlier turns beside the log. Those neither fresh nor expired are in it, or repeat a fresh one."""

    fresh: list[Turn]
    # How many the log lacks and retention would not keep.
    expired: int


class TurnLog:
    def __init__(self, home: Home, config: CaptureConfig) -> None:
        self._home = home
        self._config = config
        self._lines = JsonLines(home.path(places.TURNS), Turn)
        self._retention = Retention(home, self._lines, config)

    def capture(self, text: str, **details: Any) -> Turn | None:
        """Keep a finished message, with `new_turn`'s details. None if capture is off or nothing was left."""
        if not self._config.enabled:
            return None
        turn = new_turn(text, **details)
        if turn is None:
            return None
        Identity(self._home).record(namings_in([turn]))
        if self._retention.is_too_old(turn):
            return None
        with self._writing("capture the turn"):
            # No fsync: a turn survives a kill, and a power cut may cost the last few.
            self._lines.append([turn], durable=False)
            self._retention.apply()
        return turn

    def missing(self, turns: Sequence[Turn]) -> list[Turn]:
        """Those of some earlier turns that the log lacks and that retention would keep, oldest first."""
        return self.compare(turns).fresh

    def compare(self, turns: Sequence[Turn]) -> Comparison:
        present = list(self)
        absent = _not_among(present, turns)
        kept = {turn.id for turn in self._retention.kept([*absent, *present])}
        dropped = {(turn.at, _words(turn)) for turn in absent if turn.id not in kept}
        # A fork's copy of a dropped turn is not here either.
        expired = sum((turn.at, _words(turn)) in dropped for turn in turns) if dropped else 0
        return Comparison([turn for turn in absent if turn.id in kept], expired)

    def add_missing(self, turns: Sequence[Turn]) -> None:
        with self._writing("add the turns"):
            self._lines.append(self.missing(turns))
            self._retention.apply()

    def __iter__(self) -> Iterator[Turn]:
        with storage_errors("read the captured turns"):
            yield from self._lines

    @contextmanager
    def follow(self, cursor: Cursor) -> Iterator[News]:
        """Read on from a cursor. All of it comes from one state of the file, whatever replaces that."""
        with storage_errors("read the captured turns"):
            file = self._open()
        with file:
            rewritten = not cursor.holds_in(file)
            expired_before = self._retention.expired_before(file)
            offset = max(expired_before, 0 if rewritten else cursor.end)
            yield News(rewritten, expired_before, read_turns(self._lines, file, offset))

    def recent(self, session: str, limit: int = 200) -> list[Turn]:
        """A session's last turns, oldest first."""
        with storage_errors("read the captured turns"):
            found = self._lines.newest_first(containing=msgspec.json.encode(session))
            return list(islice((turn for turn in found if turn.session == session), limit))[::-1]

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
        if self._retention.is_on:
            with self._writing("drop expired turns"):
                self._retention.apply()

    def clear(self) -> int:
        """Erase every turn, and say how many there were."""
        with self._writing("clear the captured turns"):
            count = sum(1 for _ in self._lines)
            self._lines.rewrite([])
        return count

    def erase(self, holds: Holds, *, dry_run: bool = False) -> list[str]:
        """Erase each turn that holds a text, whole, and give what held it."""
        with self._writing("erase captured turns"):
            return erase_lines(self._lines.path, holds, dry_run=dry_run)

    def _open(self) -> BinaryIO:
        try:
            return self._lines.path.open("rb")
        except FileNotFoundError:
            return io.BytesIO()

    @contextmanager
    def _writing(self, doing: str) -> Iterator[None]:
        with storage_errors(doing), locked(self._home.lock(places.TURNS)):
            yield


def _not_among(present: list[Turn], turns: Sequence[Turn]) -> list[Turn]:
    """The same words at the same moment are one turn, in any session: a fork copies its parent's.

    Other tools note other moments, so beyond that a session's equal words are matched one for one.
    """
    unmatched = Counter((turn.session, _words(turn)) for turn in present)
    sessions = {(turn.at, _words(turn)): turn.session for turn in present}
    distinct: dict[tuple[datetime, int], Turn] = {}
    for turn in sorted(turns, key=lambda turn: turn.at):
        distinct.setdefault((turn.at, _words(turn)), turn)
    for moment, words in distinct.keys() & sessions.keys():
        unmatched[sessions[moment, words], words] -= 1
        del distinct[moment, words]
    fresh = []
    for (_, words), turn in distinct.items():
        unmatched[turn.session, words] -= 1
        if unmatched[turn.session, words] < 0:
            fresh.append(turn)
    return fresh


def _words(turn: Turn) -> int:
    """Tools join a message's parts, and cut a tool's output, each in its own way."""
    # An earlier release may have logged the same turn with its password.
    text = without_passwords(turn.text)
    return hash((turn.role, turn.argument, "".join(text.split())[: 200 if turn.role == "tool" else None]))
