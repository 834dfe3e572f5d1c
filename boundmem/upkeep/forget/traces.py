"""Recognising copies that boundmem shortened or reworded, and that no longer hold the whole text. No I/O.

Copies are compared by their bare words, since they may have lost punctuation, markup and line ends.
"""

import re
from collections.abc import Iterable, Iterator

from boundmem.notes.outline import without_comments
from boundmem.upkeep.forgotten import folded

_RUN_WORDS = 5
_LINE_OPENING = re.compile(r"\s*(?:description:|\d+[.)]\s|[-*+]\s+\[.\])")


def bare(text: str) -> str:
    """Return the text's folded words, without punctuation."""
    return " ".join(re.findall(r"[^\W_]+", folded(text)))


def bare_line(line: str) -> str:
    """Return the bare words of a note's line, without its list marker, check box, key or comment."""
    opening = _LINE_OPENING.match(line)
    return bare(without_comments(line[opening.end() if opening else 0 :]))


def breaks_off_in(head: str, text: str, least: int) -> bool:
    """True if `head` ends with a prefix of `text` that has at least `least` characters."""
    start = max(len(head) - len(text), 0) - 1
    while (start := head.find(text[:least], start + 1)) >= 0:
        if text.startswith(head[start:]):
            return True
    return False


class Traces:
    """Runs of words from the erased text. It matches too readily, so use it only for disposable copies."""

    def __init__(self, text: str) -> None:
        self._text = bare(text)
        self._runs = set(_runs(self._text.split(), _RUN_WORDS))
        self.add(text.splitlines())
        # The sessions that lose a turn.
        self.sessions: set[str] = set()

    def add(self, lines: Iterable[str]) -> None:
        """Add each line's opening words, which any shortened copy of it keeps."""
        self._runs.update(tuple(bare_line(line).split()[:_RUN_WORDS]) for line in lines)

    def are_in(self, copy: str) -> bool:
        words = bare(copy).split()
        heads = map(bare, copy.split("…")[:-1])
        return any(not self._runs.isdisjoint(_runs(words, size + 1)) for size in range(_RUN_WORDS)) or any(
            self._text and breaks_off_in(head, self._text, 3) for head in heads
        )


def _runs(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(size)), strict=False)
