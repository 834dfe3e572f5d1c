"""Recall on real coding sessions: python -m tests.bench.recall_replay SESSIONS.jsonl QUESTIONS.jsonl

The sessions are replayed in order into one new home, through the public API. The measure is what the model
gets to read: a text holds an answer if it contains one of the question's `answers`.

- Silent: `session.context` gives nothing but the memory check for a request that is not a session's first.
  A short request has up to eight words.
- In recall: `session.context` holds an answer. Every other question is asked in a new session, and the rest
  in a resumed session about something else.
- Beside a task: the same for the question's `request`, in a new session.
- In search: the first 5,000 characters of `memory_search`, with `query` alone, hold an answer.

The questions come in pairs. The weights were tuned on the first pair and every other one; the rest are held
out. Last come model-written prompts on other subjects, each in a new session, which should get nothing.
"""

import argparse
import json
import tempfile
import warnings
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from statistics import mean

from boundmem import Memory
from tests.support.basics import cases, configure
from tests.support.recall import model_folders

SEARCH_CHARS = 5_000
SHORT_WORDS = 8


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def folded(text):
    return " ".join(text.lower().replace("`", "").replace("*", "").split())


def holds_answer(text, question):
    return any(folded(answer) in folded(text) for answer in question["answers"])


def capture(session, turn):
    session.capture(
        turn["text"],
        role=turn["role"],
        speaker=turn.get("tool"),
        at=datetime.fromisoformat(turn["at"]),
        ref=turn["ref"],
        final=turn.get("final"),
        argument=turn.get("argument"),
        failed=turn.get("failed", False),
    )


def recalled(session, prompt):
    return session.context(prompt).replace(session.check, "").strip()


def replay(memory, project, sessions, *, ask=True):
    """Capture all turns. Return each request but a session's first, with what was recalled for it."""
    follow_ups = []
    for number, turns in enumerate(sessions):
        with memory.session(cwd=project, id=f"work-{number}") as session:
            is_first = True
            for turn in turns:
                if turn["role"] == "user":
                    if ask and not is_first:
                        follow_ups.append((turn["text"], recalled(session, turn["text"])))
                    is_first = False
                capture(session, turn)
    return follow_ups


def unrelated_session(sessions, question, number):
    """The id of a session of several requests that holds neither the evidence nor an answer."""
    for step in range(len(sessions)):
        turns = sessions[place := (number * 7 + step) % len(sessions)]
        text = " ".join(f"{turn['text']} {turn.get('argument', '')}" for turn in turns)
        is_related = holds_answer(text, question) or any(
            turn["ref"] in question["evidence"] for turn in turns
        )
        if not is_related and sum(turn["role"] == "user" for turn in turns) > 1:
            return f"work-{place}"
    return None


def searched(session, question):
    result = json.dumps(session.call("memory_search", {"query": question["question"]}), ensure_ascii=False)
    return result[:SEARCH_CHARS].replace('\\"', '"').replace("\\n", " ").replace("\\\\", "\\")


def ask_all(memory, project, sessions, questions):
    """Return, for each measure, the text that the model gets for each question."""
    texts = {"in search": [], "in recall": [], "beside a task": []}
    for number, question in enumerate(questions):
        resumed = unrelated_session(sessions, question, number) if number % 2 else None
        texts["in search"].append(searched(memory.session(cwd=project), question))
        texts["in recall"].append(recalled(memory.session(cwd=project, id=resumed), question["question"]))
        texts["beside a task"].append(recalled(memory.session(cwd=project), question["request"]))
    return texts


def halves(found):
    tuned = [one for number, one in enumerate(found) if number % 4 < 2]
    held_out = [one for number, one in enumerate(found) if number % 4 >= 2]
    return f"{mean(found):.2f} (tuned {mean(tuned):.2f}, held out {mean(held_out):.2f})"


@contextmanager
def new_home():
    with tempfile.TemporaryDirectory() as root, warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        project = Path(root, "project")
        project.mkdir()
        yield Path(root, "home"), project


def replay_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sessions", type=lambda path: [row["turns"] for row in read_lines(path)])
    parser.add_argument("questions", type=read_lines)
    return parser


def main(sessions, questions, modes, show):
    with new_home() as (home, project):
        follow_ups = replay(Memory.open(home), project, sessions)
        short = [text for request, text in follow_ups if len(request.split()) <= SHORT_WORDS]
        print(f"keyword, silent: {mean(not text for _, text in follow_ups):.3f} of {len(follow_ups)}")
        print(f"keyword, silent on short requests: {mean(not text for text in short):.3f} of {len(short)}")
        for request, text in follow_ups if show else ():
            if text:
                print(f"\n> {request[:300]}\n{text}")
        for mode in modes:
            if mode != "keyword":
                configure(home, recall={"mode": mode, **model_folders()})
            memory = Memory.open(home)
            memory.search("index everything first", mode=mode)
            for measure, texts in ask_all(memory, project, sessions, questions).items():
                found = list(map(holds_answer, texts, questions))
                print(f"{mode}, {measure}: {halves(found)}; at most {max(map(len, texts)):,} characters")
            others = [
                row["prompt"] for name in ("game", "homelab") for row in cases(f"coding/{name}")["unrelated"]
            ]
            silent = mean(not memory.session(cwd=project).recall(prompt) for prompt in others)
            print(f"{mode}, silent on other subjects: {silent:.2f} of {len(others)}", flush=True)


if __name__ == "__main__":
    parser = replay_parser(__doc__.splitlines()[0])
    parser.add_argument("--modes", nargs="+", choices=["keyword", "semantic", "deep"], default=["keyword"])
    parser.add_argument("--show", action="store_true", help="print what was recalled for the follow-ups")
    main(**vars(parser.parse_args()))
