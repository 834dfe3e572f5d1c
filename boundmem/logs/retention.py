"""Retention of turns by count and by age, at a cost that does not grow with the log.

The oldest turns lie at the front, and an expired one is overwritten there with spaces: its text is gone
at once, and no other line moves. The log is rewritten only when it is half blank, or when older turns
arrived after newer ones. A disposable tally remembers how far counting and expiry have come.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import BinaryIO

import msgspec

from boundmem import places
from boundmem.config import CaptureConfig
from boundmem.disk.atomic import overwrite, read_if_present
from boundmem.disk.jsonl import JsonLines
from boundmem.logs.cursor import Cursor, read_turns
from boundmem.logs.turn import Turn

# Concurrent sessions finish their turns a little out of order.
_DISORDER_SECONDS = 3600
_LEAST_WASTE = 64 * 1024


class _Tally(msgspec.Struct):
    v: int = 1
    counted: Cursor = Cursor()
    count: int = 0
    newest: float | None = None
    expired_before: int = 0


class Retention:
    def __init__(self, home: places.Home, lines: JsonLines[Turn], config: CaptureConfig) -> None:
        self._lines = lines
        self._config = config
        self._tally_file = home.path(places.TURN_TALLY)

    def expired_before(self, file: BinaryIO) -> int:
        return self._tally(file).expired_before

    def is_too_old(self, turn: Turn) -> bool:
        days = self._config.max_age_days
        return days is not None and datetime.now(UTC) - turn.at > timedelta(days=days)

    def kept(self, turns: Iterable[Turn]) -> list[Turn]:
        young = sorted((turn for turn in turns if not self.is_too_old(turn)), key=lambda turn: turn.at)
        return young[-(self._config.max_turns or len(young)) :]

    @property
    def is_on(self) -> bool:
        return self._config.max_turns is not None or self._config.max_age_days is not None

    def apply(self) -> None:
        """Drop what has expired. The caller holds the log's lock."""
        if not self.is_on or not self._lines.size():
            return
        with self._lines.path.open("r+b") as file:
            tally = self._tally(file)
            in_order = self._count_new(file, tally)
            if in_order:
                self._blank_expired(file, tally)
        if in_order and tally.expired_before < max(_LEAST_WASTE, tally.counted.end // 2):
            overwrite(self._tally_file, msgspec.json.encode(tally))
        else:
            self._compact()

    def _tally(self, file: BinaryIO) -> _Tally:
        try:
            tally = msgspec.json.decode(read_if_present(self._tally_file) or b"{}", type=_Tally)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return _Tally()
        return tally if tally.v == 1 and tally.counted.holds_in(file) else _Tally()

    def _count_new(self, file: BinaryIO, tally: _Tally) -> bool:
        now = datetime.now(UTC).timestamp()
        for turn, cursor in read_turns(self._lines, file, tally.counted.end):
            moment = min(turn.at.timestamp(), now)
            if tally.newest is not None and moment < tally.newest - _DISORDER_SECONDS:
                return False
            tally.newest = max(moment, tally.newest or moment)
            tally.counted = cursor
            tally.count += 1
        return True

    def _blank_expired(self, file: BinaryIO, tally: _Tally) -> None:
        start = tally.expired_before
        for turn, cursor in read_turns(self._lines, file, start):
            if tally.count <= (self._config.max_turns or tally.count) and not self.is_too_old(turn):
                break
            tally.count -= 1
            tally.expired_before = cursor.end
        if tally.expired_before > start:
            # Without a tally, a kill from here on only costs a recount.
            overwrite(self._tally_file, b"")
            file.seek(start)
            file.write(b"\n".rjust(tally.expired_before - start))

    def _compact(self) -> None:
        self._tally_file.unlink(missing_ok=True)
        self._lines.rewrite(self.kept(self._lines))
