"""A session's rolling summary: the previous summary, updated with the new turns. No I/O.

By importance: the decisions, newest first; how the session began, what was last asked and answered (or a
model's account); then the other findings. A finding that a later one replaces is dropped.
No sentence is cut short: `forget` would not find half of a phrase.
"""

import re
from collections.abc import Sequence

from boundmem.language.compare import replaces
from boundmem.language.keys import key_of
from boundmem.language.own_words import own_words
from boundmem.language.reading import Reading, read_claim
from boundmem.language.sentences import statements
from boundmem.logs.checkpoints.log import Extract, Point
from boundmem.logs.turn import Turn
from boundmem.notes.outline import one_line

_SUMMARY_CHARS = 2000
_DECISIONS_CHARS = 1200
_POINT_CHARS, _GIST_CHARS = 300, 200
_LEAST_WORDS = 4


def rolled(
    previous: Sequence[Point],
    turns: Sequence[Turn],
    findings: Sequence[Extract],
    account: Sequence[str] | None = None,
) -> tuple[Point, ...]:
    """Return the new summary. A model's `account` replaces the opening, the request and the outcome."""
    earlier = [point for point in previous if point.kind in ("decision", "fact", "preference", "procedure")]
    found = _standing([*map(_point, reversed(findings)), *earlier])
    if account is None:
        course = _course([point for point in previous if point not in earlier], turns, findings)
    else:
        course = [
            Point("progress", one_line(line)) for line in account if 0 < len(line.strip()) <= _POINT_CHARS
        ]
    decisions = _within([point for point in found if point.kind == "decision"], _DECISIONS_CHARS)
    others = [point for point in found if point.kind != "decision"]
    return tuple(_within([*decisions, *course, *others], _SUMMARY_CHARS))


def _standing(points: Sequence[Point]) -> list[Point]:
    """Drop each point that a newer one repeats or replaces. `points` must be newest first."""
    kept: dict[Point, Reading] = {}
    for point in points:
        old = read_claim(point.text) or Reading(point.text)
        newer = (new for new in kept.values() if key_of(new.subject) == key_of(old.subject))
        if not any(new.key == old.key or replaces(new, old) for new in newer):
            kept[point] = old
    return list(kept)


def _within(points: Sequence[Point], room: int) -> list[Point]:
    return [point for point in points if (room := room - len(point.text)) >= 0]


def _point(finding: Extract) -> Point:
    text = f"{finding.text}: {'; '.join(finding.steps)}" if finding.steps else finding.text
    return Point(finding.kind, text if len(text) <= _POINT_CHARS else finding.text, finding.turn)


def _course(previous: Sequence[Point], turns: Sequence[Turn], findings: Sequence[Extract]) -> list[Point]:
    """Return how the session began, and what was last asked and answered."""
    points = {point.kind: point for point in previous}
    for turn in turns:
        quotes = [finding.evidence for finding in findings if finding.turn == turn.id]
        if turn.role == "assistant" and (gist := _gist(re.sub(r"(?s)```.*?```", "", turn.text), quotes)):
            points["outcome"] = Point("outcome", gist, turn.id)
        elif turn.role == "user" and (gist := _gist(own_words(turn.text), quotes)):
            points.pop("outcome", None)
            point = Point("request" if "opening" in points else "opening", gist, turn.id)
            points[point.kind] = point
    return list(points.values())


def _gist(text: str, quotes: Sequence[str]) -> str:
    """Return the first one or two real sentences. Claims are left to the findings."""
    said = [
        sentence
        for sentence in statements(text[:5000])[:10]
        if len(sentence) <= _POINT_CHARS and (len(sentence) > 20 or len(sentence.split()) >= _LEAST_WORDS)
        if not any(sentence in quote for quote in quotes)
    ]
    both = one_line(" ".join(said[:2]))
    return both if len(both) <= _GIST_CHARS else one_line(said[0])
