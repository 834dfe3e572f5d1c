"""Checks on a model's finished answer. They only warn, need no model, and stay silent when in doubt.

An answer is all that the model says in one turn, before, between and after its tool calls.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from boundmem.language.sentences import sentences
from boundmem.language.vocabulary import ANNOUNCEMENT, GENERIC_WORDS, NAMES
from boundmem.logs.injected import without_injected
from boundmem.store.screen import defused, preview

_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+\.) +)?(`{3,}(?=[^`]*$)|~{3,})[ \t]*(\S*)")
_JSON_START = re.compile(r'(?:\[\s*)?\{\s*["\']|\[\s*"')
_ENTITY = re.compile(
    r"`([^`\n]{2,60})`"
    r"|(?<![\w./-])([\w./-]{1,120}\w\.[A-Za-z]\w{1,4}(?![\w/])"  # a file
    r"|[A-Za-z]\w{0,60}(?:_|[a-z][A-Z])\w+)"  # an identifier
    r"|(?<=[\w,] )([A-Z]\w+)"  # a name that does not start its sentence
)
_ORDINARY = GENERIC_WORDS - NAMES
_SMALL_IN_A_TITLE = re.compile(r"an?|and|as|at|but|by|for|from|in|of|on|or|the|to|vs|with")
_MOST_NAMES_IN_A_ROW = 3
_PERSON = r"[A-Z][^\W_]{1,30}+(?: [A-Z][^\W_]{1,30}+){0,2}(?![\w/(]|\.\w)"
# Who is spoken to, or who speaks: an answer has no cause to repeat either.
_ADDRESS = re.compile(
    r"\b(?i:(?:hi|hey|hello|hiya|howdy|yo|dear|greetings|hola|hallo|olá|ciao|bonjour|salut)(?: there| again)?"
    r"|good (?:morning|afternoon|evening|night)|thanks|thank you|cheers|regards|bye|sorry"
    rf"|I['’]m|I am|my name is|your name is|call me),? {_PERSON}"
    rf"|(?:^|(?<=[.!?] ))(?:(?i:ok|okay|so|well|now|please|yes|no|morning),? )?{_PERSON}(?=,)"
    rf"|\b[a-z\d]\w{{0,30}}+(?P<last>, {_PERSON})(?=[.!?]|$)",
    re.MULTILINE,
)
_ANNOUNCEMENT_CHARS = 200
_QUESTION_CHARS = 2_000
_ECHO_WORDS = 8


class _Block(NamedTuple):
    line: int
    language: str
    body: str
    is_closed: bool


class Answer:
    """The answer of the current turn, as its messages come. Each method gives the warnings that are new."""

    def __init__(self) -> None:
        self._question = ""
        self._recalled: Sequence[str] = ()
        self._messages: list[str] = []
        self._told: set[str] = set()
        # The last message may be the turn's last, and has not been checked.
        self._is_due = False

    def begin(self, question: str, recalled: Sequence[str]) -> list[str]:
        warnings = self.end()
        self._question, self._recalled = without_injected(question), recalled
        self._messages, self._told = [], set()
        return warnings

    def hear(self, text: str, role: str, final: bool | None) -> list[str]:
        """`final` is whether an assistant's message ends the turn, if the host knows."""
        if role == "user":
            return self.begin(text, self._recalled)
        if role == "assistant":
            self._messages.append(text)
        self._is_due = role == "assistant" and final is not False
        return self.end() if final else []

    def so_far(self) -> list[str]:
        """For a host that looks now, when nobody has said whether the turn is over."""
        return [] if self._is_due and _announces_more(self._messages[-1]) else self.end()

    def end(self) -> list[str]:
        if not self._is_due:
            return []
        self._is_due = False
        *earlier, last = self._messages
        warnings = check_answer(last, self._question, self._recalled, earlier)
        new = [warning for warning in dict.fromkeys(warnings) if warning not in self._told]
        self._told.update(new)
        return new


def check_answer(
    answer: str, question: str = "", recalled: Sequence[str] = (), earlier: Sequence[str] = ()
) -> list[str]:
    """One line for the person about each thing that looks wrong.

    `recalled` is what this turn was given, and `earlier` the model's messages in it before this one.
    """
    if not answer.strip():
        return []
    messages = [*earlier, answer]
    whole = "\n".join(messages)
    warnings = [
        *(warning for message in messages for warning in _form_warnings(message)),
        *_entity_warnings(whole, question),
        *_echo_warnings(whole, recalled),
    ]
    return [defused(warning) for warning in warnings]


def _announces_more(message: str) -> bool:
    line = message.strip()
    return len(line) <= _ANNOUNCEMENT_CHARS and "\n" not in line and bool(re.search(ANNOUNCEMENT, line))


def _form_warnings(message: str) -> Iterator[str]:
    """Each message is shown by itself, so its fences and line numbers are its own."""
    blocks = list(_code_blocks(message))
    yield from (
        f"The code fence on line {each.line} is never closed." for each in blocks if not each.is_closed
    )
    yield from _json_warnings(message, blocks)


def _code_blocks(answer: str) -> Iterator[_Block]:
    lines = answer.splitlines()
    opening: re.Match[str] | None = None
    start = 0
    for number, line in enumerate(lines, 1):
        fence = _FENCE.match(line)
        if fence and not opening:
            opening, start = fence, number
        elif fence and opening and fence[1].startswith(opening[1]) and not fence[2]:
            body = "\n".join(inner.lstrip("> \t") for inner in lines[start : number - 1])
            yield _Block(start, opening[2].lower(), body, is_closed=True)
            opening = None
    if opening:
        yield _Block(start, opening[2].lower(), "", is_closed=False)


def _json_warnings(answer: str, blocks: list[_Block]) -> Iterator[str]:
    documents = [(block.line, block.body) for block in blocks if block.language == "json" and block.body]
    if _JSON_START.match(answer.lstrip()):
        documents.append((0, answer))
    for line, document in documents:
        try:
            json.loads(document)
        except json.JSONDecodeError as error:
            # A whole value with more after it is JSON Lines, or JSON and then prose.
            if error.msg != "Extra data":
                yield f"The JSON is invalid on line {line + error.lineno}: {error.msg}."
        except (RecursionError, ValueError):
            continue


def _entity_warnings(answer: str, question: str) -> Iterator[str]:
    # A long prompt is mostly pasted material, whose names no answer repeats.
    if len(question) > _QUESTION_CHARS:
        return
    prose = _without_address("".join(question.split("```")[::2]))
    entities = dict.fromkeys(_entities(prose))
    said = answer.casefold()
    missing = [name for name in entities if name.rpartition("/")[2].removesuffix("()").casefold() not in said]
    if missing:
        yield f"The answer does not mention {', '.join(missing[:5])} from the question."


def _entities(prose: str) -> Iterator[str]:
    # Blanking what is quoted keeps a sentence from ending inside it.
    plain = re.sub(r"`[^`\n]*`", lambda quoted: "`" * len(quoted[0]), prose)
    start = 0
    for sentence in sentences(plain):
        start = plain.index(sentence, start)
        capitals_tell = not _is_title_case(sentence)
        for quoted, spelt, name in _ENTITY.findall(prose, start, start + len(sentence)):
            if not name or (capitals_tell and name.lower() not in _ORDINARY):
                yield quoted or spelt or name
        start += len(sentence)


def _is_title_case(sentence: str) -> bool:
    """Every Word Has a Capital, OR IS ALL CAPITALS, and not because each is a name."""
    words = [word for token in sentence.split() if (word := token.strip(",.!?:;()\"'")).isalpha()]
    if any(word.islower() and not _SMALL_IN_A_TITLE.fullmatch(word) for word in words):
        return False
    capitals = [word.lower() for word in words[1:] if not word.islower()]
    return len(capitals) > _MOST_NAMES_IN_A_ROW or not _ORDINARY.isdisjoint(capitals)


def _without_address(prose: str) -> str:
    parts = prose.split("`")
    parts[::2] = [
        _ADDRESS.sub(lambda found: found[0].removesuffix(found["last"] or found[0]), part)
        for part in parts[::2]
    ]
    return "`".join(parts)


def _echo_warnings(answer: str, recalled: Sequence[str]) -> Iterator[str]:
    said = f" {' '.join(_words(answer))} "
    for text in recalled:
        words = _words(text)
        # Most of the line, since its date and its cut ends are not repeated.
        length = min(max(_ECHO_WORDS, len(words) * 2 // 3), 3 * _ECHO_WORDS)
        runs = (" ".join(words[start : start + length]) for start in range(len(words) - length + 1))
        if run := next((run for run in runs if f" {run} " in said), None):
            yield f'The answer repeats recalled text word for word: "{preview(run, 60)}".'


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
