"""A session told as a story: each request, what was run and changed for it, and the answer. It is pure.

Short narration and the output of successful calls are left out, except in a turn that the reader asked for.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Literal

import msgspec

from boundmem.logs.exchanges import Exchange, changed_file, exchanges, is_command
from boundmem.logs.turn import Turn
from boundmem.store.screen import preview

TITLE_CHARS = 70
_TITLE_WORDS = 3
_COMMAND_CHARS, _ERROR_CHARS = 200, 300
# A longer message before a tool call explains something; a shorter one only announces the call.
_NARRATION_CHARS = 400
_ASKERS = {"script": "Script", "guest": "Guest"}


class Beat(msgspec.Struct, frozen=True):
    """One paragraph of a story."""

    turn: str
    kind: Literal["request", "work", "answer"]
    label: str
    text: str

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"

    @property
    def laid_out(self) -> str:
        """For a screen: a blank line before a request, and the work indented."""
        return {"request": "\n", "work": "  "}.get(self.kind, "") + str(self)


def title(opening: Sequence[Turn]) -> str:
    """The start of the first request that is more than a greeting, or the heading that it opens with."""
    texts = [_subject(turn.text[:2000] or turn.argument or "") for turn in opening]
    telling = (text for text in texts if len(text.split()) >= _TITLE_WORDS)
    return shortened(next(telling, texts[0] if texts else ""), TITLE_CHARS)


def record(turns: Sequence[Turn]) -> Turn | None:
    """Return the host's latest summary. A summary with a speaker is another tool's note, and is skipped."""
    return next((turn for turn in reversed(turns) if turn.role == "summary" and not turn.speaker), None)


def story(turns: Sequence[Turn], focus: str = "") -> list[Beat]:
    """Return the story's paragraphs. The turn whose id is `focus` is given whole."""
    return [beat for exchange in exchanges(turns) for beat in _beats(exchange, focus)]


def story_with_recall(turns: Sequence[Turn], recalled: Mapping[str, list[str]]) -> Iterator[Beat]:
    """Return the story with the recalled lines after each request. `recalled` is keyed by turn id."""
    for exchange in exchanges(turns):
        beats, after_request = story(exchange.turns), int(exchange.request is not None)
        yield from beats[:after_request]
        for turn in exchange.turns:
            for line in recalled.get(turn.id, ()):
                yield Beat(turn.id, "work", "Recalled for the model", line)
        yield from beats[after_request:]


def unmarked(text: str) -> str:
    """The text on one line, without Markdown's marks for headings, quotations and bold."""
    return " ".join(re.sub(r"(?m)^[ \t]*(?:#{1,6} |>+)|\*\*", "", text).split())


def without_folders(text: str) -> str:
    """Cut each deep path down to its last part: a short line has no room for the rest."""
    return re.sub(r"(?<![\w:/.~@-])[\w.~@-]*(?:/[\w.@-]+){3,}/(?=[\w.])", "…/", text)


def shortened(line: str, width: int) -> str:
    """The start of a line, cut between words where it has any."""
    if len(line) <= width:
        return line
    start = line[:width].rpartition(" ")[0]
    return (start if len(start) > width // 2 else line[: width - 1]) + "…"


def _subject(request: str) -> str:
    # As in "Implement this plan:", and then the plan.
    heading = re.match(r"\s*[^\n]{1,60}:\s*\n#{1,2} ([^\n]+)", request)
    is_telling = heading and len(heading[1].split()) >= _TITLE_WORDS
    return without_folders(unmarked(heading[1] if heading and is_telling else request))


def _beats(exchange: Exchange, focus: str) -> Iterator[Beat]:
    changed, changed_in_the_end = set[str](), set(exchange.files)
    for turn, following in zip_longest(exchange.turns, exchange.turns[1:]):
        if turn.role == "user":
            who = turn.speaker or _ASKERS.get(turn.origin or "", "User")
            yield Beat(turn.id, "request", f"{turn.at.astimezone():%Y-%m-%d %H:%M} {who}", turn.text)
        elif turn.role == "assistant":
            if not following or following.role != "tool":
                yield Beat(turn.id, "answer", turn.speaker or "Answer", turn.text)
            elif turn.id == focus or len(turn.text) >= _NARRATION_CHARS:
                yield Beat(turn.id, "work", "Along the way", unmarked(turn.text))
        elif turn.id == focus:
            label = (turn.speaker or turn.role.title()) + " (failed)" * turn.failed
            yield Beat(turn.id, "work", label, "\n".join(filter(None, [turn.argument, turn.text])))
        elif turn.role == "summary" and turn.speaker:
            yield Beat(turn.id, "answer", turn.speaker, turn.text)
        elif path := changed_file(turn):
            if path not in changed:
                changed.add(path)
                yield Beat(turn.id, "work", "Changed", path)
        elif turn.argument not in changed_in_the_end and _output_matters(turn):
            yield _with_output(turn)
        elif is_command(turn):
            yield Beat(turn.id, "work", "Ran", preview(turn.argument or "", _COMMAND_CHARS))


def _output_matters(turn: Turn) -> bool:
    """True for a call that failed, or one of which only the output was kept."""
    return turn.role == "tool" and bool(is_command(turn) or turn.text) and (turn.failed or not turn.argument)


def _with_output(turn: Turn) -> Beat:
    label = ("Ran" if is_command(turn) else turn.speaker or "Tool") + " (failed)" * turn.failed
    output, half = " ".join(turn.text.split()), _ERROR_CHARS // 2
    if len(output) > _ERROR_CHARS:
        # A compiler names the error first, and a test runner last.
        output = f"{shortened(output, half)} {output[-half:].split(' ', 1)[-1]}"
    parts = [preview(turn.argument or "", _COMMAND_CHARS), preview(output, _ERROR_CHARS + 1)]
    return Beat(turn.id, "work", label, " → ".join(filter(None, parts)))
