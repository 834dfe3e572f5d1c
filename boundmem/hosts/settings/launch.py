"""How a host starts one of our commands."""

import os
from dataclasses import dataclass

from boundmem.hosts.installing import boundmem_command
from boundmem.places import Home, agent_dir


@dataclass(frozen=True)
class Launch:
    command: str
    args: list[str]
    env: dict[str, str]


def launch(home: Home, *arguments: str) -> Launch:
    """The home is always named: hosts pass few variables on, and all their processes must find one home."""
    program, *rest = boundmem_command(*arguments)
    moved = {"PI_CODING_AGENT_DIR": str(agent_dir())} if os.environ.get("PI_CODING_AGENT_DIR") else {}
    return Launch(program, rest, {"BOUNDMEM_HOME": str(home.root), **moved})
