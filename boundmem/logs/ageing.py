"""The clock by which turns age. It remembers its readings, so that a wrong system clock erases nothing.

- A leap forward of over three days is not believed until the clock has run on from it for three more.
  A wrong clock is set right by then, and a real absence only delays expiry.
- A time in the future counts as the moment when the clock was set back, so it ages like any other.
- Turns said while the clock was behind count as said when it fell behind.
"""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from boundmem.disk.atomic import read_if_present, write_atomic

DAY = 86_400
_DOUBT_SECONDS = 3 * DAY
# Less than this is no change worth a write, and no jump.
_SLACK_SECONDS = 60
_SPANS_KEPT = 10


class Clock(msgspec.Struct, kw_only=True, omit_defaults=True):
    """All times are Unix seconds, as the system clock gave them."""

    v: int
    seen: float
    fell_at: float
    # While a leap is doubted: the readings before and after it.
    leap: tuple[float, float] | None = None
    # While the clock is behind an earlier reading: the readings before and after it fell.
    fall: tuple[float, float] | None = None
    # Spans in which it proved to be behind: first reading, last reading, and the time that they count as.
    behind: list[tuple[float, float, float]] = []

    @property
    def believed(self) -> float:
        return self.leap[0] if self.leap else self.seen

    def is_future(self, moment: float) -> bool:
        return moment > self.seen + _SLACK_SECONDS

    def date(self, moment: float) -> float:
        """Return the time from which something dated `moment` ages."""
        for first, last, true in self.behind:
            if first - _SLACK_SECONDS <= moment <= last + _SLACK_SECONDS:
                moment = max(moment, true)
        return self.fell_at if self.is_future(moment) else moment

    def advance(self, now: float) -> None:
        step = now - self.seen
        if step < -_SLACK_SECONDS:
            before, self.fell_at = self.believed, now
            self.leap = (before, now) if now - before > _DOUBT_SECONDS else None
            if now < before:
                self.fall = (self.fall[0] if self.fall else before, now)
        elif self.fall and now >= self.fall[0]:
            self.behind = [*self.behind, (self.fall[1], self.seen, self.fall[0])][-_SPANS_KEPT:]
            self.fall = None
        # A second leap of over a year is a clock running wild, and confirms nothing.
        if self.leap and now - self.leap[1] >= _DOUBT_SECONDS and step <= 366 * DAY:
            self.leap = None
        if step > _DOUBT_SECONDS:
            self.leap = (self.believed, now)
        self.seen = now


def read_clock(path: Path, witness: Path, *, met_future: bool = False) -> Clock:
    """Take a reading and keep it in `path`. The first is compared with the time when `witness` changed."""
    now, saved = time.time(), None
    with suppress(msgspec.DecodeError, UnicodeDecodeError, OSError):
        saved = msgspec.json.decode(read_if_present(path) or b"", type=Clock)
    clock = saved or Clock(v=1, seen=witness.stat().st_mtime if witness.exists() else now, fell_at=now)
    is_news = not saved or abs(now - clock.seen) > _SLACK_SECONDS
    clock.advance(now)
    if met_future and now - clock.fell_at > DAY:
        clock.fell_at, is_news = now, True
    if is_news:
        with suppress(OSError):
            write_atomic(path, msgspec.json.encode(clock), durable=False)
    return clock
