"""The append-only log: a file of one JSON record per line.

- Readers take no lock. A line that does not decode, such as one torn by a crash, is skipped.
- An append never fails for a busy lock. Its records wait in a folder beside the lock, where readers
  see them, until the next holder of the lock moves them into the log.
- Erasing from a log with a `key` moves nothing: the lines are overwritten with spaces, and an `Erased`
  line is appended to tell followers which records went. Any other log is rewritten.
"""

import io
import os
import time
from _thread import get_ident
from binascii import crc32
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec

from boundmem.disk.atomic import (
    delete,
    open_private,
    read_if_present,
    stage,
    sweep_temps,
    sync,
    sync_directory,
    write_all,
    write_atomic,
)
from boundmem.disk.lock import LockedError, locked
from boundmem.store.encoding import as_utf8

Record = TypeVar("Record")
# How many lines are written or erased while the lock is held once.
STEP = 500
_APPEND_WAIT_SECONDS = 0.1
_CHUNK = 64 * 1024
_decoder_of: Callable[[type], Any] = cache(msgspec.json.Decoder)
_ERASED = b'{"erased":'
# Each thread's locks, so that logs which share one can be used inside `locked`.
_held: set[tuple[int, Path]] = set()


class Erased(msgspec.Struct, frozen=True):
    """The keys of earlier records that were erased."""

    ids: list[str] = msgspec.field(name="erased")


class Cursor(msgspec.Struct, frozen=True):
    """A line's place, checksum and key. `Cursor()` is the start of the log."""

    start: int = 0
    end: int = 0
    checksum: int = 0
    key: str = ""


class News(Generic[Record]):
    """The changes to a log after a cursor. They are read from one open file, even if it is replaced."""

    def __init__(self, log: "JsonLines[Record]", file: BinaryIO, cursor: Cursor) -> None:
        self._log, self._file = log, file
        # The log was cleared, compacted or edited by hand, and `changes` starts from its first line.
        self.restarted = not self._still_has(cursor)
        self._start = 0 if self.restarted else cursor.end
        self.changes = self.read(self._start)

    def read(self, offset: int) -> Iterator[tuple[Record | Erased, Cursor]]:
        """Yield each record and erasure from a byte offset on. Use one such iterator at a time."""
        key = self._log.key
        for start, line in _lines(self._file, offset):
            if (record := self._log.decode(line)) is not None:
                yield record, Cursor(start, start + len(line), crc32(line), key(record) if key else "")
            elif erased := _erased(line):
                yield erased, Cursor(start, start + len(line), crc32(line))

    def erased_ids(self) -> list[str]:
        """Return the keys of all erasures among `changes`, without decoding any record."""
        lines = _lines(self._file, self._start)
        return [key for _, line in lines if (erased := _erased(line)) for key in erased.ids]

    def _still_has(self, cursor: Cursor) -> bool:
        if not 0 <= cursor.start <= cursor.end:
            return False
        self._file.seek(cursor.start)
        line = self._file.readline(cursor.end - cursor.start)
        if len(line) != cursor.end - cursor.start:
            return False
        if line.isspace():
            return any(cursor.key in erased.ids for later in self._file if (erased := _erased(later)))
        return crc32(line) == cursor.checksum


class JsonLines(Generic[Record]):
    """Logs may share a `lock` if they lie in one folder. With no lock, the caller keeps other writers out."""

    def __init__(
        self,
        path: Path,
        shape: type[Record],
        lock: Path | None = None,
        *,
        key: Callable[[Record], str] | None = None,
    ) -> None:
        self.path = path
        self.key = key
        self._lock = lock
        self._waiting_folder = lock and os.path.splitext(lock)[0] + ".waiting"
        self._decoder: msgspec.json.Decoder[Record] = _decoder_of(shape)

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except FileNotFoundError:
            return 0

    def decode(self, line: bytes) -> Record | None:
        try:
            return self._decoder.decode(as_utf8(line))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None

    def __iter__(self) -> Iterator[Record]:
        return (record for line in self.lines() if (record := self.decode(line)) is not None)

    def lines(self) -> Iterator[bytes]:
        """Yield every line that holds data, whether it decodes or not."""
        waiting = self._waiting_lines()
        with self._open() as file:
            for line in file:
                if _is_data(line):
                    if waiting and line in waiting:
                        waiting.remove(line)
                    yield line
        yield from waiting

    def newest_first(self, containing: bytes = b"", reach: int | None = None) -> Iterator[Record]:
        """Yield the records from the end, decoding only lines that hold the bytes `containing`.

        With a `reach`, stop after reading about that many bytes.
        """
        waiting = [line.rstrip(b"\n") for line in reversed(self._waiting_lines()) if containing in line]
        yield from (record for line in waiting if (record := self.decode(line)) is not None)
        with self._open() as file:
            for block in _blocks_from_the_end(file, reach):
                end = len(block)
                while end > 0 and (found := block.rfind(containing, 0, end)) >= 0:
                    start, stop = block.rfind(b"\n", 0, found) + 1, block.find(b"\n", found, end)
                    line, end = block[start : end if stop < 0 else stop], start - 1
                    if line and line not in waiting and (record := self.decode(line)) is not None:
                        yield record

    @contextmanager
    def follow(self, cursor: Cursor) -> Iterator[News[Record]]:
        """Read on from a cursor. Records that wait for a busy lock arrive once it is free."""
        if self._waiting_files():
            with suppress(LockedError, OSError), self.locked(_APPEND_WAIT_SECONDS):
                pass
        with self._open() as file:
            yield News(self, file, cursor)

    @contextmanager
    def locked(self, timeout: float | None = None) -> Iterator[None]:
        """Keep other writers out. It is re-entrant, and first moves waiting records into their logs."""
        if self._lock is None or (holder := (get_ident(), self._lock)) in _held:
            yield
            return
        with locked(self._lock, timeout):
            _held.add(holder)
            try:
                for file in self._waiting_files():
                    _move_in(file, self.path.with_name(file.name.partition(".")[2]))
                yield
            finally:
                _held.remove(holder)

    def append(self, records: Iterable[Record], *, durable: bool = True) -> int:
        """Add all of the records or none, and return the file's new size."""
        if not (data := _encode(records)):
            return self.size()
        try:
            with self.locked(_APPEND_WAIT_SECONDS):
                return _append(self.path, data, durable)
        except LockedError:
            name = f"{time.time_ns():020}-{os.urandom(4).hex()}.{self.path.name}"
            write_atomic(Path(self._waiting_folder or "", name), data, durable=durable)
            return self.size()

    def erase(self, is_erased: Callable[[bytes], object], *, dry_run: bool = False) -> list[bytes]:
        """Erase the lines for which `is_erased` is true, and return them. A dry run takes no lock."""
        if dry_run:
            return [line for line in self.lines() if is_erased(line)]
        if not self.key:
            return self.edit(lambda line: b"" if is_erased(line) else line)
        erased: dict[bytes, None] = {}
        while True:
            with self.locked():
                sweep_temps(self.path)
            found = []
            with self._open() as file:
                for start, line in _lines(file, 0):
                    if _is_data(line) and is_erased(line):
                        erased[line] = None
                        record = self.decode(line)
                        key = "" if record is None else self.key(record)
                        found.append(Cursor(start, start + len(line), crc32(line), key))
            if self.erase_at(found):
                return list(erased)

    def erase_at(self, cursors: Sequence[Cursor], *, durable: bool = True, wait: float | None = None) -> bool:
        """Erase lines in place, in short steps. Return False, part way, if one is no longer at its cursor."""
        for first in range(0, len(cursors), STEP):
            step = cursors[first : first + STEP]
            with self.locked(wait), open(open_private(self.path, os.O_RDWR), "r+b") as file:
                if any(crc32(_line_at(file, cursor.start)) != cursor.checksum for cursor in step):
                    return False
                # Followers are told first: after a kill here, erasing again still finds the lines.
                _append(self.path, _encode([Erased([cursor.key for cursor in step if cursor.key])]), durable)
                for cursor in step:
                    file.seek(cursor.start)
                    file.write(b"\n".rjust(cursor.end - cursor.start))
                file.flush()
                if durable:
                    sync(file.fileno())
        return True

    def edit(self, change: Callable[[bytes], bytes]) -> list[bytes]:
        """Rewrite a small log through `change`, and return the old lines that it changed."""
        with self.locked():
            pairs = [(line, change(line)) for line in self.lines()]
            sweep_temps(self.path)
            if changed := [old for old, new in pairs if new != old]:
                write_atomic(self.path, b"".join(new for _, new in pairs))
        return changed

    def rewrite(self, records: Iterable[Record], *, durable: bool = True) -> None:
        """Replace all records. Followers start again."""
        with self.locked():
            sweep_temps(self.path)
            write_atomic(self.path, _encode(records), durable=durable)

    def compact(self, wait: float | None = None) -> None:
        """Copy the records, without the lock, to a file that takes the log's place. Followers start again.

        If lines were erased meanwhile the copy may hold them, so it is thrown away.
        """
        with self.locked(wait):
            sweep_temps(self.path)
            end, original = self.size(), self.path.stat()
        with self._open() as file:
            kept = (line for start, line in _lines(file, 0) if start < end and self.decode(line) is not None)
            staged = stage(self.path, kept)
        try:
            with self.locked(wait):
                with self._open() as file:
                    file.seek(end)
                    tail = file.read()
                is_same = os.path.samestat(original, self.path.stat()) and self.size() >= end
                if is_same and staged.temp.exists() and b"\n" + _ERASED not in b"\n" + tail:
                    _append(staged.temp, tail, durable=True)
                    staged.publish()
        finally:
            staged.discard()

    def _open(self) -> BinaryIO:
        try:
            return self.path.open("rb")
        except FileNotFoundError:
            return io.BytesIO()

    def _waiting_files(self) -> list[Path]:
        """Return the files that wait for this lock, oldest first. Each name ends in that of its log."""
        if not (folder := self._waiting_folder):
            return []
        try:
            names = os.listdir(folder)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [Path(folder, name) for name in sorted(names) if name[0].isdigit() and name.endswith(".jsonl")]

    def _waiting_lines(self) -> list[bytes]:
        """Read them before the log: a file that is gone by now has been moved into it."""
        own = (file for file in self._waiting_files() if file.name.partition(".")[2] == self.path.name)
        return [line for file in own for line in (read_if_present(file) or b"").splitlines(keepends=True)]


def _encode(records: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)


def _append(path: Path, data: bytes, durable: bool) -> int:
    descriptor = open_private(path, os.O_RDWR | os.O_APPEND)
    try:
        start = os.fstat(descriptor).st_size
        if start:
            os.lseek(descriptor, start - 1, os.SEEK_SET)
            if os.read(descriptor, 1) != b"\n":
                data = b"\n" + data
        try:
            write_all(descriptor, data)
            if durable:
                sync(descriptor)
        except OSError:
            with suppress(OSError):
                os.ftruncate(descriptor, start)
            raise
    finally:
        os.close(descriptor)
    if durable and not start:
        sync_directory(path.parent)
    return start + len(data)


def _move_in(waiting: Path, log: Path) -> None:
    data, end = read_if_present(waiting) or b"", b""
    with suppress(FileNotFoundError), log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - len(data), 0))
        end = file.read()
    # The last holder may have been killed between the append and the unlink.
    if end != data:
        _append(log, data, durable=True)
    delete(waiting)


def _lines(file: BinaryIO, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yield each line with its offset."""
    file.seek(offset)
    for line in file:
        yield offset, line
        if not line.endswith(b"\n"):
            # The line may still be being written. Reading on would return its rest as another line.
            return
        offset += len(line)


def _line_at(file: BinaryIO, offset: int) -> bytes:
    file.seek(offset)
    return file.readline()


def _blocks_from_the_end(file: BinaryIO, reach: int | None) -> Iterator[bytes]:
    """Yield blocks of whole lines."""
    position, unfinished = file.seek(0, os.SEEK_END), b""
    stop = 0 if reach is None else max(position - reach, 0)
    while position > stop:
        step = min(position, max(_CHUNK, len(unfinished)))
        position = file.seek(position - step)
        block = file.read(step) + unfinished
        unfinished, _, block = block.partition(b"\n") if position else (b"", b"", block)
        yield block


def _is_data(line: bytes) -> bool:
    return not line.isspace() and not line.startswith(_ERASED)


def _erased(line: bytes) -> Erased | None:
    if line.startswith(_ERASED):
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            return msgspec.json.decode(line, type=Erased)
    return None
