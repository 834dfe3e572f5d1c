"""What was said in a log's line, as against its bookkeeping, and erasing lines by it for `forget`."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from boundmem.disk.jsonl import JsonLines

Holds = Callable[[str], bool]
# Nobody wrote these. Forgetting "user" or "2026" must not take every record.
_BOOKKEEPING = frozenset({
    "at", "commit", "created_at", "evidence_hash", "expires_at", "id", "kind", "looked", "path", "place",
    "remote", "role", "schema_version", "who",
})  # fmt: skip


def erase_said(log: JsonLines[Any], holds: Holds, *, dry_run: bool = False) -> list[str]:
    """Erase each line, whole, that holds the text, and return the string that matched in each."""
    lines = log.erase(lambda line: any(map(holds, said_in(line))), dry_run=dry_run)
    return [next(filter(holds, said_in(line))) for line in lines]


def said_in(line: bytes) -> list[str]:
    """Return a line's texts, also those of a torn line or of a later version's record."""
    try:
        return list(_strings(msgspec.json.decode(line)))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raw = line.decode(errors="replace").strip()
        return [raw, raw.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"').replace("\\\\", "\\")]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [member for key, member in value.items() if key not in _BOOKKEEPING]
    if isinstance(value, list):
        for member in value:
            yield from _strings(member)
    elif isinstance(value, str):
        yield value
