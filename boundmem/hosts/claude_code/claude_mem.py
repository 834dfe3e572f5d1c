"""`import claude-mem`: that tool's observations and session summaries, as history that can be searched.

A model wrote them about a session, so each becomes a turn of role "summary" in that session. claude-mem
knows a project only by its folder's name. The folder is looked up among those that Claude Code has seen.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from boundmem.errors import BoundmemError, RefusedError
from boundmem.folder.folder import Folder
from boundmem.hosts.claude_code import transcript
from boundmem.hosts.transcripts.database import read_only
from boundmem.places import claude_state_file
from boundmem.recall.index.catchup import Progress, no_progress
from boundmem.upkeep.importers import ImportPlan
from boundmem.upkeep.importers.turns import plan_turns
from boundmem.upkeep.message import Message, moment

NAME = "claude-mem"
_DATA_DIR = "CLAUDE_MEM_DATA_DIR"
# The columns that hold text, each with the label that it gets.
_TABLES = {
    "observations": {
        "title": "",
        "subtitle": "",
        "narrative": "",
        "text": "",
        "facts": "",
        "files_modified": "Files changed:",
    },
    "session_summaries": {
        "request": "Request:",
        "investigated": "Investigated:",
        "learned": "Learned:",
        "completed": "Completed:",
        "next_steps": "Next steps:",
        "notes": "Notes:",
        "files_edited": "Files changed:",
    },
}


def default_path() -> Path:
    usual = Path("~/.claude-mem").expanduser()
    folder = os.environ.get(_DATA_DIR)
    with suppress(OSError, ValueError, AttributeError):
        settings = json.loads((usual / "settings.json").read_bytes())
        folder = folder or settings.get(_DATA_DIR) or settings.get("env", {}).get(_DATA_DIR)
    return Path(str(folder or usual)).expanduser() / "claude-mem.db"


def has_history() -> bool:
    return default_path().is_file()


def plan(folder: Folder, path: Path | None = None, progress: Progress = no_progress) -> ImportPlan:
    path = path or default_path()
    path = path / "claude-mem.db" if path.is_dir() else path
    if not path.is_file():
        raise RefusedError(f"There is no file at {path}. Nothing was changed. Give the path of {NAME}.db.")
    problems: list[str] = []
    return plan_turns(folder, path, _messages(path, problems, progress), problems, progress=progress)


def _messages(path: Path, problems: list[str], progress: Progress) -> Iterator[Message]:
    with read_only(path, NAME) as database:
        sessions = {_own_id(row): row for row in database.execute("SELECT * FROM sdk_sessions")}
        folders = _Folders({_host_id(row): str(row.get("project")) for row in sessions.values()})
        for table, labels in _TABLES.items():
            total = database.execute(f"SELECT count(*) AS rows FROM {table}").fetchone()["rows"]
            for number, row in enumerate(database.execute(f"SELECT * FROM {table} ORDER BY rowid"), 1):
                progress(f"Reading {table.replace('_', ' ')}", number, total)
                try:
                    at = moment(row.get("created_at_epoch") or row.get("created_at"))
                except ValueError as error:
                    problems.append(f"{path}, {table} {row.get('id')}: {error}")
                    continue
                session = sessions.get(_own_id(row), {})
                id = _host_id(session) or _own_id(row)
                cwd = folders.of(id, str(row.get("merged_into_project") or row.get("project")))
                text = "\n".join(filter(None, (_section(labels[key], row.get(key)) for key in labels)))
                source = str(session.get("platform_source") or "claude")[:40]
                host = "claude-code" if source == "claude" else source
                yield Message(id, cwd, "summary", text, at, NAME, host=host)


def _own_id(row: dict[str, Any]) -> str:
    """Both ids had other names before claude-mem's schema 17."""
    return str(row.get("memory_session_id") or row.get("sdk_session_id") or "")[:200]


def _host_id(row: dict[str, Any]) -> str:
    return str(row.get("content_session_id") or row.get("claude_session_id") or "")[:200]


def _section(label: str, value: object) -> str:
    """Return a column's text behind its label. A list is stored as JSON."""
    text = value.strip() if isinstance(value, str) else ""
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            items = [str(item) for item in json.loads(text)]
            text = ", ".join(items) if label else "\n".join(f"- {item}" for item in items)
    return f"{label} {text}".strip() if text else ""


class _Folders:
    """Finds a session's folder: in its transcript, else as the one known folder with its project's name."""

    def __init__(self, projects: dict[str, str]) -> None:
        self._by_session: dict[str, str] = {}
        self._by_name: dict[str, set[str]] = {}
        for found in transcript.find(transcript.default_path(), []):
            with suppress(BoundmemError):
                first = next(transcript.read(found), None) if found.path.stem in projects else None
                if first and first.cwd:
                    self._by_session[found.path.stem] = first.cwd
                    self._by_name.setdefault(PurePath(first.cwd).name, set()).add(first.cwd)
        with suppress(OSError, ValueError, KeyError, TypeError):
            for cwd in json.loads(claude_state_file().read_bytes())["projects"]:
                self._by_name.setdefault(PurePath(cwd).name, set()).add(cwd)

    def of(self, session: str, project: str) -> str | None:
        # A worktree is named "project/worktree".
        named = self._by_name.get(project.partition("/")[0], set())
        return self._by_session.get(session) or (next(iter(named)) if len(named) == 1 else None)
