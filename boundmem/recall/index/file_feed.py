"""Keeping the index in step with the memory directory and the observations.

A file is read again when its stamp (inode, size and times) changes. A survey stamps every file. A glance,
which is all that a turn pays for, stamps the folders and the files that changed last: it sees whatever was
made, deleted or saved by renaming, and misses only an edit in place to a file that had long lain still.
Such a file is not quoted, because the file of each hit is checked, and the next survey reads it.

A configured directory may be a whole vault, so there only our own files and folders are read.
"""

import os
from contextlib import suppress

from boundmem.disk.clock import Stamp, is_settling, stamp_of
from boundmem.disk.sqlite import writing
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.folder.seal.signs import is_marker
from boundmem.recall.index.tables import OBSERVATIONS, Index

_GLANCED_FILES = 200
# In the `files` table a folder counts as changed later than any file.
_FOLDER = 2**63 - 1


def looks_current(index: Index, folder: Folder) -> bool:
    """A glance."""
    rows = index.database.execute("SELECT name, stamp FROM files WHERE changed = ?", [_FOLDER]).fetchall()
    statement = "SELECT name, stamp FROM files WHERE changed < ? ORDER BY changed DESC LIMIT ?"
    latest = index.database.execute(statement, (_FOLDER, _GLANCED_FILES)).fetchall()
    observed = index.value("SELECT stamp FROM files WHERE name = ?", OBSERVATIONS) or ""
    watched = [*rows, *latest, (OBSERVATIONS, observed)]
    return bool(rows) and all(stamp_of(_path(folder, name)).text == stamp for name, stamp in watched)


def is_unchanged(index: Index, folder: Folder, name: str) -> bool:
    return bool(
        stamp_of(_path(folder, name)).text == index.value("SELECT stamp FROM files WHERE name = ?", name)
    )


def survey(index: Index, folder: Folder) -> dict[str, Stamp | None]:
    """What must be fed, in order: files that are gone (None), those that changed, and last the folders."""
    files: dict[str, Stamp] = {}
    folders: dict[str, Stamp] = {}
    _walk(folder, "", files, folders)
    if (observations := stamp_of(_path(folder, OBSERVATIONS))).text:
        files[OBSERVATIONS] = observations
    known = dict(index.database.execute("SELECT name, iif(retry, NULL, stamp) FROM files"))
    found = files | folders
    gone: dict[str, Stamp | None] = dict.fromkeys(known.keys() - found.keys())
    return gone | {name: stamp for name, stamp in found.items() if known.get(name) != stamp.text}


def feed_files(index: Index, folder: Folder, batch: dict[str, Stamp | None]) -> None:
    with writing(index.database):
        for name, stamp in batch.items():
            young = stamp and is_settling(stamp.changed)
            is_folder = name.endswith("/")
            problem = None if is_folder else _feed_file(index, folder, name, stamp)
            if stamp is None:
                index.database.execute("DELETE FROM files WHERE name = ?", [name])
            else:
                row = (
                    name,
                    stamp.text,
                    _FOLDER if is_folder else min(stamp.changed, _FOLDER - 1),
                    young or bool(problem),
                    problem,
                )
                index.database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", row)


def _feed_file(index: Index, folder: Folder, name: str, stamp: Stamp | None) -> str | None:
    """Gives the reason, if the file cannot be read."""
    from boundmem.recall.index.documents import index_document

    removed = []
    for thread in index.threads("source = ?", name):
        removed += index.remove("address BETWEEN ? AND ?", thread[0], thread[-1])
    try:
        if stamp:
            index_document(index, folder, name)
    except (BoundmemError, OSError) as error:
        return str(error)
    finally:
        index.drop_vectors(removed)
    return None


def _walk(folder: Folder, prefix: str, files: dict[str, Stamp], folders: dict[str, Stamp]) -> None:
    from boundmem.store.copies import as_copy, is_ours

    folders[prefix or "./"] = stamp_of(_path(folder, prefix))
    with suppress(OSError), os.scandir(_path(folder, prefix)) as entries:
        for entry in entries:
            name = prefix + entry.name + "/" * entry.is_dir(follow_symlinks=False)
            if entry.name.startswith(".") or name == "devices/" or is_marker(name) or not _is_nameable(name):
                continue
            if folder.files.configured and not is_ours(name):
                continue
            if name.endswith("/"):
                _walk(folder, name, files, folders)
            elif name.endswith(".md"):
                # Any copy of a store may hold removed entries. Beside a note, only a certain copy is one.
                copy = as_copy(name) if not prefix or "onfli" in name.lower() else None
                if not (copy and (copy.certain or not prefix)):
                    files[name] = stamp_of(entry.path)


def _is_nameable(name: str) -> bool:
    return name.replace("\u200c", "").isprintable()


def _path(folder: Folder, name: str) -> str:
    if name == OBSERVATIONS:
        return str(folder.home.observations_file)
    return f"{folder.directory}/{name}"
