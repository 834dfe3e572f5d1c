"""What the plain rules make of a user's messages, in the terms of tests/cases/findings_*.json."""

import json
from pathlib import Path

import pytest

from boundmem.claims.extraction import findings_in
from boundmem.claims.mentions import found_mentions
from boundmem.curate.checkpoints import schedule
from boundmem.language.compare import replaces
from boundmem.logs.checkpoints.log import Checkpoint
from boundmem.logs.turn import new_turn


def cases(name):
    return json.loads((Path(__file__).parents[1] / "cases" / f"findings_{name}.json").read_text("utf-8"))


def mentions(text, role="user"):
    turn = new_turn(text, session="s", role=role)
    made = Checkpoint(v=1, session="s", project="p", at=turn.at, turns=(), findings=findings_in([turn]))
    return [mention for mention, _ in found_mentions(made)]


def kinds(text, role="user"):
    return [mention.kind for mention in mentions(text, role)]


def relation(older, newer):
    if not (mentions(older) and mentions(newer)):
        return "not found"
    old, new = mentions(older)[0], mentions(newer)[0]
    if (old.entity, old.reading.key) == (new.entity, new.reading.key):
        return "same"
    return "replaces" if old.entity == new.entity and replaces(new.reading, old.reading) else "adds"


def converse(memory, *messages, cwd=None, **turn):
    """A whole session in which the user says these."""
    with memory.session(cwd=cwd) as session:
        for message in messages:
            session.capture(message, **turn)
    return session


@pytest.fixture
def patient(monkeypatch):
    """On a busy machine a checkpoint can take longer than a session waits for it."""
    monkeypatch.setattr(schedule, "_SECONDS", 60)
    monkeypatch.setattr(schedule, "_COMPACTION_SECONDS", 60)
