"""The users' text in a log's record, without its ids and bookkeeping, and erasing records by that text."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from boundmem.disk.jsonl import JsonLines

Holds = Callable[[str], bool]
PROJECT_HASHES = r"(?:-[0-9a-f]{8}){1,2}"
# Boundmem or a host made these. Forgetting "user" or "2026" must not take every record.
_BOOKKEEPING = frozenset({
    "action", "at", "author", "basis", "commit", "created_at", "destination", "evidence_hash", "expires_at",
    "host", "id", "kind", "looked", "model", "origin", "path", "place", "ref", "remote", "replaces", "role",
    "schema_version", "scope", "session", "target", "turn", "turns", "who",
})  # fmt: skip
# A key with its string or its list of strings, which a tear may have left open.
_MEMBER = r'"(\w+)":\s*(?:"((?:[^"\\]|\\.)*+)"?|\[((?:"(?:[^"\\]|\\.)*+"?,?\s*)++))?'


def erase_said(log: JsonLines[Any], holds: Holds, *, dry_run: bool = False) -> list[str]:
    """Erase each line, whole, in which the text was said, and return a description of each."""
    lines = log.erase(lambda line: any(map(holds, said_in(line))), dry_run=dry_run)
    return [
        ": ".join(dict.fromkeys([next(filter(holds, texts)), max(texts, key=len)]))
        for texts in map(said_in, lines)
    ]


def said_in(record: bytes | msgspec.Struct) -> list[str]:
    """Return the texts of a flat record or of any line, also a torn one or one of a later version."""
    if not isinstance(record, bytes):
        return list(_strings(msgspec.structs.asdict(record)))
    try:
        return list(_strings(msgspec.json.decode(record)))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        rest = re.sub(_MEMBER, _said_member, record.decode(errors="replace")).strip()
        return [f"{rest} [… cut]"]


def project_name(project: str) -> str:
    """Return a project's id without its hashes: the name that the person gave its folder."""
    return re.sub(rf"{PROJECT_HASHES}$", "", project)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _strings(member)
    elif isinstance(value, dict):
        for key, member in value.items():
            # A tool's speaker is the host's name for the tool.
            if not member or key in _BOOKKEEPING or (key == "speaker" and value.get("role") == "tool"):
                continue
            yield from map(project_name, _strings(member)) if key == "project" else _strings(member)


def _said_member(member: re.Match[str]) -> str:
    return " ".join(_strings({member[1]: member[2] or member[3]}))
