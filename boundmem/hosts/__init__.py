"""The agents that host a session: for each an adapter, an installer and a reader of its transcripts."""

from importlib import import_module
from typing import Any, NamedTuple


class Host(NamedTuple):
    title: str
    program: str
    # The oldest version that works.
    oldest: str


HOSTS = {
    "pi": Host("pi", "pi", "1.2.0"),
    "claude-code": Host("Claude Code", "claude", "2.1.143"),
    "codex": Host("Codex", "codex", "0.156.0"),
    "hermes": Host("Hermes Agent", "hermes", "0.19.0"),
    "gemini": Host("Gemini CLI", "gemini", "0.52.0"),
    "opencode": Host("opencode", "opencode", "1.17.0"),
}


def host_module(host: str, name: str) -> Any:
    """Import `install` or `transcript` from the host's package."""
    return import_module(f"{__name__}.{host.replace('-', '_')}.{name}")
