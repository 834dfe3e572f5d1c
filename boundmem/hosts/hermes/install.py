"""Put the plugin in `<Hermes home>/plugins/boundmem/`, choose it, and switch Hermes's own stores off.

install.json, beside the plugin, says how to start the bridge, what the config held before, and whether
Hermes's stores were imported or kept. Its version 1 has no `stores`: they were off, and not imported.
"""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec

from boundmem.errors import RefusedError
from boundmem.hosts.hermes import config, skills
from boundmem.hosts.installing import HostFileChange, InstallPlan, changes_to, read_host_file
from boundmem.hosts.settings.file import SettingsFile
from boundmem.hosts.settings.installer import BaseInstaller, HostMemory
from boundmem.hosts.settings.launch import launch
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


class HermesInstaller(BaseInstaller):
    NOTE = "Hermes loads boundmem at its next start. Its tools need no approval there, so none is granted."
    HAS_MEMORY = True

    def host_memory(self) -> HostMemory | None:
        name, record = "Hermes's own memory", _record()
        if any(_memory_settings().get(key, True) for key in config.STORES_OFF):
            return HostMemory(name, plan_if_any)
        if record and not record.stores:
            # The person may have imported it since, and then removed or corrected an entry.
            return HostMemory(name, partial(plan_if_any, skip_removed=True))
        return None

    def plan_install(self) -> InstallPlan:
        warnings, provider = skills.clashes(hermes_home()), _memory_settings().get("provider")
        if provider not in (None, "", config.NAME):
            warnings.append(f"Hermes takes one provider, so {provider} is off until you uninstall.")
        return replace(super().plan_install(), warnings=warnings)

    def changes(self) -> list[HostFileChange]:
        earlier = _record()
        were_ours, held = (earlier.keys, earlier.replaced) if earlier else ({}, {})
        ours = _Record(stores="kept" if self.keep_host_memory else "imported")
        # A second install finds our own values, and must not take them for the person's.
        theirs = held | {
            key: now for key, now in _memory_settings().items() if were_ours.get(key, ...) != now
        }
        given_back = {key: value for key, value in were_ours.items() if key not in ours.keys}

        def edit(text: str) -> str:
            return config.with_ours(config.with_restored(held, text, given_back), ours.keys)

        bridge = launch(self.home, "bridge")
        record = {
            "v": 2,
            "command": [bridge.command, *bridge.args],
            "env": bridge.env,
            "replaced": {key: theirs[key] for key in ours.keys if key in theirs},
            "stores": ours.stores,
        }
        files = {_target() / _RECORD: json.dumps(record, indent=2, default=str).encode() + b"\n"}
        files |= {_target() / name: (_SOURCE / name).read_bytes() for name in _FILES}
        return changes_to(files | skills.files(hermes_home())) + SettingsFile(_config_path(), edit).install()

    def removals(self) -> list[HostFileChange]:
        if not (record := _record()):
            return []
        add = partial(config.with_ours, keys=record.keys)
        remove = partial(config.without_ours, record.replaced, keys=record.keys)
        paths = [*(_target() / name for name in reversed((_RECORD, *_FILES))), *skills.files(hermes_home())]
        return SettingsFile(_config_path(), add, remove).uninstall(self.home) + changes_to(
            dict.fromkeys(paths)
        )

    def plan_uninstall(self) -> InstallPlan:
        plan, record = super().plan_uninstall(), _record()
        if not record or record.stores == "kept":
            return plan
        return replace(plan, notes=["Hermes's own memory is as it was before the install.", *plan.notes])

    def is_installed(self) -> bool:
        try:
            hermes_home()
        except RefusedError:
            # Hermes itself does not start without its profile, and says why.
            return False
        return _record() is not None

    def problems(self) -> list[str]:
        self.keep_host_memory = (_record() or _Record()).stores == "kept"
        return super().problems()


def _record() -> _Record | None:
    """None if boundmem is not installed. A lost or damaged record counts as an empty one."""
    if (data := read_host_file(_target() / _RECORD)) is not None:
        with suppress(ValueError):
            return msgspec.json.decode(data, type=_Record)
        return _Record()
    is_chosen = SettingsFile(_config_path()).names_us() and _memory_settings().get("provider") == config.NAME
    return _Record() if is_chosen else None


def _memory_settings() -> dict[str, Any]:
    return SettingsFile(_config_path()).read(config.section)


def _config_path() -> Path:
    return hermes_home() / "config.yaml"


def _target() -> Path:
    return hermes_home() / "plugins" / "boundmem"


INSTALLER = HermesInstaller
