"""Put the plugin in opencode's `plugins/` folder, where it is found by itself. No setting is touched."""

import os
from pathlib import Path

from boundmem.hosts.typescript.adapter import AdapterInstaller


class OpenCodeInstaller(AdapterInstaller):
    NOTE = "opencode loads boundmem at its next start. Its tools need no approval there, so none is granted."
    SOURCE = Path(__file__).parent / "plugin"
    LOADER = b"""\
// boundmem for opencode. `boundmem uninstall opencode` removes this and the folder beside it.
export { Boundmem } from "./boundmem/index.ts";
"""

    def target(self) -> Path:
        # opencode uses this folder on every platform, and reads it also when OPENCODE_CONFIG_DIR is set.
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()
        return config / "opencode" / "plugins" / "boundmem"


INSTALLER = OpenCodeInstaller
