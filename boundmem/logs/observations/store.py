"""A file of observations. It only grows: a repeat is ignored, and an expired record stays, inactive."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from boundmem import places
from boundmem.disk.jsonl import JsonLines
from boundmem.errors import RefusedError, storage_errors
from boundmem.logs.foreign import read_objects
from boundmem.logs.observations.record import LIFE_DAYS, Kind, Observation, in_utc, iso, public
from boundmem.logs.said import Holds, erase_said
from boundmem.places import Home
from boundmem.store.encoding import as_utf8

LINE_CHARS = 1_000_000
_MARKUP = str.maketrans({mark: f"\\{mark}" for mark in "\\`*[]"} | {"<": "&lt;"})


@dataclass(frozen=True)
class Knowledge:
    """A store at one moment. `active` is public-safe, whoever wrote the store."""

    now: datetime
    total: int
    active: tuple[Observation, ...]
    # Lines that hold no record. They name the file, so they are for the person only.
    problems: tuple[str, ...]

    def status(self) -> dict[str, Any]:
        return {
            "schema_version": "zero.memory.stats.v1",
            "generated_at": iso(self.now),
            "total_entries": self.total,
            "active_entries": len(self.active),
            "expired_entries": self.total - len(self.active),
            "by_kind": self._by_kind(),
        }

    def as_json(self) -> dict[str, Any]:
        return {"stats": self.status(), "entries": json.loads(msgspec.json.encode(self.active))}

    def as_markdown(self) -> str:
        parts = [
            "# Knowledge",
            f"schema_version: zero.memory.knowledge.v1\ngenerated_at: {iso(self.now)}",
            "## Summary",
            "\n".join(f"- {kind}: {count}" for kind, count in self._by_kind().items()),
            "## Active Memory",
            *map(
                _section,
                sorted(self.active, key=lambda record: (record.kind, record.subject, record.summary)),
            ),
        ]
        return "\n\n".join(parts) + "\n"

    def _by_kind(self) -> dict[Kind, int]:
        counts = Counter(record.kind for record in self.active)
        return {kind: counts[kind] for kind in LIFE_DAYS}


class Observations:
    def __init__(self, home: Home, path: Path | None = None) -> None:
        self.path = path or home.observations_file
        self._lines = JsonLines(self.path, Observation, home.lock(places.OBSERVATIONS))

    def __iter__(self) -> Iterator[Observation]:
        """Yield every record as it is stored, expired ones too. To show any, use `read`."""
        return iter(self._records([]).values())

    def read(self, now: datetime | None = None) -> Knowledge:
        now = in_utc(now or datetime.now(UTC))
        problems: list[str] = []
        records = self._records(problems).values()
        active = tuple(public(record) for record in records if record.expires_at > now)
        return Knowledge(now, len(records), active, tuple(problems))

    def add(self, records: Iterable[Observation]) -> int:
        """Append the records that are new, and return their number."""
        with storage_errors(f"write {self.path}"), self._lines.locked():
            known = self._records([])
            self._refuse_another_kind_of_file(has_records=bool(known))
            fresh = {record.id: record for record in records if record.id not in known}
            self._lines.append(fresh.values())
        return len(fresh)

    def erase(self, holds: Holds, *, dry_run: bool = False) -> list[str]:
        with storage_errors(f"write {self.path}"):
            return erase_said(self._lines, holds, dry_run=dry_run)

    def _records(self, problems: list[str]) -> dict[str, Observation]:
        records: dict[str, Observation] = {}
        if self.path.exists():
            for record in read_objects(self.path, _record, problems, line_chars=LINE_CHARS):
                records.setdefault(record.id, record)
        return records

    def _refuse_another_kind_of_file(self, has_records: bool) -> None:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            start = file.read(4096)
        if not json.detect_encoding(start).startswith("utf-8"):
            raise RefusedError(f"{self.path} is not UTF-8. Nothing was changed. Save it as UTF-8.")
        is_torn_record = b'{"confidence":'.startswith(as_utf8(start).strip()[:14])
        if not has_records and not is_torn_record:
            raise RefusedError(f"{self.path} holds other data. Nothing was changed. Name another store.")


def _record(fields: dict[str, Any]) -> Observation:
    try:
        return msgspec.convert(fields, Observation, strict=False)
    except ValueError as error:
        # Only the end of the message, which names the field: its start may quote the value.
        field = str(error).rpartition("`$")[2].strip(".`") if " - at `$" in str(error) else "a field"
        raise ValueError(f"it is no zero.memory.entry.v1 record ({field} is missing or wrong)") from None


def _section(record: Observation) -> str:
    return (
        f"### {record.kind}: {record.subject.translate(_MARKUP)}\n\n"
        f"- summary: {record.summary.translate(_MARKUP)}\n"
        f"- confidence: {record.confidence:.2f}\n"
        f"- source: {record.source.translate(_MARKUP)}\n"
        f"- expires_at: {iso(record.expires_at)}\n"
        f"- evidence_hash: {record.evidence_hash}"
    )
