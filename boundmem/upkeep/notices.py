"""What syncing and editing have done to the memory directory, in lines for the person. Nothing here merges.

What waits for the person is a warning for as long as it waits. What arrived or vanished is news, and
is told at the start of one session.
"""

from collections.abc import Sequence
from contextlib import suppress

from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.store.copies import PAGES, TOP_FILES, Copy, copies_among
from boundmem.store.entry import STORE_FILES, Entry, Store
from boundmem.store.screen import defused, preview
from boundmem.store.snapshot import counted, for_model
from boundmem.upkeep.watch import Watch

_NAMED_AT_MOST = 5
# What vanished more revisions ago than this is only counted, so that `status` stays quick.
_REACH = 500


def session_notices(folder: Folder) -> list[str]:
    """Tells the news, and so uses it up. It never raises."""
    # Thousands of pages would slow the start, and their conflict copies are read as if they were merged.
    lines = _directory_warnings(folder, without=PAGES)
    with suppress(BoundmemError, OSError):
        watch = Watch(folder)
        returned = set(watch.returned())
        if arrived := [each for each in watch.arrived() if each not in returned]:
            lines.append(
                f"{counted(len(arrived))} arrived from another device or an editor: "
                f"{_named(arrived, len(arrived))}. See more with: boundmem history"
            )
        if reworded := watch.reworded():
            lines.append(f"Reworded in an editor: {_named(reworded, len(reworded))}.")
        lines += filter(None, [vanished_warning(watch, untold=True), returned_warning(watch)])
        watch.mark_told()
    return lines


def sync_warnings(folder: Folder) -> list[str]:
    """All that `merge` would see to, but for git's markers, which a store reports itself. It never raises."""
    lines = _directory_warnings(folder)
    with suppress(BoundmemError, OSError):
        watch = Watch(folder)
        lines += filter(None, [vanished_warning(watch, reach=_REACH), returned_warning(watch)])
    return lines


def vanished_warning(watch: Watch, *, untold: bool = False, reach: int | None = None) -> str | None:
    named = [
        (each.store, entry) for each in watch.vanished(untold=untold, reach=reach) for entry in each.entries
    ]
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
        f"{_named(returned, len(returned))}. "
        "Take out with: boundmem merge (or keep with: boundmem merge --keep ID)"
    )


def copy_warning(copy: Copy) -> str:
    if copy.certain:
        return f"{copy.name} is a conflict copy of {copy.original}. Merge it with: boundmem merge"
    import shlex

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


def _named(entries: Sequence[tuple[Store, Entry]], total: int) -> str:
    # Screened, since some hosts show these lines to the model too.
    shown = [
        f'"{preview(for_model(entry))}" ({STORE_FILES[store]}, {entry.id})'
        for store, entry in entries[:_NAMED_AT_MOST]
    ]
    if not shown:
        return "it was a while ago"
    return ", ".join(shown) + (f" and {total - len(shown):,} more" if total > len(shown) else "")
