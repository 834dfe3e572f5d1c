"""The marked block of rules inside a prompt file. Text in, text out.

- Every byte outside the block stays, and so does each rule in it that is not taken out.
- A rule is a list item, its further lines indented. So is any other line that a person typed there,
  but for a heading or a comment.
- The markers' name is escaped inside a rule, so no rule can be a marker.
- Anything but no markers, or one of each in order, is damage.
- Rules are compared by `mark`, a digest that ignores a Markdown formatter's changes.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from boundmem.errors import RefusedError
from boundmem.store.entry import Entry
from boundmem.store.format import LIST_ITEM, usual_line_end
from boundmem.store.matching import folded

_NAME = "boundmem:rules:"
BEGIN = f"<!-- {_NAME}begin v1 -->"
END = f"<!-- {_NAME}end -->"
_HEADING = "## Standing rules from the user"


def mark(rule: str) -> str:
    words = LIST_ITEM.sub("", folded(rule)).replace("\\", "").replace("*", "_").split()
    return Entry(" ".join(words)).id


def rules_in_block(name: str, text: str) -> list[str]:
    return [rule for rule, _ in _items(_split(name, text)[1]) if rule]


def stated_in(prompt: str) -> set[str]:
    """Return the marks of a prompt's lines and list items, inside a block or not."""
    lines = _lines(prompt)
    return {mark(rule) for rule, _ in _items(lines) if rule} | {mark(line) for line in lines}


def edited(name: str, text: str, remove: Collection[str], add: Sequence[str]) -> str:
    """Remove the rules whose marks are in `remove`, and append `add`. An emptied block is removed."""
    (before, inside, after), line_end = _split(name, text), usual_line_end(text)
    new = "".join(map(_as_item, add)).replace("\n", line_end)
    if not after:
        if not add:
            return text
        gap = next(gap for gap in ("", line_end, line_end * 2) if _ends_a_paragraph(text + gap))
        return line_end.join([text + gap + BEGIN, "", _HEADING, "", new, END, ""])
    items = list(_items(inside))
    kept = [(rule, raw) for rule, raw in items if not rule or mark(rule) not in remove]
    if kept == items and not add:
        return text
    if not add and not any(rule for rule, _ in kept):
        return "".join(before[:-1] + after[1:])
    lines = _lines("".join(raw for _, raw in kept))
    while lines and not lines[-1].strip():
        lines.pop()
    gap = line_end if lines and _is_no_rule(lines[-1]) else ""
    return "".join([*before, *lines, gap, new, line_end, *after])


def _lines(text: str) -> list[str]:
    # Not `splitlines`, which also breaks at characters that an entry may hold.
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _ends_a_paragraph(text: str) -> bool:
    return not text or (text.endswith(("\n", "\r")) and not _lines(text)[-1].strip())


def _split(name: str, text: str) -> tuple[list[str], list[str], list[str]]:
    """Return the lines before, between and after the markers, which the outer two include. Empty if none."""
    if _NAME not in text:
        return [], [], []
    lines = _lines(text)
    places = [place for place, line in enumerate(lines) if _NAME in line]
    if [lines[place].strip() for place in places] != [BEGIN, END]:
        where = ", ".join(str(place + 1) for place in places[:6])
        raise RefusedError(
            f"The markers of the block of rules in {name} are damaged (line {where}). Nothing was changed. "
            f"Leave one line {BEGIN} and, below it, one line {END}"
        )
    begin, end = places
    return lines[: begin + 1], lines[begin + 1 : end], lines[end:]


def _items(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield (rule, its raw lines). For lines that are no rule, the rule is ""."""
    groups: list[list[str]] = []
    for line in lines:
        follows_a_rule = groups and not _is_no_rule(groups[-1][0])
        if follows_a_rule and line[0].isspace():
            groups[-1].append(line)
        else:
            groups.append([line])
    for first, *rest in groups:
        body = [LIST_ITEM.sub("", first, count=1), *(line.removeprefix("  ") for line in rest)]
        rule = "" if _is_no_rule(first) else "\n".join(line.rstrip("\r\n") for line in body).strip()
        yield rule, "".join([first, *rest])


def _is_no_rule(line: str) -> bool:
    return bool(re.fullmatch(r"|#{1,6}\s.*|<!--.*-->", line.strip()))


def _as_item(rule: str) -> str:
    first, *rest = rule.replace(_NAME, _NAME.replace(":", "\\:")).split("\n")
    return "".join([f"- {first}\n", *(f"  {line}\n" if line else "\n" for line in rest)])
