"""An adapter's files are copied into the host, with bridge.ts, which is told how to start the bridge."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.hosts.installers import HOSTS
from boundmem.hosts.installing import FileChange, boundmem_command, changes_to, chosen_home, read_host_file
from boundmem.places import Home, agent_dir

_BRIDGE = Path(__file__).with_name("bridge.ts")
_LAUNCH = re.compile(rb"^const LAUNCH = (.*);(?=\r?$)", re.MULTILINE)


@dataclass(frozen=True)
class Adapter:
    """`loader` is a file outside `target`, with its text, for a host that does not look into folders."""

    host: str
    source: Path
    target: Path
    loader: Mapping[Path, bytes] = field(default_factory=dict)

    def install(self, home: Home) -> list[FileChange]:
        if foreign := self._foreign():
            raise RefusedError(
                f"{foreign} is an extension that boundmem did not write. Nothing was changed. "
                "Rename it, then run this again."
            )
        env = chosen_home(home)
        if self.host != "pi" and os.environ.get("PI_CODING_AGENT_DIR"):
            env["PI_CODING_AGENT_DIR"] = str(agent_dir())
        files = self._files({"command": boundmem_command("bridge"), "env": env})
        return [
            change for path, text in files.items() for change in changes_to(path, read_host_file(path), text)
        ]

    def uninstall(self) -> list[FileChange]:
        paths = [] if self._foreign() else reversed(self._files({}))
        return [change for path in paths for change in changes_to(path, read_host_file(path), None)]

    def is_installed(self) -> bool:
        return any(read_host_file(path) is not None for path in self._entries()) and not self._foreign()

    def problems(self) -> list[str]:
        renew = f"Renew it with: boundmem install {self.host}"
        found = _LAUNCH.search(read_host_file(self.target / _BRIDGE.name) or b"")
        try:
            launch = json.loads(found[1] if found else b"")
            program = str(launch["command"][0])
        except (ValueError, LookupError, TypeError):
            launch, program = {}, ""
        if not program or any(read_host_file(path) != text for path, text in self._files(launch).items()):
            return [f"{self.host}'s extension is not that of this boundmem. {renew}"]
        if not os.access(program, os.X_OK):
            return [f"{self.host}'s extension starts {program}, which is gone. {renew}"]
        return []

    def _files(self, launch: Mapping[str, object]) -> dict[Path, bytes]:
        """What the host loads comes last, so that it is never found without the files that it imports."""
        launch = {**launch, "host": self.host, "oldest": HOSTS[self.host].oldest}
        line = f"const LAUNCH = {json.dumps(launch)};".encode()
        sources = sorted(
            [_BRIDGE, *self.source.glob("*.ts")], key=lambda path: (path.stem == "index", path.name)
        )
        copies = {self.target / path.name: _LAUNCH.sub(lambda _: line, path.read_bytes()) for path in sources}
        return copies | dict(self.loader)

    def _entries(self) -> list[Path]:
        return [self.target / "index.ts", *self.loader]

    def _foreign(self) -> Path | None:
        signature = f"// boundmem for {self.host}.".encode()
        texts = {path: read_host_file(path) for path in self._entries()}
        return next(
            (path for path, text in texts.items() if text is not None and signature not in text), None
        )
