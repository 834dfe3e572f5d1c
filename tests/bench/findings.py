"""The plain rules on model-labelled messages, and what checkpoints cost as history grows.

python -m tests.bench.findings
"""

import statistics
import tempfile
import time
from pathlib import Path

from boundmem import Memory
from boundmem.claims.extraction import findings_in
from boundmem.claims.lookup import update_graph
from boundmem.curate.checkpoints.schedule import EVERY
from boundmem.curate.checkpoints.summary import rolled
from boundmem.folder.folder import Folder
from boundmem.logs.checkpoints.log import Checkpoint, Checkpoints
from boundmem.logs.turn import new_turn
from boundmem.logs.turns import TurnLog
from tests.support.findings import cases, kinds, relation

ROUNDS = 15


def quality(name):
    messages, pairs = cases(name)["messages"], cases(name)["pairs"]
    claims = [kinds(row["text"]) == row["kinds"] for row in messages if row["kinds"]]
    others = [bool(kinds(row["text"])) for row in messages if not row["kinds"]]
    judged = [(row["relation"], relation(row["older"], row["newer"])) for row in pairs]
    right = sum(wanted == got for wanted, got in judged)
    wrongly = sum(got == "replaces" != wanted for wanted, got in judged)
    print(f"{name}: found {sum(claims)}/{len(claims)}, false findings {sum(others)}/{len(others)}, ", end="")
    print(f"pairs right {right}/{len(pairs)}, wrongly replaced {wrongly}")


def history(root, count):
    """`count` turns in one project, 20 to a session, all checkpointed."""
    memory, folder = Memory.open(root / "home"), Folder.open(root / "home")
    project, log, turns = memory.session(cwd=root).project, Checkpoints(folder.home), []
    for start in range(0, count, EVERY):
        session = f"s{start // 20}"
        texts = [f"Please look at the failing import in module {start + n}." for n in range(EVERY - 2)]
        texts += [
            f"We decided to use tool{start} for job {start % 700}.",
            f"Host{start % 500} is on port {start}.",
        ]
        said = [new_turn(text, session=session, project=project) for text in texts]
        found = tuple(findings_in(said))
        turns += said
        ids, summary = tuple(turn.id for turn in said), rolled((), said, found)
        log.append(
            Checkpoint(
                v=1,
                session=session,
                project=project,
                at=said[-1].at,
                turns=ids,
                findings=found,
                summary=summary,
            )
        )
    TurnLog(folder.home, folder.config.capture).add(turns)
    update_graph(folder)
    return memory


def timed(memory, root, number):
    """A start that finds a killed session, and then a capture, checkpoints included."""
    memory.session(cwd=root).capture(f"We decided to use killed{number} for recovery.")
    started = time.perf_counter()
    session = memory.session(cwd=root)
    middle = time.perf_counter()
    for turn in range(EVERY):
        session.capture(f"Rack{number} is on port {number}." if not turn else "Please go on with the work.")
    return middle - started, (time.perf_counter() - middle) / EVERY


def main():
    quality("tuned")
    quality("unseen")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        homes = {
            count: (history(Path(root), count), root) for count, root in ((2000, small), (100_000, large))
        }
        rounds = [{count: timed(*home, n) for count, home in homes.items()} for n in range(ROUNDS)]
        for count in homes:
            start, capture = (statistics.median(one[count][part] for one in rounds) for part in (0, 1))
            print(f"{count:,} turns: start {start * 1000:.0f} ms, capture {capture * 1000:.1f} ms")


if __name__ == "__main__":
    main()
