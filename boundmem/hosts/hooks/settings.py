"""Our hooks in the JSON shape that Claude Code and Codex share: event, then groups, then handlers.

Ours are known by their command. An event whose hooks are already right is not touched, since Codex
trusts a hook by its place and its text.
"""

import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.installing import boundmem_command
from boundmem.hosts.settings.file import SettingsFile
from boundmem.places import Home
from boundmem.store import json_text

Handler = dict[str, Any]


def handler(event: str, host: str, home: Home, *more: str) -> Handler:
    command = boundmem_command("hook", event, "--host", host, "--home", str(home.root), *more)
    return {"type": "command", "command": shlex.join(command), "timeout": EVENTS[event].timeout}


def hooks_file(path: Path, handlers: Mapping[str, Sequence[Handler]]) -> SettingsFile:
    return SettingsFile(path, partial(_with_only, handlers), partial(_with_only, {}))


def _with_only(handlers: Mapping[str, Sequence[Handler]], text: str) -> str:
    for event in EVENTS:
        wanted = list(handlers.get(event, ()))
        present = _ours(text, event)
        if list(present.values()) == wanted:
            continue
        for group, position in reversed(present):
            is_alone = len(json_text.read(text, ["hooks", event, group, "hooks"], list)) == 1
            place: json_text.Path = [group] if is_alone else [group, "hooks", position]
            text = json_text.delete(text, ["hooks", event, *place])
        if wanted:
            end = len(json_text.read(text, ["hooks", event], list))
            text = json_text.put(text, ["hooks", event, end], {"hooks": wanted})
    return text


def _ours(text: str, event: str) -> dict[tuple[int, int], Handler]:
    mark = f" {shlex.join(boundmem_command('hook')[1:])} "
    return {
        (group, position): found
        for group in range(len(json_text.read(text, ["hooks", event], list)))
        for position, found in enumerate(json_text.read(text, ["hooks", event, group, "hooks"], list))
        if isinstance(found, dict) and mark in str(found.get("command"))
    }
