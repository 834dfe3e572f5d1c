"""The conversations that the recall benchmarks read, and three harder forms of them."""

import json
import random
import re
from collections import defaultdict, deque
from datetime import UTC, datetime
from pathlib import Path
from pydoc_data.topics import topics

from boundmem.language.vocabulary import STOP_WORDS


def read_conversations(path):
    """LoCoMo as published (locomo10.json), or already reshaped to `turns` and `questions`."""
    rows = json.loads(Path(path).read_bytes())
    return [row if "turns" in row else _reshaped(row) for row in rows]


def _reshaped(row):
    talk, turns = row["conversation"], []
    for session in (name for name in talk if re.fullmatch(r"session_\d+", name)):
        at = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        shared = {"session": session, "at": at.isoformat()}
        turns += [
            {"ref": turn["dia_id"], "speaker": turn["speaker"], "text": turn["text"], **shared}
            for turn in talk[session]
        ]
    questions = [
        {
            "question": asked["question"],
            "evidence": re.findall(r"D\d+:\d+", " ".join(asked.get("evidence", []))),
        }
        for asked in row["qa"]
    ]
    return {"id": row["sample_id"], "turns": turns, "questions": questions}


def in_short_messages(conversation):
    """Each sentence is a message, as in people's chats. The evidence is a turn's longer sentences."""
    turns, evidence = [], defaultdict(list)
    for turn in conversation["turns"]:
        sentences = re.split(r"(?<=[.!?])\s+", turn["text"])
        for number, sentence in enumerate(sentences):
            turns.append(turn | {"text": sentence, "ref": f"{turn['ref']}.{number}"})
            if len(sentence) >= 0.6 * max(map(len, sentences)):
                evidence[turn["ref"]].append(turns[-1]["ref"])
    questions = [
        asked | {"evidence": [ref for whole in asked["evidence"] for ref in evidence[whole]]}
        for asked in conversation["questions"]
    ]
    return conversation | {"turns": turns, "questions": questions}


def in_first_person(conversation):
    """No speakers, only roles: the questions say "I" for the one and "you" for the other."""
    user, assistant = dict.fromkeys(turn["speaker"] for turn in conversation["turns"])
    turns = [
        turn | {"speaker": None, "role": "user" if turn["speaker"] == user else "assistant"}
        for turn in conversation["turns"]
    ]

    def reworded(text):
        for name, subject, possessive in ((user, "I", "my"), (assistant, "you", "your")):
            text = re.sub(rf"\b{name}\b", subject, re.sub(rf"\b{name}'s\b", possessive, text))
        return text

    questions = [asked | {"question": reworded(asked["question"])} for asked in conversation["questions"]]
    return conversation | {"turns": turns, "questions": questions}


def with_a_wordy_assistant(conversation):
    """The user writes a few lines, and the assistant answers with a page that keeps coming back to them.

    A page is the reply, then sentences from a Python manual with words of the user's last turns spliced in.
    Only the questions about what the user said are kept.
    """
    conversation, chance = in_first_person(conversation), random.Random(0)
    manual = re.findall(r"[A-Z][a-z ,]{50,140}\.", " ".join(" ".join(topics.values()).split()))
    turns, recent = [], deque(maxlen=40)

    def sentence():
        said = chance.choice(manual).split()
        for word in chance.sample(list(recent), min(3, len(recent))):
            said.insert(chance.randrange(1, len(said)), word)
        return " ".join(said)

    for turn in conversation["turns"]:
        if turn["role"] == "user":
            recent.extend(
                word for word in re.findall(r"\w{3,}", turn["text"]) if word.lower() not in STOP_WORDS
            )
            turns.append(turn)
        else:
            page = [turn["text"], *(" ".join(sentence() for _ in range(3)) for _ in range(5))]
            turns.append(turn | {"text": "\n\n".join(page)})
    by_user = {turn["ref"] for turn in turns if turn["role"] == "user"}
    questions = [asked for asked in conversation["questions"] if set(asked["evidence"]) <= by_user]
    return conversation | {"turns": turns, "questions": questions}
