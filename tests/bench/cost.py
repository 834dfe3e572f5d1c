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

import msgspec

from boundmem import Memory, places
from boundmem.folder.folder import Folder
from boundmem.logs.turn import Turn
from boundmem.store.entry import SEPARATOR
from boundmem.upkeep.forget.run import Forgetting

TURNS, ENTRIES = 5_000, 1_000
# A process's peak starts at its parent's size, so a small one starts the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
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


def run(home, *arguments):
    """The peak memory in MB, and the CPU seconds, of a command."""
    command = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, "-m", "boundmem", *arguments]
    result = subprocess.run(command, env=os.environ | {"BOUNDMEM_HOME": str(home)}, capture_output=True)
    assert result.returncode == 0, result.stderr
    peak, seconds = map(float, result.stdout.split())
    return peak / (2**20 if sys.platform == "darwin" else 2**10), seconds


def imported(home):
    peak, _ = run(f"{home}-copy", "import", "export", f"{home}.jsonl", "--yes")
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


def compare(label, unit, small, large):
    print(f"{label}: {small:.2f} {unit}, then {large:.2f} {unit}: {large / small:.2f}x")


def measure(root):
    homes = [with_turns(root / f"turns-{count}", count) for count in (TURNS, TURNS * 10)]
    sizes = f"{TURNS:,} and {TURNS * 10:,} turns"
    compare(f"export of {sizes}", "MB", *(run(home, "export", f"{home}.jsonl")[0] for home in homes))
    for label in ("import", "repeated import"):
        compare(f"{label} of {sizes}", "MB", *map(imported, homes))
    forget(root / "warm-up")
    times = (forget_in_an_archive(root / f"archive-{count}", count) for count in (ENTRIES, ENTRIES * 10))
    compare(f"forget of half of {ENTRIES:,} and {ENTRIES * 10:,} entries", "s", *times)
    compare(f"forget of one of {sizes}", "s", *(forget(f"{home}-copy") for home in homes))

    build = run(homes[0], "search", "quokka")[1]
    erase, search = run(homes[0], "forget", "quokka", "--yes")[1], run(homes[0], "search", "wombat")[1]
    assert not Memory.open(homes[0]).search("quokka")
    print(
        f"{TURNS:,} turns: the search that builds the index {build:.2f} s; forget {erase:.2f} s; "
        f"the next search {search:.2f} s, {search / build:.2f}x the build"
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        os.environ["PI_CODING_AGENT_DIR"] = name
        measure(Path(name))


if __name__ == "__main__":
    main()
