"""Codex: hooks in hooks.json give the snapshot and the turns, an MCP server gives the tools."""

import os
import re
import shlex
import tomllib
from dataclasses import replace
from functools import partial
from pathlib import Path

from boundmem.hosts.codex.trust import untrusted_events
from boundmem.hosts.hooks.commands import COMMAND_TEXTS
from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.hooks.settings import Group, for_powershell, hook_command, with_hooks
from boundmem.hosts.installing import Health, InstallPlan
from boundmem.hosts.mcp.settings import APPROVAL, with_toml_server, without_toml_server
from boundmem.hosts.settings.file import SIGNATURE, OwnFile, SettingsFile
from boundmem.hosts.settings.launch import launch
from boundmem.hosts.settings.plans import File, health, plan_adding, plan_removing
from boundmem.places import Home

_HOST = "codex"
_GIVING_TEXT = ("SessionStart", "SubagentStart", "UserPromptSubmit")
_SERVER_OPTIONS = {"default_tools_approval_mode": "approve", "omit_tools_from": ["deferred"]}
# By default Codex starts its first turn after 1 s, with the tools of the servers that have answered.
_GRACE = "mcp_optional_startup_grace_ms"
_OUR_GRACE = re.compile(rf"(?m)^{_GRACE} *= *\d+ *# {SIGNATURE}\n?")
_LEAST_GRACE_MS = 3000
_TRUST = "start Codex, type /hooks and trust boundmem's hooks"


def plan_install(home: Home) -> InstallPlan:
    hooks, config = _settings(home)
    plan = plan_adding([hooks, config, *_skills()], home, "Codex loads boundmem at its next start.")
    step = f"{_TRUST}. Until then it has the tools, but may get no snapshot and capture nothing."
    steps = [step] if _untrusted(hooks, config) else []
    return replace(plan, warnings=[*plan.warnings, *_hindrances(config)], approvals=[APPROVAL], steps=steps)


def plan_uninstall(home: Home) -> InstallPlan:
    return plan_removing([*_settings(home), *_skills()], home)


def check(home: Home) -> Health:
    hooks, config = _settings(home)
    found = health([hooks, config, *_skills()], _HOST)
    if not found.installed:
        return found
    problems = [*found.problems, *_hindrances(config)]
    if not found.problems and (events := _untrusted(hooks, config)):
        problems.append(
            f"Codex does not run boundmem's hooks for {', '.join(events)}: they are untrusted or disabled. "
            f"To mend that, {_TRUST}."
        )
    return Health(installed=True, problems=problems)


def _untrusted(hooks: SettingsFile, config: SettingsFile) -> list[str]:
    """As it will be once our hooks are installed."""
    return untrusted_events(hooks.path, hooks.read(hooks.add_ours), config.read(tomllib.loads))


def _hindrances(config: SettingsFile) -> list[str]:
    settings, found = config.read(tomllib.loads), []
    features, grace = settings.get("features"), settings.get(_GRACE)
    if isinstance(features, dict) and features.get("hooks") is False:
        found.append(f"{config.path} turns features.hooks off, so Codex gets no snapshot. Turn it on.")
    if isinstance(grace, int) and 0 < grace < _LEAST_GRACE_MS:
        found.append(f"{config.path} sets {_GRACE} = {grace}, so a first turn may lack the tools. Raise it.")
    return found


def _folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def _settings(home: Home) -> tuple[SettingsFile, SettingsFile]:
    groups = {event: _group(event, home) for event in (*_GIVING_TEXT, "Stop", "PreCompact", "SessionEnd")}
    edit = partial(with_hooks, keep_positions=True)
    server = launch(home, "mcp", "--host", _HOST, "--no-snapshot")
    return (
        SettingsFile(_folder() / "hooks.json", partial(edit, groups), partial(edit, {})),
        SettingsFile(
            _folder() / "config.toml",
            lambda text: _with_grace(with_toml_server(server, _SERVER_OPTIONS, text)),
            lambda text: _OUR_GRACE.sub("", without_toml_server(text)),
        ),
    )


def _group(event: str, home: Home) -> Group:
    command = hook_command(event, _HOST, home)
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
        folder = _folder() / "skills" / name
        head = f"---\n# {SIGNATURE}\nname: {name}\ndescription: {command.description}\n---\n"
        files.append(skill := OwnFile(folder / "SKILL.md", f"{head}{command.text}\n"))
        if not skill.is_theirs():
            # Only the person starts it, so it costs nothing in the prompt.
            policy = f"# {SIGNATURE}\npolicy:\n  allow_implicit_invocation: false\n"
            files.append(OwnFile(folder / "agents" / "openai.yaml", policy))
    return files
