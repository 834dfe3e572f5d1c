"""boundmem as a MemoryProvider of Hermes Agent.

This folder is copied into Hermes and runs in Hermes's Python, so it imports nothing of boundmem: it talks
to `boundmem bridge`. No fault of ours stops the agent; the person is told of each once.
"""

import json
import logging
import threading
from collections.abc import Callable
from typing import Any

from agent.memory_provider import MemoryProvider
from agent.runtime_cwd import resolve_agent_cwd

from .connection import BridgeError, Connection

_PROTOCOL = 1
# Hermes keeps the name `memory` for its own tool, and offers that tool even with its stores switched off.
_MEMORY_TOOL = "boundmem_memory"
_WHICH_TOOL = f"Here the memory tool is `{_MEMORY_TOOL}`. The tool named `memory` is off: never call it."
_CONTINUING = ("branch", "compression")


class Provider(MemoryProvider):  # type: ignore[misc]
    name = "boundmem"

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._connection: Connection | None = None
        self._open_session: str | None = None
        self._session = ""
        self._parents: dict[str, str] = {}
        self._is_conversation = True
        self._warn: Callable[[str], object] = logging.getLogger(__name__).warning
        self._told: set[str] = set()

    def is_available(self) -> bool:
        return True

    def initialize(self, session_id: str, **context: Any) -> None:
        self._warn = context.get("warning_callback") or self._warn
        # What was told before this went only to the log.
        self._told.clear()
        # A scheduled job's prompt is not the person speaking.
        self._is_conversation = (
            context.get("agent_context", "primary") == "primary" and context.get("platform") != "cron"
        )
        self._switch(session_id, context.get("parent_session_id", ""))

    def on_session_switch(self, new_session_id: str, *, parent_session_id: str = "", **details: Any) -> None:
        # On /resume and /new the "parent" is only the session that was left.
        self._switch(new_session_id, parent_session_id if details.get("reason") in _CONTINUING else "")

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        tools = self._try(lambda: self._send({"op": "tools"})).get("tools", [])
        return [tool | {"name": _MEMORY_TOOL} if tool["name"] == "memory" else tool for tool in tools]

    def system_prompt_block(self) -> str:
        started = self._try(lambda: self._start(self._session))
        if not started:
            return "Long-term memory could not be loaded for this session. That does not mean it is empty."
        # Hermes replays what `prefetch` gives in every later request, so the check stands here, once.
        return "\n".join([started["prompt"], started["check"], _WHICH_TOOL])

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        return str(self._try(lambda: self._ask(session_id, op="turn", prompt=query)).get("text", ""))

    def sync_turn(self, user_content: str, assistant_content: str, *, session_id: str = "") -> None:
        if self._is_conversation:
            self._try(lambda: self._ask(session_id, op="capture", role="user", text=user_content))
            answer = {"role": "assistant", "text": assistant_content, "final": True}
            self._try(lambda: self._ask(session_id, op="capture", **answer))

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **_: Any) -> str:
        name = "memory" if tool_name == _MEMORY_TOOL else tool_name
        try:
            result = self._ask("", op="call", name=name, arguments=args)
        except BridgeError as error:
            result = {"success": False, "error": f"boundmem failed. Do not retry; tell the user: {error}"}
        return json.dumps(result, ensure_ascii=False)

    def on_pre_compress(self, messages: list[dict[str, Any]]) -> str:
        self._try(lambda: self._ask("", op="compact"))
        return ""

    def shutdown(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = self._open_session = None

    def _switch(self, session: str, parent: str) -> None:
        self._session = session
        if parent and parent != session:
            self._parents[session] = parent
        self._try(lambda: self._start(session))

    def _start(self, session: str) -> dict[str, Any]:
        request = {"op": "start", "v": _PROTOCOL, "host": "hermes", "session": session}
        with self._lock:
            self._open_session = None
            started = self._send(request | {"parent": self._parents.get(session), "cwd": _cwd()})
            self._open_session = session
        return started

    def _ask(self, session: str, **request: Any) -> dict[str, Any]:
        """Hermes logs turns in the background, so one may arrive for a session that it has since left."""
        session = session or self._session
        with self._lock:
            if self._open_session != session or not (self._connection and self._connection.is_alive):
                self._start(session)
            return self._send(request)

    def _send(self, request: dict[str, Any]) -> dict[str, Any]:
        with self._lock:
            if not (self._connection and self._connection.is_alive):
                self.shutdown()
                self._connection = Connection()
            reply = self._connection.ask(request)
        for notice in reply["notices"]:
            self._tell(notice)
        return dict(reply["result"])

    def _try(self, request: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        try:
            return request()
        except BridgeError as error:
            self._tell(str(error))
            return {}

    def _tell(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self._warn(f"boundmem: {notice}")


def _cwd() -> str | None:
    try:
        return str(resolve_agent_cwd())
    except OSError:
        return None


def register(ctx: Any) -> None:
    ctx.register_memory_provider(Provider())
