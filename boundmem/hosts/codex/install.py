"""Codex: hooks in hooks.json give the snapshot and the turns, an MCP server gives the tools."""

import os
from pathlib import Path

from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.hooks.settings import handler, hooks_file
from boundmem.hosts.installing import Health, InstallPlan
from boundmem.hosts.mcp.settings import toml_file
from boundmem.hosts.settings.file import SettingsFile
from boundmem.hosts.settings.launch import launch
from boundmem.hosts.settings.plans import health, plan_adding, plan_removing
from boundmem.places import Home

_HOST = "codex"


def plan_install(home: Home) -> InstallPlan:
    note = (
        "One step is left: start Codex, type /hooks and trust boundmem's hooks.\n"
        "Until then it has the tools, but gets no snapshot and captures nothing."
    )
    return plan_adding(_files(home), home, note)


def plan_uninstall(home: Home) -> InstallPlan:
    return plan_removing(_files(home), home)


def check(home: Home) -> Health:
    return health(_files(home), _HOST)


def _files(home: Home) -> list[SettingsFile]:
    folder = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()
    handlers = {event: [handler(event, _HOST, home)] for event in EVENTS}
    for event in ("SessionStart", "UserPromptSubmit"):
        # 0 lifts Codex's limit: our caps bound the text already, whatever they are changed to.
        handlers[event][0]["additionalContextLimit"] = 0
    server = launch(home, "mcp", "--host", _HOST, "--no-snapshot")
    return [hooks_file(folder / "hooks.json", handlers), toml_file(folder / "config.toml", server)]
