"""Hermes Agent's `state.db`: the tables `sessions` and `messages`.

A compaction writes the summary and copies of the first and last messages again, in the same session or in
a child of it. `/branch` copies all messages into a child. Copies often get new times.
"""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import msgspec

from boundmem.hosts.transcripts import Transcript
from boundmem.hosts.transcripts.database import find_sessions, read_only
from boundmem.hosts.transcripts.parts import Conversation, Label, ToolUse, after_copies, call_of, text_of
from boundmem.upkeep.importers.hermes import hermes_home
from boundmem.upkeep.message import Message

NAME = "Hermes Agent"
_SCRIPTS = ("cron", "webhook", "batch", "kanban")
_SUMMARY = (
    r"(?s)(?:\[CONTEXT COMPACTION[^\n]*\n|\[CONTEXT SUMMARY\]:)(.*?)(?:--- END OF CONTEXT SUMMARY.*|\Z)"
)
_SUMMARY_LEADS = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[PRIOR CONTEXT")
_SKILL = "[IMPORTANT: The user has invoked the "
_BESIDE_SKILL = (
    r"(?s)(?:alongside the skill invocation|\nUser instruction): (.*?)"
    r"(?:\n\n\[(?:Runtime note|Loaded as part)|\Z)"
)
# Rows this close in time were written in one transaction, as only a compaction does.
_TOGETHER_SECONDS = 1e-4


class _Session(msgspec.Struct):
    id: Label
    source: str | None = None
    chat_type: str | None = None
    cwd: str | None = None
    parent_session_id: str | None = None
    model_config: str | None = None

    @property
    def is_subagent(self) -> bool:
        return self.source in ("subagent", "tool") or "_delegate_from" in (self.model_config or "")


class _Row(msgspec.Struct):
    id: int
    role: str
    timestamp: float
    content: str | None = None
    tool_calls: str | None = None
    tool_call_id: str | None = None
    tool_name: Label | None = None


def default_path() -> Path:
    return hermes_home() / "state.db"


def find(path: Path, problems: list[str]) -> Iterator[Transcript]:
    path = path / "state.db" if path.is_dir() else path
    return iter(find_sessions(path, "sessions", NAME) if path.is_file() else [])


def read(transcript: Transcript) -> Iterator[Message]:
    """The position is the id of the last row read."""
    with read_only(transcript.path, NAME) as database:
        session = _session(database, transcript)
        if not session or session.is_subagent:
            return
        parent = Transcript(transcript.path, session.parent_session_id or "")
        earlier = None if transcript.position else _session(database, parent)
        copied = _Reading(earlier, parent).messages(database, with_copies=True) if earlier else ()
        # A child that a compaction made records no folder.
        session.cwd = session.cwd or (earlier.cwd if earlier else None)
        yield from after_copies(_Reading(session, transcript).messages(database), copied)


def _session(database: sqlite3.Connection, transcript: Transcript) -> _Session | None:
    row = database.execute("SELECT * FROM sessions WHERE id = ?", [transcript.session]).fetchone()
    with transcript.skipping_bad("a session"):
        return msgspec.convert(row, _Session | None, strict=False)
    return None


class _Reading:
    def __init__(self, session: _Session, transcript: Transcript) -> None:
        is_group = session.chat_type not in (None, "", "dm")
        origin: Any = "script" if session.source in _SCRIPTS else "guest" if is_group else None
        self._chat = Conversation(session.id, session.cwd, origin)
        self._transcript = transcript
        self._calls: dict[str, ToolUse] = {}

    def messages(self, database: sqlite3.Connection, *, with_copies: bool = False) -> Iterator[Message]:
        transcript, start = self._transcript, self._transcript.position
        rows = database.execute("SELECT * FROM messages WHERE session_id = ? ORDER BY id", [self._chat.id])
        seen, latest = set[int](), 0.0
        for raw, following in pairwise(chain[dict[str, Any]](rows, [{}])):
            with transcript.skipping_bad(f"message {raw.get('id')}"):
                row = msgspec.convert(raw, _Row, strict=False)
                key = hash((row.role, row.tool_call_id or row.content, row.tool_calls))
                after = following.get("timestamp")
                is_with_next = isinstance(after, float) and after - row.timestamp < _TOGETHER_SECONDS
                is_copy = key in seen and (is_with_next or row.timestamp - latest < _TOGETHER_SECONDS)
                seen.add(key)
                if row.id > start:
                    found = self._converted(row, latest)
                    yield from found if with_copies or not is_copy else ()
                    transcript.position = row.id
                latest = max(latest, row.timestamp)

    def _converted(self, row: _Row, latest: float) -> list[Message]:
        at, text = row.timestamp * 1000, _text(row.content)
        if row.tool_calls:
            self._calls |= _calls(row.tool_calls)
        if row.role == "tool":
            call = self._calls.pop(row.tool_call_id or "", None) or ToolUse(row.tool_name)
            return self._chat.results(call, at, *_output(text))
        if text.startswith(_SUMMARY_LEADS):
            # It may be merged into a copy of an earlier message, and have that message's time.
            summary = re.search(_SUMMARY, text.rpartition("COMPACTION SUMMARY BELOW]")[2])
            return [self._chat.said("summary", summary[1], max(at, latest * 1000))] if summary else []
        if row.role != "user":
            return [self._chat.said("assistant", text, at)] if row.role == "assistant" and text else []
        if text.startswith(_SKILL):
            text = "".join(re.findall(_BESIDE_SKILL, text)[-1:])
        return [self._chat.said("user", text, at)]


def _text(content: str | None) -> str:
    """Hermes stores content with images as JSON, behind a prefix."""
    if content and content.startswith("\0json:"):
        blocks = json.loads(content.removeprefix("\0json:"))
        return text_of(blocks if isinstance(blocks, list) else [blocks])
    return content or ""


def _calls(listed: str) -> dict[str, ToolUse]:
    calls = {}
    for call in msgspec.convert(json.loads(listed), list[Any] | None) or []:
        match call:
            case {"id": str(id), "function": {"name": str(name), "arguments": arguments}}:
                calls[id] = call_of(name[:200], arguments)
    return calls


def _output(text: str) -> tuple[str, bool]:
    """Return (what the tool said, whether it failed). Most tools answer with a JSON object."""
    if text.startswith("<untrusted_tool_result"):
        text = text.partition("\n\n")[2].removesuffix("</untrusted_tool_result>") or text
    with suppress(ValueError, RecursionError):
        # Hermes may add advice for the model after it.
        result, _ = json.JSONDecoder().raw_decode(text)
        if isinstance(result, dict):
            failed = bool(result.get("exit_code") or result.get("error")) or result.get("success") is False
            said = [
                result[key]
                for key in ("output", "content", "diff", "error")
                if isinstance(result.get(key), str)
            ]
            return "\n".join(filter(None, said)) if said else text, failed
    return text, text.startswith("Error")
