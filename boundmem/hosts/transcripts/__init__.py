"""The hosts' own records of their sessions: one reader per host, for imports and for live capture.

A reader is the module `hosts/<host>/transcript.py`. It yields what the user, the model and the tools said,
and the host's compaction summaries. It leaves out thinking, images, subagents' own sessions, what the host
wrote, and what a fork copied.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, cast

import msgspec

from boundmem.errors import BoundmemError, RefusedError
from boundmem.hosts import HOSTS, host_module
from boundmem.upkeep.message import Message


class Transcript(msgspec.Struct):
    """One session's record, and how far it has been read."""

    path: Path
    # Which session, in a database that holds many.
    session: str = ""
    # For progress: bytes of a file, or 1 for a session in a database.
    size: int = 1
    # Transcripts are imported in this order, so that a fork comes after its parent.
    made: float = 0
    # Where `read` starts, and where it has ended: a byte offset, or what the host's database counts by.
    position: int = 0
    # Whether a later read goes on from `position`. If so, an unfinished message is left for that.
    is_live: bool = False
    # The lines or rows that could not be read, each with its place and cause.
    problems: list[str] = []

    @contextmanager
    def skipping_bad(self, record: str) -> Iterator[None]:
        """If the block cannot read the record, note that as a problem and go on."""
        try:
            yield
        except (ValueError, TypeError, RecursionError) as error:
            self.problems.append(f"{self.path}, {record}: {error}")


class TranscriptReader(Protocol):
    NAME: str

    def default_path(self) -> Path: ...

    def find(self, path: Path, problems: list[str]) -> Iterator[Transcript]: ...

    def read(self, transcript: Transcript) -> Iterator[Message]: ...


def reader(host: str) -> TranscriptReader:
    if host not in HOSTS:
        raise RefusedError(f"Only the transcripts of {', '.join(HOSTS)} can be read. Nothing was captured.")
    return cast(TranscriptReader, host_module(host, "transcript"))


def has_history(host: str) -> bool:
    """True if this machine has a session of the host. It stops at the first, and reads no message."""
    try:
        return next(reader(host).find(reader(host).default_path(), []), None) is not None
    except BoundmemError:
        return False
