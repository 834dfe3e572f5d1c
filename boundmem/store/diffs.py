"""A change to a file as people read it: entries removed and added in a store, lines elsewhere."""

from dataclasses import dataclass
from typing import Literal

from boundmem.store.entry import is_made_of_entries, without
from boundmem.store.format import parse, unix_lines
from boundmem.store.splices import splices


@dataclass(frozen=True)
class DiffLine:
    sign: Literal["-", "+", " "]
    text: str


def diff(name: str, before: str, after: str) -> list[DiffLine]:
    if is_made_of_entries(name):
        had, has = parse(before).entries, parse(after).entries
        pairs = [("\n".join(e.text for e in without(had, has)), "\n".join(e.text for e in without(has, had)))]
    else:
        pairs = [(old, new) for _, old, new in splices(unix_lines(before), unix_lines(after))]
    lines = []
    for old, new in pairs:
        lines += [DiffLine("-", line) for line in old.splitlines()]
        lines += [DiffLine("+", line) for line in new.splitlines()]
    return lines or [DiffLine(" ", "(only the order, layout or encoding changed)")]
