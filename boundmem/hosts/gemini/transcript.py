"""Gemini CLI's chats: `tmp/<project>/chats/session-*.jsonl`, or one JSON object in older releases.

A line with an id that was seen before updates that message. After a compaction, the summary and copies of
the latest messages are appended under new ids, all at once.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from boundmem.errors import RefusedError, storage_errors
from boundmem.hosts.transcripts import Transcript
from boundmem.hosts.transcripts.files import ForeignRecordError, find_files, read_lines
from boundmem.hosts.transcripts.parts import Conversation, Label, call_of, text_of
from boundmem.upkeep.message import Message, moment

NAME = "Gemini CLI"
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_NOTICES = ("info", "warning", "error")
_COPYING = timedelta(seconds=1)
_HOST_TEXT = ("<session_context>", "System: Please continue.", "This is the Gemini CLI. We are setting up")
_ABSOLUTE_PATH = r'"((?:/|[A-Za-z]:)[^"\n]{1,300})"'
_SEARCHED_CHARS = 1_000_000
_SHELL_LINES = r"(?m)^(?:Process Group PGID|Background PIDs|Directory): .*\n?|^\w[\w ]{0,12}: \(none\)$\n?"


class _Header(msgspec.Struct, rename="camel"):
    session_id: Label
    project_hash: str = ""
    kind: str | None = None


class _ToolCall(msgspec.Struct):
    name: Label
    id: str = ""
    args: object = None
    status: str = "success"
    timestamp: object = None
    result: object = None


class _Said(msgspec.Struct, rename="camel"):
    type: str
    id: str = ""
    timestamp: object = None
    content: object = None
    display_content: object = None
    tool_calls: list[_ToolCall] | None = None


def default_path() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser() / ".gemini" / "tmp"


def find(path: Path, problems: list[str]) -> Iterator[Transcript]:
    path = path / "tmp" if path.name == ".gemini" else path
    # A subagent's chat lies in a folder below `chats`.
    for found in find_files(path, "session-*.json*", problems, lambda up: "/chats/" not in f"/{up[:-1]}"):
        if found.path.suffix.lower() in (".json", ".jsonl") or found.path == path:
            yield found


def read(transcript: Transcript) -> Iterator[Message]:
    chat = _Chat(transcript.path)
    if transcript.path.suffix.lower() == ".json":
        yield from _read_object(transcript, chat)
    else:
        yield from read_lines(transcript, chat.messages, NAME)
    yield from chat.release()


def _read_object(transcript: Transcript, chat: "_Chat") -> Iterator[Message]:
    """Read a chat that is one JSON object. The position counts its messages."""
    path = transcript.path
    try:
        with storage_errors(f"read {path}"):
            whole = json.loads(path.read_bytes())
        entries = [*whole.pop("messages")]
        chat.messages(whole)
    except json.JSONDecodeError as error:
        raise RefusedError(
            f"{path} is not JSON (line {error.lineno}, column {error.colno}: {error.msg})"
        ) from None
    except (ForeignRecordError, ValueError, RecursionError, KeyError, TypeError, AttributeError):
        raise RefusedError(f"{path} is not a {NAME} session in UTF-8") from None
    for number, entry in enumerate(entries[transcript.position :], transcript.position + 1):
        with transcript.skipping_bad(f"message {number}"):
            yield from chat.messages(msgspec.convert(entry, dict))
    transcript.position = len(entries)


class _Chat:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._header: _Header | None = None
        self._seen: set[str] = set()
        # The last message and its id. The next line may update it, or show that it was a summary.
        self._held: tuple[str, Message] | None = None
        self._copies_until: datetime | None = None

    def release(self) -> list[Message]:
        held, self._held = self._held, None
        return [held[1]] if held else []

    def messages(self, entry: dict[str, Any]) -> list[Message]:
        if not self._header:
            if "sessionId" not in entry:
                raise ForeignRecordError
            self._header = header = msgspec.convert(entry, _Header)
            self._chat = Conversation(header.session_id, _project_root(self._file, header.project_hash))
        if self._header.kind == "subagent":
            return []
        if "$patch" in entry or "$rewindTo" in entry or "$set" in entry:
            self._copies_until = None
        if entry.get("type") not in ("user", "gemini"):
            if "content" in entry and entry.get("type") not in _NOTICES:
                raise ValueError('its "type" is missing, or is not one that Gemini CLI writes')
            return []
        said = msgspec.convert(entry, _Said)
        at = moment(said.timestamp)
        if self._copies_until and at <= self._copies_until and not isinstance(said.content, str):
            return []
        return [*self._speech(said, at), *self._tools(said)]

    def _speech(self, said: _Said, at: datetime) -> list[Message]:
        content = (said.type == "user" and said.display_content) or said.content
        text = text_of([content] if isinstance(content, dict) else content)
        if self._held and text == _AFTER_SUMMARY and self._held[1].role in ("user", "summary"):
            self._copies_until = at + _COPYING
            return [_as_summary(message) for message in self.release()]
        is_update = bool(said.id and self._held and self._held[0] == said.id)
        if not text or text.startswith(_HOST_TEXT) or (said.id in self._seen and not is_update):
            return []
        self._seen |= {said.id} - {""}
        earlier = [] if is_update else self.release()
        message = self._chat.said("user" if said.type == "user" else "assistant", text, said.timestamp)
        is_summary = said.type == "user" and text.rstrip().endswith("</state_snapshot>")
        self._held = (said.id, _as_summary(message) if is_summary else message)
        return earlier

    def _tools(self, said: _Said) -> list[Message]:
        found: list[Message] = []
        for number, call in enumerate(said.tool_calls or []):
            key = f"{said.id or said.timestamp} {call.id or number}"
            if call.status in ("success", "error", "cancelled") and key not in self._seen:
                self._seen.add(key)
                at = call.timestamp or said.timestamp
                found += self._chat.results(call_of(call.name, call.args), at, *_output(call))
        return [*self.release(), *found] if found else []


def _as_summary(message: Message) -> Message:
    text = message.text.rpartition("<state_snapshot>")[2].partition("</state_snapshot>")[0]
    return msgspec.structs.replace(message, role="summary", text=text)


def _output(call: _ToolCall) -> tuple[str, bool]:
    """Return (what the tool said, whether it failed)."""
    text = call.result if isinstance(call.result, str) else ""
    for part in call.result if isinstance(call.result, list) else []:
        match part:
            case {"functionResponse": {"response": {"output": str(said)} | {"error": str(said)}}}:
                text = text or said
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if call.name != "run_shell_command":
        return text, call.status != "success"
    # Older releases repeat the command first.
    text = re.sub(_SHELL_LINES, "", text.partition("Output: ")[2] or text).removeprefix("(empty)")
    # The status of a command is "success" whatever its exit code.
    code = re.search(r"(?:^|\n)Exit Code: (-?\d+)\s*(?:Signal: .*\s*)?\Z", text)
    if code and not int(code[1]):
        return text[: code.start()], call.status != "success"
    return text, bool(code) or call.status != "success"


def _project_root(file: Path, project_hash: str) -> str | None:
    project = file.absolute().parent.parent
    with suppress(OSError, ValueError):
        return (project / ".project_root").read_text(encoding="utf-8").strip()
    return _root_by_hash(file.absolute().parent, project_hash)


@cache
def _root_by_hash(chats: Path, project_hash: str) -> str | None:
    """Older releases keep only a hash of the folder's path."""
    roots = (root for root in _candidates(chats) if sha256(root.encode()).hexdigest() == project_hash)
    return next(roots, None)


def _candidates(chats: Path) -> Iterator[str]:
    """Yield the projects that a newer release has listed, then every folder on a path that the chats name."""
    with suppress(OSError, ValueError, KeyError, TypeError, IndexError):
        listed = json.loads((chats.parents[2] / "projects.json").read_bytes())["projects"]
        yield from (root for root in map(str, listed) if root.isprintable())
    with suppress(OSError):
        for chat in find(chats, []):
            with chat.path.open(encoding="utf-8", errors="replace") as file:
                paths = set(re.findall(_ABSOLUTE_PATH, file.read(_SEARCHED_CHARS)))
            yield from {str(up) for path in paths for up in Path(path.replace("\\\\", "\\"), "_").parents}
