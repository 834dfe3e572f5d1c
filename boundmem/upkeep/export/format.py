"""The export file: JSON lines. A header, the records, and a last line with their checksum.

The checksum is over the records' lines without their line ends, so a file that an editor or a mail
program saved again still reads, and one that is cut short or changed does not.

With a passphrase, the header gains a salt, and all after it is encrypted in chunks, one base64 line
each: AES-256-GCM under a key from scrypt, with the chunk's position as its nonce.

Both writing and reading go a line at a time.
"""

import base64
import hashlib
import json
import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from boundmem.disk.clock import stamp_of
from boundmem.errors import RefusedError, storage_errors
from boundmem.folder.pending import Pending
from boundmem.logs.checkpoints.log import Checkpoint
from boundmem.logs.identity import Naming
from boundmem.logs.observations.record import Observation
from boundmem.logs.turn import Turn
from boundmem.store.encoding import Content, Encoding, decode
from boundmem.upkeep.forgotten import Fingerprint

MAX_BYTES = 1_000_000_000
_FORMAT = "boundmem-export"
_VERSION = 1
_CHUNK_BYTES = 48 * 1024
_HEADER_BYTES, _NONCE_BYTES = 4096, 12
_AGAIN = "Nothing was changed. Copy or export it again."


class File(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    text: str
    encoding: Encoding = "utf-8"

    def __post_init__(self) -> None:
        if self.encoding == "bytes" and max(self.text, default="") > "\xff":
            raise ValueError("its text is not bytes")

    @property
    def content(self) -> Content:
        return decode(Content(self.text, self.encoding).encode())


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Exactly one field besides `v` is set. An unknown field is refused, since skipping it loses data."""

    v: int
    file: File | None = None
    turn: Turn | None = None
    checkpoint: Checkpoint | None = None
    name: Naming | None = None
    observation: Observation | None = None
    pending: Pending | None = None
    forgotten: Fingerprint | None = None


class _Header(msgspec.Struct, frozen=True, omit_defaults=True):
    format: str
    v: int
    at: str = ""
    salt: Annotated[bytes, msgspec.Meta(min_length=16, max_length=16)] | None = None


class _End(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    v: int
    sha256: str


def encoded(records: Iterable[Record], passphrase: str | None = None) -> Iterator[bytes]:
    """Yield the bytes of the export file, piece by piece."""
    salt = None if passphrase is None else os.urandom(16)
    header = _Header(_FORMAT, _VERSION, datetime.now(UTC).isoformat(timespec="seconds"), salt)
    yield (first := msgspec.json.encode(header) + b"\n")
    pieces, size = _chunks(_body(records)), len(first)
    if salt and passphrase is not None:
        cipher = _cipher(passphrase, salt)
        sealed = (
            cipher.encrypt(position.to_bytes(_NONCE_BYTES), chunk, None)
            for position, chunk in enumerate(pieces)
        )
        pieces = (base64.b64encode(chunk) + b"\n" for chunk in sealed)
    for piece in pieces:
        if (size := size + len(piece)) > MAX_BYTES:
            raise RefusedError(
                f"The export would be over {MAX_BYTES:,} bytes, which import refuses, so it was not "
                "finished. Copy the home and the memory directory instead."
            )
        yield piece


class ExportFile:
    """An export whose checksum is right. Each loop over it reads its records anew."""

    def __init__(self, path: Path, passphrase: Callable[[], str]) -> None:
        """The passphrase is asked for only if the file needs one."""
        if not path.is_file():
            raise RefusedError(
                f"There is no file at {path}. Nothing was changed. Give the path of an export."
            )
        self.path, self._stamp = path, stamp_of(path)
        if self._stamp.size > MAX_BYTES:
            raise RefusedError(
                f"{path} is over {MAX_BYTES:,} bytes, so it is no export. Nothing was changed."
            )
        with storage_errors("read the export"), path.open("rb") as file:
            start = file.read(_HEADER_BYTES)
        self._encoding = json.detect_encoding(start)
        salt = _header(path, start.decode(self._encoding, "replace")).salt
        self._cipher = _cipher(passphrase(), salt) if salt else None
        for _ in self._checked_lines():
            pass

    def __iter__(self) -> Iterator[Record]:
        if stamp_of(self.path) != self._stamp:
            raise RefusedError(f"{self.path} changed while it was imported. Import it again.")
        decoder = msgspec.json.Decoder(Record)
        for number, line in enumerate(self._checked_lines(), 1):
            try:
                yield decoder.decode(line)
            except (ValueError, OverflowError, RecursionError) as error:
                raise RefusedError(
                    f"Record {number} of {self.path} cannot be read ({str(error)[:200]}). "
                    "Nothing was changed. If a newer boundmem wrote it, upgrade."
                ) from None

    def _checked_lines(self) -> Iterator[bytes]:
        """Yield the records' lines. After the last, raise unless the checksum matches."""
        checksum, last = hashlib.sha256(), b""
        lines = self._lines_after_header()
        for line in _lines_of(_decrypted(self.path, lines, self._cipher)) if self._cipher else lines:
            if last:
                checksum.update(last + b"\n")
                yield last
            last = line
        try:
            end = msgspec.json.decode(last, type=_End)
        except (ValueError, RecursionError):
            raise RefusedError(f"{self.path} is cut short: its last line is missing. {_AGAIN}") from None
        if end.sha256 != checksum.hexdigest():
            raise RefusedError(f"{self.path} is damaged or was edited: its checksum does not match. {_AGAIN}")

    def _lines_after_header(self) -> Iterator[bytes]:
        with (
            storage_errors("read the export"),
            self.path.open(encoding=self._encoding, errors="replace") as file,
        ):
            lines = filter(None, (line.encode().strip().rstrip(b"\x1a") for line in file))
            next(lines, None)
            yield from lines


def _body(records: Iterable[Record]) -> Iterator[bytes]:
    checksum = hashlib.sha256()
    for record in records:
        checksum.update(line := msgspec.json.encode(record) + b"\n")
        yield line
    yield msgspec.json.encode(_End(_VERSION, checksum.hexdigest())) + b"\n"


def _chunks(lines: Iterable[bytes]) -> Iterator[bytes]:
    rest = bytearray()
    for line in lines:
        rest += line
        while len(rest) > _CHUNK_BYTES:
            yield bytes(rest[:_CHUNK_BYTES])
            del rest[:_CHUNK_BYTES]
    yield bytes(rest)


def _lines_of(chunks: Iterable[bytes]) -> Iterator[bytes]:
    line = bytearray()
    for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            yield bytes(line + piece)
            line.clear()
        line += rest
    if line:
        yield bytes(line)


def _header(path: Path, start: str) -> _Header:
    try:
        header = msgspec.json.decode(next(iter(start.lstrip().splitlines()), ""), type=_Header)
    except (ValueError, RecursionError):
        header = None
    if header is None or header.format != _FORMAT:
        raise RefusedError(
            f"{path} is not a boundmem export, or its first line is damaged. Nothing was changed. "
            "`boundmem export` writes one."
        )
    if header.v != _VERSION:
        raise RefusedError(f"{path} is from a newer boundmem. Nothing was changed. Upgrade boundmem.")
    return header


def _decrypted(path: Path, lines: Iterable[bytes], cipher: AESGCM) -> Iterator[bytes]:
    for position, line in enumerate(lines):
        try:
            yield cipher.decrypt(position.to_bytes(_NONCE_BYTES), base64.b64decode(line), None)
        except (InvalidTag, ValueError):
            if position:
                raise RefusedError(f"{path} is damaged or cut short. {_AGAIN}") from None
            raise RefusedError(
                f"The passphrase is wrong, or {path} is damaged. Nothing was changed."
            ) from None


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    typed = unicodedata.normalize("NFC", passphrase).encode("utf-8", "surrogatepass")
    return AESGCM(Scrypt(salt, 32, n=2**17, r=8, p=1).derive(typed))
