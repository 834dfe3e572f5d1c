"""Our server in an MCP client's settings, as JSON or as Codex's TOML.

Its command, arguments and our variables are set, and each option that the person has not set. A server
of our name that was set up in another way is theirs, and is neither replaced nor removed.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from boundmem.hosts.installing import boundmem_command
from boundmem.hosts.settings.file import SettingsFile
from boundmem.hosts.settings.launch import Launch
from boundmem.store import json_text

Options = Mapping[str, object]
NAME = "boundmem"
APPROVAL = "boundmem's own tools (memory, memory_search, memory_note, dream, memory_status), and no others."
_JSON_PATH = ("mcpServers", NAME)
_TOML_TABLE = "mcp_servers"


def snippet(server: Launch) -> str:
    return with_json_server(server, {}, "")


def json_file(path: Path, server: Launch, options: Options) -> SettingsFile:
    return SettingsFile(path, partial(with_json_server, server, options), without_json_server)


def with_json_server(server: Launch, options: Options, text: str) -> str:
    _refuse_theirs(json_text.read(text, _JSON_PATH, dict))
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
    return json_text.delete(text, _JSON_PATH) if _is_ours(json_text.read(text, _JSON_PATH, dict)) else text


def with_toml_server(server: Launch, options: Options, text: str) -> str:
    import tomlkit

    before = _toml_entry(text)
    _refuse_theirs(before)
    env = {**_table(before, "env"), **server.env}
    wanted = {**options, **before, "command": server.command, "args": server.args, "env": env}
    if before == wanted:
        return text
    # tomlkit misplaces a new table where the others are scattered. One at the end is always right,
    # unless the servers are an inline table.
    table = tomlkit.dumps({_TOML_TABLE: {NAME: {"command": server.command}}})
    with suppress(ValueError):
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        text = _checked_toml(text, text + gap + table, {"command": server.command})
    document = tomlkit.parse(text)
    entry = document.setdefault(_TOML_TABLE, {}).setdefault(NAME, {})
    entry.update({"command": server.command, "args": server.args})
    entry.update({name: option for name, option in options.items() if name not in before})
    entry.setdefault("env", tomlkit.inline_table()).update(server.env)
    return _checked_toml(text, document.as_string(), wanted)


def without_toml_server(text: str) -> str:
    import tomlkit

    if not _is_ours(_toml_entry(text)):
        return text
    document: Any = tomlkit.parse(text)
    del document[_TOML_TABLE][NAME]
    return _checked_toml(text, document.as_string(), {})


def _toml_entry(text: str) -> dict[str, Any]:
    return _split_toml(text)[0]


def _split_toml(text: str) -> tuple[dict[str, Any], str]:
    """Our entry, and all the rest in a form to compare."""
    import tomllib
    from pprint import pformat

    settings = tomllib.loads(text)
    servers = settings[_TOML_TABLE] = _table(settings, _TOML_TABLE)
    entry = _table(servers, NAME)
    servers.pop(NAME, None)
    return entry, pformat(settings)


def _checked_toml(before: str, after: str, entry: dict[str, Any]) -> str:
    if _split_toml(after) != (entry, _split_toml(before)[1]):
        raise ValueError(f"write {_TOML_TABLE} as [{_TOML_TABLE}.NAME] tables")
    return after


def _table(parent: Mapping[str, Any], key: str) -> dict[str, Any]:
    table = parent.get(key, {})
    if not isinstance(table, dict):
        raise ValueError(f'"{key}" is not a table')
    return table


def _is_ours(entry: Mapping[str, Any]) -> bool:
    ours, arguments = boundmem_command("mcp")[1:], entry.get("args")
    return isinstance(arguments, list) and arguments[: len(ours)] == ours


def _refuse_theirs(entry: Mapping[str, Any]) -> None:
    if entry and not _is_ours(entry):
        raise ValueError(f'it has an MCP server "{NAME}" that was set up by hand; remove or rename that one')
