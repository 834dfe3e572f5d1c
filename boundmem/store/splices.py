"""The difference between two texts, as whole-line splices that apply in both directions."""

from collections.abc import Sequence
from itertools import accumulate

# (offset in the old text, old text there, new text there)
Splice = tuple[int, str, str]
# Past this many changed lines, one large splice is better than a quadratic search for small ones.
_MAX_COMPARED_LINES = 3000


def splices(old: str, new: str) -> list[Splice]:
    if new.startswith(old):
        last_line = max(old.rfind("\n"), old.rfind("\r")) + 1
        return [(last_line, old[last_line:], new[last_line:])] if new != old else []
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    head = _common_length(before, after)
    tail = _common_length(before[head:][::-1], after[head:][::-1])
    start = sum(map(len, before[:head]))
    before, after = before[head : len(before) - tail], after[head : len(after) - tail]
    if not before and not after:
        return []
    if min(len(before), len(after)) <= 2 or max(len(before), len(after)) > _MAX_COMPARED_LINES:
        return [(start, "".join(before), "".join(after))]

    from difflib import SequenceMatcher

    offsets = list(accumulate(map(len, before), initial=start))
    matcher = SequenceMatcher(lambda line: len(line.strip()) <= 1, before, after)
    return [
        (offsets[low], "".join(before[low:high]), "".join(after[new_low:new_high]))
        for tag, low, high, new_low, new_high in matcher.get_opcodes()
        if tag != "equal"
    ]


def patched(text: str, changes: Sequence[Splice]) -> str:
    pieces, position = [], 0
    for offset, old, new in changes:
        pieces += [text[position:offset], new]
        position = offset + len(old)
    return "".join([*pieces, text[position:]])


def inverted(changes: Sequence[Splice]) -> list[Splice]:
    """Return the splices that turn the new text back into the old."""
    result, shift = [], 0
    for offset, old, new in changes:
        result.append((offset + shift, new, old))
        shift += len(new) - len(old)
    return result


def _common_length(left: Sequence[str], right: Sequence[str]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((position for position, (a, b) in pairs if a != b), min(len(left), len(right)))
