"""What the hosts' messages have in common: blocks of text, tool calls, and copies of a parent's messages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

import msgspec

from boundmem.logs.turn import LABEL_CHARS, Origin, Role
from boundmem.upkeep.message import Message, moment

Label = Annotated[str, msgspec.Meta(max_length=LABEL_CHARS)]
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
# A call's argument is the value of the first of these keys that it has.
_KEYS = (
    *("command", "cmd", "pattern", "query", "url", *_PATH_KEYS, "dir_path"),
    *("description", "goal", "skill", "prompt", "message", "code", "name", "input"),
)
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
# How much of its output a call keeps: little of a file, which is on disk, and more of all else.
_FILE_CHARS, _OUTPUT_CHARS = 300, 1_800
# These start a block of several lines, which cleaning can remove only if it sees all of it.
_OPENERS = ("-----BEGIN ", "PuTTY-User-Key", "<boundmem>")
_PRIVATE = re.compile(r"<\s{0,8}private", re.IGNORECASE)


class ToolUse(NamedTuple):
    tool: str | None
    # Its command, path or query. A patch has a path for each file.
    arguments: tuple[str, ...] = ()
    is_about_file: bool = False


class Conversation(NamedTuple):
    """Makes the messages of one session. `origin` is that of its user's messages."""

    id: str
    cwd: str | None
    origin: Origin | None = None

    def said(self, role: Role, text: str, timestamp: object) -> Message:
        origin = self.origin if role == "user" else None
        return Message(self.id, self.cwd, role, text, moment(timestamp), origin=origin)

    def results(self, call: ToolUse, timestamp: object, output: str, failed: bool) -> list[Message]:
        text = excerpt(output, _FILE_CHARS if call.is_about_file and not failed else _OUTPUT_CHARS)
        return [
            Message(self.id, self.cwd, "tool", text, moment(timestamp), call.tool, argument or None, failed)
            for argument in call.arguments or [""]
        ]


def call_of(tool: str | None, given: object) -> ToolUse:
    """`given` is the call's input: an object, its JSON, or plain text."""
    if isinstance(given, str):
        try:
            given = msgspec.json.decode(given, type=dict)
        except (ValueError, RecursionError):
            given = {"input": given}
    if not isinstance(given, dict):
        return ToolUse(tool)
    patch = given.get("input") or given.get("patchText") or given.get("patch")
    if isinstance(patch, str) and patch.lstrip().startswith("*** Begin Patch"):
        return ToolUse(tool, tuple(path.strip() for path in re.findall(_PATCHED_FILE, patch)), True)
    for key in _KEYS:
        if value := given.get(key):
            if isinstance(value, list):
                value = command_line(value)
            if isinstance(value, str):
                return ToolUse(tool, (excerpt(value, _OUTPUT_CHARS),), key in _PATH_KEYS)
    return ToolUse(tool)


def command_line(words: list[object]) -> str:
    """Join a command's words, without the `bash -lc` that a host puts before it."""
    is_wrapped = len(words) >= 3 and words[-2] in ("-c", "-lc", "-Command")
    return " ".join(map(str, words[-1:] if is_wrapped else words))


def excerpt(text: str, chars: int) -> str:
    """Keep the first and last lines, so that cleaning need not read what would be cut anyway.

    It never cuts inside a line or a span, where it could leave half a secret.
    """
    if len(text) <= chars or any(opener in text for opener in _OPENERS) or _PRIVATE.search(text):
        return text
    head, tail = text.find("\n", chars // 2), text.rfind("\n", 0, -(chars // 3))
    if not 0 <= head < tail or text.endswith("\\", 0, tail):
        return text
    return f"{text[:head]}\n[… {tail - head:,} characters cut …]{text[tail:]}"


def text_of(content: object) -> str:
    """Return a string as it is, or join the text blocks of a list. Thinking and images are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        raise ValueError("its content is neither text nor a list of blocks")
    blocks = (block if isinstance(block, dict) else {"text": block} for block in content)
    texts = (
        block.get("text") for block in blocks if not block.get("thought") and block.get("type") != "reasoning"
    )
    return "\n".join(text for text in texts if text and isinstance(text, str))


def after_copies(messages: Iterable[Message], parent: Iterable[Message]) -> Iterator[Message]:
    """Skip the opening messages that repeat the parent's, for a host that gives a fork's copies new times."""

    def key(message: Message) -> int:
        return hash((message.role, message.argument or message.text))

    left, rest = Counter(map(key, parent)), iter(messages)
    for message in rest:
        if left[key(message)]:
            left[key(message)] -= 1
            continue
        yield message
        if message.role != "summary":
            break
    yield from rest
