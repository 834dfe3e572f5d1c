"""pi's session files, of all its versions: a header line, then entries.

What the user, the model and the tools said is taken, on every branch, as live capture takes it.
Thinking, images, summaries, failed replies, pasted skills and the messages of extensions are not.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from boundmem.errors import RefusedError, StorageError
from boundmem.folder.folder import Folder
from boundmem.logs.foreign import read_objects
from boundmem.logs.turn import LABEL_CHARS, Role
from boundmem.places import agent_dir
from boundmem.upkeep.importers import ImportPlan
from boundmem.upkeep.importers.turns import Message, moment, plan_turns

# A line can hold several images.
_LINE_CHARS = 64_000_000
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "toolResult": "tool"}
_Label = Annotated[str, msgspec.Meta(max_length=LABEL_CHARS)]


class _Header(msgspec.Struct):
    id: _Label
    cwd: str | None = None


class _Block(msgspec.Struct):
    type: str
    text: str = ""


class _Said(msgspec.Struct, rename="camel"):
    role: str
    content: str | list[_Block] | None = None
    timestamp: object = None
    tool_name: _Label | None = None
    stop_reason: str | None = None


def plan(folder: Folder, path: Path | None) -> ImportPlan:
    path = (
        path or Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or agent_dir() / "sessions").expanduser()
    )
    found = [file for file in (path.rglob("*.jsonl") if path.is_dir() else [path]) if file.is_file()]
    if not found:
        raise RefusedError(
            f"There are no pi sessions at {path}. Nothing was changed. "
            "Give the path of a session file, or of a folder that holds some."
        )
    problems: list[str] = []
    # A name starts with its time, so a parent comes before the fork that copies its messages.
    files = sorted(found, key=lambda file: file.name)
    return plan_turns(folder, path, (said for file in files for said in _messages(file, problems)), problems)


def _messages(file: Path, problems: list[str]) -> Iterator[Message]:
    headers: list[_Header] = []

    def read_entry(entry: dict[str, Any]) -> Message | None:
        if entry.get("type") == "session":
            headers.append(msgspec.convert(entry, _Header))
        elif not headers:
            raise RefusedError(f"{file} is not a pi session: it does not start with a session header")
        return _message(headers[-1], entry) if entry.get("type") == "message" else None

    try:
        yield from filter(None, read_objects(file, read_entry, problems, line_chars=_LINE_CHARS))
    except (RefusedError, StorageError) as error:
        problems.append(str(error))


def _message(header: _Header, entry: dict[str, Any]) -> Message | None:
    said = msgspec.convert(entry.get("message"), _Said)
    if said.role not in _ROLES or said.stop_reason == "error":
        return None
    text = said.content or ""
    if isinstance(text, list):
        text = "\n".join(block.text for block in text if block.type == "text")
    if said.role == "user":
        text = without_skill(text)
    at = moment(said.timestamp or entry.get("timestamp"))
    return Message(header.id, header.cwd, _ROLES[said.role], text, at, said.tool_name)


def without_skill(text: str) -> str:
    """For `/skill:name`, pi pastes the whole skill in front of what the user typed."""
    _, end, typed = text.partition("\n</skill>")
    return typed if end and text.startswith('<skill name="') else text
