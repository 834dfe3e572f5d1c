"""A passage, which is what the index holds, and its address.

An address is one integer. From its high bits to its low bits it holds:

    project | thread | exchange | part | slot

A thread is a session or a file. An exchange is a request with all that was done for it; in a file, an entry
or a section. A part is one of the four kinds of text in an exchange, and the slot counts its passages.
So each of these is a range of addresses, and a word's addresses alone tell which exchanges hold it.
"""

import re
from hashlib import blake2b
from typing import Literal

import msgspec

from boundmem.language import vocabulary
from boundmem.language.sentences import is_question, sentences
from boundmem.language.words import searchable

Kind = Literal["turn", "memory", "user", "rules", "archive", "note", "observation", "claim"]

PART_SHIFT, EXCHANGE_SHIFT, THREAD_SHIFT, PROJECT_SHIFT = 9, 11, 28, 48
# A stretch is 64 exchanges of a thread: most sessions, or one sitting of a very long one.
STRETCH_SHIFT = EXCHANGE_SHIFT + 6
# The distance from one part, or exchange, to the next.
PART, EXCHANGE = 1 << PART_SHIFT, 1 << EXCHANGE_SHIFT
# Where each part starts in its exchange. A file's text is all in the first.
REQUEST, REPLIES, CALLS, CHANGES = range(0, EXCHANGE, PART)
# What belongs to no project, and is seen from all of them.
NO_PROJECT = 0
PASSAGE_CHARS = 300

# Traits: what can be told of a passage before any query is known.
ENDS_ASKING, ONLY_ASKS, TELLS_TIME, TELLS_NAME, TELLS_NUMBER = (1 << n for n in range(5))
# BRIEF is an assistant's whole message of a line or two. OUTPUT is what a tool printed.
SUPERSEDED, BRIEF, ANNOUNCES, COMMAND, OUTPUT, FAILED = (1 << n for n in range(6, 12))


class Passage(msgspec.Struct, frozen=True, gc=False):
    """A row of the index. The fields after `address` are filled in when it is added."""

    kind: Kind
    text: str
    # A turn's or an entry's id, and which of its pieces this is.
    key: str | None = None
    piece: int = 0
    role: str | None = None
    speaker: str | None = None
    origin: str | None = None
    at: str | None = None
    ref: str | None = None
    expires: float | None = None
    traits: int = 0
    address: int = 0
    day: int | None = None
    length: int = 0
    digest: int = 0
    serial: int | None = None

    @property
    def voice(self) -> tuple[str | None, str | None]:
        return self.role, self.speaker

    @property
    def whole(self) -> object:
        """What the pieces of one turn, entry or section have in common."""
        return (self.address >> THREAD_SHIFT, self.key) if self.key else self.exchange

    @property
    def exchange(self) -> int:
        return self.address & -EXCHANGE

    @property
    def part(self) -> int:
        return self.address & CHANGES

    def is_narration(self, last_call: int | None) -> bool:
        """Whether it only announces or accompanies work. `last_call` is the serial of its exchange's last."""
        work_follows = (last_call or 0) > (self.serial or 0)
        return bool(self.traits & ANNOUNCES or (self.traits & BRIEF and work_follows))


class Analysis(msgspec.Struct, frozen=True):
    """A text's words as the index takes them, those of its questions, and its traits."""

    words: str
    asked: str
    traits: int


def analyze(text: str) -> Analysis:
    told, questions, traits = text, "", 0
    if "?" in text or "？" in text:
        parts = sentences(text)
        told = "\n".join(part for part in parts if not is_question(part))
        questions = "\n".join(filter(is_question, parts))
        traits = ENDS_ASKING * is_question(parts[-1]) | ONLY_ASKS * (not told)
    if text.startswith(vocabulary.NO_ANSWER) and " but " not in text and len(sentences(text)) == 1:
        traits = ENDS_ASKING | ONLY_ASKS
    stated, asked = searchable(told), searchable(questions)
    found = set(stated.split())
    traits |= (
        TELLS_TIME * bool(found & vocabulary.TIME_WORDS or re.search(vocabulary.CLOCK_OR_SPAN, told))
        | TELLS_NAME * bool(re.search(r" [a-z]+ [\"`]?[A-Z][^\W\d]", told))
        | TELLS_NUMBER * bool(found & vocabulary.NUMBER_WORDS or re.search(r"\d", stated))
    )
    return Analysis(f"{stated} {asked}".strip(), asked, traits)


def pieces(text: str) -> list[str]:
    """Cut a text into passages at its strongest breaks. Joined again, they are the text."""
    found, start = [], 0
    while len(text) - start > PASSAGE_CHARS:
        earliest, end = start + PASSAGE_CHARS // 3, start + PASSAGE_CHARS
        for gap in ("\n#", "\n\n", "\n", ". ", "。", " "):
            if (place := text.rfind(gap, earliest, end)) >= 0:
                end = place + len(gap.rstrip("#"))
                break
        found.append(text[start:end])
        start = end
    return [*found, text[start:]]


def digest_of(text: str) -> int:
    data = text.encode("utf-8", "replace")
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def start_of(address: int, shift: int) -> int:
    return address >> shift << shift


def span_of(address: int, shift: int) -> range:
    """The addresses of the project, thread, stretch, exchange or part that holds an address."""
    start = start_of(address, shift)
    return range(start, start + (1 << shift))
