"""Taking back one change while keeping those that came after it.

Each function gets the state before and after that change and the state now. It returns None if a
later change overlaps it.
"""

from collections.abc import Sequence

from boundmem.store.entry import Entry, without
from boundmem.store.splices import Splice, patched, splices


def revert_entries(
    before: Sequence[Entry], after: Sequence[Entry], now: Sequence[Entry]
) -> list[Entry] | None:
    added = without(after, before)
    if without(added, now):
        return None
    result = list(without(now, added))

    kept = set(before) & set(after) & set(now)
    was, became, stands = ([entry for entry in state if entry in kept] for state in (before, after, now))
    if was != became:
        if stands != became:
            return None
        earlier = iter(was)
        result = [next(earlier) if entry in kept else entry for entry in result]

    removed, position = set(without(before, after)), 0
    for entry in before:
        if entry in result:
            position = result.index(entry) + 1
        elif entry in removed:
            result.insert(position, entry)
            position += 1
    return result


def revert_lines(before: str, after: str, now: str) -> str | None:
    back, later = splices(after, before), splices(after, now)
    if any(_overlap(one, other) for one in back for other in later):
        return None
    return patched(after, sorted([*back, *later], key=lambda splice: (splice[0], len(splice[1]))))


def _overlap(one: Splice, other: Splice) -> bool:
    return one[0] < other[0] + len(other[1]) and other[0] < one[0] + len(one[1])
