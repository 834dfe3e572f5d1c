"""Reading the files of a memory directory, and staging new content for them.

Unreadable is never empty: a file that is there but cannot be read, a cloud placeholder and a
directory that is gone are errors. Only a file that is plainly absent reads as None.

A name is relative to the directory, with `/`, and never leads out of it. A file elsewhere that a
revision covers (SYSTEM.md, dream.json) is named by a Path, which no user's text can be mistaken for.

In a sealed directory, this is where text is sealed and opened, so all that lies above sees plain text.
"""

import errno
import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from boundmem import places
from boundmem.disk.atomic import BINARY, TEMP_SUFFIX, Staged, make_private_directory, overwrite, stage
from boundmem.errors import RefusedError, StorageError
from boundmem.folder.seal.signs import MARKER, header_of, is_marker, key_file
from boundmem.places import Home
from boundmem.store.encoding import Content, decode, encoding_problem
from boundmem.store.entry import STORE_OF_FILE

if TYPE_CHECKING:
    from boundmem.folder.seal.guard import Guard

MAX_STORE_BYTES = 1_000_000
MAX_NOTE_BYTES = 20_000_000
_UNCHANGED = "Nothing was changed."


class Found(NamedTuple):
    """What one read saw: the bytes on disk, and the content that they stand for."""

    data: bytes | None = None
    content: Content | None = None
    # For the person: what a sealed file holds besides its content.
    notices: tuple[str, ...] = ()

    def text(self, name: str) -> str | None:
        if self.content and (problem := encoding_problem(name, self.content)):
            raise StorageError(problem)
        return self.content.text if self.content else None


def checked_name(name: str | Path) -> str:
    if isinstance(name, Path):
        return str(name.absolute())
    if name in STORE_OF_FILE:
        return name
    parts = name.split("/")
    escapes = (
        any(not part or part.startswith(".") for part in parts) or "\\" in name or os.path.splitdrive(name)[0]
    )
    if escapes or not name.endswith(".md") or not name.replace("\u200c", "").isprintable():
        raise RefusedError(f"{name[:80]!r} is not the name of a Markdown file inside the memory directory.")
    return name


def byte_limit(name: str) -> int:
    return MAX_STORE_BYTES if name in STORE_OF_FILE else MAX_NOTE_BYTES


class Files:
    def __init__(self, home: Home, directory: Path) -> None:
        self.home = home
        self.directory = directory
        self.configured = directory != home.default_directory
        self._store_paths = {name: directory / name for name in STORE_OF_FILE}
        self._marked_used = False
        self._signs_of_seal = (str(key_file(home)), str(directory / MARKER))
        # A sealed store can arrive before the marker does.
        self._sealed_stores: set[str] = set()

    def path(self, name: str) -> Path:
        return self._store_paths.get(name) or self.directory / name

    def is_sealed(self) -> bool:
        """By this device's key or by the directory's marker. Asked afresh: a process may outlive a `seal`."""
        key, marker = self._signs_of_seal
        return os.access(key, os.F_OK) or os.access(marker, os.F_OK)

    def read(self, name: str) -> Found:
        data = self.read_bytes(name)
        content = None if data is None else decode(data)
        if name in STORE_OF_FILE:
            self._sealed_stores.discard(name)
        elif os.path.isabs(name):
            return Found(data, content)
        if content and header_of(content.text):
            self._sealed_stores.update(STORE_OF_FILE.keys() & {name})
        elif not self.is_sealed():
            return Found(data, content)
        return Found(data, *self._guard.read(name, data))

    def stage(self, name: str, content: Content, found: Found) -> Staged:
        """Put the new content safely beside the file. `found` is what it replaces."""
        inside, data = not os.path.isabs(name), content.encode()
        if inside and (header_of(content.text) or is_marker(name)):
            raise RefusedError(
                f"{name} would pass for a sealed file. {_UNCHANGED} Leave out the header line."
            )
        if inside and found.data is None:
            self._require_directory()
        if inside and (self._sealed_stores or self.is_sealed()):
            data = self._guard.write(name, content, found.data)
        if len(data) > max(byte_limit(name), len(found.data or b"")):
            raise RefusedError(f"{name} would be over {byte_limit(name):,} bytes. {_UNCHANGED}")
        if inside and found.data is None:
            make_private_directory(self.directory)
            self._mark_used()
        return stage(self.path(name), data)

    def prepare_deletion(self, name: str, found: Found) -> None:
        if found.data != (found.content and found.content.encode()):
            self._guard.prepare_deletion(name, found.data)

    def names(self, prefix: str = "") -> list[str]:
        """The Markdown files below the directory, or below its subfolder `prefix`, in order."""
        found = []
        for base, files in self._walk(prefix):
            found += [base + file for file in files if file.endswith(".md") and not file.startswith(".")]
        return sorted(name for name in found if not is_marker(name))

    def all_names(self) -> list[str]:
        """With the placeholders, for work that must not pass over a file that is not downloaded."""
        return [*self.names(), *self._placeholders()]

    def other_names(self) -> list[str]:
        """The files that are neither Markdown nor hidden."""
        return sorted(
            base + file
            for base, files in self._walk("")
            for file in files
            if not (file.startswith(".") or file.endswith((".md", TEMP_SUFFIX)))
        )

    def _placeholders(self) -> list[str]:
        """The Markdown files that iCloud has not downloaded, which `names` lacks."""
        return sorted(
            base + file[1:].removesuffix(".icloud")
            for base, files in self._walk("")
            for file in files
            if file.startswith(".") and file.endswith(".md.icloud")
        )

    def temp_files(self) -> list[Path]:
        """What killed writers left, if the caller holds the lock."""
        walk = self._walk("")
        return [
            self.path(base + file) for base, files in walk for file in files if file.endswith(TEMP_SUFFIX)
        ]

    def read_bytes(self, name: str) -> bytes | None:
        path, limit = self.path(name), byte_limit(name)
        try:
            facts = os.stat(path)
            if not stat.S_ISREG(facts.st_mode):
                kind = "a directory" if stat.S_ISDIR(facts.st_mode) else "a FIFO, socket or device"
                raise StorageError(f"{path} is {kind}, not a regular file. {_UNCHANGED} Move it away.")
            if facts.st_size > limit:
                raise StorageError(
                    f"{path} is over {limit:,} bytes. {_UNCHANGED} Move most of its text to another file."
                )
            # Without waiting, in case it has just been swapped for a FIFO.
            with open(os.open(path, os.O_RDONLY | BINARY | getattr(os, "O_NONBLOCK", 0)), "rb", 0) as file:
                data = file.readall()
        except FileNotFoundError:
            self._require_plain_absence(name, path)
            return None
        except OSError as error:
            if error.errno == errno.EDEADLK:
                raise _not_downloaded(path) from error
            raise StorageError(
                f"{path} cannot be read ({error.strerror}). {_UNCHANGED} Check it and its permissions."
            ) from error
        if not os.path.isabs(name):
            self._mark_used()
        return data

    def _walk(self, prefix: str) -> Iterator[tuple[str, list[str]]]:
        self._require_directory()
        for parent, folders, files in os.walk(self.directory / prefix):
            folders[:] = [folder for folder in folders if not folder.startswith(".")]
            base = os.path.relpath(parent, self.directory).replace(os.sep, "/")
            yield "" if base == "." else base + "/", files

    @cached_property
    def _guard(self) -> "Guard":
        from boundmem.folder.seal.guard import Guard

        return Guard(self.home, self.directory)

    def _require_plain_absence(self, name: str, path: Path) -> None:
        parent, base = os.path.split(path)
        if os.path.lexists(f"{parent}/.{base}.icloud"):
            raise _not_downloaded(path)
        if os.path.islink(path) and not os.path.isdir(os.path.dirname(os.path.realpath(path))):
            raise StorageError(
                f"{path} is a link into a folder that is missing. {_UNCHANGED} Mount it, or remove the link."
            )
        if not os.path.isabs(name):
            self._require_directory()

    def _require_directory(self) -> None:
        directory = self.directory
        if os.path.isdir(directory) or not (self.configured or os.path.lexists(directory)):
            return
        if os.path.exists(directory):
            cause = "is not a folder"
        elif os.path.islink(directory) or self._used_mark.exists():
            cause = "is gone; perhaps its drive is not mounted"
        elif not directory.parent.is_dir():
            cause = "is missing, and so is its parent folder"
        else:
            return
        raise StorageError(
            f"The memory directory {directory} {cause}. {_UNCHANGED} "
            f'Mount or create it, or correct "directory" in {self.home.config_file}.'
        )

    @cached_property
    def _used_mark(self) -> Path:
        return self.home.path(
            places.USED_DIRECTORIES, hashlib.sha256(os.fsencode(self.directory)).hexdigest()[:16]
        )

    def _mark_used(self) -> None:
        if self.configured and not self._marked_used:
            with suppress(OSError):
                if not self._used_mark.exists():
                    overwrite(self._used_mark, os.fsencode(self.directory))
                self._marked_used = True


def _not_downloaded(path: Path) -> StorageError:
    return StorageError(
        f"{path} is an iCloud placeholder: its text is not on this device. {_UNCHANGED} "
        'Choose "Download Now" or "Keep Downloaded" for its folder.'
    )
