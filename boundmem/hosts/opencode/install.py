"""Put the plugin in opencode's `plugins/` folder, where it is found by itself. No setting is touched."""

import os
from pathlib import Path

from boundmem.hosts.installing import Health, InstallPlan, capture_note
from boundmem.hosts.settings.plans import kept_note
from boundmem.hosts.typescript.adapter import Adapter
from boundmem.places import Home

_LOADER = b"""// boundmem for opencode. `boundmem uninstall opencode` removes this and the folder beside it.
export { Boundmem } from "./boundmem/index.ts";
"""


def plan_install(home: Home) -> InstallPlan:
    notes = [
        "opencode loads boundmem at its next start. Its tools need no approval there, so none is granted.",
        capture_note(home),
    ]
    return InstallPlan(_adapter().install(home), notes)


def plan_uninstall(home: Home) -> InstallPlan:
    return InstallPlan(_adapter().uninstall(), [kept_note(home)])


def check(home: Home) -> Health:
    adapter = _adapter()
    return Health(installed=True, problems=adapter.problems()) if adapter.is_installed() else Health(False)


def _adapter() -> Adapter:
    # opencode uses this folder on every platform, and reads it also when OPENCODE_CONFIG_DIR is set.
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()
    plugins = config / "opencode" / "plugins"
    source = Path(__file__).parent / "plugin"
    return Adapter("opencode", source, plugins / "boundmem", {plugins / "boundmem.ts": _LOADER})
