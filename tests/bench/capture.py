"""A capture at 100,000 turns beside one at 1,000, with and without retention: python -m tests.bench.capture

The two homes take turns, so that a busy machine slows both alike.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from boundmem import Memory
from boundmem.config import CaptureConfig
from boundmem.logs.turn import new_turn
from boundmem.logs.turns import TurnLog
from boundmem.places import Home
from tests.support.basics import configure

TEXT = "The deploy to staging failed again because the migration locks the orders table, attempt {}."


def session_with(root, turns, retention):
    earlier = [new_turn(TEXT.format(number), session=str(number // 50)) for number in range(turns)]
    TurnLog(Home(root), CaptureConfig()).add(earlier)
    configure(root, capture={"maxTurns": turns, "maxAgeDays": 365} if retention else {})
    return Memory.open(root).session(cwd=root)


def microseconds(session, number):
    start = time.perf_counter()
    session.capture(TEXT.format(number))
    return (time.perf_counter() - start) * 1e6


def main():
    for retention in (False, True):
        with tempfile.TemporaryDirectory() as name:
            sessions = [session_with(Path(name, str(turns)), turns, retention) for turns in (1_000, 100_000)]
            rounds = [[microseconds(session, number) for session in sessions] for number in range(2_000)]
        small, large = map(median, zip(*rounds, strict=True))
        print(
            f"retention {'on' if retention else 'off'}: {small:.0f} and {large:.0f} µs, {large / small:.2f}x"
        )


if __name__ == "__main__":
    main()
