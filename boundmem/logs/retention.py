"""Retention of turns by count and by age, at a cost that does not grow with the log.

The log is a few runs of turns in order of time: an import of old turns starts a new run. A disposable
tally keeps the count and each run's oldest turn, so a capture reads only the lines that expire.
Retention does not wait for a busy lock: the next capture or session finishes the work.
"""

import heapq
from contextlib import suppress
from math import inf

import msgspec

from boundmem import places
from boundmem.config import CaptureConfig
from boundmem.disk.atomic import overwrite, read_if_present
from boundmem.disk.jsonl import Cursor, Erased, JsonLines, News
from boundmem.disk.lock import LockedError, locked
from boundmem.logs.ageing import DAY, Clock
from boundmem.logs.turn import Turn
from boundmem.places import Home

# Concurrent sessions finish their turns a little out of order.
_DISORDER_SECONDS = 3600
_LEAST_WASTE = 64 * 1024
_WAIT_SECONDS = 0.1


class _Run(msgspec.Struct, array_like=True):
    start: int
    end: int
    oldest: float
    newest: float


class _Tally(msgspec.Struct):
    v: int = 2
    # The clock's `seen` and `fell_at` when counting began. The order of turns depends on them.
    began: float = 0
    fell_at: float = 0
    counted: Cursor = Cursor()
    turns: int = 0
    bytes: int = 0
    runs: list[_Run] = []
    # The turns that retention erased last. Any other erasure calls for a recount.
    erased: set[str] = set()


class Retention:
    def __init__(self, home: Home, log: JsonLines[Turn], config: CaptureConfig, clock: Clock) -> None:
        self._log = log
        self._config = config
        self._tally_file = home.path(places.TURN_TALLY)
        self._lock = home.lock(places.TURN_TALLY)
        self._clock = clock

    def is_too_old(self, turn: Turn) -> bool:
        """Judge a turn that is not in the log yet. One stamped in the future is new."""
        return not self._clock.is_future(turn.at.timestamp()) and self._date(turn) < self._cutoff

    def apply(self) -> None:
        """Erase what has expired."""
        with suppress(LockedError), locked(self._lock, 0):
            tally, expired = self._expired(self._saved_tally())
            if not self._log.erase_at(expired, durable=False, wait=_WAIT_SECONDS):
                return
            tally.erased = {cursor.key for cursor in expired}
            overwrite(self._tally_file, msgspec.json.encode(tally))
            if tally.counted.end - tally.bytes > max(_LEAST_WASTE, tally.bytes):
                self._log.compact(_WAIT_SECONDS)

    @property
    def _cutoff(self) -> float:
        days = self._config.max_age_days
        return -inf if days is None else self._clock.believed - days * DAY

    def _date(self, turn: Turn) -> float:
        return self._clock.date(turn.at.timestamp())

    def _saved_tally(self) -> _Tally:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            tally = msgspec.json.decode(read_if_present(self._tally_file) or b"", type=_Tally)
            is_recent = abs(self._clock.seen - tally.began) < DAY
            if tally.v == 2 and is_recent and tally.fell_at == self._clock.fell_at:
                return tally
        return self._new_tally()

    def _new_tally(self) -> _Tally:
        return _Tally(began=self._clock.seen, fell_at=self._clock.fell_at)

    def _expired(self, tally: _Tally) -> tuple[_Tally, list[Cursor]]:
        """Bring the tally up to date, and take the expired turns out of it."""
        with self._log.follow(tally.counted) as news:
            if not self._count(news, tally, tally.erased if tally.counted.end else None):
                tally, news.restarted, news.changes = self._new_tally(), False, news.read(0)
                self._count(news, tally, None)
            most, cutoff, expired = self._config.max_turns or inf, self._cutoff, []
            heads = sorted((run.oldest, number) for number, run in enumerate(tally.runs))
            while heads and (tally.turns > most or heads[0][0] < cutoff):
                _, number = heapq.heappop(heads)
                run = tally.runs[number]
                turns = (
                    (turn, cursor) for turn, cursor in news.read(run.start) if not isinstance(turn, Erased)
                )
                first, second = next(turns, None), next(turns, None)
                if not first or first[1].start != run.start:
                    # Another process has just erased it.
                    return self._new_tally(), []
                expired.append(first[1])
                tally.turns -= 1
                tally.bytes -= first[1].end - first[1].start
                if second and second[1].start < run.end:
                    run.start, run.oldest = second[1].start, self._date(second[0])
                    heapq.heappush(heads, (run.oldest, number))
                else:
                    run.start = run.end
            tally.runs = [run for run in tally.runs if run.start < run.end]
            return tally, expired

    def _count(self, news: News[Turn], tally: _Tally, own: set[str] | None) -> bool:
        """Count the new turns. Return False if turns that are not our `own` expired ones have gone.

        A count from the start has None for `own`: it never saw the turns that were erased.
        """
        if news.restarted:
            return False
        for change, cursor in news.changes:
            tally.counted = cursor
            if isinstance(change, Erased):
                if own is not None and not own.issuperset(change.ids):
                    return False
                continue
            date = self._date(change)
            if not tally.runs or date < tally.runs[-1].newest - _DISORDER_SECONDS:
                tally.runs.append(_Run(cursor.start, cursor.end, date, date))
            run = tally.runs[-1]
            run.end, run.newest = cursor.end, max(run.newest, date)
            tally.turns += 1
            tally.bytes += cursor.end - cursor.start
        return True
