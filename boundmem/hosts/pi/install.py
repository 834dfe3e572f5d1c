"""Put the extension in `<agent dir>/extensions/boundmem/`, where pi finds it. Nothing else is touched."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.hosts.installing import (
    Health,
    InstallPlan,
    boundmem_command,
    capture_note,
    changes_to,
    chosen_home,
    read_host_file,
)
from boundmem.hosts.pi.rivals import other_memory_extensions
from boundmem.hosts.settings.plans import kept_note
from boundmem.places import Home, agent_dir

_SOURCE = Path(__file__).parent / "extension"
_SIGNATURE = b"// boundmem for pi."
_LAUNCH = re.compile(rb"^const LAUNCH = (.*);(?=\r?$)", re.MULTILINE)


def plan_install(home: Home) -> InstallPlan:
    if _is_foreign():
        raise RefusedError(
            f"{_target()} holds an extension that boundmem did not write. Nothing was changed. "
            "Rename that folder, then run this again."
        )
    launch = json.dumps({"command": boundmem_command("bridge"), "env": chosen_home(home)})
    changes = [
        change
        for path, text in _files(launch.encode())
        for change in changes_to(path, read_host_file(path), text)
    ]
    notes = ["pi loads boundmem at its next start, or on /reload.", capture_note(home)]
    return InstallPlan(changes, notes, _clashes())


def plan_uninstall(home: Home) -> InstallPlan:
    paths = [] if _is_foreign() else [path for path, _ in _files(b"")]
    changes = [change for path in reversed(paths) for change in changes_to(path, read_host_file(path), None)]
    return InstallPlan(changes, [kept_note(home)])


def check(home: Home) -> Health:
    if read_host_file(_target() / "index.ts") is None or _is_foreign():
        return Health(installed=False)
    found = _LAUNCH.search(read_host_file(_target() / "bridge.ts") or b"")
    launch = found[1] if found else b""
    program = _program(launch)
    problems = _clashes()
    if not program or any(read_host_file(path) != text for path, text in _files(launch)):
        problems.append("pi's extension is not that of this boundmem. Renew it with: boundmem install pi")
    elif not os.access(program, os.X_OK):
        problems.append(f"pi's extension starts {program}, which is gone. Renew it with: boundmem install pi")
    return Health(installed=True, problems=problems)


def _target() -> Path:
    return agent_dir() / "extensions" / "boundmem"


def _files(launch: bytes) -> Iterator[tuple[Path, bytes]]:
    """index.ts comes last, so that pi never finds it without the files that it imports."""
    for source in sorted(_SOURCE.glob("*.ts"), key=lambda path: (path.name == "index.ts", path.name)):
        text = _LAUNCH.sub(lambda _: b"const LAUNCH = " + launch + b";", source.read_bytes())
        yield _target() / source.name, text


def _is_foreign() -> bool:
    index = read_host_file(_target() / "index.ts")
    return index is not None and _SIGNATURE not in index


def _program(launch: bytes) -> str:
    try:
        return str(json.loads(launch)["command"][0])
    except (ValueError, LookupError, TypeError):
        return ""


def _clashes() -> list[str]:
    return [
        f"{other} also offers a memory tool, and boundmem's stays off while pi loads it. {remedy}"
        for other, remedy in other_memory_extensions(agent_dir(), _target())
    ]
