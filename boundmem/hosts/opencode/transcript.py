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
from boundmem.hosts.transcripts.database import read_only
from boundmem.hosts.transcripts.files import find_files
from boundmem.hosts.transcripts.parts import Label, call_of
from boundmem.logs.turn import Role
from boundmem.upkeep.message import Message, moment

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
        with read_only(file, NAME) as database:
            rows = database.execute("SELECT id FROM session ORDER BY rowid").fetchall()
        yield from (Transcript(file, str(row["id"]), made=number) for number, row in enumerate(rows))
    else:
        # The release that made the database moved these into it.
        storage = path if path.name == "storage" else path / "storage"
        yield from find_files(storage / "session", "ses_*.json", problems)


def read(transcript: Transcript) -> Iterator[Message]:
    """The position is the time at which the last message read began, in milliseconds."""
    try:
        yield from (
            _read_files(transcript) if transcript.path.suffix == ".json" else _read_database(transcript)
        )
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
        return sorted(
            found.path for found in find_files(storage / kind / owner, "*.json", transcript.problems)
        )

    def parts(message: str) -> list[bytes]:
        return [file.read_bytes() for file in files("part", message)]

    with storage_errors(f"read {transcript.path}"):
        stored = msgspec.convert(json.loads(transcript.path.read_bytes()), dict)
        created = msgspec.convert(stored.get("time", {}), _Time).created
        session = msgspec.convert(
            stored | {"parent_id": stored.get("parentID"), "time_created": created}, _Session
        )
        records = (
            _Record(file.stem, file.read_bytes(), None, partial(parts, file.stem))
            for file in files("message", transcript.path.stem)
        )
        yield from _messages(session, records, transcript)


def _messages(session: _Session, records: Iterable[_Record], transcript: Transcript) -> Iterator[Message]:
    if session.parent_id:
        return
    # A fork's copies keep their times.
    start = (session.time_created or 0) if "(fork #" in (session.title or "") else 0
    infos = list(_infos(records, transcript))
    replies = [n for n, (_, info) in enumerate(infos) if info.role != "user"]
    if transcript.is_live and replies and not infos[replies[-1]][1].time.completed:
        # The model is still at work on it.
        del infos[replies[-1] :]
    for record, info in infos:
        place, created = _place(record, transcript), info.time.created or record.created
        try:
            if (created or start) >= start:
                yield from _of_message(session, info, created, _parts(record, place, transcript.problems))
            transcript.position = int(created or transcript.position)
        except (ValueError, RecursionError) as error:
            transcript.problems.append(f"{place}: {error}")


def _place(record: _Record, transcript: Transcript) -> str:
    return f"{transcript.path}, message {record.name}"


def _infos(records: Iterable[_Record], transcript: Transcript) -> Iterator[tuple[_Record, _Info]]:
    for record in records:
        try:
            yield record, msgspec.convert(json.loads(record.data), _Info)
        except (ValueError, TypeError, RecursionError) as error:
            transcript.problems.append(f"{_place(record, transcript)}: {error}")


def _parts(record: _Record, place: str, problems: list[str]) -> Iterator[_Part]:
    for data in record.parts():
        try:
            yield msgspec.convert(json.loads(data), _Part)
        except (ValueError, TypeError, RecursionError) as error:
            problems.append(f"{place}, a part: {error}")


def _of_message(
    session: _Session, info: _Info, created: float | None, parts: Iterable[_Part]
) -> list[Message]:
    at, texts, results = moment(created), [], []
    for part in parts:
        if part.type == "text" and not (part.synthetic or part.ignored):
            texts.append(part.text)
        elif part.type == "tool" and (state := part.state) and state.status in ("completed", "error"):
            failed = state.status == "error" or bool((state.metadata or {}).get("exit"))
            ended = moment(state.time.end) if state.time and state.time.end else at
            call, output = call_of(part.tool, state.input), state.error or state.output or ""
            results += call.results(session.id, session.directory, ended, output, failed)
    role: Role = "user" if info.role == "user" else "summary" if info.summary is True else "assistant"
    is_script = role == "user" and _is_headless(session)
    text = "\n".join(texts)
    if role == "user" and (quoted := re.match(_QUOTED_ARGUMENT, text)) and " " in quoted[1]:
        text = quoted[1].replace('\\"', '"') + text[quoted.end() :]
    said = Message(session.id, session.directory, role, text, at, origin="script" if is_script else None)
    return [said, *results] if texts else results


def _is_headless(session: _Session) -> bool:
    """`opencode run` starts a session that may not ask questions."""
    rules = json.loads(session.permission) if isinstance(session.permission, str) else session.permission
    return isinstance(rules, list) and any(
        isinstance(rule, dict) and (rule.get("permission"), rule.get("action")) == ("question", "deny")
        for rule in rules
    )
