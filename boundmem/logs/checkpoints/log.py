"""The checkpoints, in one append-only file for each project: `logs/checkpoints/` in the home.

Each holds its session's whole summary so far, so only the newest need be read. Only erasing changes one.
"""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from boundmem import places
from boundmem.disk.atomic import overwrite, read_if_present
from boundmem.disk.jsonl import JsonLines
from boundmem.errors import storage_errors
from boundmem.places import Home

ExtractKind = Literal["fact", "preference", "decision", "procedure"]
_RECORDS_SEARCHED = 300


class Extract(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: ExtractKind
    # A statement; for a procedure, what it achieves.
    text: str
    steps: tuple[str, ...] = ()
    # Whom or what it is about. With none, it is about the project.
    subject: str = ""
    # "user" only for the user's own words.
    role: Literal["user", "assistant"]
    turn: str
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    evidence: str
    confidence: float


class Point(msgspec.Struct, frozen=True):
    """A line of a summary. A model writes lines of the kind "progress"."""

    kind: Literal["opening", "request", "outcome", "progress", "fact", "preference", "decision", "procedure"]
    text: str
    # The turn that it came from. A model's line has none: it rests on all turns so far.
    turn: str = ""


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    v: Literal[1]
    session: str
    project: str | None = None
    # When the last of its turns was said.
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    turns: tuple[str, ...]
    # None if plain rules made it.
    model: str | None = None
    findings: tuple[Extract, ...] = ()
    # The most important point first.
    summary: tuple[Point, ...] = ()


class Checkpoints:
    def __init__(self, home: Home) -> None:
        self._home = home

    def locked(self) -> AbstractContextManager[None]:
        """One lock serves the files of all projects."""
        return self._of(None).locked()

    def append(self, checkpoint: Checkpoint) -> None:
        """Add a checkpoint, and bookmark its project for the session. The caller holds the lock."""
        # A session without a bookmark has no checkpoint, so a new session need not search the log.
        overwrite(self._bookmark(checkpoint.session), (checkpoint.project or "").encode())
        self._of(checkpoint.project).append([checkpoint], durable=False)

    def drop(self, session: str) -> None:
        """Erase a session's checkpoints, torn ones too."""
        field = b'"session":' + msgspec.json.encode(session)
        for lines in self.files():
            lines.erase(lambda line: field in line)

    def latest(self, session: str) -> Checkpoint | None:
        if (project := read_if_present(self._bookmark(session))) is None:
            return None
        found = self._of(project.decode(errors="replace")).newest_first(msgspec.json.encode(session))
        return next((checkpoint for checkpoint in found if checkpoint.session == session), None)

    def recent(self, project: str, limit: int) -> list[Checkpoint]:
        """Return the latest checkpoint of each of the project's last sessions, newest first."""
        latest: dict[str, Checkpoint] = {}
        for checkpoint in islice(self._of(project).newest_first(), _RECORDS_SEARCHED):
            latest.setdefault(checkpoint.session, checkpoint)
            if len(latest) == limit:
                break
        return sorted(latest.values(), key=lambda checkpoint: checkpoint.at, reverse=True)

    def files(self) -> list[JsonLines[Checkpoint]]:
        return [self._at(path) for path in self._home.files(places.CHECKPOINTS)]

    def __iter__(self) -> Iterator[Checkpoint]:
        with storage_errors("read the checkpoints"):
            for lines in self.files():
                yield from lines

    def _of(self, project: str | None) -> JsonLines[Checkpoint]:
        name = hashlib.sha256((project or "").encode()).hexdigest()[:16]
        return self._at(self._home.path(places.CHECKPOINTS, name))

    def _at(self, path: Path) -> JsonLines[Checkpoint]:
        return JsonLines(path, Checkpoint, self._home.lock(places.CHECKPOINTS))

    def _bookmark(self, session: str) -> Path:
        return self._home.session_file(places.CHECKPOINT_BOOKMARKS, session)
