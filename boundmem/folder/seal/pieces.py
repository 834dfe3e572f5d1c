"""A store's text, cut into pieces that are sealed one by one, and joined again to the very same text.

An entry's piece holds only that entry, so it stays the same whatever happens round it. All else
(frontmatter, title, line ends, encoding) is in one frame, which a store as we write it does not need.
Any choice of pieces, in any order, joins to a store with just those entries: that is what is left
after a merge, or after tampering.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from boundmem.store.encoding import Content, Encoding
from boundmem.store.entry import SEPARATOR
from boundmem.store.format import has_delimiter, render, unix_lines

_LINE = re.compile(r"[^\r\n]+")


class Frame(NamedTuple):
    head: str = ""
    gap: str = SEPARATOR
    tail: str = "\n"
    encoding: Encoding = "utf-8"


class Piece(NamedTuple):
    text: str
    # The text between this entry and the one before, if it differs from the frame's `gap`.
    gap: str | None = None


def cut(content: Content) -> tuple[Frame, list[Piece]]:
    text = content.text
    spans = list(_entry_spans(text, _preamble_length(text)))
    if not spans:
        return Frame(text, encoding=content.encoding), []
    gaps = [text[end:start] for (_, end), (start, _) in pairwise(spans)]
    usual = Counter(gaps).most_common(1)[0][0] if gaps else SEPARATOR
    pieces = [
        Piece(text[start:end], None if gap == usual else gap)
        for (start, end), gap in zip(spans, [usual, *gaps], strict=True)
    ]
    return Frame(text[: spans[0][0]], usual, text[spans[-1][1] :], content.encoding), pieces


def joined(frame: Frame, pieces: Sequence[Piece]) -> Content:
    if not pieces:
        return Content(frame.head, frame.encoding)
    body = pieces[0].text + "".join((piece.gap or frame.gap) + piece.text for piece in pieces[1:])
    text = frame.head + body + frame.tail
    if _preamble_length(text) > len(frame.head):
        # The first entry now looks like a title, so a delimiter goes before it.
        text = frame.head + SEPARATOR + body + frame.tail
    return Content(text, frame.encoding)


def _entry_spans(text: str, position: int) -> Iterator[tuple[int, int]]:
    start = end = None
    for line in _LINE.finditer(text, position):
        if line[0].splitlines() == [line[0]] and has_delimiter(line[0]):
            if start is not None and end is not None:
                yield start, end
            start = None
        elif words := line[0].strip():
            first = line.start() + line[0].index(words[0])
            start, end = first if start is None else start, first + len(words)
    if start is not None and end is not None:
        yield start, end


def _preamble_length(text: str) -> int:
    if not text.lstrip().startswith(("---", "# ")):
        return 0
    unix = unix_lines(text)
    preamble = render(unix, [])
    length = len(preamble) if unix.startswith(preamble) else 0
    # The length was counted with LF line ends: add one for each CRLF.
    for crlf in re.finditer("\r\n", text):
        length += crlf.start() < length
    return length
