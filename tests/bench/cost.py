"""Whether cost follows the work, at one size and at ten times it: python -m tests.bench.cost

The peak memory of `export` and `import`, the CPU time of `forget`, and what `forget` costs the index.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec

from boundmem import Memory, places
from boundmem.folder.folder import Folder
from boundmem.logs.turn import Turn
from boundmem.store.entry import SEPARATOR
from boundmem.upkeep.forget.run import Forgetting
from tests.support.sealed import holders

TURNS, ENTRIES = 5_000, 1_000
# A process's peak starts at its parent's size, so a small one starts the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def with_turns(root, count):
    """Turns of 60 random words, 50 to a session. One of them holds "quokka"."""
    chance, start = random.Random(0), datetime(2025, 1, 1, tzinfo=UTC)
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=6)) for _ in range(5_000)]
    path = places.Home(root).path(places.TURNS)
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        for number in range(count):
            text = " ".join(chance.choices(words, k=60)) + " quokka" * (number == count // 2)
            role, at = ("user", "assistant")[number % 2], start + timedelta(minutes=number)
            turn = Turn(v=1, id=f"{number:016x}", session=f"s{number // 50}", role=role, at=at, text=text)
            file.write(msgspec.json.encode(turn) + b"\n")
    return root


def peak_memory(home, *arguments):
    """A command's peak memory in MB."""
    command = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, "-m", "boundmem", *arguments]
    result = subprocess.run(command, env=os.environ | {"BOUNDMEM_HOME": str(home)}, capture_output=True)
    assert result.returncode == 0, result.stderr
    return float(result.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


def imported(home):
    peak = peak_memory(f"{home}-copy", "import", "export", f"{home}.jsonl", "--yes")
    # This ends the process that the import left to build the index.
    shutil.rmtree(Path(f"{home}-copy", "index"), ignore_errors=True)
    return peak


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def forget(root):
    return cpu_seconds(Forgetting(Folder.open(root), "cli", "quokka").erase)


def forget_in_an_archive(root, count):
    entries = (f"The {('quokka', 'wombat')[number % 2]} dug hole {number}." for number in range(count))
    (root / "memory/archive").mkdir(parents=True)
    (root / "memory/archive/2025-laptop.md").write_text(SEPARATOR.join(entries) + "\n", "utf-8")
    return forget(root)


class Times(NamedTuple):
    build: float
    forget: float
    search: float


def forget_between_searches(root):
    memory = Memory.open(root)
    times = Times(
        cpu_seconds(lambda: memory.search("quokka")),
        forget(root),
        cpu_seconds(lambda: memory.search("wombat")),
    )
    assert not holders("quokka", root)
    return times


def compare(label, unit, small, large):
    print(f"{label}: {small:.2f} {unit}, then {large:.2f} {unit}: {large / small:.2f}x")


def measure(root):
    homes = [with_turns(root / f"turns-{count}", count) for count in (TURNS, TURNS * 10)]
    sizes = f"{TURNS:,} and {TURNS * 10:,} turns"
    compare(f"export of {sizes}", "MB", *(peak_memory(home, "export", f"{home}.jsonl") for home in homes))
    for label in ("import", "repeated import"):
        compare(f"{label} of {sizes}", "MB", *map(imported, homes))
    forget_between_searches(with_turns(root / "warm-up", 10))
    forget_in_an_archive(root / "warm-up", 10)
    times = (forget_in_an_archive(root / f"archive-{count}", count) for count in (ENTRIES, ENTRIES * 10))
    compare(f"forget of half of {ENTRIES:,} and {ENTRIES * 10:,} entries", "s", *times)
    small, large = map(forget_between_searches, homes)
    compare(f"forget of one of {sizes}, all indexed", "s", small.forget, large.forget)
    for count, times in ((TURNS, small), (TURNS * 10, large)):
        print(
            f"{count:,} turns: building the index {times.build:.2f} s; the search after forget "
            f"{times.search:.3f} s, {times.search / times.build:.3f}x the build; with forget itself "
            f"{(times.forget + times.search) / times.build:.2f}x"
        )


def main():
    with tempfile.TemporaryDirectory() as name:
        os.environ["PI_CODING_AGENT_DIR"] = name
        measure(Path(name))


if __name__ == "__main__":
    main()
