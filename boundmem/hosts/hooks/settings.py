"""Our hooks in the JSON shape that the hosts share: event, then groups, then handlers.

Ours are known by their command line. Codex trusts a hook by its text and its position, so a group of ours
is renewed where it stands, and one that others follow can be emptied instead of removed.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.settings.launch import boundmem_command
from boundmem.places import Home
from boundmem.store import json_text

Handler = dict[str, Any]
Group = dict[str, Any]
_OURS = " -P -m boundmem hook "


def hook_command(event: str, host: str, home: Home, *more: str) -> list[str]:
    return boundmem_command("hook", event, "--host", host, "--home", str(home.root), *more)


def for_powershell(command: Sequence[str]) -> str:
    """PowerShell takes curly quotes for straight ones, so those are doubled too."""
    program, *arguments = ("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in command)
    return " ".join(["&", program, *(re.sub(r"^'([A-Za-z-]+)'$", r"\1", word) for word in arguments)])


def with_hooks(groups: Mapping[str, Group], text: str, *, keep_positions: bool = False) -> str:
    """Make these groups, one for each event, our only hooks."""
    for event in EVENTS:
        path, wanted = ["hooks", event], groups.get(event)
        present = our_hooks(text, event)
        for index in sorted({index for index, _ in present}, reverse=True):
            group = json_text.read(text, [*path, index], dict)
            positions = [position for other, position in present if other == index]
            is_last = index == len(json_text.read(text, path, list)) - 1
            if wanted and [group["hooks"][position] for position in positions] == wanted["hooks"]:
                is_own = len(positions) == len(group["hooks"])
                text, wanted = json_text.put(text, [*path, index], wanted) if is_own else text, None
            elif len(positions) < len(group["hooks"]):
                for position in reversed(positions):
                    text = json_text.delete(text, [*path, index, "hooks", position])
            elif wanted or (keep_positions and not is_last):
                text, wanted = json_text.put(text, [*path, index], wanted or {"hooks": []}), None
            else:
                text = json_text.delete(text, [*path, index])
        if wanted:
            text = json_text.put(text, [*path, len(json_text.read(text, path, list))], wanted)
    return text


def our_hooks(text: str, event: str) -> dict[tuple[int, int], Handler]:
    """Return our handlers for the event, by (index of the group, index in the group)."""
    return {
        (group, position): found
        for group in range(len(json_text.read(text, ["hooks", event], list)))
        for position, found in enumerate(json_text.read(text, ["hooks", event, group, "hooks"], list))
        if isinstance(found, dict) and _OURS in _command_line(found)
    }


def _command_line(handler: Handler) -> str:
    arguments = handler.get("args")
    return " ".join(map(str, [handler.get("command"), *(arguments if isinstance(arguments, list) else [])]))
