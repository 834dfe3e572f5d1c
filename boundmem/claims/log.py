"""What became of claims on this device: which were promoted, and which were looked up.

Neither can be rebuilt, so they are logs and not part of the index. They hold digests, never text.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec

from boundmem import places
from boundmem.disk.jsonl import JsonLines
from boundmem.errors import StorageError
from boundmem.logs.ageing import read_clock
from boundmem.places import Home


class _Record(msgspec.Struct, frozen=True):
    v: Literal[1]
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    claims: list[str]


class ClaimLog:
    def __init__(self, home: Home, event: Literal["promoted", "used"]) -> None:
        self._home = home
        self._lines = JsonLines(
            home.path(places.CLAIM_EVENTS, event), _Record, home.lock(places.CLAIM_EVENTS)
        )

    def record(self, digests: Collection[str], at: datetime | None = None) -> None:
        # A home that cannot be written must not fail a search.
        with suppress(OSError, StorageError):
            if digests:
                self._lines.append([_Record(1, at or datetime.now(UTC), sorted(digests))], durable=False)

    def times(self) -> dict[str, list[datetime]]:
        found, clock = defaultdict(list), read_clock(self._home, save=False)
        for record in self._lines:
            for digest in record.claims:
                found[digest].append(clock.when(record.at))
        return dict(found)
