"""Hermes Agent's two stores. Entries join ours; one that has no room goes to the archive.

An entry that is here already, be it as a rule or in the archive, is not brought again.
"""

import os
import re
import sys
from collections.abc import Container, Sequence
from functools import partial
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.history import History
from boundmem.store.entry import SEPARATOR, STORE_FILES, Entry, Store, without
from boundmem.store.format import parse
from boundmem.store.merge import merge_entries
from boundmem.upkeep.importers import ImportPlan
from boundmem.upkeep.importers.note_files import Arrival, Reader

_STORES: tuple[Store, ...] = ("memory", "user")
_PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def hermes_home() -> Path:
    """The folder of the profile that Hermes would use: the one in HERMES_HOME, else the active one."""
    home = _path(os.environ.get("HERMES_HOME", "").strip()) or _default_root()
    if home.parent.name == "profiles":
        return home
    root = _default_root() if home.resolve().is_relative_to(_default_root().resolve()) else home
    choice = root / "active_profile"
    try:
        name = choice.read_text("utf-8").strip().lower()
    except (OSError, UnicodeError):
        return home
    if name in ("", "default"):
        return home
    if not (_PROFILE_NAME.fullmatch(name) and (root / "profiles" / name).is_dir()):
        raise RefusedError(
            f"{choice} names the profile {name[:70]!r}, which Hermes does not have. Nothing was changed. "
            "Choose another with: hermes profile use NAME"
        )
    return root / "profiles" / name


def _default_root() -> Path:
    if sys.platform == "win32":
        return (_path(os.environ.get("LOCALAPPDATA", "")) or Path.home() / "AppData" / "Local") / "hermes"
    return Path.home() / ".hermes"


def _path(text: str) -> Path | None:
    return Path(text).expanduser().absolute() if text else None


def plan_if_any(folder: Folder, skip_removed: bool = False) -> ImportPlan | None:
    """For the installer: None if Hermes has no store. `skip_removed` leaves out entries that we once had."""
    if not any(os.path.lexists(hermes_home() / "memories" / STORE_FILES[store]) for store in _STORES):
        return None
    revisions = History(folder.home).newest_first() if skip_removed else ()
    return plan(folder, None, {id for each in revisions for change in each.changes for id in change.removed})


def plan(folder: Folder, path: Path | None, skipped_ids: Container[str] = ()) -> ImportPlan:
    root = path or hermes_home() / "memories"
    root = root / "memories" if (root / "memories").is_dir() else root
    reader = Reader(folder, root, "Hermes's memories folder")
    if not any((root / STORE_FILES[store]).exists() for store in _STORES):
        raise RefusedError(
            f"{root} has no MEMORY.md or USER.md. Nothing was changed. Give Hermes's memories folder."
        )
    states = folder.read_stores()
    put_away = [*states["rules"].entries]
    for name in folder.names("archive/"):
        put_away += parse(folder.read_text(name) or "").entries

    arrivals = []
    for store in _STORES:
        name, state = STORE_FILES[store], states[store]
        # To Hermes a title at the top is an entry. After a delimiter it is one to us too.
        theirs = parse(SEPARATOR + reader.text(root / name)).entries
        wanted = [
            entry for entry in theirs if entry.id not in skipped_ids and reader.sieve.passes(entry.text)
        ]
        new = without(wanted, [*state.entries, *put_away])
        rest = merge_entries(state.entries, [new], (), state.cap).overflow
        fitting = without(new, rest)
        arrivals += [
            Arrival(f"entries for {name}", len(wanted) - len(rest), partial(_add, store, fitting)),
            Arrival(f"entries for the archive, as {name} is full", len(rest), partial(_archive, rest)),
        ]
    return reader.plan(arrivals)


def _add(store: Store, entries: Sequence[Entry], draft: Draft) -> int:
    new = without(entries, draft.entries(store)) if entries else ()
    if new:
        draft.set_entries(store, [*draft.entries(store), *new])
    return len(new)


def _archive(entries: Sequence[Entry], draft: Draft) -> int:
    if entries:
        draft.archive(entries)
    return len(entries)
