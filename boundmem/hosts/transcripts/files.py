"""Finding and reading transcripts that are JSON lines. A bad line costs only itself."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any

import msgspec

from boundmem.disk.walk import walk
from boundmem.errors import RefusedError, storage_errors
from boundmem.hosts.transcripts import Transcript
from boundmem.logs.foreign import parse_object, read_objects
from boundmem.upkeep.message import Message

# A line can hold several images.
_LINE_BYTES = 48_000_000
_DECODER = msgspec.json.Decoder(dict[str, Any])
Convert = Callable[[dict[str, Any]], Iterable[Message]]


def find_files(
    path: Path, pattern: str, problems: list[str], enter: Callable[[str], bool] = bool
) -> Iterator[Transcript]:
    """Yield the file at `path`, or the files below it whose names match."""
    if path.is_file():
        yield _transcript(path)
        return
    for visit in walk(path, enter=enter):
        problems += filter(None, [visit.problem])
        for entry in visit.files:
            is_match = fnmatchcase(entry.name.lower(), pattern) and not entry.name.startswith("._")
            # The host may delete an old session at any time.
            with suppress(FileNotFoundError):
                if is_match and entry.is_file():
                    yield _transcript(Path(entry.path))


def _transcript(file: Path) -> Transcript:
    status = file.stat()
    return Transcript(file, size=status.st_size, made=getattr(status, "st_birthtime", status.st_mtime))


class ForeignRecordError(Exception):
    """Raised by a converter for a record that is not its host's, or comes before the session's header."""


def read_lines(transcript: Transcript, convert: Convert, host: str) -> Iterator[Message]:
    """Convert a file's lines. A file with no record of this host is refused."""
    is_foreign = None

    def known(entry: dict[str, Any]) -> Iterable[Message]:
        nonlocal is_foreign
        try:
            messages = convert(entry)
        except ForeignRecordError:
            is_foreign = is_foreign is not False
            return ()
        is_foreign = False
        return messages

    yield from _read_lines(transcript, known)
    if is_foreign:
        raise RefusedError(f"{transcript.path} is not a {host} session: no line of it names one")


def _read_lines(transcript: Transcript, convert: Convert) -> Iterator[Message]:
    """Convert each line from the transcript's position on. A read that resumes sees the header line first.

    Where `convert` raises ValueError, the line is named in the transcript's problems.
    """
    path = transcript.path
    with storage_errors(f"read {path}"), path.open("rb", buffering=2**18) as file:
        if not json.detect_encoding(file.read(4)).startswith("utf-8"):
            each = read_objects(path, lambda o: [*convert(o)], transcript.problems, line_chars=_LINE_BYTES)
            yield from (message for messages in each for message in messages)
            return
        _resume(file, transcript, convert)
        for number, line in enumerate(iter(lambda: file.readline(_LINE_BYTES + 1), b""), 1):
            size, is_whole = len(line), line.endswith(b"\n")
            try:
                if size > _LINE_BYTES:
                    while line and not line.endswith(b"\n"):
                        size += len(line := file.readline(2**20))
                    raise ValueError(f"it is over {_LINE_BYTES:,} bytes")
                for entry in _objects(line):
                    yield from convert(entry)
                is_whole = True
            except ValueError as error:
                transcript.problems.append(f"{path}, line {number}: {error}")
            # The host may still be writing the last line.
            if is_whole or size > _LINE_BYTES:
                transcript.position += size


def _resume(file: IO[bytes], transcript: Transcript, convert: Convert) -> None:
    if transcript.position > file.seek(0, 2):
        transcript.position = 0
    if transcript.position:
        file.seek(0)
        with suppress(ValueError):
            for header in _objects(file.readline(_LINE_BYTES)):
                list(convert(header))
    file.seek(transcript.position)


def _objects(line: bytes) -> Iterable[dict[str, Any]]:
    try:
        return (_DECODER.decode(line),)
    except (ValueError, RecursionError):
        # The slower parser takes half a surrogate pair and a BOM, and can say what else is wrong.
        pieces = (piece.decode(errors="backslashreplace") for piece in line.splitlines(keepends=True))
        return filter(None, map(parse_object, pieces))
