"""Claude Code: hooks in settings.json give the snapshot and the turns, an MCP server gives the tools.

While its auto memory is switched off by us, boundmem/install.json records what that setting was before.
"""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from boundmem.config import Config, load_config
from boundmem.errors import ConfigError
from boundmem.folder.folder import RULES_CAP
from boundmem.hosts.hooks.commands import COMMAND_TEXTS
from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.hooks.parts import parts_needed
from boundmem.hosts.hooks.settings import Group, Handler, hook_command, with_hooks
from boundmem.hosts.installing import HostFileChange, InstallPlan, read_host_file
from boundmem.hosts.mcp.settings import APPROVAL, with_json_server, without_json_server
from boundmem.hosts.settings.file import SIGNATURE, File, OwnFile, SettingsFile
from boundmem.hosts.settings.installer import BaseInstaller, HostMemory
from boundmem.places import Home, claude_folder, claude_state_file
from boundmem.store import json_text
from boundmem.upkeep.importers.auto_memory import plan_auto_memory

# Our instructions, the memory check, the frames and the warnings.
_OWN_CHARS = 2500
_ALLOWED = ("permissions", "allow")
_OUR_TOOLS = "mcp__boundmem"
_AUTO_MEMORY = "autoMemoryEnabled"
# By default Claude Code waits 5 s for an "alwaysLoad" server, and then starts without its tools.
_WAIT = "MCP_CONNECT_TIMEOUT_MS"
# Just under its limit for any server's start. Uninstall removes the setting only if it has this value.
_OUR_WAIT = "29000"

# What the person had for the settings that we replaced. None while we have replaced nothing.
Replaced = dict[str, Any] | None


class ClaudeCodeInstaller(BaseInstaller):
    NOTE = "Claude Code loads boundmem at its next start."
    APPROVALS = (APPROVAL,)
    HAS_MEMORY = True

    def host_memory(self) -> HostMemory | None:
        is_off = _settings().get(_AUTO_MEMORY) is False
        return None if is_off else HostMemory("Claude Code's auto memory", plan_auto_memory)

    def files(self) -> list[File]:
        """All but the switch for auto memory: whether that is on is the person's choice, and no fault."""
        return self._files(None, switch_off=False)

    def changes(self) -> list[HostFileChange]:
        settings, replaced = _settings(), _replaced()
        if settings.get(_AUTO_MEMORY) is not False:
            replaced = {key: settings[key] for key in settings.keys() & {_AUTO_MEMORY}}
        switch_off = not self.keep_host_memory and replaced is not None
        record = json.dumps({"v": 1, "about": SIGNATURE, "replaced": replaced}, indent=2) + "\n"
        # The record is written first and removed last, so that auto memory is never off without it.
        files = [OwnFile(_record_path(), record if switch_off else None), *self._files(replaced, switch_off)]
        return [change for file in files for change in file.install()]

    def removals(self) -> list[HostFileChange]:
        replaced = _replaced()
        files = [*self._files(replaced, switch_off=replaced is not None), OwnFile(_record_path(), None)]
        return [change for file in files if file.holds_ours() for change in file.uninstall(self.home)]

    def plan_uninstall(self) -> InstallPlan:
        plan, is_on = super().plan_uninstall(), "Claude Code's auto memory is on again."
        return plan if _replaced() is None else replace(plan, notes=[is_on, *plan.notes])

    def problems(self) -> list[str]:
        return self.outdated(super().changes()) + self.hindrances()

    def hindrances(self) -> list[str]:
        if not _settings().get("disableAllHooks"):
            return []
        path = claude_folder() / "settings.json"
        return [f'{path} sets "disableAllHooks", so Claude Code gets no snapshot. Remove that setting.']

    def _files(self, replaced: Replaced, switch_off: bool) -> list[File]:
        folder = claude_folder()
        commands = {
            name: OwnFile(
                folder / "commands" / f"{name}.md",
                f"---\n# {SIGNATURE}\ndescription: {command.description}\n"
                f"disable-model-invocation: true\n---\n{command.text}\n$ARGUMENTS\n",
            )
            for name, command in COMMAND_TEXTS.items()
        }
        groups = _groups(self.home, [name for name, file in commands.items() if not file.is_theirs()])

        def add_ours(text: str) -> str:
            text = with_hooks(groups, text)
            if _OUR_TOOLS not in (allowed := json_text.read(text, _ALLOWED, list)):
                text = json_text.put(text, [*_ALLOWED, len(allowed)], _OUR_TOOLS)
            if _WAIT not in json_text.read(text, ["env"], dict):
                text = json_text.put(text, ["env", _WAIT], _OUR_WAIT)
            return json_text.put(text, [_AUTO_MEMORY], False) if switch_off else _restored(replaced, text)

        add_server = partial(with_json_server, self.mcp_server, {"alwaysLoad": True})
        return [
            SettingsFile(folder / "settings.json", add_ours, partial(_without_ours, replaced)),
            SettingsFile(claude_state_file(), add_server, without_json_server),
            *commands.values(),
        ]


def _settings() -> dict[str, Any]:
    return SettingsFile(claude_folder() / "settings.json").read(lambda text: json_text.read(text, (), dict))


def _record_path() -> Path:
    return claude_folder() / "boundmem" / "install.json"


def _replaced() -> Replaced:
    if (data := read_host_file(_record_path())) is None:
        return None
    with suppress(ValueError, LookupError, TypeError):
        return dict(json.loads(data)["replaced"])
    return {}


def _without_ours(replaced: Replaced, text: str) -> str:
    text = with_hooks({}, _restored(replaced, text))
    if json_text.read(text, ["env"], dict).get(_WAIT) == _OUR_WAIT:
        text = json_text.delete(text, ["env", _WAIT])
    allowed = json_text.read(text, _ALLOWED, list)
    return json_text.delete(text, [*_ALLOWED, allowed.index(_OUR_TOOLS)]) if _OUR_TOOLS in allowed else text


def _restored(replaced: Replaced, text: str) -> str:
    if replaced is None or json_text.read(text, (), dict).get(_AUTO_MEMORY) is not False:
        return text
    if _AUTO_MEMORY in replaced:
        return json_text.put(text, [_AUTO_MEMORY], replaced[_AUTO_MEMORY])
    return json_text.delete(text, [_AUTO_MEMORY])


def _groups(home: Home, commands: list[str]) -> dict[str, Group]:
    count = _parts(home)

    def handler(event: str, *more: str) -> Handler:
        # With "args", Claude Code uses no shell, so nothing needs quoting on any system.
        program, *arguments = hook_command(event, "claude-code", home, *more)
        return {"type": "command", "command": program, "args": arguments, "timeout": EVENTS[event].timeout}

    def in_parts(event: str) -> Group:
        return {"hooks": [handler(event, "--part", f"{number}/{count}") for number in range(1, count + 1)]}

    groups = {event: in_parts(event) for event in ("SessionStart", "SubagentStart")}
    if commands:
        groups["UserPromptExpansion"] = {"matcher": "|".join(commands), **in_parts("UserPromptExpansion")}
    for event in ("UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"):
        groups[event] = {"hooks": [handler(event)]}
    return groups


def _parts(home: Home) -> int:
    config = Config()
    # A broken config.json must not keep anyone from uninstalling.
    with suppress(ConfigError):
        config = load_config(home.config_file)
    stores = config.memory_char_limit + config.user_char_limit + RULES_CAP
    return parts_needed(stores + config.context.budget + _OWN_CHARS)


INSTALLER = ClaudeCodeInstaller
