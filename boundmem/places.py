"""Where things lie on this device."""

import hashlib
import os
from functools import cached_property
from pathlib import Path


def agent_dir() -> Path:
    """pi's global folder, which holds SYSTEM.md and, by default, the home."""
    return _absolute(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


def _absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


class Home:
    """The per-device folder: config, history, logs and index. It is never synced."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Home) and other.root == self.root

    def __hash__(self) -> int:
        return hash(self.root)

    @classmethod
    def locate(cls, root: str | os.PathLike[str] | None = None) -> "Home":
        return cls(_absolute(root or os.environ.get("BOUNDMEM_HOME") or agent_dir() / "config" / "pi-memory"))

    @property
    def config_file(self) -> Path:
        return self.root / "config.json"

    @cached_property
    def backups(self) -> Path:
        return self.root / "backups"

    @cached_property
    def history_file(self) -> Path:
        return self.backups / "history.jsonl"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def index(self) -> Path:
        return self.root / "index"

    @property
    def sessions(self) -> Path:
        return self.root / "sessions"

    @property
    def dream_file(self) -> Path:
        return self.root / "dream.json"

    @property
    def stages(self) -> Path:
        return self.root / "stages"

    @property
    def pending_file(self) -> Path:
        return self.logs / "pending.jsonl"

    @property
    def observations_file(self) -> Path:
        return self.logs / "observations.jsonl"

    def session_file(self, session: str, suffix: str) -> Path:
        # Hashed, because a session id is a host's text and must not become a path.
        return self.sessions / (hashlib.sha256(session.encode("utf-8", "replace")).hexdigest()[:24] + suffix)

    @property
    def default_directory(self) -> Path:
        return self.root / "memory"
