"""Put the plugin in `<Hermes home>/plugins/boundmem/`, choose it, and switch Hermes's own stores off.

install.json, beside the plugin, says how to start the bridge and what the config held before.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from boundmem.hosts.hermes import config
from boundmem.hosts.installing import (
    FileChange,
    Health,
    InstallPlan,
    capture_note,
    changes_to,
    read_host_file,
)
from boundmem.hosts.settings.file import SettingsFile
from boundmem.hosts.settings.launch import launch
from boundmem.hosts.settings.plans import kept_note, outdated
from boundmem.places import Home
from boundmem.upkeep.importers.hermes import hermes_home

_SOURCE = Path(__file__).parent / "plugin"
# __init__.py comes last, so that Hermes never finds it without the rest.
_FILES = ("plugin.yaml", "connection.py", "__init__.py")
_RECORD = "install.json"


def plan_install(home: Home) -> InstallPlan:
    present = _config_file({}).read(config.section)
    notes = [
        "Hermes Agent loads boundmem at its next start. Its own two stores are switched off, not deleted.",
        capture_note(home),
    ]
    if any((read_host_file(path) or b"").strip() for path in hermes_home().glob("memories/*.md")):
        notes.append("Bring over what Hermes remembers with: boundmem import hermes")
    other = present.get("provider") not in (None, "", config.OURS["provider"])
    warnings = (
        [f"Hermes takes one provider, so {present['provider']} is off until you uninstall."] if other else []
    )
    return InstallPlan(_changes(home), notes, warnings)


def plan_uninstall(home: Home) -> InstallPlan:
    if not _is_installed():
        return InstallPlan(notes=[kept_note(home)])
    paths = [_target() / name for name in reversed((_RECORD, *_FILES))]
    removals = [change for path in paths for change in changes_to(path, read_host_file(path), None)]
    return InstallPlan([*_config_file(_replaced()).uninstall(home), *removals], [kept_note(home)])


def check(home: Home) -> Health:
    return outdated(_changes(home), "hermes") if _is_installed() else Health(installed=False)


def _changes(home: Home) -> list[FileChange]:
    settings = _config_file({})
    present = settings.read(config.section)
    # A second install finds our own values, and must not take them for the person's.
    theirs = {key: present[key] for key in config.OURS if key in present}
    if _is_installed():
        theirs = _replaced() | {key: value for key, value in theirs.items() if value != config.OURS[key]}
    bridge = launch(home, "bridge")
    record = {"v": 1, "command": [bridge.command, *bridge.args], "env": bridge.env, "replaced": theirs}
    files = {
        _RECORD: json.dumps(record, indent=2, default=str).encode() + b"\n",
        **{name: (_SOURCE / name).read_bytes() for name in _FILES},
    }
    plugin = [
        change
        for name, data in files.items()
        for change in changes_to(_target() / name, read_host_file(_target() / name), data)
    ]
    return [*plugin, *settings.install()]


def _is_installed() -> bool:
    if read_host_file(_target() / _RECORD) is not None:
        return True
    settings = _config_file({})
    return settings.names_us() and settings.read(config.section).get("provider") == config.OURS["provider"]


def _replaced() -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError):
        return dict(json.loads(read_host_file(_target() / _RECORD) or b"")["replaced"])
    return {}


def _config_file(replaced: Mapping[str, Any]) -> SettingsFile:
    return SettingsFile(
        hermes_home() / "config.yaml", config.with_ours, partial(config.without_ours, replaced)
    )


def _target() -> Path:
    return hermes_home() / "plugins" / "boundmem"
