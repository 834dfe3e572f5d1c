"""A turn: one finished message of a conversation, as the log keeps it.

Text is cleaned in this order: our own injected text and private spans go, secrets are redacted, and only then
is it cut, so that a cut never leaves half of a secret. A result of one of our own tools makes no turn.
"""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal, cast, get_args

import msgspec

from boundmem.errors import RefusedError
from boundmem.logs.injected import is_our_tool, without_injected
from boundmem.logs.passwords import without_passwords
from boundmem.store.screen import defused, without_private

Role = Literal["user", "assistant", "tool", "summary"]
Origin = Literal["person", "script", "guest", "agent", "tool", "host"]
ORIGIN_OF_ROLE: dict[Role, Origin] = {
    "user": "person",
    "assistant": "agent",
    "tool": "tool",
    "summary": "host",
}
_ORIGINS: tuple[Origin, ...] = get_args(Origin)
_USER_ORIGINS: tuple[Origin, ...] = ("person", "script", "guest")
TOOL_CHARS = 2_000
MESSAGE_CHARS = 200_000
LABEL_CHARS = 1_000
_SCREENED_CHARS = 1_000_000
_TERMINAL_ESCAPE = r"\x1b\[[0-9;?]{0,40}[A-Za-z]"


class Recalled(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line that the model was given. It holds no text: see recall/turn/given.py."""

    # Its source: a turn's id, or the checksum of a file's name.
    turn: str | None = None
    file: int | None = None
    # The length and the checksum of each sentence.
    sentences: tuple[tuple[Annotated[int, msgspec.Meta(ge=0)], int], ...]
    # Whether its start and its end were cut.
    cuts: tuple[bool, bool] = (False, False)


class Turn(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    v: Literal[1]
    id: str
    session: str
    project: str | None = None
    role: Role
    speaker: str | None = None
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    ref: str | None = None
    text: str
    # A tool call's command or path.
    argument: str | None = None
    failed: bool = False
    host: str | None = None
    # None in turns that were stored before origins were.
    origin: Origin | None = None
    recalled: tuple[Recalled, ...] = ()

    @property
    def by_person(self) -> bool:
        """Whether these are the person's own words, and not a script's or a guest's."""
        return self.role == "user" and self.origin in (None, "person")

    @property
    def is_speech(self) -> bool:
        return self.role in ("user", "assistant")


def claiming_turns(turns: Sequence[Turn]) -> Iterator[Turn]:
    """Yield the person's messages and the agent's, but not its answers to a script or a guest."""
    with_person = next((turn.by_person for turn in turns if turn.role == "user"), True)
    for turn in turns:
        if turn.role == "user":
            with_person = turn.by_person
        if with_person and turn.is_speech:
            yield turn


def new_turn(
    text: str,
    *,
    session: str,
    project: str | None = None,
    role: str = "user",
    speaker: str | None = None,
    at: datetime | None = None,
    ref: str | None = None,
    argument: str | None = None,
    failed: bool = False,
    host: str | None = None,
    origin: str | None = None,
    recalled: tuple[Recalled, ...] = (),
) -> Turn | None:
    """Return a message's turn, or None if nothing is left of it. A tool's speaker is its name."""
    for field, value in (("text", text), ("argument", "" if argument is None else argument)):
        if not isinstance(value, str):
            raise RefusedError(f"A turn's {field} must be a string, not {type(value).__name__}.")
    known_role = _role(role)
    known_origin = _origin(known_role, origin)
    speaker, ref, at = _label("speaker", speaker), _label("ref", ref), _moment(at)
    is_tool = known_role == "tool"
    if known_origin is None or (is_tool and is_our_tool(speaker or "")):
        return None
    text, argument = cleaned(text, known_role), cleaned(argument, "tool") if is_tool and argument else None
    if not (text or argument):
        return None
    return Turn(
        v=1,
        id=os.urandom(8).hex(),
        session=_label("session", session) or "",
        project=project,
        role=known_role,
        speaker=speaker,
        at=at,
        ref=ref,
        text=text,
        argument=argument or None,
        failed=is_tool and bool(failed),
        host=_label("host", host),
        origin=known_origin,
        recalled=recalled,
    )


def cleaned(text: str, role: Role) -> str:
    text = without_private(without_injected(text))
    if len(text) > _SCREENED_CHARS:
        # The rest is never screened, so the word at the edge, perhaps the start of a secret, goes too.
        text = "".join(text[:_SCREENED_CHARS].rsplit(maxsplit=1)[:1]) + " [… cut]"
    if "\x1b" in text:
        # The screen drops only the escape character, and the rest of a colour code would hide a secret.
        text = re.sub(_TERMINAL_ESCAPE, "", text)
    return _cut(without_passwords(defused(text)).strip(), TOOL_CHARS if role == "tool" else MESSAGE_CHARS)


def _cut(text: str, limit: int) -> str:
    """Keep the start and the end of a long text, since a command's verdict usually comes last."""
    if len(text) <= limit:
        return text
    head, tail = limit * 2 // 3, limit // 3 - 40
    return defused(f"{text[:head]}\n[… {len(text) - head - tail:,} characters cut …]\n{text[-tail:]}")


def _role(role: str) -> Role:
    if role not in get_args(Role):
        raise RefusedError(
            'A turn\'s role must be "user", "assistant", "tool" or "summary". Nothing was captured.'
        )
    return cast(Role, role)


def _origin(role: Role, origin: str | None) -> Origin | None:
    """Return who wrote the turn, or None for a user's turn that a host, an agent or a tool wrote."""
    if origin is not None and origin not in _ORIGINS:
        raise RefusedError(f"A turn's origin must be one of {', '.join(_ORIGINS)}. Nothing was captured.")
    if origin is None or role != "user":
        return ORIGIN_OF_ROLE[role]
    return next((known for known in _USER_ORIGINS if known == origin), None)


def _label(field: str, value: str | None) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or len(value) > LABEL_CHARS:
        raise RefusedError(
            f"A turn's {field} must be a string of at most {LABEL_CHARS:,} characters. Nothing was captured."
        )
    return as_logged(value) or None


@lru_cache(maxsize=256)
def as_logged(label: str) -> str:
    """Return a session's id, a speaker or a ref in the screened form that the log holds."""
    return defused(without_private(label)).replace("\n", " ")


def _moment(at: datetime | None) -> datetime:
    """Return the time, or now. One without a zone is local time."""
    if at is None:
        return datetime.now().astimezone()
    if not isinstance(at, datetime) or not 1 < at.year < 9999:
        raise RefusedError("A turn's time must be a datetime in the years 2 to 9998. Nothing was captured.")
    return at.astimezone() if at.utcoffset() is None else at
