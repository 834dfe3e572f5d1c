"""Importing Hermes Agent's two stores. Entries join ours, and those over the cap go to the archive.

An entry that is here already, even as a rule or in the archive, is skipped.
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
from boundmem.upkeep.importers import ImportPlan, archived_entries, trial_draft
from boundmem.upkeep.importers.markdown import Addition, MarkdownReader

_STORES: tuple[Store, ...] = ("memory", "user")
_PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def hermes_home() -> Path:
    """Return the folder of the profile that Hermes would use: HERMES_HOME's, else the active one."""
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
    """Return the installer's plan, or None if Hermes has no store. `skip_removed` skips removed entries."""
    if not any(os.path.lexists(hermes_home() / "memories" / STORE_FILES[store]) for store in _STORES):
        return None
    revisions = History(folder.home).newest_first() if skip_removed else ()
    return plan(folder, None, {id for each in revisions for change in each.changes for id in change.removed})


def plan(folder: Folder, path: Path | None, skipped_ids: Container[str] = ()) -> ImportPlan:
    root = path or hermes_home() / "memories"
    root = root / "memories" if os.path.isdir(root / "memories") else root
    reader = MarkdownReader(folder, root, "Hermes's memories folder")
    if not any((root / STORE_FILES[store]).exists() for store in _STORES):
        raise RefusedError(
            f"{root} has no MEMORY.md or USER.md. Nothing was changed. Give Hermes's memories folder."
        )
    states = folder.read_stores()
    elsewhere = [*states["rules"].entries, *archived_entries(trial_draft(folder))]
    additions = []
    for store in _STORES:
        name, state = STORE_FILES[store], states[store]
        # Hermes takes a title at the top for an entry. The leading delimiter makes `parse` do the same.
        theirs = parse(SEPARATOR + reader.text(root / name)).entries
        wanted = [
            entry for entry in theirs if entry.id not in skipped_ids and reader.sieve.passes(entry.text)
        ]
        new = without(wanted, [*state.entries, *elsewhere])
        rest = merge_entries(state.entries, [new], (), state.cap).overflow
        fitting = without(new, rest)
        additions += [
            Addition(f"entries for {name}", len(wanted) - len(rest), partial(_add, store, fitting)),
            Addition(f"entries for the archive, as {name} is full", len(rest), partial(_archive, rest)),
        ]
    return reader.plan(additions)


def _add(store: Store, entries: Sequence[Entry], draft: Draft) -> int:
    new = without(entries, draft.entries(store)) if entries else ()
    if new:
        draft.set_entries(store, [*draft.entries(store), *new])
    return len(new)


def _archive(entries: Sequence[Entry], draft: Draft) -> int:
    if entries:
        draft.archive(entries)
    return len(entries)
