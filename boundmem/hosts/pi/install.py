"""Put the extension in `<agent dir>/extensions/boundmem/`, where pi finds it. Nothing else is touched."""

from pathlib import Path

from boundmem.hosts.pi.rivals import other_memory_extensions
from boundmem.hosts.typescript.adapter import AdapterInstaller
from boundmem.places import agent_dir


class PiInstaller(AdapterInstaller):
    NOTE = "pi loads boundmem at its next start, or on /reload."
    SOURCE = Path(__file__).parent / "extension"

    def target(self) -> Path:
        return agent_dir() / "extensions" / "boundmem"

    def hindrances(self) -> list[str]:
        return [
            f"{other} also offers a memory tool, and boundmem's stays off while pi loads it. {remedy}"
            for other, remedy in other_memory_extensions(agent_dir(), self.target())
        ]


INSTALLER = PiInstaller
