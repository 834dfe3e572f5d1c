"""`boundmem mcp`: one Session behind the official SDK, on stdio. The SDK keeps all else off stdout.

It is the SDK's low-level server, because the high-level one drops arguments that the schema lacks, and
models send those. Requests reach the session one at a time, in a worker thread. Its notices are never
asked for: MCP cannot show them to the person, and news is told only once.
"""

import json
import os
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from boundmem import __version__
from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.hosts.lines import MAX_LINE_BYTES, TOO_LONG, request_lines
from boundmem.hosts.mcp.texts import PROMPTS, RESOURCES, WITHOUT_SNAPSHOT, instructions
from boundmem.session import Session
from boundmem.store.screen import defused, preview

Value = TypeVar("Value")

# MCP does not say when a turn begins, so a pause this long is taken for one.
_NEW_TURN_SECONDS = 90
_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Although the history can undo them, these replace and remove text.
_REWRITES = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=False
)
_STAGES = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
_ANNOTATIONS = {"memory_search": _READS, "memory_status": _READS, "dream": _STAGES}


def serve_stdio(host: str, *, read_only: bool, with_snapshot: bool) -> None:
    handlers = Handlers(host, read_only)
    try:
        anyio.run(_serve, handlers.server(with_snapshot))
    finally:
        handlers.close()


async def _serve(server: Server[Any]) -> None:
    async def requests() -> AsyncIterator[str]:
        """Replaces the SDK's reader, which would hold a line of any length in memory."""
        lines = request_lines(sys.stdin.buffer)
        while line := await anyio.to_thread.run_sync(next, lines, b""):
            if len(line) > MAX_LINE_BYTES:
                error = types.ErrorData(code=types.INVALID_REQUEST, message=TOO_LONG)
                await writing.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=None, error=error)))
            else:
                yield line.decode(errors="replace")

    async with stdio_server(cast("anyio.AsyncFile[str]", requests())) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


class Handlers:
    def __init__(self, host: str, read_only: bool) -> None:
        self._host = host
        self._read_only = read_only
        self._session = self._resumed(None)
        self._last_request = time.monotonic()
        self._one_at_a_time = anyio.CapacityLimiter(1)
        self._tools = [
            types.Tool(
                name=tool["name"],
                description=tool["description"],
                input_schema=tool["parameters"],
                annotations=_ANNOTATIONS.get(tool["name"], _REWRITES),
            )
            for tool in self._session.tools
            if not read_only or _ANNOTATIONS.get(tool["name"]) is _READS
        ]
        # Both prompts ask the model to write. Gemini CLI would rename them, and our commands of their names.
        self._prompts = {} if read_only or host == "gemini" else PROMPTS

    def server(self, with_snapshot: bool) -> Server[Any]:
        said = instructions(self._session, read_only=self._read_only) if with_snapshot else WITHOUT_SNAPSHOT
        resources = [
            types.Resource(uri=uri, name=each.name, description=each.description, mime_type=each.mime_type)
            for uri, each in RESOURCES.items()
        ]
        prompts = [
            types.Prompt(name=name, description=each.description, arguments=_required(each.arguments))
            for name, each in self._prompts.items()
        ]
        return Server(
            "boundmem",
            version=__version__,
            instructions=said,
            on_list_tools=_always(types.ListToolsResult(tools=self._tools)),
            on_call_tool=self._call_tool,
            on_list_resources=_always(types.ListResourcesResult(resources=resources)),
            on_list_resource_templates=_always(types.ListResourceTemplatesResult(resource_templates=[])),
            on_read_resource=self._read_resource,
            on_list_prompts=_always(types.ListPromptsResult(prompts=prompts)),
            on_get_prompt=self._get_prompt,
        )

    def close(self) -> None:
        self._session.close()

    async def _call_tool(self, _: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        def call(session: Session) -> dict[str, Any]:
            if self._read_only and all(tool.name != params.name for tool in self._tools):
                offered = ", ".join(tool.name for tool in self._tools)
                raise RefusedError(
                    f"This server is read-only, and nothing was changed. Its tools: {offered}."
                )
            return session.call(params.name, params.arguments)

        try:
            result = await self._with_session(call)
        except MCPError as refusal:
            result = {"success": False, "error": refusal.message}
        return types.CallToolResult(
            content=[types.TextContent(text=json.dumps(result, ensure_ascii=False))],
            structured_content=result,
            # Claude Code cuts an error at 10,000 characters, and a refusal may list a whole store.
            is_error=not result["success"] and self._host != "claude-code",
        )

    async def _read_resource(
        self, _: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        resource = _chosen("resource", params.uri, RESOURCES)
        text = await self._with_session(resource.read)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type=resource.mime_type, text=text)]
        )

    async def _get_prompt(self, _: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        prompt = _chosen("prompt", params.name, self._prompts)
        text = await self._with_session(lambda session: prompt.write(session, params.arguments or {}))
        return types.GetPromptResult(
            description=prompt.description,
            messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))],
        )

    async def _with_session(self, work: Callable[[Session], Value]) -> Value:
        def in_turn() -> Value:
            if time.monotonic() - self._last_request > _NEW_TURN_SECONDS:
                self._session = self._resumed(self._session.id)
            self._last_request = time.monotonic()
            with storage_errors("answer the request"):
                return work(self._session)

        try:
            return await anyio.to_thread.run_sync(in_turn, limiter=self._one_at_a_time)
        except BoundmemError as error:
            code = types.INVALID_PARAMS if isinstance(error, RefusedError) else types.INTERNAL_ERROR
            raise MCPError(code, defused(str(error))) from None

    def _resumed(self, session: str | None) -> Session:
        """Open the session anew: with the config as it is now, and no refusals counted."""
        cwd = None
        with suppress(OSError):
            cwd = os.getcwd()
        return Session(Folder.open(), cwd=cwd, id=session, host=self._host)


def _always(result: Value) -> Callable[..., Awaitable[Value]]:
    async def handle(*_: object) -> Value:
        return result

    return handle


def _required(arguments: Mapping[str, str]) -> list[types.PromptArgument]:
    return [
        types.PromptArgument(name=name, description=text, required=True) for name, text in arguments.items()
    ]


def _chosen(kind: str, name: str, offered: dict[str, Value]) -> Value:
    if name not in offered:
        others = ", ".join(offered) or "none, as this server is read-only or its host has commands"
        raise MCPError(
            types.INVALID_PARAMS, f"There is no {kind} {defused(preview(name))!r}. There are: {others}."
        )
    return offered[name]
