"""Findings and a summary from the configured model. Its reply is untrusted, and is checked.

A finding is dropped unless its evidence is in the turn that it names, and supports its wording.
It counts as the user's only if that evidence is in the user's own words. Tool output is never sent.
"""

from collections.abc import Sequence
from typing import get_args

import msgspec

from boundmem.claims.extraction import MAX_STEPS
from boundmem.config import ModelConfig
from boundmem.curate.model import ask
from boundmem.curate.prompts import as_data, prompt_text
from boundmem.language.keys import key_words
from boundmem.language.own_words import own_words
from boundmem.language.reading import USER
from boundmem.logs.checkpoints.log import Extract, ExtractKind, Point
from boundmem.logs.turn import Turn, claiming_turns
from boundmem.notes.outline import one_line
from boundmem.store.screen import defused, objection

_TURN_CHARS = 3000
_MAX_FINDINGS, _MAX_LINES = 40, 8
_TEXT_CHARS, _EVIDENCE_CHARS = 300, 1500
_CONFIDENCE = 0.8
_KINDS: dict[str, ExtractKind] = {kind: kind for kind in get_args(ExtractKind)}


class _Proposed(msgspec.Struct):
    kind: str = ""
    text: str = ""
    subject: str | None = None
    steps: list[str] | None = None
    turn: int = 0
    evidence: str = ""


class _Reply(msgspec.Struct):
    summary: list[str] | str
    findings: list[_Proposed] | None = None


def ask_for_findings(
    model: ModelConfig, turns: Sequence[Turn], earlier: Sequence[Point]
) -> tuple[list[Extract], list[str]]:
    """Return the checked findings, and the lines of the model's summary."""
    said = dict(enumerate((turn for turn in turns if turn.is_speech), 1))
    data = {
        "summary": [point.text for point in earlier],
        "turns": [
            {"turn": n, "role": turn.role, "text": turn.text[:_TURN_CHARS]} for n, turn in said.items()
        ],
    }
    reply = ask(model, prompt_text("checkpoints/by_model"), as_data(data), _Reply)
    proposed = (reply.findings or [])[:_MAX_FINDINGS]
    claiming = set(claiming_turns(turns))
    checked = (_checked(one, said[one.turn]) for one in proposed if said.get(one.turn) in claiming)
    lines = reply.summary.splitlines() if isinstance(reply.summary, str) else reply.summary
    return list(filter(None, checked)), [defused(line) for line in lines[:_MAX_LINES]]


def _checked(proposed: _Proposed, turn: Turn) -> Extract | None:
    kind = _KINDS.get(proposed.kind.strip().lower())
    text, evidence, subject = map(one_line, (proposed.text, proposed.evidence, proposed.subject or ""))
    steps = tuple(map(one_line, proposed.steps or ())) if kind == "procedure" else ()
    if not kind or not key_words(text) or (kind == "procedure" and not 2 <= len(steps) <= MAX_STEPS):
        return None
    if max(map(len, (text, subject, *steps))) > _TEXT_CHARS or objection("\n".join((text, subject, *steps))):
        return None
    if len(evidence) > _EVIDENCE_CHARS or not _supports(evidence, " ".join((text, *steps))):
        return None
    sources = [turn.text, own_words(turn.text)] if turn.by_person else [turn.text]
    if not all(evidence in one_line(source) for source in sources):
        return None
    if subject.lower() == USER or kind == "preference":
        subject = turn.speaker or USER
    elif kind != "fact" or not _supports(turn.text, subject):
        subject = ""
    return Extract(
        kind=kind,
        text=text,
        steps=steps,
        subject=subject,
        role="user" if turn.by_person else "assistant",
        turn=turn.id,
        at=turn.at,
        evidence=evidence,
        confidence=_CONFIDENCE,
    )


def _supports(evidence: str, text: str) -> bool:
    """True if the evidence has two thirds of the words, every number and address, and the same negation."""
    claimed, said = key_words(text), key_words(evidence)
    stems = {word[:5] for word in said}
    exact = all(word in said for word in claimed if not word.replace("'", "").replace("-", "").isalpha())
    shared = sum(word[:5] in stems for word in claimed)
    # In much longer evidence, a "not" may belong to another clause.
    negated_alike = "not" in said if "not" in claimed else "not" not in said or len(said) > 2 * len(claimed)
    return exact and negated_alike and shared * 3 >= len(claimed) * 2
