"""Edits to JSON text that keep all the rest as it was written: order, spacing, escapes and numbers. Pure.

A path is the keys and indexes from the root. Of a repeated key the last counts, as it does for the hosts.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

Path = Sequence[str | int]
Shape = TypeVar("Shape", dict[str, Any], list[Any])
_TOKEN = re.compile(r"[^ \t\r\n,:]")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str | int
    start: int
    value_start: int
    end: int


def read(text: str, path: Path, shape: type[Shape]) -> Shape:
    """Return the object or list at the path, empty if it is missing. Raise ValueError for another type."""
    try:
        value = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        cause = "JSON allows no comments" if text.startswith(("//", "/*"), error.pos) else error.msg
        raise ValueError(
            f"it is not valid JSON at line {error.lineno}, column {error.colno} ({cause})"
        ) from None
    for depth, key in enumerate(path):
        _expect(value, list if isinstance(key, int) else dict, path[:depth])
        if isinstance(key, str) and key not in value:
            return shape()
        value = value[key]
    _expect(value, shape, path)
    return shape(value)


def put(text: str, path: Path, value: object) -> str:
    """Set a member, making what is missing on the way. An index past the end of a list appends."""
    text = text if text.strip() else "{}\n"
    opening = _skip(text, 0)
    for depth, key in enumerate(path):
        member = _by_key(text, opening).get(key)
        if member is None:
            for inner in reversed(path[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, opening, key, value)
        opening = member.value_start
    old, end = _DECODER.raw_decode(text, opening)
    return (
        text if old == value else text[:opening] + _dumped(text, value, _margin(text, opening)) + text[end:]
    )


def delete(text: str, path: Path) -> str:
    """Remove a member that is there, and each container but the root that this leaves empty."""
    opening = _skip(text, 0)
    for key in path[:-1]:
        opening = _by_key(text, opening)[key].value_start
    members, gone = _members(text, opening), _by_key(text, opening)[path[-1]]
    position = members.index(gone)
    if position:
        return text[: members[position - 1].end] + text[gone.end :]
    if len(members) > 1:
        return text[: gone.start] + text[members[1].start :]
    return delete(text, path[:-1]) if len(path) > 1 else text[: opening + 1] + text[_skip(text, gone.end) :]


def _expect(value: object, shape: type, path: Path) -> None:
    if not isinstance(value, shape):
        name = f'"{".".join(map(str, path))}"' if path else "its root"
        raise ValueError(f"{name} is not {'an object' if shape is dict else 'a list'}")


def _append(text: str, opening: int, key: str | int, value: object) -> str:
    members = _members(text, opening)
    label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    if not members:
        outer = _margin(text, opening)
        inner = outer + _indent(text)
        new = f"\n{inner}{label}{_dumped(text, value, inner)}\n{outer}"
        return text[: opening + 1] + new + text[_skip(text, opening + 1) :]
    last = members[-1]
    margin = _margin(text, last.start)
    if text[: last.start].endswith("\n" + margin):
        new = f",\n{margin}{label}{_dumped(text, value, margin)}"
    else:
        new = f", {label}{json.dumps(value, ensure_ascii=False)}"
    return text[: last.end] + new + text[last.end :]


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    start = _skip(text, opening + 1)
    while text[start] not in "]}":
        key, after_key = _DECODER.raw_decode(text, start) if text[opening] == "{" else (len(members), start)
        value_start = _skip(text, after_key)
        end = _DECODER.raw_decode(text, value_start)[1]
        members.append(_Member(key, start, value_start, end))
        start = _skip(text, end)
    return members


def _by_key(text: str, opening: int) -> dict[str | int, _Member]:
    return {member.key: member for member in _members(text, opening)}


def _skip(text: str, position: int) -> int:
    """Return the position after any white space, commas and colons."""
    return token.start() if (token := _TOKEN.search(text, position)) else len(text)


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent(text: str) -> str:
    first = re.search(r"\n([ \t]+)\S", text)
    return first[1] if first else "  "


def _dumped(text: str, value: object, margin: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=_indent(text)).replace("\n", "\n" + margin)
