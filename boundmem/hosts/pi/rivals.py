"""Find other pi extensions that offer a tool named `memory`, by reading their source, never by running it.

This is a guess made at install. The extension sees the real tools when pi starts, and warns again.
"""

import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

_KNOWN_PACKAGES = frozenset({"@henryqw/pi-memory"})
_SOURCE_SUFFIXES = (".ts", ".js", ".mjs")
_MAX_FILES = 300
_MAX_BYTES = 2_000_000
_NAMED_MEMORY = re.compile(rb"""(?i)(?:\bname["']?\s*:|tool_?name\s*=)\s*["'`](?-i:memory)["'`]""")


def other_memory_extensions(agent: Path, ours: Path) -> Iterator[tuple[str, str]]:
    """Yield (its name, how to remove it) for each."""
    for path in sorted(agent.glob("extensions/*")):
        if path != ours and _offers_memory(path):
            yield str(path), "Move it out of that folder."
    for source in _listed(agent, "extensions"):
        if _offers_memory(agent / os.path.expanduser(source)):
            yield source, f"Take it out of {agent / 'settings.json'}."
    for source in _listed(agent, "packages"):
        if _npm_name(source) in _KNOWN_PACKAGES or _offers_memory(_package_folder(agent, source)):
            yield source, f"Remove it with: pi remove {source}"


def _listed(agent: Path, key: str) -> list[str]:
    try:
        items = json.loads((agent / "settings.json").read_bytes())[key]
        sources = [item.get("source") if isinstance(item, dict) else item for item in items]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return []
    return [each for each in sources if isinstance(each, str) and each.isprintable() and len(each) > 1]


def _npm_name(source: str) -> str | None:
    found = re.match(r"npm:(@?[^@]+)", source)
    return found[1] if found else None


def _package_folder(agent: Path, source: str) -> Path:
    if name := _npm_name(source):
        return agent / "npm" / "node_modules" / name
    if remote := re.match(r"(?:git:(?!//)|(?:git:)?\w+://)(?:git@)?([^@#]+?)(?:\.git)?(?:[@#].*)?$", source):
        return agent / "git" / remote[1].replace(":", "/")
    return agent / os.path.expanduser(source)


def _offers_memory(path: Path) -> bool:
    sources = [_read(file) for file in islice(_source_files(path), _MAX_FILES)]
    return any(b"registerTool" in text for text in sources) and any(map(_NAMED_MEMORY.search, sources))


def _source_files(path: Path) -> Iterator[Path]:
    if path.suffix in _SOURCE_SUFFIXES and os.path.isfile(path):
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name not in ("node_modules", ".git", "test", "tests")]
        yield from (Path(folder, name) for name in names if name.endswith(_SOURCE_SUFFIXES))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_BYTES)
    except OSError:
        return b""
