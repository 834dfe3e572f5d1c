"""`forget` at 20,000 revisions, beside one replay of that history: python -m tests.bench.forget

Also the search for forgotten text that an import makes, beside a plain search for the text itself.
"""

import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from boundmem.folder.folder import Folder
from boundmem.folder.history import History, Revision, describe
from boundmem.places import Home
from boundmem.store.encoding import Content
from boundmem.store.entry import SEPARATOR
from boundmem.upkeep.forget.run import Forgetting
from boundmem.upkeep.forgotten import Forgotten, folded

REVISIONS = 20_000
ENTRY = "The deploy to staging failed because the migration locks the orders table, attempt {}."


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def long_lived(root):
    """A store of 80 entries, in which one is replaced at each revision and the first never is."""
    folder, entries, before = Folder.open(root), ["Quokka.", *map(ENTRY.format, range(79))], None
    revisions, now = [], datetime.now(UTC)
    for number in range(1, REVISIONS + 1):
        entries[1 + number % 79] = ENTRY.format(f"no. {number}")
        after = Content(SEPARATOR.join(entries) + "\n")
        revisions.append(Revision(1, number, now, "cli", "replace", (describe("MEMORY.md", before, after),)))
        before = after
    History(folder.home).log.append(revisions)
    folder.directory.mkdir()
    (folder.directory / "MEMORY.md").write_bytes(before.encode())
    folder.read_stores()
    return folder


def forgetting(root):
    folder = long_lived(root)
    for label, text in (("in no revision", "wombat"), ("in 79", "no. 10000."), ("in all", "quokka")):
        replay = seconds(lambda: sum(1 for _ in History(folder.home).oldest_versions("MEMORY.md")))
        run = Forgetting(folder, "cli", text)
        preview, erase = seconds(run.preview), seconds(run.erase)
        ratio = (preview + erase) / replay
        print(
            f"{label}: preview {preview:.1f} s, erase {erase:.1f} s; {ratio:.1f}x a replay ({replay:.1f} s)"
        )


def sieving(root):
    forgotten, needles = Forgotten(Home(root)), [f"{number} quokkas" for number in range(10)]
    for needle in needles:
        forgotten.add(needle)
    turns = [ENTRY.format(number) * 5 for number in range(100_000)]
    ours = seconds(lambda: any(map(forgotten.holds, turns)))
    plain = seconds(lambda: any(needle in text for text in map(folded, turns) for needle in needles))
    print(f"100,000 turns against 10 fingerprints: {ours:.1f} s; {ours / plain:.1f}x a search for the texts")


def main():
    with tempfile.TemporaryDirectory() as name:
        forgetting(Path(name, "history"))
        sieving(Path(name, "import"))


if __name__ == "__main__":
    main()
