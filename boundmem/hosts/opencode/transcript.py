"""opencode's sessions, messages and parts: in `opencode.db`, or before 1.2 as JSON files in `storage/`."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from boundmem.errors import RefusedError, storage_errors
from boundmem.hosts.transcripts import Transcript
from boundmem.hosts.transcripts.database import find_sessions, read_only
from boundmem.hosts.transcripts.files import find_files
from boundmem.hosts.transcripts.parts import Conversation, Label, call_of
from boundmem.logs.turn import Role
from boundmem.upkeep.message import Message

NAME = "opencode"
# `opencode run` puts quotes round an argument that has a space.
_QUOTED_ARGUMENT = r'"((?:\\"|[^"])*+)"(?=\n|\Z)'


class _Time(msgspec.Struct):
    created: float | None = None
    completed: float | None = None
    end: float | None = None


class _Session(msgspec.Struct):
    id: Label
    directory: str | None = None
    title: str | None = None
    parent_id: str | None = None
    time_created: float | None = None
    permission: object = None


class _Info(msgspec.Struct):
    role: str
    time: _Time = msgspec.field(default_factory=_Time)
    # True for a compaction's summary. A user's message has an object here.
    summary: object = None


class _State(msgspec.Struct):
    status: str = "completed"
    input: object = None
    output: str | None = None
    error: str | None = None
    metadata: dict[str, object] | None = None
    time: _Time | None = None


class _Part(msgspec.Struct):
    type: str
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    tool: Label = ""
    state: _State | None = None


class _Record(msgspec.Struct):
    """A message's JSON as stored, and how to get that of its parts."""

    name: str
    data: str | bytes
    created: float | None
    parts: Callable[[], Iterable[str | bytes]]


def default_path() -> Path:
    folder = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "opencode"
    database = folder / (os.environ.get("OPENCODE_DB") or "opencode.db")
    return database if database.is_file() else folder


def find(path: Path, problems: list[str]) -> Iterator[Transcript]:
    file = path / "opencode.db" if path.is_dir() else path
    if file.is_file():
        yield from find_sessions(file, "session", NAME)
    else:
        # Only without a database: opencode moves these files into it.
        storage = path if path.name == "storage" else path / "storage"
        yield from find_files(storage / "session", "ses_*.json", problems)


def read(transcript: Transcript) -> Iterator[Message]:
    """The position is the time at which the last message read began, in milliseconds."""
    read_stored = _read_files if transcript.path.suffix == ".json" else _read_database
    try:
        yield from read_stored(transcript)
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"{transcript.path} has a session that cannot be read: {error}") from None


def _read_database(transcript: Transcript) -> Iterator[Message]:
    with read_only(transcript.path, NAME) as database:

        def parts(message: str) -> list[str]:
            rows = database.execute("SELECT * FROM part WHERE message_id = ?", [message])
            return [row["data"] for row in sorted(rows, key=_order)]

        if found := database.execute("SELECT * FROM session WHERE id = ?", [transcript.session]).fetchone():
            rows = database.execute("SELECT * FROM message WHERE session_id = ?", [transcript.session])
            records = (
                _Record(row["id"], row["data"], row.get("time_created"), partial(parts, row["id"]))
                for row in sorted(rows, key=_order)
                if (row.get("time_created") or transcript.position + 1) > transcript.position
            )
            yield from _messages(msgspec.convert(found, _Session, strict=False), records, transcript)


def _order(row: dict[str, object]) -> tuple[str, str]:
    """Rows that opencode moved in from files are stored in no order. Ids rise with time, but wrap round."""
    return str(row.get("time_created")).zfill(20), str(row.get("id")).zfill(40)


def _read_files(transcript: Transcript) -> Iterator[Message]:
    storage = transcript.path.parents[2]

    def files(kind: str, owner: str) -> list[Path]:
        found = find_files(storage / kind / owner, "*.json", transcript.problems)
        return sorted(each.path for each in found)

    def parts(message: str) -> list[bytes]:
        return [file.read_bytes() for file in files("part", message)]

    with storage_errors(f"read {transcript.path}"):
        stored = msgspec.convert(json.loads(transcript.path.read_bytes()), dict)
        created = msgspec.convert(stored.get("time", {}), _Time).created
        stored |= {"parent_id": stored.get("parentID"), "time_created": created}
        records = (
            _Record(file.stem, file.read_bytes(), None, partial(parts, file.stem))
            for file in files("message", transcript.path.stem)
        )
        yield from _messages(msgspec.convert(stored, _Session), records, transcript)


def _messages(session: _Session, records: Iterable[_Record], transcript: Transcript) -> Iterator[Message]:
    if session.parent_id:
        return
    # A fork's copies keep their times.
    start = (session.time_created or 0) if "(fork #" in (session.title or "") else 0
    infos = []
    for record in records:
        with transcript.skipping_bad(f"message {record.name}"):
            infos.append((record, msgspec.convert(json.loads(record.data), _Info)))
    replies = [n for n, (_, info) in enumerate(infos) if info.role != "user"]
    if transcript.is_live and replies and not infos[replies[-1]][1].time.completed:
        # The model is still at work on it.
        del infos[replies[-1] :]
    for record, info in infos:
        created = info.time.created or record.created
        with transcript.skipping_bad(f"message {record.name}"):
            if (created or start) >= start:
                chat = Conversation(
                    session.id, session.directory, "script" if _is_headless(session) else None
                )
                yield from _of_message(chat, info, created, _parts(record, transcript))
            transcript.position = int(created or transcript.position)


def _parts(record: _Record, transcript: Transcript) -> Iterator[_Part]:
    for data in record.parts():
        with transcript.skipping_bad(f"message {record.name}, a part"):
            yield msgspec.convert(json.loads(data), _Part)


def _of_message(chat: Conversation, info: _Info, at: float | None, parts: Iterable[_Part]) -> list[Message]:
    texts, results = [], []
    for part in parts:
        if part.type == "text" and not (part.synthetic or part.ignored):
            texts.append(part.text)
        elif part.type == "tool" and (state := part.state) and state.status in ("completed", "error"):
            failed = state.status == "error" or bool((state.metadata or {}).get("exit"))
            call, output = call_of(part.tool, state.input), state.error or state.output or ""
            results += chat.results(call, (state.time and state.time.end) or at, output, failed)
    role: Role = "user" if info.role == "user" else "summary" if info.summary is True else "assistant"
    text = "\n".join(texts)
    if role == "user" and (quoted := re.match(_QUOTED_ARGUMENT, text)) and " " in quoted[1]:
        text = quoted[1].replace('\\"', '"') + text[quoted.end() :]
    return [chat.said(role, text, at), *results] if texts else results


def _is_headless(session: _Session) -> bool:
    """`opencode run` starts a session that may not ask questions."""
    rules = json.loads(session.permission) if isinstance(session.permission, str) else session.permission
    return isinstance(rules, list) and any(
        isinstance(rule, dict) and (rule.get("permission"), rule.get("action")) == ("question", "deny")
        for rule in rules
    )
