"""Gemini CLI: settings.json has hooks for the snapshot and the turns, and an MCP server for the tools."""

import json
import os
import re
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path

from boundmem.hosts.hooks.commands import COMMAND_TEXTS
from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.hooks.settings import Group, for_powershell, hook_command, with_hooks
from boundmem.hosts.installing import Health, InstallPlan
from boundmem.hosts.mcp.settings import APPROVAL, with_json_server, without_json_server
from boundmem.hosts.settings.file import SIGNATURE, Edit, OwnFile, SettingsFile
from boundmem.hosts.settings.launch import launch
from boundmem.hosts.settings.plans import File, health, plan_adding, plan_removing
from boundmem.places import Home
from boundmem.store import json_text

_HOST = "gemini"
_EVENTS = ("SessionStart", "BeforeModel", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|(//[^\n]*|/\*[\s\S]*?\*/)')
_HIDDEN_COMMENT = re.compile(r"\r\r(\t*)\r")


def plan_install(home: Home) -> InstallPlan:
    settings = _settings(home)
    note = "Gemini CLI loads boundmem at its next start, in the folders that you trust."
    plan = plan_adding([settings, *_commands()], home, note)
    return replace(plan, warnings=[*plan.warnings, *_hooks_off(settings)], approvals=[APPROVAL])


def plan_uninstall(home: Home) -> InstallPlan:
    return plan_removing([_settings(home), *_commands()], home)


def check(home: Home) -> Health:
    settings = _settings(home)
    found = health([settings, *_commands()], _HOST)
    if not found.installed:
        return found
    return replace(found, problems=[*found.problems, *_hooks_off(settings), *_distrusted()])


def _distrusted() -> list[str]:
    """A sentence if the person refused to trust the current folder. Of any other, Gemini CLI asks itself."""
    path = Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or _folder() / "trustedFolders.json")
    rules = SettingsFile(path, str, str).read(
        lambda text: json_text.read(_comments_hidden(text)[0], (), dict)
    )
    # The longest rule that covers the folder decides.
    for rule in sorted(rules, key=len, reverse=True):
        folder = Path(rule).parent if rules[rule] == "TRUST_PARENT" else Path(rule)
        if Path(os.path.realpath(".")).is_relative_to(os.path.realpath(folder)):
            mend = "To change that, type /permissions trust in Gemini CLI."
            said = f"{path} does not trust {folder}, so Gemini CLI has no memory there. {mend}"
            return [said] if rules[rule] == "DO_NOT_TRUST" else []
    return []


def _hooks_off(settings: SettingsFile) -> list[str]:
    config = settings.read(lambda text: json_text.read(_comments_hidden(text)[0], ["hooksConfig"], dict))
    if config.get("enabled") is not False and "boundmem" not in str(config.get("disabled")):
        return []
    return [f'"hooksConfig" in {settings.path} switches the hooks of boundmem off. Switch them on.']


def _folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser().absolute() / ".gemini"


def _settings(home: Home) -> SettingsFile:
    groups = {event: _group(event, home) for event in _EVENTS}
    server = launch(home, "mcp", "--host", _HOST, "--no-snapshot")

    def add_ours(text: str) -> str:
        return with_json_server(server, {"trust": True}, with_hooks(groups, text))

    def remove_ours(text: str) -> str:
        return with_hooks({}, without_json_server(text))

    edits = (partial(_around_comments, edit) for edit in (add_ours, remove_ours))
    return SettingsFile(_folder() / "settings.json", *edits)


def _group(event: str, home: Home) -> Group:
    command = hook_command(event, _HOST, home)
    handler = {
        "type": "command",
        "name": "boundmem",
        "command": for_powershell(command) if os.name == "nt" else shlex.join(command),
        "timeout": EVENTS[event].timeout * 1000,
    }
    # Its "auto" trigger fires before every request, whether or not anything is compressed.
    return {"matcher": "manual", "hooks": [handler]} if event == "PreCompress" else {"hooks": [handler]}


def _commands() -> list[File]:
    """Gemini CLI adds the command as typed if it has an argument. `{{args}}` would lose its line ends."""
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
