"""Reading the files of a memory directory, and staging new content for them.

Unreadable is never empty: a file or folder that cannot be read, a cloud placeholder and a directory
that is gone are errors. Only a file that is simply absent reads as None.

A name is relative to the directory, with `/`, and never leads out of it. A file elsewhere that a
revision covers (SYSTEM.md, dream.json) is named by a Path, so that a user's string can never name one.

In a sealed directory, this is where text is sealed and opened, so the layers above see plain text.
"""

import errno
import hashlib
import os
import stat
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from boundmem import places
from boundmem.disk.atomic import BINARY, TEMP_SUFFIX, Staged, Work, make_private_directory, overwrite, stage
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
    """The result of one read: the bytes on disk, and their content, unsealed if need be."""

    data: bytes | None = None
    content: Content | None = None
    # Warnings for the person, about damaged or plain text in a sealed file.
    notices: tuple[str, ...] = ()

    def text(self, name: str) -> str | None:
        if self.content and (problem := encoding_problem(name, self.content)):
            raise StorageError(problem)
        return self.content.text if self.content else None


class Tree(NamedTuple):
    """What a walk found. Names are relative to the memory directory, and sorted."""

    # Markdown files.
    names: list[str]
    # Our Markdown files whose names `checked_name` refuses. `read_bytes` still reads them.
    odd: list[str]
    # Markdown files that iCloud has not downloaded.
    placeholders: list[str]
    # Files that are neither Markdown nor hidden, and links to folders, which end in "/".
    others: list[str]
    # Temp files. While the lock is held, each was left by a killed writer.
    temps: list[str]
    # Our folders that cannot be listed, each with its message.
    unreadable: dict[str, str]

    @property
    def problems(self) -> list[str]:
        return [*self.unreadable.values(), *map(odd_name_problem, self.odd)]

    def whole(self) -> "Tree":
        """Return this tree. Raise if a folder could not be listed."""
        if self.unreadable:
            raise StorageError("\n".join(self.unreadable.values()))
        return self


def checked_name(name: str | Path) -> str:
    if isinstance(name, Path):
        return str(name.absolute())
    if name in STORE_OF_FILE:
        return name
    parts = name.split("/")
    escapes = any(not part or part.startswith(".") for part in parts) or os.path.splitdrive(name)[0]
    if escapes or not name.endswith(".md") or usable_name(name) != name:
        raise RefusedError(f"{name[:80]!r} is not the name of a Markdown file inside the memory directory.")
    return name


def usable_name(name: str) -> str:
    """Percent-encode bytes that are not UTF-8, control characters, line breaks and backslashes."""
    if name.isprintable() and "\\" not in name:
        return name
    return "".join(_percent_encoded(c) if _is_unusable(c) else c for c in name)


def _is_unusable(c: str) -> bool:
    return c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" or c in "\\\u2028\u2029"


def _percent_encoded(c: str) -> str:
    errors = "surrogateescape" if "\udc80" <= c <= "\udcff" else "surrogatepass"
    return "".join(f"%{byte:02X}" for byte in c.encode("utf-8", errors))


def odd_name_problem(name: str) -> str:
    shown = name.encode("utf-8", "surrogateescape").decode(errors="backslashreplace")
    shown = "".join(repr(c)[1:-1] if c != "\\" and _is_unusable(c) else c for c in shown)
    return (
        f"{shown} is not used: its name is not UTF-8, or holds a control character or a backslash. "
        "Rename it, or run: boundmem doctor --fix"
    )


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
        """True if this device has a key or the directory a marker. Not cached: `seal` may run meanwhile."""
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

    def stage(self, name: str, content: Content, found: Found, meanwhile: Work = None) -> Staged:
        """Write the new content to a temp file beside the file. `found` is what it will replace."""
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
        return stage(self.path(name), data, meanwhile=meanwhile)

    def replace(self, name: str, content: Content, found: Found) -> None:
        """Write a file that the history does not cover. The caller holds the lock."""
        staged = self.stage(name, content, found)
        try:
            if self.read_bytes(name) != found.data:
                raise StorageError(f"Another program is saving {name}. {_UNCHANGED} Try again in a moment.")
            staged.publish()
        finally:
            staged.discard()

    def prepare_deletion(self, name: str, found: Found) -> None:
        """For a sealed file, set aside the text that the history does not hold."""
        if found.data != (found.content and found.content.encode()):
            self._guard.prepare_deletion(name, found.data)

    def tree(self, prefix: str = "", *, without: str = "") -> Tree:
        """Walk the directory, or its subfolder `prefix`. Skip hidden folders and the folder `without`."""
        from boundmem.disk.walk import is_visible, walk

        self._require_directory()
        tree = Tree([], [], [], [], [], {})
        for visit in walk(self.directory, prefix, lambda each: each != without and is_visible(each)):
            if visit.problem and self._is_ours(visit.prefix):
                tree.unreadable[visit.prefix] = visit.problem
            for entry in visit.files:
                self._sort_into(tree, visit.prefix, entry)
        for names in (tree.names, tree.odd, tree.placeholders, tree.others):
            names.sort()
        return tree

    def names(self, prefix: str = "") -> list[str]:
        """Return the usable Markdown files. Raise if one of our folders cannot be listed."""
        return self.tree(prefix).whole().names

    def all_names(self) -> list[str]:
        """Return the Markdown files and the placeholders, for work that must not skip any file."""
        tree = self.tree().whole()
        return [*tree.names, *tree.placeholders]

    def spelt_on_disk(self, name: str) -> str:
        """Return the name in the letter case and Unicode form that its file or folders already have.

        On Linux a second spelling would be a second file, and clash with the first on other systems.
        """
        from boundmem.store.portable import folded

        # The top folder says what kind of note it is, so it keeps our spelling.
        found, *parts = name.split("/")
        for part in parts:
            parent = os.path.join(self.directory, found)
            with suppress(OSError):
                if part not in (there := os.listdir(parent)):
                    part = next((each for each in there if folded(each) == folded(part)), part)
            found = f"{found}/{part}"
        return found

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
            # Non-blocking, in case it has just been swapped for a FIFO.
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

    def _sort_into(self, tree: Tree, prefix: str, entry: os.DirEntry[str]) -> None:
        file, name = entry.name, prefix + entry.name
        if file.endswith(TEMP_SUFFIX):
            tree.temps.append(name)
        elif file.startswith("."):
            if file.endswith(".md.icloud"):
                tree.placeholders.append(prefix + file[1:].removesuffix(".icloud"))
        elif entry.is_symlink() and os.path.isdir(entry):
            tree.others.append(f"{name}/")
        elif not file.endswith(".md"):
            tree.others.append(name)
        elif usable_name(name) != name:
            if self._is_ours(name):
                tree.odd.append(name)
        elif not is_marker(name):
            tree.names.append(name)

    def _is_ours(self, name: str) -> bool:
        from boundmem.store.copies import as_copy, is_ours

        return not name or not self.configured or is_ours(name) or bool(as_copy(name))

    @cached_property
    def _guard(self) -> "Guard":
        from boundmem.folder.seal.guard import Guard

        return Guard(self.home, self.directory)

    def _require_plain_absence(self, name: str, path: Path) -> None:
        """Raise if a missing file is only out of reach: not downloaded, or on an unmounted drive."""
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
