"""`init`: create or join a memory directory, and bring along what this home has.

The old directory is only read. Its files are merged into the new one by the rules of `merge`, in one
revision, so running it again adds nothing. config.json is written only if there is none.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from boundmem.disk.atomic import make_private_directory, write_atomic
from boundmem.errors import RefusedError, StorageError, storage_errors
from boundmem.folder.draft import Draft
from boundmem.folder.files import Found
from boundmem.folder.folder import Folder
from boundmem.folder.history import History
from boundmem.folder.removals import JOIN, Removals
from boundmem.folder.seal.signs import MARKER
from boundmem.places import Home
from boundmem.store.copies import as_copy, is_ours
from boundmem.store.encoding import decode
from boundmem.store.entry import STORE_OF_FILE
from boundmem.store.snapshot import StoreState
from boundmem.upkeep.attachments import attachment_notices
from boundmem.upkeep.merge import FileMerge, carry_out, merge_file
from boundmem.upkeep.watch import Watch


@dataclass(frozen=True)
class Joined:
    directory: Path
    created: bool
    # The stores as they were there.
    found: tuple[StoreState, ...]
    source: Path | None
    files: tuple[FileMerge, ...]
    wrote_config: bool
    # What the person must still put in config.json.
    config_line: str | None
    notices: tuple[str, ...]


def join(folder: Folder, author: str, path: str | None = None) -> Joined:
    home = folder.home
    directory = folder.directory if path is None else checked_directory(home, path)
    moving = os.path.realpath(directory) != os.path.realpath(folder.directory)
    target = _folder_at(folder, directory) if moving else folder
    source = folder if moving else _left_behind(folder)
    texts = _texts(source) if source else {}
    watch = Watch(folder) if moving else None

    created = _create(target, asked_for=moving)
    wrote_config = moving and not os.path.lexists(home.config_file)
    if wrote_config:
        with storage_errors("write config.json"):
            write_atomic(home.config_file, f"{{\n  {_config_line(directory)}\n}}\n".encode())
    config_line = _config_line(directory) if moving and not wrote_config else None
    try:
        found = tuple(target.read_stores().values())
        files = target.commit(author, JOIN, lambda draft: _bring(draft, texts)).value
    except StorageError as error:
        first = f"Put {config_line} in {home.config_file}" if config_line else "The directory is set"
        raise StorageError(
            f"{error}\n{first}, but this home's entries are not in it yet. Once that is solved, "
            "run boundmem init again."
        ) from error
    finally:
        if watch and config_line:
            folder.read_stores()
            watch.pass_over()
    origin = source.directory if source else None
    notices = tuple(attachment_notices(source.files)) if source else ()
    return Joined(directory, created, found, origin, files, wrote_config, config_line, notices)


def checked_directory(home: Home, path: str) -> Path:
    if not path.strip() or any(
        ord(each) < 32 or 127 <= ord(each) < 160 or "\ud800" <= each <= "\udfff" for each in path
    ):
        raise RefusedError("The directory must be a non-empty UTF-8 path with no control characters.")
    directory = Path(os.path.abspath(os.path.expanduser(path)))
    if os.path.realpath(directory) == os.path.realpath(home.root):
        raise RefusedError(f"{directory} is the home, which must never be synced. Choose another folder.")
    return directory


def _folder_at(folder: Folder, directory: Path) -> Folder:
    return Folder(folder.home, folder.config._replace(directory=str(directory)))


def _left_behind(folder: Folder) -> Folder | None:
    """The default directory, if config.json was pointed elsewhere and nothing was ever brought along."""
    if not folder.files.configured or not folder.home.default_directory.is_dir():
        return None
    with storage_errors("read the history"):
        joins = History(folder.home).log.newest_first(containing=JOIN.encode())
        if any(revision.summary == JOIN for revision in joins):
            return None
    return _folder_at(folder, folder.home.default_directory)


def _texts(source: Folder) -> dict[str, str]:
    # A directory that is gone may be the very one that the person has moved.
    if not source.directory.is_dir():
        return {}
    names = [name for name in source.files.all_names() if is_ours(name) or as_copy(name)]
    return {name: text for name in dict.fromkeys([*STORE_OF_FILE, *names]) if (text := _text(source, name))}


def _text(source: Folder, name: str) -> str | None:
    if source.files.configured or (source.directory / MARKER).exists():
        return source.read_text(name)
    # The home may by now hold the key to the new directory, which its own plain files never needed.
    data = source.files.read_bytes(name)
    return None if data is None else Found(data, decode(data)).text(name)


def _create(target: Folder, *, asked_for: bool) -> bool:
    directory = target.directory
    created = not directory.is_dir()
    if not asked_for or directory.parent.is_dir():
        # Refuses a directory that this home has used and that is gone.
        target.names()
    with storage_errors(f"create {directory}"):
        make_private_directory(directory)
    if not os.access(directory, os.R_OK | os.W_OK | os.X_OK):
        raise StorageError(f"You may not write to {directory}. Nothing was changed. Check its permissions.")
    return created


def _bring(draft: Draft, texts: dict[str, str]) -> tuple[FileMerge, ...]:
    removals = Removals(draft)
    merged = (merge_file(draft, removals, name, [text]) for name, text in texts.items())
    files = tuple(file for file in merged if file.items or file.after != file.before)
    carry_out(draft, files)
    return files


def _config_line(directory: Path) -> str:
    return f'"directory": {json.dumps(str(directory), ensure_ascii=False)}'
