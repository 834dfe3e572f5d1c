"""Our MCP server in Codex's config.toml, by the rules of mcp/settings.py. Each edit is checked by parsing."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pprint import pformat
from typing import Any

from boundmem.hosts.mcp.settings import NAME, Options, is_ours, refuse_theirs
from boundmem.hosts.settings.launch import Launch

_TABLE = "mcp_servers"


def with_server(server: Launch, options: Options, text: str) -> str:
    import tomlkit

    before, _ = _split(text)
    refuse_theirs(before)
    env = {**_table(before, "env"), **server.env}
    wanted = {**options, **before, "command": server.command, "args": server.args, "env": env}
    if before == wanted:
        return text
    # tomlkit misplaces a new table where the others are scattered. One at the end is always right,
    # unless the servers are an inline table.
    table = tomlkit.dumps({_TABLE: {NAME: {"command": server.command}}})
    with suppress(ValueError):
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        text = _checked(text, text + gap + table, {"command": server.command})
    document = tomlkit.parse(text)
    entry = document.setdefault(_TABLE, {}).setdefault(NAME, {})
    entry.update({"command": server.command, "args": server.args})
    entry.update({name: option for name, option in options.items() if name not in before})
    entry.setdefault("env", tomlkit.inline_table()).update(server.env)
    return _checked(text, document.as_string(), wanted)


def without_server(text: str) -> str:
    import tomlkit

    if not is_ours(_split(text)[0]):
        return text
    document: Any = tomlkit.parse(text)
    del document[_TABLE][NAME]
    return _checked(text, document.as_string(), {})


def _split(text: str) -> tuple[dict[str, Any], str]:
    """Return our entry, and all other settings in a form that can be compared."""
    settings = tomllib.loads(text)
    servers = settings[_TABLE] = _table(settings, _TABLE)
    entry = _table(servers, NAME)
    servers.pop(NAME, None)
    return entry, pformat(settings)


def _checked(before: str, after: str, entry: dict[str, Any]) -> str:
    if _split(after) != (entry, _split(before)[1]):
        raise ValueError(f"write {_TABLE} as [{_TABLE}.NAME] tables")
    return after


def _table(parent: Mapping[str, Any], key: str) -> dict[str, Any]:
    table = parent.get(key, {})
    if not isinstance(table, dict):
        raise ValueError(f'"{key}" is not a table')
    return table
