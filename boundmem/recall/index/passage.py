"""A passage: the unit that is indexed and ranked. It is a turn, an entry, or a piece of a longer text.

A thread is a sequence of passages: a session's messages, or a file. A passage's address holds its project,
its thread and its position, in that order. So a project and a thread are ranges of addresses, and the
passages round one are found by adding and subtracting, with no look-up.
"""

import re
from hashlib import blake2b
from typing import Literal

import msgspec

from boundmem.language import vocabulary
from boundmem.language.sentences import is_question, sentences
from boundmem.language.words import searchable

Kind = Literal["turn", "memory", "user", "rules", "archive", "note", "observation", "claim"]

POSITION_BITS = 23
# Set in the addresses of tools' results, which so lie apart from the rest of their project.
TOOL_OUTPUT = 1 << POSITION_BITS + 22
PROJECT_SHIFT = TOOL_OUTPUT.bit_length()
# A stretch is 128 positions of a thread: about one sitting, or one subject.
STRETCH_BITS = 7
# What belongs to no project, and is seen from all of them.
NO_PROJECT = 0
PASSAGE_CHARS = 800

# Traits: what can be told of a passage before any query is known.
ENDS_ASKING, ONLY_ASKS, TELLS_TIME, TELLS_NAME, TELLS_NUMBER, PERSONAL, SUPERSEDED = (
    1 << n for n in range(7)
)


class Passage(msgspec.Struct, frozen=True):
    """A row of the index. The fields after `address` are filled in when it is added."""

    kind: Kind
    text: str
    # A turn's or an entry's id, and which of the turn's pieces this is.
    key: str | None = None
    piece: int = 0
    role: str | None = None
    speaker: str | None = None
    at: str | None = None
    ref: str | None = None
    # Where the turn's line ends in the log, for retention.
    expires: float | None = None
    address: int = 0
    day: int | None = None
    length: int = 0
    traits: int = 0
    digest: int = 0
    serial: int | None = None

    @property
    def voice(self) -> tuple[str | None, str | None]:
        return self.role, self.speaker

    @property
    def start(self) -> int:
        """The address of the first piece of its turn or entry."""
        return self.address - self.piece


class Analysis(msgspec.Struct, frozen=True):
    """The words of a text's statements and of its questions: a question is weak evidence for its words."""

    told: str
    asked: str
    length: int
    traits: int


def analyze(text: str) -> Analysis:
    statements, questions, traits = text, "", 0
    if "?" in text or "？" in text:
        parts = sentences(text)
        statements = "\n".join(part for part in parts if not is_question(part))
        questions = "\n".join(filter(is_question, parts))
        traits = ENDS_ASKING * is_question(parts[-1]) | ONLY_ASKS * (not statements)
    if text.startswith(vocabulary.NO_ANSWER) and " but " not in text and len(sentences(text)) == 1:
        traits = ENDS_ASKING | ONLY_ASKS
    told, asked = searchable(statements), searchable(questions)
    found = set(told.split())
    traits |= (
        TELLS_TIME * bool(found & vocabulary.TIME_WORDS or re.search(vocabulary.CLOCK_OR_SPAN, statements))
        | TELLS_NAME * bool(re.search(r" [a-z]+ [\"`]?[A-Z][^\W\d]", statements))
        | TELLS_NUMBER * bool(found & vocabulary.NUMBER_WORDS or re.search(r"\d", told))
        | PERSONAL * (not found.isdisjoint(vocabulary.FIRST_PERSON))
    )
    return Analysis(told, asked, told.count(" ") + asked.count(" ") + 1, traits)


def pieces(text: str) -> list[str]:
    """Cut a text at its strongest breaks into passages. Joined again, they are the text."""
    found, start = [], 0
    while len(text) - start > PASSAGE_CHARS:
        earliest, end = start + PASSAGE_CHARS // 3, start + PASSAGE_CHARS
        for gap in ("\n\n", "\n", ". ", "。", " "):
            if (place := text.rfind(gap, earliest, end)) >= 0:
                end = place + len(gap)
                break
        found.append(text[start:end])
        start = end
    return [*found, text[start:]]


def digest_of(text: str) -> int:
    data = text.encode("utf-8", "replace")
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def thread_addresses(project: int, thread: int, *, tools: bool = False) -> range:
    first = project << PROJECT_SHIFT | TOOL_OUTPUT * tools | thread << POSITION_BITS
    return range(first, first + (1 << POSITION_BITS))


def project_addresses(project: int, *, tools: bool) -> range:
    first = project << PROJECT_SHIFT
    return range(first, first + TOOL_OUTPUT * (1 + tools))


def thread_of(address: int) -> int:
    return address % TOOL_OUTPUT >> POSITION_BITS


def first_address(address: int) -> int:
    """The start of the thread that holds an address."""
    return address >> POSITION_BITS << POSITION_BITS
