"""What the review lists on real sessions: python -m tests.bench.review SESSIONS.jsonl QUESTIONS.jsonl

The sessions are replayed twice. First the stores stay empty. Then an agent saves each sentence that holds
the answer to a question, when it is said. Every item is printed, so that it can be judged.
"""

import argparse
import json
import re
import tempfile
import time
from datetime import datetime
from pathlib import Path

from boundmem.folder.folder import Folder
from boundmem.language.sentences import sentences
from boundmem.session import Session
from boundmem.upkeep.review.listing import review
from tests.support.basics import configure


def plain(text):
    return " ".join(re.sub("[`*]", "", text.lower()).split())


def notes(turn, answers):
    found = (one for one in sentences(turn["text"]) if any(each in plain(one) for each in answers))
    return [one for one in found if 15 < len(one) < 400 and not one.endswith(":")][:1]


def replay(root, sessions, answers):
    folder = Folder.open(configure(root / "home", memoryCharLimit=100_000))
    flagged = 0
    for number, turns in enumerate(sessions):
        session = Session(folder, root, f"s{number}")
        for turn in (turn for turn in turns if turn["role"] in ("user", "assistant")):
            # Entries are saved now, so the turns that are to come after them must be said now too.
            at = None if answers else datetime.fromisoformat(turn["at"])
            session.capture(turn["text"], role=turn["role"], at=at)
            for note in notes(turn, answers[turn["ref"]]) if turn["ref"] in answers else ():
                flagged += "related_entries" in session.call("memory", {"action": "add", "content": note})
        session.close()
    started = time.process_time()
    items = review(folder).items
    took = time.process_time() - started
    for item in items:
        print(f"{item.kind}\n{item.text}")
    first, last = (datetime.fromisoformat(turns[0]["at"]) for turns in (sessions[0], sessions[-1]))
    print(
        f"{len(folder.read_stores()['memory'].entries)} entries, {flagged} adds flagged, {len(items)} items, "
        f"{len(items) * 7 / (last - first).days:.1f} a week, listed in {took * 1000:.0f} ms\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("questions", type=Path)
    options = parser.parse_args()
    sessions = [json.loads(line)["turns"] for line in options.sessions.read_bytes().splitlines()]
    answers = {}
    for question in map(json.loads, options.questions.read_bytes().splitlines()):
        for ref in question["evidence"]:
            answers.setdefault(ref, []).extend(map(plain, question["answers"]))
    for saved in ({}, answers):
        with tempfile.TemporaryDirectory() as root:
            replay(Path(root), sessions, saved)


if __name__ == "__main__":
    main()
