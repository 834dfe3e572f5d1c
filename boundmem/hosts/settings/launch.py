"""How a host starts one of our commands."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.places import Home, agent_dir


@dataclass(frozen=True)
class Launch:
    command: str
    args: list[str]
    env: dict[str, str]


def boundmem_command(*arguments: str) -> list[str]:
    """Run boundmem by this Python, whatever the host's PATH. -P keeps a project's files off `sys.path`."""
    # One environment has several names for its Python, and a health check must not tell them apart.
    plain = Path(sys.executable).with_name("python")
    is_same = os.path.realpath(plain) == os.path.realpath(sys.executable)
    return [str(plain) if is_same else sys.executable, "-P", "-m", "boundmem", *arguments]


def launch(home: Home, *arguments: str) -> Launch:
    """The home is always named: hosts pass few variables on, and all their processes must find one home."""
    program, *rest = boundmem_command(*arguments)
    moved = {"PI_CODING_AGENT_DIR": str(agent_dir())} if os.environ.get("PI_CODING_AGENT_DIR") else {}
    return Launch(program, rest, {"BOUNDMEM_HOME": str(home.root), **moved})


def refuse_cached_environment() -> None:
    """uvx and `pipx run` keep their environments in a cache, and a host would be left with a dead path."""
    prefix = Path(sys.prefix)
    if any((folder / "CACHEDIR.TAG").is_file() for folder in prefix.parents[:3]):
        raise RefusedError(
            f"This boundmem runs from a cache ({prefix}), and a host would lose it when that is cleaned. "
            "Nothing was changed. Install it for good, with `uv tool install` or `pipx install`, "
            "and run that one."
        )
