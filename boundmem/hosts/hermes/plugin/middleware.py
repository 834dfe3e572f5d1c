"""Edits Hermes's requests to the model, in each of its wire formats. Nothing of this enters the transcript.

- Hermes's own `memory` tool is dropped while its stores are off, as it could only refuse.
- Subagents and scheduled jobs load no provider, so their system prompt gets the snapshot here.
  A job's turn is captured here too, as a script's.
- The message of one of our commands gets its task, for that turn.

A hook's `context` cannot carry these: Hermes moves what is over 10,000 characters to a file.
"""

import re
from functools import cached_property
from typing import Any

from agent.skill_commands import extract_user_instruction_from_skill_message
from hermes_cli.config import load_config  # type: ignore[import-not-found]
from plugins.memory import load_memory_provider  # type: ignore[import-not-found]
from utils import env_var_enabled  # type: ignore[import-not-found]

from .connection import Connection, session_named
from .provider import TYPED_COMMAND

_WITHOUT_PROVIDER = ("subagent", "cron")
_READ_ONLY = "In this run you have no memory tools: you can only read the above."
# Hermes's heading for a skill, then the line that the installer puts in ours.
_OUR_SKILL = re.compile(
    r"""(?s)\[IMPORTANT: [^\n]*"(remember|dream|memory-review)" skill.*?\nboundmem's /\1\."""
)

Request = dict[str, Any]


class Middleware:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        # By turn: the message that was a command, and its task.
        self._commands: dict[str, tuple[str, str]] = {}

    def note_parent(self, child_session_id: str, parent_session_id: str, **_: Any) -> None:
        self._parents[child_session_id] = parent_session_id

    def begin_turn(
        self, session_id: str, turn_id: str, user_message: object, platform: str, **_: Any
    ) -> None:
        if not isinstance(user_message, str) or platform in _WITHOUT_PROVIDER:
            return
        if found := TYPED_COMMAND.match(user_message):
            argument = user_message[found.end() :]
        elif found := _OUR_SKILL.match(user_message):
            argument = extract_user_instruction_from_skill_message(user_message) or ""
        if found and _settings():
            request = {"op": "brief", "name": found[1], "text": argument, "in": session_named(session_id)}
            if result := self._connection.ask(request).get("result"):
                self._commands[turn_id] = (user_message.strip(), result["text"])

    def end_turn(self, session_id: str, turn_id: str = "", platform: str = "", **_: Any) -> None:
        self._commands.pop(turn_id, None)
        self._parents.pop(session_id, None)
        if platform in _WITHOUT_PROVIDER and _settings():
            self._connection.ask({"op": "end", "session": session_id})

    def edit_request(
        self, request: Request, session_id: str, turn_id: str, platform: str, **_: Any
    ) -> dict[str, Request] | None:
        if not (settings := _settings()):
            return None
        if not (settings.get("memory_enabled") or settings.get("user_profile_enabled")):
            drop_tool(request, "memory")
        if turn_id in self._commands:
            add_to_message(request, *self._commands[turn_id])
        if platform in _WITHOUT_PROVIDER:
            named = self._named(session_id, platform)
            if frozen := self._connection.ask({"op": "prompt", "in": named}).get("result"):
                add_to_system(request, f"{frozen['prompt']}\n{_READ_ONLY}")
        return {"request": request}

    def capture_job(
        self, session_id: str, user_message: object, assistant_response: object, platform: str, **_: Any
    ) -> None:
        if platform == "cron" and _settings():
            for request in (
                {"op": "capture", "role": "user", "text": user_message},
                {"op": "transcript"},
                {"op": "capture", "role": "assistant", "text": assistant_response},
            ):
                self._connection.ask(request | {"in": self._named(session_id, platform)})

    def _named(self, session: str, platform: str) -> dict[str, Any]:
        named = session_named(session, self._parents.get(session), subagent=True)
        return named | {"origin": "script" if platform == "cron" else None}

    @cached_property
    def _connection(self) -> Connection:
        """The providers' connection. Hermes imports the providers from another copy of this package."""
        connection: Connection = load_memory_provider("boundmem").connection
        return connection


def drop_tool(request: Request, name: str) -> None:
    holder = request.get("toolConfig", request)
    tools = holder.get("tools") or []
    kept = [
        tool for tool in tools if (tool.get("function") or tool.get("toolSpec") or tool).get("name") != name
    ]
    # Providers refuse an empty list of tools.
    if kept:
        holder["tools"] = kept


def add_to_system(request: Request, text: str) -> None:
    if key := next((key for key in ("instructions", "system") if request.get(key)), None):
        _append(request, key, text)
    elif (messages := request.get("messages")) and messages[0].get("role") in ("system", "developer"):
        _append(messages[0], "content", text)


def add_to_message(request: Request, said: str, text: str) -> None:
    """Append to the last user message that holds `said`."""
    for message in reversed(request.get("messages") or request.get("input") or []):
        content = message.get("content") if message.get("role") == "user" else None
        texts = [content] if isinstance(content, str) else [block.get("text", "") for block in content or []]
        if any(said in each for each in texts):
            _append(message, "content", text)
            return


def _append(holder: dict[str, Any], key: str, text: str) -> None:
    """The value is a string, or a list of blocks of which the last with text is extended."""
    if not isinstance(holder[key], str):
        holder, key = [block for block in holder[key] if "text" in block][-1], "text"
    holder[key] += f"\n\n{text}"


def _settings() -> dict[str, Any]:
    """Return Hermes's memory settings; {} if another provider is chosen or memory is off for this run."""
    settings = dict(load_config().get("memory") or {})
    is_on = settings.get("provider") == "boundmem" and not env_var_enabled("HERMES_IGNORE_RULES")
    return settings if is_on else {}
