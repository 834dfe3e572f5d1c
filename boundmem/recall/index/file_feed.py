"""Keeping the index in step with the memory directory and the observations.

A file is read again when its stamp (inode, size and times) changes. A survey stamps every file. A glance,
which is all that a turn pays for, stamps the folders and the files that changed last: it sees whatever was
made, deleted or saved by renaming, and misses only an edit in place to a file that had long lain still.
Such a file is not quoted, because the file of each hit is checked, and the next survey reads it.

A configured directory may be a whole vault, so there only our own files and folders are read.
"""

import re

from boundmem.disk.clock import Stamp, is_settling, stamp_of
from boundmem.disk.sqlite import writing
from boundmem.errors import BoundmemError
from boundmem.folder.files import odd_name_problem, usable_name
from boundmem.folder.folder import Folder
from boundmem.folder.seal.signs import is_marker
from boundmem.recall.index.tables import OBSERVATIONS, Index

_GLANCED_FILES = 200
# In the `files` table a folder counts as changed later than any file.
_FOLDER = 2**63 - 1
# The first two hold records of ids, and no text. Session pages have a feed of their own.
_SKIPPED = ("devices/", "archive/settled/", "sessions/")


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
    problems = "\n".join(_walk(folder, files, folders))
    if problems != (index.state("unwalked") or ""):
        with writing(index.database):
            index.set_state("unwalked", problems)
    if (observations := stamp_of(_path(folder, OBSERVATIONS))).text:
        files[OBSERVATIONS] = observations
    known = dict(index.database.execute("SELECT name, iif(retry, NULL, stamp) FROM files"))
    found = files | folders
    gone: dict[str, Stamp | None] = dict.fromkeys(known.keys() - found.keys())
    return gone | {name: stamp for name, stamp in found.items() if known.get(name) != stamp.text}


def unsearched(index: Index) -> list[str]:
    """Return a message for each folder and file that the last survey could not read."""
    rows = index.database.execute("SELECT problem FROM files WHERE problem IS NOT NULL")
    return [*(index.state("unwalked") or "").splitlines(), *dict.fromkeys(problem for (problem,) in rows)]


def drop_changed(index: Index, folder: Folder) -> None:
    """Drop the files that changed, without reading them. The next glance then calls for a survey."""
    feed_files(index, folder, dict.fromkeys(survey(index, folder)))
    with writing(index.database):
        index.database.execute("DELETE FROM files WHERE changed = ?", [_FOLDER])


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


def _walk(folder: Folder, files: dict[str, Stamp], folders: dict[str, Stamp]) -> list[str]:
    """Stamp the files and folders to index, and return a message for each that is out of reach."""
    from boundmem.disk.walk import is_visible, walk
    from boundmem.store.copies import as_copy, is_ours

    def is_wanted(name: str) -> bool:
        return is_visible(name) and (not folder.files.configured or is_ours(name))

    def enter(prefix: str) -> bool:
        if prefix in _SKIPPED or not is_wanted(prefix):
            return False
        # Stamped before it is listed, so that a file which arrives in between is not missed.
        if usable_name(prefix) == prefix:
            folders[prefix] = stamp_of(_path(folder, prefix))
        return True

    problems: list[str] = []
    folders["./"] = stamp_of(folder.directory)
    for visit in walk(folder.directory, enter=enter):
        problems += filter(None, [visit.problem])
        for entry in visit.files:
            name = visit.prefix + entry.name
            if not name.endswith(".md") or is_marker(name) or not is_wanted(name):
                continue
            # Any copy of a store may hold removed entries. Beside a note, only a certain copy is one.
            copy = as_copy(name) if not visit.prefix or re.search("(?i)onfli|[(（]", name) else None
            if usable_name(name) != name:
                problems.append(odd_name_problem(name))
            elif not (copy and (copy.certain or not visit.prefix)):
                files[name] = stamp_of(entry.path)
    return sorted(problems)


def _path(folder: Folder, name: str) -> str:
    if name == OBSERVATIONS:
        return str(folder.home.observations_file)
    return f"{folder.directory}/{name}"
