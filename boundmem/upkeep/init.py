"""`init`: create or join a memory directory, and bring along what this home has.

The old directory is only read. Its files are merged into the new one by the rules of `merge`, so
running it again adds nothing. In config.json only `directory` changes.
"""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from boundmem.disk.atomic import make_private_directory, write_atomic
from boundmem.errors import RefusedError, StorageError, storage_errors
from boundmem.folder.draft import Draft
from boundmem.folder.files import Found, usable_name
from boundmem.folder.folder import Folder
from boundmem.folder.history import JOIN, History
from boundmem.folder.journal import Journal
from boundmem.folder.locks import exclusive
from boundmem.folder.removals import Removals
from boundmem.folder.seal.signs import MARKER
from boundmem.places import Home
from boundmem.store.copies import as_copy, is_ours
from boundmem.store.encoding import decode
from boundmem.store.entry import STORE_OF_FILE
from boundmem.store.snapshot import StoreState
from boundmem.upkeep.attachments import attachment_notices
from boundmem.upkeep.merge import FileMerge, carry_out, merge_file
from boundmem.upkeep.settings import edited_config, write_config

_BASE = "Memory.base"


@dataclass(frozen=True)
class Joined:
    directory: Path
    created: bool
    # The stores that the directory held before.
    found: tuple[StoreState, ...]
    source: Path | None
    files: tuple[FileMerge, ...]
    wrote_config: bool
    notices: tuple[str, ...]


def join(folder: Folder, author: str, path: str | None = None) -> Joined:
    home = folder.home
    directory = folder.directory if path is None else checked_directory(home, path)
    moving = os.path.realpath(directory) != os.path.realpath(folder.directory)
    target = _folder_at(folder, directory) if moving else folder
    if moving:
        # Reading records any outside edits of the old directory in the history.
        folder.read_stores()
    with storage_errors("join the memory directory"), exclusive(target.files) as journal:
        source = _folder_at(folder, folder.directory) if moving else _left_behind(folder, journal)
        texts, notices = _read_source(source) if source else ({}, [])
        config = edited_config(home, {"directory": str(directory)}) if moving else None
        created = _create(target, asked_for=moving)
        if config:
            write_config(home, config)
        try:
            found, files = _merge_in(target, journal, author, texts)
        except StorageError as error:
            raise StorageError(
                f"{error}\nThe directory is set, but this home's entries are not in it yet. "
                "Once that is solved, run boundmem init again."
            ) from error
        _write_base(directory)
    origin = source.directory if source else None
    return Joined(directory, created, found, origin, files, bool(config), tuple(notices))


def checked_directory(home: Home, path: str) -> Path:
    if not path.strip() or any(unicodedata.category(each) in ("Cc", "Cs") for each in path):
        raise RefusedError("The directory must be a non-empty UTF-8 path with no control characters.")
    directory = Path(os.path.abspath(os.path.expanduser(path)))
    if os.path.realpath(directory) == os.path.realpath(home.root):
        raise RefusedError(f"{directory} is the home, which must never be synced. Choose another folder.")
    return directory


def _folder_at(folder: Folder, directory: Path) -> Folder:
    return Folder(folder.home, folder.config.changed(directory=str(directory)))


def _left_behind(folder: Folder, journal: Journal) -> Folder | None:
    """Return the directory that config.json was pointed away from, unless `init` has brought its files."""
    left = journal.left_behind()
    if left is None and folder.files.configured:
        # The mark is only a cache, so the history is asked whether the default directory was ever left.
        joins = History(folder.home).log.newest_first(containing=JOIN.encode())
        left = None if any(revision.summary == JOIN for revision in joins) else folder.home.default_directory
    is_other = left and os.path.realpath(left) != os.path.realpath(folder.directory)
    return _folder_at(folder, left) if left and is_other else None


def _read_source(source: Folder) -> tuple[dict[str, str], list[str]]:
    """Return our files by name, and notices of what is renamed or left out."""
    # If the old directory is gone, the person may have moved it to the new path.
    if not source.directory.is_dir():
        return {}, []
    tree = source.files.tree().whole()
    names = [name for name in (*tree.names, *tree.odd, *tree.placeholders) if is_ours(name) or as_copy(name)]
    texts = {usable_name(name): text for name in (*STORE_OF_FILE, *names) if (text := _text(source, name))}
    renamed = [usable_name(name) for name in tree.odd if usable_name(name) in texts]
    notices = [f"A file whose name cannot be used came along as {name}." for name in renamed]
    return texts, notices + attachment_notices(source.files)


def _text(source: Folder, name: str) -> str | None:
    if source.files.configured or (source.directory / MARKER).exists():
        return source.files.read(name).text(name)
    # These files are plain. `read` would distrust them if the home now has the new directory's key.
    data = source.files.read_bytes(name)
    return None if data is None else Found(data, decode(data)).text(name)


def _create(target: Folder, *, asked_for: bool) -> bool:
    directory = target.directory
    created = not directory.is_dir()
    if not asked_for or directory.parent.is_dir():
        # Refuses a directory that this home has used and that is gone.
        target.files.tree()
    with storage_errors(f"create {directory}"):
        make_private_directory(directory)
    if not os.access(directory, os.R_OK | os.W_OK | os.X_OK):
        raise StorageError(f"You may not write to {directory}. Nothing was changed. Check its permissions.")
    return created


def _write_base(directory: Path) -> None:
    """Write Obsidian's views of the folder, unless they exist: the person may have edited them."""
    if not any(os.path.lexists(directory / name) for name in (_BASE, f".{_BASE}.icloud")):
        write_atomic(directory / _BASE, Path(__file__).with_name(_BASE).read_bytes())


def _merge_in(
    target: Folder, journal: Journal, author: str, texts: dict[str, str]
) -> tuple[tuple[StoreState, ...], tuple[FileMerge, ...]]:
    """Merge the texts into the target. Return its stores as they were, and the merges."""
    draft, states = Draft(target.files, target.cap), []
    for store in STORE_OF_FILE.values():
        try:
            states.append(StoreState(store, target.cap(store), draft.entries(store)))
        except StorageError as error:
            states.append(StoreState(store, target.cap(store), problem=str(error)))
    removals = Removals(draft)
    merged = (merge_file(draft, removals, name, [text]) for name, text in texts.items())
    files = tuple(file for file in merged if file.items or file.after != file.before)
    carry_out(draft, files)
    journal.join(author if texts else None, draft.found, draft.changed())
    return tuple(states), files
