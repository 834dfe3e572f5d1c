"""A message as another program recorded it, before it is cleaned and becomes a turn."""

from datetime import UTC, datetime, timedelta

import msgspec

from boundmem.logs.turn import Origin, Role

_EPOCH = datetime.fromtimestamp(0, UTC)
# A number from 2001 to 3000 in seconds would be a date in 1970 or January 1971 in milliseconds.
_FIRST_SECOND, _LAST_MILLISECOND = 1_000_000_000, 32_503_680_000_000


class Message(msgspec.Struct, frozen=True):
    session: str
    cwd: str | None
    role: Role
    text: str
    at: datetime
    speaker: str | None = None
    argument: str | None = None
    failed: bool = False
    origin: Origin | None = None
    host: str | None = None


def moment(timestamp: object) -> datetime:
    """Convert Unix milliseconds or seconds, or ISO 8601 text, to local time. Text without a zone is UTC."""
    try:
        if isinstance(timestamp, str):
            parsed = datetime.fromisoformat(timestamp)
            if parsed.tzinfo and not parsed.microsecond % 1000 and 1970 < parsed.year < 3000:
                return parsed.astimezone()
            timestamp = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp() * 1000
        elif isinstance(timestamp, int | float) and _FIRST_SECOND <= timestamp < _LAST_MILLISECOND / 1000:
            timestamp *= 1000
        if isinstance(timestamp, int | float) and 1 < timestamp < _LAST_MILLISECOND:
            return (_EPOCH + timedelta(0, 0, round(timestamp) * 1000)).astimezone()
    except (ValueError, OverflowError, OSError):
        pass
    raise ValueError("its timestamp is missing, or is no time")


def without_skill(text: str) -> str:
    """Remove the skill that pi pastes in front of what the user typed for `/skill:name`."""
    _, end, typed = text.partition("\n</skill>")
    return typed if end and text.startswith('<skill name="') else text
