"""Merging the versions of a file that several devices changed.

A store is merged by entry: the union of its versions, minus what was removed on purpose. So additions
on both sides survive, a deletion holds, and two changes to one entry keep both. A note is merged by
line, and keeps the lines of both sides.

Our side keeps its order, and a new entry goes before the entry that followed it on its own side. Merging
the same versions again changes nothing.
"""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from boundmem.store.conflict import has_markers, sides
from boundmem.store.entry import SEPARATOR, STORE_OF_FILE, Entry, distinct, size, without
from boundmem.store.format import LIST_ITEM, unix_lines, usual_line_end
from boundmem.store.frontmatter import split

_FENCED = re.compile(r"^(```|~~~).*\n(?:.*\n)*?\1", re.MULTILINE)


@dataclass(frozen=True)
class Merged:
    """Every entry of every version is in exactly one of the three fields."""

    entries: tuple[Entry, ...]
    overflow: tuple[Entry, ...]
    dropped: tuple[Entry, ...]


def is_conflicted(name: str, text: str) -> bool:
    """True if the file has git's markers. In a note, those inside a code block do not count."""
    text = unix_lines(text)
    return has_markers(text) and (name in STORE_OF_FILE or has_markers(_FENCED.sub("", text)))


def versions_in(name: str, text: str) -> tuple[str, ...]:
    return sides(unix_lines(text)) if is_conflicted(name, text) else (text,)


def unformatted(entry: Entry) -> str:
    """Strip what a Markdown formatter may change: white space, bullets, emphasis and escapes."""
    return re.sub(r"[\s*_\\]|-{3,}", "", LIST_ITEM.sub("", entry.text))


def merge_entries(
    ours: Sequence[Entry], others: Iterable[Sequence[Entry]], removed: Container[str], cap: int | None
) -> Merged:
    """Merge stores, leaving out the `removed` ids. Only entries new to our side can overflow the cap."""
    every = distinct(ours)
    for other in others:
        every = _interleaved(every, distinct(other))
    dropped = tuple(entry for entry in every if entry.id in removed)
    staying = without(distinct(ours), dropped)
    used = size(staying) if staying else -len(SEPARATOR)
    overflow = []
    for entry in without(every, [*ours, *dropped]):
        if cap is None or used + len(SEPARATOR) + len(entry.text) <= cap:
            used += len(SEPARATOR) + len(entry.text)
        else:
            overflow.append(entry)
    return Merged(without(every, [*dropped, *overflow]), tuple(overflow), dropped)


def merge_lines(ours: str, theirs: str) -> str:
    """Merge two versions of a note. If both set a frontmatter key, ours wins: YAML allows no repeats."""
    if not ours.strip():
        return theirs
    (head, body), (other_head, other_body) = _head_and_body(ours), _head_and_body(theirs)
    merged = _merged_head(head, other_head) + _merged_body(body, other_body)
    return ours if merged == head + body else merged.replace("\n", usual_line_end(ours))


def _interleaved(ours: Sequence[Entry], theirs: Sequence[Entry]) -> tuple[Entry, ...]:
    """Return our entries, with each new one of theirs before the known entry that followed it."""
    known = set(ours)
    leading: dict[Entry, list[Entry]] = {}
    waiting: list[Entry] = []
    for entry in theirs:
        if entry in known:
            leading[entry], waiting = waiting, []
        else:
            waiting.append(entry)
    return (*(each for entry in ours for each in (*leading.get(entry, ()), entry)), *waiting)


def _head_and_body(text: str) -> tuple[str, str]:
    text = unix_lines(text).removesuffix("\n") + "\n"
    end = split(text)[1]
    return text[:end], text[end:]


def _merged_body(ours: str, theirs: str) -> str:
    from difflib import SequenceMatcher

    left, right = ours.splitlines(keepends=True), theirs.splitlines(keepends=True)
    present = {line.strip() for line in left} | {""}
    matcher = SequenceMatcher(None, [*map(str.rstrip, left)], [*map(str.rstrip, right)])
    lines = []
    for _, low, high, other_low, other_high in matcher.get_opcodes():
        lines += left[low:high]
        # A passage that was only moved is not doubled.
        if any(line.strip() not in present for line in right[other_low:other_high]):
            lines += right[other_low:other_high]
    return "".join(lines)


def _merged_head(ours: str, theirs: str) -> str:
    own, other = split(ours)[0], split(theirs)[0]
    if not own or not other:
        return ours or theirs
    merged = own.completed(other)
    return ours if merged == own else merged.text
