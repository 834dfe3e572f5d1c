"""Codex: hooks in hooks.json give the snapshot and the turns, an MCP server gives the tools."""

import re
import shlex
import tomllib
from dataclasses import replace
from functools import partial
from typing import Any

from boundmem.hosts.codex.config import with_server, without_server
from boundmem.hosts.codex.transcript import default_path as codex_home
from boundmem.hosts.codex.trust import untrusted_events
from boundmem.hosts.hooks.commands import COMMAND_TEXTS
from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.hooks.settings import Group, for_powershell, hook_command, with_hooks
from boundmem.hosts.installing import InstallPlan
from boundmem.hosts.mcp.settings import APPROVAL
from boundmem.hosts.settings.file import SIGNATURE, File, OwnFile, SettingsFile
from boundmem.hosts.settings.installer import BaseInstaller
from boundmem.places import Home

_GIVING_TEXT = ("SessionStart", "SubagentStart", "UserPromptSubmit")
_SERVER_OPTIONS = {"default_tools_approval_mode": "approve", "omit_tools_from": ["deferred"]}
# By default Codex starts its first turn after 1 s, with the tools of the servers that have answered.
_GRACE = "mcp_optional_startup_grace_ms"
_OUR_GRACE = re.compile(rf"(?m)^{_GRACE} *= *\d+ *# {SIGNATURE}\n?")
_LEAST_GRACE_MS = 3000
_TRUST = "start Codex, type /hooks and trust boundmem's hooks"


class CodexInstaller(BaseInstaller):
    NOTE = "Codex loads boundmem at its next start."
    APPROVALS = (APPROVAL,)

    def files(self) -> list[File]:
        config = SettingsFile(
            codex_home() / "config.toml",
            lambda text: _with_grace(with_server(self.mcp_server, _SERVER_OPTIONS, text)),
            lambda text: _OUR_GRACE.sub("", without_server(text)),
        )
        return [self._hooks(), config, *_skills()]

    def plan_install(self) -> InstallPlan:
        step = f"{_TRUST}. Until then it has the tools, but may get no snapshot and capture nothing."
        return replace(super().plan_install(), steps=[step] if self._untrusted() else [])

    def problems(self) -> list[str]:
        if self.changes() or not (events := self._untrusted()):
            return super().problems()
        return [
            *self.hindrances(),
            f"Codex does not run boundmem's hooks for {', '.join(events)}: they are untrusted or disabled. "
            f"To mend that, {_TRUST}.",
        ]

    def hindrances(self) -> list[str]:
        path, settings, found = codex_home() / "config.toml", _config(), []
        features, grace = settings.get("features"), settings.get(_GRACE)
        if isinstance(features, dict) and features.get("hooks") is False:
            found.append(f"{path} turns features.hooks off, so Codex gets no snapshot. Turn it on.")
        if isinstance(grace, int) and 0 < grace < _LEAST_GRACE_MS:
            found.append(f"{path} sets {_GRACE} = {grace}, so a first turn may lack the tools. Raise it.")
        return found

    def _hooks(self) -> SettingsFile:
        events = (*_GIVING_TEXT, "Stop", "PreCompact", "SessionEnd")
        groups = {event: _group(event, self.home) for event in events}
        edit = partial(with_hooks, keep_positions=True)
        return SettingsFile(codex_home() / "hooks.json", partial(edit, groups), partial(edit, {}))

    def _untrusted(self) -> list[str]:
        """Return the events whose hooks Codex will not run, once they are installed."""
        hooks = self._hooks()
        return untrusted_events(hooks.path, hooks.read(hooks.add_ours), _config())


def _config() -> dict[str, Any]:
    return SettingsFile(codex_home() / "config.toml").read(tomllib.loads)


def _group(event: str, home: Home) -> Group:
    command = hook_command(event, "codex", home)
    handler = {
        "type": "command",
        "command": shlex.join(command),
        "commandWindows": for_powershell(command),
        "timeout": EVENTS[event].timeout,
    }
    # 0 lifts Codex's limit: our caps bound the text already, whatever they are changed to.
    return {"hooks": [handler | {"additionalContextLimit": 0} if event in _GIVING_TEXT else handler]}


def _with_grace(text: str) -> str:
    """A top-level key must stand before every table. Only the line that names a schema comes earlier."""
    if _GRACE in tomllib.loads(text):
        return text
    start = text.find("\n") + 1 if text.startswith("#:schema") else 0
    return f"{text[:start]}{_GRACE} = 15000 # {SIGNATURE}\n{text[start:]}"


def _skills() -> list[File]:
    files: list[File] = []
    for name, command in COMMAND_TEXTS.items():
        folder = codex_home() / "skills" / name
        head = f"---\n# {SIGNATURE}\nname: {name}\ndescription: {command.description}\n---\n"
        files.append(skill := OwnFile(folder / "SKILL.md", f"{head}{command.text}\n"))
        if not skill.is_theirs():
            # Only the person starts it, so it costs nothing in the prompt.
            policy = f"# {SIGNATURE}\npolicy:\n  allow_implicit_invocation: false\n"
            files.append(OwnFile(folder / "agents" / "openai.yaml", policy))
    return files


INSTALLER = CodexInstaller
