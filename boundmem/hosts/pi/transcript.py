"""pi's session files, of all its versions: a header line, then entries. Every branch is taken."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from boundmem.hosts.transcripts import Transcript
from boundmem.hosts.transcripts.files import ForeignRecordError, find_files, read_lines
from boundmem.hosts.transcripts.parts import Conversation, Label, ToolUse, call_of, text_of
from boundmem.places import agent_dir
from boundmem.upkeep.message import Message, moment, without_skill

NAME = "pi"


class _Header(msgspec.Struct, rename="camel"):
    id: Label
    cwd: str | None = None
    timestamp: object = None
    parent_session: str | None = None
    # What version 1 called it.
    branched_from: str | None = None


class _Block(msgspec.Struct):
    type: str
    text: str = ""
    id: str = ""
    name: Label = ""
    arguments: object = None


class _Said(msgspec.Struct, rename="camel"):
    role: str
    content: str | list[_Block] | None = None
    timestamp: object = None
    stop_reason: str | None = None
    tool_call_id: str = ""
    tool_name: Label | None = None
    is_error: bool = False
    # A command that the person ran with `!`, or with `!!` to keep it from the model.
    command: str = ""
    output: str = ""
    exit_code: int | None = None
    exclude_from_context: bool = False


def default_path() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or agent_dir() / "sessions").expanduser()


def find(path: Path, problems: list[str]) -> Iterator[Transcript]:
    # A file's name starts with its time, which orders them better than the file system's.
    return (msgspec.structs.replace(found, made=0) for found in find_files(path, "*.jsonl", problems))


def read(transcript: Transcript) -> Iterator[Message]:
    return read_lines(transcript, _Session().messages, NAME)


class _Session:
    def __init__(self) -> None:
        self._chat: Conversation | None = None
        self._forked_at: datetime | None = None
        self._calls: dict[str, ToolUse] = {}

    def messages(self, entry: dict[str, Any]) -> list[Message]:
        kind = entry.get("type")
        if kind == "session":
            header = msgspec.convert(entry, _Header)
            self._chat = Conversation(header.id, header.cwd)
            is_fork = (header.parent_session or header.branched_from) and header.timestamp
            self._forked_at = moment(header.timestamp) if is_fork else None
        if not self._chat:
            raise ForeignRecordError
        if kind == "message":
            said = msgspec.convert(entry.get("message"), _Said)
            found = self._said(self._chat, said, said.timestamp or entry.get("timestamp"))
        elif kind == "compaction":
            found = [self._chat.said("summary", text_of(entry.get("summary")), entry.get("timestamp"))]
        else:
            return []
        return [message for message in found if not self._forked_at or message.at >= self._forked_at]

    def _said(self, chat: Conversation, said: _Said, timestamp: object) -> list[Message]:
        blocks = [_Block("text", said.content)] if isinstance(said.content, str) else said.content or []
        text = "\n".join(block.text for block in blocks if block.type == "text")
        match said.role:
            case "user":
                return [chat.said("user", without_skill(text), timestamp)]
            case "assistant" if said.stop_reason != "error":
                self._calls |= {b.id: call_of(b.name, b.arguments) for b in blocks if b.type == "toolCall"}
                return [chat.said("assistant", text, timestamp)] if text else []
            case "toolResult":
                call = self._calls.pop(said.tool_call_id, None) or ToolUse(said.tool_name)
                return chat.results(call, timestamp, text, said.is_error)
            case "bashExecution" if not said.exclude_from_context:
                call = ToolUse("bash", (said.command,))
                return chat.results(call, timestamp, said.output, bool(said.exit_code))
        return []
