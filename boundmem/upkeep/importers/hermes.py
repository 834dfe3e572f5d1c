"""Hermes Agent's two stores. Entries join ours; one that has no room goes to the archive.

An entry that is here already, be it as a rule or in the archive, is not brought again.
"""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.store.entry import SEPARATOR, STORE_FILES, Entry, Store, without
from boundmem.store.format import parse
from boundmem.store.merge import merge_entries
from boundmem.upkeep.importers import ImportPlan
from boundmem.upkeep.importers.note_files import Arrival, Reader

_STORES: tuple[Store, ...] = ("memory", "user")


def hermes_home() -> Path:
    """Where Hermes itself would look."""
    default = "~/.hermes"
    if sys.platform == "win32":
        default = os.path.join(os.environ.get("LOCALAPPDATA") or "~/AppData/Local", "hermes")
    return Path(os.environ.get("HERMES_HOME", "").strip() or default).expanduser().absolute()


def plan(folder: Folder, path: Path | None) -> ImportPlan:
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
        wanted = [entry for entry in theirs if reader.sieve.passes(entry.text)]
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
