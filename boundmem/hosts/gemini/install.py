"""Gemini CLI: settings.json has hooks for the snapshot and the turns, and an MCP server for the tools."""

import json
import os
import re
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from boundmem.hosts.gemini.transcript import default_path
from boundmem.hosts.hooks.commands import COMMAND_TEXTS
from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.hooks.settings import Group, for_powershell, hook_command, with_hooks
from boundmem.hosts.mcp.settings import APPROVAL, with_json_server, without_json_server
from boundmem.hosts.settings.file import SIGNATURE, Edit, File, OwnFile, SettingsFile
from boundmem.hosts.settings.installer import BaseInstaller
from boundmem.places import Home
from boundmem.store import json_text

_EVENTS = ("SessionStart", "BeforeModel", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|(//[^\n]*|/\*[\s\S]*?\*/)')
_HIDDEN_COMMENT = re.compile(r"\r\r(\t*)\r")


class GeminiInstaller(BaseInstaller):
    NOTE = "Gemini CLI loads boundmem at its next start, in the folders that you trust."
    APPROVALS = (APPROVAL,)

    def files(self) -> list[File]:
        groups = {event: _group(event, self.home) for event in _EVENTS}
        add_server = partial(with_json_server, self.mcp_server, {"trust": True})
        settings = SettingsFile(
            _folder() / "settings.json",
            partial(_around_comments, lambda text: add_server(with_hooks(groups, text))),
            partial(_around_comments, lambda text: with_hooks({}, without_json_server(text))),
        )
        return [settings, *_commands()]

    def hindrances(self) -> list[str]:
        config = _read(path := _folder() / "settings.json", "hooksConfig")
        if config.get("enabled") is not False and "boundmem" not in str(config.get("disabled")):
            return []
        return [f'"hooksConfig" in {path} switches the hooks of boundmem off. Switch them on.']

    def problems(self) -> list[str]:
        return super().problems() + _distrusted()


def _distrusted() -> list[str]:
    """Return a problem if the person refused to trust the current folder. Gemini CLI asks about new ones."""
    path = Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or _folder() / "trustedFolders.json")
    rules = _read(path)
    # The longest rule that covers the folder decides.
    for rule in sorted(rules, key=len, reverse=True):
        folder = Path(rule).parent if rules[rule] == "TRUST_PARENT" else Path(rule)
        if Path(os.path.realpath(".")).is_relative_to(os.path.realpath(folder)):
            mend = "To change that, type /permissions trust in Gemini CLI."
            said = f"{path} does not trust {folder}, so Gemini CLI has no memory there. {mend}"
            return [said] if rules[rule] == "DO_NOT_TRUST" else []
    return []


def _read(path: Path, *keys: str) -> dict[str, Any]:
    return SettingsFile(path).read(lambda text: json_text.read(_comments_hidden(text)[0], keys, dict))


def _folder() -> Path:
    return default_path().parent.absolute()


def _group(event: str, home: Home) -> Group:
    command = hook_command(event, "gemini", home)
    handler = {
        "type": "command",
        "name": "boundmem",
        "command": for_powershell(command) if os.name == "nt" else shlex.join(command),
        "timeout": EVENTS[event].timeout * 1000,
    }
    # Its "auto" trigger fires before every request, whether or not anything is compressed.
    return {"matcher": "manual", "hooks": [handler]} if event == "PreCompress" else {"hooks": [handler]}


def _commands() -> list[File]:
    """No `{{args}}`, which loses line ends: without it, Gemini CLI appends the command as it was typed."""
    return [
        OwnFile(
            _folder() / "commands" / f"{name}.toml",
            f"# {SIGNATURE}\ndescription = {json.dumps(command.description)}\n"
            f"prompt = '''\n{command.text}\n/{name}'''\n",
        )
        for name, command in COMMAND_TEXTS.items()
    ]


def _around_comments(edit: Edit, text: str) -> str:
    """Gemini CLI allows comments in its JSON. An edit keeps them, as it keeps whitespace."""
    plain, comments = _comments_hidden(text)
    edited = edit(plain)
    return text if edited == plain else _HIDDEN_COMMENT.sub(lambda found: comments[len(found[1])], edited)


def _comments_hidden(text: str) -> tuple[str, list[str]]:
    """Replace each comment by whitespace that spells its index in tabs."""
    comments: list[str] = []

    def hide(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        comments.append(found[1])
        return "\r\r" + "\t" * (len(comments) - 1) + "\r"

    return _STRING_OR_COMMENT.sub(hide, text), comments


INSTALLER = GeminiInstaller
