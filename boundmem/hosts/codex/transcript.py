"""Codex's rollouts: `sessions/Y/M/D/rollout-*.jsonl`.

Speech is read from the events, because the items sent to the model hold Codex's own text too. A tool call is
read from its event where there is one, and else from its items: older releases record no such events.
"""

import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from boundmem.hosts.transcripts import Transcript
from boundmem.hosts.transcripts.files import ForeignRecordError, find_files, read_lines
from boundmem.hosts.transcripts.parts import (
    Conversation,
    Label,
    ToolUse,
    after_copies,
    call_of,
    command_line,
    text_of,
)
from boundmem.logs.turn import Role
from boundmem.upkeep.message import Message

NAME = "Codex"
_FOLDERS = ("sessions", "archived_sessions")
_SUMMARY_LEAD = "Another language model started to solve this problem"
_OUTPUT_HEAD = (
    r"\A(?:(?:Chunk ID|Wall time|Process|Exit code|Script|Original token|Total output)\b.*\n)+Output:\n?"
)
_REFUSALS = (
    "Script failed",
    "apply_patch verification failed",
    "unsupported ",
    "failed ",
    "exec_command failed",
)
_COMMAND_IN_SCRIPT = r"""\b(?:cmd|command)["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)\1"""
_OUTPUT_IN_SCRIPT = r'"output":(")((?:\\.|[^"\\])*+)"'


class _Meta(msgspec.Struct):
    id: Label
    cwd: str | None = None
    source: object = None
    originator: str | None = None
    thread_source: object = None
    forked_from_id: str | None = None
    # Where it is set, a fork points to its parent's lines and copies none.
    history_base: object = None


class _Item(msgspec.Struct):
    type: str = ""
    id: object = None
    call_id: str | None = None
    name: Label = ""
    namespace: Label | None = None
    server: Label = ""
    tool: Label = ""
    status: object = None
    content: object = None
    message: object = None
    arguments: object = None
    input: object = None
    action: object = None
    output: object = None
    command: list[object] | str = ""
    aggregated_output: str | None = None
    exit_code: int | None = None
    changes: dict[str, object] = {}
    stdout: str | None = None
    stderr: str | None = None
    result: object = None


def default_path() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def find(path: Path, problems: list[str]) -> Iterator[Transcript]:
    folders = [path / name for name in _FOLDERS if (path / name).is_dir()]
    is_home = (path / "config.toml").exists() or path == default_path()
    for folder in folders or ([] if is_home else [path]):
        for found in find_files(folder, "*.jsonl*", problems):
            if found.path.suffix.lower() == ".zst":
                problems.append(f"{found.path} is compressed. Unpack it first, with: zstd -d")
            elif found.path.suffix.lower() == ".jsonl" or found.path == path:
                # A file's name starts with its time, which orders them better than the file system's.
                yield msgspec.structs.replace(found, made=0)


def read(transcript: Transcript) -> Iterator[Message]:
    rollout, is_whole = _Rollout(), not transcript.position
    messages = read_lines(transcript, rollout.messages, NAME)
    if (first := next(messages, None)) and rollout.meta:
        parent = _copied_from(transcript.path, rollout.meta) if is_whole else None
        copied = read_lines(parent, _Rollout().messages, NAME) if parent else ()
        yield from after_copies(chain([first], messages), copied)


def _copied_from(file: Path, meta: _Meta) -> Transcript | None:
    if not meta.forked_from_id or meta.history_base:
        return None
    home = next((up.parent for up in file.parents if up.name in _FOLDERS), file.parent)
    return next((found for found in find(home, []) if found.path.stem.endswith(meta.forked_from_id)), None)


class _Rollout:
    def __init__(self) -> None:
        self.meta: _Meta | None = None
        self._is_subagent = False
        self._calls: dict[str, ToolUse] = {}
        # Open calls of `exec`, whose script calls the other tools, and whether each runs a command.
        self._scripts: dict[str, bool] = {}
        # The calls that an event has reported.
        self._reported: set[object] = set()
        # Commands that outlast their call, by Codex's number for them, and the calls that poll them.
        self._running: dict[str, tuple[str, ToolUse]] = {}
        self._polls: dict[str, str] = {}
        self._last_said: tuple[bool, Role, str] | None = None

    def messages(self, entry: dict[str, Any]) -> list[Message]:
        kind, payload = entry.get("type"), entry.get("payload")
        if not self.meta:
            if kind != "session_meta":
                raise ForeignRecordError
            self.meta = meta = msgspec.convert(payload, _Meta)
            self._is_subagent = meta.thread_source == "subagent" or "subagent" in str(meta.source)
            is_script = meta.source == "exec" or meta.originator == "codex_exec"
            self._chat = Conversation(meta.id, meta.cwd, "script" if is_script else None)
        if self._is_subagent or not isinstance(payload, dict):
            return []
        timestamp = entry.get("timestamp")
        match kind, payload.get("type"):
            case "compacted", _:
                text = text_of(payload.get("message"))
                summary = text.partition("\n")[2] if text.startswith(_SUMMARY_LEAD) else text
                return self._said("summary", summary, timestamp)
            case "event_msg", "user_message" | "agent_message" as said:
                role: Role = "user" if said == "user_message" else "assistant"
                return self._said(role, text_of(payload.get("message")), timestamp)
            case "event_msg", "item_completed":
                return self._completed(payload.get("item"), timestamp)
            case "event_msg", "patch_apply_end":
                change = payload | {"type": "FileChange", "id": payload.get("call_id")}
                return self._completed(change, timestamp)
            case "response_item", "function_call" | "custom_tool_call" | "local_shell_call":
                self._called(msgspec.convert(payload, _Item))
            case "response_item", "function_call_output" | "custom_tool_call_output":
                return self._returned(msgspec.convert(payload, _Item), timestamp)
        return []

    def _said(self, role: Role, text: str, timestamp: object, *, is_item: bool = False) -> list[Message]:
        # Some releases record both kinds of event for one message.
        if self._last_said == (not is_item, role, text):
            self._last_said = None
            return []
        self._last_said = (is_item, role, text)
        return [self._chat.said(role, text, timestamp)]

    def _completed(self, raw: object, timestamp: object) -> list[Message]:
        kind = raw.get("type") if isinstance(raw, dict) else None
        if kind in ("UserMessage", "AgentMessage"):
            text = text_of(msgspec.convert(raw, _Item).content)
            return self._said("user" if kind == "UserMessage" else "assistant", text, timestamp, is_item=True)
        if kind not in ("CommandExecution", "FileChange", "McpToolCall"):
            return []
        item = msgspec.convert(raw, _Item)
        if kind == "CommandExecution":
            command = item.command if isinstance(item.command, str) else command_line(item.command)
            call, output = ToolUse("exec_command", (command,)), item.aggregated_output or ""
        elif kind == "FileChange":
            call, output = ToolUse("apply_patch", tuple(item.changes), True), item.stderr or item.stdout or ""
        else:
            call = call_of(f"mcp__{item.server}__{item.tool}"[:200], item.arguments)
            output = text_of(item.result.get("content")) if isinstance(item.result, dict) else ""
        # An event of a script's call has an id of its own.
        scripts = (id for id, runs in self._scripts.items() if not runs or kind == "CommandExecution")
        self._reported |= {str(item.id), *scripts}
        failed = bool(item.exit_code) or item.status in ("failed", "declined")
        return self._results(call, timestamp, output, failed)

    def _called(self, item: _Item) -> None:
        name = item.name or "shell"
        if item.namespace and item.namespace.startswith("mcp__"):
            name = f"{item.namespace.rstrip('_')}__{name}"[:200]
        given = item.arguments or item.input or item.action
        if name == "exec" and "tools.mcp__boundmem" in str(given):
            name = "mcp__boundmem"
        elif name == "write_stdin" and (number := re.search(r'"session_id":\s*(\d+)', str(given))):
            self._polls[item.call_id or ""] = number[1]
        elif name == "exec":
            commands = _literals(_COMMAND_IN_SCRIPT, str(given))
            self._scripts[item.call_id or ""] = bool(commands)
            name, given = ("exec_command", {"cmd": commands}) if commands else (name, given)
        self._calls[item.call_id or ""] = call_of(name, given)

    def _returned(self, item: _Item, timestamp: object) -> list[Message]:
        id = item.call_id or ""
        call, (head, output) = self._calls.pop(id, ToolUse(None)), _split_output(item.output)
        code = re.search(r"(?:Exit code:|exited with code) (-?\d+)", head)
        if self._scripts.pop(id, False):
            code = re.search(r'"exit_code":(-?[1-9]\d*)|^Exit code: [1-9]', output, re.MULTILINE)
            output = _literals(_OUTPUT_IN_SCRIPT, output) if '"output":"' in output else output
        elif id in self._polls:
            number = self._polls.pop(id)
            if not code or number not in self._running:
                return []
            id, call = self._running.pop(number)
        elif running := re.search(r"running with session ID (\d+)", head):
            self._running[running[1]] = (id, call)
        is_refused = (head or output).startswith(_REFUSALS)
        if id in self._reported and not is_refused:
            return []
        return self._results(call, timestamp, output, is_refused or bool(code and code[1] != "0"))

    def _results(self, call: ToolUse, timestamp: object, output: str, failed: bool) -> list[Message]:
        self._last_said = None
        return self._chat.results(call, timestamp, output, failed)


def _literals(pattern: str, script: str) -> str:
    """Return the string literals that the pattern finds, a line each, with common escapes undone."""
    text = "\n".join(found[1] for found in re.findall(pattern, script))
    return re.sub(r"""\\([nt\\"'`])""", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)


def _split_output(raw: object) -> tuple[str, str]:
    """Return (Codex's header lines, the tool's own output)."""
    text = text_of(raw.get("content") if isinstance(raw, dict) else raw)
    if text.startswith('{"output":'):
        try:
            whole = msgspec.json.decode(text)
            return f"Exit code: {whole['metadata']['exit_code']}", str(whole["output"])
        except (ValueError, KeyError, TypeError, RecursionError):
            return "", text
    head = re.match(_OUTPUT_HEAD, text)
    return (head[0], text[head.end() :]) if head else ("", text)
