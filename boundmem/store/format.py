"""The text of a store, read into entries and written back.

Reading:
- A delimiter is a line that holds only `§`, give or take white space and what editors add to it.
- An editor that marks a delimiter (with an indent, trailing spaces, `<br>` or a backslash) marks the
  lines beside it too, so the same marks are stripped from them.
- Frontmatter and a title are the preamble: kept, but no entry.
- Empty entries do not exist, and of repeated ones the first counts.
- A file with conflict markers reads as the entries of both sides.

Writing keeps the preamble, the usual line end, and each surviving entry's own layout.
What is written always reads back as the entries that were meant.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from boundmem.errors import RefusedError
from boundmem.store.conflict import has_markers, sides
from boundmem.store.entry import SEPARATOR, Entry, distinct

_DELIMITER = re.compile(
    r"^(?:[^\S\n]*+\ufeff)*+([^\S\n]*+)Â?§([^\S\n]*+(?:<br ?/?>|\\)?[^\S\n]*+)$", re.MULTILINE
)
_TITLE = re.compile(r"\s*+# .*+(?:\n[^\S\n]*+\n|\s*+\Z)")
LIST_ITEM = re.compile(r"^[ \t]*+(?:[-*+•]|\d{1,3}[.)])[ \t]+(?=\S)", re.MULTILINE)


class Document(NamedTuple):
    entries: tuple[Entry, ...]
    conflicted: bool = False
    # A list that someone typed without delimiters, and so probably meant as several entries.
    lone_list: bool = False


class _Layout(NamedTuple):
    """A store's text in pieces. `blocks` maps each entry to the gap before it and its text as written."""

    preamble: str
    blocks: dict[str, tuple[str, str]]
    tail: str
    delimited: bool


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def trimmed(text: str) -> str:
    """Strip white space, and the BOM that joining two files leaves in front of an entry."""
    text = text.strip()
    return re.sub(r"\A[\s\ufeff]+", "", text) if text.startswith("\ufeff") else text


def usual_line_end(text: str) -> str:
    if "\r" not in text:
        return "\n"
    both = text.count("\r\n")
    counts = {"\n": text.count("\n") - both, "\r\n": both, "\r": text.count("\r") - both}
    return max(counts, key=counts.__getitem__)


def has_delimiter(text: str) -> bool:
    return "§" in text and any(_DELIMITER.fullmatch(line) for line in text.splitlines())


@lru_cache(maxsize=8)
def parse(text: str) -> Document:
    text = unix_lines(text)
    if has_markers(text):
        both = (Entry(block) for side in sides(text) for block in _layout(side).blocks)
        return Document(distinct(both), conflicted=True)
    layout = _layout(text)
    entries = tuple(map(Entry, layout.blocks))
    return Document(entries, lone_list=not layout.delimited and _is_lone_list(entries))


def render(previous: str, entries: Sequence[Entry]) -> str:
    """Return a store's text with these entries, changing `previous` as little as possible."""
    entries = distinct(entries)
    layout = _layout(sides(unix_lines(previous))[0] if parse(previous).conflicted else unix_lines(previous))
    line_end = usual_line_end(previous)
    if not entries:
        return layout.preamble.replace("\n", line_end)
    # A kept indent or `<br>` could be stripped from a new entry on reading. If so, use the plain layout.
    for attempt in (layout, _Layout(layout.preamble, {}, "\n", False)):
        text = _join(attempt, entries).replace("\n", line_end)
        if parse(text) == Document(entries):
            return text
    raise RefusedError(
        "An entry has a line that would read back as a delimiter or a conflict marker. Nothing was changed. "
        "Take that line out in an editor."
    )


def _join(layout: _Layout, entries: Sequence[Entry]) -> str:
    leads = [lead for lead, _ in layout.blocks.values()]
    spaced = len([lead for lead in leads[1:] if "\n\n" in lead]) * 2 >= len(leads) - 1 > 0
    usual = "\n\n§\n\n" if spaced else SEPARATOR
    # The old first entry has no delimiter before it, and the new one needs none.
    blocks = layout.blocks | {text: (usual, raw) for text, (_, raw) in islice(layout.blocks.items(), 1)}
    _, *pieces = chain.from_iterable([blocks.get(text) or (usual, text) for (text,) in entries])
    head = _head(layout.preamble, leads[0] if leads else None, entries)
    return "".join([head, *pieces, layout.tail if leads else "\n"])


def _head(preamble: str, lead: str | None, entries: Sequence[Entry]) -> str:
    """Return what precedes the first entry. A delimiter is added if that entry could be misread."""
    if lead is None and preamble and not preamble.endswith("\n\n"):
        preamble = preamble.removesuffix("\n") + "\n\n"
    lead = "" if lead in (None, SEPARATOR) else lead or ""
    mistakable = entries[0].text.startswith(("---", "# ")) or _is_lone_list(entries)
    # The whole separator, not a bare `§`, so that parsers which only split on it agree with us.
    return preamble + (SEPARATOR if mistakable and "§" not in lead else lead)


@lru_cache(maxsize=8)
def _layout(text: str) -> _Layout:
    return _plain_layout(text) or _any_layout(text)


def _plain_layout(text: str) -> _Layout | None:
    """Read a store that is only entries and separators, as most are, without a pattern."""
    body = text.rstrip()
    texts = body.split(SEPARATOR)
    is_bare = text.count("§") == len(texts) - 1 and all(texts) and texts == list(map(str.strip, texts))
    if not is_bare or "\ufeff" in text or text.startswith(("---", "# ")):
        return None
    blocks = {each: (SEPARATOR, each) for each in texts} | {texts[0]: ("", texts[0])}
    return _Layout("", blocks, text[len(body) :], len(texts) > 1)


def _any_layout(text: str) -> _Layout:
    delimiters = list(_DELIMITER.finditer(text)) if "§" in text else []
    start = gap_start = _preamble_end(text, delimiters[0].start() if delimiters else len(text))
    preamble = text[:start]
    blocks: dict[str, tuple[str, str]] = {}
    indent = suffix = ""
    for delimiter in [*delimiters, None]:
        chunk = text[start : delimiter.start() if delimiter else None]
        next_indent, next_suffix = delimiter.groups() if delimiter else ("", "")
        if raw := trimmed(chunk):
            raw_start = start + chunk.index(raw[0])
            marked = indent or suffix or next_suffix
            if entry := _unmarked(chunk, indent, next_suffix or suffix) if marked else raw:
                blocks.setdefault(entry, (text[gap_start:raw_start], raw))
            gap_start = raw_start + len(raw)
        if delimiter:
            start, indent, suffix = delimiter.end(), next_indent, next_suffix
    return _Layout(preamble, blocks, text[gap_start:], bool(delimiters))


def _preamble_end(text: str, first_delimiter: int) -> int:
    end = 0
    if text.lstrip().startswith("---"):
        from boundmem.store.frontmatter import split

        end = split(text[:first_delimiter])[1]
    title = _TITLE.match(text, end)
    return title.end() if title else end


def _unmarked(chunk: str, indent: str, suffix: str) -> str:
    """Strip from an entry's lines the indent and the suffix that an editor gave its delimiter."""
    lines = chunk.strip("\n").split("\n")
    for position, line in enumerate(lines):
        if not line.startswith(indent):
            break
        lines[position] = line[len(indent) :]
    if suffix:
        lines = [line.rstrip().removesuffix(suffix.strip()).rstrip() for line in lines]
    return trimmed("\n".join(lines))


def _is_lone_list(entries: Sequence[Entry]) -> bool:
    if len(entries) != 1:
        return False
    text = entries[0].text
    return bool(LIST_ITEM.match(text) or text.startswith("#")) and len(LIST_ITEM.findall(text)) >= 2
