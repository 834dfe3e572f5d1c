"""The memory provider: the snapshot, tools, recall and capture of a conversation with a person."""

import json
import logging
import os
import re
from collections.abc import Callable
from typing import Any

from agent.memory_provider import MemoryProvider

from .connection import Connection, Reply, session_named

# Hermes keeps the name `memory` for its own tool.
_MEMORY_TOOL = "boundmem_memory"
_WHICH_TOOL = f"Here the memory tool is `{_MEMORY_TOOL}`."
_SCRIPTS = ("cron", "webhook", "batch", "kanban", "tool")
_CONTINUING = ("branch", "compression")
# `hermes chat -q` and the API server pass a slash command on as it was typed.
TYPED_COMMAND = re.compile(r"\A/(remember|dream|memory-review)(?:\s+|\Z)")


def _is_script(platform: object) -> bool:
    sources = (platform, os.environ.get("HERMES_SESSION_SOURCE"))
    return any(source in _SCRIPTS for source in sources) or bool(os.environ.get("HERMES_KANBAN_TASK"))


class Provider(MemoryProvider):  # type: ignore[misc]
    name = "boundmem"
    connection = Connection()

    def __init__(self) -> None:
        self._session = ""
        self._parents: dict[str, str] = {}
        self._is_subagent = False
        self._origin: str | None = None
        self._database: str | None = None
        self._warn: Callable[[str], object] = logging.getLogger(__name__).warning
        self._told: set[str] = set()

    def is_available(self) -> bool:
        return True

    def initialize(self, session_id: str, **context: Any) -> None:
        self._warn = context.get("warning_callback") or self._warn
        if home := context.get("hermes_home"):
            self._database = os.path.join(home, "state.db")
        # Earlier notices went only to the log, so they are shown again.
        self._told.clear()
        kind = context.get("agent_context", "primary")
        is_script = kind == "cron" or _is_script(context.get("platform"))
        is_group = context.get("chat_type") not in (None, "", "dm")
        self._origin = "script" if is_script else "guest" if is_group else None
        self._is_subagent = kind != "primary" or context.get("platform") == "cron"
        self._switch(session_id, context.get("parent_session_id", ""))

    def on_session_switch(self, new_session_id: str, *, parent_session_id: str = "", **details: Any) -> None:
        # On /resume and /new the "parent" is only the session that was left.
        self._switch(new_session_id, parent_session_id if details.get("reason") in _CONTINUING else "")

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        tools = self._result(self.connection.ask({"op": "tools"})).get("tools", [])
        return [tool | {"name": _MEMORY_TOOL} if tool["name"] == "memory" else tool for tool in tools]

    def system_prompt_block(self) -> str:
        frozen = self._result(self._ask(op="prompt"))
        if not frozen:
            return "Long-term memory could not be loaded for this session. That does not mean it is empty."
        # Hermes replays what `prefetch` gives in every later request, so the check stands here, once.
        return "\n".join([frozen["prompt"], frozen["check"], _WHICH_TOOL])

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        return str(self._result(self._ask(session_id, op="turn", prompt=query)).get("text", ""))

    def sync_turn(self, user_content: str, assistant_content: str, *, session_id: str = "") -> None:
        said = TYPED_COMMAND.sub("", user_content)
        self._result(self._ask(session_id, op="capture", role="user", text=said, origin=self._origin))
        # Tool calls, what the model says between them, and summaries are read from Hermes's database.
        self._result(self._ask(session_id, op="transcript", path=self._database))
        self._result(
            self._ask(session_id, op="capture", role="assistant", text=assistant_content, final=True)
        )

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **_: Any) -> str:
        reply = self._ask(
            op="call", name="memory" if tool_name == _MEMORY_TOOL else tool_name, arguments=args
        )
        problem = f"boundmem failed. Do not retry; tell the user: {reply.get('error')}"
        return json.dumps(self._result(reply) or {"success": False, "error": problem}, ensure_ascii=False)

    def on_pre_compress(self, messages: list[dict[str, Any]]) -> str:
        self._result(self._ask(op="compact"))
        return ""

    def shutdown(self) -> None:
        if self._session:
            self._result(self.connection.ask({"op": "end", "session": self._session}))

    def _switch(self, session: str, parent: str) -> None:
        if session != self._session:
            self.shutdown()
        self._session = session
        if parent and parent != session:
            self._parents[session] = parent
        self._result(self._ask(op="prompt"))

    def _ask(self, session: str = "", /, **request: Any) -> Reply:
        """Hermes logs turns in the background, so one may arrive for a session that it has since left."""
        session = session or self._session
        named = session_named(session, self._parents.get(session), subagent=self._is_subagent)
        return self.connection.ask(request | {"in": named | {"origin": self._origin}})

    def _result(self, reply: Reply) -> dict[str, Any]:
        """Tell the person of each notice and fault once. After a fault the result is empty."""
        for notice in reply.get("notices", [reply.get("error")]):
            if notice not in self._told:
                self._told.add(notice)
                self._warn(f"boundmem: {notice}")
        return dict(reply.get("result", {}))
