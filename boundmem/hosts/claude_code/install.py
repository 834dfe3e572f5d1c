"""Claude Code: hooks in settings.json give the snapshot and the turns, an MCP server gives the tools."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from boundmem.config import Config, load_config
from boundmem.errors import ConfigError
from boundmem.folder.folder import RULES_CAP
from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.hooks.parts import parts_needed
from boundmem.hosts.hooks.settings import handler, hooks_file
from boundmem.hosts.installing import Health, InstallPlan
from boundmem.hosts.mcp.settings import json_file
from boundmem.hosts.settings.file import SettingsFile
from boundmem.hosts.settings.launch import launch
from boundmem.hosts.settings.plans import health, plan_adding, plan_removing
from boundmem.places import Home
from boundmem.store import json_text

_HOST = "claude-code"
# Our instructions, the memory check, the frames and the warnings.
_OWN_CHARS = 2500


def plan_install(home: Home) -> InstallPlan:
    files = _files(home)
    plan = plan_adding(files, home, "Claude Code loads boundmem at its next start.")
    return replace(plan, warnings=_switched_off(files[0]))


def plan_uninstall(home: Home) -> InstallPlan:
    return plan_removing(_files(home), home)


def check(home: Home) -> Health:
    files = _files(home)
    found = health(files, _HOST)
    return replace(found, problems=[*found.problems, *_switched_off(files[0])]) if found.installed else found


def _switched_off(settings: SettingsFile) -> list[str]:
    if not settings.read(lambda text: json_text.read(text, (), dict)).get("disableAllHooks"):
        return []
    return [f'{settings.path} sets "disableAllHooks", so Claude Code gets no snapshot. Remove that setting.']


def _files(home: Home) -> list[SettingsFile]:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = Path(moved or "~/.claude").expanduser().absolute()
    handlers = {event: [handler(event, _HOST, home)] for event in EVENTS}
    count = _parts(home)
    handlers["SessionStart"] = [
        handler("SessionStart", _HOST, home, "--part", f"{number}/{count}") for number in range(1, count + 1)
    ]
    server = launch(home, "mcp", "--host", _HOST, "--no-snapshot")
    return [
        hooks_file(folder / "settings.json", handlers),
        json_file((folder if moved else Path.home()) / ".claude.json", server),
    ]


def _parts(home: Home) -> int:
    config = Config()
    # A broken config.json must not keep anyone from uninstalling.
    with suppress(ConfigError):
        config = load_config(home.config_file)
    stores = config.memory_char_limit + config.user_char_limit + RULES_CAP
    return parts_needed(stores + config.context.budget + _OWN_CHARS)
