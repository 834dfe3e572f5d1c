"""Importing Zero-Mem's store: `units`, which are messages, and `identity`, which holds two names.

A unit carries pi's session id, so a message that also came from pi itself is kept once. Zero-Mem writes
tool calls into a message as `[tool:name] …` lines, which are dropped, and cuts a tool's output short.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from boundmem.errors import RefusedError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.language.names import Who, is_default_name, is_name
from boundmem.logs.identity import Naming
from boundmem.logs.injected import is_our_tool
from boundmem.logs.turn import LABEL_CHARS, Role
from boundmem.places import agent_dir
from boundmem.upkeep.importers import ImportPlan, require_access
from boundmem.upkeep.importers.turns import plan_turns
from boundmem.upkeep.message import Message, moment, without_skill

# More than the longest string that Node can write.
_MAX_BYTES = 1024**3
_TOOL_CUT = 500
_TOOL_CALL = re.compile(r"(?m)^\[tool:([^\]\n]+)\] .*$")
_SLOTS: dict[str, Who] = {"userName": "user", "agentName": "agent"}


class _Unit(msgspec.Struct, rename="camel"):
    role: Role
    text: str
    timestamp: object
    session_id: Annotated[str, msgspec.Meta(max_length=LABEL_CHARS)] = "unknown"
    cwd: str | None = None


class _Name(msgspec.Struct):
    name: str
    ts: object


def plan(folder: Folder, path: Path | None) -> ImportPlan:
    path = path or Path(os.environ.get("ZERO_MEM_STORE") or agent_dir() / "zero-mem")
    require_access(path)
    if path.is_dir():
        path /= "store.json"
    store = _read(path)
    problems: list[str] = []
    names = list(_names(store.get("identity"), path, problems))
    return plan_turns(folder, path, _messages(store["units"], path, problems), problems, names)


def _read(path: Path) -> dict[str, Any]:
    def refusal(cause: str) -> RefusedError:
        return RefusedError(f"{path} {cause}. Nothing was changed. Give the path of Zero-Mem's store.json.")

    if not path.is_file():
        raise refusal("is not there")
    with storage_errors(f"read {path}"):
        if path.stat().st_size > _MAX_BYTES:
            raise refusal("is over 1 GiB")
        try:
            store = json.loads(path.read_bytes())
        except json.JSONDecodeError as error:
            raise refusal(f"is not JSON (line {error.lineno}, column {error.colno}: {error.msg})") from None
        except UnicodeDecodeError as error:
            is_cut = error.reason in ("unexpected end of data", "truncated data")
            raise refusal("is cut short, inside a character" if is_cut else "is not UTF-8") from None
        except (RecursionError, ValueError):
            raise refusal("is nested too deeply, or holds a number that is too long") from None
    if not isinstance(store, dict) or not isinstance(store.get("units"), list):
        raise refusal('has no list of "units"')
    return store


def _messages(units: list[object], path: Path, problems: list[str]) -> Iterator[Message]:
    # A tool's unit does not name its tool; the calls just before it do.
    calls: dict[str, list[str]] = {}
    for number, raw in enumerate(units, 1):
        try:
            unit = msgspec.convert(raw, _Unit)
            at = moment(unit.timestamp)
        except ValueError as error:
            problems.append(f"{path}, unit {number}: {error}")
            continue
        if unit.role != "tool":
            calls[unit.session_id] = _TOOL_CALL.findall(unit.text)
        elif (names := calls.get(unit.session_id)) and all(map(_is_recall, names)):
            continue
        yield Message(unit.session_id, unit.cwd, unit.role, _text(unit), at, host="pi")


def _is_recall(tool: str) -> bool:
    return tool == "recall_memory" or is_our_tool(tool)


def _text(unit: _Unit) -> str:
    if unit.role == "assistant":
        return _TOOL_CALL.sub("", unit.text)
    if unit.role == "user":
        return without_skill(unit.text)
    if len(unit.text.encode("utf-16-le", "surrogatepass")) // 2 == _TOOL_CUT:
        # The cut may have left part of a secret, too short to be recognised.
        return unit.text.rsplit(maxsplit=1)[0] if unit.text.strip() else ""
    return unit.text


def _names(identity: object, path: Path, problems: list[str]) -> Iterator[Naming]:
    for slot, who in _SLOTS.items():
        if isinstance(identity, dict) and identity.get(slot):
            try:
                stated = msgspec.convert(identity[slot], _Name)
                if not is_name(stated.name):
                    raise ValueError("it is no name")
                if who == "user" or not is_default_name(stated.name):
                    yield Naming(v=1, who=who, name=stated.name, at=moment(stated.ts))
            except ValueError as error:
                problems.append(f"{path}, {slot}: {error}")
