"""Our server in an MCP client's JSON settings.

Its command, arguments and our variables are set, and each option that the person has not set. A server
of our name that was set up in another way is theirs, and is neither replaced nor removed.
"""

from collections.abc import Mapping
from typing import Any

from boundmem.hosts.settings.launch import Launch, boundmem_command
from boundmem.store import json_text

Options = Mapping[str, object]
NAME = "boundmem"
APPROVAL = "boundmem's own tools (memory, memory_search, memory_note, dream, memory_status), and no others."
_JSON_PATH = ("mcpServers", NAME)


def with_json_server(server: Launch, options: Options, text: str) -> str:
    refuse_theirs(json_text.read(text, _JSON_PATH, dict))
    # This raises if "env" is no object.
    json_text.read(text, [*_JSON_PATH, "env"], dict)
    text = json_text.put(text, [*_JSON_PATH, "command"], server.command)
    text = json_text.put(text, [*_JSON_PATH, "args"], server.args)
    for name, value in server.env.items():
        text = json_text.put(text, [*_JSON_PATH, "env", name], value)
    for name, option in options.items():
        if name not in json_text.read(text, _JSON_PATH, dict):
            text = json_text.put(text, [*_JSON_PATH, name], option)
    return text


def without_json_server(text: str) -> str:
    return json_text.delete(text, _JSON_PATH) if is_ours(json_text.read(text, _JSON_PATH, dict)) else text


def is_ours(entry: Mapping[str, Any]) -> bool:
    ours, arguments = boundmem_command("mcp")[1:], entry.get("args")
    return isinstance(arguments, list) and arguments[: len(ours)] == ours


def refuse_theirs(entry: Mapping[str, Any]) -> None:
    if entry and not is_ours(entry):
        raise ValueError(f'it has an MCP server "{NAME}" that was set up by hand; remove or rename that one')
