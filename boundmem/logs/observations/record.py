"""The record, `zero.memory.entry.v1`, and the form in which one may be shown.

An id is the hash of what a record says, without its times, so a repeat has the same id in any program.
Other programs write to the same stores, so each record is made public-safe again whenever it is shown.
"""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any, Literal

import msgspec

from boundmem.store.screen import defused, objection

Kind = Literal["operator", "regime", "signal", "strategy_reference"]
LIFE_DAYS: dict[Kind, int] = {"operator": 30, "regime": 3, "signal": 7, "strategy_reference": 90}
_SCOPE = "local-private"
_PUBLIC_METADATA = (
    "allowed",
    "ok",
    "reason_class",
    "reduce_only",
    "regime",
    "risk_direction",
    "source_class",
)
_SHORTEST_KEY = 16
_MASK = "[withheld]"
# BTC, 1000PEPE, ETH-USD, BTC/USDT:USDT, @107. It has no room for an address or a key.
_SYMBOL = re.compile(r"@\d{1,4}|(?!0X[0-9A-F]{4})(?=.*[A-Z])[A-Z0-9]{1,15}(?:[._:/-][A-Z0-9]{1,10}){0,3}")
_DERIVABLE = re.compile(r"(?i)(?:price|notional|quantity|size)\s*[=:]|[\d$@=]|[\w-]{32}")
_HASH = re.compile(r"sha256:[0-9a-f]{1,64}")


class Observation(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """The fields are in ZERO's order, which is alphabetical."""

    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)]
    created_at: datetime
    evidence_hash: str
    expires_at: datetime
    id: str
    kind: Kind
    metadata: dict[str, Any] = {}
    schema_version: Literal["zero.memory.entry.v1"]
    scope: str
    source: str
    subject: str
    summary: str
    tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field in ("created_at", "expires_at"):
            msgspec.structs.force_setattr(self, field, in_utc(getattr(self, field)))


def observation(
    kind: Kind,
    subject: str,
    summary: str,
    *,
    evidence: Mapping[str, object],
    source: str,
    confidence: float,
    tags: tuple[str, ...],
    metadata: dict[str, Any],
    now: datetime,
) -> Observation:
    evidence_hash = _hash(evidence)
    said = {"kind": kind, "scope": _SCOPE, "subject": subject, "summary": summary}
    return Observation(
        confidence=round(float(confidence), 4),
        created_at=now,
        evidence_hash=evidence_hash,
        expires_at=in_utc(now) + timedelta(days=LIFE_DAYS[kind]),
        id=_hash({**said, "evidence_hash": evidence_hash}),
        kind=kind,
        metadata=metadata,
        schema_version="zero.memory.entry.v1",
        scope=_SCOPE,
        source=source,
        subject=subject,
        summary=summary,
        tags=tags,
    )


def in_utc(moment: datetime) -> datetime:
    """Convert to UTC. As in ZERO, a time without a zone is UTC already."""
    if not 1 < moment.year < 9999:
        raise ValueError("a time must lie in the years 2 to 9998")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def iso(moment: datetime) -> str:
    return in_utc(moment).isoformat().replace("+00:00", "Z")


@lru_cache(maxsize=4096)
def is_symbol(text: str) -> bool:
    return (
        len(text) <= 24
        and _SYMBOL.fullmatch(text) is not None
        and not re.search(r"(?:PRICE|NOTIONAL|QUANTITY|SIZE):|\d\.\d", text)
        and (len(text) < _SHORTEST_KEY or objection(text) is None)
    )


def public(record: Observation) -> Observation:
    """Return the record as it may be shown: one-line fields, no numbers, addresses, keys or odd metadata."""
    symbol = record.subject if is_symbol(record.subject) else ""
    metadata = {key: value for key, value in record.metadata.items() if key in _PUBLIC_METADATA}
    return msgspec.structs.replace(
        record,
        evidence_hash=record.evidence_hash if _HASH.fullmatch(record.evidence_hash) else _MASK,
        id=record.id if _HASH.fullmatch(record.id) else _MASK,
        metadata={
            key: value if isinstance(value, bool) else _masked(str(value)) for key, value in metadata.items()
        },
        scope=_masked(record.scope),
        source=_masked(record.source),
        subject=_masked(record.subject, symbol),
        summary=_masked(record.summary, symbol),
        tags=tuple(map(_masked, record.tags)),
    )


@lru_cache(maxsize=4096)
def _masked(text: str, symbol: str = "") -> str:
    words = defused(text).split()
    return " ".join(
        _MASK if _DERIVABLE.search(word) and word.rstrip(".,;:") != symbol else word for word in words
    )


def _hash(fields: Mapping[str, object]) -> str:
    canonical = json.dumps(fields, sort_keys=True, separators=(",", ":"))
    return f"sha256:{sha256(canonical.encode()).hexdigest()}"
