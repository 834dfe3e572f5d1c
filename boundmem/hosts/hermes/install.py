"""Put the plugin in `<Hermes home>/plugins/boundmem/`, choose it, and switch Hermes's own stores off.

install.json, beside the plugin, says how to start the bridge, what the config held before, and whether
Hermes's stores were imported or kept. Its version 1 has no `stores`: they were off, and not imported.
"""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec

from boundmem.errors import RefusedError
from boundmem.hosts.hermes import config, skills
from boundmem.hosts.installing import (
    FileChange,
    Health,
    HostMemory,
    InstallPlan,
    capture_note,
    changes_to,
    read_host_file,
)
from boundmem.hosts.settings.file import SettingsFile
from boundmem.hosts.settings.launch import launch
from boundmem.hosts.settings.plans import kept_note, outdated
from boundmem.places import Home
from boundmem.upkeep.importers.hermes import hermes_home, plan_if_any

_SOURCE = Path(__file__).parent / "plugin"
# __init__.py comes last, so that Hermes never finds it without the rest.
_FILES = ("plugin.yaml", "connection.py", "provider.py", "middleware.py", "__init__.py")
_RECORD = "install.json"


class _Record(msgspec.Struct, frozen=True):
    replaced: dict[str, Any] = {}
    stores: Literal["imported", "kept"] | None = None

    @property
    def keys(self) -> dict[str, Any]:
        """What the install set in Hermes's `memory` section."""
        return dict(config.PROVIDER if self.stores == "kept" else config.OURS)


def host_memory(home: Home) -> HostMemory | None:
    name, record = "Hermes's own memory", _record()
    present = _config_file().read(config.section)
    if any(present.get(key, True) for key in config.STORES_OFF):
        return HostMemory(name, plan_if_any)
    if record and not record.stores:
        # The person may have imported it since, and then removed or corrected an entry.
        return HostMemory(name, partial(plan_if_any, skip_removed=True))
    return None


def plan_install(home: Home, keep_host_memory: bool = False) -> InstallPlan:
    provider = _config_file().read(config.section).get("provider")
    warnings = skills.clashes(hermes_home())
    if provider not in (None, "", config.NAME):
        warnings.append(f"Hermes takes one provider, so {provider} is off until you uninstall.")
    notes = [
        "Hermes loads boundmem at its next start. Its tools need no approval there, so none is granted.",
        capture_note(home),
    ]
    return InstallPlan(_changes(home, keep_host_memory), notes, warnings)


def plan_uninstall(home: Home) -> InstallPlan:
    if not (record := _record()):
        return InstallPlan(notes=[kept_note(home)])
    paths = [_target() / name for name in reversed((_RECORD, *_FILES))]
    removals = [change for path in paths for change in changes_to(path, read_host_file(path), None)]
    changes = [*_config_file(record).uninstall(home), *removals, *skills.uninstall(hermes_home())]
    given_back = [] if record.stores == "kept" else ["Hermes's own memory is as it was before the install."]
    return InstallPlan(changes, [*given_back, kept_note(home)])


def check(home: Home) -> Health:
    try:
        hermes_home()
    except RefusedError:
        # Hermes itself does not start without its profile, and says why.
        return Health(installed=False)
    record = _record()
    return outdated(_changes(home, record.stores == "kept"), "hermes") if record else Health(installed=False)


def _changes(home: Home, keep_stores: bool) -> list[FileChange]:
    earlier = _record()
    were_ours, held = (earlier.keys, earlier.replaced) if earlier else ({}, {})
    ours = _Record(stores="kept" if keep_stores else "imported")
    # A second install finds our own values, and must not take them for the person's.
    present = _config_file().read(config.section)
    theirs = held | {key: value for key, value in present.items() if were_ours.get(key, ...) != value}
    given_back = {key: value for key, value in were_ours.items() if key not in ours.keys}

    def edit(text: str) -> str:
        return config.with_ours(config.with_restored(held, text, given_back), ours.keys)

    bridge = launch(home, "bridge")
    record = {
        "v": 2,
        "command": [bridge.command, *bridge.args],
        "env": bridge.env,
        "replaced": {key: theirs[key] for key in ours.keys if key in theirs},
        "stores": ours.stores,
    }
    files = {
        _RECORD: json.dumps(record, indent=2, default=str).encode() + b"\n",
        **{name: (_SOURCE / name).read_bytes() for name in _FILES},
    }
    plugin = [
        change
        for name, data in files.items()
        for change in changes_to(_target() / name, read_host_file(_target() / name), data)
    ]
    settings = SettingsFile(_config_file().path, edit, _config_file().remove_ours)
    return [*plugin, *skills.install(hermes_home()), *settings.install()]


def _record() -> _Record | None:
    """None if boundmem is not installed. A lost or damaged record counts as an empty one."""
    if (data := read_host_file(_target() / _RECORD)) is not None:
        with suppress(ValueError):
            return msgspec.json.decode(data, type=_Record)
        return _Record()
    settings = _config_file()
    is_chosen = settings.names_us() and settings.read(config.section).get("provider") == config.NAME
    return _Record() if is_chosen else None


def _config_file(record: _Record | None = None) -> SettingsFile:
    record = record or _Record()
    return SettingsFile(
        hermes_home() / "config.yaml",
        partial(config.with_ours, keys=record.keys),
        partial(config.without_ours, record.replaced, keys=record.keys),
    )


def _target() -> Path:
    return hermes_home() / "plugins" / "boundmem"
