"""What a device trusts and writes, once its home or its memory directory is sealed.

- With the key, only tokens that open are read, and only sealed text is written. A file that is plain
  as a whole, or that does not open at all, is unreadable: never empty.
- Without the key, or with another than the marker names, nothing is written.
- Nothing in the directory can make a device trust plain text. Only `unseal` on that device does.
"""

import os
import time
from functools import lru_cache
from pathlib import Path

from boundmem import places
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.folder.seal.envelope import (
    Opened,
    Strays,
    holds_entries,
    opened,
    original_name,
    sealed,
    sealed_name,
)
from boundmem.folder.seal.key import Key, current_key, retired_keys
from boundmem.folder.seal.progress import progress
from boundmem.folder.seal.signs import MARKER, VERSION, Header, SealError, header_of, key_file, marker_text
from boundmem.places import Home
from boundmem.store.copies import FOLDERS, TOP_FILES
from boundmem.store.encoding import Content, decode
from boundmem.store.entry import SEPARATOR
from boundmem.store.format import usual_line_end
from boundmem.store.snapshot import counted

_UNCHANGED = "Nothing was changed."
JOIN = "Enter the recovery code with: boundmem seal --join"
REVIEW = "See what to do with: boundmem seal"
_UNSEALED_ELSEWHERE = (
    "If you unsealed the folder on another device, confirm that here with `boundmem unseal`; "
    "if not, run `boundmem seal`."
)


class Guard:
    def __init__(self, home: Home, directory: Path) -> None:
        self._home = home
        self._directory = directory

    def read(self, name: str, data: bytes | None) -> tuple[Content | None, tuple[str, ...]]:
        """Return the plain content and warnings. Warnings about the whole folder come with MEMORY.md."""
        result = self._open(name, data)
        notices = [_notice(name, result.strays)]
        if name == TOP_FILES[0]:
            notices.append(self.folder_problem(self._key(name, None)))
            if under_way := progress(self._home):
                command = f"boundmem {under_way.command}"
                notices.append(f"`{command}` has not finished. If it was cut short, run it again: {command}")
        return result.content, tuple(filter(None, notices))

    def write(self, name: str, content: Content, previous: bytes | None) -> bytes:
        key = self._writing_key(name)
        if self.marker_key_id() is None and not progress(self._home):
            self.mark(key)
        line_end = usual_line_end(decode(previous or b"").text)
        return sealed(key, name, content, self._open(name, previous).strays, line_end)

    def prepare_deletion(self, name: str, data: bytes | None) -> None:
        """Set the file's strays aside in the home, since the history keeps only its plain content."""
        self._writing_key(name)
        if strays := self._open(name, data).strays:
            set_aside(self._home, name, stray_text(strays))

    def folder_problem(self, key: Key) -> str | None:
        """Return why a device with this key may not write at all, or None."""
        marked = self.marker_key_id()
        if marked not in (None, key.id):
            return (
                f"The memory directory is sealed with key {marked}, but this device has key {key.id}. "
                f"{_UNCHANGED} If none of your devices sealed it anew, delete {MARKER} there. {JOIN}"
            )
        is_new = not any(os.path.lexists(self._directory / name) for name in (*TOP_FILES, *FOLDERS))
        if marked or is_new or progress(self._home):
            return None
        return (
            f"This device has the memory directory sealed, but {MARKER} is gone from it, so writes are "
            f"blocked. {_UNSEALED_ELSEWHERE}"
        )

    def marker_key_id(self) -> str | None:
        path = self._directory / MARKER
        try:
            with_header = path.is_file() and path.stat().st_size < 100_000
            header = header_of(decode(read_if_present(path) or b"").text) if with_header else None
        except OSError as error:
            raise SealError(f"{path} cannot be read ({error.strerror}). {_UNCHANGED}") from error
        return header.key_id if header else None

    def mark(self, key: Key) -> None:
        write_atomic(self._directory / MARKER, marker_text(key.id).encode())

    def _writing_key(self, name: str) -> Key:
        key = self._key(name, None)
        if problem := self.folder_problem(key):
            raise SealError(problem)
        return key

    def _key(self, name: str, header: Header | None) -> Key:
        if key := current_key(self._home):
            return key
        sealed_with = self.marker_key_id() or (header and header.key_id)
        if any(old.id == sealed_with for old in retired_keys(self._home)):
            raise SealError(
                f"{name} is sealed, though this device has unsealed the folder. {_UNCHANGED} "
                "Open what has arrived since with: boundmem unseal"
            )
        raise SealError(
            f"{name} is in a sealed folder, and this device has no key ({key_file(self._home)}). "
            f"{_UNCHANGED} {JOIN}"
        )

    def _open(self, name: str, data: bytes | None) -> Opened:
        content = decode(data or b"")
        header = header_of(content.text)
        key = self._key(name, header)
        if header and header.version != VERSION:
            raise SealError(f"{name} was sealed by a newer boundmem. {_UNCHANGED} Upgrade boundmem.")
        result = _opened(content.text, key, name)
        if result.content:
            return result
        if header:
            return Opened(self._without_tokens(name, header, key), result.strays)
        if data is None or not content.text.strip():
            # The file may be absent only because it is on its way, under another key.
            if self.marker_key_id() not in (None, key.id):
                raise SealError(self.folder_problem(key))
            return Opened(None if data is None else content, Strays())
        if (under_way := progress(self._home)) and under_way.vouches_for(name, data):
            return Opened(content, Strays())
        way_out = REVIEW if self.marker_key_id() else _UNSEALED_ELSEWHERE
        raise SealError(
            f"{name} is plain text, but this device has the folder sealed, so it is not trusted. "
            f"{_UNCHANGED} {way_out}"
        )

    def _without_tokens(self, name: str, header: Header, key: Key) -> Content:
        if header.key_id != key.id:
            way_out = REVIEW if self.marker_key_id() == key.id else JOIN
            cause = f"is sealed with key {header.key_id}, but this device has key {key.id}"
        elif header.name not in (sealed_name(name), original_name(name)):
            cause, way_out = "was sealed under another name, so it is not trusted", REVIEW
        elif holds_entries(name):
            return Content("")
        else:
            cause, way_out = "does not open with the key: it is damaged, or was tampered with", REVIEW
        raise SealError(f"{name} {cause}. {_UNCHANGED} {way_out}")


# A write reads each store, and opens the one that it replaces again.
@lru_cache(maxsize=8)
def _opened(text: str, key: Key, name: str) -> Opened:
    return opened(text, [key], [name])


def stray_text(strays: Strays) -> str:
    return SEPARATOR.join(filter(None, [strays.above_header, *strays.plain, *strays.damaged])) + "\n"


def set_aside_folder(home: Home) -> Path:
    return home.folder(places.SET_ASIDE)


def set_aside(home: Home, name: str, text: str) -> None:
    """Keep a copy in the home of text that leaves the directory but is not in the history."""
    file = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.md"
    write_atomic(set_aside_folder(home) / file, f"From {name}:\n\n{text}".encode())


def _notice(name: str, strays: Strays) -> str | None:
    kinds = [
        (len(strays.damaged), "damaged or tampered entry", "damaged or tampered entries"),
        (len(strays.plain) + bool(strays.above_header), "piece of plain text", "pieces of plain text"),
    ]
    if held := " and ".join(counted(*kind) for kind in kinds if kind[0]):
        return f"{name} is sealed, but holds {held}: left in the file, kept out of the prompt. {REVIEW}"
    return None
