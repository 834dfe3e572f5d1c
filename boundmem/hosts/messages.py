"""The bridge's requests, and how a line becomes one. docs/bridge.md describes the protocol.

Unknown fields are ignored, so that a host's adapter and boundmem can be of different releases.
"""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from boundmem.errors import RefusedError
from boundmem.hosts.lines import MAX_LINE_BYTES, TOO_LONG
from boundmem.store.encoding import as_utf8

PROTOCOL = 1

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
_Path = Annotated[str, msgspec.Meta(max_length=4096, pattern=r"^[^\x00]*$")]
# Group 1 is half a surrogate pair, which a host leaves when it cuts text inside an emoji.
_ESCAPE = re.compile(rb"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")


class _Request(msgspec.Struct, frozen=True, tag_field="op"):
    pass


class Start(_Request, frozen=True, tag="start"):
    v: int
    host: _Name
    session: _Name | None = None
    parent: _Name | None = None
    cwd: _Path | None = None
    host_prompt: str = ""
    subagent: bool = False
    origin: Literal["script", "guest"] | None = None
    kept: bool = True


class InSession(_Request, frozen=True, kw_only=True):
    """A request for the session of the last `start`, or for the one that its `in` names."""

    within: Start | None = msgspec.field(name="in", default=None)


class GetPrompt(InSession, frozen=True, tag="prompt"):
    pass


class Turn(InSession, frozen=True, tag="turn"):
    prompt: str


class Call(InSession, frozen=True, tag="call"):
    name: _Name
    arguments: Any = None


class Capture(InSession, frozen=True, tag="capture"):
    text: str
    role: Literal["user", "assistant", "tool", "summary"]
    speaker: _Name | None = None
    at: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    final: bool | None = None
    argument: str | None = None
    failed: bool = False
    origin: Literal["script", "guest"] | None = None


class Compact(InSession, frozen=True, tag="compact"):
    pass


class Transcript(InSession, frozen=True, tag="transcript"):
    path: _Path | None = None


class Brief(InSession, frozen=True, tag="brief"):
    name: Literal["remember", "dream", "memory-review"]
    text: str = ""


class End(_Request, frozen=True, tag="end"):
    session: _Name


class Tools(_Request, frozen=True, tag="tools"):
    pass


class Commands(_Request, frozen=True, tag="commands"):
    pass


class Command(_Request, frozen=True, tag="command"):
    name: _Name
    text: str = ""
    tools: frozenset[str] = frozenset()
    interactive: bool = False
    busy: bool = False


class Resume(_Request, frozen=True, tag="resume"):
    run: _Name
    answer: bool | str


SessionRequest = GetPrompt | Turn | Call | Capture | Compact | Transcript | Brief
Request = SessionRequest | Start | End | Tools | Commands | Command | Resume
_DECODER: msgspec.json.Decoder[Request] = msgspec.json.Decoder(Request)


def parse_request(line: bytes) -> Request:
    if len(line) > MAX_LINE_BYTES:
        raise RefusedError(TOO_LONG)
    line = _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], as_utf8(line))
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RefusedError(f"A request was not understood, and was ignored: {str(error)[:200]}") from None
