"""Which turns of an import the log already has. Only hashes are held, so the turns can be streamed.

The same words at the same moment are one turn, in any session: a fork copies its parent's turns.
Capture and other tools record other times than a transcript does, so within a session equal words
are matched one for one, the nearest in time first. A request that capture worded otherwise, such as a slash
command, is matched by its time alone.

An export is `verbatim`: its turns come from a log like this one. So none is worded otherwise, and equal
turns in a row, such as two edits of one file at one moment, are two turns.
"""

import time
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from enum import IntEnum
from math import inf
from typing import NamedTuple

from boundmem.config import CaptureConfig
from boundmem.logs.passwords import without_passwords
from boundmem.logs.turn import Turn

# Each program cuts a tool's output in its own way, but all keep this much of its start.
_TOOL_START = 64
_SAME_REQUEST_SECONDS = 5


class Verdict(IntEnum):
    NEW = 0
    HERE = 1
    # The log lacks it, and retention would not keep it.
    EXPIRED = 2


class _Logged(NamedTuple):
    loose: int
    thread: int
    at: float
    is_request: bool


class _Repeats:
    """Counts equal turns within a run of turns of one moment."""

    def __init__(self) -> None:
        self._at: datetime | None = None
        self._seen: dict[int, int] = {}

    def number(self, key: int, turn: Turn) -> int:
        if turn.at != self._at:
            self._at, self._seen = turn.at, {}
        self._seen[key] = self._seen.get(key, 0) + 1
        return self._seen[key]


class Overlap:
    def __init__(self, typed: Callable[[str], str] = str, *, verbatim: bool = False) -> None:
        """`typed` takes a host's blocks out of a user's turn. Turns with no origin may still hold some."""
        self._typed, self._verbatim, self._repeats = typed, verbatim, _Repeats()
        # For each added turn that the log has under another time: its number, and the log's time.
        self.logged_at: dict[int, float] = {}
        self._exact, self._loose, self._threads, self._times = array("q"), array("q"), array("q"), array("d")

    def add(self, turn: Turn) -> None:
        exact, loose, thread = self._keys(turn, self._repeats)
        self._exact.append(exact)
        self._loose.append(loose)
        self._threads.append(thread)
        self._times.append(turn.at.timestamp())

    def verdicts(self, log: Iterable[Turn], config: CaptureConfig) -> bytearray:
        """A `Verdict` for each added turn, in order."""
        first: dict[int, int] = {}
        for index, exact in enumerate(self._exact):
            first.setdefault(exact, index)
        verdicts = bytearray(len(self._exact))
        logged_times, threads = array("d"), set(self._threads)
        unmatched: list[_Logged] = []
        repeats = _Repeats()
        for turn in log:
            exact, loose, thread = self._keys(turn, repeats)
            logged_times.append(turn.at.timestamp())
            if exact in first:
                verdicts[first[exact]] = Verdict.HERE
            elif thread in threads:
                unmatched.append(_Logged(loose, thread, logged_times[-1], turn.role == "user"))
        left = self._match(self._loose, [(each.loose, each) for each in unmatched], inf, first, verdicts)
        requests = [(each.thread, each) for each in left if each.is_request and not self._verbatim]
        self._match(self._threads, requests, _SAME_REQUEST_SECONDS, first, verdicts)
        self._expire(
            [index for index in first.values() if not verdicts[index]], logged_times, config, verdicts
        )
        for index, exact in enumerate(self._exact):
            if first[exact] != index:
                verdicts[index] = verdicts[first[exact]] or Verdict.HERE
        return verdicts

    def _match(
        self,
        keys: Sequence[int],
        logged: list[tuple[int, _Logged]],
        seconds: float,
        first: dict[int, int],
        verdicts: bytearray,
    ) -> list[_Logged]:
        """Pair each logged turn with the nearest new turn that has its key. Return those left over."""
        candidates: dict[int, list[int]] = {key: [] for key, _ in logged}
        time_of, left = self._times.__getitem__, []
        for index in sorted(
            (i for i in first.values() if not verdicts[i] and keys[i] in candidates), key=time_of
        ):
            candidates[keys[index]].append(index)
        for key, turn in logged:
            indexes = candidates[key]
            place = bisect_left(indexes, turn.at, key=time_of)
            near = [
                (abs(time_of(indexes[n]) - turn.at), n) for n in (place - 1, place) if 0 <= n < len(indexes)
            ]
            if near and min(near)[0] <= seconds:
                index = indexes.pop(min(near)[1])
                verdicts[index], self.logged_at[index] = Verdict.HERE, turn.at
            else:
                left.append(turn)
        return left

    def _expire(
        self, absent: list[int], logged_times: Iterable[float], config: CaptureConfig, verdicts: bytearray
    ) -> None:
        oldest = -inf if config.max_age_days is None else time.time() - config.max_age_days * 86_400
        expired = [index for index in absent if self._times[index] < oldest]
        if config.max_turns is not None:
            # Of two turns with one time, the one in the log stays.
            by_age = [*((self._times[index], index) for index in absent), *((at, inf) for at in logged_times)]
            expired += [int(index) for _, index in sorted(by_age)[: -config.max_turns] if index != inf]
        for index in expired:
            verdicts[index] = Verdict.EXPIRED

    def _keys(self, turn: Turn, repeats: _Repeats) -> tuple[int, int, int]:
        """Hashes of (words and moment, words and session, role and session)."""
        text = turn.text
        if turn.origin is None:
            # An earlier release logged a prompt whole, and some passwords with it.
            text = without_passwords(self._typed(text) if turn.role == "user" else text)
        if turn.role == "tool":
            text = "".join(text.split(None, _TOOL_START)[:_TOOL_START])[:_TOOL_START]
        else:
            text = "".join(text.split())
        words = hash((turn.role, text))
        exact = hash((words, turn.at, turn.argument))
        if self._verbatim:
            exact, words = hash((exact, repeats.number(exact, turn))), hash((words, turn.argument))
        return exact, hash((words, turn.session)), hash((turn.role, turn.session))
