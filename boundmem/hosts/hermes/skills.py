"""Our commands as skills of Hermes. The plugin knows their first line, and adds the live task."""

from pathlib import Path

_SKILL = """\
---
name: {name}
description: {description}
---
boundmem's /{name}. Its task follows at the end of the user's message.
If none is there, tell the user to run `{command}` in a shell.
"""
_COMMANDS = {
    "remember": ("Save an instruction in long-term memory. For the user to type.", "boundmem remember TEXT"),
    "dream": ("Plan how to tidy long-term memory. For the user to type.", "boundmem dream run"),
    "memory-review": ("List what needs the user in memory. For the user to type.", "boundmem review"),
}


def files(root: Path) -> dict[Path, bytes | None]:
    """Return each skill's file with its text, or with None if the person has a skill of that name."""
    wanted = {}
    for name, (description, command) in _COMMANDS.items():
        text = _SKILL.format(name=name, description=description, command=command).encode()
        wanted[_path(root, name)] = None if _namesake(root, name) else text
    return wanted


def clashes(root: Path) -> list[str]:
    others = {name: path for name in _COMMANDS if (path := _namesake(root, name))}
    return [f"/{name} stays your own skill, {path}, so ours is left out." for name, path in others.items()]


def _path(root: Path, name: str) -> Path:
    return root / "skills" / "boundmem" / name / "SKILL.md"


def _namesake(root: Path, name: str) -> Path | None:
    found = [*root.glob(f"skills/{name}/SKILL.md"), *root.glob(f"skills/[!.]*/{name}/SKILL.md")]
    return next((path for path in found if path != _path(root, name)), None)
