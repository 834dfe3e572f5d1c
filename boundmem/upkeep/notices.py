"""Lines that tell the person what syncing and editing did to the memory directory. Nothing here merges.

Something that needs the person is a warning until it is settled. An entry that arrived or vanished is news,
told once, at the start of a session.
"""

import shlex
from collections.abc import Sequence
from contextlib import suppress

from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.store.copies import PAGES, TOP_FILES, Copy, copies_among
from boundmem.store.entry import STORE_FILES, Entry, Store
from boundmem.store.screen import defused, preview
from boundmem.store.snapshot import StoreState, counted, for_model
from boundmem.upkeep.watch import Watch

_NAMED_AT_MOST = 5
# Entries that vanished more revisions ago than this are counted but not quoted, so that `status` stays quick.
_REACH = 500


def session_notices(folder: Folder) -> list[str]:
    """Return the warnings and the news, and mark the news as told. It never raises."""
    # Thousands of pages would slow the start, and their conflict copies are read as if they were merged.
    lines = _directory_warnings(folder, without=PAGES)
    with suppress(BoundmemError, OSError):
        watch = Watch(folder)
        returned = set(watch.returned())
        if arrived := [each for each in watch.arrived() if each not in returned]:
            lines.append(
                f"{counted(len(arrived))} arrived from another device or an editor: "
                f"{_named(arrived)}. See more with: boundmem history"
            )
        if reworded := watch.reworded():
            lines.append(f"Reworded in an editor: {_named(reworded)}.")
        lines += filter(None, [vanished_warning(watch, untold=True), returned_warning(watch)])
        watch.mark_told()
    return lines


def stores_and_warnings(folder: Folder) -> tuple[dict[Store, StoreState], list[str]]:
    """Read the stores, and warn of what `merge` would settle, except git's markers. It never raises."""
    states, lines = {}, _directory_warnings(folder)
    with suppress(BoundmemError, OSError):
        states = (watch := Watch(folder)).states
        lines += filter(None, [vanished_warning(watch, reach=_REACH), returned_warning(watch)])
    return states or folder.read_stores(), lines


def vanished_warning(watch: Watch, *, untold: bool = False, reach: int | None = None) -> str | None:
    vanished = watch.vanished(untold=untold, reach=reach)
    named = [(each.store, entry) for each in vanished for entry in each.entries]
    if not (total := len(watch.absent(untold=untold))):
        return None
    return (
        f"{counted(total)} vanished, which no device removed on purpose: {_named(named, total)}. "
        "Bring back with: boundmem merge (or, if you meant it: boundmem merge --drop ID)"
    )


def returned_warning(watch: Watch) -> str | None:
    if not (returned := watch.returned()):
        return None
    return (
        f"The stores hold {counted(len(returned))} that a device removed on purpose: "
        f"{_named(returned)}. "
        "Take out with: boundmem merge (or keep with: boundmem merge --keep ID)"
    )


def copy_warning(copy: Copy) -> str:
    if copy.certain:
        return f"{copy.name} is a conflict copy of {copy.original}. Merge it with: boundmem merge"
    return (
        f"{copy.name} may be a conflict copy of {copy.original}. "
        f"Rename it if it is your own file, or merge it with: boundmem merge {shlex.quote(copy.name)}"
    )


def _directory_warnings(folder: Folder, without: str = "") -> list[str]:
    try:
        tree = folder.files.tree(without=without)
    except BoundmemError:
        # Each store reports a missing directory itself.
        return []
    copies = [copy for copy in copies_among(tree.names) if copy.certain or copy.original in TOP_FILES]
    lines = [*tree.problems[:_NAMED_AT_MOST], *map(copy_warning, copies[:_NAMED_AT_MOST])]
    lines = [defused(line) for line in lines]
    if rest := copies[_NAMED_AT_MOST:]:
        lines.append(
            f"{counted(len(rest), 'more conflict copy', 'more conflict copies')}. See: boundmem doctor"
        )
    return lines


def _named(entries: Sequence[tuple[Store, Entry]], total: int = 0) -> str:
    # Screened, since some hosts show these lines to the model too.
    shown = [
        f'"{preview(for_model(entry))}" ({STORE_FILES[store]}, {entry.id})'
        for store, entry in entries[:_NAMED_AT_MOST]
    ]
    if not shown:
        return "it was a while ago"
    more = (total or len(entries)) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "")
