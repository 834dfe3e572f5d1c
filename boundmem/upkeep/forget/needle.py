"""The text to forget: finding it, and removing it from a file's content. No I/O.

- It is found in any letter case, across line ends, through JSON escapes, and in legacy encodings.
- It is never found in an id that boundmem or a host made.
- From a store or the archive, the whole entry goes. From any other text, the lines that hold it.
- A note whose name holds it goes whole.
- A note also loses what boundmem made from it: a shortened description, a promoted claim.
- A session's page loses each turn that holds it, whole. A title that holds it, or was made from such a turn,
  goes from the page's name and from links.
- All other lines keep their bytes, so every version of a file loses the same lines.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, count, islice, pairwise, repeat

from boundmem.errors import RefusedError
from boundmem.folder.removals import DEVICES
from boundmem.folder.seal.envelope import holds_entries
from boundmem.logs.said import said_in
from boundmem.logs.sessions import page
from boundmem.logs.turn import Turn
from boundmem.notes.outline import running_text
from boundmem.notes.provenance import read_provenance
from boundmem.store.conflict import has_markers
from boundmem.store.copies import PAGES
from boundmem.store.encoding import Content, decode
from boundmem.store.format import LIST_ITEM, has_delimiter, parse, render, unix_lines
from boundmem.upkeep.forget.traces import bare, bare_line, breaks_off_in
from boundmem.upkeep.forgotten import folded, readings
from boundmem.upkeep.note_ids import chosen_name, without_ids

_LEAST_BYTES = 3
_MOST_CHARS = 200_000
_LEGACY_CODECS = ("cp1252", "utf-8", "cp1251", "mac_roman", "cp850", "cp932", "gbk", "cp950", "cp949")
_WIDE_CODECS = {"utf-16-le": 2, "utf-16-be": 2, "utf-32-le": 4, "utf-32-be": 4}
# A shorter piece of the text beside a cut may well be there by chance.
_LEAST_PIECE_CHARS = 12
_CUT_MARK = re.compile(r"\[… (?:[\d,]+ characters )?cut(?: …)?\]")


class Needle:
    def __init__(self, text: str) -> None:
        self.text = folded(text[: _MOST_CHARS + 1])
        if len(self.text.encode("utf-8", "surrogatepass")) < _LEAST_BYTES or len(text) > _MOST_CHARS:
            raise RefusedError(
                f"The text to forget must have {_LEAST_BYTES} to {_MOST_CHARS:,} characters. "
                "Nothing was changed."
            )
        words = re.findall(r"[^\W_]+", self.text)
        # The text as a note's name would spell it, if it has several words.
        self.slug = "-".join(words) if len(words) > 1 and min(map(len, words)) > 1 else None
        self._longest_word = max(self.text.split(), key=len)
        self._bare = " ".join(words)
        # The text as a note's description would spell it.
        self._described = bare(running_text(text))
        # The bare words of the claims that were promoted from the text.
        self.claims: set[str] = set()
        # The session pages whose titles are erased, as `page.untitled` names them.
        self.untitled: set[str] = set()

    def holds(self, text: str) -> bool:
        return any(self.text in reading for reading in readings(text))

    def is_said_in(self, text: str) -> bool:
        """True if a record holds the text, or a piece of it beside a mark that says the rest was cut."""
        if self.holds(text):
            return True
        if "[…" not in text or len(self.text) <= _LEAST_PIECE_CHARS:
            return False
        return any(
            breaks_off_in(head.rstrip(), self.text, _LEAST_PIECE_CHARS)
            or breaks_off_in(tail.lstrip()[::-1], self.text[::-1], _LEAST_PIECE_CHARS)
            for reading in readings(text)
            for head, tail in pairwise(_CUT_MARK.split(reading))
        )

    def is_quoted_in(self, text: str) -> bool:
        """True if a message holds the text, or its start before an ellipsis."""
        return self.is_said_in(text.replace("…", "[… cut]")) or self.holds(text)

    def overlaps(self, quote: str) -> bool:
        """True if a quotation holds the text, or consists of whole words of it."""
        words = bare(quote)
        return self.holds(quote) or bool(words and f" {words} " in f" {self._bare} ")

    def may_be_part_of(self, text: str) -> bool:
        """A quick test: false only if none of these lines could be erased."""
        holds_a_word = any(self._longest_word in reading for reading in readings(text))
        if holds_a_word or self.relinked(text) != text:
            return True
        return any(map(self._is_derived, text.splitlines()))

    def is_in(self, content: Content) -> bool:
        return any(self.holds(text) for text, *_ in _decodings(content))

    def is_in_name(self, name: str) -> bool:
        """True if the file is deleted whole, for its name. A session's page is renamed instead."""
        chosen = "" if self.renamed(name) != name else chosen_name(name)
        spaced = re.sub(r"[\W_]+", "-", folded(chosen))
        return self.holds(chosen) or bool(self.slug and f"-{self.slug}-" in f"-{spaced}-")

    def renamed(self, name: str) -> str:
        """Return a page's name without its title, if that is erased. Any other name is unchanged."""
        return re.sub(rf"(?<=/){page.NAME}", self._retitled, name) if name.startswith(PAGES) else name

    def relinked(self, text: str) -> str:
        """Return the text with the erased titles taken out of its links to pages."""
        if "[[" not in text:
            return text
        return re.sub(rf"(?:(?<=\[\[)|(?<={PAGES})){page.NAME}", self._retitled, text)

    def is_in_turn(self, turn: Turn) -> bool:
        return any(map(self.is_said_in, said_in(turn)))

    def _retitled(self, name: re.Match[str]) -> str:
        goes = self.holds(name[2]) or bool(self._bare and f" {self._bare} " in f" {bare(name[2])} ")
        return page.untitled(name[0]) if goes or page.untitled(name[0]) in self.untitled else name[0]

    def erased(self, name: str, content: Content | None) -> tuple[Content | None, list[str]]:
        """Return the file's content without the text, and each entry, line or turn that was erased."""
        if content is None or name.startswith(DEVICES):
            return content, []
        by_entry = holds_entries(name)
        if content.is_text:
            text, gone = self.erased_text(content.text, name, by_entry)
            return (Content(text, content.encoding) if gone else content), gone
        for text, codec, rest in _decodings(content):
            # With the wrong codec the delimiters are unreadable, and the whole file would seem one entry.
            text, gone = self.erased_text(text, name, by_entry and has_delimiter(text))
            if gone:
                content, more = self.erased(name, decode(text.encode(codec, _errors(codec)) + rest))
                return content, gone + more
        return content, []

    def erased_text(self, text: str, name: str = "", by_entry: bool = False) -> tuple[str, list[str]]:
        gone: list[str] = []
        if name.startswith(PAGES):
            text, turns = page.without(text, self.is_in_turn)
            gone += [turn.text for turn in reversed(turns)]
        if not by_entry and (relinked := self.relinked(text)) != text:
            text, gone = relinked, [*gone, "the title of a session, in a link"]
        lines = text.splitlines(keepends=True)
        # Taking lines out can join their neighbours into a new match.
        while spans := self._said_spans(name, lines) or ([] if by_entry else self._derived_spans(lines)):
            floor, entries = len(lines), _Entries(lines) if by_entry else None
            for start, end in reversed(spans):
                if start < floor:
                    start, end = entries.around(start, min(end, floor)) if entries else (start, end)
                    gone.append("".join(lines[start:end]).strip())
                    floor, end = _with_delimiter(lines, start, end) if by_entry else (start, end)
                    del lines[floor:end]
        return ("".join(lines) if gone else text), gone[::-1]

    def _derived_spans(self, lines: list[str]) -> list[tuple[int, int]]:
        return [(at, at + 1) for at, line in enumerate(lines) if self._is_derived(line)]

    def _is_derived(self, line: str) -> bool:
        """True for a description or a promoted claim that boundmem made from the text."""
        if line.startswith("description:") and len(self._described) > _LEAST_PIECE_CHARS:
            words, is_cut = bare_line(line), line.rstrip().rstrip('"').endswith("…")
            return self._described in words or (
                is_cut and breaks_off_in(words, self._described, _LEAST_PIECE_CHARS)
            )
        return bool(self.claims and read_provenance(line).is_promoted) and bare_line(line) in self.claims

    def _said_spans(self, name: str, lines: list[str]) -> list[tuple[int, int]]:
        """Like `_spans`, but a match inside an id does not count."""
        if spans := self._spans(lines):
            text = "".join(lines)
            if (said := without_ids(name, text, self.holds)) != text:
                return self._spans(said.splitlines(keepends=True))
        return spans

    def _spans(self, lines: list[str]) -> list[tuple[int, int]]:
        """Return (start, end) for each run of lines that holds the text, with or without JSON escapes."""
        earlier = None
        for depth in count():
            flat = list(map(_folded_line, lines, repeat(depth)))
            joined = "".join(flat)
            if self.text in joined:
                break
            if "\\" not in joined or joined == earlier:
                return []
            earlier = joined
        ends, spans, position = list(accumulate(map(len, flat))), [], 0
        while (position := joined.find(self.text, position)) >= 0:
            last = bisect_right(ends, position + len(self.text) - 1)
            spans.append((bisect_right(ends, position), last + 1))
            position = ends[last]
        return spans


def is_husk(name: str, content: Content | None) -> bool:
    """True if a note has nothing left but its frontmatter and title."""
    return content is not None and not holds_entries(name) and not parse(content.text).entries


# The versions of a file share most of their lines.
@lru_cache(maxsize=50_000)
def _folded_line(line: str, depth: int) -> str:
    *_, reading = islice(readings(line), depth + 1)
    return reading and f"{reading} "


def _decodings(content: Content) -> Iterator[tuple[str, str, bytes]]:
    """Yield (text, codec, leftover bytes) for each encoding that the bytes may be in."""
    if content.is_text:
        yield content.text, "", b""
        return
    data = content.encode()
    wide = _WIDE_CODECS if b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff")) else {}
    for codec in (*wide, *_LEGACY_CODECS):
        whole = len(data) - len(data) % wide.get(codec, 1)
        with suppress(UnicodeError):
            yield data[:whole].decode(codec, _errors(codec)), codec, data[whole:]


def _errors(codec: str) -> str:
    return "surrogatepass" if codec in _WIDE_CODECS else "surrogateescape"


class _Entries:
    """Finds the entries among a store's lines. The caller may delete lines, from the end backwards."""

    def __init__(self, lines: list[str]) -> None:
        self._lines, self._conflicted = lines, "<<<<<<<" in "".join(lines)
        end = self._end(0)
        block = unix_lines("".join(lines[:end]))
        self._preamble = len(render(block, []).splitlines())
        self._is_lone_list = end == len(lines) and parse(block).lone_list

    def around(self, start: int, end: int) -> tuple[int, int]:
        """Widen a run of lines to its whole entry, unless it is in the preamble or an undelimited list."""
        if self._is_lone_list or start < self._preamble:
            return start, end
        while start > self._preamble and not _is_boundary(self._lines[start - 1], self._conflicted):
            start -= 1
        return start, self._end(end)

    def _end(self, at: int) -> int:
        while at < len(self._lines) and not _is_boundary(self._lines[at], self._conflicted):
            at += 1
        return at


@lru_cache(maxsize=1024)
def _is_boundary(line: str, conflicted: bool) -> bool:
    is_marker = conflicted and (
        line.lstrip().startswith(("=======", "|||||||")) or has_markers(line.rstrip())
    )
    return is_marker or has_delimiter(line)


def _with_delimiter(lines: list[str], start: int, end: int) -> tuple[int, int]:
    """Widen an entry's lines by one delimiter, unless that would change how the next entry is read."""
    if start and has_delimiter(lines[start - 1]):
        return (start - 1, end) if end == len(lines) or has_delimiter(lines[end]) else (start, end)
    following = next((at for at in range(end + 1, len(lines)) if lines[at].strip()), None)
    if following is None or lines[end].rstrip("\r\n") != "§" or (start and lines[start - 1].strip()):
        return start, end
    is_mistakable = lines[following].lstrip().startswith(("#", "---")) or LIST_ITEM.match(lines[following])
    return start, end if is_mistakable else following
