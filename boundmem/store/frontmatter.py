"""YAML frontmatter, for stores, notes and merges alike. Text here has LF line ends.

It is kept as the lines that it came in. Setting a key rewrites only that key's lines, so comments, order,
quoting and unknown keys stay. A value is read as one line of text, also where a YAML parser would reject
the block: models leave colons unquoted.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_BLOCK = re.compile(r"\s*+---[^\S\n]*+\n((?:.*+\n)*?)(?:---|\.\.\.)[^\S\n]*+(?:\n|\Z)")
_KEY = r"""["']?([^\s:#"'-][^:"']*+)["']?[ \t]*+:(?:\s|$)"""
_ESCAPE = r'((?:\\u[0-9A-Fa-f]{4})+)|\\(x[0-9A-Fa-f]{2}|U000[0-9A-Fa-f]{5})|\\(["\\/ ntr_\n])'
_FLOW_ITEM = r"""\s*+("(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|[^,]++)"""
# What some editors leave when the last property is deleted.
_NO_KEYS = "{}"


class Frontmatter(NamedTuple):
    """The lines between the fences. Keys are matched in lower case."""

    lines: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in ("---", *self.lines, "---"))

    @property
    def names(self) -> list[str]:
        return list(self._spans())

    def get(self, key: str) -> str:
        """Return the key's value, or "". Of a block list, the first item."""
        first, rest = self._value(key)
        if not first and rest and rest[0].startswith("- "):
            first, rest = rest[0][2:], []
        return _scalar(first, rest)

    def get_list(self, key: str) -> list[str]:
        """Return the items of a block list, of `[a, b]` or of `a, b`."""
        first, rest = self._value(key)
        if not first and rest and rest[0].startswith("- "):
            items = [line[2:] for line in rest if line.startswith("- ")]
        else:
            inline = " ".join([first, *rest]).strip()
            items = re.findall(_FLOW_ITEM, inline[1:-1] if inline[:1] + inline[-1:] == "[]" else inline)
        return [value for item in items if (value := _scalar(item.strip(), []))]

    def set(self, key: str, value: str) -> "Frontmatter":
        """An empty value removes the key."""
        if self.get(key) == value:
            return self
        return self._with_blocks({key: (f"{key}: {_quoted(value)}",) if value else ()})

    def set_time(self, key: str, moment: object) -> "Frontmatter":
        """Set a date, or a date and time. It is left bare, so that YAML readers take it for one."""
        return self._with_blocks({key: (f"{key}: {str(moment).replace(' ', 'T')}",)})

    def set_list(self, key: str, items: Sequence[str]) -> "Frontmatter":
        if self.get_list(key) == list(items):
            return self
        return self._with_blocks({key: (f"{key}:", *(f"  - {_quoted(item)}" for item in items))})

    def below_metadata(self, keys: Sequence[str]) -> "Frontmatter":
        """Move keys into the `metadata` block, each as one string. A block on one line takes none."""
        first, *rest = self._blocks().get("metadata", ("metadata:",))
        if not keys or first.partition(":")[2].strip():
            return self
        inner = Frontmatter(tuple(rest))
        for key in keys:
            is_list = self._value(key)[0][:1] in ("", "[")
            inner = inner.set(key, ", ".join(self.get_list(key)) if is_list else self.get(key))
        block = (first, *(inner.lines if rest else (f"  {line}" for line in inner.lines)))
        return self._with_blocks({**dict.fromkeys(keys, ()), "metadata": block if inner.lines else ()})

    def updated(self, other: "Frontmatter") -> "Frontmatter":
        """Take every key of `other`."""
        return self._with_blocks(other._blocks())

    def completed(self, other: "Frontmatter") -> "Frontmatter":
        """Take the keys of `other` that are missing here."""
        ours = self._spans()
        return self._with_blocks({key: block for key, block in other._blocks().items() if key not in ours})

    def _value(self, key: str) -> tuple[str, list[str]]:
        """Return the text after the colon and the lines below it. Keys directly below `metadata` count."""
        blocks = _cached_blocks(self)
        block = blocks.get(key) or _cached_blocks(Frontmatter(blocks.get("metadata", ())[1:])).get(key)
        first, *rest = block or ("",)
        return first.partition(":")[2].strip(), [line.strip() for line in rest]

    def _blocks(self) -> dict[str, tuple[str, ...]]:
        margin = self._margin()
        return {
            key: tuple(line.removeprefix(margin) for line in self.lines[span])
            for key, span in self._spans().items()
        }

    def _with_blocks(self, blocks: dict[str, tuple[str, ...]]) -> "Frontmatter":
        if not blocks:
            return self
        margin, spans, lines = self._margin(), self._spans(), list(self.lines)
        # New keys first, then from the bottom up, so that the spans stay valid.
        for key in sorted(blocks, key=lambda key: -spans[key].start if key in spans else -len(self.lines)):
            lines[spans.get(key, slice(len(lines), None))] = (margin + line for line in blocks[key])
        return Frontmatter(tuple(line for line in lines if line != _NO_KEYS))

    def _spans(self) -> dict[str, slice]:
        spans: dict[str, slice] = {}
        margin, key = self._margin(), None
        for number, line in enumerate(self.lines):
            if line.startswith(margin) and (match := re.match(_KEY, line[len(margin) :])):
                key = match[1].strip().lower()
                spans[key] = slice(number, number + 1)
            elif key and line.strip() and not line.startswith("#"):
                spans[key] = slice(spans[key].start, number + 1)
        return spans

    def _first_line(self) -> str:
        return next((line for line in self.lines if line.strip()[:1] not in ("", "#")), "")

    def _margin(self) -> str:
        first = self._first_line()
        return first[: len(first) - len(first.lstrip())]


# A reader asks for several keys in a row.
_cached_blocks = lru_cache(maxsize=4)(Frontmatter._blocks)


def split(text: str) -> tuple[Frontmatter | None, int]:
    """Return the frontmatter and where the body starts. Prose between two horizontal rules is body."""
    if match := _BLOCK.match(text):
        front = Frontmatter(tuple(match[1].split("\n")[:-1]))
        first = front._first_line().strip()
        if first in ("", _NO_KEYS) or re.match(_KEY, first):
            return front, match.end()
    return None, 0


def _scalar(first: str, rest: list[str]) -> str:
    is_block = first[:1] in ("|", ">") and len(first) <= 3 and bool(rest)
    value = "\n".join(rest if is_block else [first, *rest]).strip()
    quote = value[0] if not is_block and len(value) > 1 and value[0] == value[-1] else ""
    if quote == "'":
        value = value[1:-1].replace("''", "'")
    elif quote == '"':
        value = re.sub(_ESCAPE, _unescaped, value[1:-1])
    elif value in ("null", "~") and not is_block:
        value = ""
    return " ".join(value.split())


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1]:
        return bytes.fromhex(escape[1].replace("\\u", "")).decode("utf-16-be", "replace")
    if escape[2]:
        code = int(escape[2][1:], 16)
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)
    return {"\n": "", "n": " ", "t": " ", "r": " ", "_": " "}.get(escape[3], escape[3])


def _quoted(value: str) -> str:
    """Leave a value bare only where every YAML reader takes it for this very text."""
    is_word = value.lower() in ("true", "false", "yes", "no", "on", "off", "null", "y", "n")
    is_plain = value[0].isalpha() and all(c.isalnum() or c in " -_.,/()" for c in value)
    return value if is_plain and not is_word else json.dumps(value, ensure_ascii=False)
