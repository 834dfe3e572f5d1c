"""What a dream shows a model of real work: python -m tests.bench.dream_pages DATA_FOLDER [--print]

The folder holds work-sessions.jsonl and work-questions.jsonl (see docs/benchmarks.md). Each calendar week is
captured into one home, and then read through the `dream` tool as a dream at that week's end would.
"""

import json
import os
import sys
import tempfile
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

from boundmem import Memory
from boundmem.curate.dream.evidence import checked
from boundmem.curate.dream.plan import Citation
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.logs.turn import new_turn
from boundmem.logs.turns import TurnLog


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def turns_of(data):
    for number, session in enumerate(rows_of(data / "work-sessions.jsonl")):
        for row in session["turns"]:
            details = {key: row[key] for key in ("role", "ref", "argument", "failed") if key in row}
            details |= {"at": datetime.fromisoformat(row["at"]), "speaker": row.get("tool")}
            if turn := new_turn(row["text"], session=f"s{number}", project="cli-00000000", **details):
                yield turn


def monday_of(turn):
    return turn.at.date() - timedelta(days=turn.at.weekday())


def pages_since(session, day):
    pages = [{"next_page": 1}]
    while number := pages[-1].get("next_page"):
        pages.append(session.call("dream", {"action": "read", "since": f"{day}T00:00Z", "page": number}))
    return pages[1:]


def can_be_cited(turn, answer):
    try:
        return bool(checked(Citation(turn.id, answer), {turn.id: turn}))
    except RefusedError:
        return False


def report_evidence(data, turns, shown):
    by_ref = {turn.ref: turn for turn in turns}
    questions = [row for row in rows_of(data / "work-questions.jsonl") if row["kind"] == "preference"]
    evidence = [(by_ref[ref], row["answers"]) for row in questions for ref in row["evidence"]]
    own = [(turn, [a for a in answers if a in turn.text]) for turn, answers in evidence if turn.by_person]
    seen = [(turn, answers, shown[turn.id]["user"]) for turn, answers in own if turn.id in shown]
    print(
        f"{len(questions)} preference questions have {len(evidence)} evidence turns, {len(own)} the person's:"
    )
    print(f"  shown {len(seen)}, uncut {sum(turn.text == text for turn, _, text in seen)}")
    print(f"  with every answer in view {sum(all(a in text for a in answers) for _, answers, text in seen)}")
    print(f"  accepted as evidence {sum(all(can_be_cited(t, a) for a in answers) for t, answers, _ in seen)}")


def main(data):
    turns, shown = sorted(turns_of(data), key=lambda turn: turn.at), {}
    with tempfile.TemporaryDirectory() as root:
        os.environ.update(PI_CODING_AGENT_DIR=root, BOUNDMEM_HOME=f"{root}/home")
        memory, folder = Memory.open(), Folder.open()
        log = TurnLog(folder.home, folder.config.capture)
        for monday, week in groupby(turns, monday_of):
            with log.importing():
                log.add(week)
            pages = pages_since(memory.session(), monday)
            rows = [row for page in pages for run in page["sessions"] for row in run["messages"]]
            shown |= {row["turn"]: row for row in rows}
            sizes = [len(json.dumps(page, ensure_ascii=False)) for page in pages]
            print(f"{monday}: {len(rows)} messages, {len(pages)} pages, {sum(sizes):,} characters")
            if "--print" in sys.argv:
                print("\n".join(json.dumps(row, ensure_ascii=False) for row in rows))
        report_evidence(data, turns, shown)
        print(memory.dream().summary)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
