"""The clock by which turns age and are ordered. It keeps readings, to notice a wrong system clock.

- A leap forward of over three days is not believed until the clock has run on from it for three more.
  A wrong clock is set right by then, and a real absence only delays expiry.
- A time in the future counts as the moment when the clock was set back, so it ages like any other.
- Turns said while the clock was behind count as said when it fell behind.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec

from boundmem import places
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.places import Home

DAY = 86_400
_DOUBT_SECONDS = 3 * DAY
# A smaller step back is no jump, and a time this little ahead is not the future.
_SLACK_SECONDS = 60
# Readings closer together than this are not saved.
_TICK_SECONDS = 1
_PAUSE_SECONDS = 3600
_SPANS_KEPT = 20


class Span(NamedTuple):
    """Readings of a wrong clock, and the time that they count as."""

    first: float
    last: float
    counts_as: float
    # The corrected clock has since reached these readings, so a time among them may be right.
    reached: bool = False


class Clock(msgspec.Struct, kw_only=True, omit_defaults=True):
    """All times are Unix seconds, as the system clock gave them."""

    v: int
    seen: float
    # The first reading since the last pause or jump.
    since: float = 0
    # When it was last set back. A future time that is in no span counts as this.
    fell_at: float
    # While a leap is doubted: the readings before and after it.
    leap: tuple[float, float] | None = None
    # While the clock is behind an earlier reading: the readings before and after it fell.
    fall: tuple[float, float] | None = None
    ahead: list[Span] = []
    behind: list[Span] = []

    @property
    def believed(self) -> float:
        return self.leap[0] if self.leap else self.seen

    def is_future(self, moment: float) -> bool:
        return moment > self.seen + _SLACK_SECONDS

    def is_right_until(self, at: datetime) -> bool:
        """True if no time up to this one needs correcting."""
        return not (self.ahead or self.behind or self.is_future(at.timestamp()))

    def date(self, moment: float) -> float:
        """Return the time at which something stamped `moment` counts as said."""
        for span in self.behind:
            if span.first <= moment <= span.last:
                moment = max(moment, span.counts_as)
        if not self.is_future(moment):
            return moment
        spans = [
            (span.last - span.first, span.counts_as)
            for span in self.ahead
            if span.first <= moment <= span.last
        ]
        return min(min(spans)[1] if spans else self.fell_at, self.seen)

    def when(self, at: datetime) -> datetime:
        """Return the time by which to order a turn. A wrong clock's stamp is corrected even once it is past.

        `date` accepts such a stamp for ageing, since erasing late is safer than erasing early.
        """
        moment = at.timestamp()
        wrong = (
            span.counts_as for span in self.ahead if span.first <= moment <= span.last and not span.reached
        )
        date = min([self.date(moment), *wrong])
        return at if date == moment else datetime.fromtimestamp(date, at.tzinfo)

    def advance(self, now: float) -> None:
        step = now - self.seen
        if step < -_SLACK_SECONDS:
            before, self.fell_at = self.believed, now
            first = max(self.since, now)
            self.add_ahead(Span(first - _TICK_SECONDS, self.seen + 2 * _TICK_SECONDS, now))
            self.leap = (before, now) if now - before > _DOUBT_SECONDS else None
            if now < before:
                self.fall = (self.fall[0] if self.fall else before, now)
        elif self.fall and now >= self.fall[0]:
            (high, low), self.fall = self.fall, None
            # If it caught up more by running than by this step, it was ahead before, not behind since.
            if high - self.seen > self.seen - low:
                span = Span(
                    low - _TICK_SECONDS, self.seen + 2 * _TICK_SECONDS, min(high + _TICK_SECONDS, now)
                )
                self.behind = [*self.behind, span][-_SPANS_KEPT:]
                self.ahead = [span for span in self.ahead if not low <= span.counts_as <= self.seen]
        # A second leap of over a year shows a faulty clock, so it does not confirm the first.
        if self.leap and now - self.leap[1] >= _DOUBT_SECONDS and step <= 366 * DAY:
            self.leap = None
        if step > _DOUBT_SECONDS:
            self.leap = (self.believed, now)
        if not -_SLACK_SECONDS <= step <= _PAUSE_SECONDS:
            self.since = now
        self.seen = now
        self.ahead = [
            span._replace(reached=True) if span.first <= now <= span.last else span for span in self.ahead
        ]

    def add_ahead(self, span: Span) -> None:
        self.ahead.append(span)
        if len(self.ahead) > _SPANS_KEPT and self.ahead.pop(0).counts_as > self.fell_at + DAY:
            self.fell_at = span.counts_as


def read_clock(home: Home, stamped: Iterable[datetime] = (), *, save: bool = True) -> Clock:
    """Take a reading. Future times among those `stamped` on new turns count as said now."""
    now, path, saved = time.time(), home.path(places.TURN_CLOCK), None
    with suppress(msgspec.DecodeError, UnicodeDecodeError, OSError):
        saved = msgspec.json.decode(read_if_present(path) or b"", type=Clock)
    clock = saved or Clock(v=1, seen=now, since=now, fell_at=now)
    if not saved:
        # With no saved clock, the log's last change is the only earlier reading.
        with suppress(OSError):
            clock.seen = home.path(places.TURNS).stat().st_mtime
    has_moved = not saved or abs(now - clock.seen) > _TICK_SECONDS
    clock.advance(now)
    if future := [moment for at in stamped if clock.is_future(moment := at.timestamp())]:
        clock.add_ahead(Span(min(future), max(future), now))
    if save and (has_moved or future):
        with suppress(OSError):
            write_atomic(path, msgspec.json.encode(clock), durable=False)
    return clock
