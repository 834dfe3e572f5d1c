"""The headings, list items and paragraphs of a Markdown body, by line number.

An item owns the indented lines below it. Fenced code and comments hold no headings and no items.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from boundmem.store.format import LIST_ITEM

# What notes/provenance.py writes after a claim. A formatter may turn its asterisks into underscores.
REMARK = (
    r" [*_]\(((?:(?:said|added|noted|imported|retired)(?: \d{4}-\d\d-\d\d)?"
    r"|\[\[[^\[\]|\n]++\|(?:session\]\]|replaced\]\] [\d-]++))"
    r"(?: · (?:\[\[[^\[\]\n]*+\]\]|[^\[()\n])++)?)\)[*_]"
)
# The anchor that a superseded claim links to.
_ANCHOR = r" \^[0-9a-f]{8}\b"
_HEADING = re.compile(r"(#{1,6})\s+(\S.*)")


@dataclass(frozen=True, slots=True)
class Section:
    """A heading and the lines up to the next one. The text before the first heading has level 0."""

    title: str
    level: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Block:
    start: int
    end: int
    # Such as "- " or "2. "; empty for a paragraph.
    marker: str

    def text(self, lines: Sequence[str]) -> str:
        """Return the block on one line, without its marker and comments."""
        text = "\n".join(lines[self.start : self.end])[len(self.marker) :]
        return unescaped(one_line(without_comments(text)))


def one_line(text: str) -> str:
    return " ".join(text.split())


def escaped(text: str) -> str:
    """Escape comments and remarks in given text, so that they stay visible and are not read as ours."""
    text = re.sub(REMARK, lambda remark: f"{remark[0][:2]}&#40;{remark[0][3:]}", f" {text}")[1:]
    return text.replace("<!--", "&lt;!--")


def unescaped(text: str) -> str:
    return text.replace("&lt;!--", "<!--").replace("*&#40;", "*(").replace("_&#40;", "_(")


def without_comments(text: str) -> str:
    """Remove comments, and the remarks that say where a line came from."""
    if ")*" in text or ")_" in text:
        text = re.sub(f"{REMARK}(?:{_ANCHOR})?", "", text)
    *closed, rest = text.split("-->")
    kept = [piece.partition("<!--")[0] if "<!--" in piece else piece + "-->" for piece in closed]
    return "".join([*kept, rest])


def prose(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield (number, line) outside code and comments. A fence that is never closed is prose."""
    unclosed: set[str] = set()
    number = 0
    while number < len(lines):
        start = lines[number].lstrip()
        closer = "-->" if start.startswith("<!--") else start[:3] if start[:3] in ("```", "~~~") else ""
        if closer and closer not in unclosed and closer not in start.lstrip("`~"):
            end = next((n for n in range(number + 1, len(lines)) if closer in lines[n]), None)
            if end is not None:
                number = end + 1
                continue
            unclosed.add(closer)
        yield number, lines[number]
        number += 1


def sections(lines: Sequence[str]) -> list[Section]:
    found = [Section("", 0, 0, len(lines))]
    for number, line in prose(lines):
        if line.startswith("#") and (match := _HEADING.match(line)):
            found[-1] = replace(found[-1], end=number)
            found.append(Section(match[2].strip(), len(match[1]), number, len(lines)))
    return found


def blocks(lines: Sequence[str], section: Section) -> list[Block]:
    found: list[Block] = []
    first = section.start + bool(section.level)
    in_prose = {first + offset for offset, _ in prose(lines[first : section.end])}
    in_code = False
    for number in range(first, section.end):
        line = lines[number].replace("\xa0", " ")
        item = LIST_ITEM.match(line)
        if not line.strip():
            continue
        # Code and comments belong, whole, to the block that their first line continues.
        is_inside, in_code = in_code and number not in in_prose, number not in in_prose
        continues = found and _continues(found[-1], line, number, is_item=bool(item))
        if is_inside or continues:
            found[-1] = Block(found[-1].start, number + 1, found[-1].marker)
        else:
            found.append(Block(number, number + 1, item[0] if item else ""))
    return found


def passages(lines: Sequence[str]) -> list[str]:
    """Return every item and paragraph, each on one line."""
    texts = (block.text(lines) for section in sections(lines) for block in blocks(lines, section))
    return [text for text in texts if text.strip("-*_ ")]


def running_text(body: str) -> str:
    """Return the body on one line. Headings are left out, unless it has nothing else."""
    lines = body.split("\n")
    *first, last = passages(lines) or [one_line(without_comments(body)).strip("# ")]
    return " ".join([*(text if text[-1] in ".!?:;。" else f"{text};" for text in first), last])


def paragraphs_joined(*parts: str) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"


def _continues(block: Block, line: str, number: int, *, is_item: bool) -> bool:
    if block.marker:
        return _indent(line) >= _indent(block.marker) + 2
    return block.end == number and not is_item


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
