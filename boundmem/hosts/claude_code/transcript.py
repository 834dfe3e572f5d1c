"""Claude Code's transcripts: `projects/<folder>/<session>.jsonl`, with a line for each block of a message."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from boundmem.hosts.transcripts import Transcript
from boundmem.hosts.transcripts.files import ForeignRecordError, find_files, read_lines
from boundmem.hosts.transcripts.parts import Conversation, Label, ToolUse, call_of, text_of
from boundmem.logs.turn import Role
from boundmem.places import claude_folder
from boundmem.upkeep.message import Message

NAME = "Claude Code"
_HOST_TEXT = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "[Request interrupted by user", "Caveat: ")
_COMMAND = r"(?s)<command-name>/?(.*?)</command-name>(?:.*<command-args>(.*)</command-args>)?"
# A space in these may be any white space, such as a no-break space.
_SUMMARY_LEAD = re.compile("This session is being continued from a previous conversation".replace(" ", r"\s"))
_SUMMARY_TAIL = (
    r"\n+(?:If you need specific details from before compaction|Please continue the conversation from"
    r"|Continue the conversation from where|The messages after this summary are)"
).replace(" ", r"\s")
_REPORT_LEAD, _REPORT_START = "[Subagent hand-back]", "The report follows:\n"
_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"


class _Block(msgspec.Struct):
    type: str
    text: str = ""
    id: str = ""
    name: Label = ""
    input: object = None
    tool_use_id: str = ""
    content: object = None
    is_error: bool | None = False


class _Said(msgspec.Struct):
    content: str | list[_Block] = ""
    model: str | None = None


class _Line(msgspec.Struct, rename="camel"):
    type: str
    message: _Said
    timestamp: object = None
    session_id: Label = ""
    cwd: str | None = None
    entrypoint: str | None = None
    prompt_source: str | None = None
    is_meta: bool | None = False
    is_sidechain: bool | None = False
    is_compact_summary: bool | None = False
    is_api_error_message: bool | None = False
    # The session that asked the model for this reply. In a fork's copy it is the parent.
    request_session_id: str | None = None
    forked_from: object = None


def default_path() -> Path:
    return claude_folder() / "projects"


def find(path: Path, problems: list[str]) -> Iterator[Transcript]:
    path = path / "projects" if (path / "projects").is_dir() else path
    return find_files(path, "*.jsonl", problems, lambda folder: not folder.endswith("subagents/"))


def read(transcript: Transcript) -> Iterator[Message]:
    session = _Session(transcript.path.stem)
    yield from read_lines(transcript, session.messages, NAME)
    yield from session.held


class _Session:
    def __init__(self, name: str) -> None:
        # Only the reply shows whether the messages before it are a fork's copies, so they wait for it.
        self.held: list[Message] = []
        self._name = name
        self._cwd: str | None = None
        self._calls: dict[str, ToolUse | None] = {}
        # A slash command counts only if the model answers it: `/model` and `/clear` are not requests.
        self._command: Message | None = None

    def messages(self, entry: dict[str, Any]) -> list[Message]:
        kind = entry.get("type")
        if "sessionId" not in entry and kind not in ("user", "assistant", "summary", "file-history-snapshot"):
            raise ForeignRecordError
        if kind == "attachment":
            entry = _queued_prompt(entry)
        if entry.get("type") not in ("user", "assistant"):
            return []
        line = msgspec.convert(entry, _Line)
        if line.is_sidechain or line.is_meta or line.forked_from or line.is_api_error_message:
            return []
        # A `cd` in the shell moves `cwd`, and not the session's project.
        self._cwd = self._cwd or line.cwd
        content = line.message.content
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        return self._reply(line, blocks) if line.type == "assistant" else self._from_user(line, blocks)

    def _reply(self, line: _Line, blocks: list[_Block]) -> list[Message]:
        if line.message.model == "<synthetic>":
            return []
        is_copy = line.request_session_id not in (None, line.session_id)
        text = "\n".join(block.text for block in blocks if block.type == "text")
        said = [self._message(line, "assistant", text)] if text else []
        for block in blocks:
            if block.type == "tool_use":
                self._calls[block.id] = None if is_copy else call_of(block.name, block.input)
        found = [*self.held, *filter(None, [self._command]), *said]
        self.held, self._command = [], None
        return [] if is_copy else found

    def _from_user(self, line: _Line, blocks: list[_Block]) -> list[Message]:
        if results := [block for block in blocks if block.type == "tool_result"]:
            return [message for block in results for message in self._results(line, block)]
        texts = (block.text for block in blocks if block.type == "text")
        text = "\n".join(text for text in texts if not text.startswith(_HOST_TEXT))
        if line.is_compact_summary or _SUMMARY_LEAD.match(text):
            self.held.append(self._message(line, "summary", _summary(text)))
        elif text.startswith("<command-") and (command := re.search(_COMMAND, text)):
            self._command = self._message(line, "user", f"/{command[1]} {command[2] or ''}")
        elif not text or text.startswith("<bash-input>"):
            self._command = None
        elif line.prompt_source != "system":
            self.held.append(self._message(line, "user", text))
            self._command = None
        return []

    def _results(self, line: _Line, block: _Block) -> list[Message]:
        output = _without_reminders(text_of(block.content))
        if output.startswith(_REPORT_LEAD):
            output = output.partition(_REPORT_START)[2].partition("\nagentId: ")[0] or output
        output = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
        call = self._calls.pop(block.tool_use_id, ToolUse(None))
        failed = bool(block.is_error)
        return self._conversation(line).results(call, line.timestamp, output, failed) if call else []

    def _message(self, line: _Line, role: Role, text: str) -> Message:
        return self._conversation(line).said(role, text, line.timestamp)

    def _conversation(self, line: _Line) -> Conversation:
        is_script = (line.entrypoint or "").startswith("sdk-")
        return Conversation(line.session_id or self._name, self._cwd, "script" if is_script else None)


def _queued_prompt(entry: dict[str, Any]) -> dict[str, Any]:
    """What the person types while the model is at work is recorded as an attachment."""
    attachment = entry.get("attachment")
    if not isinstance(attachment, dict) or attachment.get("type") != "queued_command":
        return entry
    is_typed = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
    return entry | {"type": "user", "message": {"content": attachment.get("prompt")}} if is_typed else entry


def _summary(text: str) -> str:
    if _SUMMARY_LEAD.match(text):
        text = text.partition("\n")[2] or text
    text = re.split(_SUMMARY_TAIL, _without_reminders(text))[0].strip()
    if text.startswith("Analysis:"):
        # The model's working notes, which the summary repeats.
        text = text.partition("\nSummary:\n")[2] or text
    return text.removeprefix("Summary:")


def _without_reminders(text: str) -> str:
    first, *opened = text.split(_REMINDER)
    rest = (piece.partition(_REMINDER_END) for piece in opened)
    return first + "".join(after if end else _REMINDER + inside for inside, end, after in rest)
