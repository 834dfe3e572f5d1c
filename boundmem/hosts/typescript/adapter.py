"""Installs a TypeScript adapter: copies its files and bridge.ts, which is told how to start the bridge."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.hosts import HOSTS
from boundmem.hosts.installing import HostFileChange, changes_to, read_host_file
from boundmem.hosts.settings.installer import BaseInstaller
from boundmem.hosts.settings.launch import boundmem_command
from boundmem.places import agent_dir

_BRIDGE = Path(__file__).with_name("bridge.ts")
_LAUNCH = re.compile(rb"^const LAUNCH = (.*);(?=\r?$)", re.MULTILINE)


class AdapterInstaller(BaseInstaller):
    SOURCE: Path
    # For a host that does not look into folders: the text of a file beside the folder, which loads it.
    LOADER = b""

    def target(self) -> Path:
        raise NotImplementedError

    def changes(self) -> list[HostFileChange]:
        if foreign := self._foreign():
            raise RefusedError(
                f"{foreign} is an extension that boundmem did not write. Nothing was changed. "
                "Rename it, then run this again."
            )
        env = {"BOUNDMEM_HOME": str(self.home.root)} if os.environ.get("BOUNDMEM_HOME") else {}
        if self.host != "pi" and os.environ.get("PI_CODING_AGENT_DIR"):
            env["PI_CODING_AGENT_DIR"] = str(agent_dir())
        return changes_to(self._files({"command": boundmem_command("bridge"), "env": env}))

    def removals(self) -> list[HostFileChange]:
        return [] if self._foreign() else changes_to(dict.fromkeys(reversed(self._files({}))))

    def is_installed(self) -> bool:
        return bool(self._entry_points()) and not self._foreign()

    def problems(self) -> list[str]:
        found = _LAUNCH.search(read_host_file(self.target() / _BRIDGE.name) or b"")
        try:
            launch = json.loads(found[1] if found else b"")
            program = str(launch["command"][0])
        except (ValueError, LookupError, TypeError):
            launch, program = {}, ""
        problems = self.hindrances()
        if not program or changes_to(self._files(launch)):
            problems.append(f"{self.host}'s extension is not that of this boundmem. {self.renew}")
        elif not os.access(program, os.X_OK):
            problems.append(f"{self.host}'s extension starts {program}, which is gone. {self.renew}")
        return problems

    def _files(self, launch: Mapping[str, object]) -> dict[Path, bytes]:
        """Return the files' texts. The entry point is last, so that it never lacks what it imports."""
        launch = {**launch, "host": self.host, "oldest": HOSTS[self.host].oldest}
        line = f"const LAUNCH = {json.dumps(launch)};".encode()
        sources = sorted([_BRIDGE, *self.SOURCE.glob("*.ts")], key=lambda ts: (ts.stem == "index", ts.name))
        copies = {self.target() / ts.name: _LAUNCH.sub(lambda _: line, ts.read_bytes()) for ts in sources}
        return copies | {self.target().with_suffix(".ts"): self.LOADER} if self.LOADER else copies

    def _entry_points(self) -> dict[Path, bytes]:
        """Read the files that the host loads, if they are there."""
        paths = [self.target() / "index.ts", *([self.target().with_suffix(".ts")] if self.LOADER else [])]
        return {path: text for path in paths if (text := read_host_file(path)) is not None}

    def _foreign(self) -> Path | None:
        signature = f"// boundmem for {self.host}.".encode()
        return next((path for path, text in self._entry_points().items() if signature not in text), None)
